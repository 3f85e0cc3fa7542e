//! The parts of the report around the findings: what was found, and what to do next.

use std::collections::BTreeSet;

use argo_cluster::FIELD_MANAGER;
use argo_model::{kinds, text};
use argo_report::{Block, Diagnosis, Fix, Section};
use argocd::SETTINGS;
use serde_json::json;

use crate::adoption::Adoption;
use crate::rules;

pub(crate) fn overview(adoption: &Adoption<'_>) -> Section {
    let Adoption { release, members, .. } = adoption;
    let kinds: BTreeSet<_> = members.iter().map(|member| member.kind).collect();
    let (found_by, means) =
        if adoption.outline.is_some() { ("chart", "the rendered chart") } else { ("label", "label") };
    let found =
        format!("{} of {}, by {means}", text::count(members.len(), "live object"), text::count(kinds.len(), "kind"));
    let rows = vec![
        ("Release".into(), format!("{} in namespace {}", release.name, release.namespace)),
        ("Found".into(), found),
    ];
    let objects: Vec<_> = members.iter().map(|member| &member.object).collect();
    let data = json!({"name": release.name, "namespace": release.namespace, "foundBy": found_by, "objects": objects});
    Section::before("").block(Block::Rows(rows)).data("release", data)
}

pub(crate) fn all_clear(adoption: &Adoption<'_>) -> String {
    match adoption.members.len() {
        0 => format!("Release {} has nothing to adopt: no live object was found for it.", adoption.release),
        found => {
            format!("Release {} has Helm's marks on the {} found.", adoption.release, text::count(found, "object"))
        }
    }
}

/// How to run Helm for the first time without losing what was adopted.
pub(crate) fn next_step(adoption: &Adoption<'_>, diagnosis: &Diagnosis) -> Option<Section> {
    if adoption.members.is_empty() || !adoption.is_first_install() || rules::helm_has_failed(diagnosis) {
        return None;
    }
    let when = if rules::helm_would_fail(diagnosis) { "Mend the errors above. Only then run" } else { "Run" };
    let run = Fix::new(format!(
        "{when} Helm, with your chart and values. Leave out --atomic and --rollback-on-failure: if a first install \
         fails, they delete the adopted objects. So does `helm uninstall`; upgrade again instead."
    ));
    let check = adoption.chart_check_command().map(|command| {
        Fix::new("See what Helm would break or overwrite, with your chart and values.").command(command)
    });
    let steps = [backup(adoption), check, Some(run.command(adoption.upgrade_command(""))), shared_fields(adoption)];
    Some(Section::after("Next").block(Block::Steps(steps.into_iter().flatten().collect())))
}

/// If the release is Argo CD, a mistake with Helm would take its settings and its signing key.
fn backup(adoption: &Adoption<'_>) -> Option<Fix> {
    let mut objects = adoption.members.iter().map(|member| &member.object);
    let home =
        text::shell_quote(&objects.find(|object| object.is(&kinds::CONFIG_MAP) && object.name == SETTINGS)?.namespace);
    let command = format!("kubectl argo-backup create before-helm.backup --argocd-namespace {home}");
    Some(Fix::new("Back up Argo CD, unless you just have.").command(command))
}

fn shared_fields(adoption: &Adoption<'_>) -> Option<Fix> {
    let entries = adoption.members.iter().flat_map(|member| &member.meta.managed_fields);
    let managers: BTreeSet<_> = entries
        .filter(|entry| entry.subresource != "status")
        .map(|entry| entry.manager.as_str())
        .filter(|manager| !["helm", "kube-apiserver", "kube-controller-manager", FIELD_MANAGER].contains(manager))
        .collect();
    (!managers.is_empty()).then(|| {
        Fix::new(format!(
            "Helm 4 will share fields with {}, so a later upgrade that changes one fails with a conflict. Give that \
             upgrade --force-conflicts.",
            text::list(managers, 3)
        ))
    })
}
