//! Every plugin on a sick cluster: a faulty wire, a killed process, too few rights, and hostile text.
#![allow(clippy::unwrap_used, reason = "a failed set-up should fail the test")]

mod changes;
mod interruptions;
mod leaks;
mod proxy;
mod rights;
mod site;
mod wire;

use std::path::Path;

use argo_testkit::{Lab, Plugin, Run};

/// A command as it follows `kubectl argo-`, against a lab.
fn typed(lab: &Lab, command: &str) -> Run {
    let (name, arguments) = command.split_once(' ').unwrap_or((command, ""));
    let binary = Path::new(env!("CARGO_BIN_EXE_kubectl-argo_explain")).with_file_name(format!("kubectl-argo_{name}"));
    Plugin::new(binary.display().to_string().leak()).on(lab, arguments)
}

/// Runs a check on each item at once, since each spends its time waiting.
fn for_each<T: Sync>(items: &[T], check: impl Fn(&T) + Sync) {
    std::thread::scope(|scope| items.iter().for_each(|item| _ = scope.spawn(|| check(item))));
}
