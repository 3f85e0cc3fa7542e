//! The checks. Each is a pure function of the [`Exam`].

mod cached_error;
mod component_down;
mod duplicate_container;
mod helm_drift;
mod init_target;
mod mixed_methods;
mod plugin_config;
mod plugin_not_found;
mod plugin_output;
mod readiness;
mod repo_server;
mod restarts;
mod secrets;
mod settings;
mod sidecar_missing;
mod sidecar_user;
mod sidecar_wiring;
mod version_skew;

use argo_report::Rule;
use argo_snapshot::{Gap, Read};

use crate::exam::Exam;
use crate::story::Fault;

pub(crate) type Check = fn(&Exam<'_>, &mut Found) -> Read<()>;

/// Causes come before their effects: when two faults could explain a third, the earlier is blamed.
pub(crate) const ALWAYS: &[Rule<Check>] = &[
    Rule { name: "settings", check: settings::check },
    Rule { name: "duplicate containers", check: duplicate_container::check },
    Rule { name: "install methods", check: mixed_methods::check },
    Rule { name: "plugin configurations", check: plugin_config::check },
    Rule { name: "sidecar users", check: sidecar_user::check },
    Rule { name: "sidecar mounts", check: sidecar_wiring::check },
    Rule { name: "init containers", check: init_target::check },
    Rule { name: "restarts", check: restarts::check },
    Rule { name: "stopped components", check: component_down::check },
    Rule { name: "calls to the repo-server", check: repo_server::check },
    Rule { name: "plugin names", check: plugin_not_found::check },
    Rule { name: "plugin commands", check: plugin_output::check },
    Rule { name: "cached errors", check: cached_error::check },
    Rule { name: "Pods that wait for Secrets", check: secrets::check },
    Rule { name: "drift from the Helm record", check: helm_drift::check },
    Rule { name: "versions", check: version_skew::check },
];

/// Added by `--upgrade`.
pub(crate) const BEFORE_UPGRADE: &[Rule<Check>] = &[
    Rule { name: "the Helm release's state", check: readiness::release },
    Rule { name: "Tiller's labels", check: readiness::tiller },
    Rule { name: "running syncs", check: readiness::syncs },
    Rule { name: "pending deletions", check: readiness::deletions },
];

/// What the rules have found, and the parts of their work that they could not do.
#[derive(Default)]
pub(crate) struct Found {
    pub(crate) faults: Vec<Fault>,
    pub(crate) gaps: Vec<(String, Gap)>,
}

impl Found {
    fn push(&mut self, fault: impl Into<Fault>) {
        self.faults.push(fault.into());
    }

    /// The value of a read, or `None` once its gap has been noted.
    fn attempt<T>(&mut self, check: impl Into<String>, read: Read<T>) -> Option<T> {
        read.map_err(|gap| self.gaps.push((check.into(), gap))).ok()
    }
}
