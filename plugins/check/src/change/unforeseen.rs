//! What was not rendered. It rules out an all-clear only if the change may touch it.

use std::collections::BTreeSet;

use argo_git::Entry;
use argo_model::json::text;
use argo_model::text::some_of;
use argo_report::Skipped;
use argocd::source::folder::is_manifest;
use argocd::source::inputs::{whole_sources, within};

use super::pairing::Pair;
use crate::config;
use crate::estate::Estates;
use crate::judging::{Unknown, unknowns};
use crate::node::{App, Declared, Node};
use crate::scan::{fixed_start, is_kustomization};
use crate::side::Side;

pub(super) fn skipped(sides: [&Side<'_>; 2], estates: [&Estates; 2], pairs: &[Pair<'_>]) -> Vec<Skipped> {
    let ([then, now], [before, after]) = (sides, estates);
    let paths =
        sides.into_iter().flat_map(|side| side.files.tree.below("")).filter(|(.., entry)| **entry != Entry::Folder);
    let changed: BTreeSet<&str> =
        paths.map(|(path, ..)| path).filter(|it| then.files.tree.get(it) != now.files.tree.get(it)).collect();
    let is_deployable =
        |file: &str| (is_manifest(file) || is_kustomization(file) || file.ends_with(".tpl")) && !file.starts_with('.');
    let is_unclaimed =
        |file: &&str| is_deployable(file) && !now.config.excludes(file) && !is_claimed(file, sides, estates);
    let unclaimed: Vec<&str> = changed.iter().copied().filter(is_unclaimed).collect();
    let is_touched = |Unknown { node, folder, .. }: &Unknown<'_>| match node {
        None => changed.iter().any(|file| within(folder, file).is_some()),
        Some(node) => {
            pairs.iter().any(|pair| pair.touched.contains(node.object()))
                || node.app().is_some_and(|app| app.files().any(|file| changed.contains(file)))
                || folders_of_set(node, now)
                    .any(|folder| !folder.is_empty() && changed.iter().any(|file| within(&folder, file).is_some()))
        }
    };
    let all: Vec<_> = unknowns(now, after)
        .into_iter()
        .map(|it| (it, true))
        .chain(unknowns(then, before).into_iter().map(|it| (it, false)))
        .collect();
    let mut skipped: Vec<Skipped> = Vec::new();
    for (unknown, is_of_head) in &all {
        let is_failure = unknown.skipped.is_failure && is_touched(unknown);
        let is_told = || skipped.iter().any(|it| it.check == unknown.skipped.check);
        match is_of_head {
            true => skipped.push(Skipped { is_failure, ..unknown.skipped.clone() }),
            false if is_failure && !is_told() => {
                skipped.push(Skipped {
                    reason: format!("at the base it was {}", unknown.skipped.reason),
                    ..unknown.skipped.clone()
                });
            }
            false => {}
        }
    }
    let is_mended = |pair: &Pair<'_>, app: &argo_model::ObjectRef| {
        pair.head.get(app).and_then(|it| it.node.app()).is_some_and(App::is_rendered)
    };
    for pair in pairs {
        let broken = pair.base.apps().filter(|(node, app)| app.failure().is_some() && node.unknown().is_none());
        skipped.extend(broken.filter(|(node, _)| is_mended(pair, node.object())).map(|(node, _)| Skipped {
            check: format!("what {} prunes", node.object()),
            reason: "it did not render at the base, so what it has deployed is not known".to_owned(),
            is_failure: false,
        }));
    }
    let asleep =
        after.dormant.iter().filter(|it| it.app().is_some_and(|app| app.files().any(|file| changed.contains(file))));
    skipped.extend(asleep.map(|node| Skipped {
        check: node.object().to_string(),
        reason: "its files change, but nothing here deploys its manifest".to_owned(),
        is_failure: false,
    }));
    let hiding = BTreeSet::from_iter(all.iter().filter(|(it, _)| it.may_make_apps).map(|(it, _)| &it.skipped.check));
    if !unclaimed.is_empty() && !hiding.is_empty() {
        let reason = format!(
            "no app that was found reads them, but one that {} makes may; if none does, exclude them in {}",
            some_of(hiding, 2, "other"),
            config::FILE
        );
        skipped.push(Skipped { check: some_of(unclaimed, 3, "changed file"), reason, is_failure: true });
    }
    skipped
}

/// Whether it is known what becomes of a file.
fn is_claimed(file: &str, sides: [&Side<'_>; 2], estates: [&Estates; 2]) -> bool {
    estates.iter().any(|it| it.used.contains(file))
        || sides.iter().flat_map(|it| &it.scan.loose).any(|it| it.origin.file == file)
}

/// The folders of this repository below which a set's apps find their sources.
fn folders_of_set<'n>(node: &'n Node, side: &'n Side<'_>) -> impl Iterator<Item = String> {
    let sources = whole_sources(&node.declared.json["spec"]["template"]["spec"]).into_iter();
    let own = sources.filter(|it| side.is_own(text(&it["repoURL"])) || text(&it["repoURL"]).contains("{{"));
    own.map(|it| fixed_start(text(&it["path"])))
}

/// Whether a root may have gone only because the kustomization that makes it no longer renders.
pub(super) fn may_hide(after: &Estates, root: &Declared) -> bool {
    let failing = after.builds.iter().filter(|it| it.app().is_none_or(|app| !app.is_rendered()));
    failing.into_iter().any(|build| root.files.contains(&build.declared.origin.file))
}
