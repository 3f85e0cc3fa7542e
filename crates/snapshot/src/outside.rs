//! What a run may read besides clusters: Git repositories, and Argo CD's cache.

use std::cell::OnceCell;
use std::time::Duration;

use argo_cache::{Cache, EvidenceFlags};
use argo_git::Remotes;

use crate::{Fetch, Gap, Read};

/// The ways out of the cluster. Each is settled before its first use.
#[derive(Default)]
pub struct Outside {
    remotes: OnceCell<Remotes>,
    cache: OnceCell<Cache>,
}

impl Outside {
    /// Lets queries run git, each command for this long at most. Until then no repository is contacted.
    pub fn reach_remotes(&self, deadline: Duration) {
        self.remotes.get_or_init(|| Remotes::new(deadline));
    }

    /// Says how the cache is reached. By default that is Redis, by port-forward.
    pub fn reach_cache(&self, flags: EvidenceFlags) {
        self.cache.get_or_init(|| Cache::new(flags));
    }
}

impl<'a> Fetch<'a> {
    /// The way to Git repositories.
    pub fn remotes(self) -> Read<&'a Remotes> {
        self.source.outside.remotes.get().ok_or_else(|| Gap::unavailable("not checked, because of --no-remote"))
    }

    /// The way to Argo CD's cache.
    pub fn cache(self) -> &'a Cache {
        self.source.outside.cache.get_or_init(Cache::default)
    }
}
