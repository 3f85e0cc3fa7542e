//! An Application that an ApplicationSet keeps in line: the set has to change, not the Application.

use std::collections::BTreeMap;

use argo_model::ObjectRef;
use argo_model::text::list;
use argo_report::{Code, Finding, Fix, Severity};
use argo_rules::{Findings, Rule};
use argo_snapshot::Read;
use argocd::source::revision::quoted;
use argocd::{Parent, Revert};

use crate::fields::is_expression;
use crate::inputs::{Inspect, Set};
use crate::moving::forecast::Forecast;
use crate::moving::moved::{MovedObject, Route};
use crate::moving::tree::{Tree, template_fields};
use crate::objection::{MoveFinding, Objecting};
use crate::request::Change;
use crate::subject::argument;

const APPSET_OWNED: Code = Code::info("appset-owned");

pub(super) const RULE: Rule<Forecast> = Rule { name: "ApplicationSets", codes: &[APPSET_OWNED], check };

fn check(Forecast { tree, .. }: &Forecast<'_>, found: &mut Findings<MoveFinding>) -> Read<()> {
    let mut groups: BTreeMap<(ObjectRef, bool), Vec<&MovedObject<'_>>> = BTreeMap::new();
    for member in tree.members.iter().filter(|member| {
        !matches!(member.route, Route::Patch | Route::Pruned) && member.reverted(tree.change) != Revert::Never
    }) {
        if let Some(set @ Parent::Set { .. }) = &member.parent
            && (member.is_selected || member.route != Route::Stays)
        {
            groups.entry((set.reference(), member.route == Route::Stays)).or_default().push(member);
        }
    }
    for ((set, is_stuck), apps) in groups {
        let Some(first) = apps.first() else { continue };
        let names = list(apps.iter().map(|app| &app.object.name), 3);
        let finding = if is_stuck {
            let refusal = format!("{set} would put {} back, and this move does not change it.", tree.change.origin());
            let summary = format!("{set} generates {names}, and would undo a patch within seconds.");
            advise(
                tree,
                &set,
                Finding::new(APPSET_OWNED, first.object.clone(), summary).severity(Severity::Error).refusing(refusal),
            )
        } else {
            Finding::new(
                APPSET_OWNED,
                first.object.clone(),
                format!("{set} generates {names}, so the set is changed instead."),
            )
        };
        let finding = finding
            .evidence(format!("The ownerReference names {}/{}, which does not ignore the field.", set.kind, set.name));
        found.push(finding.related(apps.iter().map(|app| app.object.clone()).chain([set])));
    }
    Ok(())
}

/// Names the place where the set gets the revision from.
fn advise(tree: &Tree<'_>, object: &ObjectRef, finding: MoveFinding) -> MoveFinding {
    let (snapshot, change) = (tree.repos.snapshot, tree.change);
    let Ok(Some(set)) = snapshot.get::<Set>(&object.namespace, &object.name) else { return finding };
    if !tree.filter.moving(change, &set.all_fields(), true).is_empty() && tree.get(object).is_none() {
        return finding.fix(
            Fix::new("Move the set, and with it all its Applications.").command(change.command(&argument(object))),
        );
    }
    let mut fields = template_fields(set);
    fields.retain(|field| change.shift(field.aspect).is_some());
    let (facts, noun) =
        (fields.iter().map(|field| format!("Its {} is {}.", field.path, quoted(field.written()))), change.noun());
    let finding = finding.facts(facts);
    let inspection = snapshot.ask(Inspect { object: object.clone(), change: change.clone() });
    if let Some((value, _)) = inspection.ok().and_then(|inspection| inspection.values.first()) {
        let command = Change { include_values: true, ..change.clone() }.command(&argument(object));
        return finding.fix(Fix::new(format!("The {noun} is a value, in {value}. Change that.")).command(command));
    }
    finding.fix(Fix::new(if fields.iter().any(|field| is_expression(field.written())) {
        "A template expression is never overwritten. Change the value where the generator reads it: a file in Git, \
         a label or annotation of a cluster Secret, or a pull request."
            .to_owned()
    } else if set.spec.get("templatePatch").is_some() {
        format!("Change the {noun} in the set's spec.templatePatch.")
    } else {
        format!("The set's template names another {noun}, which it will write when it next runs. Move the set from that one.")
}))
}
