//! `--commit`: the first gate that is closed to a commit.

use argo_model::application::{Source, SyncStatus};
use argo_model::text::{duration, list, shell_quote};
use argo_model::{KindView, ObjectRef, names};
use argo_report::{Code, Finding, Fix, Part};
use argo_rules::{Findings, Rule, commands};
use argo_snapshot::Read;
use argocd::source::revision::{or_head, short_revisions};

use super::conditions::refresh_command;
use crate::commit::Follow;
use crate::commit::verdict::{Gate, Verdict};
use crate::finding::AppFinding;
use crate::state::AppState;

const COMMIT_UNKNOWN: Code = Code::error("commit-unknown");
const COMMIT_NOT_TRACKED: Code = Code::warning("commit-not-tracked");
const REVISION_PINNED: Code = Code::warning("revision-pinned");
const COMMIT_OUTSIDE_SOURCE: Code = Code::warning("commit-outside-source");
const COMMIT_REVERTED: Code = Code::warning("commit-reverted");
const COMMIT_OVERRIDDEN: Code = Code::warning("commit-overridden");
const COMMIT_NOT_SEEN: Code = Code::warning("commit-not-seen");
const GENERATE_PATHS_MISS: Code = Code::warning("generate-paths-miss");
const COMMIT_NOT_SYNCED: Code = Code::warning("commit-not-synced");
const COMMIT_DEPLOYED: Code = Code::info("commit-deployed");

pub(super) const RULE: Rule<AppState> = Rule {
    name: "the commit",
    codes: &[
        COMMIT_DEPLOYED,
        COMMIT_NOT_SEEN,
        COMMIT_NOT_SYNCED,
        COMMIT_NOT_TRACKED,
        COMMIT_OUTSIDE_SOURCE,
        COMMIT_OVERRIDDEN,
        COMMIT_REVERTED,
        COMMIT_UNKNOWN,
        GENERATE_PATHS_MISS,
        REVISION_PINNED,
    ],
    check,
};

fn check(state: &AppState<'_>, found: &mut Findings<AppFinding>) -> Read<()> {
    let Some(asked) = &state.question.commit else { return Ok(()) };
    let verdict = state.snapshot.ask(Follow {
        app: state.app.reference(),
        revision: asked.clone(),
        release: state.install.release(),
    })?;
    let unknown = Source::default();
    let source = state.app.spec.effective_sources().get(verdict.source).unwrap_or(&unknown);
    let finding = judge(state, asked, source, verdict);
    let copy = verdict.copy.as_ref().map(|copy| format!("It landed as {}, a squashed or picked copy.", short(copy)));
    found.push(finding.facts(copy).grouped_by((asked, serde_json::json!(verdict.gate).to_string())));
    Ok(())
}

fn short(commit: &str) -> String {
    short_revisions(&[commit.to_owned()])
}

fn judge(state: &AppState<'_>, asked: &str, source: &Source, verdict: &Verdict) -> AppFinding {
    let (commit, target, app) = (short(&verdict.commit), or_head(&source.target_revision), state.app.reference());
    let finding = |code, summary: String| Finding::new(code, app.clone(), summary);
    match &verdict.gate {
        Gate::Unknown { tried } if tried.is_empty() => finding(COMMIT_UNKNOWN, format!("The app has no source in Git, so {asked} cannot reach it."))
            .fix(Fix::new("Publish the chart or the artifact, and raise targetRevision.")),
        Gate::Unknown { tried } => finding(COMMIT_UNKNOWN, format!("There is no commit {asked} in {}.", list(tried, 4)))
            .fix(Fix::new("Push it, or check that this is its repository. For a merged branch that is gone, give the commit that landed."))
            .fixes(state.app.status.source_types.iter().chain([&state.app.status.source_type]).any(|tool| tool == "Kustomize").then(|| {
                Fix::new("If it is in a remote base, ask for a hard refresh: manifests are cached by the app's own commit. Pin the base's ref.")
                    .command(refresh_command(state, "hard"))
            })),
        Gate::NotTracked { holders, is_pinned } => {
            let holders = if holders.is_empty() { "No branch or tag has it.".to_owned() } else { format!("It is in {}.", list(holders, 6)) };
            if *is_pinned {
                let fix = Fix::new("Raise targetRevision to a release that has it. This shows what a move to the commit would do.");
                let flags = format!("--from {} --to {} --dry-run", shell_quote(target), verdict.commit);
                finding(REVISION_PINNED, format!("The app is pinned to {}, which does not contain {commit}.", short(target)))
                    .evidence(holders)
                    .fix(fix.command(commands::repoint(&app, &flags)))
            } else {
                finding(COMMIT_NOT_TRACKED, format!("The app tracks {target}, which does not contain {commit}."))
                    .evidence(holders)
                    .fix(Fix::new(format!("Merge it into {target}.")))
            }
        }
        Gate::Outside { changed, why, is_certain } => {
            let place = if source.path.is_empty() { "only the values files that it names".to_owned() } else { format!("the path {}", source.path) };
            finding(COMMIT_OUTSIDE_SOURCE, format!("The commit {commit} changes no file that the app reads."))
                .likely_if(!is_certain)
                .evidence(format!("It changes {}.", if changed.is_empty() { "nothing".to_owned() } else { list(changed, 8) }))
                .evidence(why.clone().unwrap_or_else(|| format!("The app reads {place}, and what that refers to.")))
                .fix(Fix::new("Make the change in a file that the app reads, or have it read that one."))
        }
        Gate::Reverted { by, is_restored } => {
            let what = if *is_restored { "undoes" } else { "replaces all that was set by" };
            finding(COMMIT_REVERTED, format!("The later commit {} {what} {commit}.", short(by)))
                .evidence(format!("Both change {}.", list(&verdict.read, 5)))
                .fix(Fix::new("Find out why, and commit the change again if it is still wanted.").command(format!("git show {by}")))
        }
        Gate::Overridden { keys } => finding(COMMIT_OVERRIDDEN, format!("The commit {commit} sets {}, but something outranks that.", list(keys.iter().map(|it| &it.0), 3)))
            .facts(keys.iter().take(10).map(|(key, winner)| format!("{key} is decided by {winner}.")))
            .fix(Fix::new("Change it there, or take it out there. The app shows Synced either way.")),
        Gate::NotSeen => not_seen(state, &commit),
        Gate::PathsMiss => {
            let written = state.app.metadata.annotation(names::GENERATE_PATHS).unwrap_or_default();
            let folders = verdict.read.iter().map(|file| format!("/{}", file.rsplit_once('/').map_or(file.as_str(), |(folder, _)| folder)));
            let mended = Vec::from_iter([written.to_owned()].into_iter().chain(std::collections::BTreeSet::from_iter(folders))).join(";");
            finding(GENERATE_PATHS_MISS, format!("Argo CD passes over {commit}: manifest-generate-paths does not cover {}.", list(&verdict.read, 3)))
                .evidence(format!("The annotation is {written}."))
                .fix(Fix::new("Mend the annotation where the app is declared.").snippet(format!("{}: {mended}", names::GENERATE_PATHS)))
                .fix(Fix::new("Then ask for a hard refresh, and sync by hand: auto-sync skips this commit.").command(refresh_command(state, "hard")))
        }
        Gate::Arrived { objects, was_synced } => arrived(state, &commit, objects.as_deref(), *was_synced),
    }
}

fn not_seen(state: &AppState<'_>, commit: &str) -> AppFinding {
    let app = state.app.reference();
    let age = state.app.status.reconciled_at.map(|at| state.snapshot.now().duration_since(at));
    let poll = match (state.install.period(), age) {
        _ if state.is(SyncStatus::Unknown) => "The app cannot be compared at all.".to_owned(),
        (None, _) => "Polling is off, so only a webhook or a refresh brings it.".to_owned(),
        (Some(period), age) => format!(
            "It last compared {}. The next poll is due within {}, and refs are cached for up to three minutes more.",
            state.revision(),
            duration(period - age.unwrap_or_default().min(period)),
        ),
    };
    Finding::new(COMMIT_NOT_SEEN, app.clone(), format!("Argo CD has not seen {commit} yet."))
        .evidence(poll)
        .fix(
            Fix::new("Wait, or refresh the app, which lets auto-sync start. A webhook removes the delay.")
                .command(refresh_command(state, "normal")),
        )
        .explained_by([Part::Rendering(app.clone()), Part::Reconciling(app)])
}

fn arrived(state: &AppState<'_>, commit: &str, changed: Option<&[ObjectRef]>, was_synced: bool) -> AppFinding {
    let (app, entries) = (state.app.reference(), &state.app.status.resources);
    let entry = |object: &ObjectRef| {
        entries.iter().find(|it| {
            it.kind == *object.kind
                && it.name == object.name
                && (object.namespace.is_empty() || it.namespace == *object.namespace)
        })
    };
    // A kustomization may rename what a file declares.
    let own = changed.and_then(|all| all.iter().map(entry).collect::<Option<Vec<_>>>());
    let candidates =
        own.clone().unwrap_or_else(|| entries.iter().filter(|it| !was_synced || it.requires_pruning).collect());
    let behind: Vec<_> = candidates
        .iter()
        .filter(|it| !it.hook && matches!(it.status, Some(SyncStatus::OutOfSync | SyncStatus::Unknown)))
        .map(|it| it.reference())
        .collect();
    if behind.is_empty() {
        return Finding::new(
            COMMIT_DEPLOYED,
            app,
            format!("The commit {commit} is deployed: the app is at {}.", state.revision()),
        )
        .likely_if(own.is_none() && !state.is(SyncStatus::Synced))
        .related(own.into_iter().flatten().map(|it| it.reference()));
    }
    Finding::new(
        COMMIT_NOT_SYNCED,
        app.clone(),
        format!(
            "Argo CD has seen {commit}, but {} is not synced.",
            list(behind.iter().map(|it| format!("{} {}", it.kind, it.name)), 4)
        ),
    )
    .likely_if(own.is_none())
    .related(behind)
    .beside(Part::Syncing(app.clone()))
    .breaks([Part::UpToDate(app)])
}
