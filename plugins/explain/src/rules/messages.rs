//! The messages that mean the same in a condition and in a sync's result. Each is only a lead: where an object can
//! prove or refute it, that is read first.

use argo_model::failure::{Failure, Message, Stated, Topic};
use argo_model::{KindView, ObjectRef, kinds};
use argo_report::{Code, Finding, Fix, Part};
use argo_rules::causes;
use argo_rules::codes::{
    CLUSTER_UNREACHABLE, CONTROLLER_FORBIDDEN, MANIFEST_INVALID, NAMESPACE_TERMINATING, RENDER_FAILED, SETTING_INVALID,
    SPEC_INVALID, WEBHOOK_UNAVAILABLE,
};
use argo_snapshot::{Read, ReadExt};
use argocd::{Clusters, SETTINGS, admission};

use super::source::REPO_UNREACHABLE;
use super::wording::quote;
use crate::cluster::allocations;
use crate::finding::AppFinding;
use crate::state::AppState;

const ADMISSION_DENIED: Code = Code::error("admission-denied");
const CLUSTER_SCOPE_DENIED: Code = Code::error("cluster-scope-denied");
const COMPARISON_FAILED: Code = Code::error("comparison-failed");
const HEALTH_CHECK_BROKEN: Code = Code::error("health-check-broken");
pub(super) const HYDRATION_FAILED: Code = Code::error("hydration-failed");
const KEY_REPEATED: Code = Code::error("key-repeated");
const LIMIT_EXCEEDED: Code = Code::error("limit-exceeded");
const REDIS_UNAVAILABLE: Code = Code::error("redis-unavailable");
const SIGNATURE_REJECTED: Code = Code::error("signature-rejected");
pub(super) const SYNC_INTERRUPTED: Code = Code::error("sync-interrupted");
const WRITE_CONFLICT: Code = Code::error("write-conflict");

const LONGEST_LABEL: usize = 63;

/// What [`follow`] reports, after some codes of the rule that calls it.
pub(super) const fn codes_with<const OWN: usize, const ALL: usize>(own: [Code; OWN]) -> [Code; ALL] {
    let mut all = [ADMISSION_DENIED; ALL];
    let (first, rest) = all.split_at_mut(OWN);
    first.copy_from_slice(&own);
    rest.copy_from_slice(&CODES);
    all
}

pub(super) const CODES: [Code; 20] = [
    ADMISSION_DENIED,
    CLUSTER_SCOPE_DENIED,
    CLUSTER_UNREACHABLE,
    COMPARISON_FAILED,
    CONTROLLER_FORBIDDEN,
    HEALTH_CHECK_BROKEN,
    HYDRATION_FAILED,
    KEY_REPEATED,
    LIMIT_EXCEEDED,
    MANIFEST_INVALID,
    NAMESPACE_TERMINATING,
    REDIS_UNAVAILABLE,
    RENDER_FAILED,
    REPO_UNREACHABLE,
    SETTING_INVALID,
    SIGNATURE_REJECTED,
    SPEC_INVALID,
    SYNC_INTERRUPTED,
    WEBHOOK_UNAVAILABLE,
    WRITE_CONFLICT,
];

/// Where a message has led.
pub(super) enum Lead {
    Cause(Box<AppFinding>),
    /// What it speaks of has been put right, as these words say.
    Gone(String),
    /// It is none of these messages.
    Other,
}

/// Follows a message about one resource, or else about the whole app.
pub(super) fn follow(state: &AppState<'_>, message: &Message<'_>, resource: Option<&ObjectRef>) -> Read<Lead> {
    let (app, detail) = (state.app.reference(), message.detail);
    let victim = resource.unwrap_or(&app);
    let (cause, cure) = match message.failure {
        Failure::Forbidden(refusal) => (
            causes::forbidden(state.destination(), &refusal, victim.clone())?,
            format!("{} has that right now.", refusal.user),
        ),
        Failure::WebhookUnavailable { webhook } => (
            causes::webhook_down(state.destination(), webhook, detail, victim)?,
            format!("The webhook {webhook} is back, or gone."),
        ),
        Failure::ConversionFailed { group, kind } => (
            causes::conversion_failed(state.destination(), (group, kind), detail, victim)?,
            format!("The conversion webhook of {kind} is back."),
        ),
        Failure::WebhookDenied { webhook } => {
            (denied(state, webhook, detail, victim)?, format!("The webhook {webhook} is gone."))
        }
        Failure::HealthCheckFailed { resource: named } => {
            (Some(health_check(state, named, detail, resource)), String::new())
        }
        Failure::KeyRepeated { key } => (Some(repeated_key(state, key, detail, resource)?), String::new()),
        Failure::Stated(stated) => return as_stated(state, stated, detail, resource),
        _ => return Ok(Lead::Other),
    };
    Ok(cause.map_or(Lead::Gone(cure), |cause| Lead::Cause(Box::new(cause.related(resource.cloned())))))
}

fn denied(state: &AppState<'_>, webhook: &str, detail: &str, victim: &ObjectRef) -> Read<Option<AppFinding>> {
    let holder = state.destination().and_then(|there| admission::named(there, webhook)).if_readable()?;
    let summary = format!("The admission webhook {webhook} refuses {} {}.", victim.kind, victim.name);
    let finding = Finding::new(ADMISSION_DENIED, victim.clone(), summary)
        .evidence(quote(detail))
        .related(holder.iter().flatten().map(|(configuration, _)| configuration.clone()))
        .fix(Fix::new(
            "Make the manifest meet its rule and commit, or have its owner exempt the object and sync by hand.",
        ))
        .fixes(detail.contains("immutable").then(|| {
            Fix::new(
                "Or give the object a new name. Deleting the old one may destroy whatever its operator made of it.",
            )
        }));
    Ok((!matches!(holder, Some(None))).then_some(finding))
}

fn health_check(
    state: &AppState<'_>,
    named: Option<(&str, &str)>,
    detail: &str,
    resource: Option<&ObjectRef>,
) -> AppFinding {
    let entry = state.app.status.resources.iter().find(|it| named == Some((it.kind.as_str(), it.name.as_str())));
    let object = resource.cloned().or_else(|| entry.map(|it| it.reference()));
    let kind = object.as_ref().map(|it| it.kind.as_str()).or(named.map(|(kind, _)| kind)).unwrap_or("resource");
    let own = match object.as_ref().map(ObjectRef::group) {
        Some("") | None => format!("resource.customizations.health.{kind}"),
        Some(group) => format!("resource.customizations.health.{group}_{kind}"),
    };
    let keys = || state.install.settings.into_iter().flat_map(|it| it.data.keys());
    let is_for_kind = |key: &&String| {
        **key == own || object.is_none() && key.contains(".health.") && key.ends_with(&format!("_{kind}"))
    };
    let key = keys().find(is_for_kind).or_else(|| keys().find(|key| *key == "resource.customizations"));
    let finding = match (key, &object) {
        (Some(key), _) => {
            let settings = state.install.settings_object();
            Finding::new(
                HEALTH_CHECK_BROKEN,
                settings,
                format!("The health check for {kind} in {key} of {SETTINGS} fails."),
            )
            .likely_if(!key.contains(".health."))
            .fix(Fix::new(
                "Correct its Lua, and allow for an object that has no status yet. The apps are not at fault.",
            ))
        }
        (None, object) => {
            let summary = format!("Argo CD's health check for {kind} fails.");
            Finding::new(HEALTH_CHECK_BROKEN, object.clone().unwrap_or_else(|| state.app.reference()), summary)
                .fix(Fix::new(format!("Give {SETTINGS} a working one in {own}, or upgrade Argo CD.")))
        }
    };
    finding.evidence(quote(detail)).grouped_by((&state.install.home, kind)).related(object.clone())
}

/// The message names no resource, but the comparison has each manifest.
fn repeated_key(
    state: &AppState<'_>,
    key: Option<&str>,
    detail: &str,
    resource: Option<&ObjectRef>,
) -> Read<AppFinding> {
    let compared = state.comparison(None)?.into_iter().flat_map(|comparison| &comparison.resources);
    let mut repeats = compared
        .filter(|it| resource.is_none_or(|own| *own == it.object))
        .flat_map(|it| it.repeats.iter().map(move |repeat| (&it.object, repeat)));
    let found = repeats.find(|(_, (_, repeated))| key.is_none_or(|key| key == repeated));
    let mut workloads = state.app.status.resources.iter().filter(|it| ["apps", "batch"].contains(&it.group.as_str()));
    let only = workloads.next().filter(|_| workloads.next().is_none()).map(|it| it.reference());
    let object = found.map(|(object, _)| object.clone()).or_else(|| resource.cloned()).or(only);
    let place = object.as_ref().map_or_else(|| "a resource".to_owned(), |it| format!("{} {}", it.kind, it.name));
    let summary = match (found, key) {
        (Some((_, (list, key))), _) => {
            format!("Git lists {key} twice in {list} of {place}, so no patch can be worked out.")
        }
        (None, Some(key)) => format!("{key} stands twice in one list of {place}, so no patch can be worked out."),
        (None, None) => format!("A list of {place} has, or had, one key twice, so no patch can be worked out."),
    };
    Ok(Finding::new(KEY_REPEATED, object.unwrap_or_else(|| state.app.reference()), summary)
        .likely_if(found.is_none() && resource.is_none())
        .evidence(quote(detail))
        .fix(Fix::new("Remove one of the two in Git. If the live object has both, remove one there too.")))
}

fn as_stated(state: &AppState<'_>, stated: &'static Stated, detail: &str, resource: Option<&ObjectRef>) -> Read<Lead> {
    let (app, spec) = (state.app.reference(), &state.app.spec);
    let (code, subject) = match stated.topic {
        Topic::Spec => (SPEC_INVALID, "The app cannot be used as it is written"),
        Topic::Source => (RENDER_FAILED, "The source gives no manifests"),
        Topic::Repository => (REPO_UNREACHABLE, "Argo CD cannot check the repository out"),
        Topic::Signature => (SIGNATURE_REJECTED, "Argo CD refuses the revision"),
        Topic::Manifest => (MANIFEST_INVALID, "The API server refuses a resource"),
        Topic::Policy => (ADMISSION_DENIED, "The cluster refuses a resource"),
        Topic::Conflict => (WRITE_CONFLICT, "A resource cannot be written"),
        Topic::Terminating => (NAMESPACE_TERMINATING, "A resource cannot be created"),
        Topic::Rights => (CONTROLLER_FORBIDDEN, "The sync lacks rights"),
        Topic::Scope => (CLUSTER_SCOPE_DENIED, "Argo CD may not manage all of the app"),
        Topic::Cluster => (CLUSTER_UNREACHABLE, "Argo CD cannot use the cluster"),
        Topic::Settings => (SETTING_INVALID, "Argo CD's settings are in the way"),
        Topic::Limit => (LIMIT_EXCEEDED, "A limit is reached"),
        Topic::Redis => (REDIS_UNAVAILABLE, "Argo CD cannot use its cache"),
        Topic::Diff => (COMPARISON_FAILED, "Argo CD cannot compare the app"),
        Topic::Hydrator => (HYDRATION_FAILED, "The hydrator's work does not arrive"),
        Topic::Interrupted => (SYNC_INTERRUPTED, "The sync did not finish"),
    };
    let (mut related, mut facts) = (Vec::new(), Vec::new());
    match stated.topic {
        Topic::Manifest if let Some(object) = resource => {
            let compared = state.comparison(None)?.and_then(|comparison| comparison.of(object));
            facts.extend(
                compared
                    .into_iter()
                    .flat_map(|it| &it.unquoted)
                    .take(5)
                    .map(|it| format!("Git has no quotes around {it}.")),
            );
            let length = state.app.metadata.name.len();
            let is_too_long = length > LONGEST_LABEL && detail.contains("metadata.labels");
            facts.extend(is_too_long.then(|| format!("The app's own name has {length} characters.")));
        }
        Topic::Rights if resource.is_none() && detail.contains("no matching service account") => {
            if state.project()?.map(|it| it.has_account_for(&spec.destination)).transpose()? == Some(true) {
                return Ok(Lead::Gone("The project names an account for this destination now.".to_owned()));
            }
            related.push(kinds::APP_PROJECT.object(&state.install.home, spec.project_name()));
        }
        Topic::Conflict if let Some(object) = resource.filter(|_| detail.contains("already allocated")) => {
            let holder = state.destination().and_then(|there| allocations::holder(there, object, detail));
            if let Some((holder, held)) = holder.if_readable()?.flatten() {
                facts.push(format!("{holder} holds {held}."));
                related.push(holder);
            }
        }
        Topic::Scope => {
            let clusters = Clusters::of(state.snapshot, &state.install.home).if_readable()?.unwrap_or_default();
            related.extend(
                clusters.complete(&spec.destination).and_then(|it| clusters.find(&it)).map(KindView::reference),
            );
        }
        Topic::Settings => related.push(state.install.settings_object()),
        Topic::Terminating if detail.contains("being terminated") => {
            let namespace =
                kinds::NAMESPACE.object("", resource.map_or(&spec.destination.namespace, |it| &it.namespace));
            if state
                .live(&namespace)
                .if_readable()?
                .is_some_and(|live| live.is_none_or(|it| !it.metadata.is_terminating()))
            {
                return Ok(Lead::Gone(format!("{namespace} is no longer being deleted.")));
            }
            related.push(namespace);
        }
        _ => {}
    }
    let named = resource.map(|it| format!("{} {}", it.kind, it.name));
    let summary = format!(
        "{}: {}.",
        subject.replacen("A resource", named.as_deref().unwrap_or("A resource"), 1).replacen(
            "a resource",
            named.as_deref().unwrap_or("a resource"),
            1
        ),
        stated.cause
    );
    let finding = Finding::new(code, resource.cloned().unwrap_or(app), summary)
        .evidence(quote(detail))
        .facts(facts)
        .facts(related.first().map(|it| format!("See {it}.")))
        .related(related.clone())
        .fix(Fix::new(stated.fix));
    let is_of_install = matches!(stated.topic, Topic::Settings | Topic::Redis | Topic::Scope | Topic::Terminating);
    let finding = match (is_of_install, resource) {
        (true, _) => finding
            .grouped_by((stated.cause, &related, &state.install.home))
            .summed_up_as(format!("{subject}: {}.", stated.cause)),
        (false, None) => finding.grouped_by((stated.cause, detail)),
        (false, Some(_)) => finding,
    };
    // Whoever renumbered the live port is the first cause.
    let finding = match resource.filter(|_| stated.topic == Topic::Conflict && detail.contains("Duplicate value")) {
        Some(object) => finding.beside(Part::Matching(object.clone())),
        None => finding,
    };
    let redis = state.install.component(argocd::Role::Redis).filter(|_| stated.topic == Topic::Redis);
    Ok(Lead::Cause(Box::new(
        finding
            .explained_by(redis.map(|it| Part::Object(it.reference.clone())))
            .explained_by((stated.topic == Topic::Cluster).then(|| Part::Access(state.app.reference()))),
    )))
}
