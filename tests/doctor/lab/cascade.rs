//! A missing sidecar, a failing app, absent Secrets and waiting Pods: one cause, and one cure.

use argo_testkit::{Lab, LabOptions};
use serde_json::json;

use super::{configure, paste, release, report, snippet};
use crate::doctor::saved::{NO_SOCKET, not_found, waiting};
use crate::doctor::{DOCTOR, first_causes};

/// Makes a Pod, and writes the status that a kubelet would.
fn waiting_pod(lab: &Lab, namespace: &str, name: &str, volumes: serde_json::Value, status: serde_json::Value) {
    lab.namespace(namespace);
    let spec = json!({"containers": [{"name": "main", "image": "a"}], "volumes": volumes});
    lab.create(
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "namespace": namespace}, "spec": spec}),
    );
    lab.patch_status(namespace, &format!("pod/{name}"), json!({"status": {"containerStatuses": [status]}}));
}

#[test]
fn the_whole_cascade_is_one_cause_and_its_fix_cures_it() {
    let lab = Lab::own_with(LabOptions { bare: false, audit: true });
    release(&lab, "argocd", "");
    let config =
        configure(&lab, "sops", r#"generate: {command: [sh, -c, "for f in *.enc; do echo ---; cat $f; done"]}"#);
    let repo = lab.repo("monitoring");
    for (namespace, name) in [("monitoring", "grafana"), ("shop", "db")] {
        let secret = format!(
            "apiVersion: v1\nkind: Secret\nmetadata: {{name: {name}, namespace: {namespace}}}\nstringData: {{a: hunter2}}\n"
        );
        repo.put(&format!("secrets/{name}.enc"), secret);
    }
    repo.push("main");
    lab.apply(repo.app("secrets", "secrets", json!({"spec": {"source": {"plugin": {"name": "sops"}}}})));
    let unconfigured = waiting("main", "CreateContainerConfigError", "secret \"grafana\" not found");
    let mounting = || waiting("main", "ContainerCreating", "");
    waiting_pod(&lab, "monitoring", "grafana", json!([]), unconfigured);
    waiting_pod(&lab, "shop", "web", json!([{"name": "a", "secret": {"secretName": "db"}}]), mounting());
    waiting_pod(
        &lab,
        "shop",
        "optional",
        json!([{"name": "a", "secret": {"secretName": "x", "optional": true}}]),
        mounting(),
    );
    lab.await_condition("secrets", "cmp-server plugin");

    let doctor = DOCTOR.on(&lab, "");
    let sick =
        report(&doctor).assert_exit(1).assert_says("mounted nowhere").assert_says("No revision of the Helm release");
    assert_eq!(first_causes(&sick), ["plugin-sidecar-missing"]);
    let victims = ["Application/secrets", "ConfigMap/sops", "Pod/grafana", "Pod/web", "Secret/db", "Secret/grafana"];
    assert_eq!(sick.related("plugin-sidecar-missing"), victims);
    let text = doctor
        .run()
        .assert_says("release argocd, revision 1")
        .assert_says("argo-cd 1.2.3")
        .assert_says("Pod shop/web cannot start");
    assert_eq!(text.stdout.matches("error:").count(), 1, "{text}");
    assert_ne!(lab.plugin_requests("admin"), [""; 0]);
    assert_eq!(lab.plugin_writes("admin"), [""; 0]);

    release(&lab, "argocd", &snippet(&sick, "plugin-sidecar-missing"));
    lab.start_sidecar("sops", &config);
    paste(&lab, &sick, "plugin-sidecar-missing");
    lab.await_synced("secrets");
    assert!(lab.exists("monitoring", "secret/grafana") && lab.exists("shop", "secret/db"));
    report(&doctor).assert_exit(0);

    // Lost in an upgrade, and hidden for now by the cache.
    release(&lab, "argocd", "repoServer: {extraContainers: []}");
    let latent = report(&doctor).assert_says("Revision 2 of the Helm release has the sidecar sops");
    assert_eq!(latent.finding("plugin-sidecar-missing")["severity"], "warning");

    lab.kubectl("label -n argocd configmap argocd-cm app.kubernetes.io/part-of-");
    paste(&lab, &report(&doctor), "settings-label-missing");
    assert_eq!(first_causes(&report(&doctor)), ["plugin-sidecar-missing"]);
    lab.delete("argocd", "configmap/argocd-cm");
    assert_eq!(first_causes(&report(&doctor)), ["plugin-sidecar-missing", "settings-missing"]);
}

#[test]
fn victims_are_sought_in_the_cluster_that_the_app_deploys_to() {
    let lab = Lab::own_bare();
    let edge = lab.second(LabOptions { bare: true, audit: false });
    release(&lab, "argocd", "");
    waiting_pod(
        &edge,
        "vault",
        "reader",
        json!([]),
        waiting("main", "CreateContainerConfigError", "secret \"db\" not found"),
    );
    let mut app = not_found("sops", NO_SOCKET);
    app["spec"]["destination"] =
        json!({"server": format!("https://127.0.0.1:{}", edge.port("API")), "namespace": "vault"});
    lab.create(app);
    let unseen = report(&DOCTOR.on(&lab, "")).assert_says("--destination-context");
    assert_eq!(unseen.related("plugin-sidecar-missing"), ["Application/vault"]);

    let renamed = edge.kubectl("config view --raw -o json").replace("\"lab\"", "\"edge\"");
    let both = format!("{}:{}", lab.kubeconfig().display(), lab.write("edge.kubeconfig", &renamed));
    let seen = report(&DOCTOR.on(&lab, "").env("KUBECONFIG", both));
    assert_eq!(seen.related("plugin-sidecar-missing"), ["Application/vault", "Pod/reader", "Secret/db"]);
}
