//! How the controller's replicas share the clusters, and which shares nobody serves.

use argo_model::{Application, KindView, ObjectRef};
use argo_snapshot::{Read, ReadExt, Snapshot};

use crate::hash::fnv1a;
use crate::{Clusters, Install, Origin, Parameter, Role};

const SHARDS: Parameter = Parameter::value("", "ARGOCD_CONTROLLER_REPLICAS");
const PINNED: Parameter = Parameter::value("", "ARGOCD_CONTROLLER_SHARD");
const DYNAMIC: Parameter =
    Parameter::switch("--dynamic-cluster-distribution-enabled", "ARGOCD_ENABLE_DYNAMIC_CLUSTER_DISTRIBUTION");
const ALGORITHM: Parameter = Parameter::value("--sharding-method", "ARGOCD_CONTROLLER_SHARDING_ALGORITHM");

/// Shards that no running controller serves. The apps of their clusters get no status and no error.
pub struct IdleShards<'a> {
    /// The controller's workload.
    pub workload: ObjectRef,
    /// How many shards there are, and where that is set.
    pub count: (u32, Origin),
    /// How many replicas the workload has.
    pub replicas: u32,
    /// The Pods that are there, and not ready.
    pub unready: Vec<ObjectRef>,
    /// The idle ones.
    pub idle: Vec<u32>,
    /// Whether a cluster's shard follows from its Secret alone.
    is_hashed: bool,
    clusters: Option<Clusters<'a>>,
}

impl<'a> Install<'a> {
    /// `None` if every shard is served, or if the controller does not run at all.
    pub fn idle_shards(&self, snapshot: Snapshot<'a>) -> Read<Option<IdleShards<'a>>> {
        let running =
            self.component(Role::ApplicationController).filter(|_| self.outage(Role::ApplicationController).is_none());
        let Some(controller) = running else { return Ok(None) };
        let Some(shards) = controller.setting(snapshot, SHARDS)? else { return Ok(None) };
        let Some(count @ 2..) = shards.text().and_then(|text| text.parse::<u32>().ok()) else { return Ok(None) };
        let [pinned, dynamic, algorithm] = [PINNED, DYNAMIC, ALGORITHM].map(|it| controller.setting(snapshot, it));
        // Then a Pod's name does not say which shard it serves.
        if pinned?.is_some_and(|it| it.origin != Origin::Default) || dynamic?.is_some_and(|it| it.is_on()) {
            return Ok(None);
        }
        let replicas = controller.workload.spec.replicas.unwrap_or(1).try_into().unwrap_or(0);
        let pods = controller.pods(snapshot).if_readable()?.unwrap_or_default();
        let unready: Vec<_> = pods.into_iter().filter(|pod| !pod.status.phase.is_empty() && !pod.is_ready()).collect();
        let stopped = unready.iter().filter_map(|pod| pod.metadata.name.rsplit('-').next()?.parse().ok());
        let idle: Vec<u32> =
            stopped.filter(|shard| *shard < replicas.min(count)).chain((replicas..count).take(100)).collect();
        if idle.is_empty() {
            return Ok(None);
        }
        Ok(Some(IdleShards {
            workload: controller.reference.clone(),
            count: (count, shards.origin),
            replicas,
            unready: unready.into_iter().map(KindView::reference).collect(),
            idle,
            is_hashed: algorithm?.is_some_and(|it| it.is_known() && matches!(it.text(), None | Some("" | "legacy"))),
            clusters: Clusters::of(snapshot, &self.home).if_readable()?,
        }))
    }
}

impl IdleShards<'_> {
    /// The shard of an app's cluster, if that can be told.
    pub fn shard_of(&self, app: &Application) -> Option<u32> {
        let (clusters, (count, _)) = (self.clusters.as_ref()?, &self.count);
        let Some(cluster) = clusters.find(&clusters.complete(&app.spec.destination)?) else {
            return self.is_hashed.then_some(0);
        };
        let uid = Some(&cluster.metadata.uid).filter(|uid| self.is_hashed && !uid.is_empty());
        cluster.shard.map(|shard| if shard < *count { shard } else { 0 }).or_else(|| Some(fnv1a(uid?) % count))
    }

    /// Whether nobody serves an app. Where its shard cannot be told, `is_neglected` decides.
    pub fn strand(&self, app: &Application, is_neglected: bool) -> bool {
        self.shard_of(app).map_or(is_neglected, |shard| self.idle.contains(&shard))
    }
}
