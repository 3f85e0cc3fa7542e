//! The fields whose values a diff shows. A hidden value costs the reader one `kubectl get`, and a leak costs a rotation.

use serde_json::Value;

use super::{annotations, is_secret_name, setting, url};

/// Everything below these is input to some program, whatever it is called.
const OPAQUE: &str = "args auth binaryData command credentials data elements encryptedData env extraArgs headers input parameters patch \
                      stringData values valuesObject";

const FIELDS: &str = "accessModes apiGroups chart clusterIP cpu effect ensure fieldPath finalizers group host hosts image \
                      jsonPointers memory mountPath operator path project regions repoURL resources revision schedule \
                      scheme server sourceNamespaces sourceRepos storage subPath syncOptions tag targetRevision verbs";

/// In lower case: how the names of references, choices and amounts end.
const ENDINGS: &str = "class duration interval kind level limit mode name namespace policy port protocol replicas seconds \
                       size strategy timeout type version";

/// Every field right inside these is a label, an amount or the name of a key.
const MAPS: &str = "capacity configMapKeyRef hard labels limits matchExpressions matchLabels nodeSelector requests \
                    secretKeyRef selector";

/// A larger number may be a PIN.
const LARGEST_COUNT: f64 = 999.0;

/// What a diff may show of the value under some keys of an object. `keys` leaves out the positions in lists.
pub fn field(kind: &str, keys: &[&str], value: &Value) -> Option<Value> {
    let below = |key: &str, value| field(kind, &[keys, &[key]].concat(), value);
    match (keys, value) {
        (_, Value::Object(fields)) => fields
            .iter()
            .map(|(key, it)| Some((key.clone(), below(key, it)?)))
            .collect::<Option<_>>()
            .map(Value::Object),
        (_, Value::Array(items)) => items.iter().map(|item| field(kind, keys, item)).collect(),
        (_, Value::Null) | (["type" | "immutable"] | ["metadata", "labels", _], _) => Some(value.clone()),
        _ if kind == "Secret" => None,
        (_, Value::String(text)) if text.is_empty() => Some(value.clone()),
        (["data", key], Value::String(text)) if kind == "ConfigMap" => setting(key, text).map(Value::from),
        ([.., "annotations", key], _) => annotations::value(key, value.as_str()?).map(Value::from),
        _ if is_input(keys) => None,
        (_, Value::String(text)) => {
            is_listed(keys).then(|| if is_url(keys, text) { url(text) } else { text.clone() }.into())
        }
        (_, Value::Number(number)) => {
            let is_count = number.as_f64().is_some_and(|it| it.abs() <= LARGEST_COUNT)
                && !keys.iter().any(|key| is_secret_name(key));
            (is_count || is_listed(keys)).then(|| value.clone())
        }
        (_, Value::Bool(_)) => Some(value.clone()),
    }
}

fn has(list: &str, key: &str) -> bool {
    list.split(' ').any(|listed| listed == key)
}

fn is_input(keys: &[&str]) -> bool {
    let Some(position) = keys.iter().position(|key| has(OPAQUE, key)) else { return false };
    // What names a variable, or points to where its value is kept, is no input. Nor is what a selector compares with.
    let is_reference = matches!(
        keys.split_at(position).1,
        ["env", "valueFrom", ..]
            | ["env" | "parameters", "name"]
            | ["data", "remoteRef", ..]
            | ["auth" | "credentials", .., "secretName"]
            | ["auth" | "credentials", .., "secretRef" | "secretKeyRef", _]
    );
    !is_reference && !keys.contains(&"matchExpressions")
}

fn is_listed(keys: &[&str]) -> bool {
    let Some((last, above)) = keys.split_last() else { return false };
    let lower = last.to_ascii_lowercase();
    let is_named = has(FIELDS, last) || ENDINGS.split(' ').any(|ending| lower.ends_with(ending)) && lower != "username";
    is_named || above.last().is_some_and(|map| has(MAPS, map))
}

/// The digest of an image is no host.
fn is_url(keys: &[&str], text: &str) -> bool {
    text.contains("://") || keys.last() != Some(&"image")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_value_is_hidden_unless_its_field_is_listed() {
        for (kind, object) in [
            ("Secret", json!({"data": {"level": "aW5mbw=="}})),
            ("ConfigMap", json!({"data": {"greeting": "x"}})),
            ("Thing", json!({"spec": {"anything": "x"}})),
            ("Thing", json!({"spec": {"auth": {"name": "x"}}})),
            ("Thing", json!({"spec": {"pin": 1234}})),
            ("Thing", json!({"env": [{"name": "LEVEL", "value": "1"}]})),
            ("Thing", json!({"helm": {"valuesObject": {"image": "x"}}})),
            ("Thing", json!({"helm": {"valuesObject": {"on": true}}})),
            ("Thing", json!({"metadata": {"annotations": {"example.com/name": "x"}}})),
        ] {
            assert_eq!(field(kind, &[], &object), None, "{object}");
        }
    }

    #[test]
    fn ordinary_values_are_shown_and_urls_lose_their_credentials() {
        let plain = json!({"replicas": 3000, "image": "shop@sha256:ab", "secretName": "login", "suspend": true,
                           "env": [{"name": "POD", "valueFrom": {"fieldRef": {"apiVersion": "v1"}}}]});
        assert_eq!(field("Thing", &[], &plain), Some(plain));
        assert_eq!(
            field("Thing", &["repoURL"], &json!("https://a:b@git.test/r?c=d")),
            Some(json!("https://git.test/r"))
        );
    }
}
