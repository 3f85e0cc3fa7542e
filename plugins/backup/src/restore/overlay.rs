//! What laying a saved object over a live one would change.
//!
//! A `spec` is replaced whole. Keys, labels, annotations and finalizers are merged, so that what was added since the
//! backup stays. Status is never touched.

use std::collections::BTreeSet;

use argo_model::diff::pointer;
use argo_model::{names, redact, tracking};
use argo_plan::Change;
use argocd::SpecDifference;
use serde_json::{Map, Value, json};

use crate::state::{Entry, StateKind};

/// These say who manages the object now. An old value would make Helm or a parent app disown it.
const BOOKKEEPING: [&str; 11] = [
    names::LAST_APPLIED,
    names::HELM_RELEASE_NAME,
    names::HELM_RELEASE_NAMESPACE,
    names::TRACKING_ID,
    names::DELETION_APPROVED,
    tracking::DEFAULT_LABEL,
    tracking::INSTALLATION_ID,
    names::MANAGED_BY,
    names::VERSION_LABEL,
    names::HELM_CHART,
    "notified.notifications.argoproj.io",
];
/// What old charts stamp on their objects, always with `heritage`. Without it, `release: canary` is the user's own.
const OLD_CHART_LABELS: [&str; 3] = ["chart", "heritage", "release"];

/// The outcome of a comparison.
#[derive(Default)]
pub(crate) struct Overlay {
    /// The fields to write. Their values may be secret.
    pub edits: Vec<Change>,
    /// The same changes in words, without any secret: `spec.project: b -> a`, from live to saved.
    pub changes: Vec<String>,
    /// The keys that only the live ConfigMap or Secret has, and that stay.
    pub kept_keys: Vec<String>,
    /// The labels and annotations that only the live object has, and that stay: `label env`.
    pub kept_marks: Vec<String>,
}

impl Overlay {
    /// With `prune`, the keys that only `live` has are removed.
    pub(crate) fn of(live: &Entry, saved: &Entry, prune: bool) -> Self {
        let mut overlay = Self::default();
        if saved.kind.holds_keys() {
            overlay.keys(live, saved, "data", prune);
            overlay.keys(live, saved, "binaryData", prune);
            overlay.secret_type(live, saved);
        } else {
            let [old, new] = [live, saved].map(|entry| Value::Object(entry.field("spec")));
            overlay.spec(old, new);
        }
        overlay.metadata(live, saved);
        overlay
    }

    fn edit(&mut self, path: &[&str], old: Option<&Value>, new: Option<&Value>) {
        self.edits.push(Change::replace(pointer(path), old.cloned(), new.cloned()));
    }

    fn keys(&mut self, live: &Entry, saved: &Entry, field: &str, prune: bool) {
        let (old, new): (Map<_, _>, Map<_, _>) = (live.field(field), saved.field(field));
        for key in union(&old, &new) {
            let (old, new) = (old.get(key), new.get(key));
            if new.is_none() && !prune {
                self.kept_keys.push(key.to_owned());
            } else if old != new {
                let kind = if saved.kind == StateKind::ConfigMap { "ConfigMap" } else { "Secret" };
                self.changes.push(describe(&format!("key {key}"), kind, &[field, key], old, new));
                self.edit(&[field, key], old, new);
            }
        }
    }

    /// The server will refuse this change, which is better than calling the Secret restored.
    fn secret_type(&mut self, live: &Entry, saved: &Entry) {
        let [old, new] =
            [live, saved].map(|entry| json!(entry.field::<Option<String>>("type").unwrap_or("Opaque".into())));
        if old != new {
            self.changes.push(describe("type", "Secret", &["type"], Some(&old), Some(&new)));
            self.edit(&["type"], Some(&old), Some(&new));
        }
    }

    fn spec(&mut self, old: Value, new: Value) {
        let differences = argocd::spec_differences(&old, &new);
        for SpecDifference { path, sides: [old, new] } in &differences {
            self.changes.push(describe(
                &path.to_string(),
                "",
                &Vec::from_iter(path.keys()),
                old.as_ref(),
                new.as_ref(),
            ));
        }
        for field in BTreeSet::from_iter(differences.iter().filter_map(|difference| difference.path.keys().nth(1))) {
            self.edit(&["spec", field], old.get(field), new.get(field));
        }
    }

    fn metadata(&mut self, live: &Entry, saved: &Entry) {
        let (old, new) = (&live.metadata, &saved.metadata);
        let is_from_old_chart = [old, new].iter().any(|metadata| metadata.labels.contains_key("heritage"));
        let is_bookkeeping =
            |key: &str| BOOKKEEPING.contains(&key) || (is_from_old_chart && OLD_CHART_LABELS.contains(&key));
        for (noun, field, old, new) in [
            ("label", "labels", &old.labels, &new.labels),
            ("annotation", "annotations", &old.annotations, &new.annotations),
        ] {
            let added = old.keys().filter(|key| !new.contains_key(*key) && !is_bookkeeping(key));
            self.kept_marks.extend(added.map(|key| format!("{noun} {key}")));
            for (key, value) in new.iter().filter(|(key, _)| !is_bookkeeping(key)) {
                let (old, new) = (old.get(key).map(|value| json!(value)), json!(value));
                if old.as_ref() != Some(&new) {
                    self.changes.push(describe(
                        &format!("{noun} {key}"),
                        "",
                        &["metadata", field, key],
                        old.as_ref(),
                        Some(&new),
                    ));
                    self.edit(&["metadata", field, key], old.as_ref(), Some(&new));
                }
            }
        }
        // The controller adds and removes the hook finalizers itself, and one cascade finalizer is enough.
        let has_cascade = old.finalizers.iter().any(|finalizer| names::is_cascade_finalizer(finalizer));
        let is_wanted = |finalizer: &&String| {
            let is_cascade = names::is_cascade_finalizer(finalizer);
            let is_redundant = if is_cascade { has_cascade } else { names::is_argocd_finalizer(finalizer) };
            !is_redundant && !old.finalizers.contains(finalizer)
        };
        let missing: Vec<&String> = new.finalizers.iter().filter(is_wanted).collect();
        if !missing.is_empty() {
            self.changes.extend(missing.iter().map(|finalizer| format!("finalizer {finalizer}: added")));
            let all = json!(old.finalizers.iter().chain(missing).collect::<Vec<_>>());
            let old = (!old.finalizers.is_empty()).then(|| json!(old.finalizers));
            self.edit(&["metadata", "finalizers"], old.as_ref(), Some(&all));
        }
    }
}

fn union<'a>(old: &'a Map<String, Value>, new: &'a Map<String, Value>) -> BTreeSet<&'a str> {
    old.keys().chain(new.keys()).map(String::as_str).collect()
}

/// `keys` lead to the field in an object of this kind.
fn describe(what: &str, kind: &str, keys: &[&str], old: Option<&Value>, new: Option<&Value>) -> String {
    let show = |value: Option<&Value>| match value.map(|value| redact::field(kind, keys, value)) {
        None => Some("(not set)".to_owned()),
        Some(None | Some(Value::Object(_) | Value::Array(_))) => None,
        Some(Some(Value::String(text))) if !text.is_empty() => Some(text),
        Some(Some(other)) => Some(other.to_string()),
    };
    if let Some((old, new)) = show(old).zip(show(new)).filter(|(old, new)| old != new) {
        return format!("{what}: {old} -> {new}");
    }
    match (old, new) {
        (None, _) => format!("{what}: added"),
        (_, None) => format!("{what}: removed"),
        _ => format!("{what}: changed"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn overlay(kind: &str, live: &str, saved: &str, prune: bool) -> Overlay {
        let entry = |rest: &str| {
            let metadata = if rest.starts_with("metadata") { "" } else { "metadata: {name: x}, " };
            Entry::from_yaml(&format!("{{kind: {kind}, {metadata}{rest}}}"))
        };
        Overlay::of(&entry(live), &entry(saved), prune)
    }

    #[test]
    fn keys_added_since_stay_unless_pruned_and_no_value_is_shown() {
        let (live, saved) = ("stringData: {a: hunter1, new: hunter2}", "stringData: {a: hunter3, b: 'true'}");
        let kept = overlay("Secret", live, saved, false);
        assert_eq!(kept.changes, ["key a: changed", "key b: added"]);
        assert_eq!(kept.kept_keys, ["new"]);
        assert_eq!(overlay("Secret", live, saved, true).changes.last().unwrap(), "key new: removed");
    }

    #[test]
    fn only_harmless_settings_are_shown() {
        let live = "data: {admin.enabled: 'true', oidc.config: hunter1}";
        let saved = "data: {admin.enabled: 'false', oidc.config: hunter2, application.namespaces: team-*}";
        let expected = [
            "key admin.enabled: true -> false",
            "key application.namespaces: (not set) -> team-*",
            "key oidc.config: changed",
        ];
        assert_eq!(overlay("ConfigMap", live, saved, false).changes, expected);
    }

    #[test]
    fn a_spec_is_described_by_field_without_helm_values() {
        let live = "spec: {project: p, info: [], syncPolicy: {}, source: {targetRevision: v2, repoURL: 'https://a:hunter1@git.test/r', helm: {valuesObject: {path: hunter2}}}}";
        let saved = "spec: {project: p, syncPolicy: {automated: {}}, source: {targetRevision: v1, repoURL: 'https://a:hunter3@git.test/r', helm: {valuesObject: {path: hunter4}}}}";
        let overlay = overlay("Application", live, saved, false);
        let expected = [
            "spec.source.helm.valuesObject: changed",
            "spec.source.repoURL: changed",
            "spec.source.targetRevision: v2 -> v1",
            "spec.syncPolicy.automated: added",
        ];
        assert_eq!(overlay.changes, expected);
        assert_eq!(overlay.edits.len(), 2);
        assert_eq!(overlay.edits[1], Change::replace("/spec/syncPolicy", json!({}), json!({"automated": {}})));
    }

    #[test]
    fn a_release_label_is_restored_unless_a_chart_set_it() {
        let saved = "metadata: {name: x, labels: {release: stable}}";
        let own = overlay("Secret", "metadata: {name: x, labels: {release: canary, env: prod}}", saved, false);
        assert_eq!(own.changes, ["label release: canary -> stable"]);
        assert_eq!(own.kept_marks, ["label env"]);
        let charts = overlay("Secret", "metadata: {name: x, labels: {release: new, heritage: Helm}}", saved, false);
        assert!(charts.edits.is_empty() && charts.kept_marks.is_empty());
    }

    #[test]
    fn the_present_owner_and_finalizers_are_left_alone() {
        let live = "metadata: {name: x, annotations: {meta.helm.sh/release-name: new}, finalizers: [a.test/b]}";
        let saved = "metadata: {name: x, annotations: {meta.helm.sh/release-name: old}, labels: {helm.sh/chart: old}, finalizers: [resources-finalizer.argocd.argoproj.io, post-delete-finalizer.argocd.argoproj.io]}";
        let expected = Change::replace("/metadata/finalizers", ["a.test/b"], ["a.test/b", names::RESOURCES_FINALIZER]);
        assert_eq!(overlay("Application", live, saved, false).edits, [expected]);
    }
}
