//! Changes in how an app's resources are tracked, compared and judged.

use argo_model::application::ManagedResource;
use argo_model::json::{items, text};
use argo_model::{Application, Digest, Digested, Kind, KindView, ObjectRef, Timestamp, kinds, names, text};
use argo_report::Fix;
use argo_rules::Findings;
use argo_snapshot::{Gap, Read, ReadExt};
use argocd::SETTINGS;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::advice::{self, edit_map};
use crate::upgrade::change::{Trial, references};
use crate::upgrade::signs::keys_holding;

/// The groups and the kinds in the `resource.exclusions` of Argo CD 3's manifests and chart.
const EXCLUDED: &[(&str, &str)] = &[
    ("", "Endpoints"),
    ("discovery.k8s.io", "EndpointSlice"),
    ("coordination.k8s.io", "Lease"),
    ("authentication.k8s.io", "SelfSubjectReview TokenReview"),
    (
        "authorization.k8s.io",
        "LocalSubjectAccessReview SelfSubjectAccessReview SelfSubjectRulesReview SubjectAccessReview",
    ),
    ("certificates.k8s.io", "CertificateSigningRequest"),
    ("cert-manager.io", "CertificateRequest"),
    ("cilium.io", "CiliumEndpoint CiliumEndpointSlice CiliumIdentity"),
    (
        "kyverno.io reports.kyverno.io wgpolicyk8s.io",
        "AdmissionReport BackgroundScanReport ClusterAdmissionReport ClusterBackgroundScanReport ClusterEphemeralReport \
         ClusterPolicyReport EphemeralReport PolicyReport UpdateRequest",
    ),
];

pub(in crate::upgrade) fn tracking(trial: &Trial<'_, '_>, found: &mut Findings) -> Read<()> {
    const KEY: &str = "application.resourceTrackingMethod";
    let apps = trial.apps_that(|app| app.spec.has_sync_option("ApplyOutOfSyncOnly=true"))?;
    if !apps.is_empty() && trial.setting(KEY)?.is_none_or(str::is_empty) {
        let effect = format!(
            "resources are tracked by annotation, so what leaves Git will not be pruned from {}",
            advice::names(&apps)
        );
        let finding = (trial.finding(trial.argo.install.settings_object(), effect))
            .evidence(format!("{KEY} is not set, and with ApplyOutOfSyncOnly=true a resource that is in sync never gets the annotation."))
            .related(references(&apps))
            .fix(edit_map(trial.argo, SETTINGS, &format!("Set {KEY} to label, which is what it does today")))
            .fix(Fix::new("Or, straight after the upgrade and before any commit, sync each app in full from the UI, with that option unticked."));
        found.push(finding);
    }
    Ok(())
}

pub(in crate::upgrade) fn excluded_kinds(trial: &Trial<'_, '_>, found: &mut Findings) -> Read<()> {
    const KEY: &str = "resource.exclusions";
    if trial.setting(KEY)?.is_some() {
        return Ok(());
    }
    let apps = trial.argo.apps()?;
    trial.argo.snapshot.settled()?;
    let is_excluded = |it: &&ManagedResource| {
        let has = |list: &str, word: &str| list.split(' ').any(|it| it == word);
        !it.requires_pruning && EXCLUDED.iter().any(|(groups, kinds)| has(groups, &it.group) && has(kinds, &it.kind))
    };
    let lost =
        apps.iter().flat_map(|app| app.status.resources.iter().filter(is_excluded).map(|it| (*app, it.reference())));
    let Some((apps, lost)) = gathered(lost.collect()) else { return Ok(()) };
    let effect = format!("the stock {KEY} hides {} from {}", text::some_of(&lost, 3, "resource"), advice::names(&apps));
    let finding = (trial.finding(trial.argo.install.settings_object(), effect))
        .evidence("An app then stays Synced, while such a resource is neither applied, repaired nor pruned.")
        .related(references(&apps).into_iter().chain(lost))
        .fix(edit_map(
            trial.argo,
            SETTINGS,
            &format!("Set {KEY} to [], which is what it does today. The new manifests would overwrite that, so it belongs in your values or your Kustomize patch"),
        ));
    found.push(finding);
    Ok(())
}

/// The apps, and their resources, if there are any.
fn gathered(pairs: Vec<(&Application, ObjectRef)>) -> Option<(Vec<&Application>, Vec<ObjectRef>)> {
    let (mut apps, resources): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
    apps.dedup_by(|one, other| std::ptr::eq(*one, *other));
    (!apps.is_empty()).then_some((apps, resources))
}

/// Reads each of the apps' resources of a kind that `counts`, where it lives, and keeps those of which the digest holds.
fn live_where<'a, D: Digest>(
    trial: &Trial<'_, 'a>,
    found: &mut Findings,
    kind: &Kind,
    counts: impl Fn(&Application, &ObjectRef) -> bool,
    holds: fn(&D) -> bool,
) -> Read<Vec<(&'a Application, ObjectRef)>> {
    let (mut holding, mut unread) = (Vec::new(), Vec::<(ObjectRef, Gap)>::new());
    for app in trial.argo.apps()? {
        let own = app.status.resources.iter().filter(|it| it.is(kind) && !it.hook).map(ManagedResource::reference);
        for object in own.filter(|object| counts(app, object)) {
            let there = argocd::destination(trial.argo.snapshot, app);
            match there.and_then(|there| there.get_as::<Digested<D>>(kind, &object.namespace, &object.name)) {
                Ok(Some(live)) => holding.extend(holds(&live.digest).then_some((*app, object))),
                Ok(None) if trial.argo.is_complete() => {}
                Ok(None) => unread.push((object, Gap::unavailable("it is not in the files"))),
                Err(gap) => unread.push((object, gap)),
            }
        }
    }
    if let Some((_, gap)) = unread.iter().max_by_key(|(_, gap)| gap.is_failure()) {
        found.skip(text::list(unread.iter().map(|(object, _)| object), 2), gap.clone());
    }
    Ok(holding)
}

pub(in crate::upgrade) fn crd_field(trial: &Trial<'_, '_>, found: &mut Findings) -> Read<()> {
    const POINTER: &str = "/spec/preserveUnknownFields";
    let ignoring = keys_holding(trial, SETTINGS, "resource.customizations", "preserveUnknownFields").if_readable()?;
    if ignoring.into_iter().flatten().any(|key| key == "resource.customizations" || key.contains(".ignoreDifferences."))
    {
        return Ok(());
    }
    let is_compared = |app: &Application, crd: &ObjectRef| {
        !app.spec.ignore_differences.iter().any(|it| it.selects(crd) && it.covers(POINTER))
    };
    let Some((apps, crds)) =
        gathered(live_where::<SpellsOutPruning>(trial, found, &kinds::CRD, is_compared, |it| it.0)?)
    else {
        return Ok(());
    };
    let effect =
        format!("preserveUnknownFields: false in a CRD is compared, so {} will stay OutOfSync", advice::names(&apps));
    let snippet = format!(
        "resource.customizations.ignoreDifferences.apiextensions.k8s.io_CustomResourceDefinition: |\n  jsonPointers: [{POINTER}]"
    );
    found.extend(apps.first().map(|first| {
        (trial.finding(first.reference(), effect))
            .evidence(format!(
                "It is written in {}, and the API server drops it.",
                text::some_of(crds.iter().map(|it| &it.name), 3, "CRD")
            ))
            .related(references(&apps).into_iter().chain(crds))
            .fix(edit_map(trial.argo, SETTINGS, "Ignore the field, as Argo CD 2 does").snippet(snippet))
            .fix(Fix::new("Or remove the field from those CRDs in Git."))
    }));
    Ok(())
}

pub(in crate::upgrade) fn cron_jobs(trial: &Trial<'_, '_>, found: &mut Findings) -> Read<()> {
    let in_old_form = keys_holding(trial, SETTINGS, "resource.customizations", "batch/CronJob:").if_readable()?;
    let has_own_check = trial.argo.install.setting("resource.customizations.health.batch_CronJob").is_some();
    if has_own_check || in_old_form.is_some_and(|keys| !keys.is_empty()) {
        return Ok(());
    }
    let Some((apps, failed)) =
        gathered(live_where::<LastRunFailed>(trial, found, &kinds::CRON_JOB, |_, _| true, |it| it.0)?)
    else {
        return Ok(());
    };
    let effect = format!("a CronJob whose last run failed is Degraded, and {} will be too", advice::names(&apps));
    found.extend(apps.first().map(|first| {
        (trial.finding(first.reference(), effect))
            .evidence(format!("The last run of {} did not succeed.", text::some_of(&failed, 3, "CronJob")))
            .related(references(&apps).into_iter().chain(failed))
            .fix(Fix::new("Mend the job. Its next success clears this."))
            .fix(Fix::new(format!("Or give the CronJob the annotation {}: \"true\", in Git.", names::IGNORE_HEALTH)))
    }));
    Ok(())
}

/// Whether a CRD is written with `preserveUnknownFields: false`, in a manifest or in its last apply.
#[derive(Serialize, Deserialize)]
struct SpellsOutPruning(bool);

impl Digest for SpellsOutPruning {
    const NAME: &'static str = "upgrade-crd-field";

    fn of(crd: &Value) -> Self {
        let applied: Value =
            serde_json::from_str(text(&crd["metadata"]["annotations"][names::LAST_APPLIED])).unwrap_or_default();
        Self([crd, &applied].iter().any(|it| it["spec"]["preserveUnknownFields"] == false))
    }
}

/// Whether Argo CD's health check calls a CronJob Degraded, and its app with it.
#[derive(Serialize, Deserialize)]
struct LastRunFailed(bool);

impl Digest for LastRunFailed {
    const NAME: &'static str = "upgrade-last-run";

    fn of(job: &Value) -> Self {
        let time = |field: &str| text(&job["status"][field]).parse::<Timestamp>().ok();
        let is_exempt = job["spec"]["suspend"] == true
            || items(&job["status"]["active"]).next().is_some()
            || job["metadata"]["annotations"][names::IGNORE_HEALTH] == "true";
        Self(
            !is_exempt
                && time("lastSuccessfulTime")
                    .zip(time("lastScheduleTime"))
                    .is_some_and(|(success, start)| success < start),
        )
    }
}
