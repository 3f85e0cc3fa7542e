//! A release's identity, and the three marks by which Helm knows its objects.

use std::fmt;

use argo_model::names::MANAGED_BY;
use argo_model::text::shell_quote;
use argo_model::{Meta, names};

/// Where charts put their release's name: today's convention, then Helm 2's.
pub(crate) const RELEASE_LABELS: [&str; 2] = [names::INSTANCE_LABEL, "release"];
const LONGEST_NAME: usize = 53;

/// Two releases of one name in different namespaces are different releases.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Release<'a> {
    pub(crate) name: &'a str,
    pub(crate) namespace: &'a str,
}

/// A label or an annotation that Helm requires.
#[derive(Clone, Copy)]
pub(crate) struct Mark<'a> {
    /// `labels` or `annotations`.
    pub(crate) map: &'static str,
    pub(crate) key: &'static str,
    pub(crate) wanted: &'a str,
    pub(crate) found: Option<&'a str>,
}

impl<'a> Release<'a> {
    /// The release that an object's annotations name. One that gives no namespace is taken to be in `namespace`.
    pub(crate) fn named_by(meta: &'a Meta, namespace: &'a str) -> Option<Self> {
        let annotation = |key| meta.annotation(key).filter(|value| !value.is_empty());
        let namespace = annotation(names::HELM_RELEASE_NAMESPACE).unwrap_or(namespace);
        Some(Self { name: annotation(names::HELM_RELEASE_NAME)?, namespace })
    }

    /// The marks that an object lacks, or has with another value.
    pub(crate) fn missing_marks(self, meta: &'a Meta) -> Vec<Mark<'a>> {
        let annotation = |key, wanted| Mark { map: "annotations", key, wanted, found: meta.annotation(key) };
        let marks = [
            Mark { map: "labels", key: MANAGED_BY, wanted: "Helm", found: meta.label(MANAGED_BY) },
            annotation(names::HELM_RELEASE_NAME, self.name),
            annotation(names::HELM_RELEASE_NAMESPACE, self.namespace),
        ];
        marks.into_iter().filter(|mark| mark.found != Some(mark.wanted)).collect()
    }

    /// The other release that an object's labels name. Some charts add to the name, as in `NAME-NAMESPACE`.
    pub(crate) fn other_in_labels(self, meta: &Meta) -> Option<&str> {
        let labelled = RELEASE_LABELS.iter().find_map(|key| meta.label(key))?;
        (labelled != self.name && labelled != format!("{}-{}", self.name, self.namespace)).then_some(labelled)
    }

    /// A Helm command on this release, aimed at the kubeconfig context that was read.
    pub(crate) fn helm(self, verb: &str, arguments: &str, context: &str) -> String {
        let (name, namespace) = (shell_quote(self.name), shell_quote(self.namespace));
        let aim = if context.is_empty() { String::new() } else { format!(" --kube-context {}", shell_quote(context)) };
        format!("helm {verb} {name} {arguments} -n {namespace}{aim}")
    }
}

impl fmt::Display for Release<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.namespace, self.name)
    }
}

/// Accepts what Helm accepts, so that no object is handed to a release that cannot exist.
pub(crate) fn parse_name(name: &str) -> Result<String, &'static str> {
    let is_word = |word: &str| {
        let is_allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
        !word.is_empty() && word.chars().all(is_allowed) && !word.starts_with('-') && !word.ends_with('-')
    };
    if name.len() <= LONGEST_NAME && name.split('.').all(is_word) {
        Ok(name.to_owned())
    } else {
        Err("a release's name is up to 53 lower-case letters, digits, dashes and dots; give its namespace with -n")
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_name_is_one_that_helm_accepts() {
        assert_eq!(parse_name("argo-cd.2").as_deref(), Ok("argo-cd.2"));
        for name in ["", "Argo", "argocd/argocd", "a,b", "-a", "a..b", &"a".repeat(54)] {
            assert!(parse_name(name).is_err(), "{name}");
        }
    }

    #[test]
    fn the_same_name_in_another_namespace_is_a_wrong_mark() {
        let meta: Meta = serde_json::from_value(json!({
            "labels": {MANAGED_BY: "Helm"},
            "annotations": {names::HELM_RELEASE_NAME: "shop", names::HELM_RELEASE_NAMESPACE: "staging"},
        }))
        .unwrap();
        let missing = |namespace| Release { name: "shop", namespace }.missing_marks(&meta);
        assert!(missing("staging").is_empty());
        assert_eq!(missing("prod").iter().map(|mark| mark.found).collect::<Vec<_>>(), [Some("staging")]);
    }
}
