//! The scripts in `completions/`.

use std::process::Command;

use argo_testkit::Output;
use tempfile::TempDir;

use crate::suite::shell::{binaries, plugins};

#[test]
fn they_are_what_the_flags_generate() {
    let fresh = TempDir::new().unwrap();
    Output::of(Command::new("completions/generate").arg(binaries()).arg(fresh.path()), "").assert_exit(0);
    let mut diff = Command::new("diff");
    diff.args(["--recursive", "--brief", "--exclude=generate", "--exclude=.*", "completions"]).arg(fresh.path());
    let drift = Output::of(&mut diff, "");
    assert!(drift.code == 0, "the flags have changed, so run completions/generate:\n{}", drift.stdout);
}

#[test]
fn bash_completes_with_them() {
    let tab = |plugin: &str, words: &str| {
        let binary = format!("kubectl-argo_{plugin}");
        let script = format!(
            r#"source completions/bash/{binary}; COMP_WORDS=({binary} {words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            _{binary} {binary} "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"; echo "${{COMPREPLY[@]}}""#
        );
        Output::of(Command::new("bash").args(["-c", &script]), "").assert_exit(0).stdout
    };
    for plugin in plugins() {
        assert_eq!(tab(plugin, "--fail"), "--fail-on\n", "{plugin}");
    }
    assert_eq!(tab("backup", "create --overw"), "--overwrite\n");
}
