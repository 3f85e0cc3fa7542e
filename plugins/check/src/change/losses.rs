//! Words what a merge has Argo CD delete, recreate or abandon.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

use argo_model::text::{first_facts, list};
use argo_model::{ObjectRef, kinds};
use argo_report::{Code, Finding, Fix, Severity};
use argo_rules::codes::WOULD_LEAVE_BEHIND;
use argo_rules::{Findings, Rule, grouped};
use argo_snapshot::{Gap, Read};
use argocd::consequences::{Effect, Outcome, data_first};

use super::{Merged, users};
use crate::finding::{Clue, Placed};

const WOULD_DELETE_APP: Code = Code::warning("would-delete-app");
const WOULD_PRUNE: Code = Code::warning("would-prune");
const WOULD_RECREATE: Code = Code::warning("would-recreate");
const WOULD_ORPHAN: Code = Code::warning("would-orphan");
const PRUNE_ALL_REFUSED: Code = Code::warning("prune-all-refused");
/// The groups whose resources are only settings. Any other custom resource may stand for a database or a bucket.
const SETTINGS_ONLY: [&str; 13] = [
    "argoproj.io",
    "bitnami.com",
    "cert-manager.io",
    "cilium.io",
    "external-secrets.io",
    "istio.io",
    "k8s.io",
    "keda.sh",
    "kyverno.io",
    "monitoring.coreos.com",
    "route.openshift.io",
    "traefik.containo.us",
    "traefik.io",
];
/// How many objects a finding lists in words. `related` has them all.
const MOST_LISTED: usize = 12;

pub(super) const RULE: Rule<Merged> = Rule {
    name: "what the change deletes",
    codes: &[WOULD_DELETE_APP, WOULD_PRUNE, WOULD_RECREATE, WOULD_ORPHAN, WOULD_LEAVE_BEHIND, PRUNE_ALL_REFUSED],
    check,
};

/// What Argo CD does of its own accord, with all that goes because of that.
struct Loss<'e> {
    first: &'e Effect,
    along: Vec<&'e Effect>,
    /// The workloads that need the first after the change.
    users: BTreeSet<ObjectRef>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Way {
    Pruned,
    Recreated,
    Refused,
}

/// The apps that declare each object after the change, by cluster.
type Keepers<'e> = BTreeMap<(Option<String>, ObjectRef), &'e ObjectRef>;

fn check(merged: &Merged<'_>, found: &mut Findings<Placed>) -> Read<()> {
    let Merged { pair, effects, scopes: [_, scopes], .. } = merged;
    let declared = pair.head.apps().flat_map(|(node, app)| {
        let cluster = pair.head.cluster_of(&app.view.spec.destination);
        scopes.resources(app).map(move |it| ((cluster.clone(), it.object), node.object()))
    });
    let keepers: Keepers<'_> = declared.collect();
    let (mut by_agent, users) = (Vec::new(), LazyCell::new(|| users::of(pair.head, scopes)));
    for mut loss in losses(effects).into_iter().filter(|it| !merged.is_guess(it.first)) {
        let (first, agent) = (loss.first, loss.first.chain.last());
        if users::NEEDED.iter().any(|kind| first.object.is(kind)) && merged.keeper(&keepers, first).is_none() {
            loss.users = merged.place(first).and_then(|place| users.get(&place)).cloned().unwrap_or_default();
        }
        let abandons =
            |app: &ObjectRef| effects.iter().any(|it| it.outcome == Outcome::Orphaned && it.chain.last() == Some(app));
        let cascades = loss
            .all()
            .filter(|it| it.object.is(&kinds::APPLICATION) && !abandons(&it.object))
            .filter_map(|it| pair.base.get(&it.object)?.node.app())
            .any(|app| app.view.cascades());
        let is_maker = first.object.is(&kinds::APPLICATION) || first.object.is(&kinds::APPLICATION_SET);
        match first.outcome {
            _ if first.is_refused() => by_agent.push(((agent, Way::Refused, true), loss)),
            _ if is_maker && (cascades || loss.along.iter().any(|it| !it.object.is(&kinds::APPLICATION))) => {
                found.push(deleted_app(merged, &loss))
            }
            Outcome::Recreated => by_agent.push(((agent, Way::Recreated, loss.is_grave()), loss)),
            _ => by_agent.push(((agent, Way::Pruned, loss.is_grave()), loss)),
        }
    }
    found.extend(
        grouped(by_agent)
            .into_iter()
            .filter_map(|((agent, way, is_grave), all)| pruned(merged, &keepers, (agent, way, is_grave), all)),
    );

    let unkept = |outcome: Outcome| {
        let effects = effects
            .iter()
            .filter(|it| it.outcome == outcome && !merged.is_guess(it) && merged.keeper(&keepers, it).is_none());
        grouped(effects.filter_map(|it| Some((it.chain.last()?, it.object.clone()))))
    };
    for (app, objects) in unkept(Outcome::Orphaned).into_iter().filter(|(app, _)| !is_refused(effects, app)) {
        let findings = found.attempt(app.to_string(), orphaned(merged, app, objects));
        found.extend(findings);
    }
    let mut left = unkept(Outcome::LeftBehind);
    for member in pair.base.members.iter().filter(|it| pair.head.get(it.node.object()).is_none()) {
        let set = member.parent.as_ref().filter(|it| it.is(&kinds::APPLICATION_SET));
        let generates = |set: &&ObjectRef| pair.head.get(set).is_some_and(|it| it.node.unknown().is_none());
        if let Some(set) = set
            .filter(generates)
            .filter(|_| !effects.iter().any(|it| it.destroys() && it.object == *member.node.object()))
        {
            left.entry(set).or_default().push(member.node.object().clone());
        }
    }
    found.extend(left.into_iter().map(|(agent, objects)| left_behind(agent, objects)));
    let is_told = |object: &ObjectRef| {
        [pair.base, pair.head].iter().any(|it| it.get(object).is_some_and(|it| it.node.unknown().is_some()))
    };
    for effect in effects.iter().filter(|it| matches!(it.outcome, Outcome::Unknown { .. }) && !is_told(&it.object)) {
        found.skip(effect.object.to_string(), Gap::failed(effect));
    }
    Ok(())
}

fn losses(effects: &[Effect]) -> Vec<Loss<'_>> {
    let gone: BTreeSet<&ObjectRef> = effects.iter().filter(|it| it.destroys()).map(|it| &it.object).collect();
    let cause = |effect: &Effect| effect.chain.iter().position(|above| gone.contains(above) && *above != effect.object);
    let (firsts, along): (Vec<_>, Vec<_>) =
        effects.iter().filter(|it| it.destroys()).partition(|it| it.outcome != Outcome::Deleted || cause(it).is_none());
    let heads: BTreeSet<&ObjectRef> = firsts.iter().map(|it| &it.object).collect();
    let mut along =
        grouped(along.into_iter().filter_map(|it| Some((it.chain.iter().rfind(|above| heads.contains(above))?, it))));
    firsts
        .into_iter()
        .map(|first| Loss { first, along: along.remove(&first.object).unwrap_or_default(), users: BTreeSet::new() })
        .collect()
}

fn is_refused(effects: &[Effect], object: &ObjectRef) -> bool {
    effects.iter().any(|it| it.is_refused() && it.object == *object)
}

impl<'e> Loss<'e> {
    fn all(&self) -> impl Iterator<Item = &'e Effect> {
        [self.first].into_iter().chain(self.along.iter().copied())
    }

    fn is_grave(&self) -> bool {
        let grave = [
            kinds::PERSISTENT_VOLUME_CLAIM,
            kinds::PERSISTENT_VOLUME,
            kinds::NAMESPACE,
            kinds::CRD,
            kinds::STATEFUL_SET,
            kinds::APP_PROJECT,
        ];
        let may_hold_data =
            |group: &str| !kinds::is_built_in(group) && !SETTINGS_ONLY.iter().any(|it| group.ends_with(it));
        !self.users.is_empty()
            || self.all().any(|it| grave.iter().any(|kind| it.object.is(kind)) || may_hold_data(it.object.group()))
    }
}

impl Merged<'_> {
    /// Whether it rests on an app that was not rendered after the change, or cannot sync. Either is reported.
    fn is_guess(&self, effect: &Effect) -> bool {
        let agent =
            effect.chain.last().filter(|_| effect.outcome != Outcome::Orphaned).and_then(|it| self.pair.head.get(it));
        agent.is_some_and(|it| {
            it.node
                .app()
                .is_some_and(|app| it.node.unknown().is_some() && !app.is_rendered() || app.misspelt().is_some())
        })
    }

    /// The app that declares an object in the same cluster after the change.
    fn keeper<'k>(&self, keepers: &Keepers<'k>, effect: &Effect) -> Option<&'k ObjectRef> {
        keepers.get(&self.place(effect)?).copied()
    }

    /// An effect's object, with the cluster that it is in.
    fn place(&self, effect: &Effect) -> Option<(Option<String>, ObjectRef)> {
        let app = self.pair.base.get(effect.chain.last()?)?.node.app()?;
        Some((self.pair.base.cluster_of(&app.view.spec.destination), effect.object.clone()))
    }

    /// Where the base declares something that an app deploys.
    fn former_file(&self, effect: &Effect) -> Option<String> {
        let ([scopes, _], app) = (self.scopes, self.pair.base.get(effect.chain.last()?)?.node.app()?);
        let file = &scopes.resources(app).find(|it| it.object == effect.object)?.document.origin.file;
        (!file.is_empty() && !crate::scan::is_kustomization(file))
            .then(|| format!("At the base, {} comes from {file}.", effect.object))
    }
}

fn facts<'e>(effects: impl Iterator<Item = &'e Effect>) -> Vec<String> {
    let mut effects: Vec<_> = effects.collect();
    effects.sort_by_cached_key(|it| data_first(&it.object));
    first_facts(effects.into_iter().map(|it| format!("{it}.")), MOST_LISTED, "object")
}

fn named(objects: impl IntoIterator<Item = ObjectRef>) -> String {
    let mut objects: Vec<_> = objects.into_iter().collect();
    objects.sort_by_cached_key(data_first);
    list(objects, 3)
}

fn deleted_app(merged: &Merged<'_>, Loss { first, along, .. }: &Loss<'_>) -> Placed {
    let (object, agent) = (&first.object, first.chain.last());
    let rest = if along.is_empty() {
        "all that it has deployed".to_owned()
    } else {
        named(along.iter().map(|it| it.object.clone()))
    };
    let summary = match agent {
        Some(agent) => format!("Merging this has {agent} delete {object}, and with it {rest}."),
        None => format!("{object} is no longer declared, and deleting it deletes {rest}."),
    };
    let (why, keep) = match agent {
        Some(set) if set.is(&kinds::APPLICATION_SET) => (
            "The set no longer generates that name, and deletes the app whatever its prune setting. A rename is a deletion.",
            "first merge preserveResourcesOnDeletion: true into the set's syncPolicy, with no finalizer in its template",
        ),
        Some(_) => (
            "Its parent no longer renders it, and prunes.",
            "first merge a change that takes the resources finalizer off it",
        ),
        None => (
            "No app here deploys it, so this happens once whatever applied it prunes it.",
            "take the resources finalizer off it first",
        ),
    };
    let keep = match object.is(&kinds::APPLICATION_SET) {
        true => "first merge preserveResourcesOnDeletion: true into its syncPolicy, with no finalizer in its template",
        false => keep,
    };
    let returns = merged.pair.head.get(object).map(|_| {
        "It is still declared, but elsewhere or otherwise, and nothing makes that sync come first.".to_owned()
    });
    Finding::<()>::new(WOULD_DELETE_APP, object.clone(), summary)
        .likely_if(agent.is_none() || returns.is_some())
        .evidence(why)
        .facts(returns)
        .facts(facts(along.iter().copied()))
        .related(along.iter().map(|it| it.object.clone()).chain(first.chain.iter().cloned()))
        .fix(Fix::new(format!("To keep what it has deployed, {keep}. In the same change that would come too late.")))
        .with(Clue::Change(agent.unwrap_or(object).clone()))
}

fn pruned(
    merged: &Merged<'_>,
    keepers: &Keepers<'_>,
    (agent, way, is_grave): (Option<&ObjectRef>, Way, bool),
    mut all: Vec<Loss<'_>>,
) -> Option<Placed> {
    all.sort_by_cached_key(|it| data_first(&it.first.object));
    let (first, objects) = (all.first()?.first, named(all.iter().map(|it| it.first.object.clone())));
    let who = agent.map_or("whatever applied it".to_owned(), |it| it.name.clone());
    let protect = "To keep it, first merge argocd.argoproj.io/sync-options: Prune=false onto it. In the same change that would come too late.";
    let (code, summary, advice) = match way {
        Way::Pruned if first.outcome == Outcome::Deleted && agent.is_some() => (
            WOULD_PRUNE,
            format!("Merging this has a sync of {who} delete {objects}."),
            "To keep it, first merge a change to the setting that is named above.",
        ),
        Way::Pruned => (WOULD_PRUNE, format!("Merging this has {who} prune {objects}."), protect),
        Way::Recreated => (
            WOULD_RECREATE,
            format!("Merging this has {who} delete {objects}, and create that anew."),
            "To keep it, first take the hook annotation, or Force=true, off it.",
        ),
        Way::Refused => (
            PRUNE_ALL_REFUSED,
            format!(
                "{who} would render nothing, so auto-sync stops. The next object that it gets has it prune {objects}."
            ),
            "If it is meant to be empty, remove the app or set automated.allowEmpty, which deletes all of that.",
        ),
    };
    let moves = all
        .iter()
        .filter(|_| way == Way::Pruned)
        .filter_map(|it| Some((&it.first.object, merged.keeper(keepers, it.first)?)));
    let moves: Vec<_> = moves.collect();
    let races = moves.iter().map(|(object, keeper)| match agent {
        Some(agent) if agent == *keeper => {
            format!("{object} goes only if {who} syncs the new files before its own spec is updated.")
        }
        _ => format!("{object} moves to {}. It is deleted and created anew if {who} syncs first.", keeper.name),
    });
    let missed = all.iter().filter(|it| !it.users.is_empty()).map(|Loss { first, users, .. }| {
        format!("{} is still named by {}, whose new Pods cannot start without it.", first.object, list(users, 3))
    });
    let is_missed = all.iter().any(|it| !it.users.is_empty());
    let object = if way == Way::Refused { agent? } else { &first.object };
    let finding = Finding::<()>::new(code, object.clone(), summary)
        .severity(if is_grave { Severity::Warning } else { Severity::Info })
        .likely_if(moves.len() == all.len() || agent.is_none())
        .facts(first_facts(missed.chain(races), MOST_LISTED, "object"))
        .facts(facts(all.iter().flat_map(Loss::all)))
        .facts(merged.former_file(first).filter(|_| way != Way::Recreated))
        .related(all.iter().flat_map(Loss::all).map(|it| it.object.clone()).chain(agent.cloned()))
        .fixes(is_missed.then(|| Fix::new("Keep it, or take it out of those Pod templates in the same change.")))
        .fixes(is_grave.then(|| Fix::new(advice)));
    Some(finding.with(Clue::Change(agent.unwrap_or(object).clone())))
}

fn orphaned(merged: &Merged<'_>, app: &ObjectRef, objects: Vec<ObjectRef>) -> Read<Placed> {
    let [old, new] =
        [merged.pair.base, merged.pair.head].map(|it| Some(&it.get(app)?.node.app()?.view.spec.destination));
    let what = named(objects.iter().cloned());
    let (summary, why, agent) = match old.zip(new) {
        Some((old, new))
            if old.server.is_empty() != new.server.is_empty()
                && !old.is_in_cluster()
                && !new.is_in_cluster()
                && !merged.pair.head.registers(new) =>
        {
            return Err(Gap::failed(format_args!(
                "its destination was {old} and is {new}, which may be one cluster; --with-cluster would tell"
            )));
        }
        Some((old, new)) if old.cluster() != new.cluster() => (
            format!(
                "Merging this moves {} to {new}, and leaves {what} in {old} with nothing to manage that.",
                app.name
            ),
            "Argo CD forgets what an app has in its former cluster.",
            app,
        ),
        _ => (
            format!("Merging this removes {}, and leaves {what} with nothing to manage that.", app.name),
            "The app goes without the resources finalizer, so what it has deployed stays.",
            merged.pair.base.get(app).and_then(|it| it.parent.as_ref()).unwrap_or(app),
        ),
    };
    let fix =
        Fix::new("If that is to go, delete it by hand afterwards. If it is to stay, have another app declare it.");
    Ok(Finding::<()>::new(WOULD_ORPHAN, app.clone(), summary)
        .evidence(why)
        .related(objects)
        .fix(fix)
        .with(Clue::Change(agent.clone())))
}

fn left_behind(agent: &ObjectRef, objects: Vec<ObjectRef>) -> Placed {
    let summary =
        format!("{agent} no longer declares {}, and will not delete that by itself.", named(objects.iter().cloned()));
    let why = match agent.is(&kinds::APPLICATION_SET) {
        true => "The set's policy keeps the apps that it no longer generates, unless its controller imposes another.",
        false => "The app stays OutOfSync until someone syncs it with pruning, which deletes that.",
    };
    Finding::<()>::new(WOULD_LEAVE_BEHIND, agent.clone(), summary)
        .evidence(why)
        .related(objects)
        .with(Clue::Change(agent.clone()))
}
