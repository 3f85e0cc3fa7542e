//! Runs the rules over one app or a fleet, and gathers the report.

use std::collections::{BTreeMap, BTreeSet};

use argo_model::application::{HealthStatus, Source, SyncStatus};
use argo_model::text::{count, duration, list, some_of};
use argo_model::{Application, KindView, kinds};
use argo_report::{Block, Diagnosis, Section, Severity};
use argo_snapshot::{Gap, Read, Snapshot};
use argocd::source::revision::short_revisions;
use serde_json::json;

use crate::evidence::Route;
use crate::finding::AppFinding;
use crate::question::{Chosen, Question};
use crate::state::AppState;
use crate::subjects::Subjects;
use crate::{remedy, sets};

/// Finds the subjects, and waits for the evidence on those that are troubled.
///
/// That takes several rounds. Few apps of a fleet need any, so those rounds leave out the healthy majority.
pub(crate) fn prepare<'a>(snapshot: Snapshot<'a>, question: &Question) -> Read<Subjects<'a>> {
    let subjects = Subjects::find(snapshot, question)?;
    if !matches!(question.chosen, Chosen::Fleet) {
        return Ok(subjects);
    }
    let is_troubled = |app: &&&Application| {
        app.status.sync.status != Some(SyncStatus::Synced)
            || matches!(app.status.health.status, Some(HealthStatus::Degraded | HealthStatus::Progressing))
    };
    let remote = subjects.apps.iter().find(|app| !app.spec.destination.is_in_cluster());
    for app in subjects.apps.iter().filter(is_troubled).chain(remote) {
        let state = AppState::new(snapshot, question, &subjects.installs, app);
        remedy::advise(&state, &mut argo_rules::run::<AppState>(&state).all);
    }
    sets::examine(snapshot, question, &subjects, &mut Diagnosis::default());
    snapshot.settled().map(|()| subjects)
}

/// The report on some apps or a fleet.
pub(crate) fn diagnose(snapshot: Snapshot<'_>, question: &Question) -> Read<Diagnosis> {
    Ok(examine(snapshot, question, &prepare(snapshot, question)?, |_, _| {}))
}

/// Runs the rules over each app. `visit` sees each app's own findings.
pub(crate) fn examine<'a>(
    snapshot: Snapshot<'a>,
    question: &'a Question,
    subjects: &'a Subjects<'a>,
    mut visit: impl FnMut(&AppState<'a>, &[AppFinding]),
) -> Diagnosis {
    let mut diagnosis =
        Diagnosis::new(all_clear(snapshot, &subjects.apps) + &argocd::age_of_view(snapshot, &subjects.apps));
    subjects.unseen.iter().for_each(|(check, gap)| diagnosis.skip(*check, gap));
    sets::examine(snapshot, question, subjects, &mut diagnosis);
    if !subjects.way.is_empty() {
        let apps = list(subjects.apps.iter().map(|app| app.reference()), 5);
        let way = Vec::from_iter(subjects.way.iter().map(ToString::to_string).chain([apps])).join(" <- ");
        diagnosis.sections.push(Section::before("").block(Block::Paragraph(way)).data("managedThrough", &subjects.way));
    }
    let (mut routes, mut noted) = (BTreeMap::<Route, usize>::new(), BTreeSet::new());
    for app in &subjects.apps {
        let state = AppState::new(snapshot, question, &subjects.installs, app);
        let mut found = argo_rules::run::<AppState>(&state);
        remedy::advise(&state, &mut found.all);
        visit(&state, &found.all);

        state.routes().collect::<BTreeSet<_>>().into_iter().for_each(|route| *routes.entry(route).or_default() += 1);
        found.gaps.extend(state.take_gaps().into_iter().map(|(check, gap)| (check.to_owned(), gap)));
        found.gaps.retain(|(check, gap)| noted.insert((check.clone(), gap.reason.clone())));
        for finding in &mut found.all {
            finding.related.insert(0, app.reference());
            finding.apps = vec![state.name()];
        }
        found.report(&mut diagnosis);
    }
    if diagnosis.worst() < Some(Severity::Warning) {
        diagnosis
            .attempt("whether the statuses are current", subjects.installs.require_at_work(snapshot, &subjects.apps));
        unjudged(&subjects.apps).into_iter().for_each(|(apps, gap)| diagnosis.skip(apps, &gap));
    }

    diagnosis.sections.extend(footer(snapshot, &subjects.apps, &routes, diagnosis.findings.is_empty()));
    diagnosis
}

/// The apps whose status says nothing of how they are now, by the reason for that.
fn unjudged(apps: &[&Application]) -> Vec<(String, Gap)> {
    let mut by_reason = BTreeMap::<&str, Vec<_>>::new();
    for app in apps {
        let (compared, health) = (app.status.sync.compared_to.all(), app.status.health.status);
        let has_moved = app.spec.source_hydrator.is_none()
            && !compared.is_empty()
            && compared.iter().map(place).ne(app.spec.effective_sources().iter().map(place));
        let reason = match app.status.sync.status {
            None => "there is no status to judge; `kubectl argo-strays` says whether anything watches it",
            Some(_) if has_moved => "the source has changed since Argo CD last compared it",
            Some(SyncStatus::Synced) if matches!(health, Some(HealthStatus::Unknown | HealthStatus::Missing)) => {
                "Argo CD gives the health as Unknown or Missing"
            }
            Some(_) => continue,
        };
        by_reason.entry(reason).or_default().push(app.reference());
    }
    by_reason.into_iter().map(|(reason, apps)| (some_of(apps, 3, "app"), Gap::failed(reason))).collect()
}

fn place(source: &Source) -> [&str; 4] {
    [&source.repo_url, &source.path, &source.chart, &source.target_revision]
}

/// An app's sync and health status, as in `Synced, Healthy`.
pub(crate) fn status(app: &Application) -> String {
    match (app.status.sync.status, app.status.health.status) {
        (Some(sync), Some(health)) => format!("{sync}, {health}"),
        (Some(sync), None) => sync.to_string(),
        (None, _) => "never compared".to_owned(),
    }
}

/// The all-clear for one app.
pub(crate) fn verdict(app: &Application) -> String {
    let revision = short_revisions(app.status.sync.all_revisions());
    format!("{} is {} at {revision}.", app.metadata.name, status(app).replace(',', " and"))
}

pub(crate) fn has_children(app: &Application) -> bool {
    app.status.resources.iter().any(|it| it.is(&kinds::APPLICATION) || it.is(&kinds::APPLICATION_SET))
}

fn all_clear(snapshot: Snapshot<'_>, apps: &[&Application]) -> String {
    let compared = apps.iter().filter(|app| app.status.sync.status.is_some()).count();
    match (apps, &snapshot.selection().selector, &snapshot.selection().namespace) {
        ([], Some(selector), _) => format!("No Application matches {selector}."),
        ([], None, Some(namespace)) => format!(
            "There is no Application in the namespace {namespace}. Leave out -n to see those that only deploy there."
        ),
        ([], None, None) if !snapshot.selection().projects.is_empty() => "That project has no Application.".to_owned(),
        ([], None, None) => "There is no Application here.".to_owned(),
        _ if compared == 0 => "There is no status to explain: a manifest has none.".to_owned(),
        ([app], ..) if has_children(app) => {
            format!("{} That says nothing of the apps below it, which --tree examines.", verdict(app))
        }
        ([app], ..) => verdict(app),
        _ if compared == 1 => "The one app that has a status is Synced, and not Degraded.".to_owned(),
        _ => format!("All {compared} apps are Synced, and none is Degraded."),
    }
}

/// What was examined, and on which evidence.
fn footer(
    snapshot: Snapshot<'_>,
    apps: &[&Application],
    routes: &BTreeMap<Route, usize>,
    is_clear: bool,
) -> [Section; 2] {
    let with = |status| apps.iter().filter(|app| app.status.sync.status == Some(status)).count();
    let degraded = apps.iter().filter(|app| app.status.health.status == Some(HealthStatus::Degraded)).count();
    let [synced, out_of_sync, unknown] = [SyncStatus::Synced, SyncStatus::OutOfSync, SyncStatus::Unknown].map(with);
    let examined = match apps {
        [] => ("Examined".to_owned(), "No app.".to_owned()),
        [app] => {
            let age = app.status.reconciled_at.map(|time| duration(snapshot.now().duration_since(time)));
            let compared = age.map(|age| format!(", compared {age} ago")).unwrap_or_default();
            ("App".to_owned(), format!("{}: {}{compared}", app.reference().qualified_name(), status(app)))
        }
        _ => {
            let uncompared = apps.len() - synced - out_of_sync - unknown;
            let counts =
                [(synced, "Synced"), (out_of_sync, "OutOfSync"), (unknown, "Unknown"), (uncompared, "never compared")];
            let counts =
                counts.iter().filter(|(number, _)| *number > 0).map(|(number, word)| format!("{number} {word}"));
            let health =
                if degraded > 0 { format!(" Health is Degraded in {degraded} of them.") } else { String::new() };
            ("Examined".to_owned(), format!("{}: {}.{health}", count(apps.len(), "app"), list(counts, 4)))
        }
    };
    let used = routes.iter().map(|(route, number)| {
        let source = match route {
            Route::Redis => "Argo CD's own comparison, from Redis",
            Route::Server => "Argo CD's own comparison, from argocd-server",
            Route::Objects => "Kubernetes objects alone",
        };
        if routes.len() > 1 { format!("{source} ({})", count(*number, "app")) } else { source.to_owned() }
    });
    let used = if routes.is_empty() { "Argo CD's status and Kubernetes objects".to_owned() } else { list(used, 3) };
    let totals = json!({"total": apps.len(), "synced": synced, "outOfSync": out_of_sync, "unknown": unknown, "degraded": degraded});
    let shown = Section::after("").data("applications", totals);
    let rows = Block::Rows(vec![examined, ("Evidence".to_owned(), used)]);
    [if is_clear { shown } else { shown.block(rows) }, Section::after("").data("evidence", routes)]
}
