//! The audit, with and without Git.

use argo_testkit::Lab;
use serde_json::json;

use crate::repoint::REPOINT;

#[test]
fn without_git_the_conditions_are_the_evidence() {
    let (report, capture) =
        REPOINT.offline("-f tests/repoint/fixtures/conditions.yaml --no-remote").assert_capture_replays();
    let report = report.assert_exit(1).assert_never_says("NEVER-PRINT");
    let expected = [
        "ref-revision-conflict Application/two-refs",
        "revision-missing Application/chart-on-a-branch",
        "revision-missing Application/chart-without-status",
        "revision-missing Application/dead-ref-source",
        "revision-missing ApplicationSet/dead-generator",
    ];
    assert_eq!(report.findings(), expected);
    assert!(!capture.contains("NEVER-PRINT"));
}

#[test]
fn one_dead_branch_is_one_finding() {
    let report = REPOINT.offline("-f examples/repoint-deleted-branch.yaml --no-remote").json();
    assert_eq!(report.findings(), ["revision-missing ApplicationSet/tenants"]);
    assert_eq!(report.related("revision-missing"), ["Application/search", "Application/shop"]);
    report.assert_says("has not noticed yet for search").assert_says("--no-remote");
}

#[test]
fn each_revision_is_resolved_as_argo_cd_resolves_it() {
    let lab = Lab::shared();
    let repo = lab.repo("audit");
    let commit = repo.put("app/README", "No manifests.").push("main");
    repo.git("tag --annotate v1.2.3 --message release");
    repo.git("push origin v1.2.3 HEAD:refs/tags/twin");
    for branch in ["twin", "1.x", "merged"] {
        repo.push(branch);
    }
    let sound = [("empty", ""), ("range", ">=1.0 <2"), ("full", "refs/heads/twin"), ("commit", &commit[..8])];
    let dead = [("remote", "origin/main"), ("no-v", "1.2.3"), ("hex", "deadbeef")];
    let others = [("twin", "twin"), ("shadowed", "1.x"), ("unnoticed", "merged")];
    let apps = sound.iter().chain(&dead).chain(&others).map(|(name, revision)| {
        repo.app(&format!("audit-{name}"), "app", json!({"spec": {"source": {"targetRevision": revision}}}))
    });
    lab.apply(json!({"apiVersion": "v1", "kind": "List", "items": apps.collect::<Vec<_>>()}));
    sound.iter().chain(&others).for_each(|(name, _)| drop(lab.await_synced(&format!("audit-{name}"))));
    for (name, _) in dead {
        lab.await_app(&format!("audit-{name}"), "be compared", |app| app["status"]["sync"]["status"].is_string());
    }
    repo.delete_branch("merged");

    let trace = lab.dir().join("audit-git-trace");
    let (report, _) = REPOINT.on(lab, ["--repo", repo.url()]).env("GIT_TRACE", &trace).assert_capture_replays();
    let expected = [
        "revision-ambiguous Application/audit-shadowed",
        "revision-ambiguous Application/audit-twin",
        "revision-missing Application/audit-hex",
        "revision-missing Application/audit-no-v",
        "revision-missing Application/audit-remote",
        "revision-missing Application/audit-unnoticed",
    ];
    assert_eq!(report.findings(), expected);
    let takes_versions_for_ranges = lab.app("audit-no-v")["status"]["sync"]["status"] == "Synced";
    assert_eq!(report.says("only early releases of Argo CD 2.12 take it for `v1.2.3`"), takes_versions_for_ranges);
    report
        .assert_says("--from 1.2.3 --to v1.2.3")
        .assert_says("--from merged --to main")
        .assert_says("--to refs/heads/1.x");
    assert_eq!(std::fs::read_to_string(trace).unwrap().matches("git ls-remote").count(), 1);

    for (new, code) in
        [("twin", "revision-ambiguous"), ("mian", "revision-missing"), (&"f".repeat(40), "revision-missing")]
    {
        let refused =
            REPOINT.on(lab, ["audit-unnoticed", "--from", "merged", "--to", new, "--yes"]).json().assert_exit(1);
        assert_eq!(refused.findings(), [format!("{code} Application/audit-unnoticed")]);
    }
    assert_eq!(crate::repoint::revision(lab, "audit-unnoticed"), "merged");
}
