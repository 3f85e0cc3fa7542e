//! Argo CD reads its settings through a label selector, so without the label they do not exist.

use argo_model::application::SyncStatus;
use argo_model::names::PART_OF;
use argo_model::{KindView, Object, ObjectRef, kinds, names};
use argo_report::{Code, Finding, Fix, Severity};
use argo_rules::{Findings, Rule};
use argo_snapshot::Read;
use argocd::{Role, SETTINGS};

use crate::state::InstallState;

const LABEL_MISSING: Code = Code::error("settings-label-missing");
const MISSING: Code = Code::error("settings-missing");

/// The ConfigMaps that are read through the selector, and what is lost with each. Others are mounted, or copied
/// into variables, and need no label.
const SELECTED: &[(&str, &str)] = &[
    (SETTINGS, "no Application can be compared"),
    (names::KNOWN_HOSTS, "known hosts cannot be listed or added"),
    (names::TLS_CERTIFICATES, "certificates cannot be listed or added"),
    (names::GPG_KEYS, "GnuPG keys cannot be listed or added"),
];

pub(super) const RULE: Rule<InstallState> = Rule { name: "settings", codes: &[LABEL_MISSING, MISSING], check };

fn check(argo: &InstallState<'_>, found: &mut Findings) -> Read<()> {
    let config_maps = argo.config_maps()?;
    let named = |name: &str| config_maps.iter().find(|map| map.metadata.name == name);
    for (name, loss) in SELECTED {
        let Some(map) = named(name).filter(|map| map.metadata.label(PART_OF) != Some("argocd")) else { continue };
        let finding = unlabelled(map.reference(), loss);
        found.push(if *name == SETTINGS { blinding(argo, finding) } else { finding.severity(Severity::Warning) });
    }
    let Some(settings) = named(SETTINGS) else {
        if argo.is_complete() {
            let summary = format!("ConfigMap {SETTINGS} does not exist, so no Application can be compared.");
            let fix =
                Fix::new("Install Argo CD again over what is there; or set BACKUP to a backup's file, and restore it:")
                    .command(format!("kubectl argo-backup restore \"${{BACKUP:?}}\" configmap/{SETTINGS}"));
            found.push(blinding(argo, Finding::new(MISSING, argo.install.settings_object(), summary).fix(fix)));
        }
        return Ok(());
    };
    for (key, file) in &settings.data {
        for name in &file.cited_secrets {
            let secret = argo.snapshot.get_as::<Object>(&kinds::SECRET, argo.home(), name);
            let secret = found.attempt(format!("the label of Secret {name}"), secret).flatten();
            if secret.is_some_and(|secret| secret.metadata.label(PART_OF) != Some("argocd")) {
                let loss = format!("the reference to it in {key} is used as it is written");
                found.push(unlabelled(kinds::SECRET.object(argo.home(), name), &loss).related([settings.reference()]));
            }
        }
    }
    Ok(())
}

fn unlabelled(object: ObjectRef, loss: &str) -> Finding {
    let summary = format!(
        "{} {} lacks the label {PART_OF}=argocd, so Argo CD does not see it and {loss}.",
        object.kind, object.name
    );
    let command = format!("kubectl label {} --overwrite {PART_OF}=argocd", object.kubectl_arguments());
    Finding::new(LABEL_MISSING, object, summary)
        .fix(Fix::new("Add the label, here and wherever the object is declared:").command(command))
}

/// Adds what follows when argocd-cm is not seen.
fn blinding(argo: &InstallState<'_>, finding: Finding) -> Finding {
    let apps = argo.apps().unwrap_or_default().iter();
    let unknown =
        apps.filter(|app| app.status.sync.status == Some(SyncStatus::Unknown) && app.status.conditions.is_empty());
    let readers =
        [Role::ApplicationController, Role::Server, Role::Dex].into_iter().flat_map(|role| argo.with_role(role));
    finding
        .evidence(format!("A controller that restarts now exits with: configmap \"{SETTINGS}\" not found."))
        .harms(unknown.map(|app| app.reference()), "is Unknown, and says no more")
        .breaks(readers.map(|component| component.part(component.main)))
}
