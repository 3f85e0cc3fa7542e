//! Real RBAC: the shipped roles are enough, too few rights give no all-clear, and diagnosis writes nothing.

use std::path::PathBuf;

use argo_testkit::Lab;

use crate::faults::site::site;
use crate::faults::{SUITE, for_each};

/// A new user with some of the shipped roles, everywhere or in one namespace.
pub(crate) fn user(lab: &Lab, name: &str, namespace: Option<&str>, roles: &[&str]) -> PathBuf {
    lab.kubectl("apply --server-side -f rbac/roles.yaml");
    let (first, rest) = roles.split_first().unwrap();
    for role in rest {
        lab.kubectl(format!(
            "create clusterrolebinding {name}-{role} --clusterrole kubectl-argo-{role} --serviceaccount default:{name}"
        ));
    }
    lab.user_with_role(name, namespace, &format!("kubectl-argo-{first}"))
}

#[test]
fn the_diagnosing_roles_are_enough() {
    let site = site();
    let (least, all) =
        (user(site.lab, "least", None, &["diagnose"]), user(site.lab, "reader", None, &["diagnose-all"]));
    for_each(&site.diagnoses, |diagnosis| {
        let kubeconfig = if diagnosis.reads_all { &all } else { &least };
        SUITE.on(site.lab, &diagnosis.command).kubeconfig(kubeconfig).json().assert_exit(1).finding(diagnosis.code);
    });
}

#[test]
fn a_user_of_one_healthy_namespace_gets_no_all_clear_for_the_rest() {
    let site = site();
    site.lab.namespace("elsewhere");
    let tenant = user(site.lab, "tenant", Some("elsewhere"), &["diagnose-all"]);
    for_each(&site.diagnoses, |diagnosis| {
        let output = SUITE.on(site.lab, &diagnosis.command).kubeconfig(&tenant).json();
        assert!([2, 3].contains(&output.code), "{output}");
    });
    SUITE.on(site.lab, "unstick").kubeconfig(&tenant).run().assert_exit(3);
    for command in ["unstick", "strays", "explain", "repoint"] {
        let output = SUITE.on(site.lab, command).args("-n elsewhere").kubeconfig(&tenant).run();
        assert!([0, 3].contains(&output.code), "their own namespace can be read: {output}");
    }
}

#[test]
fn the_audit_log_shows_no_write_from_diagnosis_or_a_dry_run() {
    let site = site();
    let able = user(site.lab, "able", None, &["diagnose-all", "fix-all"]);
    let dry_runs =
        ["unstick --all", "strays team/stray --remove", "repoint --from merged --to main", "explain --all --fix"]
            .map(|command| format!("{command} --yes --allow orphan,skip-cleanup,delete --dry-run"));
    let commands: Vec<_> = site.diagnoses.iter().map(|diagnosis| &diagnosis.command).chain(&dry_runs).collect();
    for_each(&commands, |command| {
        let output = SUITE.on(site.lab, command).kubeconfig(&able).json();
        assert!([0, 1].contains(&output.code), "{output}");
    });
    assert!(site.lab.plugin_requests("able").len() > commands.len());
    assert_eq!(site.lab.plugin_writes("able"), Vec::<String>::new());
}
