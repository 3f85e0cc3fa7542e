//! The six surveys, on one snapshot.

use std::cell::OnceCell;

use argo_model::{Application, ObjectRef, kinds};
use argo_report::{Diagnosis, Finding, Part, Skipped};
use argo_rules::commands;
use argo_snapshot::{Cause, Gap, Read, ReadExt, Scope, Snapshot};

/// A plugin that has a survey. Of two that see one fault, the earlier knows more about it, and speaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Surveyor {
    Doctor,
    Unstick,
    Strays,
    Repoint,
    Ingress,
    Explain,
}

impl Surveyor {
    const ALL: [Self; 6] = [Self::Doctor, Self::Unstick, Self::Strays, Self::Repoint, Self::Ingress, Self::Explain];

    pub(crate) fn plugin(self) -> String {
        format!("argo-{self:?}").to_lowercase()
    }

    fn survey(self, snapshot: Snapshot<'_>) -> anyhow::Result<Diagnosis> {
        match self {
            Self::Doctor => argo_doctor::survey(snapshot),
            Self::Unstick => argo_unstick::survey(snapshot),
            Self::Strays => argo_strays::survey(snapshot),
            Self::Repoint => argo_repoint::survey(snapshot),
            Self::Ingress => argo_ingress::survey(snapshot),
            Self::Explain => argo_explain::survey(snapshot),
        }
    }

    fn subject(self) -> &'static str {
        match self {
            Self::Doctor => "the install",
            Self::Unstick => "stuck deletions",
            Self::Strays => "who watches and owns each app",
            Self::Repoint => "revisions",
            Self::Ingress => "routes",
            Self::Explain => "each app's sync and health",
        }
    }

    /// Keeps a command from Git, if it would go there and this run did not.
    pub(crate) fn offline_flag(self, no_remote: bool) -> &'static str {
        if no_remote && !matches!(self, Self::Doctor | Self::Ingress) { " --no-remote" } else { "" }
    }

    /// The command that shows one of its findings in full. None changes anything without asking.
    pub(crate) fn command(self, finding: &Finding, homes: &[&str]) -> String {
        let is_deployer = |it: &&ObjectRef| it.is(&kinds::APPLICATION) || it.is(&kinds::APPLICATION_SET);
        let deployer = finding.objects().find(is_deployer);
        match (self, deployer) {
            (Self::Doctor, _) => {
                let home = finding.objects().find_map(|object| homes.iter().find(|home| **home == object.namespace));
                let home = home.or(homes.first()).filter(|_| homes.len() > 1);
                home.map_or_else(|| "kubectl argo-doctor".to_owned(), |home| commands::doctor(home))
            }
            (Self::Unstick, _) => {
                let stuck = finding.related.iter().find(|it| finding.is_breaking(&Part::Deletion((*it).clone())));
                commands::unstick(stuck.unwrap_or(&finding.object), "")
            }
            (Self::Strays, Some(deployer)) => commands::strays(deployer, ""),
            (Self::Repoint, Some(deployer)) => commands::repoint(deployer, ""),
            (Self::Explain, Some(app)) if app.is(&kinds::APPLICATION) => commands::explain(app, ""),
            (Self::Explain, Some(set)) => commands::explain_set(set),
            _ => format!("kubectl {}", self.plugin()),
        }
    }
}

/// What each survey found, kept once it lacked nothing, so that a slow one does not have the others run again.
#[derive(Default)]
pub(crate) struct Surveys([OnceCell<Diagnosis>; Surveyor::ALL.len()]);

impl Surveys {
    /// Takes each survey one round further.
    pub(crate) fn advance(&self, snapshot: Snapshot<'_>) -> Read<()> {
        // Asked for first and whole, the apps answer every narrower question about them.
        let apps = snapshot.survey::<Application>(&Scope::all()).if_readable();
        let _ = snapshot.discovery();
        let step = |surveyor: Surveyor, done: &OnceCell<Diagnosis>| {
            if done.get().is_none()
                && let Some(result) = snapshot.apart(|| surveyor.survey(snapshot))
            {
                done.get_or_init(|| result.unwrap_or_else(|error| not_run(surveyor, &error)));
            }
        };
        let (sweep, others): (Vec<_>, Vec<_>) =
            Surveyor::ALL.into_iter().zip(&self.0).partition(|(surveyor, _)| *surveyor == Surveyor::Unstick);
        let is_ready = |surveyor| apps.is_ok() || matches!(surveyor, Surveyor::Doctor | Surveyor::Ingress);
        others.into_iter().filter(|(it, _)| is_ready(*it)).for_each(|(surveyor, done)| step(surveyor, done));
        // It looks at every kind, so it goes last, and lists only what no other has.
        snapshot.settled()?;
        sweep.into_iter().for_each(|(surveyor, done)| step(surveyor, done));
        snapshot.settled()
    }

    pub(crate) fn have_failed(&self) -> bool {
        self.0.iter().filter_map(OnceCell::get).any(Diagnosis::is_partial)
    }

    pub(crate) fn into_results(self) -> impl Iterator<Item = (Surveyor, Diagnosis)> {
        Surveyor::ALL.into_iter().zip(self.0.map(|done| done.into_inner().unwrap_or_default()))
    }
}

/// A survey that has nothing to look at is no failure. One that could not look is.
fn not_run(surveyor: Surveyor, error: &anyhow::Error) -> Diagnosis {
    let is_moot =
        error.downcast_ref().is_some_and(|gap: &Gap| matches!(gap.cause, Cause::Unavailable | Cause::NotInstalled));
    let skipped = Skipped { check: surveyor.subject().to_owned(), reason: format!("{error:#}"), is_failure: !is_moot };
    Diagnosis { skipped: vec![skipped], ..Diagnosis::default() }
}
