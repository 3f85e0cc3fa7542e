//! Runs the commands of `docs/runbooks.md`, as they are written there, against a real Argo CD.

use std::path::Path;

use argo_testkit::{Lab, Output};
use serde_json::{Value, json};

use crate::site::INSTALL;

const RUNBOOKS: &str = include_str!("../../docs/runbooks.md");
const CONTROLLER: &str = "statefulset/argocd-application-controller";

/// A person who follows a runbook, and the kubelet that the lab lacks.
struct Operator<'a> {
    lab: &'a Lab,
    /// The UID and Pod template of the workload that the controller was last started for.
    running: Option<Value>,
}

impl Operator<'_> {
    /// Runs each line of each `sh` block under a heading. `# exits N` at the end of a line is its exit code.
    fn follow(&mut self, heading: &str) {
        let section = RUNBOOKS.split("\n## ").find(|section| section.starts_with(heading)).unwrap();
        let blocks = section.split("```sh\n").skip(1).map(|rest| rest.split_once("```").unwrap().0);
        let lines: Vec<&str> = blocks.flat_map(str::lines).map(str::trim).filter(|line| !line.is_empty()).collect();
        assert!(lines.len() > 1, "{heading} has no commands");
        lines.into_iter().for_each(|line| self.run(line));
    }

    fn run(&mut self, line: &str) {
        let plugins = Path::new(env!("CARGO_BIN_EXE_kubectl-argo_unstick")).parent().unwrap();
        let mut shell = self.lab.command("sh");
        shell.args(["-c", line]).current_dir(self.lab.dir()).env("XDG_STATE_HOME", self.lab.dir());
        shell.env("PATH", format!("{}:{}", plugins.display(), self.lab.var("PATH")));
        let expected = line.split_once("# exits ").map_or(0, |(_, rest)| rest[..1].parse().unwrap());
        crate::discreet(Output::of(&mut shell, "")).assert_exit(expected);
        self.act_as_kubelet();
    }

    fn act_as_kubelet(&mut self) {
        let workload = self.lab.try_get("argocd", CONTROLLER).filter(|workload| workload["spec"]["replicas"] != 0);
        let wanted = workload.map(|workload| json!([workload["metadata"]["uid"], workload["spec"]["template"]]));
        if wanted == self.running {
            return;
        }
        if wanted.is_some() {
            let parameters = self.lab.get("argocd", "configmap/argocd-cmd-params-cm");
            let namespaces = parameters["data"]["application.namespaces"].as_str().unwrap_or_default();
            self.lab.start(["controller", "--application-namespaces", namespaces]);
        } else {
            self.lab.stop("controller");
        }
        self.running = wanted;
    }
}

pub(crate) fn an_upgrade_and_then_a_disaster_lose_nothing(lab: &Lab) {
    let install = format!("{INSTALL}---\n{}", include_str!("fixtures/workloads.yaml"));
    lab.kubectl(["apply", "-n", "argocd", "--server-side", "-f", &lab.write("install.yaml", &install)]);
    lab.namespace("team-a");
    lab.patch("argocd", "configmap/argocd-cmd-params-cm", json!({"data": {"application.namespaces": "team-*"}}));
    lab.patch("argocd", "appproject/default", json!({"spec": {"sourceNamespaces": ["team-*"]}}));
    let sso = "name: Company\nclientSecret: $sso:secret\n";
    lab.patch("argocd", "configmap/argocd-cm", json!({"data": {"oidc.config": sso, "exec.enabled": "true"}}));
    lab.kubectl("create secret generic sso -n argocd --from-literal secret=hunter-sso");
    let mut operator = Operator { lab, running: None };
    operator.act_as_kubelet();

    let repo = lab.repo("shop");
    let names = ["web", "child", "team"];
    for name in names {
        let template =
            json!({"metadata": {"labels": {"app": name}}, "spec": {"containers": [{"name": "a", "image": "a"}]}});
        let spec = json!({"selector": {"matchLabels": {"app": name}}, "template": template});
        let deployment =
            json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": spec});
        repo.put(&format!("{name}/deployment.json"), deployment);
    }
    let cascading = |name, namespace| {
        let finalizers = ["resources-finalizer.argocd.argoproj.io"];
        repo.app(name, name, json!({"metadata": {"namespace": namespace, "finalizers": finalizers}}))
    };
    repo.put("root/child.json", cascading("child", "argocd")).push("main");
    let apps = ["root", "web", "child", "team-a/team"];
    for (name, namespace) in [("root", "argocd"), ("web", "argocd"), ("team", "team-a")] {
        lab.apply(cascading(name, namespace));
    }
    apps.iter().for_each(|app| drop(lab.await_synced(app)));
    let workloads = || names.map(|name| lab.uid("shop", &format!("deployment/{name}")));
    let (before, history) = (workloads(), lab.app("child")["status"]["history"].clone());
    let settings = || lab.get("argocd", "configmap/argocd-cm")["data"].clone();

    // The new version's manifests reset one setting and bring another.
    let name = "  name: argocd-cm\n";
    let new_defaults = format!("data: {{exec.enabled: 'false', brand.new: 'true'}}\nmetadata:\n{name}");
    lab.write("install.yaml", &install.replace(&format!("metadata:\n{name}"), &new_defaults));
    operator.follow("Upgrade");
    assert_eq!(settings(), json!({"oidc.config": sso, "exec.enabled": "true", "brand.new": "true"}));

    lab.write("install.yaml", &install);
    let namespace = lab.uid("", "namespace/argocd");
    operator.follow("Remove");
    assert!(!lab.exists("", "namespace/argocd"));
    lab.patch_app("team-a/team", json!({"metadata": {"finalizers": null}}));
    lab.delete("team-a", "application/team");
    operator.follow("Recover");

    assert_ne!(lab.uid("", "namespace/argocd"), namespace);
    apps.iter().for_each(|app| drop(lab.await_synced(app)));
    assert_eq!(workloads(), before);
    assert_eq!(lab.app("child")["status"]["history"][0], history[0]);
    assert_eq!(lab.get("argocd", "secret/sso")["data"]["secret"], "aHVudGVyLXNzbw==");
    assert_eq!(settings()["oidc.config"], sso);
}
