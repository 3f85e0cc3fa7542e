//! What an upgrade needs to know of apps, sets and repositories, beyond their usual views.

use std::collections::HashSet;

use argo_model::json::{entries, items, text};
use argo_model::{Application, Digest, Digested, LabelSelector, View, decode, kinds, redact};
use argo_snapshot::{Read, Scope};
use argocd::json::secret_field;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::state::InstallState;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Trait {
    EmptyPluginVariable,
    NullHelmValue,
    PinnedHelm,
    Hydrated,
    HydratedToRoot,
    Oci,
}

#[derive(Debug, Serialize, Deserialize)]
struct Traits(Vec<Trait>);

impl Digest for Traits {
    const NAME: &'static str = "upgrade-traits";

    fn of(app: &Value) -> Self {
        let (spec, hydrator) = (&app["spec"], &app["spec"]["sourceHydrator"]);
        let any = |test: fn(&Value) -> bool| {
            items(&spec["sources"]).chain([&spec["source"], &hydrator["drySource"]]).any(test)
        };
        let is_root = text(&hydrator["syncSource"]["path"]).split('/').all(|part| matches!(part, "" | "."));
        let traits = [
            (Trait::EmptyPluginVariable, any(|it| items(&it["plugin"]["env"]).any(|it| text(&it["value"]).is_empty()))),
            (Trait::NullHelmValue, any(|it| has_null_value(&it["helm"]))),
            (Trait::PinnedHelm, any(|it| !text(&it["helm"]["version"]).is_empty())),
            (Trait::Hydrated, hydrator.is_object()),
            (Trait::HydratedToRoot, hydrator.is_object() && is_root),
            (Trait::Oci, any(is_oci)),
        ];
        Self(traits.into_iter().filter_map(|(it, holds)| holds.then_some(it)).collect())
    }
}

fn has_null_value(helm: &Value) -> bool {
    fn holds_null(map: &Value) -> bool {
        entries(map).any(|(_, value)| value.is_null() || holds_null(value))
    }
    let written = helm["values"].as_str().and_then(|values| argo_files::parse_value(values).ok());
    holds_null(&helm["valuesObject"]) || written.is_some_and(|values| holds_null(&values))
}

/// A chart's repository is written without a scheme if it is a registry.
fn is_oci(source: &Value) -> bool {
    let url = text(&source["repoURL"]);
    url.starts_with("oci://") || source["chart"].is_string() && !url.contains("://")
}

pub(super) fn apps_with<'a>(argo: &InstallState<'a>, wanted: Trait) -> Read<Vec<&'a Application>> {
    let all = argo.snapshot.survey_as::<Digested<Traits>>(&kinds::APPLICATION, &Scope::all())?;
    let having = all.items.into_iter().filter(|it| it.digest.0.contains(&wanted));
    let names: HashSet<_> = having.map(|it| (&it.meta().namespace, &it.meta().name)).collect();
    Ok(argo.apps()?.iter().copied().filter(|it| names.contains(&(&it.metadata.namespace, &it.metadata.name))).collect())
}

/// The selectors of a set that a release reads differently.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Selectors {
    /// The generators whose `selector` Argo CD 2 passes over, as paths.
    pub(super) dormant: Vec<String>,
    /// Those of its cluster generators.
    pub(super) of_clusters: Vec<LabelSelector>,
}

impl Digest for Selectors {
    const NAME: &'static str = "upgrade-selectors";

    fn of(set: &Value) -> Self {
        fn nested(holder: &Value, path: &str, depth: usize, found: &mut Vec<String>) {
            for (index, generator) in items(&holder["generators"]).enumerate() {
                let path = format!("{path}.generators[{index}]");
                found.extend((depth >= 2 && generator["selector"].is_object()).then(|| format!("{path}.selector")));
                ["matrix", "merge"]
                    .iter()
                    .for_each(|kind| nested(&generator[kind], &format!("{path}.{kind}"), depth + 1, found));
            }
        }
        let mut dormant = Vec::new();
        if set["spec"]["applyNestedSelectors"] != true {
            nested(&set["spec"], "spec", 0, &mut dormant);
        }
        let clusters = argocd::sets::generators_of(set, "clusters");
        let of_clusters = clusters
            .iter()
            .filter(|it| it["selector"].is_object())
            .filter_map(|it| decode(&it["selector"].to_string()).ok());
        Self { dormant, of_clusters: of_clusters.collect() }
    }
}

/// How a `repository` or `repo-creds` Secret has Argo CD connect.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Transport {
    url: String,
    is_template: bool,
    pub(super) is_insecure: bool,
    pub(super) forces_http: bool,
    pub(super) has_proxy: bool,
}

impl Transport {
    pub(super) fn serves(&self, url: &str) -> bool {
        covers(&self.url, self.is_template, url)
    }
}

/// Whether a repository's URL, or a template's, is the one for a source.
pub(super) fn covers(own: &str, is_template: bool, url: &str) -> bool {
    let [own, url] = [own, url].map(|it| argo_git::url::normalised(it.trim_start_matches("oci://")));
    !own.is_empty() && if is_template { url.starts_with(&own) } else { url == own }
}

impl Digest for Transport {
    const NAME: &'static str = "upgrade-transport";

    fn of(secret: &Value) -> Self {
        let is_on = |key| argo_model::application::go_bool(&secret_field(secret, key)) == Some(true);
        Self {
            url: redact::url(secret_field(secret, "url").trim()),
            is_template: secret["metadata"]["labels"][argo_model::names::SECRET_TYPE] == "repo-creds",
            is_insecure: is_on("insecure") || is_on("insecureIgnoreHostKey"),
            forces_http: is_on("insecureOCIForceHttp"),
            has_proxy: !secret_field(secret, "proxy").is_empty(),
        }
    }
}

pub(super) fn transports<'a>(argo: &InstallState<'a>) -> Read<&'a [Digested<Transport>]> {
    let scope = Scope::namespace(argo.home()).labelled("argocd.argoproj.io/secret-type in (repository,repo-creds)");
    argo.snapshot.list_as(&kinds::SECRET, &scope)
}
