//! What a project, a credential or a setting wakes when it appears or changes.

use std::convert::identity;

use argo_git::url;
use argo_model::application::SyncStatus;
use argo_model::json::text;
use argo_model::{Application, ApplicationSet, KindView, kinds, names};
use argo_snapshot::{Read, ReadExt, Scope};
use serde_json::Value;

use super::application::{App, is_compared};
use super::ending::Question;
use super::world::{Place, Trail, World};
use crate::SETTINGS;
use crate::json::{is_alike, secret_field};
use crate::sets::generators_of;

/// The ConfigMaps without which an Application may fail to be compared.
const NEEDED_SETTINGS: [&str; 4] = [SETTINGS, names::KNOWN_HOSTS, names::TLS_CERTIFICATES, names::GPG_KEYS];

/// What Applications and sets may have been waiting for.
enum Dependency {
    Project {
        name: String,
        is_new: bool,
    },
    Cluster {
        name: String,
        server: String,
    },
    /// Credentials for the repositories whose URLs start so.
    Repositories(String),
    Settings,
}

impl Dependency {
    fn of(place: &Place, object: &Value, is_new: bool) -> Option<Self> {
        let (name, field) = (place.object.name.clone(), |key| secret_field(object, key));
        match text(&object["metadata"]["labels"][names::SECRET_TYPE]) {
            _ if place.is(&kinds::APP_PROJECT) => Some(Self::Project { name, is_new }),
            _ if place.is(&kinds::CONFIG_MAP) => NEEDED_SETTINGS.contains(&&*name).then_some(Self::Settings),
            _ if !place.is(&kinds::SECRET) => None,
            "cluster" => Some(Self::Cluster { name: field("name"), server: field("server") }),
            "repository" | "repo-creds" => Some(Self::Repositories(url::normalised(&field("url")))),
            _ => None,
        }
    }

    fn may_have_held(&self, app: &Application) -> bool {
        let (spec, is_failing) = (&app.spec, !is_compared(app));
        match self {
            Self::Project { name, is_new } => {
                spec.project_name() == name && (*is_new || app.status.sync.status != Some(SyncStatus::Synced))
            }
            Self::Cluster { name, server } => {
                is_failing && [name, server].iter().any(|it| *it == spec.destination.cluster())
            }
            Self::Repositories(_) => is_failing && spec.effective_sources().iter().any(|it| self.opens(&it.repo_url)),
            Self::Settings => is_failing,
        }
    }

    fn opens(&self, repo: &str) -> bool {
        matches!(self, Self::Repositories(prefix) if url::normalised(repo).starts_with(prefix))
    }

    fn feeds(&self, set: &Value) -> bool {
        let is_failing = argo_model::json::items(&set["status"]["conditions"])
            .any(|it| it["type"] == "ErrorOccurred" && it["status"] == "True");
        match self {
            Self::Cluster { .. } => !generators_of(set, "clusters").is_empty(),
            Self::Repositories(_) => {
                is_failing && generators_of(set, "git").iter().any(|git| self.opens(text(&git["repoURL"])))
            }
            Self::Project { name, is_new } => {
                is_failing && *is_new && set["spec"]["template"]["spec"]["project"] == **name
            }
            Self::Settings => false,
        }
    }
}

impl World<'_> {
    /// `after` is `None` for a deletion.
    pub(super) fn dependency_written(
        &mut self,
        place: &Place,
        before: Option<&Value>,
        after: Option<&Value>,
        trail: &Trail,
    ) -> Read<()> {
        let content = |object: Option<&Value>| {
            object.map(|it| serde_json::json!([it["metadata"]["labels"], it["spec"], it["data"], it["stringData"]]))
        };
        let is_unchanged = content(before).zip(content(after)).is_some_and(|(before, after)| is_alike(&before, &after));
        let home = &place.object.namespace;
        let dependency = after.or(before).and_then(|object| Dependency::of(place, object, before.is_none()));
        let Some(dependency) =
            dependency.filter(|_| !is_unchanged && self.has_cluster && self.installs.at_home(home).is_some())
        else {
            return Ok(());
        };
        let apps = self.snapshot.survey::<Application>(&Scope::all()).or_empty();
        let sets = self.snapshot.survey::<ApplicationSet>(&Scope::all()).or_empty();
        let (apps, sets, below) = (apps?, sets?, trail.through(&place.object));
        for app in apps.items.into_iter().filter(|app| after.is_some() && dependency.may_have_held(app)) {
            if self.installs.for_app(app).home == *home {
                let place = Place::here(app.reference());
                self.attempt(&place, &below, |world| world.wake(&place, &below));
            }
        }
        let may_feed = |set: &&ApplicationSet| {
            matches!(dependency, Dependency::Cluster { .. })
                || after.is_some() && set.status.conditions.iter().any(|it| it.kind == "ErrorOccurred" && it.is_true())
        };
        for place in sets.items.into_iter().filter(may_feed).map(|set| Place::here(set.reference())) {
            self.attempt(&place, &below, |world| match world.json(&place)? {
                Some(set) if dependency.feeds(&set) && world.install_of_set(&place).home == *home => {
                    world.regenerate(&place, None, &set, &below)
                }
                _ => Ok(()),
            });
        }
        Ok(())
    }

    fn wake(&mut self, place: &Place, trail: &Trail) -> Read<()> {
        let Some(app) = self.application(place)? else { return Ok(()) };
        if app.metadata.is_terminating() {
            self.questions
                .push((Question::Resumes { place: place.clone(), before: Box::new(app.metadata) }, trail.clone()));
        } else if self.automated(&app).is_some()
            && let Some(json) = self.json(place)?
        {
            self.auto_sync(&App { is_status_fresh: false, ..App::new(place, json)? }, identity, trail)?;
        }
        Ok(())
    }
}
