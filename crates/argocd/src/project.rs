//! A project as the controller sees it: its own spec, its global projects, and the Secrets that are scoped to it.

use argo_model::application::Destination;
use argo_model::json::{items, text};
use argo_model::pattern::{glob_matches, path_glob_matches};
use argo_model::project::{KindPattern, ProjectSpec};
use argo_model::{AppProject, Application, KindView, ObjectRef, kinds, names};
use argo_snapshot::{Read, ReadExt, Scope, Snapshot};

use crate::json::secret_field;
use crate::source::inputs::whole_sources;
use crate::versions::{Behaviour, Release};
use crate::{Clusters, Install};

/// What an AppProject permits, by the controller's own rules.
pub struct Project<'a> {
    /// The object itself.
    pub own: &'a AppProject,
    globals: Vec<&'a AppProject>,
    pub(crate) snapshot: Snapshot<'a>,
    pub(crate) release: Release,
}

/// The list of a project that denies a kind.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct KindDenial<'a> {
    /// Its field in `spec`.
    pub list: &'static str,
    /// The project itself, or the global one that has the entry.
    pub holder: &'a str,
}

impl Install<'_> {
    /// The project of a name, or `None` if there is none.
    pub fn project<'a>(&self, snapshot: Snapshot<'a>, name: &str) -> Read<Option<Project<'a>>> {
        let _ = self.global_projects(snapshot);
        snapshot.current().get(&self.home, name)?.map(|own| self.with_globals(snapshot, own)).transpose()
    }

    /// One of its projects, with all that is added to it.
    pub fn with_globals<'a>(&self, snapshot: Snapshot<'a>, own: &'a AppProject) -> Read<Project<'a>> {
        let snapshot = snapshot.current();
        let selecting = self.global_projects(snapshot)?.iter().filter(|global| {
            global.project_name != own.metadata.name && global.label_selector.matches(&own.metadata.labels)
        });
        let reads: Vec<_> = selecting.map(|global| snapshot.get(&self.home, &global.project_name)).collect();
        // The controller stops at the first that does not exist.
        let globals = reads.into_iter().map_while(Result::transpose).collect::<Read<_>>()?;
        Ok(Project { own, globals, snapshot, release: self.release() })
    }
}

impl<'a> Project<'a> {
    /// The project, then its global projects.
    pub fn layers(&self) -> impl Iterator<Item = &'a AppProject> {
        std::iter::once(self.own).chain(self.globals.iter().copied())
    }

    /// One list, from every layer.
    pub fn all<T: 'a>(&self, list: impl Fn(&'a ProjectSpec) -> &'a [T]) -> impl Iterator<Item = &'a T> {
        self.layers().flat_map(move |layer| list(&layer.spec))
    }

    /// Whether an app may read all of its repositories.
    pub fn permits_sources(&self, app: &Application) -> Read<bool> {
        // A user name in a URL counts, and views leave that out.
        self.snapshot.conclude(
            &format!("whether {} permits the sources of {}", self.own.reference(), app.reference()),
            || {
                let whole = self.snapshot.whole(&kinds::APPLICATION, &app.metadata.namespace, &app.metadata.name);
                let patterns = self.repo_patterns()?;
                let Some(spec) = whole?.map(|app| &app["spec"]) else { return Ok(true) };
                Ok(whole_sources(spec).iter().all(|source| permits_repo(&patterns, text(&source["repoURL"]))))
            },
        )
    }

    /// Whether its apps may read a repository, whose URL is given as it would be written.
    pub fn permits_repo(&self, url: &str) -> Read<bool> {
        let question = format!("whether {} permits {}", self.own.reference(), argo_model::redact::url(url));
        self.snapshot.conclude(&question, || Ok(permits_repo(&self.repo_patterns()?, url)))
    }

    /// Every layer's `sourceRepos`, and the URLs of the Secrets that are scoped to it. They may hold credentials.
    fn repo_patterns(&self) -> Read<Vec<String>> {
        let (snapshot, meta) = (self.snapshot, &self.own.metadata);
        let scope = Scope::namespace(&meta.namespace).labelled("argocd.argoproj.io/secret-type=repository");
        let secrets = snapshot.list_as::<argo_model::Object>(&kinds::SECRET, &scope).if_readable()?;
        let mut patterns = Vec::new();
        for layer in self.layers() {
            match snapshot.whole(&kinds::APP_PROJECT, &meta.namespace, &layer.metadata.name).if_readable()?.flatten() {
                Some(whole) => patterns.extend(items(&whole["spec"]["sourceRepos"]).map(text).map(str::to_owned)),
                // It is in a file that the snapshot does not hold.
                None => patterns.extend(layer.spec.source_repos.iter().cloned()),
            }
        }
        let secrets = secrets.unwrap_or_default().iter();
        let secrets: Vec<_> =
            secrets.map(|it| snapshot.whole(&kinds::SECRET, &meta.namespace, &it.metadata.name)).collect();
        for secret in secrets {
            let scoped = secret?.filter(|it| secret_field(it, "project") == meta.name);
            patterns.extend(scoped.map(|it| secret_field(it, "url")));
        }
        Ok(patterns)
    }

    /// Whether its apps may deploy to a destination.
    pub fn permits_destination(&self, written: &Destination) -> Read<bool> {
        let is_narrowed = self.own.spec.permit_only_project_scoped_clusters;
        let listed = || self.all(|spec| &spec.destinations);
        let plain = Clusters::default().complete(written).unwrap_or_else(|| written.clone());
        let has_denials = listed().any(|it| it.name.starts_with('!') || it.server.starts_with('!'));
        if !is_narrowed && !has_denials && is_matched(listed(), &plain, self.release) {
            return Ok(true);
        }
        // Only a cluster's Secret links its name to its server, and to a project.
        let clusters = Clusters::of(self.snapshot, &self.own.metadata.namespace);
        let clusters = if is_narrowed { clusters? } else { clusters.if_readable()?.unwrap_or_default() };
        let destination = clusters.complete(written).unwrap_or(plain);
        let scoped = || clusters.all().iter().filter(|cluster| cluster.project == self.own.metadata.name);
        let added: Vec<Destination> = scoped()
            .flat_map(|cluster| {
                let all = cluster.namespaces.is_empty().then(|| "*".to_owned());
                let place = |namespace| Destination { server: cluster.server.clone(), name: String::new(), namespace };
                cluster.namespaces.iter().cloned().chain(all).map(place)
            })
            .collect();
        let is_scoped = scoped().any(|cluster| cluster.server == destination.server);
        Ok(is_matched(listed().map(|it| -> &Destination { it }).chain(&added), &destination, self.release)
            && (is_scoped || !is_narrowed))
    }

    /// Why its apps may not manage objects of this one's kind and name, wherever it is.
    pub fn kind_denial(&self, object: &ObjectRef) -> Option<KindDenial<'a>> {
        let reads_names = self.release.may_have(Behaviour::NamesInKindLists);
        let matches = |KindPattern { group, kind, name }: &KindPattern| {
            let is_named = name.is_empty() || !reads_names || glob_matches(name, &object.name);
            glob_matches(group, object.group()) && glob_matches(kind, &object.kind) && is_named
        };
        let holder =
            |list: fn(&ProjectSpec) -> &[KindPattern]| self.layers().find(|it| list(&it.spec).iter().any(matches));
        let (is_allowed, denier, lists) = if object.namespace.is_empty() {
            let is_allowed = holder(|spec| &spec.cluster_resource_whitelist).is_some();
            (
                is_allowed,
                holder(|spec| &spec.cluster_resource_blacklist),
                ["clusterResourceWhitelist", "clusterResourceBlacklist"],
            )
        } else {
            let allowed: fn(&ProjectSpec) -> &[KindPattern] =
                |spec| spec.namespace_resource_whitelist.as_deref().unwrap_or_default();
            let is_open = self.own.spec.namespace_resource_whitelist.is_none() && self.all(allowed).next().is_none();
            let is_allowed = is_open || holder(allowed).is_some();
            (
                is_allowed,
                holder(|spec| &spec.namespace_resource_blacklist),
                ["namespaceResourceWhitelist", "namespaceResourceBlacklist"],
            )
        };
        match denier {
            _ if !is_allowed => Some(KindDenial { list: lists[0], holder: &self.own.metadata.name }),
            denier => denier.map(|layer| KindDenial { list: lists[1], holder: &layer.metadata.name }),
        }
    }

    /// Whether they may manage an object in the destination's cluster. A cascade abandons what is not permitted.
    pub fn permits_resource(&self, destination: &Destination, object: &ObjectRef) -> Read<bool> {
        let place = Destination { namespace: object.namespace.clone(), ..destination.clone() };
        Ok(self.kind_denial(object).is_none() && (object.namespace.is_empty() || self.permits_destination(&place)?))
    }

    /// Whether some entry gives a sync to this destination an account to impersonate.
    pub fn has_account_for(&self, written: &Destination) -> Read<bool> {
        let destination = self.completed(written)?;
        let mut accounts = self.all(|spec| &spec.destination_service_accounts);
        Ok(accounts.any(|it| {
            glob_matches(&it.server, &destination.server) && glob_matches(&it.namespace, &destination.namespace)
        }))
    }

    /// A destination with its server, as far as that can be learnt.
    pub(crate) fn completed(&self, written: &Destination) -> Read<Destination> {
        let is_by_name = written.server.is_empty() && written.name != names::IN_CLUSTER_NAME;
        let clusters = is_by_name.then(|| Clusters::of(self.snapshot, &self.own.metadata.namespace).if_readable());
        let clusters = clusters.transpose()?.flatten().unwrap_or_default();
        Ok(clusters.complete(written).unwrap_or_else(|| written.clone()))
    }
}

fn permits_repo(patterns: &[String], url: &str) -> bool {
    let url = argo_git::url::normalised(url);
    let matches = |pattern: &str| path_glob_matches(&argo_git::url::normalised(pattern), &url);
    let is_denied = patterns.iter().filter_map(|entry| entry.strip_prefix('!')).any(matches);
    // A denial that does not apply lets everything else through.
    !is_denied && patterns.iter().any(|entry| entry == "*" || entry.starts_with('!') || matches(entry))
}

fn is_matched<'e>(entries: impl Iterator<Item = &'e Destination>, destination: &Destination, release: Release) -> bool {
    let Destination { server, name, namespace } = destination;
    let is_broad = !release.may_have(Behaviour::DenialsAreNarrow);
    let mut is_permitted = false;
    for entry in entries {
        let by_name = !name.is_empty() && negatable_matches(&entry.name, name);
        let by_server = !server.is_empty() && negatable_matches(&entry.server, server.trim_end_matches('/'));
        let by_namespace = negatable_matches(&entry.namespace, namespace);
        if (by_name || by_server) && by_namespace {
            is_permitted = true;
        } else if (entry.name.starts_with('!') && !by_name)
            || (entry.server.starts_with('!') && !by_server && (by_namespace || is_broad))
            || (entry.namespace.starts_with('!') && !by_namespace && (by_server || is_broad))
        {
            return false;
        }
    }
    is_permitted
}

fn negatable_matches(pattern: &str, text: &str) -> bool {
    pattern.strip_prefix('!').map_or_else(|| glob_matches(pattern, text), |denied| !glob_matches(denied, text))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::installs;
    use crate::tests::{config_map, read};

    fn project(name: &str, spec: Value) -> Value {
        let metadata = json!({"name": name, "namespace": "argocd", "labels": {"tier": name}});
        json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "AppProject", "metadata": metadata, "spec": spec})
    }

    fn secret(kind: &str, data: Value) -> Value {
        let metadata = json!({"name": kind, "namespace": "argocd", "labels": {names::SECRET_TYPE: kind}});
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": data})
    }

    /// Asks the project `shop`, whose global project is `base`.
    fn ask<R>(version: &str, objects: &[Value], question: impl Fn(&Project<'_>) -> Read<R>) -> R {
        let global = "- {projectName: base, labelSelector: {matchLabels: {tier: shop}}}";
        let mut settings = config_map("argocd", "argocd-cm", json!({"globalProjects": global}));
        settings["metadata"]["labels"] = json!({"app.kubernetes.io/version": version});
        read(&[objects, &[settings]].concat(), |snapshot| {
            question(&installs(snapshot)?.likeliest().project(snapshot, "shop")?.unwrap())
        })
    }

    fn place(server: &str, namespace: &str) -> Destination {
        Destination { server: server.into(), name: String::new(), namespace: namespace.into() }
    }

    #[test]
    fn repositories_are_matched_as_they_are_written() {
        for (patterns, url, expected) in [
            (&["*"][..], "https://git.example/a/b", true),
            (&["https://git.example/*"], "https://git.example/a/b", false),
            (&["https://git.example/**"], "https://Git.example/a/b.git", true),
            (&["https://git.example/*"], "https://org@git.example/a", false),
            (&["git@git.example:a/b"], "ssh://git@git.example/a/b.git", true),
            (&["!https://git.example/secret"], "https://git.example/a", true),
            (&["*", "!https://git.example/secret"], "https://git.example/secret", false),
            (&[], "https://git.example/a", false),
        ] {
            let patterns: Vec<String> = patterns.iter().map(|it| (*it).to_owned()).collect();
            assert_eq!(permits_repo(&patterns, url), expected, "{patterns:?} {url}");
        }
    }

    #[test]
    fn a_global_project_and_a_scoped_secret_add_sources() {
        let scoped = secret("repository", json!({"url": "https://git.example/scoped", "project": "shop"}));
        for (url, expected) in [("global", true), ("scoped", true), ("other", false)] {
            let app = json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": {"name": "a", "namespace": "argocd"},
                "spec": {"source": {"repoURL": format!("https://git.example/{url}")}}});
            let base = project("base", json!({"sourceRepos": ["https://git.example/global"]}));
            let objects = [project("shop", json!({})), base, scoped.clone(), app];
            let found = ask("v3.4.3", &objects, |it| it.permits_sources(crate::find_app(it.snapshot, "a")?));
            assert_eq!(found, expected, "{url}");
        }
    }

    #[test]
    fn a_scoped_cluster_adds_its_namespaces_and_can_be_required() {
        let cluster = secret("cluster", json!({"server": "https://edge", "project": "shop", "namespaces": "a, b"}));
        let spec = |only| json!({"destinations": [{"server": "https://core", "namespace": "*"}], "permitOnlyProjectScopedClusters": only});
        for (only, server, namespace, expected) in [
            (false, "https://edge", "b", true),
            (false, "https://edge", "c", false),
            (false, "https://core", "c", true),
            (true, "https://core", "c", false),
            (true, "https://edge", "a", true),
        ] {
            let objects = [project("shop", spec(only)), cluster.clone()];
            assert_eq!(ask("v3.4.3", &objects, |it| it.permits_destination(&place(server, namespace))), expected);
        }
    }

    #[test]
    fn a_denial_reached_every_cluster_before_2_14() {
        let entries =
            json!([{"server": "https://core", "namespace": "!kube-system"}, {"server": "*", "namespace": "*"}]);
        let objects = [project("shop", json!({"destinations": entries}))];
        let permits =
            |version, server| ask(version, &objects, |it| it.permits_destination(&place(server, "kube-system")));
        assert_eq!(
            [
                permits("v2.13.0", "https://edge"),
                permits("v2.14.0", "https://edge"),
                permits("v2.14.0", "https://core")
            ],
            [false, true, false]
        );
    }

    #[test]
    fn the_layer_that_denies_a_kind_is_named() {
        let base = project("base", json!({"namespaceResourceBlacklist": [{"group": "", "kind": "Secret"}]}));
        let objects = [
            project("shop", json!({"clusterResourceWhitelist": [{"group": "", "kind": "Namespace", "name": "a*"}]})),
            base,
        ];
        let denial = |version, object: ObjectRef| {
            ask(version, &objects, |it| Ok(it.kind_denial(&object).map(|it| format!("{} {}", it.holder, it.list))))
        };
        assert_eq!(denial("v3.4.3", kinds::SECRET.object("a", "b")).unwrap(), "base namespaceResourceBlacklist");
        assert_eq!(denial("v3.4.3", kinds::SERVICE.object("a", "b")), None);
        assert_eq!(denial("v3.4.3", kinds::NAMESPACE.object("", "b")).unwrap(), "shop clusterResourceWhitelist");
        assert_eq!(denial("v3.2.0", kinds::NAMESPACE.object("", "b")), None);
    }
}
