//! The workloads that still need something which a change takes away.

use std::collections::{BTreeMap, BTreeSet};

use argo_model::workload::{needs, pod_spec};
use argo_model::{Kind, ObjectRef, kinds};
use argocd::secret_generators;

use crate::estate::{Estate, Scopes};
use crate::node::parsed;

/// The kinds that a Pod can need, and whose loss is not grave in itself.
pub(super) const NEEDED: [Kind; 3] = [kinds::CONFIG_MAP, kinds::SECRET, kinds::SERVICE_ACCOUNT];

/// By cluster and needed object.
pub(super) type Users = BTreeMap<(Option<String>, ObjectRef), BTreeSet<ObjectRef>>;

/// Among the apps that have been rendered. A Secret that an operator is to make again is not missed.
pub(super) fn of(estate: &Estate, scopes: &Scopes) -> Users {
    let (mut users, mut generated) = (Users::new(), BTreeSet::new());
    for (_, app) in estate.apps() {
        let cluster = estate.cluster_of(&app.view.spec.destination);
        for resource in scopes.resources(app) {
            let beside = |kind: &Kind, name: &str| (cluster.clone(), kind.object(&resource.object.namespace, name));
            generated.extend(secret_generators::made_by(resource.document).map(|name| beside(&kinds::SECRET, &name)));
            let whole = parsed(resource.document);
            for need in pod_spec(&whole).into_iter().flat_map(needs).filter(|it| it.is_required) {
                users.entry(beside(&need.kind, need.name)).or_default().insert(resource.object.clone());
            }
        }
    }
    users.retain(|needed, _| !generated.contains(needed));
    users
}
