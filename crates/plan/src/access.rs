//! Asks whether the user may make every write of a plan, so that it is not refused halfway.

use std::collections::HashSet;

use argo_cluster::{Verb, Write};
use argo_snapshot::Source;
use serde_json::{Value, json};

use crate::{Action, Step, Target};

/// The first write that RBAC would refuse, in words. A review that cannot be made refuses nothing.
pub(crate) async fn first_denial(source: &Source, steps: &[Step]) -> Option<String> {
    let mut granted = HashSet::new();
    for Step { target, action, .. } in steps {
        let verb = match action {
            Action::Patch(_) | Action::EndDryRun | Action::RemoveFinalizer(_) | Action::AddFinalizer(_) => "patch",
            Action::Create(_) | Action::Copy { .. } => "create",
            Action::Delete(_) => "delete",
            Action::Await(_) | Action::EditFile { .. } => continue,
        };
        let scope = (verb, &target.kind, &target.namespace, &target.context);
        if granted.contains(&scope) || is_allowed(source, verb, target, "").await {
            granted.insert(scope);
        } else if !is_allowed(source, verb, target, &target.name).await {
            let (object, resource) = (target.reference(), target.kind.resource());
            return Some(format!(
                "you may not {verb} {object}; ask for `{verb}` on {resource}, or use another --context"
            ));
        }
    }
    None
}

async fn is_allowed(source: &Source, verb: &str, target: &Target, name: &str) -> bool {
    let Ok(client) = source.client(target.context.as_deref()).await else { return true };
    let review = json!({
        "apiVersion": "authorization.k8s.io/v1",
        "kind": "SelfSubjectAccessReview",
        "spec": {"resourceAttributes": {
            "verb": verb, "group": target.kind.group, "resource": target.kind.plural, "namespace": target.namespace, "name": name,
        }},
    });
    let path = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews".to_owned();
    match client.write(Write { path, verb: Verb::Create(review), dry_run: false }).await {
        Ok(answer) => answer.pointer("/status/allowed") != Some(&Value::Bool(false)),
        Err(_) => true,
    }
}
