//! Makes one block of a cause that many apps share.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};

use argo_model::kinds;
use argo_model::text::{count, list};
use argo_report::{Finding, Fix, Severity};

use crate::cause::Cause;

const MOST_APPS_NAMED: usize = 6;

/// Merges the causes of a fleet as they come, so that 10,000 victims of one cause cost little more than their names.
#[derive(Default)]
pub(crate) struct Groups {
    groups: Vec<Group>,
    positions: HashMap<(&'static str, bool, String), usize>,
}

struct Group {
    first: Cause,
    first_app: String,
    apps: BTreeSet<String>,
    members: usize,
}

impl Groups {
    pub(crate) fn add(&mut self, app: String, cause: Cause) {
        // A mere consequence is kept apart from the same finding as a cause.
        let is_info = cause.finding.severity == Severity::Info;
        let key = cause.shared_summary.clone().map(|summary| (cause.finding.code, is_info, summary));
        let next = self.groups.len();
        let Some(group) = key.and_then(|key| self.groups.get_mut(*self.positions.entry(key).or_insert(next))) else {
            return self.groups.push(Group { first: cause, first_app: app.clone(), apps: [app].into(), members: 1 });
        };
        let (merged, finding) = (&mut group.first.finding, cause.finding);
        merged.severity = merged.severity.max(finding.severity);
        merged.confidence = merged.confidence.min(finding.confidence);
        merged.related.extend(finding.related.into_iter().filter(|object| *object != finding.object));
        merged.related.push(finding.object);
        group.apps.insert(app);
        group.members += 1;
    }

    /// One finding for each cause, the widest first.
    pub(crate) fn into_findings(mut self) -> Vec<Finding> {
        self.groups.sort_by_key(|group| Reverse(group.apps.len()));
        self.groups.into_iter().map(Group::into_finding).collect()
    }
}

impl Group {
    fn into_finding(self) -> Finding {
        let Self { first: Cause { mut finding, shared_summary, shared_fix, .. }, first_app, apps, members } = self;
        let Some(summary) = shared_summary.filter(|_| members > 1) else {
            let is_named = finding.object.is(&kinds::APPLICATION) && first_app.ends_with(&finding.object.name);
            return finding.facts((!is_named).then(|| format!("It affects the app {first_app}.")));
        };
        let affected = match apps.len() {
            1 => format!("It affects {} of the app {first_app}.", count(members, "resource")),
            many => format!("It affects {many} apps: {}.", list(&apps, MOST_APPS_NAMED)),
        };
        let example = (summary != finding.summary).then(|| format!("For example, in {first_app}: {}", finding.summary));
        finding.evidence.splice(0..0, [affected].into_iter().chain(example));
        Finding { summary, fixes: shared_fix.map_or(finding.fixes, |fix| vec![fix]), ..finding }
    }
}

/// Shows each piece of YAML once, however many findings it answers.
pub(crate) fn shorten_repeats(findings: &mut [Finding]) {
    findings.sort_by_key(|finding| Reverse(finding.severity));
    let mut seen = HashSet::new();
    for finding in findings {
        let app = finding.related.first().cloned();
        for fix in &mut finding.fixes {
            if fix.snippet.clone().is_some_and(|snippet| !seen.insert((app.clone(), snippet))) {
                *fix = Fix { command: fix.command.take(), ..Fix::new("The same change as above.") };
            }
        }
    }
}
