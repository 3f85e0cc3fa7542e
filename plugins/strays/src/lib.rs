//! Finds the Applications, ApplicationSets and AppProjects that nothing watches or owns, and brings them home.

use std::ffi::OsString;

mod advice;
mod describe;
mod difference;
mod fleet;
mod pending_move;
mod remedy;
mod resources;
mod rules;
mod selection;
mod survey;

use argo_cli::{Analysis, ChangeFlags, Exit, Plugin, Session, Stage};
use argo_model::{Kind, kinds};
use argo_report::{Code, Diagnosis};
use argo_snapshot::Snapshot;

use crate::fleet::Fleet;
use crate::remedy::{Handover, Job, Move};
use crate::selection::{ArgoKind, Question};

/// The flags of `kubectl argo-strays`.
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("job").args(["move_home", "remove"]).conflicts_with("undo"))]
pub struct Strays {
    /// Look only at this one: NAME in any namespace, or NAMESPACE/NAME
    #[arg(value_name = "APP")]
    app: Option<String>,
    /// Recreate it where it is watched, without touching its workload
    #[arg(long = "move")]
    move_home: bool,
    /// Rename it as it moves; `--move --as NAME` says the same
    #[arg(long, value_name = "NAME", requires_all = ["move_home", "app"], value_parser = new_name)]
    new_name: Option<String>,
    /// Delete it, finalizers and all, and keep its workload
    #[arg(long)]
    remove: bool,
    /// Move or remove everything that no Argo CD looks at
    #[arg(long, requires = "job", conflicts_with = "app")]
    all: bool,
    /// Look only at objects of this kind
    #[arg(long, value_enum, ignore_case = true)]
    kind: Option<ArgoKind>,
    /// Move by syncing the deployed commit again, if you may not patch the destination
    #[arg(long, requires = "move_home")]
    by_sync: bool,
    #[command(flatten)]
    change: ChangeFlags,
}

impl Plugin for Strays {
    const NAME: &'static str = "strays";
    const ABOUT: &'static str = "Find the Applications that nothing watches or owns, and bring them home";
    const EXAMPLES: &'static [(&'static str, &'static str)] = &[
        ("Survey every namespace", ""),
        ("Move one to Argo CD's namespace; its workload is not touched", "shop/web --move"),
        ("Rename any app, with no restart", "web --move --as storefront"),
        ("Retire any app, and leave its workload running", "web --remove --allow orphan"),
        ("Check manifests against the live settings before merging them", "-f apps/ --with-cluster"),
    ];
    const SUBJECTS: &'static [Kind] = &kinds::OF_ARGO_CD;

    const CHOOSES_APPS: bool = true;

    fn codes() -> Vec<Code> {
        argo_rules::codes_of::<Fleet>()
    }

    /// Anywhere else, and with a value that only a user could be called, `--as` is kubectl's flag for impersonation.
    fn respell(arguments: &mut [OsString]) {
        let is_user = |word: &OsString| word.to_string_lossy().contains([':', '@']);
        let position = arguments.windows(3).position(
            |words| matches!(words, [job, flag, value] if job == "--move" && flag == "--as" && !is_user(value)),
        );
        if let Some(flag) = position.and_then(|position| arguments.get_mut(position + 1)) {
            *flag = "--new-name".into();
        }
    }

    async fn run(self, session: &Session) -> anyhow::Result<Exit> {
        let question = Question { name: self.app.as_deref(), kind: self.kind };
        let job = match self {
            Self { move_home: true, by_sync, .. } => {
                let is_app = self.kind.is_none_or(|kind| kind == ArgoKind::Application);
                anyhow::ensure!(is_app || self.new_name.is_none(), "only an Application can be renamed");
                let handover = if by_sync { Handover::Sync } else { Handover::Patch };
                Job::Move(Move { handover, new_name: self.new_name.as_deref() })
            }
            Self { remove: true, .. } => Job::Remove,
            // The session runs an undo itself, and never calls the analysis.
            _ if self.change.undo.is_some() => {
                return session.remedy(&self.change, |_, _| Ok(Default::default())).await;
            }
            _ => {
                anyhow::ensure!(!self.change.yes, "--yes needs --move or --remove to say what to do");
                session.reach_remotes(&self.change.remote);
                let diagnose = |snapshot: Snapshot<'_>| {
                    let subjects = question.subjects(snapshot)?;
                    Ok(survey::diagnose(&Fleet::new(snapshot, &subjects.installs(snapshot)?, &subjects)))
                };
                return session.diagnose(diagnose).await;
            }
        };
        let is_selected = self.app.is_some() || self.all || session.selection().is_selective();
        self.change.require_selection(is_selected)?;
        let mut choice = session.collect(|snapshot| job.candidates(snapshot, question)).await?;
        let picks = !is_selected && !self.change.dry_run && session.is_interactive() && !choice.strays.is_empty();
        if picks {
            let labels: Vec<String> = choice.strays.iter().map(|stray| stray.label.clone()).collect();
            let picked = session.choose(&format!("Which to {}?", job.verb()), &labels)?;
            if picked.is_empty() {
                session.note("Nothing was picked, so nothing was changed.");
                return Ok(Exit::Found);
            }
            choice.strays = picked.iter().filter_map(|&position| choice.strays.get(position).cloned()).collect();
        }
        let selection = if is_selected || picks { Vec::new() } else { vec!["--all".to_owned()] };
        let analyse = |snapshot: Snapshot<'_>, stage: Stage<'_>| {
            Ok(Analysis { selection: selection.clone(), ..job.analyse(snapshot, &choice, stage)? })
        };
        session.remedy(&self.change, analyse).await
    }
}

fn new_name(text: &str) -> Result<String, &'static str> {
    let is_valid = argocd::sets::is_valid_name(text);
    is_valid
        .then(|| text.to_owned())
        .ok_or("an Application's name has only lower-case letters, digits, dashes and dots")
}

/// What a run with no arguments finds, for argo-triage and argo-check.
pub fn survey(snapshot: Snapshot<'_>) -> anyhow::Result<Diagnosis> {
    let subjects = Question { name: None, kind: None }.subjects(snapshot)?;
    Ok(survey::diagnose(&Fleet::new(snapshot, &subjects.installs(snapshot)?, &subjects)))
}
