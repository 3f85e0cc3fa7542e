//! Changes that stop the upgrade itself, or whole apps.

use argo_model::{KindView, Object, kinds, names};
use argo_report::{Finding, Fix};
use argo_rules::Findings;
use argo_snapshot::{Read, ReadExt};
use argocd::SETTINGS;
use argocd::sync_options::SERVER_SIDE_APPLY;

use crate::advice::{self, edit_map};
use crate::method::{self, Method};
use crate::upgrade::change::{Trial, references};
use crate::upgrade::traits::{self, Trait};

pub(in crate::upgrade) fn broken_target(trial: &Trial<'_, '_>, found: &mut Findings) -> Read<()> {
    let components = trial.argo.components().unwrap_or_default();
    let has_own_image = components.iter().any(|it| method::is_from_chart(it.meta()))
        || matches!(trial.argo.method, Method::Helm(_) | Method::Operator(_));
    if trial.span.to == trial.change.since && !has_own_image {
        let object = components.first().map_or_else(|| trial.argo.install.settings_object(), |it| it.reference.clone());
        let summary = "The manifests of 2.14.0 name an image that does not exist, so no new Pod would start.";
        found.push(Finding::new(trial.code, object, summary).fix(Fix::new("Upgrade to 2.14.1 or later instead.")));
    }
    Ok(())
}

pub(in crate::upgrade) fn in_cluster(trial: &Trial<'_, '_>, found: &mut Findings) -> Read<()> {
    const KEY: &str = "cluster.inClusterEnabled";
    if trial.setting(KEY)? != Some("false") {
        return Ok(());
    }
    let clusters = argocd::Clusters::of(trial.argo.snapshot, trial.argo.home()).if_readable()?;
    let apps = trial.apps_that(|app| {
        let named = clusters.as_ref().and_then(|it| it.complete(&app.spec.destination));
        named.as_ref().unwrap_or(&app.spec.destination).is_in_cluster()
    })?;
    if !apps.is_empty() {
        let effect =
            format!("{KEY}: \"false\" also stops the apps that exist: {} will go Unknown", advice::names(&apps));
        let finding = (trial.finding(trial.argo.install.settings_object(), effect))
            .evidence("They can then not sync, and deleting one leaves its resources behind.")
            .related(references(&apps))
            .fix(edit_map(
                trial.argo,
                SETTINGS,
                &format!("Remove {KEY}, and keep new apps out by their projects' destinations"),
            ));
        found.push(finding);
    }
    Ok(())
}

pub(in crate::upgrade) fn hydrator_root(trial: &Trial<'_, '_>, found: &mut Findings) -> Read<()> {
    let apps = traits::apps_with(trial.argo, Trait::HydratedToRoot)?;
    if let Some(first) = apps.first() {
        let effect =
            format!("the hydrator refuses a repository's root, so {} will get no new commits", advice::names(&apps));
        let fix = "Set sourceHydrator.syncSource.path to a folder, and remove the old output from the root once that has synced.";
        found.push(trial.finding(first.reference(), effect).related(references(&apps)).fix(Fix::new(fix)));
    }
    Ok(())
}

pub(in crate::upgrade) fn server_side(trial: &Trial<'_, '_>, found: &mut Findings) -> Read<()> {
    const CRD: &str = "applicationsets.argoproj.io";
    // A replace writes no annotation either.
    let options = [SERVER_SIDE_APPLY, "Replace=true"];
    let apps = trial.apps_that(|app| {
        let is_here = app.spec.destination.is_in_cluster()
            || matches!(&trial.argo.method, Method::Application { app: own, .. } if *own == app.reference());
        is_here
            && app.status.resources.iter().any(|it| it.name == CRD && it.is(&kinds::CRD))
            && !options.iter().any(|it| app.spec.has_sync_option(it))
    })?;
    for app in apps {
        let crd = trial.argo.snapshot.get_as::<Object>(&kinds::CRD, "", CRD).if_readable()?.flatten();
        if crd.is_some_and(|crd| options.iter().any(|it| crd.metadata.has_option(names::SYNC_OPTIONS, it))) {
            continue;
        }
        let effect = format!(
            "the ApplicationSet CRD is too large for a client-side apply, so the sync of {} will fail",
            app.metadata.name
        );
        let finding = (trial.finding(app.reference(), effect))
            .evidence(format!("The app holds {CRD}, and lacks {SERVER_SIDE_APPLY}."))
            .related([kinds::CRD.object("", CRD)])
            .fix(Fix::new(format!(
                "Add {SERVER_SIDE_APPLY} to its spec.syncPolicy.syncOptions, wherever it is declared."
            )));
        found.push(finding);
    }
    Ok(())
}
