//! What the application controller does when an Application is written.

use std::convert::identity;

use argo_model::application::{Automated, SyncStatus};
use argo_model::json::{items, put, text};
use argo_model::{Application, names};
use argo_snapshot::Read;
use serde_json::Value;

use super::Outcome;
use super::operation::Operation;
use super::world::{Place, Trail, World, view_of};
use crate::WatchState;
use crate::json::is_alike;
use crate::source::is_in_git;
use crate::versions::Behaviour;

pub(super) const SOURCE_FIELDS: [&str; 3] = ["source", "sources", "sourceHydrator"];

/// An Application as it will be.
pub(super) struct App {
    pub(super) place: Place,
    pub(super) view: Application,
    pub(super) json: Value,
    /// Whether a controller has kept its status up to date until now.
    pub(super) is_status_fresh: bool,
}

impl App {
    pub(super) fn new(place: &Place, json: Value) -> Read<Self> {
        let view = view_of(&json)?;
        Ok(Self { place: place.clone(), is_status_fresh: !view.is_paused() && is_compared(&view), view, json })
    }

    /// A commit holds the same files in any repository, so what was compared in the old one holds for that commit in the new.
    fn carry_comparison_over(&mut self, before: &Self) -> Read<()> {
        let sources = before.view.spec.effective_sources().iter().zip(self.view.spec.effective_sources()).enumerate();
        let moved = sources.filter(|(_, (old, new))| old.repo_url != new.repo_url && is_in_git(old) && is_in_git(new));
        let moved: Vec<usize> = moved.map(|(position, _)| position).collect();
        if moved.is_empty() || self.json["spec"].to_string().contains("_REPO_URL") {
            return Ok(());
        }
        let mut json = self.json.clone();
        for position in moved {
            let field =
                if self.view.spec.sources.is_empty() { "source".to_owned() } else { format!("sources/{position}") };
            let compared = json.pointer_mut(&format!("/status/sync/comparedTo/{field}/repoURL"));
            if let Some((compared, url)) = compared.zip(self.json.pointer(&format!("/spec/{field}/repoURL"))) {
                url.clone_into(compared);
            }
        }
        // Nobody has looked at where the branch is in the new one.
        *self = Self { is_status_fresh: false, ..Self::new(&self.place, json)? };
        Ok(())
    }
}

pub(super) fn is_compared(app: &Application) -> bool {
    matches!(app.status.sync.status, Some(SyncStatus::Synced | SyncStatus::OutOfSync))
}

impl World<'_> {
    pub(super) fn application_written(
        &mut self,
        place: &Place,
        before: Option<&Value>,
        after: Value,
        trail: &Trail,
    ) -> Read<()> {
        let mut app = App::new(place, after)?;
        let Some(before) = before.map(|before| App::new(place, before.clone())).transpose()? else {
            return self.auto_sync(&app, identity, trail);
        };
        app.is_status_fresh &= before.is_status_fresh;
        app.carry_comparison_over(&before)?;
        if self.site_of(&before.view)? != self.site_of(&app.view)? {
            self.leave_cluster(&before, &mut app, trail)?;
        }
        if app.json["operation"].is_object() && app.json["operation"] != before.json["operation"] {
            let asked = &app.json["operation"]["sync"];
            if asked["dryRun"] != true {
                return self.sync(&app, &Operation::asked(asked), trail);
            } else if app.view.status.sync.status == Some(SyncStatus::OutOfSync) {
                // A dry run replaces the record by which auto-sync knows that it has tried this commit.
                self.auto_sync(&app, identity, trail)?;
            }
        }
        let (old, new) = (&before.json["spec"], &app.json["spec"]);
        let has_new_sources = SOURCE_FIELDS.iter().any(|field| !is_alike(&old[field], &new[field]));
        let ignores_less = items(&old["ignoreDifferences"])
            .any(|rule| !items(&new["ignoreDifferences"]).any(|kept| is_alike(rule, kept)));
        let mut trail = trail.clone();
        if has_new_sources {
            // The controller resolves a changed source past its cache of refs, and so renews that.
            trail.fresh_repos.extend(app.view.spec.effective_sources().iter().map(|source| source.repo_url.clone()));
        }
        if has_new_sources && self.automated(&app.view).is_none() {
            self.list_leftovers(&app, &trail)
        } else if ignores_less {
            self.auto_sync(&app, |whole| Operation { is_certain: true, ..whole }, &trail)
        } else if has_new_sources || syncs_otherwise(old, new) || is_woken(&before.view, &app.view) {
            self.auto_sync(&app, identity, &trail)
        } else {
            // Whatever a mere refresh leads to would have happened within minutes anyway.
            Ok(())
        }
    }

    /// Follows the sync that auto-sync would start, once `narrow` has qualified it.
    ///
    /// A pause, a window or a missing project only puts it off, so none of them is looked at.
    pub(super) fn auto_sync(
        &mut self,
        app: &App,
        narrow: impl FnOnce(Operation) -> Operation,
        trail: &Trail,
    ) -> Read<()> {
        let is_unwatched = matches!(self.installs.watch_state(&app.view, self.snapshot.now()), WatchState::Unwatched)
            && self.installs.is_certain();
        match self.automated(&app.view).filter(|_| !is_unwatched && !app.view.metadata.is_terminating()) {
            Some(automated) => self.sync(app, &narrow(Operation::automatic(&app.view, &automated)), trail),
            None => Ok(()),
        }
    }

    pub(super) fn automated(&self, app: &Application) -> Option<Automated> {
        let can_be_off = self.installs.for_app(app).release().has(Behaviour::AutomatedEnabled);
        let automated = app.spec.sync_policy.as_ref()?.automated.clone();
        automated.filter(|automated| !can_be_off || automated.enabled != Some(false))
    }

    /// An Application that is pointed at another cluster forgets what it has in the first.
    fn leave_cluster(&mut self, before: &App, app: &mut App, trail: &Trail) -> Read<()> {
        let below = trail.through(&app.place.object);
        let left = self.inventory(&before.view)?.live;
        self.effects.extend(left.iter().map(|live| below.effect(&live.place, Outcome::Orphaned, "")));
        put(&mut app.json, &["status"], Value::Null);
        *app = App::new(&app.place, self.store(&app.place, app.json.clone()))?;
        Ok(())
    }
}

/// Whether the same manifests would now be synced to another place, or under other rules.
fn syncs_otherwise(old: &Value, new: &Value) -> bool {
    let deciding = |spec: &Value| {
        let policy = &spec["syncPolicy"];
        let decides = |option: &&Value| {
            ["Prune=", "Replace=", "ApplyOutOfSyncOnly="].iter().any(|key| text(option).starts_with(key))
        };
        serde_json::json!({
            "destination": spec["destination"],
            "project": Some(&spec["project"]).filter(|project| *project != "default"),
            "automated": policy["automated"],
            "keepsNamespace": policy["managedNamespaceMetadata"].is_object(),
            "options": items(&policy["syncOptions"]).filter(decides).collect::<Vec<_>>(),
        })
    };
    !is_alike(&deciding(old), &deciding(new))
}

/// Whether a pause ends, or an error that Argo CD has cached is cleared.
fn is_woken(before: &Application, after: &Application) -> bool {
    let is_hard = |app: &Application| app.metadata.annotation(names::REFRESH) == Some("hard");
    before.is_paused() && !after.is_paused() || is_hard(after) && !is_hard(before) && !is_compared(before)
}
