//! Finds Argo CD's ConfigMaps and Secrets: those that are evidently its own, and whatever they or its Pods refer to.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail};
use argo_cluster::ApiError;
use argo_model::{Meta, ObjectRef, kinds, names};
use futures::future::{join_all, try_join};
use serde::Deserialize;
use serde_json::Value;

use super::references::{self, Reference};
use super::{Notes, Subject};
use crate::archive::{LeftOut, Omission};
use crate::state::{Entry, Live, StateKind};

/// Published in every namespace by Kubernetes, OpenShift and Istio, and true of this cluster only.
const CLUSTER_ROOTS: [&str; 3] = ["kube-root-ca.crt", "openshift-service-ca.crt", "istio-ca-root-cert"];

/// The ConfigMaps, then the Secrets, each by name.
pub(super) async fn read(
    live: Live<'_>,
    subject: &Subject<'_>,
    sets: &[Entry],
    notes: &mut Notes,
) -> Result<Vec<Entry>> {
    let home = subject.home;
    let (maps, secrets) = try_join(live.list(StateKind::ConfigMap, home), live.list(StateKind::Secret, home)).await?;
    let all: Vec<Entry> = maps.into_iter().chain(secrets).collect();
    if let Some(unknown) = subject.included.iter().find(|name| !all.iter().any(|entry| name.matches(entry))) {
        bail!("--include {unknown}: the namespace {home} has no such ConfigMap or Secret");
    }

    let (mut chosen, mut others, mut regenerated) = (BTreeMap::new(), BTreeMap::new(), BTreeSet::new());
    for entry in all {
        let is_included = subject.included.iter().any(|name| name.matches(&entry));
        if !is_included && is_regenerated(&entry) {
            regenerated.insert(entry.reference());
        } else if is_included || (!is_helm_record(&entry) && entry.is_evidently_argocds()) {
            chosen.insert(entry.reference(), entry);
        } else {
            others.insert(entry.reference(), entry);
        }
    }

    let mut pending = workload_references(live, home, notes).await;
    pending.extend(sets.iter().chain(chosen.values()).flat_map(|entry| references::of_entry(entry, home)));
    let mut followed = BTreeSet::new();
    while let Some(reference) = pending.pop() {
        let target = &reference.target;
        if chosen.contains_key(target) || regenerated.contains(target) || !followed.insert(reference.clone()) {
            continue;
        }
        let found = if target.namespace == home { Ok(others.remove(target)) } else { fetch(live, target).await };
        let reason = match found {
            Ok(Some(entry)) => {
                pending.extend(references::of_entry(&entry, home));
                chosen.insert(entry.reference(), entry);
                continue;
            }
            Ok(None) if !reference.is_required => continue,
            Ok(None) => Omission::Absent,
            Err(error) if matches!(error.downcast_ref(), Some(ApiError::Forbidden { .. })) => Omission::Unreadable,
            Err(error) => return Err(error),
        };
        notes.left_out.push(LeftOut { object: reference.target, reason, needed_by: Some(reference.from) });
    }

    for (object, entry) in others {
        if !is_helm_record(&entry) {
            notes.leave_out(object, Omission::Unreferenced);
        } else if entry.metadata.labels.get("status").is_some_and(|status| status == "deployed") {
            notes.leave_out(object, Omission::HelmRelease);
        }
    }
    Ok(chosen.into_values().collect())
}

async fn fetch(live: Live<'_>, object: &ObjectRef) -> Result<Option<Entry>> {
    let kind = if object.is(&kinds::SECRET) { StateKind::Secret } else { StateKind::ConfigMap };
    live.get(kind, &object.namespace, &object.name).await
}

fn is_regenerated(entry: &Entry) -> bool {
    CLUSTER_ROOTS.contains(&entry.name()) || entry.field::<String>("type") == "kubernetes.io/service-account-token"
}

/// Restoring one would make Helm believe in a release that is not there. Tiller's are named `RELEASE.vN`.
fn is_helm_record(entry: &Entry) -> bool {
    let has_label = |key, value: &str| entry.metadata.labels.get(key).is_some_and(|found| found == value);
    has_label("owner", "helm") || has_label("OWNER", "TILLER")
}

async fn workload_references(live: Live<'_>, home: &str, notes: &mut Notes) -> Vec<Reference> {
    #[derive(Deserialize)]
    struct Workload {
        metadata: Meta,
        spec: Value,
    }
    let kinds = [kinds::DEPLOYMENT, kinds::STATEFUL_SET];
    let lists = join_all(kinds.iter().map(|kind| live.list_as::<Workload>(kind, home))).await;
    let mut found = Vec::new();
    for (kind, list) in kinds.iter().zip(lists) {
        let workloads = list.unwrap_or_else(|error| {
            notes.gaps.push(("what Argo CD's Pods mount", error.into()));
            Vec::new()
        });
        for Workload { metadata, spec } in workloads {
            // Old charts set no part-of label.
            let is_named = ["argocd", "argo-cd"].iter().any(|word| metadata.name.contains(word));
            if is_named || metadata.label(names::PART_OF) == Some("argocd") {
                found.extend(references::of_workload(kind.object(home, &metadata.name), &spec["template"]["spec"]));
            }
        }
    }
    found
}
