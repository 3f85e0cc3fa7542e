//! A source that Argo CD will fail to render, or a manifest that nothing can read.

use argo_files::Origin;
use argo_model::json::text;
use argo_model::text::{list, near_matches, shell_quote};
use argo_model::{ObjectRef, kinds};
use argo_render::{BuildOption, Failure};
use argo_report::{Finding, Fix, Part};
use argo_rules::codes::{MANIFEST_INVALID, PATH_MISSING, RENDER_FAILED, REVISION_MISSING};
use argo_rules::{Findings, Rule};
use argo_snapshot::Read;
use argocd::source::inputs::Tool;
use argocd::source::render::Prepared;

use super::Rendered;
use crate::finding::{Clue, Placed, about};
use crate::node::{App, Body, Node, is_of, parsed};
use crate::scan::folder_of;

const STOPS: &str = "Argo CD syncs nothing of it, and prunes nothing, until this is mended.";

pub(super) const RULE: Rule<Rendered> =
    Rule { name: "sources", codes: &[PATH_MISSING, REVISION_MISSING, RENDER_FAILED, MANIFEST_INVALID], check };

fn check(rendered: &Rendered<'_>, found: &mut Findings<Placed>) -> Read<()> {
    let options = build_options(rendered);
    for (node, app) in rendered.apps() {
        let failures: Vec<&Failure> =
            app.sources.iter().filter_map(|it| it.recipe.hindrance.as_ref()).filter(|it| !it.is_unknown()).collect();
        let failures = if failures.is_empty() { Vec::from_iter(app.failure()) } else { failures };
        let findings = failures.into_iter().filter_map(|failure| failed(rendered, node.object(), app, failure));
        let findings = findings.chain(options.as_deref().and_then(|options| unallowed(node, app, options)));
        let findings = findings.chain(app.misspelt().map(|(document, meant)| {
            let summary =
                format!("Syncs of {} will fail: no cluster has the kind {}.", node.object().name, document.kind);
            let finding = Finding::<()>::new(MANIFEST_INVALID, node.object().clone(), summary).evidence(STOPS);
            finding.fix(Fix::new(format!("Write {meant}."))).with(Clue::At(document.origin.clone()))
        }));
        found.extend(findings.map(|it| {
            it.breaks([Part::Rendering(node.object().clone())]).explained_by([Part::Object(node.object().clone())])
        }));
    }
    for (build, app) in rendered.estates.builds.iter().filter_map(|it| Some((it, it.app()?))) {
        let object =
            ObjectRef::new("kustomize.config.k8s.io/v1beta1", "Kustomization", "", &build.declared.origin.file);
        found.extend(app.failure().and_then(|failure| failed(rendered, &object, app, failure)));
    }
    for member in rendered.estate.members.iter().filter(|it| it.node.declared.doubt.is_none()) {
        if let Body::Malformed(reason) = &member.node.body {
            let summary = format!("The API server will refuse {}: {reason}.", member.node.object());
            found.push(about(
                Finding::new(MANIFEST_INVALID, member.node.object().clone(), summary)
                    .fix(Fix::new("Correct that field.")),
                "",
            ));
        }
    }
    for error in rendered.side.scan.broken.iter().filter(|it| !rendered.estates.used.contains(&it.file)) {
        let summary = format!("{} is meant to hold an app or a set, and cannot be read.", error.file);
        let finding = Finding::<()>::new(MANIFEST_INVALID, kinds::APPLICATION.object("", &error.file), summary);
        let origin = Origin { file: error.file.clone(), line: error.line.unwrap_or(1) };
        found.push(finding.evidence(&error.reason).fix(Fix::new("Correct the file.")).with(Clue::At(origin)));
    }
    Ok(())
}

fn failed(rendered: &Rendered<'_>, object: &ObjectRef, app: &App, failure: &Failure) -> Option<Placed> {
    let name = &object.name;
    let missing = |what: &str, path: &str| {
        let beside = rendered.side.files.tree.below(folder_of(path)).filter(|(_, inner, _)| !inner.contains('/'));
        let near = near_matches(path, beside.map(|(path, ..)| path)).into_iter().filter(|it| *it != path);
        let near = Some(list(near, 3)).filter(|it| !it.is_empty()).map(|near| format!("Near it: {near}."));
        let summary = format!("{name} names the {what} {path}, which does not exist.");
        Finding::new(PATH_MISSING, object.clone(), summary)
            .facts(near)
            .evidence(STOPS)
            .fix(Fix::new(format!("Correct the path, or add the {what}.")))
    };
    Some(match failure {
        Failure::Unknown(_) => return None,
        Failure::NoFolder(path) => about(missing("folder", path), path),
        Failure::NoValues { written, path } => about(missing("values file", path), written),
        Failure::NoRevision(revision) => {
            let summary = format!("{name} tracks the revision {revision}, which does not exist.");
            let finding = Finding::new(REVISION_MISSING, object.clone(), summary).evidence(STOPS);
            about(
                finding.fix(Fix::new("Correct targetRevision, or push that revision first.")),
                revision.split(' ').next()?,
            )
        }
        Failure::Broken { reason, at } => {
            let finding = Finding::<()>::new(RENDER_FAILED, object.clone(), format!("{name} does not render."));
            let finding = finding.evidence(reason).evidence(STOPS).quoting(app.sources.iter().find_map(command));
            finding.fix(Fix::new("Correct what the message names.")).with(at.clone().map_or(Clue::Object, Clue::At))
        }
    })
}

/// The command that shows a tool's whole complaint, though without the app's inline values.
fn command(Prepared { source, tool, .. }: &Prepared) -> Option<String> {
    let folder = shell_quote(&format!("./{}", argo_git::clean_path(text(&source["path"]))));
    match (*tool)? {
        Tool::Helm if !text(&source["chart"]).is_empty() => {
            let [chart, repo] =
                ["chart", "repoURL"].map(|key| shell_quote(&argo_model::redact::url(text(&source[key]))));
            Some(format!("helm template --repo {repo} -- {chart}"))
        }
        Tool::Helm => {
            let files = argo_model::json::items(&source["helm"]["valueFiles"])
                .map(text)
                .filter(|it| !it.contains("://"))
                .map(|file| {
                    let lent =
                        file.strip_prefix('$').and_then(|it| it.split_once('/')).map(|(_, path)| path.to_owned());
                    let path = lent.unwrap_or_else(|| argocd::source::inputs::join(text(&source["path"]), file));
                    format!(" --values {}", shell_quote(&format!("./{path}")))
                });
            Some(format!("helm template {folder}{}", String::from_iter(files)))
        }
        Tool::Kustomize => Some(format!("kustomize build {folder}")),
        Tool::Directory | Tool::Plugin => None,
    }
}

/// `kustomize.buildOptions`, if all of argocd-cm is deployed from here.
fn build_options(rendered: &Rendered<'_>) -> Option<String> {
    let is_settings = |it: &&argo_files::Document| is_of(it, &kinds::CONFIG_MAP) && it.name == argocd::SETTINGS;
    let settings = parsed(rendered.estate.apps().flat_map(|(_, app)| app.documents()).find(is_settings)?);
    let options =
        argo_model::json::entries(&settings["data"]).filter(|(key, _)| key.starts_with("kustomize.buildOptions"));
    Some(Vec::from_iter(options.map(|(_, it)| text(it))).join(" "))
}

fn unallowed(node: &Node, app: &App, options: &str) -> Option<Placed> {
    let is_allowed = |needed: &&BuildOption| needed.flag().rsplit('=').next().is_some_and(|it| options.contains(it));
    let flag = app.sources.iter().flat_map(|it| &it.recipe.build_options).find(|it| !is_allowed(it))?.flag();
    let summary =
        format!("{} does not render without {flag}, which Argo CD does not give Kustomize.", node.object().name);
    let fix = Fix::new(format!("Add {flag} to kustomize.buildOptions in argocd-cm. It then holds for every app."));
    let finding = Finding::new(RENDER_FAILED, node.object().clone(), summary).evidence(STOPS).fix(fix);
    Some(about(finding, ""))
}
