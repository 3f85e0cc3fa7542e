//! A sync option that Argo CD passes over in silence.

use argo_model::text::is_typo_of;
use argo_model::{Object, ObjectRef, decode, names};
use argo_report::{Finding, Fix, Severity};
use argo_rules::codes::OPTION_INEFFECTIVE;
use argo_rules::{Findings, Rule};
use argo_snapshot::Read;

use super::Rendered;
use crate::finding::{Placed, about};

const SWITCH: &[&str] = &["true", "false"];
const GUARD: &[&str] = &["true", "false", "confirm"];
/// Each option with the values that work, or that only restate its default.
const OPTIONS: [(&str, &[&str]); 15] = [
    ("ApplyOutOfSyncOnly", SWITCH),
    ("ClientSideApplyMigration", SWITCH),
    ("CreateNamespace", SWITCH),
    ("Delete", GUARD),
    ("DisableClientSideApplyMigration", SWITCH),
    ("FailOnSharedResource", SWITCH),
    ("Force", SWITCH),
    ("Prune", GUARD),
    ("PruneLast", SWITCH),
    ("PrunePropagationPolicy", &["foreground", "background", "orphan"]),
    ("Replace", SWITCH),
    ("RespectIgnoreDifferences", SWITCH),
    ("ServerSideApply", SWITCH),
    ("SkipDryRunOnMissingResource", SWITCH),
    ("Validate", SWITCH),
];

pub(super) const RULE: Rule<Rendered> = Rule { name: "sync options", codes: &[OPTION_INEFFECTIVE], check };

fn check(rendered: &Rendered<'_>, found: &mut Findings<Placed>) -> Read<()> {
    for (node, app) in rendered.apps() {
        let of_app = |finding: Placed| finding.of_apps([node.object().name.clone()]).related([node.object().clone()]);
        found.extend(app.view.spec.sync_options().iter().filter_map(|it| judge(node.object(), it)).map(of_app));
        for resource in rendered.scopes.resources(app).filter(|it| it.document.json.get().contains(names::SYNC_OPTIONS))
        {
            let meta = decode::<Object>(resource.document.json.get()).unwrap_or_default().metadata;
            let options = meta.annotation(names::SYNC_OPTIONS).unwrap_or_default().split(',').map(str::trim);
            found.extend(options.filter_map(|it| judge(&resource.object, it)).map(of_app));
        }
    }
    Ok(())
}

fn judge(object: &ObjectRef, written: &str) -> Option<Placed> {
    let (key, value) = written.split_once(['=', ':']).unwrap_or((written, ""));
    let is_right =
        written.contains('=') && OPTIONS.iter().any(|(name, values)| *name == key && values.contains(&value));
    if is_right || written.is_empty() || written.contains("{{") {
        return None;
    }
    let is_near = |written: &str, right: &str| {
        let letters = String::from_iter(written.chars().filter(char::is_ascii_alphabetic));
        letters.eq_ignore_ascii_case(right) || is_typo_of(&letters, right)
    };
    let meant = OPTIONS.iter().find(|(name, _)| is_near(key, name)).map(|(name, values)| {
        let value = values.iter().find(|it| is_near(value, it)).map_or_else(|| values.join("|"), |it| (*it).to_owned());
        format!("{name}={value}")
    });
    let fix = meant.as_ref().map_or("Remove it. It is no sync option.".to_owned(), |meant| format!("Write {meant}."));
    let finding = Finding::new(OPTION_INEFFECTIVE, object.clone(), format!("The sync option {written} has no effect."))
        .severity(if meant.is_some() { Severity::Warning } else { Severity::Info })
        .evidence("Argo CD reads only the exact text of an option, and says nothing of any other.")
        .fix(Fix::new(fix));
    Some(about(finding.grouped_by(written), written))
}
