//! A finding about one app, with what `--fix` and a fleet report need to know about it.

use std::collections::{BTreeSet, HashMap};

use argo_model::text::{count, list};
use argo_report::{Finding, Fix};

use crate::remedy::Remedy;

const MOST_APPS_NAMED: usize = 6;

pub(crate) struct Cause {
    pub(crate) finding: Finding,
    pub(crate) remedy: Option<Remedy>,
    /// The cause in words that name no app. Causes that agree in these are one block of a fleet report.
    pub(crate) shared_summary: Option<String>,
    /// One fix for all those apps.
    pub(crate) shared_fix: Option<Fix>,
}

impl From<Finding> for Cause {
    fn from(finding: Finding) -> Self {
        Self { finding, remedy: None, shared_summary: None, shared_fix: None }
    }
}

impl Cause {
    /// A cause whose own summary names no app.
    pub(crate) fn common(finding: Finding) -> Self {
        Self { shared_summary: Some(finding.summary.clone()), ..finding.into() }
    }

    pub(crate) fn shared_as(finding: Finding, summary: impl Into<String>) -> Self {
        Self { shared_summary: Some(summary.into()), ..finding.into() }
    }

    pub(crate) fn remedy(self, remedy: impl Into<Option<Remedy>>) -> Self {
        Self { remedy: remedy.into(), ..self }
    }
}

/// Merges the causes of many apps, each given with its app's name. The widest come first.
pub(crate) fn group(causes: Vec<(String, Cause)>) -> Vec<Finding> {
    let (mut groups, mut positions) = (Vec::<Vec<(String, Cause)>>::new(), HashMap::new());
    for (app, cause) in causes {
        let key = cause.shared_summary.clone().map(|summary| (cause.finding.code, summary));
        let position = key.map_or(groups.len(), |key| *positions.entry(key).or_insert(groups.len()));
        match groups.get_mut(position) {
            Some(group) => group.push((app, cause)),
            None => groups.push(vec![(app, cause)]),
        }
    }
    groups.sort_by_key(|group| std::cmp::Reverse(group.len()));
    groups.into_iter().filter_map(merge).collect()
}

fn merge(group: Vec<(String, Cause)>) -> Option<Finding> {
    let apps: BTreeSet<String> = group.iter().map(|(app, _)| app.clone()).collect();
    let mut members = group.into_iter();
    let (first_app, first) = members.next()?;
    let mut merged = first.finding;
    if members.len() == 0 {
        let is_named = merged.object.kind == "Application" && first_app.ends_with(&merged.object.name);
        return Some(merged.facts((!is_named).then(|| format!("In app {first_app}."))));
    }
    let summary = first.shared_summary.unwrap_or_default();
    let affected = format!("It affects {}: {}.", count(apps.len(), "app"), list(&apps, MOST_APPS_NAMED));
    let example = (summary != merged.summary).then(|| format!("For example, in {first_app}: {}", merged.summary));
    merged.evidence.splice(0..0, [affected].into_iter().chain(example));
    merged.summary = summary;
    if let Some(fix) = first.shared_fix {
        merged.fixes = vec![fix];
    }
    for (_, Cause { finding, .. }) in members {
        merged.severity = merged.severity.max(finding.severity);
        merged.confidence = merged.confidence.min(finding.confidence);
        merged.related.extend([finding.object].into_iter().chain(finding.related));
    }
    Some(merged)
}
