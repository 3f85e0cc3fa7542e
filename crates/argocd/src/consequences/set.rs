//! What the ApplicationSet controller does when a set is written: it creates, rewrites and drops Applications.

use std::collections::BTreeMap;

use argo_model::application::paths_cover;
use argo_model::application_set::ApplicationSetSpec;
use argo_model::json::{entries, items, meta_of, put, text};
use argo_model::{Meta, decode, kinds, names};
use argo_snapshot::{Gap, Private, Read, Scope};
use serde_json::{Value, json};

use super::Outcome;
use super::world::{Live, Place, Trail, World};
use crate::Install;
use crate::json::{is_alike, keeping};
use crate::sets::{ChangedClusters, Policy, for_each_generator, generate_with, generators_of};
use crate::source::cached::CachedRefs;
use crate::source::refs;
use crate::source::revision::is_full_commit;

const STALE: &str = "Argo CD still has the refs from before the last push in its cache, for up to three minutes";

/// One set, as its controller sees it.
struct Set<'s> {
    place: &'s Place,
    json: &'s Value,
    spec: ApplicationSetSpec,
    policy: Policy,
    owned: Vec<Live>,
}

impl<'a> World<'a> {
    pub(super) fn install_of_set(&self, set: &Place) -> &Install<'a> {
        self.installs.for_set(&set.object.namespace)
    }

    pub(super) fn set_written(
        &mut self,
        place: &Place,
        before: Option<&Value>,
        after: &Value,
        trail: &Trail,
    ) -> Read<()> {
        if before.is_some_and(|before| is_alike(&before["spec"], &after["spec"])) {
            return Ok(());
        }
        self.regenerate(place, before, after, trail)
    }

    /// `before` is the set as it last generated, if that is known to differ only in its spec.
    pub(super) fn regenerate(
        &mut self,
        place: &Place,
        before: Option<&Value>,
        json: &Value,
        trail: &Trail,
    ) -> Read<()> {
        let (meta, install) = (meta_of(json), self.install_of_set(place));
        let is_unwatched = !install.watches_sets(&meta.namespace) && install.application_sets.is_certain();
        if meta.is_terminating() || is_unwatched && self.installs.unseen.is_none() {
            return Ok(());
        }
        let spec: ApplicationSetSpec = decode(&json["spec"].to_string()).map_err(Gap::failed)?;
        let is_owned = |app: &Meta| app.controller().is_some_and(|owner| owner.uid == meta.uid);
        let owned = self.list(&place.site, &kinds::APPLICATION, &Scope::namespace(&meta.namespace), is_owned);
        let (generated, policy) = (self.generated(place, json), install.set_policy(self.snapshot, &spec.sync_policy));
        let set = Set { place, json, spec, policy: policy?, owned: owned? };

        match self.as_cached(&set, before, trail) {
            Ok(Some(stale)) => {
                let generated = self.generated(place, &stale);
                self.reconcile(&set, generated, None, STALE, trail)?;
            }
            Ok(None) => {}
            Err(gap) => self.reconcile(&set, Err(gap), None, "", trail)?,
        }
        self.reconcile(&set, generated, before, "", trail)
    }

    pub(super) fn generated(&self, place: &Place, set: &Value) -> Read<Option<Vec<Value>>> {
        let install = self.install_of_set(place);
        let secrets =
            self.written.iter().filter(|(it, _)| it.is(&kinds::SECRET) && it.object.namespace == install.home);
        let is_cluster = |secret: &Value| secret["metadata"]["labels"][names::SECRET_TYPE] == "cluster";
        let changed: ChangedClusters =
            secrets.map(|(it, json)| (it.object.name.clone(), json.clone().filter(is_cluster))).collect();
        generate_with(self.snapshot, install, set, &changed)
    }

    /// The set with its Git generators at the commits in Argo CD's cache, if a changed one will be given an old one.
    fn as_cached(&self, set: &Set<'_>, before: Option<&Value>, trail: &Trail) -> Read<Option<Value>> {
        let is_refreshed = set.json["metadata"]["annotations"][names::SET_REFRESH].is_string();
        if is_refreshed || set.owned.is_empty() || !self.has_cluster {
            return Ok(None);
        }
        let tracked = |git: &Value| (text(&git["repoURL"]).to_owned(), text(&git["revision"]).to_owned());
        let known: Vec<_> = generators_of(before.unwrap_or(set.json), "git").iter().map(tracked).collect();
        let mut pins = BTreeMap::new();
        for generator in generators_of(set.json, "git").iter().map(tracked).filter(|it| !known.contains(it)) {
            let (repo, revision) = &generator;
            if trail.fresh_repos.contains(repo) || is_full_commit(revision) {
                continue;
            }
            let cached =
                self.snapshot.ask(CachedRefs { home: self.install_of_set(set.place).home.clone(), repo: repo.clone() });
            let now = refs(self.snapshot, &argo_model::redact::url(repo))?.resolve(revision);
            let Private(cached) = cached.map_err(|gap| Gap {
                reason: format!(
                    "for three minutes after a push, Argo CD's cache may still give the commit before it: {gap}"
                ),
                ..gap
            })?;
            let then = cached.as_ref().and_then(|refs| Some(refs.resolve(revision).tip()?.commit.clone()));
            pins.extend(
                then.filter(|then| now.tip().is_none_or(|now| now.commit != *then))
                    .map(|then| (generator.clone(), then)),
            );
        }
        let mut stale = set.json.clone();
        for_each_generator(&mut stale["spec"], "git", &mut |git| {
            pins.get(&tracked(git)).into_iter().for_each(|commit| put(git, &["revision"], commit.as_str().into()));
        });
        Ok((!pins.is_empty()).then_some(stale))
    }

    fn reconcile(
        &mut self,
        set: &Set<'_>,
        generated: Read<Option<Vec<Value>>>,
        before: Option<&Value>,
        remark: &str,
        trail: &Trail,
    ) -> Read<()> {
        let generated = match generated {
            Ok(None) => return Ok(()),
            Ok(Some(apps)) => apps,
            Err(gap) if gap.is_pending() => return Err(gap),
            Err(gap) => match self.carried_over(set, before)? {
                Some(apps) => apps,
                None => {
                    let deleted = if set.policy.deletes { &set.owned[..] } else { &[] };
                    let redirected = if set.policy.updates { &set.owned[..] } else { &[] };
                    self.at_worst(set.place, deleted, redirected, &gap, trail);
                    return Ok(());
                }
            },
        };
        let below = trail.through(&set.place.object);
        let by_name: BTreeMap<&str, &Value> =
            generated.iter().rev().map(|app| (text(&app["metadata"]["name"]), app)).collect();
        for dropped in set.owned.iter().filter(|it| set.policy.deletes && !by_name.contains_key(&*it.place.object.name))
        {
            self.delete(dropped, Outcome::Dropped, remark, &below);
        }
        for (name, app) in by_name {
            let place = set.place.beside(kinds::APPLICATION.object(&set.place.object.namespace, name));
            self.attempt(&place, &below, |world| world.write_generated(set, &place, app.clone(), &below));
        }
        Ok(())
    }

    fn write_generated(&mut self, set: &Set<'_>, place: &Place, mut app: Value, trail: &Trail) -> Read<()> {
        if set.json["spec"]["strategy"]["type"] == "RollingSync" && !app["spec"]["syncPolicy"]["automated"].is_object()
        {
            // The set's controller starts the syncs itself.
            put(&mut app, &["spec", "syncPolicy", "automated"], json!({}));
        }
        let Some(live) = self.json(place)? else { return self.write(place, app, trail) };
        let is_anothers =
            meta_of(&live).controller().is_some_and(|owner| owner.uid != text(&set.json["metadata"]["uid"]));
        if !set.policy.updates || is_anothers {
            return Ok(());
        }
        let mut written = live.clone();
        put(&mut written, &["spec"], app["spec"].clone());
        put(&mut written, &["metadata", "finalizers"], app["metadata"]["finalizers"].clone());
        put(&mut written, &["metadata", "annotations"], app["metadata"]["annotations"].clone());
        let rules = set.spec.ignore_application_differences.iter();
        let rules: Vec<_> = rules.filter(|rule| rule.name.is_empty() || rule.name == place.object.name).collect();
        let is_ignored =
            |at: &str| rules.iter().any(|rule| paths_cover(&rule.json_pointers, &rule.jq_path_expressions, at));
        // A `select` in jq is not evaluated, and a list is patched whole, so such a field may be written after all.
        if rules.iter().any(|rule| !rule.jq_path_expressions.is_empty()) || live["spec"]["sources"].is_array() {
            self.write(place, written.clone(), trail)?;
        }
        self.write(place, keeping(&live, &written, "", &is_ignored), trail)
    }

    /// For generators that cannot be evaluated and have not changed: the set's own Applications, with whatever
    /// literals have changed in the template.
    fn carried_over(&self, set: &Set<'_>, before: Option<&Value>) -> Read<Option<Vec<Value>>> {
        let Some(before) = before else { return Ok(None) };
        let (mut old, new) = (before["spec"].clone(), &set.json["spec"]);
        let template = old["template"]["spec"].clone();
        put(&mut old, &["template", "spec"], new["template"]["spec"].clone());
        let mut changes = Vec::new();
        let is_overridden = new["templatePatch"].is_string()
            || items(&new["generators"]).flat_map(entries).any(|(_, it)| !is_alike(&it["template"], &Value::Null));
        if !is_alike(&old, new)
            || is_overridden
            || !literal_changes(&template, &new["template"]["spec"], "/spec", &mut changes)
        {
            return Ok(None);
        }
        let apps: Vec<_> = set.owned.iter().map(|app| self.json(&app.place)).collect();
        let apps = apps.into_iter().collect::<Read<Vec<_>>>()?.into_iter().flatten();
        let changed = apps.map(|mut app| {
            changes
                .iter()
                .try_for_each(|(pointer, value)| app.pointer_mut(pointer).map(|field| value.clone_into(field)))?;
            Some(app)
        });
        Ok(changed.collect())
    }
}

/// Collects the fields that differ, by JSON pointer. False if one of them is more than a literal.
fn literal_changes(old: &Value, new: &Value, pointer: &str, changes: &mut Vec<(String, Value)>) -> bool {
    let mut below = |key: &str, old, new| {
        literal_changes(old, new, &format!("{pointer}/{}", json_patch::jsonptr::Token::new(key).encoded()), changes)
    };
    match (old, new) {
        _ if is_alike(old, new) => true,
        (Value::Object(_), Value::Object(_)) => {
            let keys: std::collections::BTreeSet<_> = entries(old).chain(entries(new)).map(|(key, _)| key).collect();
            keys.into_iter().all(|key| below(key, &old[key], &new[key]))
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            (0..).zip(old.iter().zip(new)).all(|(at, (old, new)): (usize, _)| below(&at.to_string(), old, new))
        }
        _ => {
            changes.push((pointer.to_owned(), new.clone()));
            !new.to_string().contains("{{")
        }
    }
}
