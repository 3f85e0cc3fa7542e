//! Which Secrets and ConfigMaps an object needs in order to work.

use argo_model::json::walk;
use argo_model::workload::{Need, needs};
use argo_model::{ObjectRef, kinds};
use serde_json::Value;

use crate::state::{Entry, SETTINGS, StateKind};

/// Up to Argo CD 2.14, these settings could name Secrets as `passwordSecret: {name, key}` and the like.
const REPOSITORY_SETTINGS: [&str; 3] = ["repositories", "repository.credentials", "helm.repositories"];

/// The parts of a generator that hold the user's own data.
const GENERATOR_DATA: [&str; 5] = ["list", "template", "values", "input", "selector"];

/// One object's need of another.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Reference {
    pub target: ObjectRef,
    pub from: ObjectRef,
    /// Whether its absence is worth reporting.
    pub is_required: bool,
}

/// The references in a piece of Argo CD's state.
pub(crate) fn of_entry(entry: &Entry, home: &str) -> Vec<Reference> {
    let mut found = Finder { from: entry.reference(), references: Vec::new() };
    match entry.kind {
        StateKind::ConfigMap => {
            for (key, value) in entry.text_data() {
                found.in_setting(entry.name(), &key, &value);
            }
        }
        // Never required: were it a password that only looks like a reference, a report would give it away.
        StateKind::Secret => {
            for (_, value) in entry.text_data().iter().filter(|(key, _)| key.starts_with("webhook.")) {
                cited_secrets(value).for_each(|name| found.secret(name, false));
            }
        }
        StateKind::ApplicationSet => {
            let spec: Value = entry.field("spec");
            walk(&spec["generators"], &GENERATOR_DATA, &mut |field, value| found.in_generator(field, value, home));
        }
        StateKind::AppProject | StateKind::Application => {}
    }
    found.references
}

/// The references in a workload's Pod template: volumes, variables and image pull secrets, of sidecars too.
pub(crate) fn of_workload(workload: ObjectRef, pod_spec: &Value) -> Vec<Reference> {
    let mut found = Finder { from: workload, references: Vec::new() };
    for Need { kind, name, is_required } in needs(pod_spec).into_iter().filter(|it| it.kind != kinds::SERVICE_ACCOUNT) {
        found.add(kind.object(&found.from.namespace, name), is_required);
    }
    found.references
}

struct Finder {
    from: ObjectRef,
    references: Vec<Reference>,
}

impl Finder {
    fn add(&mut self, target: ObjectRef, is_required: bool) {
        // Anything else is a template, or not a name at all.
        if !target.name.is_empty() && target.name.chars().all(is_name_character) && !target.name.starts_with('.') {
            self.references.push(Reference { target, from: self.from.clone(), is_required });
        }
    }

    fn secret(&mut self, name: &str, is_required: bool) {
        self.add(kinds::SECRET.object(&self.from.namespace, name), is_required);
    }

    fn in_setting(&mut self, config_map: &str, key: &str, value: &str) {
        let is_settings = config_map == SETTINGS;
        // Elsewhere `$a:b` may be shell or Lua. The Secret is saved if there is one, and not missed otherwise.
        let is_resolved =
            (is_settings && !key.starts_with("resource.")) || key.starts_with("service.") || key == "token";
        for line in value.lines().filter(|line| !line.trim_start().starts_with('#')) {
            cited_secrets(line).for_each(|name| self.secret(name, is_resolved));
        }
        if is_settings && REPOSITORY_SETTINGS.contains(&key) {
            walk(&argo_files::parse_value(value).unwrap_or_default(), &[], &mut |field, selector| {
                if field.ends_with("Secret") {
                    self.secret(selector["name"].as_str().unwrap_or_default(), true);
                }
            });
        }
    }

    /// A generator's Secrets lie beside its ApplicationSet, and a plugin's ConfigMap in Argo CD's namespace.
    fn in_generator(&mut self, field: &str, value: &Value, home: &str) {
        let Some(name) = value.as_str().or(value["name"].as_str()) else { return };
        match field {
            "secretName" | "appSecretName" => self.secret(name, true),
            "configMapRef" => self.add(kinds::CONFIG_MAP.object(home, name), true),
            "configMapName" => self.add(kinds::CONFIG_MAP.object(&self.from.namespace, name), true),
            _ => {}
        }
    }
}

/// The names in each `$name:key`. A plain `$key` is in `argocd-secret`, which is always saved.
fn cited_secrets(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c.is_whitespace() || "\"',[]{}".contains(c)).filter_map(|word| {
        let (name, key) = word.strip_prefix('$')?.split_once(':')?;
        let is_key = !key.is_empty() && key.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c));
        is_key.then_some(name)
    })
}

fn is_name_character(character: char) -> bool {
    matches!(character, 'a'..='z' | '0'..='9' | '-' | '.')
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(references: Vec<Reference>) -> Vec<String> {
        let show = |it: Reference| format!("{}{}", it.target, if it.is_required { "" } else { "?" });
        references.into_iter().map(show).collect()
    }

    #[test]
    fn settings_cite_secrets_in_two_ways() {
        let settings = Entry::from_yaml(
            r#"kind: ConfigMap
metadata: {name: argocd-cm, namespace: argocd}
data:
  dex.config: |
    clientSecret: "$github:client.secret"
    # clientSecret: $retired:secret
    bindPW: pa$sw:rd
    other: $in.argocd-secret
  oidc.config: '{clientSecret: $okta:secret, issuer: $Not_A_Name:x}'
  repositories: '[{url: x, sshPrivateKeySecret: {name: deploy-key, key: ssh}}]'
  resource.customizations: 'print $lua:thing'"#,
        );
        let expected = ["Secret argocd/github", "Secret argocd/okta", "Secret argocd/deploy-key", "Secret argocd/lua?"];
        assert_eq!(shown(of_entry(&settings, "argocd")), expected);
    }

    #[test]
    fn generators_are_searched_at_any_depth_but_not_their_data() {
        let set = Entry::from_yaml(
            "kind: ApplicationSet
metadata: {name: all, namespace: team}
spec:
  generators:
  - matrix:
      generators:
      - pullRequest: {github: {tokenRef: {secretName: forge, key: token}, appSecretName: '{{ .templated }}'}}
      - plugin: {configMapRef: {name: generator}}
      - list: {elements: [{secretName: only-data}]}",
        );
        assert_eq!(shown(of_entry(&set, "argocd")), ["Secret team/forge", "ConfigMap argocd/generator"]);
    }

    #[test]
    fn every_way_for_a_pod_to_need_something_is_found() {
        let spec = argo_files::parse_value(
            "containers:
- env: [{name: A, valueFrom: {secretKeyRef: {name: variable, key: k, optional: true}}}]
  envFrom: [{configMapRef: {name: all-variables}}]
imagePullSecrets: [{name: registry}]
volumes:
- {name: keys, secret: {secretName: age-key}}
- {name: both, projected: {sources: [{configMap: {name: plugin}}, {secret: {name: projected}}]}}",
        );
        let expected = [
            "Secret a/variable?",
            "ConfigMap a/all-variables",
            "Secret a/registry?",
            "Secret a/age-key",
            "ConfigMap a/plugin",
            "Secret a/projected",
        ];
        assert_eq!(shown(of_workload(kinds::DEPLOYMENT.object("a", "repo-server"), &spec.unwrap())), expected);
    }
}
