//! Fixes, worded for whoever owns the object. A command is given only where no owner would undo it.

use argo_model::text::shell_quote;
use argo_report::Fix;

use crate::inventory::Source;
use crate::owner::{self, Owner};
use crate::patch::Patch;

/// `change` is an instruction, such as "Remove the rule".
pub(crate) fn edit(source: Source<'_>, change: &str) -> Fix {
    let (first, rest) = change.split_at_checked(1).unwrap_or_default();
    let section = owner::chart_section(source).map(|section| format!(", under {section}")).unwrap_or_default();
    let place = match Owner::of(source) {
        Owner::Nobody => String::new(),
        owner => format!(" Do it{}{section}.", owner.place()),
    };
    Fix::new(format!("In {source}, {}{rest}.{place}", first.to_lowercase()))
}

pub(crate) fn patch(source: Source<'_>, change: &str, patch: &Patch) -> Fix {
    let fix = edit(source, change);
    if Owner::of(source) != Owner::Nobody || !source.is_created() {
        return fix;
    }
    fix.command(patch.command(&source.reference()))
}

pub(crate) fn removal(source: Source<'_>) -> Fix {
    let (owner, change) = (Owner::of(source), "Remove the rule");
    match owner::chart_section(source) {
        Some(section) => Fix::new(format!("Drop {source}: set {section}.enabled to false{}.", owner.place())),
        // The object may have other rules, so the command does not delete it.
        None if owner == Owner::Nobody && source.is_created() => {
            edit(source, change).command(format!("kubectl edit {}", source.reference().kubectl_arguments()))
        }
        None => edit(source, change),
    }
}

/// Starts a workload that is scaled to zero. That is usually done by hand, so the command is given despite an owner.
pub(crate) fn start(workload: Source<'_>) -> Fix {
    let owner = Owner::of(workload);
    if !workload.is_created() || matches!(owner, Owner::Parent(..)) {
        return edit(workload, "Raise replicas, unless an autoscaler will");
    }
    let also =
        if owner == Owner::Nobody { String::new() } else { format!(" Check its replicas{} too.", owner.place()) };
    Fix::new(format!("Unless it was stopped on purpose, start it.{also}"))
        .command(format!("kubectl scale {} --replicas=1", workload.reference().kubectl_arguments()))
}

/// Hands the Application that owns a live object to the sibling that explains it.
pub(crate) fn explain_owner(source: Source<'_>, summary: &str) -> Option<Fix> {
    let Owner::Application(instance) = Owner::of(source) else { return None };
    let command = format!("kubectl argo-explain {}", shell_quote(&owner::application_name(instance)));
    source.is_created().then(|| Fix::new(summary).command(command))
}
