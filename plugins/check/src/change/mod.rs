//! What a change does: it renders only what the change touches, on both sides, and reports what is new.

mod immutable;
mod losses;
mod neighbours;
mod pairing;
mod unforeseen;
mod users;
mod values;

use std::collections::BTreeSet;

use argo_git::Tree;
use argo_model::{ObjectRef, kinds};
use argo_report::Diagnosis;
use argo_rules::{Rule, RuleSet};
use argocd::consequences::{self, Deployed, Effect, Merge};
use futures::future::join_all;

use self::pairing::Pair;
use crate::estate::{Estate, Estates, Member, Scopes};
use crate::finding::Placed;
use crate::judging::{drop_repeats, judge};
use crate::locating::Locator;
use crate::node::App;
use crate::repository::{Base, Repository};
use crate::side::Side;
use crate::summary;

/// One estate before and after a change, and what Argo CD does about that.
pub(crate) struct Merged<'a> {
    pair: &'a Pair<'a>,
    /// The base's, and the change's.
    scopes: &'a [Scopes; 2],
    /// Their files, likewise.
    trees: [&'a Tree; 2],
    effects: &'a [Effect],
}

impl RuleSet for Merged<'static> {
    type Subject<'a> = Merged<'a>;
    type Found<'a> = Placed;

    const RULES: &'static [Rule<Self>] = &[losses::RULE, immutable::RULE, values::RULE];
}

pub(crate) async fn examine(repository: &Repository<'_>, base: &Base) -> anyhow::Result<Diagnosis> {
    let then = repository.side_of(base);
    let before = Estates::of(&then).await?;
    let now = repository.head_of_change().await;
    let after = Estates::of(&now).await?;
    let (nothing, mut diagnosis) = (Estate::default(), Diagnosis::default());
    let pairs = pairing::pair(&before, &after, &nothing);
    for pair in &pairs {
        render(pair, &pair.touched, [&then, &now]).await;
        render(pair, &neighbours::of(pair, &now).await, [&then, &now]).await;
        let scopes = [pair.base.scopes(), pair.head.scopes()];
        let [old_scopes, new_scopes] = &scopes;
        let mut findings = judge(&now, &after, pair.head, new_scopes, &mut diagnosis).await?;
        if !findings.is_empty() {
            let old = judge(&then, &before, pair.base, old_scopes, &mut Diagnosis::default()).await?;
            let old = argo_rules::grouped(old.iter().map(|it| (it.code, (&it.summary, objects(it)))));
            findings.retain(|new| {
                old.get(new.code).is_none_or(|old| !old.iter().any(|(summary, old)| is_old(new, summary, old)))
            });
        }
        let effects = foresee(pair, &now, &after).await?;
        let merged = Merged { pair, scopes: &scopes, trees: [&then.files.tree, &now.files.tree], effects: &effects };
        let found = argo_rules::run::<Merged>(&merged);
        found.gaps.iter().for_each(|(check, gap)| diagnosis.skip(check, gap));
        let locator = Locator { side: &now, estate: pair.head, scopes: new_scopes, before: Some((&then, pair.base)) };
        for finding in found.all.into_iter().chain(findings) {
            diagnosis.push(locator.place(finding).await);
        }
    }
    diagnosis.skipped.extend(unforeseen::skipped([&then, &now], [&before, &after], &pairs));
    drop_repeats(&mut diagnosis);
    let since = format!(
        "{} ({})",
        base.revision,
        argocd::source::revision::short_revisions(std::slice::from_ref(&base.commit))
    );
    summary::of_change(&now, [&before, &after], &since, pairs.iter().map(|it| it.touched.len()).sum(), &mut diagnosis);
    Ok(diagnosis)
}

async fn render(pair: &Pair<'_>, apps: &BTreeSet<&ObjectRef>, sides: [&Side<'_>; 2]) {
    let on_side =
        |(estate, side)| apps.iter().filter_map(move |it| Some(Estate::get(estate, it)?.node.app()?.render(side)));
    join_all([pair.base, pair.head].into_iter().zip(sides).flat_map(on_side)).await;
}

fn objects(finding: &Placed) -> BTreeSet<&ObjectRef> {
    [&finding.object].into_iter().chain(&finding.related).collect()
}

/// A summary may list the victims, so with fewer of them a fault reads otherwise and is still the old one.
fn is_old(new: &Placed, summary: &str, old: &BTreeSet<&ObjectRef>) -> bool {
    let new_objects = objects(new);
    new_objects.is_subset(old) && (new.summary == summary || new_objects.len() < old.len())
}

/// Asks the model of consequences.
async fn foresee(pair: &Pair<'_>, now: &Side<'_>, after: &Estates) -> anyhow::Result<Vec<Effect>> {
    let Pair { base, head, touched } = pair;
    if touched.is_empty() {
        return Ok(Vec::new());
    }
    let is_set = |object: &&ObjectRef| object.is(&kinds::APPLICATION_SET);
    let is_affected =
        |member: &&Member| member.parent.iter().chain([member.node.object()]).any(|it| touched.contains(it));
    let is_neighbour =
        |member: &&Member| member.node.children.is_empty() && member.node.app().is_some_and(App::is_rendered);
    // The rest of a fleet is left out. Of two apps that share an object the later has its mark, and so may prune it.
    let neighbours = base.members.iter().filter(|it| !is_affected(it)).filter(is_neighbour);
    let deployed = neighbours.chain(base.members.iter().filter(is_affected)).map(|member| {
        let (object, mut json) = (member.node.object(), member.node.declared.json.clone());
        let (app, set) = (member.node.app(), member.parent.as_ref().filter(is_set));
        // A set takes the finalizer off an app whose cluster has gone, before it deletes that.
        let is_cut_off =
            |app: &App| base.registers(&app.view.spec.destination) && !head.registers(&app.view.spec.destination);
        if set.is_some() && app.is_some_and(|app| is_cut_off(app) && !app.view.spec.destination.is_in_cluster()) {
            json.get_mut("metadata").and_then(|it| it.as_object_mut()).map(|it| it.remove("finalizers"));
        }
        let is_known =
            app.map_or(member.node.unknown().is_none() || !member.node.children.is_empty(), App::is_rendered);
        let documents = app.into_iter().flat_map(|app| app.documents()).collect();
        Deployed {
            object: object.clone(),
            json,
            set: set.cloned(),
            documents,
            is_stirred: is_known && touched.contains(object),
        }
    });
    let roots =
        base.members.iter().filter(|it| it.parent.is_none() && touched.contains(it.node.object())).filter_map(|root| {
            let declared = &root.node.declared;
            let is_unreadable = now.scan.broken.iter().any(|it| it.file == declared.origin.file)
                || unforeseen::may_hide(after, declared);
            match head.get(&declared.object).or_else(|| after.all.iter().find_map(|it| it.get(&declared.object))) {
                Some(kept) => (kept.node.declared.json != declared.json)
                    .then(|| (declared.object.clone(), Some(kept.node.declared.json.clone()))),
                None if is_unreadable || declared.origin.file == crate::config::FILE => None,
                None => Some((declared.object.clone(), None)),
            }
        });
    let cluster_of = |destination: &_| {
        let estate = if head.registers(destination) { head } else { base };
        estate.cluster_of(destination).filter(|_| head.cluster_of(destination).is_some())
    };
    let merge = Merge { deployed: deployed.collect(), roots: roots.collect(), cluster_of: &cluster_of };
    let mut view = match now.is_live() {
        true => now.view(None, Some(&base.home), true).await?,
        false => {
            now.view_for_sets(if head.members.is_empty() { base.settings() } else { head.settings() }, &base.home)
                .await?
        }
    };
    view.collect(|snapshot| Ok(consequences::of_merge(snapshot, &merge)?)).await
}
