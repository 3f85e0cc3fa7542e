//! A revision that names two things.

use argo_report::{Code, Finding, Fix};
use argo_rules::{Findings, Rule};
use argo_snapshot::Read;
use argocd::source::revision::{Resolution, Tip, quoted, short_name};

use super::tracked::Audit;
use crate::fields::Store;

pub(crate) const REVISION_AMBIGUOUS: Code = Code::warning("revision-ambiguous");

pub(super) const RULE: Rule<Audit> = Rule { name: "ambiguous revisions", codes: &[REVISION_AMBIGUOUS], check };

fn check(audit: &Audit<'_>, found: &mut Findings) -> Read<()> {
    for tracked in audit.tracked.iter().filter(|tracked| tracked.store == Store::Git) {
        // The rule for dead revisions has reported a repository that cannot be read.
        let Ok(resolution) = audit.repos.resolve(&tracked.repo, &tracked.revision, &tracked.tag_prefix) else {
            continue;
        };
        let ambiguity = describe(&resolution, &tracked.revision, &tracked.repo);
        let (Some((summary, tips)), Some(object)) = (ambiguity, tracked.objects().next()) else { continue };
        let places = tips.iter().map(|tip| format!("{} is at {:.7}.", tip.name, tip.commit));
        let fixes = tips.iter().map(|tip| {
            Fix::new(format!("If {} is meant, name it in full.", tip.name))
                .command(audit.command_for(tracked, &tip.name))
        });
        found.push(tracked.with_users(Finding::new(REVISION_AMBIGUOUS, object, summary).facts(places)).fixes(fixes));
    }
    Ok(())
}

/// An ambiguity in one sentence, and the refs that may be meant.
pub(crate) fn describe<'r>(resolution: &'r Resolution, revision: &str, repo: &str) -> Option<(String, Vec<&'r Tip>)> {
    let revision = quoted(revision);
    match resolution {
        Resolution::SharedName(tips) => {
            let summary = format!(
                "{revision} names more than one ref in {repo}, and Argo CD picks one at random on each refresh."
            );
            Some((summary, tips.iter().collect()))
        }
        Resolution::ShadowedBranch { branch, tag } => {
            let taken = short_name(&tag.name);
            let summary = format!(
                "{revision} is a branch of {repo}, but Argo CD reads it as a version range and takes the tag {taken}."
            );
            Some((summary, vec![branch, tag]))
        }
        Resolution::Found(_) | Resolution::AssumedCommit | Resolution::Missing => None,
    }
}
