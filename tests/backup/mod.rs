//! `kubectl argo-backup`, end to end.

mod create;
mod files;
mod prune;
mod restore;
mod runbooks;
mod site;
mod upstream;

use argo_testkit::{Lab, Plugin};

pub(crate) const BACKUP: Plugin = Plugin::new(env!("CARGO_BIN_EXE_kubectl-argo_backup"));
/// In every secret value of the fixtures, and the same in base64 at the start of a value.
const SECRET_MARKS: [&str; 2] = ["hunter", "aHVudGVy"];

/// Asserts that no secret value is in what a command printed.
#[track_caller]
fn discreet(output: argo_testkit::Output) -> argo_testkit::Output {
    SECRET_MARKS.iter().fold(output, |output, mark| output.assert_never_says(mark))
}

/// The only test that needs Argo CD's processes, which are slow to start: the recovered install is then pruned.
#[test]
fn running_controllers_lose_no_workload() {
    let lab = Lab::own();
    runbooks::an_upgrade_and_then_a_disaster_lose_nothing(&lab);
    prune::neither_pruning_nor_undoing_deletes_a_workload(&lab);
}
