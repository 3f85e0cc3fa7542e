//! `directory` has Argo CD read a kustomization or a chart as plain manifests.

use argo_git::clean_path;
use argo_model::json::text;
use argo_report::{Code, Finding, Fix, Part};
use argo_rules::{Findings, Rule};
use argo_snapshot::Read;
use argocd::source::inputs::{Tool, join};

use super::Rendered;
use crate::finding::{Placed, about};
use crate::scan::is_kustomization;

const RENDERER_OVERRIDDEN: Code = Code::warning("renderer-overridden");

pub(super) const RULE: Rule<Rendered> = Rule { name: "the choice of renderer", codes: &[RENDERER_OVERRIDDEN], check };

fn check(rendered: &Rendered<'_>, found: &mut Findings<Placed>) -> Read<()> {
    for (node, app) in rendered.apps() {
        for source in app.sources.iter().filter(|it| it.tool == Some(Tool::Directory)) {
            // One that `include` or `exclude` leaves out is hidden on purpose.
            let chart = join(&clean_path(text(&source.source["path"])), "Chart.yaml");
            let mut read = source.recipe.local_files().map(|(file, _)| file);
            let Some(file) = read.find(|file| is_kustomization(file) || *file == chart) else { continue };
            let tool = if file == chart { "Helm" } else { "Kustomize" };
            let summary = format!("{} reads {file} as a plain manifest, so {tool} never runs.", node.object().name);
            let finding = Finding::new(RENDERER_OVERRIDDEN, node.object().clone(), summary)
                .evidence(
                    "Any setting under `directory`, such as recurse, decides the renderer, whatever the folder holds.",
                )
                .fix(Fix::new(format!(
                    "Remove `directory` from the source or, if {tool} is not meant to run, exclude that file."
                )));
            found.push(about(finding.breaks([Part::Object(node.object().clone())]), "directory"));
        }
    }
    Ok(())
}
