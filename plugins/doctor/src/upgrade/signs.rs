//! Looks for the sign that a change concerns an install.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

use argo_model::application::go_bool;
use argo_model::pattern::glob_matches;
use argo_model::{Application, ConfigMap, Digest, Digested, KindView, ObjectRef, View, kinds, text};
use argo_snapshot::{Fetch, Query, Read, ReadExt, Scope};
use argocd::versions::Version;
use argocd::{Origin, Role, SETTINGS};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::change::{Sign, Trial, references};
use super::traits;
use crate::advice;
use crate::views::strings;

/// Who is concerned.
pub(super) struct Exposed {
    /// The first is the one to look at.
    pub(super) objects: Vec<ObjectRef>,
    pub(super) fact: String,
}

fn exposed(objects: Vec<ObjectRef>, fact: String) -> Option<Exposed> {
    (!objects.is_empty()).then_some(Exposed { objects, fact })
}

fn named(objects: Vec<ObjectRef>) -> Option<Exposed> {
    let fact = format!("That concerns {}.", text::list(&objects, 4));
    exposed(objects, fact)
}

pub(super) fn look_for(trial: &Trial<'_, '_>, sign: &Sign) -> Read<Option<Exposed>> {
    let (argo, snapshot, home) = (trial.argo, trial.argo.snapshot, trial.argo.home());
    let value =
        |map, key| Ok(snapshot.get::<ConfigMap>(home, map)?.and_then(|it| it.get(key)).filter(|it| !it.is_empty()));
    let in_map =
        |map, holds: bool, fact| exposed(Vec::from_iter(holds.then(|| kinds::CONFIG_MAP.object(home, map))), fact);
    Ok(match *sign {
        Sign::Key(map, key) => {
            let value: Read<_> = value(map, key);
            in_map(map, value?.is_some_and(|it| go_bool(it) != Some(false)), format!("{map} has {key}."))
        }
        Sign::NoKey(map, key) => in_map(map, value(map, key)?.is_none(), format!("{map} does not set {key}.")),
        Sign::Text(map, prefix, text) => {
            let keys = keys_holding(trial, map, prefix, text)?;
            in_map(map, !keys.is_empty(), format!("It shows in {} of {map}.", text::list(keys, 4)))
        }
        Sign::Option(parameter) => {
            let (mut objects, mut origins) = (Vec::new(), BTreeSet::new());
            for component in &argo.install.components {
                let setting = component.setting(snapshot, parameter)?.filter(|it| it.origin != Origin::Default);
                if let Some(setting) =
                    setting.filter(|it| it.text().is_none_or(|it| !it.is_empty() && go_bool(it) != Some(false)))
                {
                    objects.push(component.reference.clone());
                    origins.insert(setting.origin.to_string());
                }
            }
            let fact = format!("It is set by {}, for {}.", text::list(origins, 3), text::list(&objects, 3));
            exposed(objects, fact)
        }
        Sign::App(wanted) => named(references(&traits::apps_with(argo, wanted)?)),
        Sign::SyncOption(option) => named(references(&trial.apps_that(|app| app.spec.has_sync_option(option))?)),
        Sign::SetOver(most) => {
            let mut sizes = HashMap::<_, usize>::new();
            for (app, owner) in argo.apps()?.iter().filter_map(|app| Some((app, app.metadata.controller()?))) {
                *sizes.entry(owner.reference(&app.metadata.namespace)).or_default() += 1;
            }
            let large = sizes.into_iter().filter(|(owner, size)| *size > most && owner.is(&kinds::APPLICATION_SET));
            named(large.map(|(set, _)| set).collect::<BTreeSet<_>>().into_iter().collect())
        }
        Sign::NewHealthCheck => new_health_checks(trial)?,
        Sign::SigningProject => {
            let all = snapshot.list_as::<Digested<Signing>>(&kinds::APP_PROJECT, &Scope::namespace(home)).or_empty()?;
            named(
                all.iter()
                    .filter(|it| it.digest.0)
                    .map(|it| kinds::APP_PROJECT.object(home, &it.meta().name))
                    .collect(),
            )
        }
        Sign::ProxiedRepository => {
            let proxied = traits::transports(argo)?.iter().filter(|it| it.digest.has_proxy);
            named(proxied.map(|it| kinds::SECRET.object(home, &it.meta().name)).collect())
        }
        Sign::UiExtension => {
            let extended = argo.with_role(Role::Server).filter(|server| {
                let mut mounts = server.main.volume_mounts.iter();
                mounts.any(|it| it.mount_path.starts_with("/tmp/extensions"))
                    || server.pod().all().any(|it| it.image.contains("extension"))
            });
            let by_backend = look_for(trial, &Sign::Text(SETTINGS, "extension.config", ""))?;
            named(extended.map(|it| it.reference.clone()).collect()).or(by_backend)
        }
        Sign::Either(signs) => {
            let all: Vec<_> = signs.iter().map(|sign| look_for(trial, sign)).collect();
            all.into_iter().find_map(Result::transpose).transpose()?
        }
    })
}

fn new_health_checks(trial: &Trial<'_, '_>) -> Read<Option<Exposed>> {
    static CHECKS: LazyLock<Vec<(Version, &str, &str)>> = LazyLock::new(|| {
        let lines = include_str!("health_checks.txt").lines().filter_map(|line| {
            let (head, kinds) = line.split_once(": ")?;
            let (version, group) = head.split_once(' ')?;
            let version = Version::parse(version)?;
            Some(kinds.split(' ').map(move |kind| (version, group, kind)))
        });
        lines.flatten().collect()
    });
    let apps = trial.argo.apps()?;
    trial.argo.snapshot.settled()?;
    let all = apps.iter().flat_map(|app| &app.status.resources).map(|it| (&*it.group, &*it.kind));
    let mut kinds: BTreeSet<(&str, &str)> = all.collect::<std::collections::HashSet<_>>().into_iter().collect();
    kinds.retain(|(group, kind)| {
        let is_new = |(since, groups, kinds): &(Version, &str, &str)| {
            *since == trial.change.since && glob_matches(groups, group) && glob_matches(kinds, kind)
        };
        CHECKS.iter().any(is_new)
            && trial.argo.install.setting(&format!("resource.customizations.health.{group}_{kind}")).is_none()
    });
    let has_one = |app: &&&Application| app.status.resources.iter().any(|it| kinds.contains(&(&*it.group, &*it.kind)));
    let having: Vec<_> = apps.iter().filter(has_one).copied().collect();
    let fact = format!(
        "There is {} in {}.",
        text::some_of(kinds.iter().map(|(_, kind)| kind), 6, "kind"),
        advice::names(&having)
    );
    Ok(exposed(having.iter().map(|app| app.reference()).collect(), fact))
}

/// The keys of a ConfigMap that start so and hold a text, whatever its spaces and quotes.
pub(super) fn keys_holding<'a>(
    trial: &Trial<'_, 'a>,
    map: &'static str,
    prefix: &'static str,
    text: &'static str,
) -> Read<&'a [String]> {
    let (snapshot, home) = (trial.argo.snapshot, trial.argo.home());
    if snapshot.get::<ConfigMap>(home, map)?.is_none_or(|it| it.keys().all(|key| !key.starts_with(prefix))) {
        return Ok(&[]);
    }
    Ok(snapshot.ask(KeysHolding { home: home.to_owned(), map, prefix, text })?)
}

struct KeysHolding {
    home: String,
    map: &'static str,
    prefix: &'static str,
    text: &'static str,
}

impl Query for KeysHolding {
    type Answer = Vec<String>;

    fn key(&self) -> String {
        format!("keys {}* of {}/{} that hold {}", self.prefix, self.home, self.map, self.text)
    }

    async fn fetch(&self, from: Fetch<'_>) -> Read<Vec<String>> {
        let map = from.whole_object(&kinds::CONFIG_MAP, &self.home, self.map).await?.unwrap_or_default();
        let holds = |value: &str| {
            let mut lines = value.lines().filter(|line| !line.trim_start().starts_with('#'));
            lines.any(|line| line.replace([' ', '"', '\''], "").contains(self.text))
        };
        let keys = strings(&map).into_iter().filter(|(key, value)| key.starts_with(self.prefix) && holds(value));
        Ok(keys.map(|(key, _)| key.to_owned()).collect())
    }
}

/// Whether a project has `signatureKeys`.
#[derive(Serialize, Deserialize)]
struct Signing(bool);

impl Digest for Signing {
    const NAME: &'static str = "upgrade-signing";

    fn of(project: &Value) -> Self {
        Self(argo_model::json::items(&project["spec"]["signatureKeys"]).next().is_some())
    }
}
