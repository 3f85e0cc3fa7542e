//! Fields on which two versions of an object disagree, reduced to what may be printed and captured.

mod exposure;

mod writer;

use std::fmt;

use argo_model::application::IgnoreDifferences;
use argo_model::diff::{Leaf, Path, Relation};
use argocd::owner::Manager;
use exposure::side;
use serde::{Deserialize, Serialize};
use serde_json::Value;
pub(crate) use writer::{Ownership, Writer};

/// One field that differs between Git and the cluster.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Difference {
    pub(crate) path: Path,
    pub(crate) git: Side,
    pub(crate) live: Side,
    pub(crate) relation: Relation,
    /// Known only under client-side apply, which keeps a record.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) changed: Option<Changed>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) writer: Option<Writer>,
}

/// Which side has moved away from the manifest that Argo CD last applied.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Changed {
    Git,
    Live,
    Both,
}

/// What may be said about a field's value on one side.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Side {
    Absent,
    Shown(Value),
    /// It may be a secret.
    Hidden,
    /// It is too long to read at a glance, and to vouch for.
    Long,
    /// The evidence does not hold this side.
    Unknown,
}

impl Difference {
    /// Keeps of a leaf what may be kept, and names its writer.
    pub(crate) fn new(leaf: Leaf<'_>, kind: &str, ownership: &Ownership<'_>) -> Self {
        Self {
            git: side(kind, &leaf.path, leaf.wanted),
            live: side(kind, &leaf.path, leaf.live),
            relation: leaf.relation,
            changed: None,
            writer: ownership.writer(&leaf.path),
            path: leaf.path,
        }
    }

    /// Whether a rule names this field or its writer, whichever objects the rule selects.
    pub(crate) fn is_covered_by(&self, rule: &IgnoreDifferences) -> bool {
        rule.covers(&self.path.json_pointer())
            || self.writer.as_ref().is_some_and(|writer| rule.managed_fields_managers.contains(&writer.manager))
    }

    /// Who wrote the live value, as far as `managedFields` tells.
    pub(crate) fn role(&self) -> Option<Manager> {
        self.writer.as_ref().map(Writer::role)
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { path, git, live, .. } = self;
        match (git, live) {
            _ if self.relation == Relation::Reordered && !matches!(git, Side::Shown(_)) => {
                write!(f, "{path}: the same items in another order")
            }
            (Side::Hidden, Side::Hidden) => write!(f, "{path}: differs (values hidden)"),
            (Side::Shown(git), Side::Shown(live)) if git == live => {
                write!(f, "{path}: differs in a part that is hidden")
            }
            (Side::Long, Side::Long) => write!(f, "{path}: differs (values too long to show)"),
            (Side::Unknown, _) => write!(f, "{path}: live {live}"),
            _ => write!(f, "{path}: Git {git}, live {live}"),
        }
    }
}

impl fmt::Display for Side {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Absent => f.write_str("unset"),
            Self::Shown(value) => write!(f, "{value}"),
            Self::Hidden => f.write_str("(hidden)"),
            Self::Long => f.write_str("(a long value)"),
            Self::Unknown => f.write_str("(not known)"),
        }
    }
}
