//! Words what a move would have Argo CD delete: one finding for each Application or set that does the deleting.

use std::collections::{BTreeMap, HashMap};

use argo_model::ObjectRef;
use argo_model::text::{first_facts, list};
use argo_report::{Code, Finding, Fix};
use argo_rules::codes::WOULD_LEAVE_BEHIND;
use argocd::consequences::{Effect, Outcome};

use crate::objection::MoveFinding;
use crate::request::Change;

/// How many objects a finding lists in words. `related` and the plan have them all.
pub(crate) const MOST_LISTED: usize = 20;

const WOULD_PRUNE: Code = Code::error("would-prune");
const WOULD_RECREATE: Code = Code::error("would-recreate");
pub(crate) const WOULD_DELETE_APP: Code = Code::error("would-delete-app");

pub(crate) const CODES: &[Code] = &[WOULD_DELETE_APP, WOULD_PRUNE, WOULD_RECREATE, WOULD_LEAVE_BEHIND];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Way {
    Dropped,
    Pruned,
    Recreated,
    LeftBehind,
}

impl Way {
    fn of(effect: &Effect) -> Option<Self> {
        match effect.outcome {
            Outcome::Dropped => Some(Self::Dropped),
            Outcome::Pruned => Some(Self::Pruned),
            Outcome::Recreated => Some(Self::Recreated),
            Outcome::LeftBehind => Some(Self::LeftBehind),
            _ => None,
        }
    }
}

pub(crate) fn findings(effects: &[Effect], change: &Change) -> Vec<MoveFinding> {
    let firsts = effects.iter().filter_map(|it| Some((&it.object, (Way::of(it)?, it.chain.last()?))));
    let firsts: HashMap<&ObjectRef, (Way, &ObjectRef)> = firsts.collect();
    let mut groups: BTreeMap<(Way, &ObjectRef), Vec<&Effect>> = BTreeMap::new();
    for effect in effects {
        let group = match effect.outcome {
            Outcome::Deleted | Outcome::Orphaned => {
                effect.chain.iter().rev().find_map(|above| firsts.get(above).copied())
            }
            _ => Way::of(effect).zip(effect.chain.last()),
        };
        group.into_iter().for_each(|group| groups.entry(group).or_default().push(effect));
    }
    groups.into_iter().map(|((way, agent), effects)| finding(way, agent, &effects, change)).collect()
}

fn finding(way: Way, agent: &ObjectRef, effects: &[&Effect], change: &Change) -> MoveFinding {
    let own = || effects.iter().filter(|it| Way::of(it).is_some()).map(|it| &it.object);
    let (new, resources) = (change.target(), list(own().map(|it| format!("{}/{}", it.kind, it.name)), 5));
    let merge = format!("If they are to stay, have {new} declare them first.");
    let (code, summary, advice) = match way {
        Way::Dropped => (
            WOULD_DELETE_APP,
            format!("At {new}, {agent} would delete {}.", list(own().map(|it| &it.name), 3)),
            format!("Merge what generates them into {new} first."),
        ),
        Way::Pruned => (
            WOULD_PRUNE,
            format!("{agent} has auto-prune on, and would at once delete {resources}, which its new source lacks."),
            merge,
        ),
        Way::Recreated => (
            WOULD_RECREATE,
            format!("The sync that the move starts would have {agent} delete {resources} and create each anew."),
            format!("Take the hook annotation, or Force=true, off those manifests at {new} first."),
        ),
        Way::LeftBehind => (
            WOULD_LEAVE_BEHIND,
            format!("{agent} has {resources}, which its new source lacks and auto-sync will not delete."),
            merge,
        ),
    };
    Finding::new(code, agent.clone(), summary)
        .facts(first_facts(effects.iter().map(|effect| format!("{effect}.")), MOST_LISTED, "object"))
        .related(effects.iter().map(|effect| effect.object.clone()))
        .fix(Fix::new(advice))
}
