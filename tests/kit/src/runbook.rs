//! Running the commands of `docs/runbooks.md`, as they are written there.

use serde_json::{Value, json};

use crate::{Lab, Output, Suite};

const RUNBOOKS: &str = "docs/runbooks.md";
const CONTROLLER: &str = "statefulset/argocd-application-controller";

/// How Argo CD is installed, which decides between the runbooks' alternatives.
#[derive(Clone, Copy, Debug)]
pub enum Installer {
    /// By `kubectl apply`. Lines that end in `# with Helm` are passed over.
    Manifests,
    /// By Helm. Lines that end in `# with manifests` are passed over.
    Helm,
}

/// A person who follows a runbook in the lab's folder, and the kubelet that the lab lacks.
pub struct Operator<'a> {
    lab: &'a Lab,
    suite: Suite,
    installer: Installer,
    /// The UID and Pod template of the workload that the controller was last started for.
    running: Option<Value>,
}

impl<'a> Operator<'a> {
    /// From now on the real controller follows its stand-in, which must exist.
    pub fn new(lab: &'a Lab, suite: Suite, installer: Installer) -> Self {
        let mut operator = Self { lab, suite, installer, running: None };
        operator.act_as_kubelet();
        operator
    }

    /// Runs each line of each `sh` block under the heading that starts so.
    pub fn follow(&mut self, heading: &str) -> Vec<Output> {
        let page = std::fs::read_to_string(RUNBOOKS).expect("tests run at the project's root");
        let section = page.split("\n## ").find(|section| section.starts_with(heading)).expect("such a heading");
        let blocks = section.split("```sh\n").skip(1).filter_map(|rest| rest.split("```").next());
        let other = match self.installer {
            Installer::Manifests => "# with Helm",
            Installer::Helm => "# with manifests",
        };
        let lines =
            blocks.flat_map(str::lines).map(str::trim).filter(|line| !line.is_empty() && !line.ends_with(other));
        let outputs: Vec<_> = lines.map(|line| self.run(line)).collect();
        assert!(outputs.len() > 1, "{heading} has no commands");
        outputs
    }

    /// Runs one line in a shell. It must succeed, unless it has the comment `# exits 1`.
    pub fn run(&mut self, line: &str) -> Output {
        let mut shell = self.lab.command("sh");
        shell.args(["-c", line]).current_dir(self.lab.dir()).env("XDG_STATE_HOME", self.lab.dir());
        shell.env("PATH", format!("{}:{}", self.suite.folder().display(), self.lab.var("PATH")));
        let output = Output::of(&mut shell, "").assert_exit(line.contains("# exits 1").into());
        self.act_as_kubelet();
        output
    }

    fn act_as_kubelet(&mut self) {
        let workload = self.lab.try_get("argocd", CONTROLLER).filter(|workload| workload["spec"]["replicas"] != 0);
        let wanted = workload.map(|workload| json!([workload["metadata"]["uid"], workload["spec"]["template"]]));
        if wanted == self.running {
            return;
        }
        if wanted.is_some() {
            self.act_as_server();
            let parameters = self.lab.get("argocd", "configmap/argocd-cmd-params-cm");
            let namespaces = parameters["data"]["application.namespaces"].as_str().unwrap_or_default();
            self.lab.start(["controller", "--application-namespaces", namespaces]);
        } else {
            self.lab.stop("controller");
        }
        self.running = wanted;
    }

    /// argocd-server gives a fresh install the default project, and the signing key that the controller of 3.1 needs.
    fn act_as_server(&self) {
        if !self.lab.exists("argocd", "appproject/default") {
            let (metadata, any) =
                (json!({"name": "default", "namespace": "argocd"}), json!([{"group": "*", "kind": "*"}]));
            let spec = json!({"sourceRepos": ["*"], "destinations": [{"server": "*", "namespace": "*"}], "clusterResourceWhitelist": any});
            self.lab.apply(
                json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "AppProject", "metadata": metadata, "spec": spec}),
            );
        }
        if self.lab.get("argocd", "secret/argocd-secret")["data"]["server.secretkey"].is_null() {
            self.lab.patch("argocd", "secret/argocd-secret", json!({"stringData": {"server.secretkey": "fresh"}}));
        }
    }
}
