//! A move in the files of a checkout, and the steps that write it.

mod rules;

use std::path::PathBuf;

use argo_cli::{Analysis, Stage};
use argo_model::redact;
use argo_model::text::count;
use argo_plan::Step;
use argo_report::{Finding, Line, Severity, Tone};
use argo_rules::codes::{PATH_MISSING, REVISION_MISSING};
use argo_snapshot::{Gap, Read};

pub(crate) use self::rules::Edit;
use crate::admission::Admission;
use crate::checkout::mention::Mention;
use crate::fields::Aspect;
use crate::inputs::{Checkout, EditedFile, Repos};
use crate::objection;
use crate::request::{Change, Filter, is_name_of};

pub(crate) fn analyse(
    repos: Repos<'_>,
    paths: &[PathBuf],
    change: &Change,
    filter: &Filter,
    has_cluster: bool,
    stage: Stage<'_>,
) -> Read<Analysis> {
    let files =
        repos.snapshot.ask(Checkout { paths: paths.to_vec(), change: change.clone(), filter: filter.clone() })?;
    let selected = || files.read.iter().flat_map(|file| &file.edit.selected);
    if let Some(name) = filter.names.iter().find(|name| !selected().any(|object| is_name_of(name, object))) {
        return Err(Gap::failed(format_args!(
            "the files hold no Application or ApplicationSet {name} that the other flags select"
        )));
    }
    // A file that cannot be edited, and may read the repository, is reported as that.
    let may_read = |it: &Mention| it.reason.needs_attention() || change.shift(Aspect::Repository).is_some();
    if !files.read.iter().flat_map(|file| &file.edit.left).any(may_read) {
        filter.require_repos(Some(change), &files.read.iter().flat_map(|file| file.edit.repos.clone()).collect())?;
    }
    let mut analysis = Analysis::default();
    for (path, reason) in &files.unread {
        analysis.diagnosis.skip(path.display().to_string(), &Gap::failed(format_args!("it cannot be read: {reason}")));
    }
    for (path, reason) in &files.aside {
        analysis.diagnosis.skip(path.display().to_string(), &Gap::unavailable(reason));
    }
    let admission = Admission { repos, has_cluster, declared: &files.projects };
    objection::raise(argo_rules::run::<Edit>(&Edit { repos, change, files: &files.read, admission }), &mut analysis);
    let is_absent = |finding: &Finding| [REVISION_MISSING.name, PATH_MISSING.name].contains(&finding.code);
    if analysis.diagnosis.findings.iter().any(is_absent) {
        analysis.plan.note("If that is still to be pushed, --no-remote edits the files without checking.");
    }
    analysis.plan.steps = files.read.iter().filter_map(step).collect();
    analysis.diagnosis.all_clear = match stage {
        Stage::Before if change.is_only_of(Aspect::Project) => {
            format!("No file has anything to move to {}.", change.target())
        }
        Stage::Before => format!("No file names {}.", change.of_sources().origin()),
        Stage::After { applied, .. } => {
            // What is only for information has been shown with the plan.
            analysis.diagnosis.findings.retain(|finding| finding.severity > Severity::Info);
            format!("Edited {}. Argo CD sees the change once it is committed and pushed.", count(applied.len(), "file"))
        }
    };
    Ok(analysis)
}

fn step(file: &EditedFile) -> Option<Step> {
    let diff = file.diff.iter().flat_map(|line| {
        [(Tone::Bad, '-', &line.before), (Tone::Good, '+', &line.after)]
            .map(|(tone, sign, text)| Line::new(tone, format!("{:>4} {sign} {text}", line.number)))
    });
    let step =
        Step::edit_file(format!("Edit {}", file.path.display()), &file.path, file.text_edit.clone()?).details(diff);
    let holds_credentials = file.edit.splices.iter().any(|splice| redact::urls(&splice.old) != splice.old);
    Some(if holds_credentials { step.private() } else { step })
}
