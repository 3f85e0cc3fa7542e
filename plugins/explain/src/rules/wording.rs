//! The phrases and fixes that several rules share.

use std::collections::BTreeSet;

use argo_model::text::{count, duration, first_facts, list};
use argo_model::{KindView, ObjectRef, Timestamp};
use argo_report::{Code, Finding, Fix, Part};
pub(super) use argo_rules::codes::UNRECOGNISED_CONDITION;
use argo_rules::{Findings, commands};
use argo_snapshot::Read;

use crate::drift::{Drift, Explained, Reason};
use crate::field::Writer;
use crate::finding::AppFinding;
use crate::state::AppState;

const MOST_FIELDS_SHOWN: usize = 12;
const LONGEST_MESSAGE: usize = 700;

/// The fields of one resource that differ for one reason.
pub(super) struct Group<'d, 'a> {
    pub(super) drift: &'d Drift<'a>,
    pub(super) fields: Vec<&'d Explained<'a>>,
    now: Timestamp,
}

/// One cause for each resource with fields that differ for the wanted reason.
pub(super) fn per_resource<'a>(
    state: &AppState<'a>,
    found: &mut Findings<AppFinding>,
    is_wanted: impl Fn(&Reason<'a>) -> bool,
    describe: impl Fn(Group<'_, 'a>) -> Read<AppFinding>,
) -> Read<()> {
    let groups = state.drifts()?.iter().map(|drift| Group {
        drift,
        fields: drift.fields_where(&is_wanted),
        now: state.snapshot.now(),
    });
    let matching = |group: &Group<'_, '_>| [state.app.reference(), group.drift.object.clone()].map(Part::Matching);
    let groups = groups.filter(|group| !group.fields.is_empty()).map(|group| (matching(&group), group));
    found.gather(groups.map(|(parts, group)| Ok(Some(describe(group)?.breaks(parts)))))
}

impl Group<'_, '_> {
    /// A finding on the resource, with each field and its two values as evidence.
    pub(super) fn finding(&self, code: Code, summary: String) -> AppFinding {
        let outdated = "The object has changed since Argo CD cached this comparison.";
        Finding::new(code, self.drift.object.clone(), summary)
            .likely_if(!self.drift.is_exact() || self.fields.iter().any(|field| !field.is_certain))
            .facts(capped(self.fields.iter().map(|field| field.difference.to_string()).collect(), "field"))
            .facts(self.drift.is_outdated.then(|| outdated.to_owned()))
    }

    /// `Kind name`, since the line under a summary has the namespace.
    pub(super) fn resource(&self) -> String {
        format!("{} {}", self.drift.object.kind, self.drift.object.name)
    }

    /// The field's own name if there is one field, else their number.
    pub(super) fn what(&self) -> String {
        match self.fields.as_slice() {
            [only] => only.difference.path.keys().next_back().unwrap_or("a field").to_owned(),
            several => count(several.len(), "field"),
        }
    }

    pub(super) fn managers(&self) -> String {
        let writers = self.fields.iter().filter_map(|field| field.difference.writer.as_ref());
        list(writers.map(|writer| &writer.manager).collect::<BTreeSet<_>>(), 3)
    }

    /// Who wrote the live values, and when.
    pub(super) fn written_by(&self) -> Option<String> {
        let writers = self.fields.iter().filter_map(|field| field.difference.writer.as_ref());
        let describe = |writer: &Writer| match writer.time {
            Some(time) => format!("{writer}, {} ago", duration(self.now.duration_since(time))),
            None => writer.to_string(),
        };
        let writers: BTreeSet<String> = writers.map(describe).collect();
        (!writers.is_empty()).then(|| format!("Written by {}.", list(writers, 3)))
    }
}

/// The first few lines of evidence, and how many more there are.
pub(super) fn capped(lines: Vec<String>, noun: &str) -> Vec<String> {
    first_facts(lines, MOST_FIELDS_SHOWN, noun)
}

/// A message on one line. A long one keeps its start and its end, where Go puts the cause.
pub(crate) fn tidy(message: &str) -> String {
    let line: Vec<char> = message.split_whitespace().collect::<Vec<_>>().join(" ").chars().collect();
    match (line.get(..LONGEST_MESSAGE / 2), line.get(line.len().saturating_sub(LONGEST_MESSAGE / 2)..)) {
        (Some(start), Some(end)) if line.len() > LONGEST_MESSAGE => {
            format!("{} [...] {}", String::from_iter(start), String::from_iter(end))
        }
        _ => String::from_iter(line),
    }
}

/// Quotes Argo CD as a line of evidence.
pub(crate) fn quote(message: &str) -> String {
    format!("Argo CD says: {}", tidy(message))
}

/// How to look at a failing resource.
pub(super) fn inspect(state: &AppState<'_>, object: &ObjectRef) -> Fix {
    match object.kind.as_str() {
        "Job" | "Pod" => in_destination(state, "Read its log", "logs", object),
        _ => in_destination(state, "Look at its events", "describe", object),
    }
}

/// A kubectl command about a resource, aimed at whichever cluster it is in.
pub(crate) fn in_destination(state: &AppState<'_>, what: &str, verb: &str, object: &ObjectRef) -> Fix {
    match state.destination().map(|there| there.context()) {
        Ok(context) => Fix::new(format!("{what}.")).command(commands::kubectl(verb, object, "", context)),
        Err(_) => Fix::new(format!("{what}, in the cluster {}.", state.app.spec.destination)),
    }
}
