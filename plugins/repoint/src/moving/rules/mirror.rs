//! A move of the repository alone is expected to deploy nothing, but a mirror may be behind or ahead.

use argo_model::text::{list, some_of};
use argo_report::{Code, Finding, Fix};
use argo_rules::{Findings, Rule, grouped};
use argo_snapshot::{Read, ReadExt};
use argocd::installs;
use argocd::source::{Divergence, divergence};

use crate::fields::Aspect;
use crate::moving::forecast::Forecast;
use crate::objection::{MoveFinding, contested};

const REPOSITORY_DIFFERS: Code = Code::info("new-repository-differs");

pub(super) const RULE: Rule<Forecast> =
    Rule { name: "the files in the new repository", codes: &[REPOSITORY_DIFFERS], check };

fn check(Forecast { tree, .. }: &Forecast<'_>, found: &mut Findings<MoveFinding>) -> Read<()> {
    let (snapshot, change) = (tree.repos.snapshot, tree.change);
    if change.shift(Aspect::Repository).is_none() || change.shift(Aspect::Revision).is_some() {
        return Ok(());
    }
    let (installs, contested) = (installs(snapshot)?, contested(found));
    // A parent's files have to differ, since they name the repository.
    let is_parent =
        |object: &_| tree.changing().any(|it| it.parent.as_ref().is_some_and(|it| it.reference() == *object));
    let members = tree.changing().filter(|it| !contested.contains(&it.object));
    let reads = members.filter_map(|member| {
        let app = member.subject.app()?;
        Some((&member.object, divergence(snapshot, installs.for_app(app), app, &member.sources_after(change))))
    });
    let mut differing = Vec::new();
    for (object, read) in reads.collect::<Vec<_>>() {
        match read.if_readable()?.flatten() {
            Some(Divergence::Files(files)) if files.is_empty() || is_parent(object) => {}
            Some(Divergence::Files(files)) => differing.push((Some(list(files, 5)), object.clone())),
            Some(Divergence::Commits) => differing.push((None, object.clone())),
            None => {}
        }
    }
    for (files, objects) in grouped(differing) {
        let Some(first) = objects.first().cloned() else { continue };
        let apps = some_of(objects.iter().map(|it| &it.name), 3, "Application");
        let summary = match &files {
            Some(files) => format!("The move changes what {apps} would deploy: the new repository differs in {files}."),
            None => format!("The move may change what {apps} would deploy: the new repository is at another commit."),
        };
        let mut finding: MoveFinding =
            Finding::new(REPOSITORY_DIFFERS, first, &summary).likely_if(files.is_none()).related(objects).fix(
                Fix::new("If that is not meant, first push what the old repository has. A stale mirror is a rollback."),
            );
        finding.detail.note = Some(summary);
        found.push(finding);
    }
    Ok(())
}
