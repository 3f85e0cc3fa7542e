//! Lists every kind by label, and leaves out what no chart declares.

use std::collections::BTreeMap;

use argo_model::{Kind, Object, ObjectRef, Selector, kinds, names};
use argo_report::Diagnosis;
use argo_snapshot::{Cause, Gap, Read, ReadExt, Scope, Snapshot};

use crate::adoption::Member;

/// Where to look for namespaced objects. Cluster-scoped ones are always included.
#[derive(Clone, Copy)]
pub(super) enum Reach<'a> {
    Only(&'a str),
    /// Every namespace, or this one for a user who may see no more.
    Beyond(&'a str),
}

/// What a sweep found, and the checks that it had to skip.
pub(super) struct Swept<'a> {
    pub(super) objects: Vec<Member<'a>>,
    gaps: Vec<(String, Gap)>,
}

impl Swept<'_> {
    /// Notes the gaps. Where the answer does not depend on the sweep, they are no failure.
    pub(super) fn report(&self, diagnosis: &mut Diagnosis, is_essential: bool) {
        for (check, gap) in &self.gaps {
            diagnosis.skip(check, &if is_essential { gap.clone() } else { gap.clone().optional() });
        }
    }
}

/// The objects that match any of the selectors.
pub(super) fn sweep<'a>(snapshot: Snapshot<'a>, selectors: &[Selector], reach: Reach<'_>) -> Read<Swept<'a>> {
    let discovery = snapshot.discovery()?;
    let silent = |group| (format!("the kinds of {group}"), Gap::failed("their API server does not answer"));
    let mut gaps: Vec<_> = discovery.failed_groups.iter().map(silent).collect();
    let searches = discovery.stored().filter(|kind| kind.kind != "Event");
    let searches = searches.flat_map(|kind| selectors.iter().map(move |selector| (kind, selector)));
    let lists: Vec<_> = searches.map(|(kind, selector)| (kind, list(snapshot, kind, selector, reach))).collect();
    let mut found = BTreeMap::new();
    for (kind, list) in lists {
        match list {
            Ok(items) => {
                let members = items.iter().map(|item| Member::new(kind, &item.metadata));
                found.extend(members.map(|member| (member.object.clone(), member)));
            }
            Err(gap) if gap.is_pending() => return Err(gap),
            // One reason for all, so that the report has one line and not one for each kind.
            Err(gap) if gap.cause == Cause::Forbidden => {
                gaps.push((kind.resource(), Gap::failed("you may not list them")))
            }
            Err(gap) => gaps.push((kind.resource(), gap)),
        }
    }
    let sets: Vec<_> = found.keys().filter(|object| object.is(&kinds::STATEFUL_SET)).cloned().collect();
    Ok(Swept { objects: found.into_values().filter(|member| !is_derived(member, &sets)).collect(), gaps })
}

fn list<'a>(snapshot: Snapshot<'a>, kind: &Kind, selector: &Selector, reach: Reach<'_>) -> Read<&'a [Object]> {
    let within = |scope| snapshot.list_as(kind, &Scope { labels: Some(selector.clone()), ..scope }).or_empty();
    match reach {
        Reach::Only(namespace) => within(Scope::namespace(namespace)),
        Reach::Beyond(namespace) => match within(Scope::all()) {
            Err(gap) if gap.cause == Cause::Forbidden => within(Scope::namespace(namespace)),
            everywhere => everywhere,
        },
    }
}

/// Whether the object only inherited its labels, or is Helm's own: a hook or a release record.
fn is_derived(member: &Member<'_>, stateful_sets: &[ObjectRef]) -> bool {
    let Member { object, meta, .. } = member;
    let is_claim_of = |set: &ObjectRef| {
        let numbered = object.name.rsplit_once('-').filter(|(_, ordinal)| ordinal.parse::<u32>().is_ok());
        set.namespace == object.namespace && numbered.is_some_and(|(stem, _)| stem.ends_with(&format!("-{}", set.name)))
    };
    meta.controller().is_some()
        || meta.annotation(names::HELM_HOOK).is_some()
        || meta.label("owner") == Some("helm")
        || (object.group(), object.kind.as_str()) == ("", "Endpoints")
        || object.is(&kinds::PERSISTENT_VOLUME_CLAIM) && stateful_sets.iter().any(is_claim_of)
}
