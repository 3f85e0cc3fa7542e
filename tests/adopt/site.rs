//! A namespace with a small chart of its own.

use argo_testkit::{Lab, Output, Run};
use serde_json::Value;

use crate::adopt::ADOPT;

/// The chart's only template. `NAME` stands for the release, which also names the namespace and every object.
pub(crate) const SHOP: &str = include_str!("fixtures/shop.yaml");
pub(crate) const KINDS: [&str; 5] = ["clusterrole", "configmap", "deployment", "secret", "service"];

pub(crate) struct Site {
    pub(crate) lab: &'static Lab,
    pub(crate) name: &'static str,
}

impl Site {
    pub(crate) fn new(name: &'static str) -> Self {
        let site = Self { lab: Lab::shared_bare(), name };
        site.lab.namespace(name);
        site.chart(name, SHOP);
        site
    }

    /// Writes the chart of a release in this namespace.
    pub(crate) fn chart(&self, release: &str, template: &str) {
        self.lab.write(&format!("charts/{release}/Chart.yaml"), "{apiVersion: v2, name: shop, version: 1.0.0}");
        self.lab.write(&format!("charts/{release}/templates/all.yaml"), &template.replace("NAME", self.name));
    }

    /// Creates objects without Helm.
    pub(crate) fn apply(&self, manifests: &str) {
        let manifests = format!("---\n{}", manifests.replace("NAME", self.name));
        self.lab.try_kubectl(["apply", "--validate=false", "-n", self.name, "-f", "-"], &manifests).assert_exit(0);
    }

    /// The output of the real `helm template`, in a file.
    pub(crate) fn render(&self) -> String {
        let rendered = self.lab.run("helm", format!("template {0} {1} -n {0}", self.name, self.folder(self.name)));
        self.lab.write(&format!("charts/{}.yaml", self.name), &rendered)
    }

    pub(crate) fn adopt(&self, arguments: &str) -> Run {
        ADOPT.on(self.lab, format!("--release {0} -n {0} {arguments}", self.name))
    }

    pub(crate) fn adopt_chart(&self, arguments: &str) -> Run {
        self.adopt(arguments).args(["-f", &self.render()])
    }

    /// `helm upgrade --install`, by Helm 3.
    pub(crate) fn upgrade(&self, release: &str) -> Output {
        self.upgrade_by("helm", release, "")
    }

    /// The same by Helm 4.
    pub(crate) fn upgrade_4(&self, flags: &str) -> Output {
        let helm = self.lab.tool("kubernetes-helm=4.2.0").join("helm");
        self.upgrade_by(&helm.display().to_string(), self.name, flags)
    }

    pub(crate) fn get(&self, kind: &str) -> Value {
        self.lab.get(if kind == "clusterrole" { "" } else { self.name }, &format!("{kind}/{}", self.name))
    }

    /// What an adoption may change and what it must not, of each of the chart's objects.
    pub(crate) fn state(&self, pointer: &str) -> Vec<Value> {
        KINDS.iter().map(|kind| self.get(kind).pointer(pointer).cloned().unwrap_or_default()).collect()
    }

    fn upgrade_by(&self, helm: &str, release: &str, flags: &str) -> Output {
        let mut command = self.lab.command(helm);
        command.args(["upgrade", "--install", release, &self.folder(release), "-n", self.name]);
        Output::of(command.args(flags.split_whitespace()), "")
    }

    fn folder(&self, release: &str) -> String {
        self.lab.dir().join("charts").join(release).display().to_string()
    }
}

/// The objects as Helm 2 left them.
pub(crate) fn by_tiller(manifests: &str) -> String {
    manifests.replace("managed-by: Helm", "managed-by: Tiller")
}

/// The objects as plain manifests have them.
pub(crate) fn unlabelled(manifests: &str) -> String {
    manifests.replace(
        "app.kubernetes.io/instance: NAME, app.kubernetes.io/managed-by: Helm",
        "app.kubernetes.io/part-of: NAME",
    )
}

/// The codes of a JSON report's findings, sorted.
pub(crate) fn codes(report: &Output) -> Vec<String> {
    report.findings().iter().filter_map(|finding| finding.split(' ').next().map(str::to_owned)).collect()
}

/// The objects that a JSON report's plan changes, each as `Kind/name`.
pub(crate) fn planned(report: &Output) -> Vec<String> {
    let name = |step: &Value| format!("{}/{}", step["object"]["kind"], step["object"]["name"]).replace('"', "");
    report.json()["plan"].as_array().into_iter().flatten().map(name).collect()
}
