//! Joining, ranking and the screen, on files.

use serde_json::{Value, json};

use super::{TRIAGE, causes};

const HEALTH: &str = "--no-remote -f examples/explain-health.yaml";
const SIDECAR: &str = "--no-remote -f examples/doctor-missing-sidecar.yaml";

#[test]
fn a_missing_sidecar_its_app_and_the_pods_without_their_secret_are_one_cause() {
    let (report, _) = TRIAGE.offline(SIDECAR).assert_capture_replays();
    assert_eq!(causes(&report), ["plugin-sidecar-missing argocd-repo-server"]);
    assert_eq!(report.finding("render-failed")["plugin"], "argo-explain");
    assert_eq!(report.finding("secret-missing")["causedBy"]["code"], "plugin-sidecar-missing");
    insta::assert_snapshot!(TRIAGE.offline(SIDECAR).run().assert_exit(1).stdout);
}

#[test]
fn a_fault_that_two_plugins_know_is_one_finding() {
    let findings = TRIAGE.offline(HEALTH).json().findings();
    assert_eq!(findings.iter().filter(|it| it.starts_with("secret-")).count(), 2, "{findings:?}");
    let strays = TRIAGE.offline("--no-remote -f examples/strays-team-namespaces.yaml").json();
    assert_eq!(causes(&strays), ["namespace-not-watched search", "shadow-copy shop"]);
}

#[test]
fn each_command_shows_its_cause_and_changes_nothing() {
    let suite = argo_testkit::Suite::beside(env!("CARGO_BIN_EXE_kubectl-argo_triage"));
    let examples =
        ["explain-health", "explain-sets", "ingress-502", "strays-team-namespaces", "doctor-missing-sidecar"];
    let deletions =
        std::fs::read_dir("tests/unstick/fixtures").unwrap().map(|it| it.unwrap().path().display().to_string());
    for file in examples.map(|it| format!("examples/{it}.yaml")).into_iter().chain(deletions) {
        let report = TRIAGE.offline(["--no-remote", "-f", &file]).json().json();
        for cause in report["findings"].as_array().unwrap().iter().filter(|it| it["causedBy"].is_null()) {
            let (command, code) = (cause["command"].as_str().unwrap(), cause["code"].as_str().unwrap());
            assert!(!command.contains("--yes"), "{command}");
            suite.offline(command).run().assert_says(&format!("[{code}"));
        }
    }
}

#[test]
fn a_long_report_fits_the_terminal_and_a_pipe_gets_all_of_it() {
    let run = TRIAGE.offline(format!("{HEALTH} -f examples/explain-sets.yaml -f examples/explain-connections.yaml"));
    let many = causes(&run.json()).len();
    let screen = run.terminal().finish().assert_says(&format!("{many} causes, worst first")).assert_says("more causes");
    assert!(
        screen.stdout.lines().count() <= 48 && screen.stdout.lines().all(|it| it.chars().count() <= 80),
        "{screen}"
    );
    assert_eq!(run.run().stdout.matches("kubectl argo-").count(), many);
    run.args("--full").run().assert_says("Fix:");
}

fn app(number: usize, project: &str, health: &str) -> Value {
    json!({
        "apiVersion": "argoproj.io/v1alpha1", "kind": "Application",
        "metadata": {"name": format!("app-{number}"), "namespace": "argocd", "uid": number.to_string()},
        "spec": {"project": project, "destination": {"name": "in-cluster"}, "info": [{"name": "padding", "value": "x".repeat(5000)}]},
        "status": {"sync": {"status": "Synced"}, "health": {"status": health}, "reconciledAt": "2026-01-01T00:00:00Z"},
    })
}

#[test]
fn a_project_narrows_it() {
    let list =
        json!({"apiVersion": "v1", "kind": "List", "items": [app(1, "red", "Degraded"), app(2, "blue", "Healthy")]});
    let run = |project: &str| TRIAGE.offline(["--no-remote", "-f", "-", "--project", project]).stdin(list.to_string());
    assert_eq!(causes(&run("red").json()), ["health-degraded app-1"]);
    run("blue").run().assert_exit(0).assert_says("Nothing is wrong in what was checked: 1 app in the files.");
}

#[test]
fn a_namespace_takes_in_the_apps_that_deploy_there_and_labels_must_choose_one() {
    assert_eq!(causes(&TRIAGE.offline(HEALTH).args("-n shop").json()), causes(&TRIAGE.offline(HEALTH).json()));
    TRIAGE.offline(HEALTH).args("-n other").run().assert_exit(0);
    TRIAGE.offline(HEALTH).args("-l team=none").run().assert_exit(2).assert_says("no Application here has the labels");
}

#[test]
fn a_large_dump_reads_from_its_file_as_it_does_from_a_pipe() {
    let items =
        Vec::from_iter((0..1000).map(|number| app(number, "red", if number == 700 { "Degraded" } else { "Healthy" })));
    let dump = serde_json::to_string_pretty(&json!({"apiVersion": "v1", "kind": "List", "items": items})).unwrap();
    let file = tempfile::NamedTempFile::new().unwrap();
    let from_file = |text: &str| {
        std::fs::write(&file, text).unwrap();
        TRIAGE.offline(["--no-remote", "-f", file.path().to_str().unwrap()]).json()
    };
    let (indexed, piped) = (from_file(&dump), TRIAGE.offline("--no-remote -f -").stdin(dump.clone()).json());
    assert_eq!(causes(&indexed), ["health-degraded app-700"]);
    assert_eq!(
        indexed.finding("health-degraded")["location"]["line"],
        piped.finding("health-degraded")["location"]["line"]
    );
    assert_eq!(from_file(&format!("\u{feff}{dump}")).findings(), piped.findings());
    from_file(&dump[..dump.len() - 9000]).assert_exit(2).assert_says("cut short");
    assert_ne!(from_file(&dump.replace("\"Degraded\"", "Degraded: ]")).code, 0);
}

#[test]
fn what_cannot_go_together_is_refused() {
    for (flags, why) in [("--watch", "files do not change"), ("--all-contexts", "-f stands for one cluster")] {
        TRIAGE.offline(SIDECAR).args(flags).run().assert_exit(2).assert_says(why);
    }
    let token = TRIAGE.offline("--all-contexts --token NEVER-PRINT").run();
    token.assert_exit(2).assert_says("--token is for one cluster").assert_never_says("NEVER-PRINT");
}
