//! Questions about Helm's release records. Those hold a whole chart and its values, so only conclusions leave here.

pub(crate) mod dead_values;
mod drift;
mod history;

use argo_helm::{Chart, Revision};
use argo_snapshot::{Gap, Mode, Read};
pub(crate) use drift::{Measured, ObjectDrift};
pub(crate) use history::SidecarsOf;

use crate::method;
use crate::state::InstallState;

/// How the cluster differs from the deployed revision; `None` unless Helm owns the install.
pub(crate) fn measure<'a>(argo: &InstallState<'a>) -> Read<Option<&'a Measured>> {
    let Some(release) = argo.method.release() else { return Ok(None) };
    if argo.snapshot.mode() == Mode::Overlay {
        return Err(Gap::unavailable("the files hide the live objects; run without -f to check this"));
    }
    let discovery = argo.snapshot.discovery();
    let revision = release.revisions(argo.snapshot)?.into_iter().rfind(Revision::is_deployed).ok_or_else(|| {
        Gap::unavailable(format_args!(
            "no record of a deployed revision of {} was found in {}",
            release.name, release.namespace
        ))
    })?;
    argo.snapshot.ask(drift::Drift { revision, discovery: discovery?.clone() }).map(Some)
}

/// The objects that have drifted, for a rule that can do without them.
pub(crate) fn drifts<'a>(argo: &InstallState<'a>) -> &'a [ObjectDrift] {
    measure(argo).ok().flatten().map_or(&[], |measured| &measured.objects)
}

/// The chart of the release, or else the one that labelled the workloads.
pub(crate) fn chart(argo: &InstallState<'_>) -> Option<Chart> {
    measure(argo).ok().flatten().map(|measured| measured.chart.clone()).or_else(|| labelled_chart(argo))
}

/// The name under which Argo CD's values go, if its chart is a dependency of the release's.
pub(crate) fn subchart(argo: &InstallState<'_>) -> Option<String> {
    let (outer, inner) = (chart(argo)?, labelled_chart(argo)?);
    (outer.name != inner.name).then_some(inner.name)
}

pub(crate) fn labelled_chart(argo: &InstallState<'_>) -> Option<Chart> {
    parse_chart(argo.components().ok()?.iter().find_map(|component| method::chart_of(component.meta()))?)
}

/// The chart that labelled argocd-cm, if no workload was seen, as in a backup.
pub(crate) fn chart_of_settings(argo: &InstallState<'_>) -> Option<Chart> {
    parse_chart(method::chart_of(&argo.install.settings.filter(|_| argo.components().is_err())?.metadata)?)
}

/// Reads `NAME-VERSION`, where both may have dashes.
fn parse_chart(label: &str) -> Option<Chart> {
    label.match_indices('-').find_map(|(at, _)| {
        let (name, version) = (label.get(..at)?, label.get(at + 1..)?);
        version
            .trim_start_matches('v')
            .starts_with(|c: char| c.is_ascii_digit())
            .then(|| Chart { name: name.into(), version: version.into() })
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn a_chart_label_is_cut_where_its_version_starts(
            name in "[a-cv]{1,3}(-[a-cv]{1,3}){0,2}",
            version in r"v?[0-9]\.[0-9]\.[0-9](-[a-c0-9]{1,2})?",
        ) {
            let chart = parse_chart(&format!("{name}-{version}"));
            prop_assert_eq!(chart.map(|chart| (chart.name, chart.version)), Some((name, version)));
        }
    }
}
