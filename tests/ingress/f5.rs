//! F5's NGINX Ingress Controller.

use serde_json::json;

use crate::ingress::assert_findings;
use crate::ingress::manifests::{Manifest, ingress};

fn site(name: &str, place: &str) -> Manifest {
    ingress(name, "f5", place, name)
}

fn minion(name: &str, place: &str) -> Manifest {
    site(name, place).annotated("nginx.org/mergeable-ingress-type", "minion")
}

#[test]
fn the_oldest_takes_the_whole_host_and_then_the_highest_uid() {
    assert_findings(&[site("a", "x.test/a").created(2), site("b", "x.test/b").created(1)], &["error host-taken a"]);
    let with_uid = |name, uid| site(name, &format!("x.test/{name}")).created(1).with("metadata/uid", uid);
    assert_findings(&[with_uid("a", "1"), with_uid("b", "2")], &["error host-taken a"]);
    assert_findings(&[site("a", "x.test/a"), site("b", "x.test/b")], &["error host-taken b"])
        .assert_says("only one can have it");
}

#[test]
fn a_rejected_solver_points_to_edit_in_place() {
    let solver = site("solver", "x.test/.well-known")
        .created(2)
        .with("metadata/labels", json!({"acme.cert-manager.io/http01-solver": "true"}));
    assert_findings(&[site("a", "x.test/").created(1), solver], &["error host-taken solver"])
        .assert_says("http01-edit-in-place");
}

#[test]
fn minions_share_a_masters_host() {
    let master = site("master", "x.test/")
        .with("spec/rules", json!([{"host": "x.test"}]))
        .annotated("nginx.org/mergeable-ingress-type", "master");
    let a = minion("a", "x.test/a").created(1);
    assert_findings(&[master.clone(), a.clone(), minion("b", "x.test/b")], &[]);
    assert_findings(&[master, a.clone(), minion("b", "x.test/a").created(2)], &["error duplicate-route b"]);
    assert_findings(&[a.clone(), site("plain", "x.test/").created(2)], &["error host-taken a"]);
    assert_findings(&[a], &["error route-not-attached a"]);
}
