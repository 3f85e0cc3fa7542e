//! A revision that Argo CD cannot resolve, whether or not it has noticed.

use argo_git::url;
use argo_model::application::SyncStatus;
use argo_model::failure::{Failure, Message};
use argo_model::text::list;
use argo_report::{Finding, Fix, Severity};
use argo_rules::codes::REVISION_MISSING;
use argo_rules::{Findings, Rule};
use argo_snapshot::{Gap, Read};
use argocd::installs;
use argocd::source::revision::{
    Refs, Resolution, is_full_commit, is_version_or_range, looks_like_commit, or_head, quoted, short_name,
};
use argocd::versions::Behaviour;

use super::tracked::{Audit, Tracked, User};
use crate::fields::Store;

pub(super) const RULE: Rule<Audit> = Rule { name: "dead revisions", codes: &[REVISION_MISSING], check };

fn check(audit: &Audit<'_>, found: &mut Findings) -> Read<()> {
    for tracked in &audit.tracked {
        let refs = match tracked.store {
            Store::Git => audit.repos.refs(&tracked.repo),
            Store::Registry => Err(Gap::unavailable("Helm repositories and OCI registries are not contacted")),
        };
        let refs = found.attempt(&tracked.repo, refs);
        let complaint = || tracked.users.iter().find_map(complaint);
        let is_doubtful =
            match refs.and_then(|_| audit.repos.resolve(&tracked.repo, &tracked.revision, &tracked.tag_prefix).ok()) {
                Some(Resolution::Missing) => false,
                None if can_be_no_chart_version(tracked) => false,
                None | Some(Resolution::AssumedCommit) if complaint().is_some() => {
                    complaint().is_some_and(|said| said.is_vague)
                }
                Some(Resolution::AssumedCommit) if tracked.users.iter().any(took_it_for_a_ref) => true,
                Some(Resolution::AssumedCommit) if !tracked.users.iter().any(|user| last_compared(user).is_some()) => {
                    let gap = Gap::unavailable("a commit that no ref points to cannot be confirmed from the refs");
                    found.skip(format!("{} in {}", tracked.revision, tracked.repo), gap);
                    continue;
                }
                _ => continue,
            };
        let said = complaint().map(|said| format!("Argo CD says: {}", said.detail));
        found.extend(finding(audit, tracked, refs).map(|finding| finding.likely_if(is_doubtful).facts(said)));
    }
    Ok(())
}

/// Every version in a Helm repository is a semantic one. An OCI registry may also have other tags.
fn can_be_no_chart_version(tracked: &Tracked<'_>) -> bool {
    tracked.store == Store::Registry && tracked.repo.starts_with("http") && !is_version_or_range(&tracked.revision)
}

fn finding(audit: &Audit<'_>, tracked: &Tracked<'_>, refs: Option<&Refs>) -> Option<Finding> {
    let (revision, repo) = (quoted(&tracked.revision), &tracked.repo);
    let summary = match tracked.store {
        Store::Git if tracked.revision == or_head("") => {
            format!("`HEAD` leads nowhere in {repo}: its default branch is gone.")
        }
        Store::Git => format!("The revision {revision} does not exist in {repo}."),
        Store::Registry if tracked.revision.is_empty() => format!("A chart of {repo} is given no version."),
        Store::Registry => format!("{revision} is not a version that {repo} has."),
    };
    let mut unaware: Vec<&str> = tracked
        .users
        .iter()
        .filter(|user| last_compared(user).is_some())
        .map(|user| user.subject.meta().name.as_str())
        .collect();
    unaware.dedup();
    if let Some(tag) = refs.and_then(|refs| tag_taken_for_it(audit, tracked, refs)) {
        let summary =
            format!("{revision} is no ref of {repo}, and only early releases of Argo CD 2.12 take it for {tag}.");
        let finding = Finding::new(REVISION_MISSING, tracked.objects().next()?, summary).severity(Severity::Warning);
        let fact = "It last resolved to that tag's commit. On any later Argo CD its apps go Unknown.";
        return Some(tracked.with_users(finding).evidence(fact).fixes(fixes(audit, tracked, refs)));
    }
    let unnoticed = (!unaware.is_empty()).then(|| {
        format!("Argo CD has not noticed yet for {}, which will go Unknown within minutes.", list(unaware, 3))
    });
    let is_hex = refs.is_some() && looks_like_commit(&tracked.revision);
    let finding = Finding::new(REVISION_MISSING, tracked.objects().next()?, summary);
    let finding = tracked.with_users(finding).facts(unnoticed);
    Some(
        finding
            .facts(is_hex.then(|| "No ref has this name, so Argo CD takes it for a commit.".to_owned()))
            .fixes(fixes(audit, tracked, refs)),
    )
}

/// The tag that spells a plain version in another way, if Argo CD has resolved every use of that version to it.
fn tag_taken_for_it(audit: &Audit<'_>, tracked: &Tracked<'_>, refs: &Refs) -> Option<String> {
    let as_range = refs.resolve(&format!("={}", tracked.revision));
    let tag = as_range.tip().filter(|tag| tracked.users.iter().all(|user| last_compared(user) == Some(&tag.commit)))?;
    let is_early = match installs(audit.repos.snapshot).ok()?.likeliest().release().0 {
        Some(version) => version < Behaviour::PlainVersionIsNoRange.since(),
        // A deleted release branch such as `1.2` looks just the same, but no branch is named for one patch.
        None => tracked.revision.matches('.').count() == 2,
    };
    is_early.then(|| quoted(short_name(&tag.name)))
}

fn fixes(audit: &Audit<'_>, tracked: &Tracked<'_>, refs: Option<&Refs>) -> Vec<Fix> {
    if tracked.store == Store::Registry {
        return vec![Fix::new(
            "Set targetRevision to a version or range that the repository has. A branch name is not one.",
        )];
    }
    let last_commit = tracked.users.iter().find_map(last_deployed);
    let successors = refs.map(|refs| refs.successors(&tracked.revision, last_commit)).unwrap_or_default();
    if successors.is_empty() {
        let summary = "Restore it in Git, or move to the revision that took its place.";
        return vec![Fix::new(summary).command(audit.command_for(tracked, "NEW"))];
    }
    let fixes = successors.iter().map(|next| {
        let summary = format!("Move to {}, which {}.", quoted(&next.revision), next.reason.describe());
        Fix::new(summary).command(audit.command_for(tracked, &next.revision))
    });
    fixes.collect()
}

/// What a condition says about this very field.
struct Complaint<'a> {
    detail: &'a str,
    /// Argo CD does not say why a `ref` source failed.
    is_vague: bool,
}

fn complaint<'a>(user: &User<'a>) -> Option<Complaint<'a>> {
    let sources = user.subject.app().map(|app| app.spec.effective_sources()).unwrap_or_default();
    let is_ref = sources.get(user.position).is_some_and(|source| !source.ref_name.is_empty());
    let hydration = user.subject.app().and_then(|app| app.status.hydration_error());
    user.subject.conditions().iter().map(|condition| &condition.message).chain(hydration).find_map(|message| {
        let Message { failure, source, detail, .. } = Message::parse(message);
        let is_this_source = source.is_none_or(|source| source == user.position);
        let is_about_it = match failure {
            Failure::RevisionMissing { revision: Some(named) } => {
                is_this_source && or_head(named.trim()) == or_head(user.field.revision.trim())
            }
            Failure::RevisionMissing { revision: None } => is_this_source && (source.is_some() || sources.len() == 1),
            Failure::RefSourceUnavailable { repo } => is_ref && url::is_same_repository(repo, &user.field.repo),
            _ => false,
        };
        is_about_it.then_some(Complaint { detail, is_vague: matches!(failure, Failure::RefSourceUnavailable { .. }) })
    })
}

/// The commit that the last comparison found, if that succeeded and was of this revision.
fn last_compared<'a>(user: &User<'a>) -> Option<&'a str> {
    let sync = &user.subject.app()?.status.sync;
    let is_current = sync.compared_to.all().get(user.position)?.target_revision == user.field.revision;
    let has_succeeded = matches!(sync.status?, SyncStatus::Synced | SyncStatus::OutOfSync);
    sync.all_revisions().get(user.position).filter(|_| is_current && has_succeeded).map(String::as_str)
}

/// Hex digits that resolved to a commit with other digits were the name of a branch or tag, which has now gone.
fn took_it_for_a_ref(user: &User<'_>) -> bool {
    last_compared(user)
        .is_some_and(|commit| !commit.to_ascii_lowercase().starts_with(&user.field.revision.to_ascii_lowercase()))
}

fn last_deployed<'a>(user: &User<'a>) -> Option<&'a str> {
    let deployed =
        || user.subject.app()?.status.last_deployment()?.all_revisions().get(user.position).map(String::as_str);
    last_compared(user).or_else(deployed).filter(|commit| is_full_commit(commit))
}
