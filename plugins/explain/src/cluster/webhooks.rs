//! Which mutating webhooks see an object when it is applied.

use std::collections::BTreeMap;

use argo_model::{Kind, Meta, kinds, view};
use serde::{Deserialize, Serialize};

type Labels = BTreeMap<String, String>;

/// A MutatingWebhookConfiguration.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Webhooks {
    metadata: Meta,
    webhooks: Vec<Webhook>,
}

view!(Webhooks, "explain-webhooks", kinds::MUTATING_WEBHOOKS);

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Webhook {
    rules: Vec<Rule>,
    namespace_selector: LabelSelector,
    object_selector: LabelSelector,
}

/// Versions are left out: by default the API server converts a request to one that the webhook takes.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Rule {
    api_groups: Vec<String>,
    resources: Vec<String>,
    operations: Vec<String>,
    scope: String,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct LabelSelector {
    match_labels: Labels,
    match_expressions: Vec<Expression>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct Expression {
    key: String,
    operator: String,
    values: Vec<String>,
}

/// An object on its way into the cluster.
pub(crate) struct Admission<'a> {
    pub(crate) kind: &'a Kind,
    pub(crate) labels: &'a Labels,
    /// `None` for a cluster-scoped object or an unreadable namespace, which no selector rules out.
    pub(crate) namespace_labels: Option<&'a Labels>,
}

impl Webhooks {
    /// Whether rules and selectors let a webhook see the object. CEL `matchConditions` are taken to pass.
    pub(crate) fn intercepts(&self, admission: &Admission<'_>) -> bool {
        self.webhooks.iter().any(|webhook| {
            webhook.rules.iter().any(|rule| rule.takes(admission.kind))
                && webhook.object_selector.matches(admission.labels)
                && admission.namespace_labels.is_none_or(|labels| webhook.namespace_selector.matches(labels))
        })
    }
}

impl Rule {
    fn takes(&self, kind: &Kind) -> bool {
        let has = |list: &[String], wanted: &[&str]| list.iter().any(|item| item == "*" || wanted.contains(&&**item));
        has(&self.api_groups, &[&kind.group])
            && has(&self.resources, &[&kind.plural, "*/*"])
            && has(&self.operations, &["CREATE", "UPDATE"])
            && self.scope != if kind.namespaced { "Cluster" } else { "Namespaced" }
    }
}

impl LabelSelector {
    fn matches(&self, labels: &Labels) -> bool {
        let holds = |Expression { key, operator, values }: &Expression| match operator.as_str() {
            "In" => labels.get(key).is_some_and(|value| values.contains(value)),
            "NotIn" => labels.get(key).is_none_or(|value| !values.contains(value)),
            "Exists" => labels.contains_key(key),
            _ => !labels.contains_key(key),
        };
        self.match_labels.iter().all(|(key, value)| labels.get(key) == Some(value))
            && self.match_expressions.iter().all(holds)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn sees_a_pod(resource: &str, namespace_selector: Value) -> bool {
        let rules = json!([{"apiGroups": [""], "resources": [resource], "operations": ["CREATE"]}]);
        let webhooks = json!({"webhooks": [{"rules": rules, "namespaceSelector": namespace_selector}]});
        let labels = Labels::from([("team".to_owned(), "shop".to_owned())]);
        let admission = Admission { kind: &kinds::POD, labels: &Labels::new(), namespace_labels: Some(&labels) };
        serde_json::from_value::<Webhooks>(webhooks).unwrap().intercepts(&admission)
    }

    #[test]
    fn rules_and_selectors_must_both_match() {
        assert!(sees_a_pod("*", json!({"matchLabels": {"team": "shop"}})));
        assert!(!sees_a_pod("pods/exec", json!({})));
        assert!(!sees_a_pod(
            "pods",
            json!({"matchExpressions": [{"key": "team", "operator": "NotIn", "values": ["shop"]}]})
        ));
    }
}
