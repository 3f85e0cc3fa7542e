//! How a live object differs from what a Helm release's manifest sets.
//!
//! Only what the manifest sets is compared, so defaults and other tools' additions are no drift. Containers are the
//! exception: Helm keeps one that was added by hand, and nobody can tell from the values that it is there.

use argo_model::quantity::Quantity;
use argo_model::{names, redact};
use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// One difference. It holds a value only where that cannot be a secret.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "change", rename_all = "kebab-case")]
pub enum Difference {
    /// Both set the field, to different values.
    Changed {
        /// Field names, and `[KEY]` for an item of a list.
        path: Vec<String>,
        /// The manifest's value.
        recorded: Option<String>,
        /// The live value.
        live: Option<String>,
    },
    /// Only the manifest sets the field.
    Removed {
        /// Field names, and `[KEY]` for an item of a list.
        path: Vec<String>,
        /// The manifest's value.
        recorded: Option<String>,
    },
    /// Only the live object has the container.
    ContainerAdded {
        /// Its name.
        name: String,
    },
    /// Only the manifest has the container.
    ContainerRemoved {
        /// Its name.
        name: String,
    },
}

/// A difference's path as people write it: `spec.containers[web].image`.
pub fn field_name(path: &[String]) -> String {
    path.join(".").replace(".[", "[")
}

/// Fields that Helm or `kubectl rollout restart` write over whatever the manifest says.
const STAMPS: &[&str] = &[names::MANAGED_BY, names::RESTARTED_AT];

/// Lists that the cluster fills in when a manifest leaves them empty.
const FILLED_IN: &[&str] =
    &["clusterIPs", "conversionReviewVersions", "finalizers", "ipFamilies", "policyTypes", "rules"];

/// Compares an object of a manifest with its live namesake.
pub fn differences(recorded: &Value, live: &Value) -> Vec<Difference> {
    let kind = recorded["kind"].as_str().unwrap_or_default();
    let mut comparison = Comparison { kind, path: Vec::new(), found: Vec::new() };
    comparison.compare(&as_stored(recorded), &as_stored(live));
    comparison.found
}

/// The fields worth comparing, in the form in which the API server keeps them.
fn as_stored(object: &Value) -> Value {
    let mut fields = object.as_object().cloned().unwrap_or_default();
    fields.retain(|key, _| !matches!(key.as_str(), "apiVersion" | "kind" | "status"));
    let metadata = &object["metadata"];
    fields.insert("metadata".into(), json!({"labels": metadata["labels"], "annotations": metadata["annotations"]}));
    if let Some(Value::Object(plain)) = fields.remove("stringData") {
        let mut data = object["data"].as_object().cloned().unwrap_or_default();
        data.extend(
            plain
                .into_iter()
                .map(|(key, text)| (key, BASE64_STANDARD.encode(text.as_str().unwrap_or_default()).into())),
        );
        fields.insert("data".into(), data.into());
    }
    fields.into()
}

struct Comparison<'a> {
    kind: &'a str,
    /// Field names, and `[KEY]` for an item of a list.
    path: Vec<String>,
    found: Vec<Difference>,
}

impl Comparison<'_> {
    fn compare(&mut self, recorded: &Value, live: &Value) {
        match (recorded, live) {
            (Value::Null, _) => {}
            (Value::Object(fields), _) => {
                for (key, field) in fields.iter().filter(|(key, _)| !STAMPS.contains(&key.as_str())) {
                    self.descend(key.clone(), field, &live[key]);
                }
            }
            (Value::Array(items), _) => self.compare_lists(items, live.as_array().map_or(&[], Vec::as_slice)),
            // The API server drops an empty value, or puts its default there. In data, empty is a value.
            (_, Value::Null) if is_zero(recorded) => {}
            (Value::String(text), _) if text.is_empty() && !self.is_in("data") => {}
            (_, Value::Null) => self.removed(recorded),
            _ if recorded == live || (self.is_quantity() && Quantity::same(recorded, live)) => {}
            _ if recorded == 0 && self.path.iter().any(|field| field.ends_with("Probe") || field == "nodePort") => {}
            _ => self.changed(recorded, live),
        }
    }

    fn compare_lists(&mut self, recorded: &[Value], live: &[Value]) {
        let field = self.path.last().cloned().unwrap_or_default();
        let Some(key) = merge_key(&field, recorded.first().or(live.first())) else {
            // Without a key a list is one value: an upgrade replaces it whole.
            let is_same = recorded.len() == live.len() && recorded.iter().zip(live).all(|(a, b)| self.agree(a, b));
            if !(is_same || recorded.is_empty() && FILLED_IN.contains(&field.as_str())) {
                if live.is_empty() { self.removed(&Value::Null) } else { self.changed(&Value::Null, &Value::Null) }
            }
            return;
        };
        let is_containers = matches!(field.as_str(), "containers" | "initContainers");
        // Of two items with one key, such as a variable set twice, the API server may keep either.
        let is_repeated = |item: &Value| recorded.iter().filter(|other| other[key] == item[key]).count() > 1;
        for item in recorded.iter().filter(|item| !is_repeated(item)) {
            let name = plain(&item[key]);
            match live.iter().find(|other| other[key] == item[key]) {
                Some(namesake) => self.descend(format!("[{name}]"), item, namesake),
                None if is_containers => self.found.push(Difference::ContainerRemoved { name }),
                None => {
                    let path = [self.path.as_slice(), &[format!("[{name}]")]].concat();
                    self.found.push(Difference::Removed { path, recorded: None });
                }
            }
        }
        if is_containers {
            let added = live.iter().filter(|item| recorded.iter().all(|other| other[key] != item[key]));
            self.found.extend(added.map(|item| Difference::ContainerAdded { name: plain(&item[key]) }));
        }
    }

    fn descend(&mut self, step: String, recorded: &Value, live: &Value) {
        self.path.push(step);
        // A chart leaves out an empty list of init containers, yet one added by hand still counts.
        if recorded.get("containers").is_some() && recorded["initContainers"].is_null() {
            self.descend("initContainers".into(), &json!([]), &live["initContainers"]);
        }
        self.compare(recorded, live);
        self.path.pop();
    }

    fn agree(&self, recorded: &Value, live: &Value) -> bool {
        let mut inner =
            Comparison { kind: self.kind, path: [self.path.as_slice(), &["[]".into()]].concat(), found: Vec::new() };
        inner.compare(recorded, live);
        inner.found.is_empty()
    }

    fn changed(&mut self, recorded: &Value, live: &Value) {
        self.found.push(Difference::Changed {
            path: self.path.clone(),
            recorded: self.shown(recorded),
            live: self.shown(live),
        });
    }

    fn removed(&mut self, recorded: &Value) {
        self.found.push(Difference::Removed { path: self.path.clone(), recorded: self.shown(recorded) });
    }

    fn shown(&self, value: &Value) -> Option<String> {
        let keys: Vec<&str> = self.path.iter().map(String::as_str).filter(|step| !step.starts_with('[')).collect();
        let shown = redact::field(self.kind, &keys, value).filter(|shown| !shown.is_null())?;
        Some(if shown == "" || self.is_in("data") { shown.to_string() } else { plain(&shown) })
    }

    fn is_in(&self, field: &str) -> bool {
        self.path.iter().any(|step| step == field)
    }

    fn is_quantity(&self) -> bool {
        ["resources", "sizeLimit", "divisor", "averageValue"].iter().any(|field| self.is_in(field))
    }
}

/// The field by which Kubernetes matches the items of a list, if it does.
fn merge_key(list: &str, item: Option<&Value>) -> Option<&'static str> {
    let candidates: &[&str] = match list {
        "containers" | "env" | "imagePullSecrets" | "initContainers" | "secrets" | "volumes" => &["name"],
        "volumeMounts" => &["mountPath"],
        "ports" => &["containerPort", "port"],
        _ => &[],
    };
    candidates.iter().copied().find(|key| item.is_some_and(|item| item.get(key).is_some()))
}

fn is_zero(value: &Value) -> bool {
    value == "" || value == 0 || value == false
}

fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn deployment(containers: Value) -> Value {
        json!({"kind": "Deployment", "spec": {"template": {"spec": {"containers": containers}}}})
    }

    #[test]
    fn defaults_order_and_notation_are_no_drift() {
        let recorded = deployment(json!([{
            "name": "a", "args": [], "tty": false, "imagePullPolicy": "", "resources": {"limits": {"cpu": "1000m", "memory": 1024}},
            "env": [{"name": "A", "value": ""}, {"name": "B", "value": "b"}], "ports": [{"containerPort": 1}],
        }]));
        let live = deployment(json!([{
            "name": "a", "imagePullPolicy": "Always", "resources": {"limits": {"cpu": "1", "memory": "1Ki"}},
            "env": [{"name": "B", "value": "b"}, {"name": "C"}, {"name": "A"}], "ports": [{"containerPort": 1, "protocol": "TCP"}],
        }]));
        assert_eq!(differences(&recorded, &live), []);
    }

    #[test]
    fn a_container_on_one_side_only_is_drift() {
        let mut live = deployment(json!([{"name": "b"}]));
        live["spec"]["template"]["spec"]["initContainers"] = json!([{"name": "c"}]);
        let added = |name: &str| Difference::ContainerAdded { name: name.into() };
        let expected = [added("c"), Difference::ContainerRemoved { name: "a".into() }, added("b")];
        assert_eq!(differences(&deployment(json!([{"name": "a"}])), &live), expected);
    }

    #[test]
    fn a_difference_never_holds_a_value_that_may_be_secret() {
        let objects = |word: &str| {
            [
                deployment(json!([{"name": "a", "args": [word], "env": [{"name": "type", "value": word}]}])),
                json!({"kind": "Secret", "stringData": {"type": word}}),
                json!({"kind": "ConfigMap", "data": {"oidc.config": word}}),
                json!({"kind": "Service", "metadata": {"annotations": {"type": word}}}),
            ]
        };
        for (recorded, live) in objects("hunter2").iter().zip(objects("hunter3")) {
            let found = format!("{:?}", differences(recorded, &live));
            assert!(found.contains("Changed") && !found.contains("Some"), "{found}");
        }
    }

    #[test]
    fn an_empty_list_overwrites_unless_the_cluster_fills_it_in() {
        let service = |items: Value| json!({"kind": "Service", "spec": {"clusterIPs": items, "externalIPs": items}});
        let path = vec!["spec".into(), "externalIPs".into()];
        let found = differences(&service(json!([])), &service(json!(["10.0.0.1"])));
        assert_eq!(found, [Difference::Changed { path, recorded: None, live: None }]);
    }

    #[test]
    fn string_data_equals_its_encoding() {
        let recorded = json!({"kind": "Secret", "stringData": {"a": "b"}});
        assert_eq!(differences(&recorded, &json!({"kind": "Secret", "data": {"a": "Yg=="}})), []);
    }
}
