//! The files that an edit leaves alone, and names.

use std::fs;
use std::process::Command;

use crate::repoint::REPOINT;

fn app(name: &str) -> String {
    format!(
        "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: {name}, namespace: argocd}}\nspec:\n  \
         source: {{repoURL: 'https://git.test/a.git', path: web, targetRevision: old}}\n"
    )
}

#[test]
fn ignored_files_other_worktrees_sops_files_and_links_are_named_and_not_edited() {
    let folder = tempfile::tempdir().unwrap();
    let (root, outside) = (folder.path().join("repo"), folder.path().join("outside.yaml"));
    let sealed = app("sealed") + "sops: {mac: 'ENC[AES256_GCM,data:a]', version: 3.9.0}\n";
    let kept = [("vendor/a.yaml", app("a")), ("other/b.yaml", app("b")), ("sealed.yaml", sealed)];
    let rest = [
        ("web.yaml", app("web")),
        (".gitignore", "vendor/\n".into()),
        ("other/.git", "gitdir: ../.git/worktrees/other\n".into()),
    ];
    for (name, text) in kept.iter().chain(&rest) {
        fs::create_dir_all(root.join(name).parent().unwrap()).unwrap();
        fs::write(root.join(name), text).unwrap();
    }
    fs::write(&outside, app("outside")).unwrap();
    std::os::unix::fs::symlink(&outside, root.join("link.yaml")).unwrap();
    assert!(Command::new("git").args(["init", "-q"]).current_dir(&root).status().unwrap().success());

    let output = REPOINT.offline("-f . --from old --to new --no-remote --yes").in_dir(&root).run();
    for name in ["vendor", "other", "sealed.yaml", "link.yaml"] {
        assert!(output.says(name), "{name}: {output}");
    }
    assert_eq!(fs::read_to_string(root.join("web.yaml")).unwrap(), app("web").replace("old", "new"), "{output}");
    assert_eq!(fs::read_to_string(&outside).unwrap(), app("outside"));
    for (name, text) in kept {
        assert_eq!(fs::read_to_string(root.join(name)).unwrap(), text);
    }
}
