//! The app's manifests cannot be fetched or rendered.

use std::collections::HashSet;

use argo_git::url;
use argo_model::application::Source;
use argo_model::failure::{Failure, Message, Renderer, RepoFault};
use argo_model::text::shell_quote;
use argo_model::{Application, KindView};
use argo_report::{Code, Finding, Fix, Part};
use argo_rules::codes::{PATH_MISSING, RENDER_FAILED, REPO_SERVER_UNAVAILABLE, REVISION_MISSING};
use argo_rules::commands;
use argocd::Parent;
use argocd::source::is_in_git;
use argocd::source::revision::{or_head, short_revisions};

use super::wording::{quote, tidy};
use crate::finding::AppFinding;
use crate::state::AppState;

pub(super) const REPO_UNREACHABLE: Code = Code::error("repo-unreachable");

/// `None` unless the message is about a source.
pub(super) fn explain(state: &AppState<'_>, message: &Message<'_>) -> Option<AppFinding> {
    let (app, unknown) = (state.app.reference(), Source::default());
    let source = culprit(state, message).unwrap_or(&unknown);
    let (repo, revision) = (&source.repo_url, or_head(&source.target_revision));
    let finding = |code, summary: String| Finding::new(code, app.clone(), summary);
    let doctor = |summary: &str| Fix::new(summary).command("kubectl argo-doctor");

    let mut cause = match message.failure {
        Failure::RevisionMissing { revision: named } => missing_revision(state, source, named.unwrap_or(revision)),
        Failure::RefSourceUnavailable { .. } => {
            missing_revision(state, source, revision).likely().evidence(quote(message.detail))
        }
        Failure::PathMissing { path } => {
            finding(PATH_MISSING, format!("There is no folder {path} in {repo} at {revision}."))
                .facts(last_good(state))
                .fix(Fix::new("Set the source's path to where the folder went, or restore it in Git."))
                .grouped_by((repo, revision, path))
        }
        Failure::RepoUnreachable { fault } => {
            let (problem, advice) = repo_fault(fault);
            let finding = finding(REPO_UNREACHABLE, format!("Argo CD cannot read {repo}: {problem}."));
            finding
                .evidence(quote(message.detail))
                .fix(Fix::new(advice))
                .grouped_by((repo, problem))
                .explained_by([Part::Access(app.clone())])
        }
        Failure::RepoServerUnavailable => finding(
            REPO_SERVER_UNAVAILABLE,
            "The controller cannot reach Argo CD's repo-server. Git is not at fault.".to_owned(),
        )
        .evidence(quote(message.detail))
        .fix(doctor("Find out why the repo-server is down."))
        .grouped_by(&state.install.home),
        Failure::RefRevisionConflict => {
            finding(RENDER_FAILED, "A Helm source reads values from its own repository at another commit.".to_owned())
                .evidence(quote(message.detail))
                .fix(
                    Fix::new("Give both sources the same revision.")
                        .command(commands::repoint(&state.app.reference(), "")),
                )
                .grouped_by(state.app.reference())
        }
        Failure::RenderFailed { tool, reason } => {
            let what = match source.chart.as_str() {
                "" => format!("the folder {}", if source.path.is_empty() { "." } else { &source.path }),
                chart => format!("the chart {chart}"),
            };
            let summary = match tool {
                Renderer::File(file) => format!("The file {file} in {what} at {revision} is not a valid manifest."),
                Renderer::Plugin => format!("The plugin fails to render {what} at {revision}."),
                tool => format!("{tool:?} fails to render {what} at {revision}."),
            };
            let shared = format!("Rendering fails: {}", tidy(reason));
            let finding = finding(RENDER_FAILED, summary).evidence(tidy(reason)).facts(last_good(state));
            finding
                .fix(Fix::new("Correct the source, or the values that the app gives it."))
                .grouped_by(reason)
                .summed_up_as(shared)
        }
        Failure::PluginNotFound { .. } | Failure::PluginToolMissing { .. } | Failure::PluginOutputInvalid { .. } => {
            let name = source.plugin.as_ref().map(|plugin| plugin.name.as_str()).filter(|name| !name.is_empty());
            let summary =
                format!("The config management plugin {} gives no manifests.", name.unwrap_or("for this source"));
            finding(RENDER_FAILED, summary)
                .evidence(quote(message.detail))
                .fix(doctor("Check the plugin's sidecar."))
                .grouped_by(name)
        }
        _ => return None,
    };
    let sources = state.app.spec.effective_sources();
    if let Some(position) = sources.iter().position(|each| std::ptr::eq(each, source)).filter(|_| sources.len() > 1) {
        cause.evidence.push(format!("This is spec.sources[{position}], of {} sources.", sources.len()));
    }
    Some(cause)
}

/// The source at fault. A message blames the source being rendered, even when a `ref` source that it uses is broken.
pub(super) fn culprit<'a>(state: &AppState<'a>, message: &Message<'_>) -> Option<&'a Source> {
    let sources = state.app.spec.effective_sources();
    let blamed = sources.get(message.source.unwrap_or(0));
    let mut candidates = blamed.into_iter().chain(sources);
    match message.failure {
        Failure::RefSourceUnavailable { repo } => candidates.find(|it| !it.ref_name.is_empty() && it.repo_url == repo),
        Failure::RevisionMissing { revision: Some(revision) } => {
            candidates.find(|it| or_head(&it.target_revision) == revision)
        }
        _ => None,
    }
    .or(blamed)
}

fn missing_revision(state: &AppState<'_>, source: &Source, revision: &str) -> AppFinding {
    let (app, repo) = (state.app.reference(), &source.repo_url);
    if !is_in_git(source) {
        let summary = match source.chart.as_str() {
            "" => format!("The artifact {repo} has no tag {revision}."),
            chart => format!("The chart {chart} has no version {revision} in {repo}."),
        };
        let fix = Fix::new("Set targetRevision to a version that the repository has.");
        return Finding::new(REVISION_MISSING, app, summary).facts(last_good(state)).fix(fix).grouped_by((
            repo,
            &source.chart,
            revision,
        ));
    }
    // argo-repoint checks the new revision and previews the move, so a guess here does no harm.
    let successor = if revision == "main" { "HEAD" } else { "main" };
    let flags = format!("--from {} --to {successor}", shell_quote(revision));
    let fix = |whom: &str| {
        Fix::new(format!(
            "Move {whom} to the revision that replaced it, such as {successor}. This shows its plan first."
        ))
    };
    let top = top_on(state, source).reference();
    let whom = if top == app { "the app".to_owned() } else { format!("the whole tree, from {} down,", top.name) };
    let finding = Finding::new(REVISION_MISSING, app, format!("The revision {revision} does not exist in {repo}."))
        .evidence("Until it renders again, Argo CD marks every resource for pruning. Do not prune.")
        .fix(fix(&whom).command(commands::repoint(&top, &flags)));
    let for_all = fix("them all").command(format!("kubectl argo-repoint {flags} --repo {}", shell_quote(repo)));
    finding.grouped_by((url::normalised(repo), revision)).fix_for_all(for_all)
}

/// The highest of the app and its ancestors that track the same revision. Each would put it back on the one below.
fn top_on<'a>(state: &AppState<'a>, dead: &Source) -> &'a Application {
    let is_dead = |source: &Source| {
        url::is_same_repository(&source.repo_url, &dead.repo_url)
            && or_head(&source.target_revision) == or_head(&dead.target_revision)
    };
    let (mut top, mut seen) = (state.app, HashSet::from([state.app.reference()]));
    while state.is_named()
        && let Ok(Some(Parent::App(parent))) = state.installs.parent_of(state.snapshot, &top.reference(), &top.metadata)
        && parent.spec.effective_sources().iter().any(is_dead)
        && seen.insert(parent.reference())
    {
        top = parent;
    }
    top
}

fn last_good(state: &AppState<'_>) -> Option<String> {
    let last = state.app.status.last_deployment()?;
    Some(format!(
        "{} last synced at {}. What is live stays as it is; do not prune.",
        state.name(),
        short_revisions(last.all_revisions())
    ))
}

fn repo_fault(fault: RepoFault) -> (&'static str, &'static str) {
    match fault {
        RepoFault::NotFound => (
            "the server knows no such repository",
            "Check the URL. A private repository looks the same to the wrong credentials.",
        ),
        RepoFault::Credentials => {
            ("its credentials are missing or refused", "Add or renew the repository Secret for this URL.")
        }
        RepoFault::Untrusted => ("its certificate is not trusted", "Add its CA to argocd-tls-certs-cm."),
        RepoFault::HostUnknown | RepoFault::HostChanged | RepoFault::KnownHostsInvalid => {
            ("its host key is not trusted", "Correct argocd-ssh-known-hosts-cm.")
        }
        RepoFault::BadSecret => ("its Secret cannot be used", "Correct the repository Secret for this URL."),
        RepoFault::Network => {
            ("the host does not answer", "Check the URL, and the repo-server's DNS, proxy and network policies.")
        }
        RepoFault::Other => ("the fetch fails", "Check the URL and the repo-server's log."),
    }
}
