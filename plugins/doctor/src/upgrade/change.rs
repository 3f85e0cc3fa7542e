//! One change between two releases, and what its check is given.

use argo_model::{Application, KindView, ObjectRef};
use argo_report::{Code, Finding};
use argo_rules::Findings;
use argo_snapshot::{Gap, Read};
use argocd::versions::Version;
use argocd::{Parameter, SETTINGS};

use super::span::Span;
use super::traits::Trait;
use crate::state::InstallState;

pub(crate) struct Change {
    pub(super) since: Version,
    /// What changes, as a clause.
    pub(super) what: &'static str,
    pub(super) check: Check,
}

pub(super) enum Check {
    /// Objects prove what it will break.
    Proof(Code, Proof),
    /// Objects show whom it concerns, who should then do this.
    Sign(Code, Sign, &'static str),
    /// No object shows it.
    Unseen,
}

pub(super) type Proof = fn(&Trial<'_, '_>, &mut Findings) -> Read<()>;

/// What shows that a change concerns an install.
pub(super) enum Sign {
    /// A key of a ConfigMap has a value that is not `false`.
    Key(&'static str, &'static str),
    /// It has none.
    NoKey(&'static str, &'static str),
    /// A key of a ConfigMap that starts so holds this text, whatever its spaces and quotes.
    Text(&'static str, &'static str, &'static str),
    /// A component is given an option, with a value that is not `false`.
    Option(Parameter),
    App(Trait),
    /// An app has this sync option.
    SyncOption(&'static str),
    /// A set has more apps than this.
    SetOver(usize),
    /// An app has a kind that `health_checks.txt` lists for the release.
    NewHealthCheck,
    SigningProject,
    ProxiedRepository,
    UiExtension,
    /// The first of these that is there.
    Either(&'static [Sign]),
}

impl Change {
    /// `3.0`, or `3.3.3`.
    pub(super) fn release(&self) -> String {
        match self.since {
            Version(major, minor, 0) => format!("{major}.{minor}"),
            version => version.to_string(),
        }
    }

    /// Upstream's page for it. What came with a patch is on that of the next release.
    pub(super) fn notes(&self) -> String {
        let Version(major, minor, patch) = self.since;
        let minor = minor + u64::from(patch > 0);
        let previous =
            if (major, minor) == (3, 0) { "2.14".to_owned() } else { format!("{major}.{}", minor.saturating_sub(1)) };
        format!("https://argo-cd.readthedocs.io/en/stable/operator-manual/upgrading/{previous}-{major}.{minor}/")
    }
}

/// One change, held against one install.
pub(super) struct Trial<'s, 'a> {
    pub(super) argo: &'s InstallState<'a>,
    pub(super) span: &'s Span,
    pub(super) change: &'static Change,
    pub(super) code: Code,
}

impl<'a> Trial<'_, 'a> {
    /// `effect` completes "From 3.0, ".
    pub(super) fn finding(&self, object: ObjectRef, effect: impl std::fmt::Display) -> Finding {
        Finding::new(self.code, object, format!("From {}, {effect}.", self.change.release()))
    }

    /// A value of argocd-cm, which has to have been seen.
    pub(super) fn setting(&self, key: &str) -> Read<Option<&'a str>> {
        let settings = self.argo.snapshot.get::<argo_model::ConfigMap>(self.argo.home(), SETTINGS)?;
        Ok(settings.ok_or_else(|| Gap::unavailable(format_args!("there is no ConfigMap {SETTINGS}")))?.get(key))
    }

    pub(super) fn apps_that(&self, test: impl Fn(&'a Application) -> bool) -> Read<Vec<&'a Application>> {
        Ok(self.argo.apps()?.iter().copied().filter(|app| test(app)).collect())
    }
}

pub(super) fn references(apps: &[&Application]) -> Vec<ObjectRef> {
    apps.iter().map(|app| app.reference()).collect()
}
