//! Judging a file, with no cluster. The samples were written by version 1 of the format, and must always be read.

use std::fs;

use crate::backup::{BACKUP, discreet};

const NATIVE: &str = "examples/backup-small.backup";
const FOR_IMPORT: &str = "tests/backup/fixtures/v1-argocd.yaml";
const ENCRYPTED: &str = "tests/backup/fixtures/v1.backup.age";
/// A throwaway key, kept only to prove that `ENCRYPTED` still opens.
const IDENTITY: &str = "tests/backup/fixtures/test-identity.txt";
/// What `argocd admin export` 3.4.3 made of the same install.
const EXPORT: &str = "tests/backup/fixtures/export.yaml";

fn verify(content: impl Into<Vec<u8>>) -> argo_testkit::Run {
    BACKUP.offline(["verify", "-", "--identity", IDENTITY]).stdin(content)
}

#[test]
fn every_sample_is_intact() {
    for sample in [NATIVE, FOR_IMPORT, ENCRYPTED] {
        let report = discreet(verify(fs::read(sample).unwrap()).json()).assert_exit(0);
        assert_eq!(report.findings(), ["object-left-out Secret/neighbour"], "{sample}");
        assert_eq!(report.json()["backup"]["objects"], 17, "{sample}");
    }
    BACKUP.offline(["verify", NATIVE]).run().assert_says("The file is intact").assert_says("2 Applications");
}

#[test]
fn an_export_is_told_what_it_lacks() {
    let report = discreet(BACKUP.offline(["verify", EXPORT]).json()).assert_exit(1);
    let expected = [
        "backup-reference-missing Secret/forge",
        "backup-reference-missing Secret/sso",
        "pending-operation Application/web",
    ];
    assert_eq!(report.findings(), expected);
    assert_eq!(report.json()["skipped"][0]["check"], "whether it is whole");
}

#[test]
fn an_app_needs_its_project_and_its_cluster() {
    let app = |name: &str, project: &str, destination: &str| {
        format!(
            "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: {name}}}\n\
             spec: {{project: '{project}', destination: {destination}}}\n---\n"
        )
    };
    let export = [
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: argocd-cm}\n---\n",
        "apiVersion: v1\nkind: Secret\nmetadata: {name: c, labels: {argocd.argoproj.io/secret-type: cluster}}\n\
         stringData: {name: edge, server: 'https://edge.test/'}\n---\n",
        "apiVersion: argoproj.io/v1alpha1\nkind: AppProject\nmetadata: {name: default}\n---\n",
        &app("by-name", "", "{name: edge}"),
        &app("by-address", "default", "{server: 'https://edge.test'}"),
        &app("local", "default", "{name: in-cluster}"),
    ]
    .concat();
    assert!(verify(export.clone()).json().assert_exit(0).findings().is_empty());

    let lost = export + &app("lost", "gone", "{server: 'https://me:hunter@far.test'}");
    let expected = ["backup-reference-missing AppProject/gone", "backup-reference-missing Application/lost"];
    assert_eq!(discreet(verify(lost).json()).assert_exit(1).findings(), expected);
}

#[test]
fn damage_is_named() {
    let read = |sample| fs::read(sample).unwrap();
    let half = |sample| read(sample)[..read(sample).len() / 2].to_vec();
    let edited = |sample| fs::read_to_string(sample).unwrap().replace("team-*", "team-?").into_bytes();
    let mut flipped = read(ENCRYPTED);
    flipped[2000] ^= 1;
    let export = fs::read_to_string(EXPORT).unwrap();
    let before_projects = export.split_once("apiVersion: argoproj.io").unwrap().0;
    for (content, code) in [
        (half(NATIVE), "backup-truncated"),
        (half(FOR_IMPORT), "backup-truncated"),
        (half(EXPORT), "backup-truncated"),
        (before_projects.into(), "backup-truncated"),
        (half(ENCRYPTED), "backup-altered"),
        (edited(NATIVE), "backup-altered"),
        (edited(FOR_IMPORT), "backup-altered"),
        (flipped, "backup-altered"),
        (Vec::new(), "backup-empty"),
        ("---\n".into(), "backup-empty"),
        (export.split_once("\n---\n").unwrap().1.into(), "backup-empty"),
    ] {
        let report = discreet(verify(content.clone()).json()).assert_exit(1);
        assert_eq!(report.findings(), [format!("{code} File/<stdin>")]);
        // There is no cluster here, so reaching for one would be exit 2.
        let restore = format!("restore - --identity {IDENTITY} --yes --fail-on never --ignore {code}");
        BACKUP.offline(restore).stdin(content).run().assert_exit(1);
    }
}

#[test]
fn what_is_no_backup_is_an_error() {
    let export = fs::read_to_string(EXPORT).unwrap();
    for (content, reason) in [
        ("password: hunter\n".to_owned(), "neither a backup nor"),
        ("adminPasswordHash: hunter\nserverSignature: hunter\n---\n[]\n---\n".to_owned(), "Argo CD 0.12 or older"),
        (fs::read_to_string(NATIVE).unwrap().replace(r#""version":1"#, r#""version":2"#), "upgrade kubectl-argo"),
        (format!("{export}apiVersion: v1\nkind: Pod\nmetadata: {{name: a}}\n---\n"), "no part of Argo CD's state"),
        (format!("{export}apiVersion: v1\nkind: Secret\nmetadata: {{name: a/b}}\n---\n"), "no object can have"),
        (format!("{export}{export}"), "two objects"),
    ] {
        discreet(verify(content).run()).assert_exit(2).assert_says(reason);
    }
}

#[test]
fn mistakes_on_the_command_line_are_explained() {
    for (args, reason) in [
        (format!("verify {ENCRYPTED}"), "pass the private key with --identity"),
        (format!("verify {ENCRYPTED} --identity {NATIVE}"), "not a file of age private keys"),
        (format!("verify -f {NATIVE} {NATIVE}"), "takes neither -f nor --capture"),
        ("verify absent.backup".to_owned(), "absent.backup: cannot be read"),
        (format!("create {NATIVE}"), "--overwrite"),
        ("create - --recipient AGE-SECRET-KEY-hunter".to_owned(), "not an age public key"),
        ("create - --recipients-file /dev/null".to_owned(), "holds no recipient"),
        ("create - --passphrase".to_owned(), "--passphrase-file"),
        (String::new(), "create, verify, diff or restore"),
    ] {
        discreet(BACKUP.offline(args).run()).assert_exit(2).assert_says(reason);
    }
    BACKUP.offline("create -").terminal().finish().assert_exit(2).assert_says("not written to a terminal");
}
