//! When nothing may be changed.

use serde_json::json;

use crate::adopt::ADOPT;
use crate::adopt::site::{SHOP, Site, by_tiller, codes, planned};

/// A site whose ConfigMap belongs to another live release, and whose other objects belong to none.
fn contested(name: &'static str, rival: &str) -> Site {
    let site = Site::new(name);
    let (config_map, rest) = SHOP.split_once("---\n").unwrap();
    site.chart(rival, config_map);
    site.upgrade(rival).assert_exit(0);
    site.apply(rest);
    site
}

#[test]
fn another_release_has_to_let_go_first() {
    let site = contested("shared", "platform");
    let (before, uids) = (site.state("/metadata/annotations"), site.state("/metadata/uid"));

    let refused = site.adopt("--yes --allow delete").json().assert_exit(1).assert_says("--exclude configmap/shared");
    assert_eq!(codes(&refused), ["helm-ownership-missing", "owned-by-other-release"]);
    assert_eq!(site.state("/metadata/annotations"), before);

    let advice = refused.finding("owned-by-other-release");
    site.lab.run("bash", ["-c", advice["fixes"][0]["command"].as_str().unwrap()]);
    site.chart("platform", "");
    site.upgrade("platform").assert_exit(0);
    site.adopt("--yes").run().assert_exit(0);
    site.upgrade("shared").assert_exit(0);
    site.lab.run("helm", "uninstall platform -n shared");
    assert_eq!(site.state("/metadata/uid"), uids);
}

#[test]
fn exclude_adopts_the_rest_and_a_slip_in_it_adopts_nothing() {
    let site = contested("partly", "keeper");

    site.adopt("--yes --exclude cm/prtly").run().assert_exit(2).assert_says("names none of the objects");
    let report = site.adopt("--yes --exclude cm/partly").json().assert_exit(0);

    assert_eq!(planned(&report), ["ClusterRole/partly", "Deployment/partly", "Secret/partly", "Service/partly"]);
    assert_eq!(site.get("configmap")["metadata"]["annotations"]["meta.helm.sh/release-name"], "keeper");
}

#[test]
fn a_release_is_found_by_its_record_once_its_annotations_are_gone() {
    let site = contested("taken", "former");
    site.lab.kubectl("annotate --overwrite -n taken configmap/taken meta.helm.sh/release-name=taken");
    assert_eq!(site.adopt("--dry-run").json().finding("owned-by-other-release")["object"]["kind"], "ConfigMap");
}

#[test]
fn a_record_that_cannot_be_read_is_not_taken_for_none() {
    let site = contested("damaged", "garbled");
    site.lab.patch("damaged", "secret/sh.helm.release.v1.garbled.v1", json!({"stringData": {"release": "?"}}));
    let before = site.state("/metadata/annotations");

    site.adopt("--yes").run().assert_exit(1).assert_says("the record of release damaged/garbled cannot be read");

    assert_eq!(site.state("/metadata/annotations"), before);
}

#[test]
fn a_forgotten_namespace_adopts_no_cluster_scoped_object() {
    let site = Site::new("forgot");
    site.apply(&by_tiller(SHOP));
    ADOPT.on(site.lab, "--release forgot --yes").run().assert_exit(2).assert_says("namespace with -n");
    ADOPT.on(site.lab, "--release forgot --yes -f").args([site.render()]).run().assert_exit(2).assert_says("with -n");
    assert_eq!(site.get("clusterrole")["metadata"]["labels"]["app.kubernetes.io/managed-by"], "Tiller");
}

#[test]
fn a_reader_sees_the_settings_but_gets_no_all_clear() {
    let site = Site::new("reader");
    site.apply(&by_tiller(SHOP).replace(r#"enabled: "true""#, r#"enabled: "false""#));
    let reader =
        site.lab.user("onlooker", None, json!([{"apiGroups": ["*"], "resources": ["*"], "verbs": ["get", "list"]}]));

    let refused = site.adopt_chart("--yes").kubeconfig(&reader).json().assert_exit(1);
    assert_eq!(codes(&refused), ["helm-ownership-missing", "settings-overwritten"]);
    assert_eq!(refused.json()["outcome"]["status"], "refused");

    site.adopt("--yes").run().assert_exit(0);
    let partial = site.adopt_chart("--ignore settings-overwritten").kubeconfig(&reader).run();
    partial.assert_exit(3).assert_says("a dry run needs the right to patch");
}
