//! The `selector` beside a generator, which drops items by their parameters.

use serde_json::Value;

use crate::fields::Place;
use crate::template::Parameters;

#[derive(Clone, Debug)]
pub(crate) struct Requirement {
    pub(crate) key: String,
    /// Empty when any value will do.
    values: Vec<String>,
    is_negated: bool,
}

impl Requirement {
    fn admits(&self, item: &Parameters) -> bool {
        item.get(&self.key).is_some_and(|value| self.values.is_empty() || self.values.contains(value))
            != self.is_negated
    }

    /// Whether Argo CD may add this parameter to an item itself, where it would not be seen here.
    fn may_be_added(&self) -> bool {
        self.key.starts_with("values.") || self.key.split(['.', '[']).any(|part| part == "path")
    }
}

pub(crate) fn requirements(generator: &Place<'_>) -> Vec<Requirement> {
    let selector = generator.get("selector");
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let labels = selector.get("matchLabels").value.as_object().into_iter().flatten();
    let labels =
        labels.map(|(key, value)| Requirement { key: key.clone(), values: vec![text(value)], is_negated: false });
    let expressions = selector.get("matchExpressions").items().into_iter().map(|expression| Requirement {
        key: expression.text("key").to_owned(),
        values: expression.get("values").items().iter().map(|item| text(item.value)).collect(),
        is_negated: matches!(expression.text("operator"), "NotIn" | "DoesNotExist"),
    });
    labels.chain(expressions).collect()
}

/// The items that pass. A matrix's requirement is `inherited`, and may be about its other generator's parameters.
pub(crate) fn apply(mut items: Vec<Parameters>, own: &[Requirement], inherited: &[Requirement]) -> Vec<Parameters> {
    let is_seen = |requirement: &Requirement| items.iter().any(|item| item.contains_key(&requirement.key));
    let own = own.iter().filter(|requirement| is_seen(requirement) || !requirement.may_be_added());
    let in_force: Vec<&Requirement> = own.chain(inherited.iter().filter(|requirement| is_seen(requirement))).collect();
    items.retain(|item| in_force.iter().all(|requirement| requirement.admits(item)));
    items
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// How many of a live item, a retired one and an unmarked one pass, as the generator's own and as inherited.
    fn passing(selector: Value) -> [usize; 2] {
        let marked = |value: &str| Parameters::from([("live".to_owned(), value.to_owned())]);
        let items = || vec![marked("yes"), marked("no"), Parameters::new()];
        let required = requirements(&Place::spec(&json!({"selector": selector})));
        [apply(items(), &required, &[]).len(), apply(items(), &[], &required).len()]
    }

    #[test]
    fn every_operator_selects_as_kubernetes_does() {
        assert_eq!(passing(json!({"matchLabels": {"live": "yes"}})), [1, 1]);
        for (operator, values, count) in [
            ("In", json!(["no"]), 1),
            ("NotIn", json!(["no"]), 2),
            ("Exists", json!([]), 2),
            ("DoesNotExist", json!([]), 1),
        ] {
            let selector = json!({"matchExpressions": [{"key": "live", "operator": operator, "values": values}]});
            assert_eq!(passing(selector), [count; 2], "{operator}");
        }
    }

    #[test]
    fn a_parameter_that_may_come_from_elsewhere_drops_nothing() {
        assert_eq!(passing(json!({"matchLabels": {"stage": "dev"}})), [0, 3]);
        assert_eq!(passing(json!({"matchLabels": {"values.stage": "dev"}})), [3, 3]);
    }
}
