//! `restore FILE`.

use std::cell::{Cell, RefCell};
use std::path::PathBuf;

use anyhow::{Context, Result};
use argo_cli::{Analysis, ChangeFlags, Exit, Session, Stage};
use argo_plan::Plan;
use argo_report::{Block, Fix, Section};
use argo_snapshot::{Gap, Snapshot};

use super::previous;
use super::target::{Part, Target};
use crate::archive::Keys;
use crate::restore::{self, Comparison, Pruning};
use crate::rules::obstacles;
use crate::state::Live;
use crate::subjects::Purpose;

#[derive(clap::Args)]
pub(crate) struct Restore {
    /// The backup or export, or - for standard input
    #[arg(required_unless_present = "undo")]
    file: Option<PathBuf>,
    #[command(flatten)]
    part: Part,
    /// Also remove the apps, sets, projects, credentials and keys that the backup lacks; workloads stay
    #[arg(long)]
    prune: bool,
    #[command(flatten)]
    keys: Keys,
}

impl Restore {
    pub(super) async fn run(self, session: &Session, change: &ChangeFlags) -> Result<Exit> {
        let file = self.file.as_deref().context("name the file to restore")?;
        let target = match Target::open(session, file, &self.keys, &self.part, self.prune).await? {
            Ok(target) => target,
            Err(damage) => return super::refuse(session, damage),
        };
        let client = session.source().await?.client(None).await?;
        let (is_restored, previous_states) = (Cell::new(false), RefCell::new(Vec::new()));

        let analyse = |snapshot: Snapshot<'_>, stage: Stage<'_>| {
            let (comparison, mut analysis) = analyse(&target, snapshot, stage)?;
            is_restored.set(comparison.is_restored());
            analysis.diagnosis.sections.push(Section::after("").data("previousState", &*previous_states.borrow()));
            Ok(analysis)
        };
        let save_previous = async |plan: &Plan| {
            if let Some(path) = previous::save(Live(&client), plan, &target.question.backup.home, &target.lock).await? {
                session.note(&format!("The previous state is saved as a backup: {}", path.display()));
                previous_states.borrow_mut().push(path);
            }
            Ok(())
        };
        let exit = session.remedy_with(change, analyse, save_previous).await?;
        // `--ignore` and `--fail-on` must not pass an unfinished restore off as a finished one.
        Ok(if exit == Exit::Clean && !is_restored.get() && !change.dry_run { Exit::Found } else { exit })
    }
}

fn analyse<'a>(target: &Target, snapshot: Snapshot<'a>, stage: Stage<'_>) -> Result<(&'a Comparison, Analysis)> {
    let comparison = target.compare(snapshot)?;
    let backup = &comparison.backup;
    let pruning = target.question.prune.then(|| Pruning::of(comparison));
    let mut refusals = obstacles::refusals(comparison);
    if pruning.is_some() && backup.seal.is_none() {
        refusals.push(Fix::new(
            "An export has no checksum, so what it lacks may only have been cut off. Restore it without --prune.",
        ));
    }
    let purpose = match stage {
        _ if !refusals.is_empty() => Purpose::Refused,
        Stage::Before => Purpose::Planning(pruning.as_ref()),
        Stage::After { .. } => Purpose::Checking(pruning.as_ref()),
    };
    let mut diagnosis = target.diagnose(snapshot, comparison, purpose)?;
    let mut plan = Plan { refusals, ..Plan::default() };
    if plan.refusals.is_empty() {
        plan = restore::plan(comparison, &pruning.unwrap_or_default(), target.lock.encrypts())?;
        plan.notes.extend(restore::changed_projects(snapshot, comparison)?);
    }

    let verdict = comparison.verdict();
    match stage {
        Stage::Before => {
            if backup.seal.is_none() {
                diagnosis
                    .skip("whether the file is whole", &Gap::unavailable("an export has no checksum and no count"));
            }
            if plan.is_empty() && comparison.is_restored() {
                let nothing = format!("Nothing to restore: the cluster {verdict}.");
                diagnosis.sections.push(Section::after("").block(Block::Paragraph(nothing)));
            }
        }
        Stage::After { .. } => {
            // The overview has been shown already.
            diagnosis.sections.iter_mut().for_each(|section| section.blocks.clear());
            diagnosis.all_clear = format!("Restored: the cluster now {verdict}.");
        }
    }
    Ok((comparison, Analysis { diagnosis, plan, ..Analysis::default() }))
}
