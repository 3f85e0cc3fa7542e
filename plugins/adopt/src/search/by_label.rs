//! Without a chart, the release's objects are those that its labels, or `-l`, select.

use anyhow::bail;
use argo_model::{Meta, Selector, names, text};
use argo_report::Diagnosis;
use argo_snapshot::{Gap, Snapshot};

use super::Found;
use super::sweep::{Reach, sweep};
use crate::adoption::Member;
use crate::release::{RELEASE_LABELS, Release};

pub(super) fn find<'a>(
    snapshot: Snapshot<'a>,
    release: Release<'a>,
    diagnosis: &mut Diagnosis,
) -> anyhow::Result<Found<'a>> {
    let chosen = snapshot.selection().selector.as_ref();
    let (selectors, reach) = match chosen {
        Some(selector) => (vec![selector.clone()], Reach::Only(release.namespace)),
        None => (selectors(release), Reach::Beyond(release.namespace)),
    };
    let swept = sweep(snapshot, &selectors, reach)?;
    swept.report(diagnosis, true);
    let own = swept.objects.into_iter().filter(|member| belongs(member.meta, release, chosen));
    // Another namespace may hold another release of the same name, so only an annotation vouches for an object there.
    let (members, elsewhere): (Vec<_>, Vec<_>) = own.partition(|Member { meta, .. }| {
        [release.namespace, ""].contains(&&*meta.namespace) || Release::named_by(meta, "") == Some(release)
    });
    let unclaimed = elsewhere.into_iter().filter(|member| Release::named_by(member.meta, "").is_none());
    let outsiders: Vec<_> = unclaimed.map(|member| member.object).collect();
    // The release is probably where its namespaced objects are.
    let is_misplaced = !outsiders.is_empty() && members.iter().all(|member| member.object.namespace.is_empty());
    if let Some(found) = outsiders.first().filter(|_| is_misplaced) {
        bail!(
            "nothing in namespace {} has this release's labels, but {found} does; give the release's namespace with -n",
            release.namespace
        );
    }
    if members.is_empty() && !diagnosis.is_partial() {
        bail!(
            "nothing to adopt in namespace {} is labelled {}; check --release and -n, or give the output of `helm template` with -f",
            release.namespace,
            text::list(&selectors, 2).replace(" and ", " or ")
        );
    }
    diagnosis.skip(
        "immutable fields, overwritten settings, conflicts and objects without labels",
        &Gap::unavailable("these take the chart; give the output of `helm template` with -f"),
    );
    Ok(Found { members, outsiders })
}

/// The labels that charts give to a release's objects.
pub(super) fn selectors(release: Release<'_>) -> Vec<Selector> {
    RELEASE_LABELS.iter().filter_map(|key| format!("{key}={}", release.name).parse().ok()).collect()
}

/// Whether an object that was selected is the release's, and not a neighbour's.
pub(super) fn belongs(meta: &Meta, release: Release<'_>, chosen: Option<&Selector>) -> bool {
    let [instance, _] = RELEASE_LABELS;
    match chosen {
        // Selecting by another release's name is how a release is renamed.
        Some(selector) if selects_by_release(selector, meta) => true,
        Some(_) => release.other_in_labels(meta).is_none(),
        // `release` alone is also how others ask to be seen by a release, as ServiceMonitors do with Prometheus.
        None => {
            let is_charted =
                [instance, "heritage", "chart", names::MANAGED_BY].iter().any(|key| meta.label(key).is_some());
            is_charted && release.other_in_labels(meta).is_none()
        }
    }
}

/// Whether the selector would have passed the object by, but for the release in its labels.
fn selects_by_release(selector: &Selector, meta: &Meta) -> bool {
    let mut labels = meta.labels.clone();
    for (_, value) in labels.iter_mut().filter(|(key, _)| RELEASE_LABELS.contains(&key.as_str())) {
        value.clear();
    }
    !selector.matches(&labels)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_neighbour_is_taken_only_when_it_is_selected_by_its_release() {
        let meta = serde_json::from_value(json!({"labels": {"release": "old", "team": "release-eng"}})).unwrap();
        let is_taken = |selector: &str| {
            belongs(&meta, Release { name: "shop", namespace: "shop" }, Some(&selector.parse().unwrap()))
        };
        assert_eq!(["release=old", "team,release in (old)"].map(is_taken), [true; 2]);
        assert_eq!(["team=release-eng", "release", "release!=other"].map(is_taken), [false; 3]);
    }
}
