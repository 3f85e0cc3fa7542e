//! Live settings that the chart sets to something else.

use argo_helm::{Difference, field_name};
use argo_model::{names, text};
use argo_report::{Code, Finding, Fix};
use argo_rules::{Findings, Rule};
use argo_snapshot::Read;

use crate::adoption::Adoption;

const SETTINGS_OVERWRITTEN: Code = Code::warning("settings-overwritten");

/// Labels that only say which chart and tool made an object.
const STAMPS: [&str; 4] = [names::VERSION_LABEL, "chart", names::HELM_CHART, "heritage"];

pub(super) const RULE: Rule<Adoption> = Rule { name: "overwritten settings", codes: &[SETTINGS_OVERWRITTEN], check };

fn check(adoption: &Adoption<'_>, found: &mut Findings) -> Read<()> {
    let changed: Vec<_> = (adoption.comparisons()?.into_iter())
        .map(|(member, comparison)| {
            (&member.object, comparison.differences.iter().filter_map(describe).collect::<Vec<_>>())
        })
        .filter(|(_, changes)| !changes.is_empty())
        .collect();
    let Some(&(first, _)) = changed.first() else { return Ok(()) };
    let total = changed.iter().map(|(_, changes)| changes.len()).sum();
    let summary = format!(
        "The chart will overwrite {} in {}.",
        text::count(total, "live setting"),
        text::count(changed.len(), "object")
    );
    found.push(
        Finding::new(SETTINGS_OVERWRITTEN, first.clone(), summary)
            .facts(changed.iter().map(|(object, changes)| format!("{object}: {}.", changes.join("; "))))
            .related(changed.iter().map(|(object, _)| (*object).clone()))
            .fix(Fix::new("Put those that you want to keep in the chart's values, render it again, and check again.")),
    );
    Ok(())
}

fn describe(difference: &Difference) -> Option<String> {
    let Difference::Changed { path, recorded, live } = difference else { return None };
    let is_stamp = match path.as_slice() {
        [.., map, key] if map == "labels" => STAMPS.contains(&key.as_str()),
        [.., map, key] if map == "annotations" => key.starts_with("checksum/") || key.starts_with("meta.helm.sh/"),
        _ => false,
    };
    let change = match (live.as_deref(), recorded.as_deref()) {
        (_, Some("\"\"")) => "becomes empty".to_owned(),
        (Some(live), Some(rendered)) => format!("goes from {live} to {rendered}"),
        _ => "changes".to_owned(),
    };
    (!is_stamp).then(|| format!("{} {change}", field_name(path)))
}
