//! Finds why a deletion is stuck, and frees it.
//!
//! [`start`] finds the terminating objects to begin at. [`graph`] asks the [`rules`] what holds each one, and follows
//! every wait to its end. [`findings`] reports those ends, [`planning`] turns their remedies into one plan, and
//! [`progress`] judges what came of it.

mod analysis;
mod blocker;
mod context;
mod drawing;
mod findings;
mod graph;
mod inventory;
mod lookup;
mod node;
mod planning;
mod probe;
mod progress;
mod remedies;
mod rules;
mod start;
mod sweep;
mod views;

use argo_cli::{ChangeFlags, Exit, Plugin, Session, Stage};
use argo_model::SignedDuration;
use argo_report::{Code, Diagnosis};
use argo_snapshot::Snapshot;

use crate::analysis::Analyst;
use crate::context::{Options, Stuck};

/// The flags of `kubectl argo-unstick`.
#[derive(clap::Args)]
pub struct Unstick {
    /// Look at this Application, or at KIND/NAME [default: everything that is stuck]
    #[arg(value_name = "APP | KIND/NAME")]
    target: Option<String>,
    /// The name, when the kind is given as a word of its own
    #[arg(hide = true)]
    name: Option<String>,
    /// Let --yes apply to everything that is stuck
    #[arg(long, conflicts_with = "target")]
    all: bool,
    /// Move Applications to this project when theirs is in the way
    #[arg(long, value_name = "PROJECT")]
    to_project: Option<String>,
    /// Count a running operator or hook as stuck after this long
    #[arg(long, value_name = "DURATION", default_value = format!("{:#}", Options::STUCK_AFTER))]
    stuck_after: SignedDuration,
    #[command(flatten)]
    change: ChangeFlags,
}

impl Plugin for Unstick {
    const NAME: &str = "unstick";
    const ABOUT: &str = "Find why something hangs in Terminating, and free it with the least damage";
    const EXAMPLES: &[(&str, &str)] = &[
        ("List everything that is stuck, in every namespace", ""),
        ("See why an Application will not go, and get a plan to free it", "shop"),
        ("Do the same for any other kind", "namespace/shop"),
        ("Free the namespace of a deleted Argo CD, and keep every workload", "namespace/argocd --allow orphan --yes"),
    ];

    const CHOOSES_APPS: bool = true;

    fn codes() -> Vec<Code> {
        [argo_rules::codes_of::<Stuck>(), rules::OF_THE_WHOLE.into()].concat()
    }

    async fn run(self, session: &Session) -> anyhow::Result<Exit> {
        let target = match (self.target, self.name) {
            (Some(kind), Some(name)) => Some(format!("{kind}/{name}")),
            (target, _) => target,
        };
        let is_selected = target.is_some() || self.all || session.selection().is_selective();
        self.change.require_selection(is_selected)?;
        let analyst = Analyst::new(target, Options { to_project: self.to_project, stuck_after: self.stuck_after });
        session
            .remedy(&self.change, |snapshot, stage| {
                let mut analysis = analyst.analyse(snapshot, stage)?;
                analysis.selection.extend((!is_selected).then(|| "--all".to_owned()));
                Ok(analysis)
            })
            .await
    }
}

/// What a run with no arguments finds, for argo-triage and argo-check.
pub fn survey(snapshot: Snapshot<'_>) -> anyhow::Result<Diagnosis> {
    let analyst = Analyst::new(None, Options { to_project: None, stuck_after: Options::STUCK_AFTER });
    Ok(analyst.analyse(snapshot, Stage::Before)?.diagnosis)
}
