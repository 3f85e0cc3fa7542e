//! Changes after which a set generates other apps, and deletes those that it no longer does.

use std::collections::{BTreeMap, BTreeSet};

use argo_model::{Application, ApplicationSet, Digested, KindView, LabelSelector, ObjectRef, View, kinds, text};
use argo_report::{Finding, Fix, Part, Severity};
use argo_rules::Findings;
use argo_snapshot::{Gap, Read, ReadExt, Scope};
use argocd::consequences::data_first;
use argocd::versions::Behaviour;
use argocd::{Cluster, Clusters, Install};
use serde::{Deserialize, Serialize};

use crate::upgrade::change::Trial;
use crate::upgrade::traits::Selectors;

const VERSION_LABEL: &str = "argocd.argoproj.io/kubernetes-version";
const AUTOMATIC: &str = "argocd.argoproj.io/auto-label-cluster-info";

fn sets<'a>(trial: &Trial<'_, 'a>, found: &mut Findings) -> Read<Vec<(ObjectRef, &'a Selectors)>> {
    let argo = trial.argo;
    let all = argo.snapshot.survey_as::<Digested<Selectors>>(&kinds::APPLICATION_SET, &Scope::all()).or_empty()?;
    if let Some(gap) = all.unseen.filter(|_| !argo.install.application_sets.patterns.is_empty()) {
        found.skip("ApplicationSets in other namespaces", gap);
    }
    let own = all.items.into_iter().filter(|set| argo.installs.for_set(&set.meta().namespace).home == argo.home());
    Ok(own.map(|set| (kinds::APPLICATION_SET.object(&set.meta().namespace, &set.meta().name), &set.digest)).collect())
}

fn apps_of<'a>(trial: &Trial<'_, 'a>, set: &ObjectRef) -> Read<Vec<&'a Application>> {
    let is_own = |app: &&Application| {
        app.metadata.owner_references.iter().any(|it| it.reference(&app.metadata.namespace) == *set)
    };
    Ok(trial.argo.apps().if_readable()?.unwrap_or_default().iter().copied().filter(is_own).collect())
}

/// The apps, by name, that a set's selectors take away or alter.
#[derive(Serialize, Deserialize)]
struct Difference {
    dropped: Vec<String>,
    changed: Vec<String>,
}

/// Generates the set as Argo CD 2 would, and as 3 would.
fn difference(trial: &Trial<'_, '_>, set: &ObjectRef) -> Read<Difference> {
    let snapshot = trial.argo.snapshot;
    snapshot.conclude(&format!("what nested selectors change in {set}"), || {
        let whole = snapshot.whole(&kinds::APPLICATION_SET, &set.namespace, &set.name)?;
        let whole = whole.ok_or_else(|| Gap::unavailable("it has just been deleted"))?;
        let [before, after] = ["2.14.0", "3.0.0"].map(|version| {
            let apps = argocd::sets::generate(
                snapshot,
                &Install { version: Some(version), ..trial.argo.install.clone() },
                whole,
            )?;
            let apps = apps.ok_or_else(|| Gap::unavailable("a revision that it reads does not exist"))?;
            let named = apps.into_iter().map(|app| (argo_model::json::text(&app["metadata"]["name"]).to_owned(), app));
            Read::Ok(named.collect::<BTreeMap<_, _>>())
        });
        let (before, after) = (before?, after?);
        let differing = before.iter().filter(|(name, app)| after.get(*name) != Some(app)).map(|(name, _)| name.clone());
        let (changed, dropped) = differing.partition(|name| after.contains_key(name));
        Ok(Difference { dropped, changed })
    })
}

pub(in crate::upgrade) fn nested_selectors(trial: &Trial<'_, '_>, found: &mut Findings) -> Read<()> {
    let judge = |(set, selectors): (ObjectRef, &Selectors)| {
        let cause = format!("a nested selector of ApplicationSet {} applies", set.name);
        let named =
            |names: &[String]| Vec::from_iter(names.iter().map(|name| kinds::APPLICATION.object(&set.namespace, name)));
        let finding = match difference(trial, &set).if_readable()? {
            None => {
                let own: Vec<_> = apps_of(trial, &set)?.iter().map(|app| app.reference()).collect();
                dropping(trial, &set, &cause, own, false)?.evidence("Its generators could not be evaluated here, so it is not known which apps the selector leaves out.")
            }
            Some(Difference { dropped, changed }) => {
                let altered =
                    (!changed.is_empty()).then(|| format!("It changes {}.", text::some_of(&changed, 5, "app")));
                let finding = match (dropped.is_empty(), changed.is_empty()) {
                    (false, _) => dropping(trial, &set, &cause, named(&dropped), true)?,
                    (true, false) => {
                        trial.finding(set.clone(), format!("{cause}, and changes the parameters of its apps"))
                    }
                    (true, true) => trial
                        .finding(set.clone(), format!("{cause}, though today it leaves nothing out"))
                        .severity(Severity::Info),
                };
                finding.facts(altered).related(named(&changed))
            }
        };
        let finding = finding
            .evidence(format!("Without applyNestedSelectors, Argo CD 2 passes over {}.", text::list(&selectors.dormant, 3)))
            .fix(Fix::new("To keep every app as it is, remove that selector before the upgrade."))
            .fix(Fix::new("Or, if the selector is right, set spec.applyNestedSelectors to true. That has the same effect, deletions included, at once."));
        Ok(Some(finding))
    };
    let dormant = sets(trial, found)?.into_iter().filter(|(_, selectors)| !selectors.dormant.is_empty());
    found.gather(dormant.map(judge))
}

/// A finding that a set will no longer generate some apps, or may not, with what that costs.
fn dropping(trial: &Trial<'_, '_>, set: &ObjectRef, cause: &str, apps: Vec<ObjectRef>, is_sure: bool) -> Read<Finding> {
    let argo = trial.argo;
    let policy = argo.snapshot.get::<ApplicationSet>(&set.namespace, &set.name)?.map(|it| it.spec.sync_policy.clone());
    let deletes = argo.install.set_policy(argo.snapshot, &policy.unwrap_or_default())?.deletes;
    let names = match text::some_of(apps.iter().map(|app| &app.name), 3, "app") {
        none if none.is_empty() => "some of its apps".to_owned(),
        names => names,
    };
    let fate = if deletes { "be deleted" } else { "no longer be updated" };
    let finding =
        trial.finding(set.clone(), format!("{cause}, so {names} {} {fate}", if is_sure { "will" } else { "may" }));

    let (own, dropped) = (apps_of(trial, set)?, BTreeSet::from_iter(&apps));
    let cascading: Vec<_> =
        own.iter().filter(|app| deletes && app.cascades() && dropped.contains(&app.reference())).collect();
    let mut resources: Vec<_> =
        cascading.iter().flat_map(|app| &app.status.resources).map(|it| it.reference()).collect();
    resources.sort_by_cached_key(data_first);
    let cascade = (!cascading.is_empty()).then(|| match text::some_of(&resources, 4, "resource") {
        none if none.is_empty() => "Their finalizer has Argo CD delete what they deploy, too.".to_owned(),
        some => format!(
            "Their finalizer has Argo CD delete what they deploy, too, unless that is marked to be kept: {some}."
        ),
    });
    let is_retracked = cascade.is_some()
        && trial.span.crosses(Behaviour::TracksByAnnotation.since())
        && argo.install.setting("application.resourceTrackingMethod").is_none_or(str::is_empty);
    let orphans = is_retracked.then(|| {
        "Tracking changes too, so whatever has no tracking annotation by then is left with no owner instead.".to_owned()
    });
    Ok(finding
        .likely_if(!is_sure)
        .facts(cascade)
        .facts(orphans)
        .related(apps)
        .breaks(deletes.then(|| Part::Object(set.clone()))))
}

pub(in crate::upgrade) fn version_label(trial: &Trial<'_, '_>, found: &mut Findings) -> Read<()> {
    let judge = |(set, selectors): (ObjectRef, &Selectors)| {
        let stale: Vec<_> =
            selectors.of_clusters.iter().filter(|it| wanted(it).any(|it| !it.starts_with('v'))).collect();
        if stale.is_empty() {
            return Ok(None);
        }
        let clusters = Clusters::of(trial.argo.snapshot, trial.argo.home()).if_readable()?;
        let clusters = clusters.filter(|it| trial.argo.is_complete() || !it.all().is_empty());
        let is_lost = |cluster: &&Cluster| stale.iter().any(|selector| loses(selector, cluster));
        let lost: Vec<_> = clusters.iter().flat_map(|it| it.all()).filter(is_lost).collect();
        let is_prepared = || stale.iter().all(|selector| wanted(selector).any(|it| it.starts_with('v')));
        if lost.is_empty() && (clusters.is_some() || is_prepared()) {
            return Ok(None);
        }

        let own = apps_of(trial, &set)?;
        let is_there = |app: &&&Application| {
            let cluster = clusters.as_ref().and_then(|it| it.find(&app.spec.destination));
            cluster.is_some_and(|it| lost.iter().any(|lost| std::ptr::eq(*lost, it)))
        };
        // A template need not deploy to the cluster that it was made for.
        let there: Vec<_> = own.iter().filter(is_there).map(|app| app.reference()).collect();
        let (is_sure, apps) =
            if there.is_empty() { (false, own.iter().map(|app| app.reference()).collect()) } else { (true, there) };
        let cause = format!("{VERSION_LABEL} has the form v1.31.2, which ApplicationSet {} does not select", set.name);
        let finding = dropping(trial, &set, &cause, apps, is_sure)?
            .evidence(format!("It selects {}.", text::list(stale.iter().flat_map(|it| wanted(it)), 4)))
            .evidence(match text::list(lost.iter().map(|it| &it.name), 4) {
                none if none.is_empty() => format!("That holds for each cluster with {AUTOMATIC}. The clusters' Secrets were not seen."),
                names => format!("Argo CD writes that label on {names}."),
            })
            .related(lost.iter().map(|it| it.reference()))
            .fix(Fix::new("Before the upgrade, select by a label of your own, or by matchExpressions with In and both forms. The new form changes with every patch of Kubernetes."));
        Ok(Some(finding))
    };
    let all = sets(trial, found)?;
    found.gather(all.into_iter().map(judge))
}

fn wanted(selector: &LabelSelector) -> impl Iterator<Item = &String> {
    selector.wanted().filter(|(key, _)| *key == VERSION_LABEL).flat_map(|(_, values)| values)
}

/// Whether a selector takes a cluster now, and no longer once Argo CD has written its label anew.
fn loses(selector: &LabelSelector, cluster: &Cluster) -> bool {
    let is_automatic = cluster.metadata.label(AUTOMATIC) == Some("true");
    let takes = |version: &String| {
        let mut labels = cluster.metadata.labels.clone();
        labels.insert(VERSION_LABEL.to_owned(), version.clone());
        selector.matches(&labels)
    };
    // A manifest lacks the label, so it may be any.
    let is_current = |short: &&String| {
        !short.starts_with('v') && cluster.metadata.label(VERSION_LABEL).is_none_or(|it| it == *short)
    };
    let has_successor = |short: &String| wanted(selector).any(|it| it.starts_with(&format!("v{short}.")));
    is_automatic && wanted(selector).filter(is_current).any(|short| takes(short) && !has_successor(short))
}
