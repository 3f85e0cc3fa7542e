//! What only the last state can tell: whether a deleted object has a successor, what is left unmanaged, and how
//! deletions that were already asked for go on.

use std::collections::BTreeSet;

use argo_model::json::{meta_of, put};
use argo_model::tracking::application_of;
use argo_model::{Application, KindView, Meta, kinds, names};
use argo_snapshot::{Read, ReadExt, Scope};
use serde_json::Value;

use super::application::App;
use super::effect::UNCHECKED;
use super::operation::Operation;
use super::world::{Place, Trail, World, view_of};
use super::{Effect, Outcome, data_first};
use crate::json::is_alike;
use crate::{Clusters, instance_of};

/// Something to judge once every write has been made.
pub(super) enum Question {
    /// A step has deleted this, and released those dependents.
    Deleted { place: Place, before: Value, is_requested: bool, released: Vec<Place> },
    /// This Application goes without deleting its resources.
    Abandons(Box<Application>),
    /// This Application has lost the finalizer of its delete hooks.
    LostHooks(Place, String),
    /// A terminating object was written or woken.
    Resumes { place: Place, before: Box<Meta> },
    /// This has come to bear an instance's mark.
    Marked(Place, String),
    /// A step has created this Application.
    Created(Place),
}

impl World<'_> {
    /// Notes what a step does to an object's finalizers and marks.
    pub(super) fn note_metadata(&mut self, place: &Place, before: Option<&Meta>, after: &Meta, trail: &Trail) {
        let mut questions = Vec::new();
        for finalizer in before.iter().flat_map(|it| &it.finalizers).filter(|held| !after.has_finalizer(held)) {
            let is_for_hooks =
                [names::PRE_DELETE_FINALIZER, names::POST_DELETE_FINALIZER].iter().any(|it| finalizer.starts_with(it));
            if is_for_hooks && place.is(&kinds::APPLICATION) {
                questions.push(Question::LostHooks(place.clone(), finalizer.clone()));
            } else if !names::is_argocd_finalizer(finalizer) && finalizer != names::HOOK_FINALIZER {
                self.effects.push(trail.effect(
                    place,
                    Outcome::CleanupSkipped,
                    format_args!("whatever {finalizer} was to clean up"),
                ));
            }
        }
        let is_asked =
            |(question, _): &(Question, Trail)| matches!(question, Question::Resumes { place: it, .. } if it == place);
        match before {
            Some(before) if before.is_terminating() && !self.questions.iter().any(is_asked) => {
                questions.push(Question::Resumes { place: place.clone(), before: Box::new(before.clone()) });
            }
            None if place.is(&kinds::APPLICATION) => questions.push(Question::Created(place.clone())),
            _ => {}
        }
        let old_mark = before.and_then(|before| self.mark_on(&place.object, before));
        let new_mark = self.mark_on(&place.object, after).filter(|mark| old_mark.as_ref() != Some(mark));
        questions.extend(new_mark.map(|instance| Question::Marked(place.clone(), instance)));
        self.questions.extend(questions.into_iter().map(|question| (question, trail.clone())));
    }

    pub(super) fn finish(mut self) -> Vec<Effect> {
        self.effects.extend(std::mem::take(&mut self.put_off).into_values().flatten());
        let (mut replaced, mut paid_for) = (BTreeSet::new(), BTreeSet::new());
        while !self.questions.is_empty() {
            let mut questions = std::mem::take(&mut self.questions);
            // Whether a deleted object has a successor decides the other questions about it.
            questions.sort_by_key(|(question, _)| match question {
                Question::Deleted { .. } => 0,
                Question::Abandons(_) | Question::LostHooks(..) => 2,
                _ => 1,
            });
            for (question, trail) in questions {
                let place = question.place();
                if matches!(question, Question::Abandons(_) | Question::LostHooks(..)) && replaced.contains(&place) {
                    continue;
                }
                // Whoever agrees to a deletion is shown what it leaves, and is not asked a second time.
                let trail = trail.expected(trail.is_expected || paid_for.contains(&place));
                self.attempt(&place, &trail, |world| match &question {
                    Question::Deleted { before, is_requested: false, .. } if world.has_successor(&place, before)? => {
                        replaced.insert(place.clone());
                        Ok(())
                    }
                    Question::Deleted { is_requested, released, .. } => {
                        paid_for.extend((!is_requested).then(|| place.clone()));
                        world.deleted(&place, *is_requested, released, &trail)
                    }
                    Question::Abandons(app) => {
                        world.abandon(app, false, &trail.expected(trail.is_expected || !trail.chain.is_empty()))
                    }
                    Question::LostHooks(_, finalizer) => world.skip_hooks(&place, finalizer, &trail),
                    Question::Resumes { before, .. } => world.resume(&place, before, &trail),
                    Question::Marked(_, instance) => world.claim(&place, instance, &trail),
                    Question::Created(_) => world.find_rival(&place, &trail),
                });
            }
        }
        let mut effects = self.effects;
        effects
            .sort_by_cached_key(|it| (it.event, data_first(it.losses().first().unwrap_or(&it.object)), it.to_string()));
        effects.dedup();
        effects
    }

    fn deleted(&mut self, place: &Place, is_requested: bool, released: &[Place], trail: &Trail) -> Read<()> {
        self.effects.extend((!is_requested).then(|| trail.effect(place, Outcome::Deleted, "")));
        let below = trail.through(&place.object).expected(!is_requested);
        for dependent in released {
            self.effects.extend(self.meta(dependent)?.map(|_| below.effect(dependent, Outcome::Orphaned, "")));
        }
        Ok(())
    }

    /// Whether another object has all of a deleted Application, set or project but its auto-sync: a namesake in another
    /// namespace, or a written Application to which all its resources have passed.
    fn has_successor(&self, place: &Place, deleted: &Value) -> Read<bool> {
        let Some(kind) = place.argo_cd_kind() else {
            return Ok(false);
        };
        let name = &place.object.name;
        let is_namesake = |it: &&Place| it.object.name == *name;
        let written = || self.written.iter().filter(|(it, json)| it.is(&kind) && json.is_some()).map(|(it, _)| it);
        let may_be_renamed = kind == kinds::APPLICATION && !written().all(|it| is_namesake(&it));
        let left = may_be_renamed.then(|| self.inventory(&view_of(deleted)?)).transpose()?;
        let is_emptied = left.is_some_and(|left| left.live.is_empty() && left.gap.is_none());
        let homes = self.installs.iter().map(|install| place.beside(kind.object(&install.home, name)));
        let listed = self.list(&place.site, &kind, &Scope::all().named(name), |_| true).if_readable()?;
        let written = written().filter(|it| is_emptied || is_namesake(it)).cloned();
        for other in written.chain(homes).chain(listed.into_iter().flatten().map(|it| it.place)) {
            let json = self.json(&other).if_readable()?.flatten().filter(|json| !meta_of(json).is_terminating());
            let names = [name.as_str(), &other.object.name];
            if json.is_some_and(|json| is_alike(&essence(&json, names), &essence(deleted, names))) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// `was_to_cascade` leaves out what a cascade would have left too.
    fn abandon(&mut self, app: &Application, was_to_cascade: bool, trail: &Trail) -> Read<()> {
        let (place, resources) = (Place::here(app.reference()), self.inventory(app)?);
        let below = trail.through(&place.object);
        for live in resources.live {
            if !(live.meta.as_ref().is_ok_and(Meta::is_terminating) || was_to_cascade && self.is_spared(app, &live)) {
                self.effects.push(below.effect(
                    &live.place,
                    Outcome::Orphaned,
                    if live.meta.is_err() { UNCHECKED } else { "" },
                ));
            }
        }
        self.effects.extend(resources.gap.map(|gap| trail.effect(&place, Outcome::MayOrphan, gap)));
        Ok(())
    }

    fn skip_hooks(&mut self, place: &Place, finalizer: &str, trail: &Trail) -> Read<()> {
        let phase = if finalizer.starts_with(names::PRE_DELETE_FINALIZER) { "PreDelete" } else { "PostDelete" };
        let what = if finalizer.contains('/') { "the removal of its finished" } else { "its" };
        // On an Application that stays, the controller puts the finalizer back.
        if self.meta(place)?.is_none_or(|meta| meta.is_terminating()) {
            self.effects.push(trail.effect(place, Outcome::CleanupSkipped, format_args!("{what} {phase} hooks")));
        }
        Ok(())
    }

    /// Follows a deletion that somebody asked for, as it will now go on.
    fn resume(&mut self, place: &Place, before: &Meta, trail: &Trail) -> Read<()> {
        let Some(meta) = self.meta(place)? else { return Ok(()) };
        let held = |meta: &Meta| meta.finalizers.iter().any(|it| it.starts_with(names::RESOURCES_FINALIZER));
        let mut is_expected = true;
        if let Some(app) = if place.is(&kinds::APPLICATION) { self.application(place)? } else { None } {
            let home = &self.installs.for_app(&app).home;
            let clusters =
                (!app.spec.destination.is_in_cluster()).then(|| Clusters::of(self.snapshot, home).if_readable());
            let is_unregistered =
                clusters.transpose()?.flatten().is_some_and(|it| it.complete(&app.spec.destination).is_none());
            if !app.cascades() || is_unregistered {
                return if held(before) && (!held(&meta) || is_unregistered) {
                    self.abandon(&app, true, trail)
                } else {
                    Ok(())
                };
            }
            // What waits for approval has been marked as too precious to go unasked.
            is_expected = meta.annotation(names::DELETION_APPROVED) == before.annotation(names::DELETION_APPROVED);
        } else if meta.finalizers.len() == before.finalizers.len() {
            return Ok(());
        } else if place.is(&kinds::APPLICATION_SET) && held(before) && !held(&meta) {
            // Under a policy that cannot delete, the finalizer is what gives the controller time to release them.
            is_expected = !self.releases_its_apps(place)?;
        }
        let trail = trail.expected(is_expected);
        self.descend(&trail, |descent| descent.take_along(place, &meta, &trail));
        Ok(())
    }

    /// An Application prunes whatever comes to bear its mark, unless it declares that.
    fn claim(&mut self, place: &Place, instance: &str, trail: &Trail) -> Read<()> {
        let home = &self.installs.watching(&place.object.namespace).unwrap_or(self.installs.likeliest()).home;
        let owner = Place::here(application_of(instance, home));
        let prunes = self.application(&owner)?.and_then(|app| self.automated(&app)).is_some_and(|it| it.prune);
        match if prunes { self.json(&owner)? } else { None } {
            Some(json) => self.auto_sync(
                &App::new(&owner, json)?,
                |whole| Operation { only: vec![place.object.clone()], skips_hooks: true, ..whole },
                trail,
            ),
            None => Ok(()),
        }
    }

    /// Two Argo CDs on one cluster give namesakes the same mark, so each takes the other's resources for its own.
    fn find_rival(&mut self, place: &Place, trail: &Trail) -> Read<()> {
        let Some(app) = self.written.get(place).and_then(Option::as_ref).map(view_of).transpose()? else {
            return Ok(());
        };
        let install = self.installs.for_app(&app);
        let mark = (app.instance_name(&install.home), install.tracking.installation_id.clone());
        let homes: Vec<_> =
            self.installs.iter().map(|it| it.home.clone()).filter(|home| *home != place.object.namespace).collect();
        for rival in homes.iter().map(|home| Place::here(kinds::APPLICATION.object(home, &place.object.name))) {
            let Some(other) = self.application(&rival).if_readable()?.flatten() else { continue };
            let theirs = self.installs.for_app(&other);
            let is_same = mark == (instance_of(&other, theirs), theirs.tracking.installation_id.clone())
                && self.site_of(&app)? == self.site_of(&other)?;
            if is_same && !other.status.resources.is_empty() {
                let remark = "both mark them alike, so either one's prune or deletion takes them";
                self.effects.push(trail.through(&rival.object).effect(place, Outcome::Shared, remark));
            }
        }
        Ok(())
    }
}

impl Question {
    fn place(&self) -> Place {
        match self {
            Self::Abandons(app) => Place::here(app.reference()),
            Self::Deleted { place, .. }
            | Self::Resumes { place, .. }
            | Self::LostHooks(place, _)
            | Self::Marked(place, _)
            | Self::Created(place) => place.clone(),
        }
    }
}

/// A spec without what a move holds back or spells out. A Helm release is by default named after its Application.
fn essence(object: &Value, names: [&str; 2]) -> Value {
    let mut spec = object["spec"].clone();
    put(&mut spec, &["syncPolicy", "automated"], Value::Null);
    put(&mut spec, &["template", "spec", "syncPolicy", "automated"], Value::Null);
    if spec["project"] == "default" {
        put(&mut spec, &["project"], Value::Null);
    }
    let several = (0..argo_model::json::items(&spec["sources"]).count()).map(|position| format!("/sources/{position}"));
    for source in several.chain(["/source".to_owned()]) {
        let release = spec.pointer_mut(&format!("{source}/helm/releaseName"));
        release.filter(|it| names.iter().any(|name| *it == name)).map(Value::take);
    }
    spec
}
