//! The three routes to the fields that differ: Redis, argocd-server, and Kubernetes objects alone.

mod app_detail;
mod cache_value;
mod comparison;
mod digest;
mod flags;
mod live;
mod login;
mod redis;
mod server;
mod tls;

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::time::Duration;

use anyhow::anyhow;
use argo_model::{Application, KindView, ObjectRef};
use argo_snapshot::{Fetch, Gap, Query, Read, Snapshot};
use tokio::sync::OnceCell;

pub(crate) use self::app_detail::{AppDetail, is_result_for};
use self::comparison::CachedResource;
pub(crate) use self::comparison::Comparison;
pub(crate) use self::digest::Digested;
pub(crate) use self::flags::{EvidenceFlags, Route};
pub(crate) use self::live::{LiveFacts, LiveObject};
use self::redis::{Home, Redis};
use self::server::Server;

/// Redis is optional evidence, so it is not waited for as long as the API server is.
const REDIS_DEADLINE: Duration = Duration::from_secs(10);
/// Leaves room for the refresh that follows a cache miss.
const SERVER_DEADLINE: Duration = Duration::from_secs(45);

/// The chosen route, and its connections. They are opened on first use, and at most once.
pub(crate) struct Evidence {
    flags: EvidenceFlags,
    /// By Argo CD's namespace.
    redis: RefCell<HashMap<String, Rc<OnceCell<Read<Redis>>>>>,
    server: OnceCell<Read<Server>>,
    /// Set once a request has timed out, so that the other apps of a fleet do not each wait in turn.
    silence: RefCell<Option<String>>,
}

impl Evidence {
    pub(crate) fn new(flags: EvidenceFlags) -> Rc<Self> {
        Rc::new(Self { flags, redis: RefCell::default(), server: OnceCell::new(), silence: RefCell::default() })
    }

    /// Argo CD's comparison of an app. See [`Comparison::reduce`] for `sought_field`.
    pub(crate) fn comparison<'a>(
        self: &Rc<Self>,
        snapshot: Snapshot<'a>,
        app: &Application,
        home: &str,
        sought_field: Option<&str>,
    ) -> Read<&'a Comparison> {
        if self.flags.route() == Route::Objects {
            return Err(Gap::unavailable("--evidence objects leaves it out"));
        }
        let query = Compare {
            evidence: Rc::clone(self),
            app: app.reference(),
            uid: app.metadata.uid.clone(),
            instance_name: app.instance_name(home),
            home: home.to_owned(),
            sought_field: sought_field.map(str::to_owned),
        };
        snapshot.ask(query).map_err(|gap| if self.flags.is_explicit() { gap } else { gap.optional() })
    }

    async fn ask_redis(&self, query: &Compare, home: Home<'_>) -> Read<Vec<CachedResource>> {
        const INSTEAD: &str = "try --redis-address, or --evidence server to ask argocd-server";
        let unusable = |error: anyhow::Error| Gap::failed(format_args!("Redis is out of reach: {error:#}; {INSTEAD}"));
        let connection = Rc::clone(self.redis.borrow_mut().entry(query.home.clone()).or_default());
        let connect =
            async || self.within(REDIS_DEADLINE, Redis::connect(&self.flags.redis, &home)).await.map_err(unusable);
        let redis = connection.get_or_init(connect).await.clone()?;
        let found = self.within(REDIS_DEADLINE, redis.resources(&query.instance_name)).await.map_err(unusable)?;
        found.ok_or_else(|| {
            Gap::unavailable("Redis holds none just now, which is normal; --evidence server has argocd-server make one")
        })
    }

    async fn ask_server(&self, query: &Compare) -> Read<Vec<CachedResource>> {
        let unusable = |error: anyhow::Error| Gap::failed(format_args!("argocd-server gave none: {error:#}"));
        let server = self.server.get_or_init(async || Server::connect(&self.flags.server).map_err(unusable)).await;
        let resources =
            server.as_ref().map_err(Gap::clone)?.resources(&query.app.namespace, &query.app.name, &query.uid);
        self.within(SERVER_DEADLINE, resources).await.map_err(unusable)
    }

    async fn within<T>(&self, deadline: Duration, work: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
        if let Some(silence) = self.silence.borrow().clone() {
            return Err(anyhow!(silence));
        }
        tokio::time::timeout(deadline, work).await.unwrap_or_else(|_| {
            let silence = format!("it did not answer within {}s", deadline.as_secs());
            self.silence.replace(Some(silence.clone()));
            Err(anyhow!(silence))
        })
    }
}

struct Compare {
    evidence: Rc<Evidence>,
    app: ObjectRef,
    uid: String,
    instance_name: String,
    home: String,
    sought_field: Option<String>,
}

impl Query for Compare {
    type Answer = Comparison;

    fn key(&self) -> String {
        let seeking = self.sought_field.as_ref().map(|field| format!(" seeking {field}")).unwrap_or_default();
        format!("comparison of {}{seeking}", self.app.qualified_name())
    }

    async fn fetch(&self, from: Fetch<'_>) -> Read<Comparison> {
        let (client, route) = (from.client().await?, self.evidence.flags.route());
        let cached = match route {
            Route::Server => self.evidence.ask_server(self).await?,
            _ => self.evidence.ask_redis(self, Home { client: &client, namespace: &self.home }).await?,
        };
        Ok(Comparison::reduce(route, cached, self.sought_field.as_deref()))
    }
}
