//! Runs the rules on ApplicationSets, and lists what a named one generates.

use std::collections::{BTreeMap, BTreeSet};

use argo_model::text::{count, list};
use argo_report::{Block, Diagnosis, Section};
use argo_rules::grouped;
use argo_rules::sets::{Depth, SetState};
use argo_snapshot::Snapshot;
use serde_json::json;

use crate::question::{Chosen, Question};
use crate::subjects::Subjects;

const MOST_ROWS: usize = 30;

pub(crate) fn examine<'a>(
    snapshot: Snapshot<'a>,
    question: &Question,
    subjects: &'a Subjects<'a>,
    diagnosis: &mut Diagnosis,
) {
    let depth = if matches!(question.chosen, Chosen::Set(_)) { Depth::Named } else { Depth::Surveyed };
    for set in &subjects.sets {
        let state = SetState::new(snapshot, &subjects.installs, set, depth);
        let mut found = argo_rules::run::<SetState>(&state);
        found.gaps.iter_mut().for_each(|(check, _)| *check = format!("{check} ({})", set.metadata.name));
        found.report(diagnosis);
        if depth == Depth::Named {
            list_apps(&state, subjects, diagnosis);
        }
    }
}

fn list_apps(state: &SetState<'_>, subjects: &Subjects<'_>, diagnosis: &mut Diagnosis) {
    let name = &state.set.metadata.name;
    let Ok(Some(generation)) = state.generation() else {
        diagnosis.all_clear = format!("Argo CD reports no fault in the set {name}. {}", diagnosis.all_clear);
        return;
    };
    let mut apps = BTreeMap::<&str, (Option<&str>, bool)>::new();
    generation.apps.iter().for_each(|it| apps.entry(&it.app.metadata.name).or_default().0 = Some(&it.input));
    subjects.apps.iter().for_each(|app| apps.entry(&app.metadata.name).or_default().1 = true);
    let row = |(name, (input, exists)): (&&str, &(Option<&str>, bool))| {
        [*name, input.unwrap_or("no input"), if *exists { "yes" } else { "no" }].map(str::to_owned).to_vec()
    };
    let data: Vec<_> =
        apps.iter().map(|(name, (input, exists))| json!({"name": name, "input": input, "exists": exists})).collect();
    let table = Block::Table {
        header: ["APP", "FROM", "MADE"].map(str::to_owned).to_vec(),
        rows: apps.iter().take(MOST_ROWS).map(row).collect(),
    };
    let mut section = Section::before("").data("generated", data);
    section.blocks.extend((!apps.is_empty()).then_some(table));
    section
        .blocks
        .extend((apps.len() > MOST_ROWS).then(|| Block::Paragraph(format!("-o json lists all {}.", apps.len()))));
    for (pattern, paths) in grouped(generation.excluded.iter().map(|it| (&it.pattern, &it.path))) {
        let paths = list(BTreeSet::from_iter(paths), MOST_ROWS);
        section.blocks.push(Block::Paragraph(format!("The pattern {pattern} excludes {paths}.")));
    }
    diagnosis.sections.push(section);
    let rest = if subjects.apps.is_empty() { "" } else { &diagnosis.all_clear };
    diagnosis.all_clear =
        format!("The set {name} generates {}. {rest}", count(generation.apps.len(), "app")).trim_end().to_owned();
}
