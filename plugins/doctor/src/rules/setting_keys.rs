//! Settings that do nothing, and settings that Argo CD chokes on.

use argo_model::application::SyncStatus;
use argo_model::pattern::glob_matches;
use argo_model::{Application, KindView, kinds, names, text};
use argo_report::{Code, Finding, Severity};
use argo_rules::codes::SETTING_INVALID;
use argo_rules::{Findings, Rule};
use argo_snapshot::Read;
use argocd::versions::Version;
use argocd::{PARAMETERS, SETTINGS};

use crate::advice::edit_map;
use crate::method;
use crate::settings::{self, Flaw, Harm, Key, LOGS_ENFORCED, near_miss};
use crate::state::{self, InstallState, if_present};

const IGNORED: Code = Code::warning("setting-ignored");

pub(super) const RULE: Rule<InstallState> =
    Rule { name: "the keys of the settings", codes: &[IGNORED, SETTING_INVALID], check };

fn check(argo: &InstallState<'_>, found: &mut Findings) -> Read<()> {
    let reads = [SETTINGS, PARAMETERS, names::RBAC].map(|map| (map, settings::judged(argo.snapshot, argo.home(), map)));
    for (map, read) in reads {
        let Some(judged) = if_present(read)?.flatten() else { continue };
        let (place, mut unknown) = (Place { argo, map }, Vec::new());
        for (key, flaws) in &judged.0 {
            match Key::find(map, key) {
                Some(known) => match place.of_another_version(key, known) {
                    Some(finding) => found.push(finding),
                    None => found.extend(flaws.iter().map(|flaw| place.flawed(key, flaw))),
                },
                None if place.is_wired(key) => {}
                None => match place.mistaken(key) {
                    Some(finding) => found.push(finding),
                    None => unknown.push(key),
                },
            }
        }
        if !unknown.is_empty() && !argo.install.release().is_newer_than_known() {
            let finding = place.ignored(
                &text::list(unknown, 8),
                "unknown to Argo CD",
                "Unless something else reads it, remove it",
            );
            found.push(finding.severity(Severity::Info).likely());
        }
    }
    Ok(())
}

struct Place<'s, 'a> {
    argo: &'s InstallState<'a>,
    map: &'static str,
}

impl Place<'_, '_> {
    fn finding(&self, code: Code, summary: String, change: &str) -> Finding {
        Finding::new(code, kinds::CONFIG_MAP.object(self.argo.home(), self.map), summary)
            .fix(edit_map(self.argo, self.map, change))
    }

    fn ignored(&self, key: &str, why: &str, change: &str) -> Finding {
        self.finding(IGNORED, format!("Nothing reads {key} in {}: {why}.", self.map), change)
    }

    /// Whether a container takes the key into a variable, as a patched install may with any.
    fn is_wired(&self, key: &str) -> bool {
        let mut containers =
            self.argo.install.components.iter().flat_map(|it| &it.workload.spec.template.spec.containers);
        containers.any(|container| {
            let mut keys = container.env.iter().filter_map(|it| it.value_from.as_ref()?.config_map_key_ref.as_ref());
            let mut maps = container.env_from.iter().filter_map(|it| it.config_map_ref.as_ref());
            keys.any(|it| it.name == self.map && it.key == key)
                || !key.contains('.') && maps.any(|it| it.name == self.map)
        })
    }

    fn of_another_version(&self, key: &str, known: &Key) -> Option<Finding> {
        let version = state::version(&self.argo.install)?;
        let minor = |Version(major, minor, _)| format!("{major}.{minor}");
        if let Some(since) = known.since.filter(|since| version < *since) {
            let why = format!("it came with Argo CD {}, and this is {version}", minor(since));
            return Some(self.ignored(key, &why, "Keep it for the upgrade, or remove it").severity(Severity::Info));
        }
        let why = format!("Argo CD {} dropped it", minor(known.until.filter(|until| version >= *until)?));
        Some(match key {
            LOGS_ENFORCED if self.argo.install.setting(key) == Some("true") => {
                self.ignored(key, &why, "Remove it, since logs are now always guarded").severity(Severity::Info)
            }
            LOGS_ENFORCED if self.argo.install.settings.is_some_and(|it| method::is_from_chart(&it.metadata)) => {
                self.ignored(key, &why, "Remove it, unless it is a default of the chart").severity(Severity::Info)
            }
            LOGS_ENFORCED => self.ignored(key, &why, "Give logs, get to the roles that need it, and remove the key"),
            "configManagementPlugins" => self.ignored(key, &why, "Run each plugin as a sidecar, and remove the key"),
            _ if key.contains("repositor") => {
                self.ignored(key, &why, "Declare each entry as a labelled Secret, and remove the key")
            }
            _ => self.ignored(key, &why, "Remove it"),
        })
    }

    fn mistaken(&self, key: &str) -> Option<Finding> {
        if let Some(known) = Key::anywhere(key) {
            let why = format!("it belongs in {}", known.map);
            return Some(self.ignored(key, &why, &format!("Move it to {}, where it will take effect", known.map)));
        }
        if let Some((meant, map)) = near_miss(self.map, key) {
            let meant = if map == self.map { meant } else { format!("{meant} in {map}") };
            let finding = self.ignored(
                key,
                &format!("the key is {meant}"),
                &format!("Rename it to {meant}, which will take effect"),
            );
            return Some(finding.likely_if(self.argo.install.release().is_newer_than_known()));
        }
        let example = Key::below(self.map, key)?.name;
        Some(self.ignored(
            key,
            "it is only the start of a key",
            &format!("Write the whole key with its dots, as in {example}, and do not nest it"),
        ))
    }

    fn flawed(&self, key: &str, Flaw { problem, change, harm }: &Flaw) -> Finding {
        let about =
            |code, effect: &str| self.finding(code, format!("{key} in {} {problem}, so {effect}.", self.map), change);
        let apps = self.argo.apps().unwrap_or_default().iter();
        match harm {
            Harm::Ignored => about(IGNORED, "it does not do what it says"),
            Harm::Comparing => {
                let unknown = apps.filter(|app| app.status.sync.status == Some(SyncStatus::Unknown));
                about(SETTING_INVALID, "no app can be compared")
                    .evidence("Once it is mended, auto-sync catches up with Git, prunes included.")
                    .harms(unknown.map(|app| app.reference()), "is Unknown")
            }
            Harm::Health(selector) => {
                let judged: Vec<_> = apps.filter(|app| has_kind(app, selector)).map(|app| app.reference()).collect();
                let finding = about(SETTING_INVALID, "the health of that kind cannot be judged");
                let is_used = !judged.is_empty();
                let finding = finding.of_apps(judged.iter().map(|app| app.name.clone())).related(judged);
                if is_used { finding } else { finding.severity(Severity::Warning) }
            }
            Harm::Policy => about(SETTING_INVALID, "the policy is not loaded, and a server that restarts exits"),
            Harm::Accounts => about(SETTING_INVALID, "no local account can log in, the admin included"),
            Harm::Feature => about(SETTING_INVALID, "whatever needs it fails"),
        }
    }
}

fn has_kind(app: &Application, selector: &str) -> bool {
    let (group, kind) = selector.split_once('/').unwrap_or(("", selector));
    app.status.resources.iter().any(|it| glob_matches(kind, &it.kind) && glob_matches(group, &it.group))
}
