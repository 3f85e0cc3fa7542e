//! Two Applications that list the same resource in the same cluster.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::hash::{BuildHasher, RandomState};

use argo_model::application::ManagedResource;
use argo_model::failure::Failure;
use argo_model::text::{count, list};
use argo_model::{Application, KindView, ObjectRef};
use argo_report::{Code, Finding, Fix};
use argo_rules::{Findings, Rule, commands, grouped};
use argo_snapshot::{Gap, Read, ReadExt};
use argocd::Clusters;

use crate::describe::{names_of, references};
use crate::fleet::Fleet;

const DUPLICATE_CLAIM: Code = Code::warning("duplicate-claim");

pub(super) const RULE: Rule<Fleet> = Rule { name: "duplicate claims", codes: &[DUPLICATE_CLAIM], check };

/// Some Applications, and the resources that each of them lists.
pub(crate) struct Overlap<'a> {
    pub(crate) apps: Vec<&'a Application>,
    pub(crate) resources: Vec<ObjectRef>,
}

fn check(fleet: &Fleet<'_>, found: &mut Findings) -> Read<()> {
    if fleet.subjects.all_apps.is_none() && fleet.watched().any(|(app, _)| !app.status.resources.is_empty()) {
        found.skip("claims by other Applications", Gap::unavailable("only a survey of them all shows every one"));
    }
    found.extend(overlaps(fleet)?.iter().filter_map(finding));
    Ok(())
}

/// Every overlap that involves an Application that is being judged.
pub(crate) fn overlaps<'a>(fleet: &Fleet<'a>) -> Read<Vec<Overlap<'a>>> {
    let apps = contenders(fleet)?;
    let mut registered = HashMap::new();
    for install in fleet.installs.iter().filter(|_| !apps.is_empty()) {
        registered
            .insert(&install.home, Clusters::of(fleet.snapshot, &install.home).if_readable()?.unwrap_or_default());
    }
    let server_of = |app: &Application| {
        let completed = registered
            .get(&fleet.installs.for_app(app).home)
            .and_then(|clusters| clusters.complete(&app.spec.destination));
        completed.map_or_else(|| app.spec.destination.to_string(), |destination| destination.server)
    };
    let servers: Vec<String> = apps.iter().map(|app| server_of(app)).collect();

    // A fleet has some 200,000 claims, so only their hashes are sorted, and the rare repeats looked at in full.
    let claims = || {
        let numbered = apps.iter().zip(&servers).enumerate();
        numbered.flat_map(|(number, (app, server))| claims_of(app).map(move |entry| (number, server, entry)))
    };
    let hasher = RandomState::new();
    let hash = |server: &String, entry: &ManagedResource| {
        hasher.hash_one((server, &entry.kind, &entry.namespace, &entry.name))
    };
    let mut hashes: Vec<u64> = claims().map(|(_, server, entry)| hash(server, entry)).collect();
    hashes.sort_unstable();
    let repeated: BTreeSet<u64> = hashes.chunk_by(u64::eq).filter_map(|same| same.get(1).copied()).collect();
    let mut claimants = BTreeMap::<(&String, ObjectRef), BTreeSet<usize>>::new();
    if !repeated.is_empty() {
        for (number, server, entry) in claims().filter(|(_, server, entry)| repeated.contains(&hash(server, entry))) {
            claimants.entry((server, entry.reference())).or_default().insert(number);
        }
    }
    let shared = claimants.into_iter().filter(|(_, numbers)| numbers.len() > 1);
    let overlaps = grouped(shared.map(|((_, resource), numbers)| (numbers, resource))).into_iter();
    let overlaps = overlaps.map(|(numbers, resources)| Overlap {
        apps: numbers.into_iter().filter_map(|number| apps.get(number).copied()).collect(),
        resources,
    });
    let judged: BTreeSet<_> = fleet.apps.iter().map(|(app, _)| identity(app)).collect();
    Ok(overlaps.filter(|overlap| overlap.apps.iter().any(|app| judged.contains(&identity(app)))).collect())
}

/// The watched Applications: all of them if they were read, else those judged and those that their warnings name.
fn contenders<'a>(fleet: &Fleet<'a>) -> Read<Vec<&'a Application>> {
    if let Some(all_apps) = &fleet.subjects.all_apps {
        let is_watched = |app: &&Application| fleet.installs.watch_state(app, fleet.now).watcher().is_some();
        return Ok(all_apps.iter().copied().filter(is_watched).collect());
    }
    let mut reads = Vec::new();
    for (app, install) in fleet.watched() {
        reads.push(Ok(Some(app)));
        for rival in rivals_named_by(app) {
            let (namespace, name) = rival.split_once(['/', '_']).unwrap_or((&install.home, rival));
            reads.push(fleet.snapshot.get(namespace, name).if_readable().map(Option::flatten));
        }
    }
    let known = reads.into_iter().filter_map(Result::transpose).map(|app| app.map(|app| (identity(app), app)));
    let known = known.collect::<Read<BTreeMap<_, _>>>()?.into_values();
    Ok(known.filter(|app| fleet.installs.watch_state(app, fleet.now).watcher().is_some()).collect())
}

fn identity(app: &Application) -> (&str, &str) {
    (&app.metadata.namespace, &app.metadata.name)
}

/// Hooks come and go, and an entry with no status only bears a copied mark.
fn claims_of(app: &Application) -> impl Iterator<Item = &ManagedResource> {
    app.status.resources.iter().filter(|entry| !entry.hook && entry.status.is_some())
}

fn rivals_named_by(app: &Application) -> impl Iterator<Item = &str> {
    app.status.conditions.iter().filter_map(|condition| match Failure::of(&condition.message) {
        Failure::SharedResource { other_app, .. } => Some(other_app),
        _ => None,
    })
}

fn finding(Overlap { apps, resources }: &Overlap<'_>) -> Option<Finding> {
    let (losers, holders): (Vec<&Application>, Vec<_>) =
        apps.iter().partition(|app| rivals_named_by(app).next().is_some());
    let blamed = losers.first().or(holders.first())?;
    let what = match resources.as_slice() {
        [only] => only.to_string(),
        _ => count(resources.len(), "resource"),
    };
    let summary = format!("Applications {} each claim {what}.", names_of(apps));
    let cascading: Vec<_> = holders.iter().copied().filter(|app| app.cascades()).collect();
    let danger = (!cascading.is_empty()).then(|| {
        let if_marked =
            if losers.is_empty() { "whatever bears its mark" } else { "what is shared, since it holds the mark" };
        format!("Deleting {} with kubectl would delete {if_marked}.", names_of(&cascading))
    });
    let is_twin = claims_of(blamed).count() == resources.len();
    let remove = Fix::new("Delete the one that is not wanted. Its resources stay, and pass to the other.")
        .command(commands::strays(&blamed.reference(), "--remove"));
    Some(
        Finding::new(DUPLICATE_CLAIM, blamed.reference(), summary)
            .facts((resources.len() > 1).then(|| format!("They share {}.", list(resources, 5))))
            .facts((!losers.is_empty()).then(|| {
                let has = if losers.len() == 1 { "has" } else { "have" };
                format!("{} {has} lost the tracking mark, and {has} a SharedResourceWarning.", names_of(&losers))
            }))
            .facts(danger)
            .related(references(apps))
            .related(resources.iter().cloned())
            .fix(Fix::new("If both are wanted, declare each resource in only one of them."))
            .fixes(is_twin.then_some(remove)),
    )
}
