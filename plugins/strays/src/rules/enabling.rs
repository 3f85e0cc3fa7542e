//! Why a controller's list leaves a namespace out, and how to put it in.

use argo_model::kinds;
use argo_model::pattern::matches_any;
use argo_model::text::shell_quote;
use argo_report::Fix;
use argocd::{Install, Origin, PARAMETERS, Role, Watch};
use serde_json::json;

/// What the controller watches, and any trap in how that is set.
pub(super) fn facts(install: &Install<'_>, watch: &Watch, namespace: &str) -> Vec<String> {
    let mut facts = vec![watch.describe(&install.home)];
    if matches_any(&watch.ignored, namespace) {
        let reason = match &watch.origin {
            Origin::Default => format!("its workload does not pass that on as {}", watch.parameter().variable),
            origin => format!("{origin} outranks it"),
        };
        facts.push(format!("{} in {PARAMETERS} does list {namespace}, but {reason}.", watch.key()));
    }
    let trimmed: Vec<String> = watch.patterns.iter().map(|pattern| pattern.trim().to_owned()).collect();
    if !watch.covers(namespace) && matches_any(&trimmed, namespace) {
        facts.push("The flag keeps a space after a comma as part of the next pattern.".to_owned());
    }
    if watch.patterns.iter().any(|pattern| pattern.contains('{') && !pattern.contains('}')) {
        facts.push("The list is split at every comma, even one between braces.".to_owned());
    }
    facts.extend(watch.pending_restart.as_ref().map(|restart| restart.describe()));
    facts
}

/// How to have the controller watch the namespace. `effect` says what that sets off.
pub(super) fn fix(install: &Install<'_>, watch: &Watch, namespace: &str, effect: &str) -> Fix {
    let role = watch.role;
    let restart =
        watch.workload.as_ref().map(|workload| format!("kubectl rollout restart {}", workload.kubectl_arguments()));
    if watch.covers(namespace) {
        return Fix { command: restart, ..Fix::new(format!("Restart the {role}. {effect}")) };
    }
    let caveat = match role {
        Role::ApplicationSetController => " With such a list it exits unless SCM providers are disabled or restricted.",

        _ => "",
    };
    let summary = |place: &str| format!("Add {namespace} to {place}, and restart the {role}. {effect}{caveat}");
    let container = install.component(role).and_then(|component| component.container());
    let is_wired =
        container.is_none_or(|container| container.env.iter().any(|entry| entry.name == watch.parameter().variable));
    let (map, key) = match &watch.origin {
        Origin::ConfigMap { name, key } if watch.is_known => (name.as_str(), key.as_str()),
        Origin::Default if is_wired => (PARAMETERS, watch.key()),
        Origin::Default => return Fix::new(summary(&format!("the flag {}", watch.parameter().flag))),
        origin => return Fix::new(summary(&origin.to_string())),
    };
    let patterns = [&watch.patterns[..], &[namespace.to_owned()]].concat().join(",");
    let map_namespace = watch.workload.as_ref().map_or(&install.home, |workload| &workload.namespace);
    let target = kinds::CONFIG_MAP.object(map_namespace, map).kubectl_arguments();
    let patch = format!(
        "kubectl patch {target} --type merge -p {}",
        shell_quote(&json!({"data": {key: patterns}}).to_string())
    );
    Fix::new(summary(key)).command([patch].into_iter().chain(restart).collect::<Vec<_>>().join(" && "))
}
