//! Apps that a parent or an ApplicationSet declares, against a real Argo CD.

use argo_testkit::Lab;
use serde_json::{Value, json};

use crate::explain::EXPLAIN;
use crate::explain::stage::*;

fn self_healing() -> Value {
    json!({"spec": {"syncPolicy": {"automated": {"selfHeal": true}}}})
}

#[test]
fn under_a_parent_a_patch_is_made_only_if_it_will_last() {
    let lab = Lab::shared();
    let repo = lab.repo("nested");
    repo.put("db/db.json", database(lab, "nested")).put("web/settings.json", config_map("settings", "info"));
    repo.put("team/db.json", repo.app("nested-db", "db", server_side_apply()));
    repo.put("team/web.json", repo.app("nested-web", "web", json!({})));
    repo.put("root/team.json", repo.app("nested-team", "team", self_healing())).push("main");
    lab.apply(repo.app("nested-root", "root", self_healing()));
    settle(lab, "nested-db", "Succeeded", "OutOfSync");
    lab.await_synced("nested-web");
    lab.kubectl(r#"patch configmap/settings -n nested --field-manager tuner -p '{"data": {"level": "debug"}}'"#);
    settle(lab, "nested-web", "Succeeded", "OutOfSync");

    let tree = EXPLAIN.on(lab, "--tree nested-root").run().assert_exit(1);
    tree.assert_says("(created by kubectl)").assert_says("├─ nested-db OutOfSync").assert_says("<- schema-default");

    // The parent's manifest has syncOptions, so it would put them back.
    let before = lab.app("nested-web")["spec"].take();
    let refusal = EXPLAIN.on(lab, "nested-web --fix --yes").run().assert_exit(1).assert_says("Refused");
    refusal.assert_says(&format!("team/ of {} at main", repo.url())).assert_says("- RespectIgnoreDifferences=true");
    assert_eq!(lab.app("nested-web")["spec"], before);

    // It lacks the annotation, so that outlives the parent's next sync.
    fix(lab, "nested-db", "").assert_says("Git will not have this change");
    let relabelled =
        crate::explain::saved::merged(server_side_apply(), json!({"metadata": {"labels": {"synced": "again"}}}));
    repo.put("team/db.json", repo.app("nested-db", "db", relabelled)).push("main");
    lab.refresh("nested-team");
    lab.await_app("nested-db", "be applied again", |app| app["metadata"]["labels"]["synced"] == "again");
    settle(lab, "nested-db", "Succeeded", "Synced");
}

#[test]
fn an_application_set_gets_yaml_for_its_template() {
    let lab = Lab::shared().with_sets();
    let repo = lab.repo("generated");
    repo.put("app/db.json", database(lab, "generated")).push("main");
    let template =
        json!({"metadata": {"name": "generated"}, "spec": repo.app("generated", "app", server_side_apply())["spec"]});
    lab.apply(json!({
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "ApplicationSet",
        "metadata": {"name": "teams", "namespace": "argocd"},
        "spec": {"generators": [{"list": {"elements": [{"team": "red"}]}}], "template": template},
    }));
    settle(lab, "generated", "Succeeded", "OutOfSync");

    let refusal = EXPLAIN.on(lab, "generated --fix --yes").run().assert_exit(1).assert_says("Nothing was changed");
    refusal
        .assert_says("the template of ApplicationSet argocd/teams")
        .assert_says("compare-options: ServerSideDiff=true");
    EXPLAIN.on(lab, "--tree generated").run().assert_says("teams ApplicationSet (created by kubectl) └─ generated");
}
