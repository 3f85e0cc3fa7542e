//! `restore FILE`.

use std::cell::{Cell, RefCell};
use std::collections::HashSet;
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
use crate::rules::{differences, left_out, obstacles};
use crate::state::Live;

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
    let (comparison, mut diagnosis) = target.examine(snapshot)?;
    let (backup, selection) = (&comparison.backup, &target.question.selection);
    let pruning = target.question.prune.then(|| Pruning::of(comparison));
    let mut refusals = obstacles::refusals(comparison);
    if pruning.is_some() && backup.seal.is_none() {
        refusals.push(Fix::new(
            "An export has no checksum, so what it lacks may only have been cut off. Restore it without --prune.",
        ));
    }
    let mut plan = Plan { refusals, ..Plan::default() };
    if plan.refusals.is_empty() {
        diagnosis.findings.extend(differences::in_brief(comparison, pruning.as_ref()));
        plan = restore::plan(comparison, &pruning.unwrap_or_default(), target.lock.encrypts())?;
    }

    let verdict = comparison.verdict();
    match stage {
        Stage::Before => {
            let selected: HashSet<_> = comparison.objects().map(|(entry, _)| entry.reference()).collect();
            let were_syncing = backup.were_syncing.iter().filter(|app| selected.contains(app));
            let left_out = if selection.is_everything() { backup.left_out() } else { &[] };
            diagnosis.findings.extend(left_out::dropped(left_out, were_syncing.cloned().collect()));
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
