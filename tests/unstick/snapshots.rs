//! Each file in `fixtures/` holds a fault beside a healthy look-alike, and lists its exact findings in `# finds:` lines.
//!
//! A deletion dated 2020 is long overdue, and one dated 2999 has only just begun.

use argo_testkit::Output;
use serde_json::json;

use crate::unstick::UNSTICK;

#[test]
fn every_fixture_gives_exactly_its_findings() {
    let mut mismatches = Vec::new();
    let fixtures: Vec<_> =
        std::fs::read_dir("tests/unstick/fixtures").unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!fixtures.is_empty());
    for path in fixtures {
        let text = std::fs::read_to_string(&path).unwrap();
        let mut expected: Vec<_> = text.lines().filter_map(|line| line.strip_prefix("# finds: ")).collect();
        expected.sort_unstable();
        let (output, _) = UNSTICK.offline(["-f", path.to_str().unwrap()]).assert_capture_replays();
        if expected.is_empty() || output.findings() != expected {
            mismatches.push(format!("{}: expected {expected:?}, found {:?}", path.display(), output.findings()));
        }
    }
    assert!(mismatches.is_empty(), "{}", mismatches.join("\n"));
}

fn preview(fixture: &str, target: &str) -> Output {
    UNSTICK.offline(format!("-f tests/unstick/fixtures/{fixture}.yaml {target} --yes --dry-run")).json()
}

#[test]
fn a_claim_that_goes_with_its_owner_is_named_before_the_owner_is_freed() {
    preview("owners", "configmap/owned -n shop")
        .assert_says("PersistentVolumeClaim shop/data is deleted with ConfigMap shop/owned")
        .assert_never_says("shop/shared");
}

#[test]
fn a_project_that_is_in_use_keeps_its_finalizer_while_the_controller_is_down() {
    assert_eq!(preview("controllers", "appproject/needed -n argocd").json()["plan"], json!([]));
    assert_eq!(preview("controllers", "appproject/team -n argocd").json()["plan"][0]["object"]["name"], "team");
}

#[test]
fn hastening_the_deletion_of_an_app_whose_cluster_is_unregistered_orphans_its_resources() {
    let plan = preview("clusters", "unregistered").json()["plan"].clone();
    assert_eq!((plan.as_array().unwrap().len(), &plan[0]["risk"]), (1, &json!("orphan")), "{plan}");
}
