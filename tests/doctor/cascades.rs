//! Whole stories, as a person reads them.

use serde_json::json;

use crate::doctor::components::ended;
use crate::doctor::saved::{NO_SOCKET, app, blocked, failed, not_found, sound};
use crate::doctor::{DOCTOR, first_causes};

const EXAMPLE: &str = "-f examples/doctor-missing-sidecar.yaml";

#[test]
fn the_example_is_one_block() {
    insta::assert_snapshot!(DOCTOR.offline(EXAMPLE).terminal().finish().assert_exit(1).stdout);
}

#[test]
fn ignoring_a_cause_uncovers_its_consequences() {
    DOCTOR
        .offline(EXAMPLE)
        .args("--ignore plugin-sidecar-missing")
        .run()
        .assert_exit(1)
        .assert_says("error: Secret monitoring/");
}

#[test]
fn a_tight_probe_is_traced_through_to_the_pods() {
    let mut status = failed("");
    status["conditions"][0]["message"] =
        "Failed to load target state: rpc error: code = Unavailable desc = error reading from server: EOF".into();
    let saved = sound().status(ended("Completed", 0)).with(app("shop", "shop", json!(null), status));
    let report = saved.with(blocked("shop", "web", "secret \"db\" not found")).report();
    assert_eq!(first_causes(&report), ["liveness-too-tight"]);
    assert_eq!(
        report.related("liveness-too-tight"),
        ["Application/shop", "Pod/cd-argocd-repo-server-1", "Pod/web", "Secret/db"]
    );
}

#[test]
fn many_victims_are_cut_short_in_text_and_whole_in_json() {
    let pods = (0..40).map(|number| blocked("vault", &format!("pod-{number}"), "secret \"db\" not found"));
    let saved = pods.fold(sound().with(not_found("helmfile", NO_SOCKET)), |saved, pod| saved.with(pod));
    saved.run("").run().assert_says("and 34 more");
    assert_eq!(saved.report().related("plugin-sidecar-missing").len(), 42);
}

#[test]
fn a_hostile_name_stays_text() {
    let mut hostile = not_found("a\u{1b}[2J", NO_SOCKET);
    hostile["metadata"]["name"] = "x; reboot".into();
    sound().with(hostile).run("").run().assert_exit(1).assert_never_says("\u{1b}").assert_says("'x; reboot'");
}
