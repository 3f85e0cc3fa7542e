//! A random estate: what it keeps in Git, and how a commit may change that.

use std::collections::BTreeMap;
use std::fmt;

use fastrand::Rng;
use serde_json::{Value, json};

const SYNC_OPTIONS: &str = "argocd.argoproj.io/sync-options";
const HOOK: &str = "argocd.argoproj.io/hook";

/// Some Applications, and whatever makes them. Every name in it starts with its own.
#[derive(Clone)]
pub(super) struct Estate {
    pub(super) name: String,
    /// The policy of an Application above the rest.
    pub(super) root: Option<Policy>,
    pub(super) set: Option<Set>,
    members: Vec<Member>,
    /// Labels what a root declares, so that every commit gives the root something to sync.
    edition: u8,
}

#[derive(Clone, Debug)]
pub(super) struct Set {
    /// Whether it reads Git's folders, or else a list.
    reads_git: bool,
    applications_sync: Option<&'static str>,
    preserves_resources: bool,
    policy: Policy,
}

#[derive(Clone, Debug)]
pub(super) struct Policy {
    automated: bool,
    prune: bool,
    self_heal: bool,
    cascades: bool,
    option: Option<&'static str>,
}

/// An Application that deploys a workload.
#[derive(Clone)]
struct Member {
    name: String,
    tool: Tool,
    policy: Policy,
    /// The member whose folder it deploys.
    folder: String,
    /// On its own manifest, if a root declares it.
    annotation: Annotation,
    resources: Vec<Resource>,
}

#[derive(Clone, Copy, Debug)]
enum Tool {
    Plain,
    Helm,
    Kustomize,
}

#[derive(Clone, Debug)]
struct Resource {
    kind: Kind,
    name: String,
    annotation: Annotation,
    /// A claim's is in a field that cannot be changed.
    edition: u8,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Claim,
    ConfigMap,
    Secret,
    Namespace,
    Definition,
}

type Annotation = Option<(&'static str, &'static str)>;

pub(super) fn percent(rng: &mut Rng, chance: u8) -> bool {
    rng.u8(0..100) < chance
}

pub(super) fn weighted<T: Copy>(rng: &mut Rng, choices: &[(T, usize)]) -> T {
    let all: Vec<T> = choices.iter().flat_map(|&(choice, weight)| std::iter::repeat_n(choice, weight)).collect();
    rng.choice(all).unwrap()
}

impl Estate {
    pub(super) fn random(rng: &mut Rng, name: String, has_root: bool, has_set: bool) -> Self {
        let root = has_root.then(|| Policy { option: None, ..Policy::random(rng) });
        let set = has_set.then(|| Set {
            reads_git: rng.bool(),
            applications_sync: weighted(
                rng,
                &[(None, 4), (Some("create-only"), 1), (Some("create-update"), 2), (Some("create-delete"), 1)],
            ),
            preserves_resources: percent(rng, 30),
            policy: Policy::random(rng),
        });
        let count = if has_root || has_set { 2 } else { 1 };
        let members = (0..count).map(|number| Member::random(rng, format!("{name}-m{number}"))).collect();
        Self { name, root, set, members, edition: 0 }
    }

    /// The estate after a random commit.
    pub(super) fn mutated(&self, rng: &mut Rng) -> Self {
        let mut next = Self { edition: self.edition + 1, ..self.clone() };
        next.members.iter_mut().for_each(|member| member.mutate(rng));
        if let [first, second] = &mut next.members[..] {
            match rng.u8(0..12) {
                0 | 1 => drop(next.members.pop()),
                2 if self.set.is_none() => second.folder = format!("{}-elsewhere", second.name),
                3 => first.policy = Policy::random(rng),
                4 => next.set.iter_mut().for_each(|set| set.policy = Policy::random(rng)),
                5 => next.members.push(Member::random(rng, format!("{}-m2", self.name))),
                _ => {}
            }
        }
        next
    }

    /// Has the top Application wait for a person to sync it.
    pub(super) fn stop_automation(&mut self) {
        self.root.as_mut().unwrap_or(&mut self.members[0].policy).automated = false;
    }

    pub(super) fn has_templates(&self) -> bool {
        self.members.iter().any(|member| !matches!(member.tool, Tool::Plain))
    }

    /// The one object that is not in Git.
    pub(super) fn top(&self, repo: &str, revision: &str) -> Value {
        match &self.root {
            Some(policy) => self.application(&format!("{}-root", self.name), "root", policy, repo, revision),
            None => self.below_root(repo, revision).remove(0),
        }
    }

    /// Everything in Git, by path, on a branch that is to be called `revision`.
    pub(super) fn files(&self, repo: &str, revision: &str) -> BTreeMap<String, String> {
        let mut files = BTreeMap::new();
        if self.root.is_some() {
            for mut object in self.below_root(repo, revision) {
                object["metadata"]["labels"] = json!({"edition": format!("e{}", self.edition)});
                files.insert(format!("root/{}.yaml", object["metadata"]["name"].as_str().unwrap()), yaml(&object));
            }
        }
        for member in &self.members {
            files.extend(member.files().map(|(path, text)| (format!("apps/{}/{path}", member.folder), text)));
        }
        files
    }

    fn below_root(&self, repo: &str, revision: &str) -> Vec<Value> {
        if let Some(set) = &self.set {
            return vec![self.application_set(set, repo, revision)];
        }
        let declared = self.members.iter().map(|member| {
            let path = format!("apps/{}", member.folder);
            let mut app = self.application(&member.name, &path, &member.policy, repo, revision);
            app["metadata"]["annotations"] = annotations(member.annotation.filter(|_| self.root.is_some()));
            app
        });
        declared.collect()
    }

    fn application(&self, name: &str, path: &str, policy: &Policy, repo: &str, revision: &str) -> Value {
        // Validation costs most of a sync's time, and retries most of a failure's.
        let options = Vec::from_iter(["Validate=false"].into_iter().chain(policy.option));
        let mut app = json!({
            "apiVersion": "argoproj.io/v1alpha1", "kind": "Application",
            "metadata": {"name": name, "namespace": "argocd"},
            "spec": {
                "project": self.name,
                "source": {"repoURL": repo, "targetRevision": revision, "path": path},
                "destination": {"server": "https://kubernetes.default.svc", "namespace": self.name},
                "syncPolicy": {"syncOptions": options, "retry": {"limit": 1, "backoff": {"duration": "1s"}}},
            },
        });
        if policy.automated {
            let switches = [("prune", policy.prune), ("selfHeal", policy.self_heal)].into_iter();
            app["spec"]["syncPolicy"]["automated"] = Value::Object(
                switches.filter(|(_, is_on)| *is_on).map(|(key, _)| (key.to_owned(), true.into())).collect(),
            );
        }
        if policy.cascades {
            app["metadata"]["finalizers"] = json!(["resources-finalizer.argocd.argoproj.io"]);
        }
        app
    }

    fn application_set(&self, set: &Set, repo: &str, revision: &str) -> Value {
        let (generator, name) = if set.reads_git {
            let git = json!({"repoURL": repo, "revision": revision, "directories": [{"path": "apps/*"}]});
            (json!({"git": git}), "{{path.basename}}")
        } else {
            let elements = Vec::from_iter(self.members.iter().map(|member| json!({"name": member.name})));
            (json!({"list": {"elements": elements}}), "{{name}}")
        };
        let app = self.application(name, &format!("apps/{name}"), &set.policy, repo, revision);
        let mut policy = if set.preserves_resources { json!({"preserveResourcesOnDeletion": true}) } else { json!({}) };
        set.applications_sync.into_iter().for_each(|sync| policy["applicationsSync"] = sync.into());
        json!({
            "apiVersion": "argoproj.io/v1alpha1", "kind": "ApplicationSet",
            "metadata": {"name": format!("{}-set", self.name), "namespace": "argocd"},
            "spec": {"generators": [generator], "syncPolicy": policy,
                     "template": {"metadata": {"name": name}, "spec": app["spec"]}},
        })
    }
}

impl Policy {
    fn random(rng: &mut Rng) -> Self {
        let options = ["Prune=false", "Delete=false", "Replace=true", "Force=true", "ApplyOutOfSyncOnly=true"];
        Self {
            automated: percent(rng, 85),
            prune: percent(rng, 60),
            self_heal: percent(rng, 20),
            cascades: percent(rng, 60),
            option: percent(rng, 35).then(|| rng.choice(options).unwrap()),
        }
    }
}

impl Member {
    fn random(rng: &mut Rng, name: String) -> Self {
        let own = [(SYNC_OPTIONS, "Prune=false"), (SYNC_OPTIONS, "Delete=false")];
        Self {
            tool: weighted(rng, &[(Tool::Plain, 8), (Tool::Helm, 1), (Tool::Kustomize, 1)]),
            policy: Policy::random(rng),
            annotation: percent(rng, 20).then(|| rng.choice(own).unwrap()),
            resources: (0..rng.u8(2..=4)).map(|number| Resource::random(rng, format!("{name}-r{number}"))).collect(),
            folder: name.clone(),
            name,
        }
    }

    fn mutate(&mut self, rng: &mut Rng) {
        self.resources.retain(|_| !percent(rng, 12));
        for resource in &mut self.resources {
            resource.edition += u8::from(percent(rng, 30));
            if percent(rng, 15) {
                resource.annotation = resource.kind.random_annotation(rng);
            }
        }
        if self.resources.is_empty() || percent(rng, 30) {
            self.resources.push(Resource::random(rng, format!("{}-added", self.name)));
        }
    }

    fn files(&self) -> impl Iterator<Item = (String, String)> {
        let folder = if matches!(self.tool, Tool::Helm) { "templates/" } else { "" };
        let manifests = self.resources.iter().map(|it| (format!("{folder}{}.yaml", it.name), yaml(&it.manifest())));
        let manifests: BTreeMap<_, _> = manifests.collect();
        let index = match self.tool {
            Tool::Plain => None,
            Tool::Helm => Some(("Chart.yaml", json!({"apiVersion": "v2", "name": "chart", "version": "1.0.0"}))),
            Tool::Kustomize => Some(("kustomization.yaml", json!({"resources": Vec::from_iter(manifests.keys())}))),
        };
        manifests.into_iter().chain(index.map(|(path, content)| (path.to_owned(), yaml(&content))))
    }
}

impl Resource {
    fn random(rng: &mut Rng, name: String) -> Self {
        use Kind::{Claim, ConfigMap, Definition, Namespace, Secret};
        let kind = weighted(rng, &[(Claim, 30), (ConfigMap, 40), (Secret, 22), (Namespace, 7), (Definition, 1)]);
        Self { kind, name, annotation: percent(rng, 45).then(|| kind.random_annotation(rng)).flatten(), edition: 0 }
    }

    fn manifest(&self) -> Value {
        let (name, data) = (&self.name, json!({"edition": format!("e{}", self.edition)}));
        let mut manifest = match self.kind {
            Kind::ConfigMap => json!({"apiVersion": "v1", "kind": "ConfigMap", "data": data}),
            Kind::Secret => json!({"apiVersion": "v1", "kind": "Secret", "stringData": data}),
            Kind::Namespace => json!({"apiVersion": "v1", "kind": "Namespace"}),
            Kind::Claim => json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "spec": {
                "accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}},
                "storageClassName": data["edition"]}}),
            Kind::Definition => json!({
                "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
                "metadata": {"name": format!("{name}.{name}.example.com")},
                "spec": {"group": format!("{name}.example.com"), "scope": "Namespaced",
                         "names": {"kind": "Widget", "plural": name},
                         "versions": [{"name": "v1", "served": true, "storage": true,
                                       "schema": {"openAPIV3Schema": {"type": "object"}}}]}}),
        };
        if self.kind != Kind::Definition {
            manifest["metadata"]["name"] = name.as_str().into();
        }
        manifest["metadata"]["annotations"] = annotations(self.annotation);
        manifest
    }
}

impl Kind {
    fn random_annotation(self, rng: &mut Rng) -> Annotation {
        let may_be_hook = usize::from(!matches!(self, Self::Namespace | Self::Definition));
        let choices = [
            (None, 2),
            (Some((SYNC_OPTIONS, "Prune=false")), 4),
            (Some((SYNC_OPTIONS, "Prune=true")), 2),
            (Some((SYNC_OPTIONS, "Prune=confirm")), 1),
            (Some((SYNC_OPTIONS, "Delete=false")), 2),
            (Some((SYNC_OPTIONS, "Replace=true")), 1),
            (Some((SYNC_OPTIONS, "Force=true")), 1),
            (Some((SYNC_OPTIONS, "Force=true,Replace=true")), 2),
            (Some(("argocd.argoproj.io/compare-options", "IgnoreExtraneous")), 1),
            (Some(("helm.sh/resource-policy", "keep")), 1),
            (Some((HOOK, "Skip")), may_be_hook),
            (Some((HOOK, "PreSync")), may_be_hook),
            (Some(("helm.sh/hook", "post-install,post-upgrade")), may_be_hook),
        ];
        weighted(rng, &choices)
    }
}

fn annotations(annotation: Annotation) -> Value {
    Value::Object(annotation.into_iter().map(|(key, value)| (key.to_owned(), value.into())).collect())
}

pub(super) fn yaml(value: &Value) -> String {
    serde_saphyr::to_string(value).unwrap()
}

impl fmt::Display for Estate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.root.iter().try_for_each(|root| writeln!(f, "  root: {root:?}"))?;
        self.set.iter().try_for_each(|set| writeln!(f, "  {set:?}"))?;
        for Member { name, tool, policy, folder, annotation, resources } in &self.members {
            let own = if self.set.is_none() { format!(" {policy:?} {annotation:?}") } else { String::new() };
            writeln!(f, "  {name}: {tool:?} in {folder}{own}")?;
            for Resource { kind, name, annotation, edition } in resources {
                writeln!(f, "    {kind:?} {name}, edition {edition}, {annotation:?}")?;
            }
        }
        Ok(())
    }
}
