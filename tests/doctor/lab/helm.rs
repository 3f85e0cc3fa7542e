//! A real Helm release, changed behind Helm's back. Each test has an install of its own.

use std::sync::OnceLock;

use argo_testkit::{Lab, Run};
use serde_json::json;

use super::{CHART, paste, release, report, snippet};
use crate::doctor::{DOCTOR, first_causes};

const REPO_SERVER: &str = "deployment/argocd-repo-server";

fn install(namespace: &str) -> (&'static Lab, Run) {
    // Each test adds an install, which would confuse the suites that share a lab.
    static LAB: OnceLock<Lab> = OnceLock::new();
    let lab = LAB.get_or_init(|| Lab::lasting(true));
    release(lab, namespace, "");
    lab.kubectl(format!("create -n {namespace} configmap argocd-cm"));
    lab.kubectl(format!("label -n {namespace} configmap argocd-cm app.kubernetes.io/part-of=argocd"));
    (lab, DOCTOR.on(lab, ["--argocd-namespace", namespace]))
}

#[test]
fn a_limit_raised_by_hand_is_drift_until_it_is_in_the_values() {
    let (lab, doctor) = install("drift");
    lab.kubectl(format!("rollout restart -n drift {REPO_SERVER}"));
    report(&doctor).assert_exit(0);

    lab.kubectl(format!("set resources -n drift {REPO_SERVER} -c repo-server --limits cpu=1500m"));
    lab.kubectl(format!("set env -n drift {REPO_SERVER} -c repo-server DSN=hunter2-new"));
    lab.patch("drift", "secret/argocd-repo-credentials", json!({"stringData": {"password": "hunter2-new"}}));
    let drifted = report(&doctor).assert_says("is 1500m; Helm has 500m").assert_says("env[DSN].value differs");
    assert_eq!(
        drifted.findings(),
        ["helm-drift Deployment/argocd-repo-server", "helm-drift Secret/argocd-repo-credentials"]
    );

    let dump = lab.kubectl("get -n drift deployments,configmaps,secrets -o yaml");
    assert_eq!(report(&DOCTOR.offline("-f -").stdin(dump)).findings(), drifted.findings());

    lab.delete("drift", "secret/argocd-repo-credentials");
    report(&doctor).assert_says("but has been deleted");
    release(lab, "drift", "");
    lab.kubectl(format!("set resources -n drift {REPO_SERVER} -c repo-server --limits cpu=1500m"));
    release(lab, "drift", &snippet(&report(&doctor), "helm-drift"));
    report(&doctor).assert_exit(0);
    assert_eq!(
        lab.get("drift", REPO_SERVER)["spec"]["template"]["spec"]["containers"][0]["resources"]["limits"]["cpu"],
        "1500m"
    );
}

#[test]
fn kubectl_apply_over_the_chart_is_undone_by_the_commands_given() {
    let (lab, doctor) = install("mixed");
    let uid = lab.uid("mixed", REPO_SERVER);
    let version = lab.var("ARGOCD_VERSION");
    let plain = lab.run("helm", format!("template {CHART} --set repoServer.name=argocd-repo-server,version={version}"));
    lab.try_kubectl("apply -n mixed -f -", &plain).assert_exit(0);

    let mixed = report(&doctor).assert_says("8081");
    let expected = [
        "duplicate-component-container Deployment/argocd-repo-server",
        "mixed-install-methods Deployment/argocd-repo-server",
    ];
    assert_eq!(mixed.findings(), expected);
    assert_eq!(first_causes(&mixed), ["mixed-install-methods"]);
    paste(lab, &mixed, "mixed-install-methods");

    report(&doctor).assert_exit(0);
    assert_eq!(lab.uid("mixed", REPO_SERVER), uid);
    assert_eq!(lab.kubectl(format!("get -n mixed {REPO_SERVER} -o jsonpath={{..containers[*].name}}")), "repo-server");
}

#[test]
fn the_upgrade_commands_name_the_context_and_keep_the_values() {
    let (lab, doctor) = install("upgrade");
    release(lab, "upgrade", "repoServer: {resources: {limits: {cpu: 3}}}");
    let ready = report(&doctor.args("--upgrade --to 1.2.3")).assert_exit(0).json();
    let commands = ready["upgrade"]["steps"].as_array().unwrap().iter().filter_map(|step| step["command"].as_str());
    let with_helm: Vec<_> = commands.filter(|command| command.contains("helm ")).collect();
    assert!(
        with_helm.len() == 2 && with_helm.iter().all(|command| command.contains("--kube-context lab")),
        "{with_helm:?}"
    );

    // The published chart is out of reach, so ours stands in.
    let chart = std::fs::canonicalize(CHART).unwrap().display().to_string();
    let script = with_helm.join(" && ").replace("argo-cd --repo https://argoproj.github.io/argo-helm", &chart);
    assert!(!script.contains("://"), "{script}");
    lab.run("sh", ["-c", &format!("cd \"$LAB\" && {script}")]);
    assert!(lab.exists("upgrade", "secret/sh.helm.release.v1.argocd.v3"));
    assert_eq!(
        lab.get("upgrade", REPO_SERVER)["spec"]["template"]["spec"]["containers"][0]["resources"]["limits"]["cpu"],
        "3"
    );
}

#[test]
fn a_partial_view_is_never_an_all_clear() {
    let (lab, doctor) = install("narrow");
    let rules = |resources: &[&str]| json!([{"apiGroups": ["", "apps", "argoproj.io"], "resources": resources, "verbs": ["get", "list"]}]);
    let all = ["secrets", "deployments", "statefulsets", "applications", "configmaps", "pods"];
    doctor.clone().kubeconfig(lab.user("enough", None, rules(&all))).run().assert_exit(0);
    doctor
        .clone()
        .kubeconfig(lab.user("one-namespace", Some("narrow"), rules(&all)))
        .run()
        .assert_exit(3)
        .assert_says("you may not list pods");
    for withheld in ["secrets", "deployments", "applications", "configmaps", "pods"] {
        let granted: Vec<_> = all.into_iter().filter(|resource| *resource != withheld).collect();
        doctor
            .clone()
            .kubeconfig(lab.user(&format!("no-{withheld}"), None, rules(&granted)))
            .run()
            .assert_exit(3)
            .assert_says(withheld);
    }
    DOCTOR
        .on(lab, "--argocd-namespace default")
        .run()
        .assert_exit(2)
        .assert_says("there is no Argo CD in the namespace default");
}
