//! The rules on changing things: consent, preconditions, the journal and the user's rights.

use std::os::unix::fs::PermissionsExt;

use argo_testkit::Lab;
use serde_json::json;

use crate::unstick::scene::Scene;

const APPLY: &str = "Apply this plan?";
const ALLOW: &str = "Allow `skip-cleanup`?";

#[test]
fn nothing_is_written_without_consent_and_a_dry_run_always_wins() {
    let scene = Scene::new(Lab::shared(), "no-consent");
    scene.stuck_config_map("held");
    let user = scene.lab.user_with_role("no-consent", None, "cluster-admin");
    for (flags, said) in [
        ("", "cm/held -n no-consent --allow skip-cleanup --yes"),
        ("--allow skip-cleanup", "Nothing was changed."),
        ("--yes --allow orphan", "--allow orphan --allow skip-cleanup --yes"),
        ("--yes --allow skip-cleanup --dry-run", "Dry run."),
        ("--yes --allow skip-cleanup --dry-run=server", "Dry run."),
    ] {
        scene.unstick("cm/held -n no-consent").args(flags).kubeconfig(&user).run().assert_exit(1).assert_says(said);
    }
    assert_eq!(scene.lab.plugin_writes("no-consent"), Vec::<String>::new());
    scene.unstick("cm/held -n no-consent --fail-on never").run().assert_exit(0);
    scene
        .unstick("cm/held -n no-consent --ignore finalizer-unattended")
        .run()
        .assert_exit(0)
        .assert_says("--ignore hides");
}

#[test]
fn a_terminal_is_asked_about_the_plan_and_then_about_each_risk() {
    let scene = Scene::new(Lab::shared(), "prompted");
    scene.stuck_config_map("held");
    let unstick = scene.unstick("cm/held -n prompted");

    unstick.terminal().expect(APPLY).send("\r").finish().assert_exit(1);
    unstick.terminal().expect(APPLY).send("y\r").expect(ALLOW).send("n\r").finish().assert_exit(1);
    assert!(scene.lab.exists(scene.name, "configmap/held"));

    unstick
        .terminal()
        .expect("Plan for context lab")
        .expect(APPLY)
        .send("y\r")
        .expect(ALLOW)
        .send("y\r")
        .expect("is gone.")
        .finish()
        .assert_exit(0);
    assert!(!scene.lab.exists(scene.name, "configmap/held"));
}

#[test]
fn an_object_that_is_replaced_between_plan_and_apply_needs_new_consent() {
    let scene = Scene::new(Lab::shared(), "replaced");
    scene.stuck_config_map("held");
    let mut terminal = scene.unstick("cm/held -n replaced --allow skip-cleanup").terminal();
    terminal.expect(APPLY);

    scene.hold("configmap/held", "retired-operator", &[]);
    let namesake = scene.stuck_config_map("held");
    terminal.send("y\r").expect("Plan for context").expect(APPLY).send("n\r").finish().assert_exit(1);
    assert_eq!(scene.lab.uid(scene.name, "configmap/held"), namesake);
}

#[test]
fn only_the_agreed_finalizer_goes_when_the_list_shifts_between_plan_and_apply() {
    let scene = Scene::new(Lab::shared(), "shifted");
    scene.lab.namespace(scene.name);
    scene.lab.kubectl("create configmap held -n shifted");
    let (first, dead, last) = ("a.kubernetes.io/busy", "example.com/cleanup", "b.kubernetes.io/busy");
    scene.hold("configmap/held", "retired-operator", &[first, dead, last]);
    scene.lab.delete(scene.name, "configmap/held");
    let mut terminal = scene.unstick("cm/held -n shifted --allow skip-cleanup --timeout 1s").terminal();
    terminal.expect(APPLY);

    scene.hold("configmap/held", "retired-operator", &[dead, last]);
    terminal.send("y\r").expect("still waiting").finish().assert_exit(1);
    assert_eq!(scene.lab.get(scene.name, "configmap/held")["metadata"]["finalizers"], json!([last]));
}

#[test]
fn the_journal_is_private_holds_no_secret_and_names_what_cannot_be_undone() {
    let scene = Scene::new(Lab::shared(), "journaled");
    scene.lab.namespace(scene.name);
    scene.lab.apply(json!({"apiVersion": "v1", "kind": "Secret", "stringData": {"password": "NEVER-PRINT"},
                           "metadata": {"name": "held", "namespace": "journaled", "finalizers": ["retired.example.com/cleanup"]}}));
    scene.lab.delete(scene.name, "secret/held");
    let unstick = scene.unstick("secret/held -n journaled");
    let (_, capture) = unstick.assert_capture_replays();

    let freed = unstick.args("--yes --allow skip-cleanup").json().assert_exit(0).assert_never_says("NEVER-PRINT");
    let journal = std::fs::read_to_string(freed.journal()).unwrap();
    assert_eq!(std::fs::metadata(freed.journal()).unwrap().permissions().mode() & 0o777, 0o600);
    for text in [capture, journal] {
        assert!(text.contains("held") && !text.contains("NEVER-PRINT") && !text.contains("TkVWRVItUFJJTl"), "{text}");
    }
    assert!(
        !std::path::Path::new(&freed.journal().replace("/journals/", "/backups/")).exists(),
        "a Secret is not copied to disk"
    );
    scene
        .unstick("--yes --undo")
        .args([freed.journal().as_str()])
        .run()
        .assert_exit(1)
        .assert_says("a deletion cannot be cancelled");
}

#[test]
fn a_reader_gets_the_diagnosis_and_a_plan_that_would_fail_is_not_begun() {
    let scene = Scene::new(Lab::shared(), "reader");
    scene.stuck_config_map("held");
    let reader =
        scene.lab.user("reader", None, json!([{"apiGroups": ["*"], "resources": ["*"], "verbs": ["get", "list"]}]));
    let unstick = scene.unstick("cm/held -n reader").kubeconfig(reader);

    assert_eq!(unstick.json().assert_exit(1).findings(), ["finalizer-unattended ConfigMap/held"]);
    unstick
        .args("--yes --allow skip-cleanup")
        .run()
        .assert_exit(1)
        .assert_says("you may not patch ConfigMap reader/held");
}

#[test]
fn a_tenant_is_not_told_that_an_operator_which_they_cannot_see_is_dead() {
    let scene = Scene::new(Lab::shared(), "tenant");
    scene.stuck_config_map("held");
    let tenant =
        scene.lab.user("tenant", Some("tenant"), json!([{"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]}]));

    let blind = scene.unstick("cm/held -n tenant --yes --allow skip-cleanup").kubeconfig(&tenant).json().assert_exit(3);
    assert_eq!(blind.findings(), ["deletion-in-progress ConfigMap/held"]);
    scene.unstick("cm/held -n default").kubeconfig(&tenant).run().assert_exit(2).assert_says("configmaps");
    assert!(scene.lab.exists(scene.name, "configmap/held"));
}
