//! Pods that cannot start for want of a Secret, or of a key in one, traced to the Application that should make it.

mod makers;
mod sites;
mod wants;

use std::collections::{BTreeMap, BTreeSet};

use argo_model::tracking::application_of;
use argo_model::{Application, KindView, Meta, ObjectRef, SecretKeys, kinds, names, text};
use argo_report::{Finding, Fix, Part};
use argo_rules::codes::{SECRET_KEY_MISSING, SECRET_MISSING};
use argo_rules::{Findings, Rule};
use argo_snapshot::{Read, ReadExt};
use argocd::Parent;

use self::makers::Makers;
use self::sites::Site;
use self::wants::Want;
use crate::advice;
use crate::method::Method;
use crate::state::{InstallState, generation_error};

pub(super) const RULE: Rule<InstallState> =
    Rule { name: "Pods that wait for Secrets", codes: &[SECRET_MISSING, SECRET_KEY_MISSING], check };

fn check(argo: &InstallState<'_>, found: &mut Findings) -> Read<()> {
    for site in sites::all(argo, found)? {
        let mut by_secret: BTreeMap<ObjectRef, Vec<Want<'_>>> = BTreeMap::new();
        for want in site.pods.iter().flat_map(|pod| wants::of(pod)) {
            by_secret.entry(kinds::SECRET.object(&want.pod.metadata.namespace, want.secret)).or_default().push(want);
        }
        if !by_secret.is_empty() {
            let makers = Makers::index(&site.apps);
            // Every Secret is asked for before any is awaited, so that they arrive in one round.
            let faults: Vec<_> =
                by_secret.into_iter().map(|(secret, wants)| judge(argo, &site, &makers, secret, wants)).collect();
            for fault in faults {
                found.extend(fault?);
            }
        }
    }
    Ok(())
}

/// A Pod's status lags, so where the Secret can be read, it has the last word.
fn judge(
    argo: &InstallState<'_>,
    site: &Site<'_>,
    makers: &Makers<'_>,
    secret: ObjectRef,
    mut wants: Vec<Want<'_>>,
) -> Read<Option<Finding>> {
    let read = site.snapshot.get::<SecretKeys>(&secret.namespace, &secret.name).if_readable()?;
    let is_absent = matches!(read, Some(None)) && argo.is_complete();
    let live = read.flatten();
    wants.retain(|want| match (live, want.key) {
        (Some(live), Some(key)) => live.keys().all(|present| present != key),
        (Some(_), None) => false,
        (None, _) => want.is_stated || is_absent,
    });
    if wants.is_empty() {
        return Ok(None);
    }
    let keys: BTreeSet<_> = wants.iter().filter_map(|want| want.key).collect();
    let own_containers = own_containers(argo, site, &wants);
    let (finding, suspects) = match keys.is_empty() || is_absent {
        true => match argocd::secret_generators::of(site.snapshot, &site.apps, &secret)? {
            Some((generator, app)) if generator.name != secret.name => {
                (ungenerated(secret, generator, app), Vec::new())
            }
            _ => missing(argo, makers, secret),
        },
        // The key may well be missing from Git too, so curing a failing app is not known to cure this.
        false => (key_missing(argo, makers, secret, live, &text::list(keys, 5))?, Vec::new()),
    };
    let mut pods: Vec<_> = wants.iter().map(|want| want.pod.reference()).collect();
    pods.dedup();
    // A Secret that Argo CD itself waits for is where the story starts, even if one of its apps should make it.
    let suspects = suspects.into_iter().filter(|_| own_containers.is_empty()).map(Part::Delivery);
    let finding = finding
        .facts(site.snapshot.context().map(|context| format!("This is in the cluster of the context {context}.")));
    Ok(Some(finding.harms(pods, "cannot start").explained_by(suspects).breaks(own_containers)))
}

/// The Secret of a generator that has another name.
fn ungenerated(secret: ObjectRef, generator: ObjectRef, app: &Application) -> Finding {
    let summary = format!("Secret {} does not exist; {generator} has not made it.", secret.qualified_name());
    Finding::new(SECRET_MISSING, secret, summary)
        .related([generator.clone(), app.reference()])
        .fix(advice::explain("Find out what ails it:", app))
        .explained_by([Part::Object(generator)])
}

/// The finding, and the apps whose failure would explain it.
fn missing(argo: &InstallState<'_>, makers: &Makers<'_>, secret: ObjectRef) -> (Finding, Vec<ObjectRef>) {
    let name = secret.qualified_name();
    if secret.namespace == argo.home() && secret.name == "argocd-redis" {
        let fix = match argo.method {
            Method::Manifests => "Restart the redis Deployment, whose init container makes it.",
            _ => {
                "Run the chart's hooks: upgrade without --no-hooks and with redisSecretInit.enabled, or sync the whole app."
            }
        };
        let summary = format!("Secret {name} does not exist, and Argo CD's own Pods need the Redis password in it.");
        let finding = Finding::new(SECRET_MISSING, secret.clone(), summary).fix(Fix::new(fix));
        return (finding.explained_by([Part::Object(secret)]), Vec::new());
    }
    let Some(trace) = makers.trace(&secret) else {
        let finding = Finding::new(SECRET_MISSING, secret, format!("Secret {name} does not exist."))
            .evidence("No Application that was seen lists it, and none that might make it is failing.")
            .fix(Fix::new("Create it, or correct its name in the Pod's template."));
        return (finding, Vec::new());
    };
    let suspects = trace.apps.iter().filter(|app| generation_error(app).is_some()).map(|app| app.reference()).collect();
    let runners_up = text::list(makers.runners_up(&trace, &secret).iter().map(|app| &app.metadata.name), 3);
    let finding = Finding::new(SECRET_MISSING, secret, format!("Secret {name} does not exist; {}.", trace.verdict()))
        .likely_if(trace.is_guess())
        .evidence(trace.evidence())
        .facts((!runners_up.is_empty()).then(|| format!("The next guess is a failing plugin app: {runners_up}.")))
        .related(trace.apps.iter().map(|app| app.reference()))
        .fixes(trace.fix());
    (finding, suspects)
}

fn key_missing(
    argo: &InstallState<'_>,
    makers: &Makers<'_>,
    secret: ObjectRef,
    live: Option<&SecretKeys>,
    keys: &str,
) -> Read<Finding> {
    let parent = live
        .map(|live| argo.installs.parent_of(argo.snapshot, &secret, &live.metadata).if_readable())
        .transpose()?
        .flatten()
        .flatten();
    let app = match &parent {
        Some(Parent::App(app)) => Some(*app),
        _ => makers.listing(&secret),
    };
    let owner = live.and_then(|live| live.metadata.controller()).map(|owner| owner.reference(&secret.namespace));
    let present = live.map(|live| match text::list(live.keys(), 12) {
        none if none.is_empty() => "It has no keys.".to_owned(),
        present => format!("It has {present}."),
    });
    let (origin, fix) = match (app, owner, parent) {
        (Some(app), ..) => (Some(app.reference()), format!("Add {keys} in {}.", Parent::App(app).location())),
        (None, Some(owner), _) => (Some(owner.clone()), format!("Add {keys} to what {owner} makes it from.")),
        (None, None, parent) => {
            let marked = || marked_by(argo, &secret, &live?.metadata);
            let origin = parent.map(|parent| parent.reference()).or_else(marked);
            (origin, format!("Add {keys} wherever the Secret is declared."))
        }
    };
    let failing = app.filter(|app| generation_error(app).is_some());
    let finding =
        Finding::new(
            SECRET_KEY_MISSING,
            secret.clone(),
            format!("Secret {} has no key {keys}.", secret.qualified_name()),
        )
        .facts(present)
        .facts(origin.as_ref().map(|origin| format!("It comes from {origin}.")))
        .related(origin)
        .fix(Fix::new(format!("{fix} Or have the Pods read a key that exists.")))
        .fixes(failing.map(|app| {
            advice::explain("That app cannot be rendered, so no change to it will arrive. Find out why:", app)
        }));
    Ok(finding)
}

/// The app that a Secret's mark names, though it was not seen. A bare label counts only if there is such an app.
fn marked_by(argo: &InstallState<'_>, secret: &ObjectRef, meta: &Meta) -> Option<ObjectRef> {
    let tracking = &argo.install.tracking;
    if let Some(instance) = tracking.owner(secret, meta) {
        return Some(application_of(instance, argo.home()));
    }
    let labelled = application_of(meta.label(&tracking.label_key)?, argo.home());
    let is_labelled = |app: &&Application| app.metadata.name == labelled.name && app.reference() == labelled;
    let is_helms = meta.annotation(names::HELM_RELEASE_NAME).is_some();
    (!is_helms && argo.apps().ok()?.iter().any(is_labelled)).then_some(labelled)
}

/// The containers of Argo CD itself that are among those that wait.
fn own_containers(argo: &InstallState<'_>, site: &Site<'_>, wants: &[Want<'_>]) -> Vec<Part> {
    let mut parts = Vec::new();
    for component in argo.components().unwrap_or_default().iter().filter(|_| site.snapshot.context().is_none()) {
        let is_own = |want: &&Want<'_>| {
            want.pod.metadata.namespace == component.reference.namespace && component.wiring.selects(&want.pod.metadata)
        };
        for want in wants.iter().filter(is_own) {
            parts.push(Part::Object(component.reference.clone()));
            parts.extend(want.container.map(|name| Part::Container(component.reference.clone(), name.to_owned())));
        }
    }
    parts
}
