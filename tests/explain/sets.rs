//! ApplicationSets: the rules on saved objects, and the generators against the real controller.
//!
//! `SET_SEEDS=FROM..TO` runs other seeds than the usual ones.

use std::collections::BTreeSet;

use argo_testkit::{Lab, await_some};
use fastrand::Rng;
use serde_json::{Value, json};

use super::EXPLAIN;

#[test]
fn a_survey_gives_each_faulty_set_one_finding_and_the_sound_one_none() {
    let run = EXPLAIN.offline("-f examples/explain-sets.yaml");
    let expected = [
        "app-name-duplicate ApplicationSet/twice",
        "app-name-invalid ApplicationSet/capitals",
        "app-owned-elsewhere ApplicationSet/copy",
        "generator-empty ApplicationSet/empty",
        "generator-failed ApplicationSet/numeric",
        "no-longer-generated Application/old-west",
        "placeholder-unresolved ApplicationSet/dialect",
        "protection-ineffective ApplicationSet/exposed",
        "rollout-ignored ApplicationSet/unrolled",
        "rollout-skips-app ApplicationSet/skipping",
        "template-failed ApplicationSet/strict",
        "update-withheld ApplicationSet/frozen",
    ];
    assert_eq!(run.json().findings(), expected);
    run.args("--set sound").run().assert_exit(0).assert_says("The set sound generates 2 apps");
}

/// A generator, and the parameters that it gives, as both dialects spell them.
fn generator(rng: &mut Rng, repo: &str, depth: u8) -> (Value, Vec<[&'static str; 2]>) {
    let git = |key: &str, patterns: Value| json!({"git": {"repoURL": repo, "revision": "main", key: patterns}});
    let path = ["path.basenameNormalized"; 2];
    let (mut made, keys) = match rng.u8(..if depth == 0 { 6 } else { 4 }) {
        0 => {
            let elements =
                ["east", "west", "north"].map(|it| json!({"region": it, "tier": rng.choice(["gold", "tin"])}));
            (json!({"list": {"elements": elements[..rng.usize(..=3)]}}), vec![["region"; 2], ["tier"; 2]])
        }
        1 => {
            let pattern = rng.choice(["teams/*", "teams/*/*", "*", "teams/**", "teams/[ab]*", "*/b*"]);
            let mut patterns = vec![json!({"path": pattern})];
            patterns.extend(rng.bool().then(|| json!({"path": "teams/b*", "exclude": true})));
            (git("directories", patterns.into()), vec![path, ["path[0]", "path.segments | first"]])
        }
        2 => {
            let pattern =
                rng.choice(["teams/*/config.yaml", "**/config.yaml", "teams/*.json", "teams/bakers/*", "*.yaml"]);
            (git("files", json!([{"path": pattern}])), vec![path, ["tier"; 2], ["site.zone"; 2]])
        }
        3 => (
            json!({"clusters": {"selector": {"matchLabels": {"sets-test": rng.choice(["a", "b", "c"])}}, "values": {"ring": "one"}}}),
            vec![["nameNormalized"; 2], ["values.ring"; 2]],
        ),
        4 => {
            let [(first, keys), (second, more)] = [(); 2].map(|()| generator(rng, repo, 1));
            (json!({"matrix": {"generators": [first, second]}}), [keys, more].concat())
        }
        _ => {
            let (first, keys) = generator(rng, repo, 1);
            let amendment = json!({"list": {"elements": [{"tier": "gold", "region": "south"}, {"tier": "lead", "region": "pole"}]}});
            (json!({"merge": {"mergeKeys": [rng.choice(["tier", "region"])], "generators": [first, amendment]}}), keys)
        }
    };
    if rng.u8(..4) == 0 {
        made["selector"] =
            json!({"matchExpressions": [{"key": "tier", "operator": rng.choice(["In", "NotIn"]), "values": ["gold"]}]});
    }
    (made, keys)
}

fn set(seed: u64, repo: &str) -> Value {
    let rng = &mut Rng::with_seed(seed);
    let ((generator, mut keys), is_go) = (generator(rng, repo, 0), rng.bool());
    keys.extend((rng.u8(..8) == 0).then_some(["absent"; 2]));
    let tags = keys.iter().map(|[flat, go]| if is_go { format!("{{{{ .{go} }}}}") } else { format!("{{{{{flat}}}}}") });
    let name = format!("seed-{seed}-{}", tags.collect::<Vec<_>>().join("-"));
    let spec = json!({"project": "default", "source": {"repoURL": repo, "path": "none"}, "destination": {"name": "in-cluster"}});
    let metadata = json!({"name": name, "annotations": {"argocd.argoproj.io/skip-reconcile": "true"}});
    json!({
        "apiVersion": "argoproj.io/v1alpha1", "kind": "ApplicationSet", "metadata": {"name": format!("seed-{seed}"), "namespace": "argocd"},
        "spec": {
            "goTemplate": is_go, "goTemplateOptions": Vec::from_iter(rng.bool().then_some("missingkey=error")),
            "generators": [generator], "template": {"metadata": metadata, "spec": spec},
        },
    })
}

#[test]
fn the_controller_makes_the_apps_that_are_foreseen_and_fails_where_that_is() {
    let seeds = std::env::var("SET_SEEDS").unwrap_or_else(|_| "0..40".to_owned());
    let (from, to) =
        seeds.split_once("..").map(|(from, to)| (from.parse::<u64>().unwrap(), to.parse().unwrap())).unwrap();
    let lab = Lab::own();
    let repo = lab.repo("inputs");
    repo.put("teams/apples/config.yaml", "tier: gold\nsite: {zone: a}")
        .put("teams/bakers/config.yaml", "tier: tin\nsite: {zone: b}");
    repo.put("teams/bakers/Night_Shift/config.yaml", "tier: iron")
        .put("teams/.hidden/note", "")
        .put("docs/books/note", "");
    repo.put("teams/all.json", r#"[{"tier": "gold", "site": {"zone": "c"}}, {"tier": "tin", "site": {"zone": "d"}}]"#)
        .push("main");
    for (number, (name, label)) in [("Edge_1", "a"), ("edge-2", "a"), ("core", "b")].into_iter().enumerate() {
        let labels = json!({"argocd.argoproj.io/secret-type": "cluster", "sets-test": label});
        let data = json!({"name": name, "server": format!("https://127.0.0.1:{}", number + 1), "config": "{}"});
        lab.apply(json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": format!("c{number}"), "namespace": "argocd", "labels": labels}, "stringData": data}));
    }
    lab.apply(json!({"apiVersion": "v1", "kind": "List", "items": Vec::from_iter((from..to).map(|seed| set(seed, repo.url())))}));
    lab.with_sets();
    let (mut disagreements, mut sound) = (Vec::new(), 0);
    for seed in from..to {
        let name = format!("seed-{seed}");
        let has_failed = await_some(&format!("{name} to be reconciled"), || {
            let conditions = lab.get("argocd", &format!("applicationset/{name}"))["status"]["conditions"].clone();
            conditions.as_array()?.iter().find(|it| it["type"] == "ErrorOccurred").map(|it| it["status"] == "True")
        });
        let report = EXPLAIN.on(&lab, ["--set", &name, "--ignore", "reconcile-skipped,generator-empty"]).json();
        let generated = report.json()["generated"].as_array().cloned().unwrap_or_default();
        let names = |is_meant: fn(&Value) -> bool| {
            BTreeSet::from_iter(generated.iter().filter(|it| is_meant(it)).map(|it| it["name"].to_string()))
        };
        // A failure that is only quoted from the controller was not foreseen.
        let is_foreseen =
            !report.findings().is_empty() && !report.says("Argo CD says") && !report.says("has not caught up");
        let agrees = if has_failed {
            is_foreseen
        } else {
            report.code == 0 && names(|it| it["input"].is_string()) == names(|it| it["exists"] == true)
        };
        sound += usize::from(!has_failed && !generated.is_empty());
        disagreements.extend((!agrees).then(|| format!("{}\n{report}", set(seed, repo.url())["spec"])));
    }
    assert!(disagreements.is_empty(), "{}", disagreements.join("\n\n"));
    assert!(sound > 0, "no set made an app");
}

#[test]
fn a_file_that_a_pattern_nearly_takes_is_named() {
    let lab = Lab::shared();
    let repo = lab.repo("near-tenants");
    repo.put("tenants/acme/config.json", "{}").put("tenants/acme/config.yaml", "a: b");
    repo.put("tenants/beta/config.yaml", "a: b")
        .put("tenants/core/notes.json", "{}")
        .put("other/config.yaml", "a: b")
        .push("main");
    let set = |patterns: &[&str]| {
        let files = Vec::from_iter(
            patterns.iter().map(|it| json!({"path": it.trim_start_matches('!'), "exclude": it.starts_with('!')})),
        );
        let template = repo.app("near-{{path.basename}}", "{{path}}", json!({"spec": {"syncPolicy": null}}));
        let key = if patterns[0].ends_with('*') { "directories" } else { "files" };
        let spec = json!({"generators": [{"git": {"repoURL": repo.url(), "revision": "main", key: files}}],
            "template": {"metadata": {"name": template["metadata"]["name"]}, "spec": template["spec"]}});
        let set = json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "ApplicationSet",
            "metadata": {"name": "near-tenants", "namespace": "argocd"}, "spec": spec});
        EXPLAIN.on(lab, "--set near-tenants -f -").stdin(set.to_string()).run()
    };
    crate::codes::assert_block("explain", "generator-near-miss", &set(&["tenants/*/config.json"]));
    set(&["tenants/*/config.json", "tenants/beta/config.yaml"]).assert_never_says("generator-near-miss");
    set(&["tenants/*", "!tenants/b*"]).assert_says("The pattern tenants/b* excludes tenants/beta.");
}
