//! Generators that yield less once the move is done: their set deletes the Applications that are left over.

use argo_model::text::{count, list};
use argo_model::{Application, KindView};
use argo_report::{Code, Finding, Fix};

use crate::moving::forecast::{Forecast, at_most};
use crate::moving::generators::Output;
use crate::moving::mover::Mover;
use crate::moving::tree::Tree;
use crate::revision::quoted;

const WOULD_DELETE_APP: Code = Code::error("would-delete-app");

pub(super) fn check(tree: &Tree<'_>, forecast: &mut Forecast) {
    for mover in tree.changing().filter(|mover| mover.regenerates(tree.change)) {
        let Some((set, outputs)) = mover.set().zip(tree.outputs(&mover.object)) else { continue };
        if !tree.set_may_delete(set) || forecast.contested.contains(&mover.object) {
            continue;
        }
        match outputs {
            Ok(outputs) => check_set(tree, mover, outputs, forecast),
            Err(gap) => {
                forecast.analysis.diagnosis.skip(format!("which Applications {} would delete", mover.object), gap);
                let stake =
                    format!("any Application that {} no longer generates; this was not previewed", mover.object);
                forecast.at_stake.entry(tree.carrier(mover).object.clone()).or_default().push(stake);
            }
        }
    }
}

fn check_set(tree: &Tree<'_>, mover: &Mover<'_>, outputs: &[Output], forecast: &mut Forecast) {
    let apps = tree.generated_by(&mover.object).iter().copied();
    let lost: Vec<&Application> = apps.filter(|app| !outputs.iter().any(|output| output.yields(app))).collect();
    if lost.is_empty() {
        return;
    }
    let (set, old, new) = (&mover.object, quoted(&tree.change.from), quoted(&tree.change.to));
    let names = list(lost.iter().map(|app| &app.metadata.name), 3);
    let is_doubtful = outputs.iter().any(Output::is_opaque);
    // A guess must not block the move for good, and an edited list of elements is pruning like any other.
    let way_out = if mover.moves_generator() && !is_doubtful {
        forecast.refuse(format!("{set} would delete {names}."));
        format!("If they are meant to go, remove them from {old} first. If that is gone, delete them by hand.")
    } else {
        "If they are meant to go, add --allow delete.".to_owned()
    };
    let finding = Finding::new(WOULD_DELETE_APP, set.clone(), format!("At {new}, {set} would delete {names}."))
        .likely_if(is_doubtful)
        .facts(at_most(lost.iter().map(|app| format!("No generator yields {}.", loss(app)))))
        .related(lost.iter().map(|app| app.reference()))
        .fix(Fix::new(format!("Merge what generates them into {new} first.")))
        .fix(Fix::new(way_out));
    forecast.report(finding);
    forecast.contested.extend(lost.iter().map(|app| app.reference()));
    forecast.deleted.extend(lost.iter().map(|app| app.reference()));
    forecast.at_stake.entry(tree.carrier(mover).object.clone()).or_default().extend(lost.iter().map(|app| loss(app)));
}

fn loss(app: &Application) -> String {
    let resources = count(app.status.resources.len(), "resource");
    let fate = if app.cascades() {
        format!("takes its {resources} with it")
    } else {
        format!("leaves its {resources} behind")
    };
    format!("Application/{}, which {fate}", app.metadata.name)
}
