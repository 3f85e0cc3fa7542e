//! The kit's own promises, which every other test leans on.

use std::net::TcpStream;

use argo_testkit::{Lab, Plugin};
use serde_json::json;

const SHELL: Plugin = Plugin::new("sh");

#[test]
fn a_lab_syncs_an_app_enforces_rbac_and_leaves_nothing_behind() {
    let lab = Lab::own();
    let repo = lab.repo("smoke");
    repo.put("app/settings.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}").push("main");
    lab.apply(repo.app(
        "smoke",
        "app",
        json!({"metadata": {"finalizers": ["resources-finalizer.argocd.argoproj.io"]}}),
    ));
    lab.await_synced("smoke");
    lab.refresh("smoke");
    assert_eq!(lab.uid("smoke", "cm/settings"), lab.kubectl("get -n smoke cm settings -o jsonpath={.metadata.uid}"));

    let reader = lab.user("reader", Some("smoke"), json!([{"apiGroups": [""], "resources": ["*"], "verbs": ["get"]}]));
    let kubectl = |args: &str| Plugin::new("kubectl").on(&lab, args).kubeconfig(&reader).run();
    kubectl("get configmap settings").assert_exit(0);
    kubectl("delete configmap settings").assert_exit(1).assert_says("forbidden");

    lab.delete("argocd", "app/smoke");
    lab.await_gone("smoke", "configmap/settings");

    let (folder, ports) = (lab.dir().to_owned(), ["API", "ETCD", "GIT", "REDIS", "REPO"].map(|name| lab.port(name)));
    drop(lab);
    assert!(!folder.exists());
    assert!(ports.iter().all(|&port| TcpStream::connect(("127.0.0.1", port)).is_err()));
}

#[test]
fn a_prompt_is_answered_on_a_real_terminal() {
    let script = r#"stty size; printf 'Go on? '; read -r answer; echo "heard $answer"; exit 3"#;
    let mut terminal = SHELL.offline(["-c", script]).terminal();
    terminal.expect("50 80").expect("Go on?").send("yes\n");
    terminal.finish().assert_exit(3).assert_says("heard yes");
}

#[test]
fn a_run_reads_its_input_and_has_no_kubeconfig() {
    SHELL.offline(["-c", r#"cat; test ! -e "$KUBECONFIG""#]).stdin("fed").run().assert_exit(0).assert_says("fed");
}
