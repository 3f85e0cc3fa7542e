//! What a live object alone tells: the evidence that is left when Argo CD's comparison is out of reach.

use std::collections::BTreeSet;

use argo_model::diff::{Leaf, Path, Relation, all_leaves, differing, is_empty};
use argo_model::kinds::is_built_in;
use argo_model::names::LAST_APPLIED;
use argo_model::{Digest, Digested, Meta, Redacted, names, slim_metadata};
use argocd::owner::Manager;
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::field::{Difference, Ownership, Side, Writer};
use crate::health::progress::Progress;
use crate::health::trouble::trouble;

/// What every route knows about a live object.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct LiveFacts {
    pub(crate) metadata: Meta,
    pub(crate) writers: Vec<Writer>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) trouble: Option<Redacted>,
    #[serde(default, skip_serializing_if = "Progress::is_unremarkable")]
    pub(crate) progress: Progress,
}

impl LiveFacts {
    pub(super) fn of_kind(kind: &str, live: &Value) -> Self {
        Self {
            metadata: slim_metadata(live),
            writers: Ownership::of(live).writers().cloned().collect(),
            trouble: trouble(kind, live),
            progress: Progress::of(kind, live),
        }
    }
}

impl Digest for LiveFacts {
    const NAME: &'static str = "explain-live-facts";

    fn of(live: &Value) -> Self {
        Self::of_kind(live["kind"].as_str().unwrap_or_default(), live)
    }
}

/// A live object of any kind.
pub(crate) type LiveObject = Digested<Inspection>;

/// The fields of a live object that may be why it is OutOfSync.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Inspection {
    pub(crate) facts: LiveFacts,
    /// Git's side is what was last applied, or [`Side::Unknown`] where no record of that can be trusted.
    pub(crate) suspects: Vec<Difference>,
}

impl Digest for Inspection {
    const NAME: &'static str = "explain-live-object";

    fn of(live: &Value) -> Self {
        let kind = live["kind"].as_str().unwrap_or_default();
        let group = live["apiVersion"].as_str().and_then(|it| it.split_once('/')).map_or("", |(group, _)| group);
        let ownership = Ownership::of(live);
        let applied = last_applied(live, &ownership);

        let drifted = applied.iter().flat_map(|applied| differing(&applied.manifest, live));
        let mut suspects: Vec<Difference> = drifted
            .filter(|leaf| is_compared(&leaf.path) && would_show(leaf, is_built_in(group), &ownership))
            .map(|leaf| Difference::new(leaf, kind, &ownership))
            .collect();

        if !applied.as_ref().is_some_and(|applied| applied.is_argo_cds) {
            let known: BTreeSet<String> = suspects.iter().map(|suspect| suspect.path.json_pointer()).collect();
            let leaves = all_leaves(live).into_iter();
            for (path, value) in leaves.filter(|(path, _)| is_compared(path) && !known.contains(&path.json_pointer())) {
                let leaf = Leaf { path, wanted: None, live: Some(value), relation: Relation::Different };
                let suspect = Difference { git: Side::Unknown, ..Difference::new(leaf, kind, &ownership) };
                let may_be_default = applied.is_none()
                    && !is_built_in(group)
                    && matches!(suspect.live, Side::Shown(_))
                    && ownership.is_in_atomic_list(&suspect.path);
                if may_be_default || is_foreign(&suspect) {
                    suspects.push(suspect);
                }
            }
        }
        Self { facts: LiveFacts::of_kind(kind, live), suspects }
    }
}

/// Controllers label and annotate everything, and Git hardly ever sets the same keys.
fn is_foreign(suspect: &Difference) -> bool {
    match suspect.role() {
        Some(Manager::Person) => !suspect.path.keys().any(|key| key == names::RESTARTED_AT),
        Some(Manager::Controller) => !suspect.path.starts_with(&["metadata"]),
        Some(Manager::ArgoCd) | None => false,
    }
}

fn is_compared(path: &Path) -> bool {
    let is_tag = path.starts_with(&["metadata", "labels"]) || path.starts_with(&["metadata", "annotations"]);
    is_tag || !["metadata", "status", "apiVersion", "operation"].iter().any(|key| path.starts_with(&[key]))
}

/// Whether Argo CD would count the leaf. It leaves alone what Git never set, and normalises built-in kinds.
fn would_show(leaf: &Leaf<'_>, is_built_in: bool, ownership: &Ownership<'_>) -> bool {
    match (leaf.wanted, leaf.live) {
        (None, _) => !leaf.path.is_in_list() && ownership.is_in_atomic_list(&leaf.path),
        (Some(wanted), None) if is_empty(wanted) => !is_built_in && !leaf.path.starts_with(&["metadata"]),
        _ => !is_built_in || leaf.relation != Relation::Respelt,
    }
}

/// The manifest that client-side apply recorded.
pub(super) struct Applied {
    pub(super) manifest: Value,
    /// `kubectl edit` and `kubectl apply` rewrite the record, which then no longer says what Git had.
    pub(super) is_argo_cds: bool,
}

pub(super) fn last_applied(live: &Value, ownership: &Ownership<'_>) -> Option<Applied> {
    let mut entries = live["metadata"]["managedFields"].as_array().into_iter().flatten();
    if entries.any(|entry| entry["manager"] == argo_model::tracking::FIELD_MANAGER && entry["operation"] == "Apply") {
        // Any record dates from before the switch to server-side apply.
        return None;
    }
    let path = Path::of_keys(&["metadata", "annotations", LAST_APPLIED]);
    let mut manifest: Value = serde_json::from_str(path.find(live)?.as_str()?).ok().filter(Value::is_object)?;
    if live["kind"] == "Secret" {
        encode_string_data(&mut manifest);
    }
    Some(Applied { manifest, is_argo_cds: ownership.owners(&path).iter().all(|it| it.role() == Manager::ArgoCd) })
}

/// Does to a Secret's `stringData` what the API server does.
fn encode_string_data(secret: &mut Value) -> Option<()> {
    let fields = secret.as_object_mut()?;
    let Value::Object(plain) = fields.remove("stringData")? else { return None };
    let mut data = fields.remove("data").and_then(|data| data.as_object().cloned()).unwrap_or_default();
    for (key, value) in plain {
        data.insert(key, BASE64_STANDARD.encode(value.as_str().unwrap_or_default()).into());
    }
    fields.insert("data".into(), data.into());
    Some(())
}
