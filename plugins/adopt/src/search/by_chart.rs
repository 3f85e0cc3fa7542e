//! With a chart, the release's objects are the live namesakes of what it renders.

use std::collections::{BTreeMap, BTreeSet};

use argo_model::{Object, ObjectRef, Selector, names};
use argo_report::Diagnosis;
use argo_snapshot::{Gap, Read, ReadExt, Snapshot};

use super::sweep::{Reach, sweep};
use super::{Found, by_label};
use crate::adoption::Member;
use crate::queries::{Outline, Rendered};
use crate::release::Release;

/// The labels that tie together an install that has none of a release's.
const FAMILY_LABELS: [&str; 3] = [names::PART_OF, names::NAME_LABEL, "app"];

pub(super) fn find<'a>(
    snapshot: Snapshot<'a>,
    release: Release<'a>,
    outline: &'a Outline,
    diagnosis: &mut Diagnosis,
) -> Read<Found<'a>> {
    for file in &outline.unreadable {
        diagnosis.skip(file.origin.to_string(), &Gap::failed(&file.reason));
    }
    // Helm neither checks nor records the owner of a hook.
    let declared = outline.objects.iter().filter(|rendered| rendered.metadata.annotation(names::HELM_HOOK).is_none());
    let reads: Vec<_> = declared.map(|rendered| (rendered, namesake(snapshot, release, rendered))).collect();
    let mut live = BTreeMap::new();
    for (rendered, read) in reads {
        match read {
            Err(gap) if gap.is_pending() => return Err(gap),
            Err(gap) => diagnosis.skip(rendered.object.to_string(), &gap),
            Ok(member) => live.extend(member.map(|member| (member.object.clone(), member))),
        }
    }
    let chosen = snapshot.selection().selector.as_ref();
    let is_chosen = |member: &Member<'_>| chosen.is_none_or(|selector| selector.matches(&member.meta.labels));
    let members: Vec<_> = live.into_values().filter(is_chosen).collect();
    let outsiders = leftovers(snapshot, release, outline, &members, diagnosis);
    Ok(Found { members, outsiders: diagnosis.attempt("objects that the chart lacks", outsiders).unwrap_or_default() })
}

fn namesake<'a>(snapshot: Snapshot<'a>, release: Release<'_>, rendered: &'a Rendered) -> Read<Option<Member<'a>>> {
    let object = &rendered.object;
    let Some(kind) = snapshot.kind(object.group(), &object.kind)? else { return Ok(None) };
    let live = snapshot.get_as::<Object>(kind, namespace_of(rendered, release), &object.name).or_empty()?;
    Ok(live.map(|live| Member { rendered: Some(rendered), ..Member::new(kind, &live.metadata) }))
}

fn namespace_of<'a>(rendered: &'a Rendered, release: Release<'a>) -> &'a str {
    if rendered.object.namespace.is_empty() { release.namespace } else { &rendered.object.namespace }
}

/// The objects that are labelled like the members, but that neither the chart nor any release has.
fn leftovers(
    snapshot: Snapshot<'_>,
    release: Release<'_>,
    outline: &Outline,
    members: &[Member<'_>],
    diagnosis: &mut Diagnosis,
) -> Read<Vec<ObjectRef>> {
    let family: Vec<Selector> = (FAMILY_LABELS.iter())
        .filter_map(|key| {
            let values: BTreeSet<_> = members.iter().filter_map(|member| member.meta.label(key)).collect();
            let values = values.into_iter().collect::<Vec<_>>().join(",");
            format!("{key} in ({values})").parse().ok().filter(|_| !values.is_empty())
        })
        .collect();
    let selectors = [by_label::selectors(release), family.clone()].concat();
    let swept = sweep(snapshot, &selectors, Reach::Only(release.namespace))?;
    swept.report(diagnosis, false);
    let in_chart: BTreeSet<_> = (outline.objects.iter())
        .flat_map(|rendered| {
            [namespace_of(rendered, release), ""]
                .map(|namespace| ObjectRef { namespace: namespace.into(), ..rendered.object.clone() })
        })
        .collect();
    let is_left = |Member { object, meta, .. }: &Member<'_>| {
        let is_family = family.iter().any(|selector| selector.matches(&meta.labels));
        let is_related = is_family && release.other_in_labels(meta).is_none() || by_label::belongs(meta, release, None);
        is_related
            && !in_chart.contains(object)
            && Release::named_by(meta, release.namespace).is_none_or(|owner| owner == release)
    };
    Ok(swept.objects.into_iter().filter(is_left).map(|member| member.object).collect())
}
