//! With no cluster.

use crate::adopt::ADOPT;
use crate::adopt::site::codes;

const EXAMPLE: &str = "examples/adopt-plain-manifests.json";

#[test]
fn the_example_capture_replays() {
    let report = ADOPT.offline(["-f", EXAMPLE]).json().assert_exit(1);
    let expected = [
        "field-manager-conflict",
        "helm-ownership-missing",
        "immutable-field-differs",
        "left-unowned",
        "settings-overwritten",
    ];
    assert_eq!(codes(&report), expected);
}

#[test]
fn a_capture_is_never_applied() {
    ADOPT.offline(["-f", EXAMPLE, "--yes"]).run().assert_exit(1).assert_says("Nothing was changed.");
}

#[test]
fn bad_usage_is_named_before_any_cluster_is_needed() {
    for (arguments, complaint) in [
        ("", "--release NAME"),
        ("--release argocd/argocd", "give its namespace with -n"),
        ("--release a --exclude argocd-cm", "expected KIND/NAME"),
        ("--release a -f absent.yaml", "absent.yaml"),
    ] {
        ADOPT.offline(arguments).run().assert_exit(2).assert_says(complaint);
    }
}
