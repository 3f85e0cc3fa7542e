//! The remedy, judged by what Helm does next and what is left in the cluster.

use serde_json::json;

use crate::adopt::ADOPT;
use crate::adopt::site::{KINDS, SHOP, Site, by_tiller, codes, planned, unlabelled};

#[test]
fn helm_fails_before_one_run_and_succeeds_after_it() {
    let site = Site::new("tiller");
    site.apply(&by_tiller(SHOP));
    site.upgrade("tiller").assert_exit(1).assert_says(r#"current value is "Tiller""#);
    let before = (site.state("/metadata/uid"), site.state("/spec"), site.state("/data"));

    site.adopt("--yes").run().assert_exit(0).assert_says("helm upgrade --install tiller CHART -n tiller");

    assert_eq!((site.state("/metadata/uid"), site.state("/spec"), site.state("/data")), before);
    site.upgrade("tiller").assert_exit(0);
    assert_eq!(site.state("/metadata/uid"), before.0);
    let again = site.adopt_chart("--yes").json().assert_exit(0);
    assert_eq!((again.findings(), planned(&again)), (vec![], vec![]));
}

#[test]
fn a_piped_chart_finds_objects_without_labels_and_helm_4_takes_them() {
    let site = Site::new("plain");
    site.apply(&unlabelled(SHOP));
    site.upgrade_4("").assert_exit(1).assert_says("invalid ownership metadata");
    site.adopt("--yes").run().assert_exit(2).assert_says("give the output of `helm template` with -f");

    let rendered = std::fs::read(site.render()).unwrap();
    let report = site.adopt("--yes -f -").stdin(rendered).json().assert_exit(0);

    assert_eq!(codes(&report), ["helm-ownership-missing"]);
    assert_eq!(planned(&report).len(), KINDS.len());
    site.upgrade_4("").assert_exit(0);
}

#[test]
fn undo_restores_the_old_metadata() {
    let site = Site::new("undone");
    site.apply(&by_tiller(SHOP));
    // The record of this release is gone, so nothing speaks against taking the object.
    site.lab.kubectl("annotate -n undone configmap/undone meta.helm.sh/release-name=gone");
    let metadata = || (site.state("/metadata/labels"), site.state("/metadata/annotations"));
    let before = metadata();

    let journal = site.adopt("--yes").json().assert_exit(0).journal();
    assert_eq!(site.state("/metadata/annotations/meta.helm.sh~1release-name"), vec![json!("undone"); KINDS.len()]);
    assert!(!std::fs::read_to_string(&journal).unwrap().contains("NEVER-PRINT"));
    ADOPT.on(site.lab, ["--undo", &journal, "--yes"]).run().assert_exit(0);

    assert_eq!(metadata(), before);
    site.upgrade("undone").assert_exit(1).assert_says("invalid ownership metadata");
}

#[test]
fn a_person_is_asked_and_without_one_nothing_changes() {
    let site = Site::new("asked");
    site.apply(&by_tiller(SHOP));
    let before = site.state("/metadata/labels");

    site.adopt("").run().assert_exit(1).assert_says("--yes");
    site.adopt("--yes --dry-run").run().assert_exit(1);
    assert_eq!(site.state("/metadata/labels"), before);

    let mut terminal = site.adopt("").terminal();
    terminal.expect("Hand Service asked/asked to release asked");
    terminal.expect("[y/N]");
    terminal.send("y\n");
    terminal.finish().assert_exit(0);
    site.upgrade("asked").assert_exit(0);
}

#[test]
fn by_label_only_what_a_chart_declares_is_adopted() {
    let site = Site::new("crowd");
    site.lab.namespace("crowd-twin");
    site.apply(include_str!("fixtures/crowd.yaml"));
    site.lab.kubectl("create configmap twin -n crowd-twin");
    site.lab.kubectl("label configmap twin -n crowd-twin app.kubernetes.io/instance=crowd");
    site.lab.apply(json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {
        "name": "generated", "namespace": "crowd", "labels": {"app.kubernetes.io/instance": "crowd"},
        "ownerReferences": [{
            "apiVersion": "apps/v1", "kind": "StatefulSet", "name": "db", "controller": true,
            "uid": site.lab.uid("crowd", "statefulset/db"),
        }],
    }}));
    let own = ["AppProject/custom-kind", "ConfigMap/helm-2-labels", "PersistentVolumeClaim/uploads", "StatefulSet/db"];

    let report = site.adopt("--yes").json().assert_exit(0);

    assert_eq!(planned(&report), own);
    assert_eq!(report.finding("left-unowned")["object"]["name"], "twin");
    let neighbour = site.lab.get("crowd", "configmap/neighbour");
    assert_eq!(neighbour["metadata"]["labels"]["app.kubernetes.io/managed-by"], "Tiller");
    // The selector of the usual manual loop matches every Helm 2 release in the namespace.
    site.adopt("-l app.kubernetes.io/managed-by=Tiller --yes").run().assert_exit(2).assert_says("nothing to adopt");
    let renamed = site.adopt("-l app.kubernetes.io/instance=neighbour --dry-run").json();
    assert_eq!(planned(&renamed), ["ConfigMap/neighbour"]);
}
