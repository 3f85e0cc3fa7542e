//! A values file that a chart is no longer given, which `ignoreMissingValueFiles` keeps from being an error.

use std::collections::BTreeSet;

use argo_model::text::{list, near_matches};
use argo_report::{Code, Finding, Fix, Severity};
use argo_rules::{Findings, Rule};
use argo_snapshot::Read;

use super::Merged;
use crate::finding::{Placed, about};
use crate::node::App;
use crate::scan::folder_of;

const VALUES_UNREAD: Code = Code::warning("values-unread");

pub(super) const RULE: Rule<Merged> = Rule { name: "values files", codes: &[VALUES_UNREAD], check };

fn check(Merged { pair, trees: [before, after], .. }: &Merged<'_>, found: &mut Findings<Placed>) -> Read<()> {
    for (node, new) in pair.head.apps().filter(|(node, _)| pair.touched.contains(node.object())) {
        let Some(old) = pair.base.get(node.object()).and_then(|it| it.node.app()) else { continue };
        let (was_read, is_read) = (read(old), read(new));
        let unread: Vec<&str> = was_read.difference(&is_read).copied().collect();
        let is_new = |(_, path): &&(String, String)| absent(old).all(|(_, known)| known != path);
        let Some((written, path)) = absent(new).find(is_new).filter(|_| !unread.is_empty()) else { continue };
        // A file that is deleted may be meant to go. One that is still there, under any name, is not.
        let added = after.below(folder_of(path)).map(|(file, ..)| file).filter(|file| before.get(file).is_none());
        let kept = unread.iter().copied().filter(|file| after.get(file).is_some());
        let meant = kept.chain(near_matches(path, added)).find(|file| !is_read.contains(file));
        let summary = format!(
            "{} no longer gets the values in {}, and falls back to the defaults.",
            node.object().name,
            list(unread, 3)
        );
        let finding = Finding::new(VALUES_UNREAD, node.object().clone(), summary)
            .severity(if meant.is_some() { Severity::Warning } else { Severity::Info })
            .evidence(format!("It names {path}, which does not exist. Under ignoreMissingValueFiles that is no error."))
            .fixes(meant.map(|meant| Fix::new(format!("If {meant} is meant, make the two names agree."))));
        found.push(about(finding, written));
    }
    Ok(())
}

fn read(app: &App) -> BTreeSet<&str> {
    app.sources.iter().flat_map(|it| it.recipe.values_files()).collect()
}

fn absent(app: &App) -> impl Iterator<Item = &(String, String)> {
    app.sources.iter().flat_map(|it| &it.recipe.absent_values)
}
