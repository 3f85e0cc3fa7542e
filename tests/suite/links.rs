//! `--install-links`.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::suite::shell::{Shell, plugins};

#[test]
fn links_can_be_made_again_and_touch_nothing_of_anyone_elses() {
    let shell = Shell::installed();
    let folder = shell.home().join(".local/bin");
    fs::create_dir_all(&folder).unwrap();
    let (foreign, occupied) = (folder.join("kubectl-argo_rollouts"), folder.join("argocd-backup"));
    fs::write(&foreign, "#!/bin/sh\necho Usage\n").unwrap();
    fs::set_permissions(&foreign, fs::Permissions::from_mode(0o755)).unwrap();
    fs::write(&occupied, "my own script").unwrap();

    shell
        .run("kubectl argo-explain --install-links")
        .assert_exit(1)
        .assert_says("argocd-backup, which is something else");
    assert_eq!(fs::read_to_string(&occupied).unwrap(), "my own script");

    fs::remove_file(&occupied).unwrap();
    shell.run("kubectl argo-explain --install-links").assert_exit(0).assert_never_says("rollouts");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2 * plugins().len() + 1);
}

#[test]
fn a_folder_off_the_path_is_pointed_out_and_a_dry_run_makes_none() {
    let shell = Shell::installed();
    shell.run("kubectl argo-unstick --install-links links --dry-run").assert_exit(2);
    assert!(!shell.home().join("links").exists());
    shell.run("kubectl argo-unstick --install-links links").assert_exit(0).assert_says("not on PATH");
}
