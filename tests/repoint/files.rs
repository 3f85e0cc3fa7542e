//! Editing a checkout. The edit itself has property tests in the plugin's crate.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use argo_testkit::Run;
use tempfile::TempDir;

use crate::repoint::REPOINT;

const APP: &str = "\u{feff}# Tracks the release.\r\napiVersion: argoproj.io/v1alpha1\r\nkind: Application\r\n\
    metadata: {name: web, labels: {team: shop}}\r\nspec:\r\n  source: {repoURL: 'https://me:NEVER-PRINT@git.example/a', \
    targetRevision: old, helm: {valuesObject: {password: NEVER-PRINT, revision: old}}}\r\n";

struct Checkout(TempDir);

impl Checkout {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = TempDir::new().unwrap();
        for (path, text) in files {
            let path = folder.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        Self(folder)
    }

    fn read(&self, path: &str) -> String {
        fs::read_to_string(self.0.path().join(path)).unwrap()
    }

    fn edit(&self, arguments: &str) -> Run {
        REPOINT.offline("-f . --no-remote --from old").args(arguments).in_dir(self.0.path())
    }
}

#[test]
fn only_the_value_changes_and_undo_restores_every_byte() {
    let checkout = Checkout::with(&[("apps/web.yaml", APP)]);
    let file = checkout.0.path().join("apps/web.yaml");
    fs::set_permissions(&file, Permissions::from_mode(0o750)).unwrap();

    let edited = checkout.edit("--to 1.10 --yes").json().assert_exit(0).assert_never_says("NEVER-PRINT");
    assert_eq!(edited.findings(), ["revision-passed-down Application/web", "will-repoint Application/web"]);
    assert_eq!(checkout.read("apps/web.yaml"), APP.replace("targetRevision: old", "targetRevision: \"1.10\""));
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o750);
    assert!(!fs::read_to_string(edited.journal()).unwrap().contains("NEVER-PRINT"));

    REPOINT.offline(["--undo", &edited.journal(), "--yes"]).run().assert_exit(0);
    assert_eq!(checkout.read("apps/web.yaml"), APP);
}

#[test]
fn the_diff_comes_first_and_nothing_changes_without_consent() {
    let checkout = Checkout::with(&[("web.yaml", APP)]);
    checkout.edit("--to main --yes --dry-run").run().assert_exit(0).assert_says("6 + … targetRevision: main");
    checkout.edit("--to main").run().assert_exit(1).assert_says("Nothing was changed");
    assert_eq!(checkout.read("web.yaml"), APP);

    checkout
        .edit("--to main --include-values")
        .terminal()
        .expect("+ … revision: main")
        .expect("[y/N]")
        .send("y\n")
        .finish()
        .assert_exit(0);
    assert_eq!(checkout.read("web.yaml"), APP.replace(": old", ": main"));
    checkout.edit("--to main --yes").run().assert_exit(0).assert_says("No file names `old`");
}

#[test]
fn every_file_that_mentions_the_revision_and_stays_is_named() {
    let template = format!("{{{{- if .Values.on }}}}\n{APP}{{{{- end }}}}\n");
    let files = [
        ("README.md", "Merge old first."),
        ("chart/templates/web.yaml", template.as_str()),
        ("chart/values.yaml", "targetRevision: old\n"),
        ("unrelated.yaml", "colour: gold\n"),
        (".git/HEAD", "ref: refs/heads/old\n"),
    ];
    let (checkout, outside) = (Checkout::with(&files), Checkout::with(&[("web.yaml", APP)]));
    symlink(outside.0.path().join("web.yaml"), checkout.0.path().join("link.yaml")).unwrap();
    let utf16: Vec<u8> = format!("\u{feff}{APP}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    fs::write(checkout.0.path().join("utf16.yaml"), utf16).unwrap();

    let report = checkout.edit("--to main --yes").json().assert_exit(1);
    let named = ["README.md", "chart/templates/web.yaml", "chart/values.yaml", "link.yaml", "utf16.yaml"];
    assert_eq!(report.findings(), named.map(|file| format!("file-not-changed File/{file}")));
    report.assert_says("not valid YAML").assert_says("not UTF-8").assert_says("symbolic link");
    files.iter().for_each(|(path, text)| assert_eq!(checkout.read(path), *text));
    assert_eq!(outside.read("web.yaml"), APP);
}

#[test]
fn names_labels_projects_and_repositories_narrow_an_edit() {
    let other = APP
        .replace("web", "db")
        .replace("shop", "data")
        .replace("/a'", "/b'")
        .replace("spec:", "spec:\r\n  project: data");
    for narrowing in ["web", "-l team=shop", "--project default", "--repo git@git.example:a.git"] {
        let checkout = Checkout::with(&[("web.yaml", APP), ("db.yaml", &other)]);
        checkout.edit("--to main --yes").args(narrowing).run().assert_exit(0).assert_says("db.yaml mentions `old`");
        assert!(
            checkout.read("web.yaml").contains("targetRevision: main") && checkout.read("db.yaml") == other,
            "{narrowing}"
        );
    }
}

#[test]
fn an_alias_outside_the_revisions_is_pointed_out() {
    let text = APP.replace("targetRevision: old", "targetRevision: &r old").replace("revision: old", "tag: *r");
    let report = Checkout::with(&[("web.yaml", &text)]).edit("--to main --dry-run").json().assert_exit(1);
    assert_eq!(report.finding("alias-follows")["evidence"][0], "Line 6: spec.source.helm.valuesObject.tag of web.");
}

#[test]
fn bad_usage_names_its_cause() {
    for (arguments, cause) in [
        ("--from old", "--to <NEW>"),
        ("--from old --to old", "the same revision"),
        ("--from old --to ''", "expected a branch"),
        ("--from '{{rev}}' --to main", "never overwritten"),
        ("--yes", "an audit changes nothing"),
        ("-f - --from old --to main", "standard input cannot be edited"),
        ("-f nowhere --from old --to main", "cannot read nowhere"),
        (
            "nobody -f examples/repoint-deleted-branch.yaml --no-remote --from old --to main",
            "no Application or ApplicationSet nobody",
        ),
    ] {
        REPOINT.offline(arguments).run().assert_exit(2).assert_says(cause);
    }
}

#[test]
fn a_project_that_permits_the_new_repository_may_still_name_the_old() {
    let project = "apiVersion: argoproj.io/v1alpha1\nkind: AppProject\nmetadata: {name: default}\nspec:\n  \
        sourceRepos: ['https://git.example/a', 'https://new.example/a']\n";
    let checkout = Checkout::with(&[("web.yaml", &APP.replace("me:NEVER-PRINT@", "")), ("project.yaml", project)]);
    let arguments = "-f . --no-remote --from-repo https://git.example/a --to-repo https://new.example/a --yes";
    REPOINT.offline(arguments).in_dir(checkout.0.path()).run().assert_exit(0).assert_says("the project permits both");
    assert_eq!(checkout.read("project.yaml"), project);
}
