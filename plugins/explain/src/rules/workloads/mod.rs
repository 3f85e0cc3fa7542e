//! An app's workloads and hooks, each followed down to the first cause in its Pods.

mod config;
mod container;
mod image;
mod node;
mod scheduling;
mod suspect;

use argo_model::application::Phase;
use argo_model::{KindView, Meta, ObjectRef, OwnerReference, kinds, names};
use argo_report::{Finding, Fix, Part};
use argo_rules::codes::{SECRET_KEY_MISSING, SECRET_MISSING};
use argo_rules::{Findings, Rule, grouped};
use argo_snapshot::{Cause, Gap, Read, ReadExt, Snapshot};

use self::suspect::Suspect;
use crate::evidence::{Judged, LiveFacts};
use crate::finding::AppFinding;
use crate::health::events;
use crate::health::pod::{Pod, Unready};
use crate::health::progress::Progress;
use crate::state::AppState;

/// A Pod, its ReplicaSet or Job, a workload, and an operator's resource above that.
const LONGEST_CHAIN: usize = 5;
const WORKLOADS: [&str; 5] = ["Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "Job"];

pub(super) const RULE: Rule<AppState> = Rule {
    name: "Pods",
    codes: &[
        config::CONFIGMAP_KEY_MISSING,
        config::CONFIGMAP_MISSING,
        SECRET_KEY_MISSING,
        SECRET_MISSING,
        container::CONTAINER_CRASHING,
        container::CONTAINER_NOT_STARTED,
        container::CONTAINER_OOM_KILLED,
        container::PROBE_FAILING,
        image::IMAGE_UNAVAILABLE,
        node::NODE_UNREADY,
        scheduling::POD_REFUSED,
        scheduling::POD_UNSCHEDULABLE,
    ],
    check,
};

fn check(state: &AppState<'_>, found: &mut Findings<AppFinding>) -> Read<()> {
    let tops = tops(state);
    let namespaces = grouped(tops.iter().filter(|it| !it.namespace.is_empty()).map(|it| (&it.namespace, ())));
    let lists: Vec<_> = namespaces.keys().map(|it| state.destination()?.ask(Unready((*it).clone()))).collect();
    let mut causes = Vec::new();
    for pods in lists {
        match pods {
            Ok(pods) => causes.extend(candidates(state, &tops, pods)?.into_iter().map(|pod| of_pod(state, &tops, pod))),
            Err(gap) if gap.is_pending() => causes.push(Err(gap)),
            Err(gap) => {
                found.extend(state.judged()?.into_iter().flatten().filter_map(|judged| from_cache(state, judged)));
                // A rollout that has only just begun is no reason to withhold an all-clear.
                let matters = gap.cause != Cause::NotCaptured && state.is_overdue(state.app.status.health.since);
                return Err(if matters { gap } else { Gap::optional(gap) });
            }
        }
    }
    causes.extend(tops.iter().filter(|it| WORKLOADS.contains(&it.kind.as_str())).map(|top| of_workload(state, top)));
    let causes: Vec<AppFinding> = causes.into_iter().filter_map(Result::transpose).collect::<Read<_>>()?;
    for mut alike in argo_report::alike(causes, |it| it.ties.key.zip(it.related.first().cloned())) {
        let (mut first, others) = (alike.remove(0), alike);
        first.evidence.extend(
            (!others.is_empty())
                .then(|| format!("The same goes for {}.", argo_model::text::count(others.len(), "more Pod"))),
        );
        found.all.push(first.related(others.into_iter().flat_map(|it| it.related)));
    }
    Ok(())
}

/// The app's resources that may have Pods, if it is unhealthy, and the hooks that hold up or have failed its sync.
fn tops(state: &AppState<'_>) -> Vec<ObjectRef> {
    let has_pods = |group: &str, kind: &str| {
        !kinds::is_built_in(group) || WORKLOADS.contains(&kind) || ["Pod", "CronJob"].contains(&kind)
    };
    let own = state.app.status.resources.iter().filter(|it| state.is_ailing() && !it.hook).map(|it| it.reference());
    let sync =
        state.last_sync().filter(|sync| sync.phase != Phase::Succeeded).and_then(|sync| sync.sync_result.as_ref());
    let hooks = sync
        .into_iter()
        .flat_map(|it| &it.resources)
        .filter(|it| !it.hook_type.is_empty() && it.hook_phase != Phase::Succeeded);
    own.chain(hooks.map(|it| it.reference()))
        .filter(|it| {
            has_pods(it.group(), &it.kind) && it.group() != "argoproj.io"
                || it.kind == "Rollout"
                || it.kind == "Workflow"
        })
        .collect()
}

/// Those of a namespace's Pods that may belong to `tops`. A survey follows each Pod up once, and not for every app.
fn candidates<'p>(state: &AppState<'_>, tops: &[ObjectRef], pods: &'p [Pod]) -> Read<Vec<&'p Pod>> {
    let Some(first) = pods.first().filter(|_| !state.is_named()) else { return Ok(pods.iter().collect()) };
    let what = format!("the owners of the unready Pods in {}", first.metadata.namespace);
    let lineages = state.destination()?.derive(&what, || Vec::from_iter(pods.iter().map(|pod| lineage(state, pod))));
    let mut candidates = Vec::new();
    for (pod, lineage) in pods.iter().zip(&*lineages) {
        match lineage {
            Err(gap) if gap.is_pending() => return Err(gap.clone()),
            Ok(lineage) if !lineage.iter().any(|it| tops.contains(it)) => {}
            _ => candidates.push(pod),
        }
    }
    Ok(candidates)
}

/// A Pod and what is above it.
fn lineage(state: &AppState<'_>, pod: &Pod) -> Read<Vec<ObjectRef>> {
    let (mut lineage, mut meta) = (vec![pod.reference()], Some(&pod.metadata));
    while let Some(owner) = meta.and_then(owner_of).filter(|_| lineage.len() < LONGEST_CHAIN) {
        let above = owner.reference(&pod.metadata.namespace);
        meta = state.live(&above)?.map(|live| &live.metadata);
        lineage.push(above);
    }
    Ok(lineage)
}

fn owner_of(meta: &Meta) -> Option<&OwnerReference> {
    meta.controller().or(meta.owner_references.first())
}

fn of_pod(state: &AppState<'_>, tops: &[ObjectRef], pod: &Pod) -> Read<Option<AppFinding>> {
    let cluster = state.destination()?;
    let Some(top) = top_of(state, cluster, tops, pod)? else { return Ok(None) };
    let suspect = Suspect { state, cluster, top: top.clone(), pod };
    let cause = match scheduling::unscheduled(&suspect)?.or(node::unready(&suspect)?) {
        None => container::first_cause(&suspect)?,
        cause => cause,
    };
    Ok(cause.map(|cause| blaming(state, cause, top).related([pod.reference()])))
}

/// The one of `tops` that a Pod belongs to, unless the Pod has been replaced or is not meant to run.
fn top_of(state: &AppState<'_>, cluster: Snapshot<'_>, tops: &[ObjectRef], pod: &Pod) -> Read<Option<ObjectRef>> {
    let (mut object, mut meta) = (pod.reference(), &pod.metadata);
    let revision =
        |meta: &Meta| meta.annotations.iter().find(|(key, _)| key.ends_with(".io/revision")).map(|(_, it)| it.clone());
    for _ in 0..LONGEST_CHAIN {
        if tops.contains(&object) {
            return Ok(meta.annotation(names::IGNORE_HEALTH).is_none_or(|it| it != "true").then_some(object));
        }
        let Some(owner) = owner_of(meta) else { break };
        let above = owner.reference(&object.namespace);
        let live: Option<&LiveFacts> = match state.live(&above).if_readable()? {
            Some(live) => live.filter(|it| it.metadata.uid == owner.uid || it.metadata.uid.is_empty()),
            // A dump often lacks ReplicaSets, which are named after their Deployments.
            None if cluster.mode() == argo_snapshot::Mode::Files => {
                let stem = above.name.rsplit_once('-').map(|(stem, _)| stem).filter(|_| above.is(&kinds::REPLICA_SET));
                return Ok(tops
                    .iter()
                    .find(|it| **it == above || it.namespace == above.namespace && Some(&*it.name) == stem)
                    .cloned());
            }
            None => None,
        };
        let Some(live) = live else { break };
        let is_old = object.is(&kinds::REPLICA_SET)
            && revision(meta).zip(revision(&live.metadata)).is_some_and(|(own, now)| own != now);
        let is_replaced = object.is(&kinds::POD) && pod.status.phase == "Failed" && above.group() == "apps";
        let has_recovered = above.is(&kinds::CRON_JOB) && live.trouble.is_none() && pod.status.phase == "Failed";
        if is_old || is_replaced || has_recovered || live.progress == Progress::Idle {
            break;
        }
        (object, meta) = (above, &live.metadata);
    }
    Ok(None)
}

fn of_workload(state: &AppState<'_>, top: &ObjectRef) -> Read<Option<AppFinding>> {
    let Some(LiveFacts { progress: Progress::LacksPods(refusal), metadata, .. }) =
        state.live(top).if_readable()?.flatten()
    else {
        return Ok(None);
    };
    let said = match refusal {
        Some(refusal) => Some(refusal),
        None => events::about(state.destination()?, top, &metadata.uid)?
            .into_iter()
            .find(|it| it.reason == "FailedCreate")
            .map(|it| &it.message),
    };
    Ok(said
        .map(|said| scheduling::refused(state, top, said))
        .transpose()?
        .flatten()
        .map(|cause| blaming(state, cause, top.clone())))
}

/// For a cluster that is out of reach, the cache has one word for each Pod.
fn from_cache(state: &AppState<'_>, Judged { object, pods, .. }: &Judged) -> Option<AppFinding> {
    let (code, pod, reason) = pods.iter().find_map(|(pod, reason)| {
        let code = match reason.as_str() {
            "CrashLoopBackOff" | "Error" => container::CONTAINER_CRASHING,
            "OOMKilled" => container::CONTAINER_OOM_KILLED,
            _ if reason.contains("Image") => image::IMAGE_UNAVAILABLE,
            _ if reason.ends_with("Error") => container::CONTAINER_NOT_STARTED,
            _ => return None,
        };
        Some((code, pod, reason))
    })?;
    let flag = argo_model::text::shell_quote(&format!("{}=CONTEXT", state.app.spec.destination));
    let finding = Finding::new(
        code,
        object.clone(),
        format!("A Pod of {} {} is in {reason}.", object.kind, object.name),
    )
    .evidence(format!("Argo CD's cache says so of Pod {pod}. The Pod itself could not be read."))
    .fix(Fix::new(format!(
        "For the cause behind that, run this again with access to its Pods, such as --destination-context {flag}."
    )));
    Some(blaming(state, finding, object.clone()))
}

fn blaming(state: &AppState<'_>, mut cause: AppFinding, top: ObjectRef) -> AppFinding {
    cause.related.insert(0, top.clone());
    cause.breaks([Part::Object(top), Part::Object(state.app.reference())])
}
