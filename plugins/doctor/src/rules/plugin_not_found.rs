//! "Could not find cmp-server plugin": an absent sidecar, a wrong name, a failed discovery rule and a dead sidecar
//! all give this one message. The repo-server's wiring tells them apart.

use std::collections::BTreeMap;

use argo_insight::Role;
use argo_model::failure::{Failure, SocketFault};
use argo_model::{Application, KindView, ObjectRef, text};
use argo_report::{Code, Finding, Fix, Severity};
use argo_snapshot::Read;

use super::{Found, sidecar_missing};
use crate::exam::{Exam, generation_error};
use crate::remedy;
use crate::sidecars::{Config, Plugins, Sidecar, Stored};
use crate::story::Fault;

const NAME_MISMATCH: Code = Code::error("plugin-name-mismatch");
const DISCOVERY_MISMATCH: Code = Code::error("plugin-discovery-mismatch");
const SIDECAR_DOWN: Code = Code::error("plugin-sidecar-down");

/// What Argo CD has said about the apps that want a plugin.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Symptom {
    /// Nothing answers at the plugin's socket. Said from 3.4 on.
    NoSocket,
    /// A socket is there and refuses, so its sidecar once ran. Said from 3.4 on.
    DeadSocket,
    /// Not found, and no more.
    NotFound,
    /// No complaint yet: the apps are manifests, or are served from the cache.
    Latent,
}

/// The apps that want one plugin, and fare alike.
pub(super) struct Demand<'a> {
    /// `None` for `plugin: {}`, which relies on discovery.
    pub(super) name: Option<&'a str>,
    pub(super) symptom: Symptom,
    pub(super) apps: Vec<&'a Application>,
    /// Every one of them is only being told an old error again.
    is_cached: bool,
}

pub(super) fn check(exam: &Exam<'_>, found: &mut Found) -> Read<()> {
    let plugins = Plugins::of(exam)?;
    for demand in demands(exam)? {
        let fault = match demand.name {
            Some(name) => named(exam, &plugins, name, &demand)?,
            None => Some(unnamed(exam, &plugins, &demand)?),
        };
        found.faults.extend(fault);
    }
    Ok(())
}

fn demands<'a>(exam: &Exam<'a>) -> Read<Vec<Demand<'a>>> {
    let mut demands = BTreeMap::new();
    let mut note = |name, symptom, app: &'a Application, cached: bool| {
        let demand =
            demands.entry((name, symptom)).or_insert(Demand { name, symptom, apps: Vec::new(), is_cached: true });
        demand.is_cached &= cached;
        if !demand.apps.last().is_some_and(|last| std::ptr::eq(*last, app)) {
            demand.apps.push(app);
        }
    };
    for app in exam.apps()?.iter().copied() {
        match generation_error(app).map(|message| (message.failure, message.cached)) {
            Some((Failure::PluginNotFound { name, socket }, cached)) => {
                let symptom = match socket {
                    Some(SocketFault::Absent) => Symptom::NoSocket,
                    Some(SocketFault::Refused) => Symptom::DeadSocket,
                    None => Symptom::NotFound,
                };
                note(name, symptom, app, cached);
            }
            Some(_) => {}
            None => {
                let wanted = app.spec.effective_sources().iter().filter_map(|source| source.plugin.as_ref());
                wanted
                    .filter(|plugin| !plugin.name.is_empty())
                    .for_each(|plugin| note(Some(&plugin.name), Symptom::Latent, app, false));
            }
        }
    }
    Ok(demands.into_values().collect())
}

fn named(exam: &Exam<'_>, plugins: &Plugins<'_>, name: &str, demand: &Demand<'_>) -> Read<Option<Fault>> {
    let nameless: Vec<_> = plugins.nameless().collect();
    let is_unknowable = !nameless.is_empty() || exam.with_role(Role::RepoServer).next().is_none();
    // A configuration that stops its sidecar has no name to mismatch.
    let is_broken_namesake =
        |(_, stored): &(_, &Stored<'_>)| !stored.plugin.faults.is_empty() && stored.plugin.is_meant_by(name);
    let serving = plugins.serving(name).or_else(|| plugins.known().find(is_broken_namesake));
    if demand.symptom == Symptom::Latent && (serving.is_some() || is_unknowable) {
        return Ok(None);
    }
    // From 3.4 a failed dial is always mentioned, so its absence means that a sidecar answered, and declined.
    let mentions_dials = exam.install.release().is_some_and(|release| release >= (3, 4));
    let may_have_declined = demand.symptom == Symptom::NotFound;

    if let Some((sidecar, stored)) = serving {
        return Ok(Some(
            if may_have_declined && stored.plugin.discovery.is_some() && stored.plugin.faults.is_empty() {
                let fault = demand.fault(declined(demand, &[sidecar]).likely_if(!mentions_dials));
                fault.explained_by((!mentions_dials).then(|| sidecar.part()))
            } else {
                down(demand, name, &[sidecar])
            },
        ));
    }
    let unmounted = plugins.unmounted.iter().find(|stored| stored.plugin.served_name() == name);
    let is_stored_unmounted = unmounted.is_some();
    let may_have_been_meant = |sidecar: &&Sidecar<'_>| {
        !matches!(sidecar.config, Config::Opaque) && unmounted.is_none_or(|stored| sidecar.mounts(&stored.config_map))
    };
    let unconfigured: Vec<_> = nameless.iter().copied().filter(may_have_been_meant).collect();
    let meant = plugins
        .known()
        .filter(|(_, stored)| stored.plugin.is_meant_by(name))
        .max_by_key(|(_, stored)| stored.plugin.name.len());
    Ok(Some(match meant {
        Some((sidecar, stored)) if !is_stored_unmounted => misnamed(demand, name, sidecar, stored),
        _ if !unconfigured.is_empty() => down(demand, name, &unconfigured),
        _ if nameless.is_empty() || is_stored_unmounted => sidecar_missing::fault(exam, plugins, demand)?,
        _ if may_have_declined && mentions_dials => demand.fault(declined(demand, &nameless)),
        _ if demand.symptom == Symptom::DeadSocket => down(demand, name, &nameless),
        _ => sidecar_missing::fault(exam, plugins, demand)?.explained_by(nameless.iter().map(|sidecar| sidecar.part())),
    }))
}

fn unnamed(exam: &Exam<'_>, plugins: &Plugins<'_>, demand: &Demand<'_>) -> Read<Fault> {
    let may_discover = |sidecar: &&Sidecar<'_>| sidecar.stored().is_none_or(|stored| stored.plugin.discovery.is_some());
    let has_unmounted_rule = plugins.unmounted.iter().any(|stored| stored.plugin.discovery.is_some());
    if plugins.sidecars.is_empty()
        || (has_unmounted_rule && !plugins.sidecars.iter().any(|sidecar| may_discover(&sidecar)))
    {
        return sidecar_missing::fault(exam, plugins, demand);
    }
    let unmounted = plugins.unmounted.iter().filter(|stored| stored.plugin.discovery.is_some());
    let finding = declined(demand, &plugins.sidecars.iter().collect::<Vec<_>>())
        .facts(unmounted.map(|stored| format!("{} has a rule too, but no sidecar mounts it.", stored.place())));
    Ok(demand.fault(finding).explained_by(plugins.sidecars.iter().filter(may_discover).map(Sidecar::part)))
}

fn declined(demand: &Demand<'_>, sidecars: &[&Sidecar<'_>]) -> Finding {
    let (summary, fix) = match demand.name {
        Some(name) => (
            format!(
                "The plugin {name} declines {}, because its discovery rule matches none of the files.",
                demand.subject()
            ),
            "Correct the rule, or remove discover: a plugin that apps name needs none.",
        ),
        None => (
            format!("No plugin's discovery rule matches the files of {}.", demand.subject()),
            "Correct a rule, or name a plugin that has none in the app's plugin.name.",
        ),
    };
    let rules = sidecars.iter().map(|sidecar| match sidecar.stored() {
        Some(stored) => {
            format!("{} has {}.", stored.place(), stored.plugin.discovery.as_deref().unwrap_or("no discovery rule"))
        }
        None => format!("The configuration of the sidecar {} cannot be seen from here.", sidecar.name()),
    });
    Finding::new(DISCOVERY_MISMATCH, demand.first(), summary)
        .facts(rules)
        .facts(demand.name.map(|_| "Naming a plugin does not skip its rule.".to_owned()))
        .related(sidecars.iter().filter_map(|sidecar| Some(sidecar.stored()?.config_map.clone())))
        .fix(Fix::new(fix))
        .fixes(sidecars.first().map(|sidecar| {
            remedy::restart("After changing a plugin.yaml, restart the repo-server:", sidecar.repo_server)
        }))
}

fn misnamed(demand: &Demand<'_>, name: &str, sidecar: &Sidecar<'_>, stored: &Stored<'_>) -> Fault {
    let served = stored.plugin.served_name();
    let reason = match &stored.plugin.version {
        Some(version) => format!("{} sets spec.version to {version}, which becomes part of the name.", stored.place()),
        None => format!("{} sets no spec.version, so the name has no suffix.", stored.place()),
    };
    let summary = format!(
        "The plugin {name} is asked for by {}, but the sidecar {} serves it as {served}.",
        demand.subject(),
        sidecar.name()
    );
    let finding = Finding::new(NAME_MISMATCH, demand.first(), summary)
        .evidence(reason)
        .related([stored.config_map.clone()])
        .fix(Fix::new(format!("Set plugin.name to {served} wherever the app is declared; or change spec.version to suit, and restart the repo-server.")));
    demand.fault(finding).explained_by([stored.part()])
}

fn down(demand: &Demand<'_>, name: &str, sidecars: &[&Sidecar<'_>]) -> Fault {
    let names = text::list(sidecars.iter().map(|sidecar| sidecar.name()), 3);
    let object = sidecars.first().map_or_else(|| demand.first(), |sidecar| sidecar.repo_server.reference.clone());
    let mut finding = Finding::new(
        SIDECAR_DOWN,
        object,
        format!("The plugin {name} has a sidecar ({names}), but it does not answer."),
    )
    .likely_if(sidecars.iter().any(|sidecar| sidecar.stored().is_none()))
    .evidence(match demand.symptom {
        Symptom::DeadSocket => "Its socket refuses connections, so it ran once and has died.",
        _ => "It may have exited, not have rolled out yet, or have started before its plugin.yaml last changed.",
    });
    if let Some(Sidecar { repo_server, container, .. }) = sidecars.first() {
        finding = finding
            .fix(remedy::logs("Read its log:", repo_server, container))
            .fix(remedy::restart("Restart it:", repo_server));
    }
    demand.fault(finding).explained_by(sidecars.iter().map(|sidecar| sidecar.part()))
}

impl Demand<'_> {
    pub(super) fn first(&self) -> ObjectRef {
        self.apps.first().map(|app| app.reference()).unwrap_or_default()
    }

    /// The app's name, or how many there are.
    pub(super) fn subject(&self) -> String {
        match self.apps.as_slice() {
            [only] => format!("Application {}", only.metadata.name),
            several => text::count(several.len(), "Application"),
        }
    }

    /// Completes a finding with these apps as its victims.
    pub(super) fn fault(&self, finding: Finding) -> Fault {
        if self.symptom == Symptom::Latent {
            let finding = finding
                .severity(Severity::Warning)
                .evidence("No error shows yet. Good output is cached, so none may until the next commit.");
            return Fault::from(finding)
                .harms(self.apps.iter().map(|app| app.reference()), "will fail when it is next rendered");
        }
        // Only the wiring can prove that an old error still holds.
        let is_from_message_alone = finding.code == SIDECAR_DOWN.name || finding.code == DISCOVERY_MISMATCH.name;
        Fault::from(finding.likely_if(self.is_cached && is_from_message_alone).fixes(remedy::then_refresh(&self.apps)))
            .stops_rendering(&self.apps)
    }
}
