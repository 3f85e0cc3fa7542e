//! A stray whose workload is in another cluster.

use argo_testkit::LabOptions;
use serde_json::{Value, json};

use crate::strays::STRAYS;
use crate::strays::stage::{app_exists, lab, stray};

#[test]
fn a_remote_workload_is_handed_over_through_the_users_own_context() {
    let lab = lab();
    let edge = lab.second(LabOptions { bare: true, audit: false });
    let [mut config, edge_config]: [Value; 2] =
        [lab, &edge].map(|lab| serde_json::from_str(&lab.kubectl("config view --raw -o json")).unwrap());
    let (cluster, user) = (&edge_config["clusters"][0]["cluster"], &edge_config["users"][0]["user"]);
    let credentials = json!({"bearerToken": user["token"], "tlsClientConfig": {"insecure": true}});
    lab.apply(json!({
        "apiVersion": "v1", "kind": "Secret",
        "metadata": {"name": "edge", "namespace": "argocd", "labels": {"argocd.argoproj.io/secret-type": "cluster"}},
        "stringData": {"name": "edge", "server": cluster["server"], "config": credentials.to_string()},
    }));

    // The ConfigMap and the status are as a controller that once watched team-a would have left them.
    let mut settings =
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "settings", "namespace": "default"}});
    let repo = lab.repo("remote");
    repo.put("app/settings.yaml", &settings).push("main");
    if lab.predates([3, 0]) {
        settings["metadata"]["labels"] = json!({"app.kubernetes.io/instance": "team-a_remote"});
    } else {
        settings["metadata"]["annotations"] =
            json!({"argocd.argoproj.io/tracking-id": "team-a_remote:/ConfigMap:default/settings"});
    }
    edge.apply(settings);
    let mut app = stray(&repo, "team-a", "remote");
    app["spec"]["destination"] = json!({"name": "edge", "namespace": "default"});
    app["status"] =
        json!({"resources": [{"version": "v1", "kind": "ConfigMap", "namespace": "default", "name": "settings"}]});
    lab.apply(app);
    let before = edge.uid("default", "configmaps/settings");

    let token = user["token"].as_str().unwrap();
    let refused = STRAYS.on(lab, "team-a/remote --move --yes").run().assert_exit(1);
    refused.assert_says("--destination-context edge=CONTEXT").assert_never_says(token);
    STRAYS
        .on(lab, "team-a/remote --remove --yes")
        .run()
        .assert_exit(1)
        .assert_says("ConfigMap default/settings stays, unmanaged (not checked)");

    for (list, key, value) in [
        ("clusters", "cluster", cluster),
        ("users", "user", user),
        ("contexts", "context", &json!({"cluster": "edge", "user": "edge"})),
    ] {
        config[list].as_array_mut().unwrap().push(json!({"name": "edge", key: value}));
    }
    let both = lab.write("kubeconfig.both", &config.to_string());
    STRAYS.on(lab, "team-a/remote --move --yes").kubeconfig(both).run().assert_exit(0).assert_says("(in context edge)");
    assert_eq!(lab.await_synced("remote")["spec"]["syncPolicy"]["automated"]["selfHeal"], true);
    assert_eq!(edge.uid("default", "configmaps/settings"), before);
    assert!(!app_exists(lab, "team-a", "remote"));
}
