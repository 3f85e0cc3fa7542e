//! Each fault of a whole checkout, beside a healthy look-alike, and the line that it points to.

use serde_json::json;

use super::{
    CHART, Checkout, URL, app, app_with, config_map, finds, ingress, is_clear, object, optioned, project, service, set,
    shows, with,
};

fn shop() -> Checkout {
    let repo = Checkout::new();
    repo.put("apps/shop.yaml", app("shop", "shop")).put("shop/settings.yaml", config_map("settings"));
    is_clear(&repo.check());
    repo
}

#[test]
fn a_folder_or_a_values_file_is_missing() {
    let repo = shop();
    repo.put("apps/shop.yaml", app("shop", "shops"));
    let report = shows(&repo.check(), &["path-missing Application/shop"]).assert_exit(1);
    assert_eq!(repo.line_of(&report, "path-missing"), "apps/shop.yaml: path: shops");

    let helm = |ignores| json!({"source": {"helm": {"valueFiles": ["prod.yaml"], "ignoreMissingValueFiles": ignores}}});
    repo.write("chart/Chart.yaml", CHART).put("apps/shop.yaml", app_with("shop", "chart", helm(true)));
    is_clear(&repo.check());
    // Argo CD never gets a file that Git ignores.
    repo.put("apps/shop.yaml", app_with("shop", "chart", helm(false)))
        .write("chart/prod.yaml", "")
        .write(".gitignore", "prod.yaml");
    let report = finds(&repo.check(), &["path-missing Application/shop"]);
    assert_eq!(repo.line_of(&report, "path-missing"), "apps/shop.yaml: - prod.yaml");
}

#[test]
fn each_renderer_fails_with_its_own_reason_and_line() {
    let repo = shop();
    repo.write("shop/values.yaml", "replicas: 2").write("shop/notes.yaml", "{{ not: [yaml");
    is_clear(&repo.check());
    repo.write("shop/bad.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n b: c\n");
    let report = shows(&repo.check(), &["render-failed Application/shop"]);
    assert_eq!(repo.line_of(&report, "render-failed"), "shop/bad.yaml: b: c");

    repo.write("shop/kustomization.yaml", "resources:\n- settings.yaml\n- ../gone\n");
    let report =
        finds(&repo.check(), &["render-failed Application/shop"]).assert_says("names gone, which does not exist");
    assert_eq!(repo.line_of(&report, "render-failed"), "shop/kustomization.yaml: - ../gone");

    repo.remove("shop/kustomization.yaml")
        .write("shop/Chart.yaml", CHART)
        .write("shop/templates/a.yaml", "# a\nb: {{ .Values.c.d }}\n");
    let report = finds(&repo.check(), &["render-failed Application/shop"]).assert_says("nil pointer");
    assert_eq!(repo.line_of(&report, "render-failed"), "shop/templates/a.yaml: b: {{ .Values.c.d }}");
}

#[test]
fn kustomize_gets_only_the_options_that_a_deployed_argocd_cm_gives() {
    let repo = shop();
    repo.put("common.yaml", config_map("common")).write("shop/kustomization.yaml", "resources: [../common.yaml]");
    is_clear(&repo.check());
    repo.put("apps/argocd.yaml", app("argocd", "argocd")).put("argocd/cm.yaml", config_map("argocd-cm"));
    finds(&repo.check(), &["render-failed Application/shop"]).assert_says("LoadRestrictionsNone");
    let options = json!({"data": {"kustomize.buildOptions": "--load-restrictor LoadRestrictionsNone"}});
    is_clear(&repo.put("argocd/cm.yaml", with(config_map("argocd-cm"), options)).check());
}

#[test]
fn directory_hides_a_kustomization() {
    let repo = shop();
    let reading = |directory| app_with("shop", "shop", json!({"source": {"directory": directory}}));
    repo.write("shop/kustomization.yaml", "resources: [settings.yaml]");
    is_clear(&repo.put("apps/shop.yaml", reading(json!({"recurse": false}))).check());
    is_clear(&repo.put("apps/shop.yaml", reading(json!({"exclude": "kustomization.yaml"}))).check());
    shows(
        &repo.put("apps/shop.yaml", reading(json!({"recurse": true}))).check(),
        &["renderer-overridden Application/shop"],
    );
}

#[test]
fn a_field_is_misplaced_or_malformed() {
    let repo = shop();
    repo.put("apps/shop.yaml", app_with("shop", "shop", json!({"syncPolicy": {"selfHeal": true}})));
    let report = shows(&repo.check(), &["field-unknown Application/shop"]);
    assert_eq!(repo.line_of(&report, "field-unknown"), "apps/shop.yaml: selfHeal: true");

    repo.put("apps/shop.yaml", app_with("shop", "shop", json!({"syncPolicy": {"syncOptions": "Prune=false"}})));
    shows(&repo.check(), &["manifest-invalid Application/shop"]);
    repo.write("apps/shop.yaml", "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: [\n");
    finds(&repo.check(), &["manifest-invalid Application/apps/shop.yaml"]);
}

#[test]
fn a_root_with_a_misspelt_kind_is_not_passed_over() {
    let repo = shop();
    for kind in ["application", "Aplication"] {
        repo.put("other.yaml", with(app("other", "shop"), json!({"kind": kind})));
        finds(&repo.check(), &["manifest-invalid Application/other.yaml"]).assert_says("Application may be meant");
    }
    is_clear(&repo.put("other.yaml", with(app("other", "shop"), json!({"kind": "Rollout"}))).check());
}

#[test]
fn the_controller_in_the_checkout_says_which_namespaces_are_watched() {
    let repo = shop();
    let controller = |watched| {
        let name = "argocd-application-controller";
        let labels = json!({"app.kubernetes.io/name": name, "app.kubernetes.io/part-of": "argocd"});
        let container =
            json!({"name": name, "image": "argocd:v3.4.3", "args": [name, "--application-namespaces", watched]});
        json!({"apiVersion": "apps/v1", "kind": "StatefulSet", "metadata": {"name": name, "labels": labels},
            "spec": {"template": {"spec": {"containers": [container]}}}})
    };
    repo.put("apps/argocd.yaml", app_with("argocd", "install", json!({"destination": {"namespace": "argocd"}})));
    repo.put("apps/shop.yaml", with(app("shop", "shop"), json!({"metadata": {"namespace": "orchard"}})));
    finds(
        &repo.put("install/controller.yaml", controller("team-*")).check(),
        &["namespace-not-watched Application/shop"],
    );
    repo.put("install/controller.yaml", controller("orch*")).check().run().assert_never_says("namespace-not-watched");
}

#[test]
fn a_sync_option_is_misspelt() {
    let repo = shop();
    let options = |options| app_with("shop", "shop", json!({"syncPolicy": {"syncOptions": options}}));
    is_clear(&repo.put("apps/shop.yaml", options(json!(["Prune=true", "CreateNamespace=false"]))).check());
    repo.put("shop/settings.yaml", optioned(config_map("settings"), "Replace=true, Prune=False"));
    let report = shows(&repo.check(), &["option-ineffective ConfigMap/settings"]).assert_exit(1);
    assert!(repo.line_of(&report, "option-ineffective").ends_with("Prune=False"));
}

#[test]
fn a_destination_cannot_work() {
    let repo = shop();
    let to =
        |destination| repo.put("apps/shop.yaml", app_with("shop", "shop", json!({"destination": destination}))).check();
    is_clear(&to(json!({"server": null, "name": "west"})));
    is_clear(&to(json!({"server": "https://west.example"})));
    shows(&to(json!({"server": "west"})), &["cluster-not-registered Application/shop"]);
    shows(&to(json!({"name": "west"})), &["spec-invalid Application/shop"]);
}

#[test]
fn a_project_is_missing_or_denies() {
    let repo = shop();
    is_clear(&repo.put("apps/shop.yaml", app_with("shop", "shop", json!({"project": "retail"}))).check());
    shows(&repo.put("project.yaml", project("retial", json!({}))).check(), &["project-missing Application/shop"]);

    let under = |patch| repo.put("project.yaml", project("retail", patch)).check();
    // Whether a kind whose definition is elsewhere has namespaces is not known.
    repo.put("shop/store.yaml", with(object("ClusterStore", "vault"), json!({"apiVersion": "example.com/v1"})));
    is_clear(&under(json!({"sourceRepos": [URL]})));
    finds(&under(json!({"sourceRepos": ["https://git.example/other"]})), &["project-denied Application/shop"]);
    finds(
        &under(json!({"destinations": [{"server": "*", "namespace": "blog"}]})),
        &["project-denied Application/shop"],
    );
    repo.put("shop/namespace.yaml", object("Namespace", "shop"));
    shows(&under(json!({})), &["project-denied Application/shop"]);
    // An argocd-cm that is made elsewhere may add a global project to it.
    let labelled = with(project("retail", json!({})), json!({"metadata": {"labels": {"template": "all"}}}));
    finds(&repo.put("project.yaml", labelled).check(), &["project-denied Application/shop"]);
    is_clear(&repo.put("global.yaml", project("global", json!({}))).check());
}

#[test]
fn an_object_is_declared_twice() {
    let repo = shop();
    repo.put("root.yaml", app("root", "apps")).put("blog/settings.yaml", config_map("settings"));
    let blog =
        |destination| repo.put("apps/blog.yaml", app_with("blog", "blog", json!({"destination": destination}))).check();
    shows(&blog(json!({"namespace": "shop"})), &["shared-resource ConfigMap/settings"]);
    is_clear(&blog(json!({"namespace": "shop", "server": "https://west.example"})));

    repo.put("shop/twin.yaml", with(config_map("settings"), json!({"data": {"a": "b"}})));
    shows(&repo.check(), &["resource-repeated ConfigMap/settings"]).assert_exit(1);
}

#[test]
fn routes_are_judged_for_each_cluster_and_nothing_is_missing_where_something_is_unknown() {
    let repo = shop();
    repo.put("shop/ingress.yaml", ingress("shop.example", "web"));
    let report = finds(&repo.check(), &["backend-missing Ingress/web"]);
    assert_eq!(report.finding("backend-missing")["location"]["file"], "shop/ingress.yaml");
    let secret = |destination| {
        app_with("secret", "shop", json!({"source": {"plugin": {"name": "vault"}}, "destination": destination}))
    };
    finds(
        &repo.put("apps/secret.yaml", secret(json!({"server": "https://west.example"}))).check(),
        &["backend-missing Ingress/web"],
    );
    finds(&repo.put("apps/secret.yaml", secret(json!({}))).check(), &[]).assert_exit(3);

    repo.remove("apps/secret.yaml").put("shop/service.yaml", service("web"));
    repo.put("blog/ingress.yaml", ingress("shop.example", "blog")).put("blog/service.yaml", service("blog"));
    is_clear(
        &repo
            .put("apps/blog.yaml", app_with("blog", "blog", json!({"destination": {"server": "https://west.example"}})))
            .check(),
    );
    let conflict = repo.put("apps/blog.yaml", app("blog", "blog")).check().json().assert_exit(1);
    assert!(conflict.findings().iter().all(|it| it.starts_with("duplicate-route")), "{conflict}");
}

#[test]
fn the_rules_on_sets_run_on_the_files_on_disk() {
    let repo = Checkout::new();
    is_clear(&repo.put("set.yaml", set()).put("teams/shop/a.yaml", config_map("a")).check());
    finds(&repo.put("teams/My_Blog/a.yaml", config_map("a")).check(), &["app-name-invalid ApplicationSet/teams"]);
}

#[test]
fn sarif_points_into_the_values_of_a_chart_of_apps() {
    let repo = Checkout::new();
    repo.put("root.yaml", app("root", "chart"))
        .write("chart/Chart.yaml", CHART)
        .write("chart/values.yaml", "a: b\nfolder: gone\n");
    repo.put("chart/templates/app.yaml", app("shop", "{{ .Values.folder }}"));
    let sarif = repo.check().args("-o sarif").run().assert_exit(1).json();
    let place = &sarif["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(*place, json!({"artifactLocation": {"uri": "chart/values.yaml"}, "region": {"startLine": 2}}));
}
