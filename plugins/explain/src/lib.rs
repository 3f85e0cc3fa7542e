//! Explains why an Application is OutOfSync, Unknown or Degraded, down to the field.
//!
//! `evidence` fetches the fields that differ, `drift` decides why each does, `rules` words the causes and adds why no
//! sync has repaired them, and `remedy` turns causes into a plan. `survey` runs that over one app or a fleet.

mod case;
mod cause;
mod cluster;
mod drift;
mod evidence;
mod field;
mod flags;
mod remedy;
mod rules;
mod survey;
mod tree;

use argo_cli::{Analysis, ChangeFlags, Exit, Plugin, Session, Stage};

use crate::evidence::Evidence;
use crate::flags::EvidenceFlags;
use crate::survey::Question;

/// The command line of `kubectl argo-explain`.
#[derive(clap::Args)]
pub struct Explain {
    /// An Application, as NAME or NAMESPACE/NAME [default: every one, grouped by cause]
    #[arg(value_name = "APP", conflicts_with = "selector")]
    app: Option<String>,
    /// Apply the narrowest remedy, and report whether the app became Synced
    #[arg(long)]
    fix: bool,
    /// With --fix --yes: every Application
    #[arg(long, requires = "fix", conflicts_with = "app")]
    all: bool,
    /// Draw the app-of-apps and ApplicationSet hierarchy, and mark what is at fault
    #[arg(long, conflicts_with_all = ["fix", "undo"])]
    tree: bool,
    #[command(flatten)]
    evidence: EvidenceFlags,
    #[command(flatten)]
    change: ChangeFlags,
}

impl Plugin for Explain {
    const NAME: &'static str = "explain";
    const ABOUT: &'static str = "Say why an Application is OutOfSync, Unknown or Degraded, down to the field";
    const EXAMPLES: &'static [(&'static str, &'static str)] = &[
        ("Which field differs, who wrote it, and why has no sync repaired it?", "shop"),
        ("Apply the narrowest remedy, after showing the plan", "shop --fix"),
        ("The whole fleet, grouped by cause", ""),
        ("Where in the app-of-apps is the fault?", "--tree"),
        ("Use the argocd CLI's login when Redis is out of reach", "shop --evidence server"),
    ];
    const CODES: &'static str = include_str!("../../../docs/codes/explain.md");

    async fn run(self, session: &Session) -> anyhow::Result<Exit> {
        let question = Question { app: self.app, evidence: Evidence::new(self.evidence) };
        if !self.fix && self.change.undo.is_none() {
            anyhow::ensure!(!self.change.yes, "--yes has nothing to apply; add --fix");
            let diagnose = if self.tree { tree::diagnose } else { survey::diagnose };
            return session.diagnose(|snapshot| Ok(diagnose(snapshot, &question)?)).await;
        }
        let is_selected = question.app.is_some() || self.all || session.hints().selector.is_some();
        self.change.require_selection(is_selected)?;
        let selection = if is_selected { Vec::new() } else { vec!["--all".to_owned()] };
        let is_ignored = |code: &str| session.ignores(code);
        let remedy = session.remedy(&self.change, |snapshot, stage| {
            let analysis = match stage {
                Stage::Before => remedy::propose(snapshot, &question, &is_ignored)?,
                Stage::After { applied, elapsed } => remedy::outcome(snapshot, &question, applied, elapsed)?,
            };
            Ok(Analysis { selection: selection.clone(), ..analysis })
        });
        remedy.await
    }
}
