//! How two specs of an app, a set or a project differ, in what Argo CD makes of them.

use argo_model::diff::{Path, differing};
use argo_model::redact;
use serde_json::{Map, Value, json};

/// These hold the user's own data. Each is one value, since its keys may say as much as its values.
const OPAQUE: [&str; 4] = ["elements", "input", "values", "valuesObject"];
/// In these, `false` and `""` are not the same as unset.
const VERBATIM: [&str; 5] = ["annotations", "enabled", "labels", "matchLabels", "string"];
/// The controllers drop or add these when they are empty. Any other empty map may be a switch, as `automated: {}` is.
const MERE_HOLDERS: [&str; 11] = [
    "annotations",
    "destination",
    "directory",
    "helm",
    "jsonnet",
    "kustomize",
    "labels",
    "metadata",
    "spec",
    "syncPolicy",
    "template",
];

/// One field on which two specs disagree.
pub struct SpecDifference {
    /// From the top of the object.
    pub path: Path,
    /// Each side's value in clear, or `None` if it is not set there.
    pub sides: [Option<Value>; 2],
}

impl SpecDifference {
    /// What may be shown of one side's value.
    pub fn shown(&self, value: &Value) -> Option<Value> {
        redact::field("", &Vec::from_iter(self.path.keys()), value)
    }
}

/// Every difference but those that the controller makes when it writes a spec back.
pub fn spec_differences(one: &Value, other: &Value) -> Vec<SpecDifference> {
    let [one, other] = [one, other].map(|spec| json!({"spec": meaning("", spec)}));
    let leaves = differing(&one, &other).into_iter();
    leaves.map(|leaf| SpecDifference { path: leaf.path, sides: [leaf.wanted.cloned(), leaf.live.cloned()] }).collect()
}

fn meaning(key: &str, value: &Value) -> Value {
    match value {
        Value::Object(fields) if fields.is_empty() && MERE_HOLDERS.contains(&key) => Value::Null,
        _ if VERBATIM.contains(&key) => value.clone(),
        Value::Array(items) if items.is_empty() => Value::Null,
        Value::Object(_) | Value::Array(_) if OPAQUE.contains(&key) => value.to_string().into(),
        Value::Object(fields) => {
            let set = fields.iter().map(|(key, it)| (key.clone(), meaning(key, it))).filter(|(_, it)| !it.is_null());
            let set: Map<_, _> = set.collect();
            if set.is_empty() && MERE_HOLDERS.contains(&key) { Value::Null } else { set.into() }
        }
        Value::Array(items) => {
            items.iter().map(|item| if item.is_object() { meaning("", item) } else { item.clone() }).collect()
        }
        _ if value == "" || value == false => Value::Null,
        _ => value.clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn paths(one: &Value, other: &Value) -> Vec<String> {
        spec_differences(one, other).iter().map(|difference| difference.path.to_string()).collect()
    }

    #[test]
    fn what_the_controller_drops_is_no_difference() {
        let written =
            json!({"info": [], "source": {"path": "", "helm": {}}, "syncPolicy": {"automated": {"prune": false}}});
        assert_eq!(paths(&written, &json!({"source": {}, "syncPolicy": {"automated": {}}})), [""; 0]);
    }

    #[test]
    fn nor_is_the_blank_template_that_the_set_controller_gives_a_generator() {
        let blank = json!({"metadata": {}, "spec": {"destination": {}, "project": ""}});
        let [written, stored] =
            [json!({}), json!({"template": blank})].map(|list| json!({"generators": [{"list": list}]}));
        assert_eq!(paths(&written, &stored), [""; 0]);
    }

    #[test]
    fn switches_and_the_users_own_data_count_even_when_blank() {
        let one =
            json!({"orphanedResources": {}, "helm": {"valuesObject": {"a": null}}, "automated": {"enabled": false}});
        let other = json!({"helm": {"valuesObject": {}}, "automated": {}});
        assert_eq!(paths(&one, &other), ["spec.automated.enabled", "spec.helm.valuesObject", "spec.orphanedResources"]);
    }
}
