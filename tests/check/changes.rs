//! What `--base` foresees, and what it leaves alone.

use serde_json::json;

use super::{
    CHART, Checkout, URL, app, app_with, cascading, claim, config_map, finds, ingress, is_clear, object, optioned,
    project, service, set, shows, tree, with,
};

/// A root, and below it a shop with a claim and a blog without.
fn estate() -> Checkout {
    let repo = Checkout::new();
    repo.put("root.yaml", app("root", "apps"))
        .put("apps/shop.yaml", cascading(app("shop", "shop")))
        .put("apps/blog.yaml", app("blog", "blog"));
    repo.put("shop/data.yaml", claim("data"))
        .put("shop/settings.yaml", config_map("settings"))
        .put("blog/pages.yaml", config_map("pages"));
    repo.commit();
    repo
}

#[test]
fn a_renamed_folder_deletes_a_sets_app_unless_the_base_protects_it() {
    let repo = Checkout::new();
    repo.put("set.yaml", set())
        .put("teams/shop/data.yaml", claim("data"))
        .put("teams/blog/a.yaml", config_map("a"))
        .commit();
    let rename = || repo.git("mv teams/shop teams/store").change();
    let report = shows(&rename(), &["would-delete-app Application/shop"]).assert_exit(1);
    assert_eq!(report.related("would-delete-app"), ["ApplicationSet/teams", "PersistentVolumeClaim/data"]);

    let under = |policy| with(set(), json!({"spec": {"syncPolicy": policy}}));
    repo.put("set.yaml", under(json!({"preserveResourcesOnDeletion": true})));
    finds(&repo.change(), &["would-delete-app Application/shop"]);
    repo.git("mv teams/store teams/shop").commit();
    finds(&rename(), &["would-orphan Application/shop", "would-prune Application/shop"]);
    repo.restore().put("set.yaml", under(json!({"applicationsSync": "create-update"}))).commit();
    finds(&rename(), &["would-leave-behind ApplicationSet/teams"]).assert_exit(0);
}

#[test]
fn a_prune_is_grave_only_for_data_and_protection_counts_from_the_base() {
    let repo = estate();
    finds(&repo.remove("shop/settings.yaml").change(), &["would-prune ConfigMap/settings"]).assert_exit(0);
    shows(&repo.restore().remove("shop/data.yaml").change(), &["would-prune PersistentVolumeClaim/data"])
        .assert_exit(1);
    let manual = app_with("shop", "shop", json!({"syncPolicy": null}));
    finds(&repo.put("apps/shop.yaml", manual.clone()).change(), &["would-prune PersistentVolumeClaim/data"]);

    repo.restore().put("shop/data.yaml", optioned(claim("data"), "Prune=false")).commit();
    is_clear(&repo.remove("shop/data.yaml").change());
    // It does not stop a cascade.
    let cascade = finds(&repo.restore().remove("apps/shop.yaml").change(), &["would-delete-app Application/shop"]);
    assert!(cascade.related("would-delete-app").contains(&"PersistentVolumeClaim/data".to_owned()));
    repo.restore().put("apps/shop.yaml", manual).commit();
    shows(&repo.remove("shop/settings.yaml").change(), &["would-leave-behind Application/shop"]).assert_exit(0);
}

#[test]
fn a_prune_is_grave_while_a_workload_of_any_app_needs_the_object() {
    let repo = estate();
    let job = |pod| {
        let template = json!({"spec": with(json!({"containers": [{"name": "a", "image": "a"}]}), pod)});
        let spec = json!({"schedule": "@daily", "jobTemplate": {"spec": {"template": template}}});
        json!({"apiVersion": "batch/v1", "kind": "CronJob", "metadata": {"name": "report", "namespace": "shop"}, "spec": spec})
    };
    let mounts =
        |optional| json!({"volumes": [{"name": "a", "configMap": {"name": "settings", "optional": optional}}]});
    let pruned = |file| finds(&repo.remove(file).change(), &["would-prune ConfigMap/settings"]);

    // The blog's app is not touched by the change.
    repo.put("blog/report.yaml", job(mounts(false))).commit();
    pruned("shop/settings.yaml").assert_exit(1).assert_says("still named by CronJob shop/report");
    repo.restore().put("blog/report.yaml", job(json!({})));
    pruned("shop/settings.yaml").assert_exit(0);
    repo.restore().put("blog/report.yaml", job(mounts(true))).commit();
    pruned("shop/settings.yaml").assert_exit(0);
    let elsewhere = with(job(mounts(false)), json!({"metadata": {"namespace": "blog"}}));
    repo.restore().put("blog/report.yaml", elsewhere).commit();
    pruned("shop/settings.yaml").assert_exit(0);

    let pod = json!({"serviceAccountName": "reporter", "volumes": [{"name": "a", "secret": {"secretName": "token"}}]});
    repo.restore().put("blog/report.yaml", job(pod)).put("shop/token.yaml", object("Secret", "token"));
    repo.put("shop/account.yaml", object("ServiceAccount", "reporter")).commit();
    finds(&repo.remove("shop/account.yaml").change(), &["would-prune ServiceAccount/reporter"]).assert_exit(1);
    finds(&repo.restore().remove("shop/token.yaml").change(), &["would-prune Secret/token"]).assert_exit(1);
    let generator = json!({"apiVersion": "external-secrets.io/v1", "kind": "ExternalSecret",
        "metadata": {"name": "from-vault"}, "spec": {"target": {"name": "token"}}});
    finds(&repo.put("shop/vault.yaml", generator).change(), &["would-prune Secret/token"]).assert_exit(0);
}

#[test]
fn a_values_file_that_may_be_missing_is_still_missed() {
    let repo = estate();
    let names = |files| {
        let helm = json!({"ignoreMissingValueFiles": true, "valueFiles": files});
        repo.put("apps/web.yaml", app_with("web", "chart", json!({"source": {"helm": helm}})))
    };
    repo.write("chart/Chart.yaml", "apiVersion: v2\nname: web\nversion: 1.0.0\n")
        .put("chart/templates/a.yaml", config_map("a"));
    names(json!(["values-prod.yaml", "values-local.yaml"])).write("chart/values-prod.yaml", "tag: 2").commit();
    let expected = ["values-unread Application/web"];

    shows(&names(json!(["values-prd.yaml", "values-local.yaml"])).change(), &expected).assert_exit(1);
    finds(&repo.restore().git("mv chart/values-prod.yaml chart/values-prod.yml").change(), &expected).assert_exit(1);
    finds(&repo.restore().remove("chart/values-prod.yaml").change(), &expected).assert_exit(0);
    repo.restore();
    is_clear(&names(json!(["values-prod.yaml", "values-local.yaml", "values-east.yaml"])).change());
    is_clear(&names(json!(["values-local.yaml"])).change());
}

#[test]
fn an_empty_or_failed_render_prunes_nothing() {
    let repo = estate();
    finds(&repo.remove("blog/pages.yaml").change(), &["path-missing Application/blog"]);
    shows(&repo.write("blog/README", "").change(), &["prune-all-refused Application/blog"]);
}

#[test]
fn what_an_app_leaves_is_orphaned_unless_another_takes_it_over() {
    let repo = estate();
    let west = json!({"destination": {"server": "https://west.example"}});
    shows(&repo.put("apps/blog.yaml", app_with("blog", "blog", west)).change(), &["would-orphan Application/blog"]);
    is_clear(
        &repo
            .put(
                "apps/blog.yaml",
                app_with("blog", "blog", json!({"destination": {"server": null, "name": "in-cluster"}})),
            )
            .change(),
    );
    repo.put("apps/blog.yaml", with(app("blog", "blog"), json!({"metadata": {"name": "journal"}})));
    finds(&repo.change(), &["would-prune Application/blog"]).assert_exit(0);
}

#[test]
fn an_object_that_moves_between_apps_or_is_forced_is_made_anew() {
    let repo = estate();
    repo.remove("shop/data.yaml")
        .put("blog/data.yaml", with(claim("data"), json!({"metadata": {"namespace": "shop"}})));
    let moved = finds(&repo.change(), &["would-prune PersistentVolumeClaim/data"]).assert_says("if shop syncs first");
    assert_eq!(moved.finding("would-prune")["confidence"], "likely");
    repo.restore().put("shop/data.yaml", optioned(claim("data"), "Force=true,Replace=true"));
    shows(&repo.change(), &["would-recreate PersistentVolumeClaim/data"]).assert_exit(1);
}

#[test]
fn a_namespace_takes_the_claims_of_an_untouched_apps_stateful_set() {
    let repo = estate();
    let database = |replicas| {
        let spec = json!({"replicas": replicas, "volumeClaimTemplates": [claim("disk")], "persistentVolumeClaimRetentionPolicy": {"whenScaled": "Delete"}});
        json!({"apiVersion": "apps/v1", "kind": "StatefulSet", "metadata": {"name": "db"}, "spec": spec})
    };
    repo.put("blog/namespace.yaml", object("Namespace", "shop")).put("shop/db.yaml", database(2)).commit();
    let lost =
        finds(&repo.remove("blog/namespace.yaml").change(), &["would-prune Namespace/shop"]).related("would-prune");
    assert!(
        ["data", "disk-db-0", "disk-db-1"].iter().all(|it| lost.contains(&format!("PersistentVolumeClaim/{it}"))),
        "{lost:?}"
    );
    finds(&repo.restore().put("shop/db.yaml", database(1)).change(), &["would-prune PersistentVolumeClaim/disk-db-1"]);
}

#[test]
fn an_immutable_field_is_edited() {
    let repo = estate();
    let edited = |spec| repo.put("shop/data.yaml", with(claim("data"), json!({"spec": spec}))).change();
    is_clear(&edited(json!({"volumeMode": "Filesystem", "resources": {"requests": {"storage": "3Gi"}}})));
    finds(
        &edited(json!({"resources": {"requests": {"storage": "900Mi"}}})),
        &["immutable-field PersistentVolumeClaim/data"],
    );
    let report =
        shows(&edited(json!({"accessModes": ["ReadWriteMany"]})), &["immutable-field PersistentVolumeClaim/data"]);
    assert_eq!(repo.line_of(&report, "immutable-field"), "shop/data.yaml: accessModes:");
}

#[test]
fn only_the_apps_that_depend_on_a_changed_file_are_rendered_wherever_that_lies() {
    let repo = estate();
    let optional = |name| format!("{}\n---\n{{{{ if .Values.keep }}}}{}{{{{ end }}}}", config_map(name), claim(name));
    let lent = json!([{"repoURL": URL, "path": "chart", "helm": {"valueFiles": ["$own/values/*.yaml"]}}, {"repoURL": URL, "ref": "own"}]);
    repo.put("apps/lent.yaml", app_with("lent", "", json!({"source": null, "sources": lent})));
    repo.write("chart/Chart.yaml", CHART)
        .write("chart/templates/a.yaml", &optional("lent"))
        .write("values/a.yaml", "a: b\nkeep: true\n");
    repo.put("apps/umbrella.yaml", app("umbrella", "umbrella")).write("library/Chart.yaml", CHART);
    repo.write("umbrella/Chart.yaml", "{apiVersion: v2, name: all, version: 1.0.0, dependencies: [{name: web, version: '*', repository: 'file://../library'}]}");
    repo.write("library/templates/a.yaml", &optional("library")).write("library/values.yaml", "keep: true");
    repo.put("apps/overlay.yaml", app("overlay", "overlay"))
        .write("overlay/kustomization.yaml", "resources: [../linked]")
        .link("linked", "base");
    repo.write("base/kustomization.yaml", "resources: [a.yaml, b.yaml]")
        .put("base/a.yaml", config_map("a"))
        .put("base/b.yaml", claim("base"))
        .commit();
    for (file, text, name, claim) in [
        ("values/a.yaml", "a: b\nkeep: false\n", "lent", "lent"),
        ("values/b.yaml", "keep: false", "lent", "lent"),
        ("library/values.yaml", "keep: false", "umbrella", "library"),
        ("base/kustomization.yaml", "resources: [a.yaml]", "overlay", "base"),
    ] {
        let report =
            finds(&repo.restore().write(file, text).change(), &[&format!("would-prune PersistentVolumeClaim/{claim}")]);
        let mut rendered = tree(&report);
        rendered.retain(|it| !it.ends_with("untouched") && it != "root rendered");
        assert_eq!(rendered, [format!("{name} rendered")], "{file}");
        assert_eq!(repo.line_of(&report, "would-prune"), format!("{file}: {}", text.lines().last().unwrap()));
    }
}

#[test]
fn a_new_fault_counts_though_its_other_half_is_untouched_and_an_old_one_does_not() {
    let repo = estate();
    repo.put("apps/broken.yaml", app("broken", "gone"))
        .put("project.yaml", project("retail", json!({"clusterResourceWhitelist": [{"group": "*", "kind": "*"}]})));
    repo.put("apps/shop.yaml", app_with("shop", "shop", json!({"project": "retail"})))
        .put("shop/namespace.yaml", object("Namespace", "shop"));
    repo.put("shop/ingress.yaml", ingress("shop.example", "web")).put("shop/service.yaml", service("web")).commit();
    is_clear(&repo.put("blog/more.yaml", config_map("more")).change());

    repo.put("blog/more.yaml", with(config_map("settings"), json!({"metadata": {"namespace": "shop"}})));
    finds(&repo.change(), &["shared-resource ConfigMap/settings"]);
    repo.restore().put("blog/ingress.yaml", ingress("shop.example", "blog")).put("blog/service.yaml", service("blog"));
    repo.change().json().assert_exit(1).finding("duplicate-route");
    finds(
        &repo.restore().put("project.yaml", project("retail", json!({}))).change(),
        &["project-denied Application/shop"],
    );
}

#[test]
fn an_unknown_counts_only_if_the_change_may_touch_it() {
    let repo = estate();
    repo.put("apps/shop.yaml", app_with("shop", "shop", json!({"source": {"plugin": {"name": "vault"}}}))).commit();
    is_clear(&repo.put("blog/more.yaml", config_map("more")).change()).assert_says("a plugin renders it");
    finds(&repo.remove("shop/data.yaml").change(), &[]).assert_exit(3);

    // Nothing shows which folders the apps of this chart read.
    repo.restore().write("chart/Chart.yaml", CHART).put("chart/templates/app.yaml", app("any", "{{ .Values.folder }}"));
    repo.put("other/data.yaml", claim("data")).commit();
    is_clear(&repo.write("README.md", "Shop.").change());
    finds(&repo.remove("other/data.yaml").change(), &[]).assert_exit(3).assert_says("other/data.yaml");
}

#[test]
fn a_root_that_is_edited_or_removed_is_taken_to_be_applied() {
    let repo = Checkout::new();
    repo.put("shop.yaml", cascading(app("shop", "shop")))
        .put("shop/data.yaml", claim("data"))
        .put("next/a.yaml", config_map("a"))
        .commit();
    is_clear(&repo.git("mv shop.yaml store.yaml").change());
    finds(&repo.restore().put("shop.yaml", app("shop", "next")).change(), &["would-prune PersistentVolumeClaim/data"]);
    let removed = finds(&repo.remove("shop.yaml").change(), &["would-delete-app Application/shop"]);
    assert_eq!(removed.finding("would-delete-app")["confidence"], "likely");
    repo.online("--base nowhere").run().assert_exit(2).assert_says("is no commit here");
}

#[test]
fn a_cluster_that_leaves_the_checkout_leaves_its_workload() {
    let repo = Checkout::new();
    let cluster = |name: &str| {
        let labels = json!({"argocd.argoproj.io/secret-type": "cluster", "fleet": "shops"});
        let data = json!({"name": name, "server": format!("https://{name}.example"), "config": "NEVER-PRINT"});
        with(object("Secret", name), json!({"metadata": {"labels": labels}, "stringData": data}))
    };
    let spec = app_with("shop", "shop", json!({"destination": {"server": "{{server}}"}}))["spec"].take();
    let generators = json!([{"clusters": {"selector": {"matchLabels": {"fleet": "shops"}}}}]);
    repo.put(
        "set.yaml",
        with(
            set(),
            json!({"spec": {"generators": generators, "template": {"metadata": {"name": "{{name}}"}, "spec": spec}}}),
        ),
    );
    repo.put("clusters.yaml", app("argocd", "clusters")).put("shop/data.yaml", claim("data"));
    repo.put("clusters/east.yaml", cluster("east")).put("clusters/west.yaml", cluster("west")).commit();
    repo.put("clusters/west.yaml", with(cluster("west"), json!({"metadata": {"labels": {"fleet": "blogs"}}})));
    finds(&repo.change(), &["would-delete-app Application/west"]).assert_never_says("NEVER-PRINT");
    let gone = repo.remove("clusters/west.yaml").change();
    finds(&gone, &["would-orphan Application/west", "would-prune Application/west", "would-prune Secret/west"]);
}

#[test]
fn a_custom_resource_may_hold_data_unless_it_is_known_to_be_settings() {
    for (group, exit) in [("db.example.com", 1), ("monitoring.coreos.com", 0)] {
        let repo = estate();
        repo.put(
            "shop/own.yaml",
            json!({"apiVersion": format!("{group}/v1"), "kind": "Thing", "metadata": {"name": "own"}}),
        )
        .commit();
        finds(&repo.remove("shop/own.yaml").change(), &["would-prune Thing/own"]).assert_exit(exit);
    }
}

#[test]
fn a_misspelt_child_blocks_its_parent_and_is_not_deleted() {
    let misspelt = with(cascading(app("shop", "shop")), json!({"kind": "application"}));
    finds(&estate().put("apps/shop.yaml", misspelt).change(), &["manifest-invalid Application/root"]);
}

#[test]
fn a_new_role_or_another_spelling_of_a_size_fails_no_sync() {
    let stateful = |size: &str| {
        let template = json!({"metadata": {"name": "data"}, "spec": {"resources": {"requests": {"storage": size}}}});
        json!({"apiVersion": "apps/v1", "kind": "StatefulSet", "metadata": {"name": "db"}, "spec": {"volumeClaimTemplates": [template]}})
    };
    let binding = |role: &str| json!({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "RoleBinding", "metadata": {"name": "b"}, "roleRef": {"name": role}});
    let repo = estate();
    repo.put("shop/db.yaml", stateful("1Gi")).put("shop/binding.yaml", binding("view")).commit();
    is_clear(&repo.put("shop/db.yaml", stateful("1024Mi")).put("shop/binding.yaml", binding("edit")).change());
    finds(&repo.put("shop/db.yaml", stateful("2Gi")).change(), &["immutable-field StatefulSet/db"])
        .assert_says("--cascade=orphan");
}
