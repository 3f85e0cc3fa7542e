//! One object that two apps deploy to one cluster, or that one app renders twice.

use std::collections::BTreeSet;

use argo_model::text::list;
use argo_model::{Meta, Object, ObjectRef, decode, kinds};
use argo_report::{Finding, Fix, Severity};
use argo_rules::codes::{RESOURCE_REPEATED, SHARED_RESOURCE};
use argo_rules::{Findings, Rule, grouped};
use argo_snapshot::Read;
use argocd::sync_options::Part;

use super::Rendered;
use crate::estate::Resource;
use crate::finding::{Clue, Placed};

pub(crate) const APART: &str = "The apps hang from different roots, so this matters only if one Argo CD is given both.";

pub(super) const RULE: Rule<Rendered> =
    Rule { name: "objects that are declared twice", codes: &[SHARED_RESOURCE, RESOURCE_REPEATED], check };

fn check(rendered: &Rendered<'_>, found: &mut Findings<Placed>) -> Read<()> {
    let mut claims = Vec::new();
    for (node, app) in rendered.apps() {
        // Of several sources, a later one is meant to replace an earlier one's object.
        for output in app.outputs() {
            let written = grouped(output.documents.iter().map(|it| ((&it.kind, &it.name), it)))
                .into_values()
                .filter(|it| it.len() > 1);
            let names: BTreeSet<_> = written.flatten().map(std::ptr::from_ref).collect();
            let namesakes = rendered
                .scopes
                .resources(app)
                .filter(|it| names.contains(&std::ptr::from_ref(it.document)) && is_tracked(it));
            let repeats = grouped(namesakes.map(|it| (it.object.clone(), it))).into_values().filter(|it| it.len() > 1);
            found.extend(repeats.filter_map(|copies| repeated(node.object(), &copies)));
        }
        let cluster = rendered.estate.cluster_of(&app.view.spec.destination);
        claims.extend(
            rendered.scopes.resources(app).map(|it| ((cluster.clone(), it.object.clone()), (node.object(), it))),
        );
    }
    // A CRD bears no mark, so Argo CD never finds it shared.
    let shared = grouped(claims)
        .into_iter()
        .filter(|((_, object), all)| all.len() > 1 && !object.is(&kinds::CRD))
        .filter_map(|((_, object), all)| {
            let apps: BTreeSet<&ObjectRef> = all.iter().filter(|(_, it)| is_tracked(it)).map(|(app, _)| *app).collect();
            (apps.len() > 1).then(|| (Vec::from_iter(apps.into_iter().cloned()), object))
        });
    found.extend(grouped(shared).into_iter().filter_map(|(apps, objects)| contested(rendered, apps, objects)));
    Ok(())
}

fn is_tracked(resource: &Resource<'_>) -> bool {
    let meta: Meta = decode::<Object>(resource.document.json.get()).unwrap_or_default().metadata;
    Part::of(&meta) == Part::Resource && !meta.name.is_empty()
}

fn repeated(app: &ObjectRef, copies: &[Resource<'_>]) -> Option<Placed> {
    let (last, places) = (copies.last()?, BTreeSet::from_iter(copies.iter().filter_map(Resource::origin)));
    let is_same = copies.iter().all(|it| it.document.json.get() == last.document.json.get());
    let finding = Finding::<()>::new(
        RESOURCE_REPEATED,
        last.object.clone(),
        format!("{} renders {} more than once.", app.name, last.object),
    )
    .severity(if is_same { Severity::Info } else { Severity::Warning })
    .evidence(if is_same { "The copies are alike." } else { "The copies differ, and Argo CD applies only the last." })
    .facts((!places.is_empty()).then(|| format!("See {}.", list(places, 4))))
    .related([app.clone()])
    .fix(Fix::new("Keep one of them, or rename the other."));
    Some(finding.with(last.origin().cloned().map_or(Clue::Object, Clue::At)))
}

fn contested(rendered: &Rendered<'_>, apps: Vec<ObjectRef>, objects: Vec<ObjectRef>) -> Option<Placed> {
    let summary = format!("The apps {} each deploy {}.", list(apps.iter().map(|it| &it.name), 4), list(&objects, 3));
    let is_apart = rendered.estate.may_be_apart(&apps);
    // An app that nothing makes may be an alternative to the other, or meant for another Argo CD.
    let has_root = apps.iter().filter_map(|it| rendered.estate.get(it)).any(|it| it.parent.is_none());
    let finding = Finding::new(SHARED_RESOURCE, objects.first()?.clone(), summary)
        .severity(if is_apart {
            Severity::Info
        } else if has_root {
            Severity::Warning
        } else {
            Severity::Error
        })
        .likely_if(is_apart || has_root)
        .evidence("Each sync takes the tracking mark from the other, and a prune by either deletes the object.")
        .facts(is_apart.then(|| APART.to_owned()))
        .related(apps.into_iter().chain(objects))
        .fix(Fix::new(
            "Declare it in one app. If both have deployed it, sync the one that keeps it before the other prunes.",
        ));
    Some(finding)
}
