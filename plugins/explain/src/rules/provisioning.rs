//! A resource that waits for something outside the app to give it an address or a volume.

use argo_model::text::list;
use argo_model::{Kind, KindView, Meta, Object, ObjectRef, kinds, names, view};
use argo_report::{Code, Finding, Fix, Part};
use argo_rules::{Findings, Rule};
use argo_snapshot::{Read, ReadExt, Scope};

use super::wording::{in_destination, tidy};
use crate::finding::AppFinding;
use crate::health::events;
use crate::health::progress::Progress;
use crate::state::AppState;

const ADDRESS_MISSING: Code = Code::error("address-missing");
const CLAIM_PENDING: Code = Code::error("claim-pending");
const STORAGE_CLASS: Kind = Kind::cluster_scoped("storage.k8s.io", "v1", "StorageClass", "storageclasses");

pub(super) const RULE: Rule<AppState> =
    Rule { name: "addresses and volumes", codes: &[ADDRESS_MISSING, CLAIM_PENDING], check };

fn check(state: &AppState<'_>, found: &mut Findings<AppFinding>) -> Read<()> {
    let waits = |kind: &Kind| {
        state
            .app
            .status
            .resources
            .iter()
            .filter(|it| it.is(kind) && state.is_ailing())
            .map(|it| it.reference())
            .collect::<Vec<_>>()
    };
    let objects =
        [kinds::INGRESS, kinds::SERVICE, kinds::PERSISTENT_VOLUME_CLAIM].iter().flat_map(waits).collect::<Vec<_>>();
    found.gather(objects.iter().map(|object| {
        let live =
            state.live(object).if_readable()?.flatten().filter(|it| state.is_overdue(it.metadata.creation_timestamp));
        let Some(live) = live else { return Ok(None) };
        let finding = match &live.progress {
            Progress::LacksAddress(class) => Some(no_address(state, object, class)?),
            Progress::Unbound(class) => unbound(state, object, class.as_deref())?,
            _ => None,
        };
        let Some(finding) = finding else { return Ok(None) };
        let events = events::about(state.destination()?, object, &live.metadata.uid)?;
        let finding = finding.facts(events.first().map(|it| format!("{}: {}", it.reason, tidy(&it.message))));
        let finding = finding.quoting(in_destination(state, "", "describe", object).command);
        Ok(Some(finding.breaks([object.clone(), state.app.reference()].map(Part::Object))))
    }))
}

fn no_address(state: &AppState<'_>, object: &ObjectRef, class: &str) -> Read<AppFinding> {
    let (who, advice) = if object.is(&kinds::SERVICE) {
        let who = if class.is_empty() {
            "the cloud's controller, or one such as MetalLB".to_owned()
        } else {
            format!("the controller of {class}")
        };
        (
            format!("That is for {who} to fill."),
            "Check that controller. If the cluster has none, use another type of Service.",
        )
    } else {
        let classes = state.destination()?.list_as::<Object>(&kinds::INGRESS_CLASS, &Scope::all()).if_readable()?;
        let is_default = |it: &Object| it.metadata.annotation(names::DEFAULT_INGRESS_CLASS) == Some("true");
        let who = match classes {
            Some(all) if class.is_empty() && !all.iter().any(is_default) => {
                "It names no class, and none is the default, so no controller may have taken it.".to_owned()
            }
            Some(all) if !class.is_empty() && all.iter().all(|it| it.metadata.name != class) => {
                format!("There is no IngressClass {class}, so no controller may have taken it.")
            }
            _ => "That is for its ingress controller to fill, which may route well and not publish an address."
                .to_owned(),
        };
        (
            who,
            "Correct the class, or have the controller publish its Service's address. `kubectl argo-ingress` checks the route itself.",
        )
    };
    let summary =
        format!("{} {} has no address in status.loadBalancer, so it stays Progressing.", object.kind, object.name);
    let finding = Finding::new(ADDRESS_MISSING, object.clone(), summary).evidence(who).fix(Fix::new(advice));
    let shared = format!("{} objects get no address in status.loadBalancer, so they stay Progressing.", object.kind);
    Ok(finding.grouped_by((&object.kind, class, state.app.spec.destination.cluster())).summed_up_as(shared))
}

fn unbound(state: &AppState<'_>, claim: &ObjectRef, class: Option<&str>) -> Read<Option<AppFinding>> {
    let all = state.destination()?.list::<StorageClass>(&Scope::all()).if_readable()?;
    let own = all.into_iter().flatten().find(|it| Some(&*it.metadata.name) == class);
    let (why, advice) = match (class, own) {
        (None, _) => (
            "it names no storage class, and none is the default".to_owned(),
            "Name one, or mark one as the default.".to_owned(),
        ),
        (Some(""), _) => (
            "it asks for an existing volume, and none fits".to_owned(),
            "Create one with its size and access modes.".to_owned(),
        ),
        (Some(class), None) if all.is_some() => {
            let known = list(all.into_iter().flatten().map(|it| &it.metadata.name), 5);
            (
                format!("there is no StorageClass {class}"),
                format!(
                    "Create it, or make a new claim with another{}.",
                    if known.is_empty() { known } else { format!(": {known}") }
                ),
            )
        }
        (_, Some(own)) if own.awaits_pod() => {
            // With a Pod or a sync that waits, the finding on that says more.
            if state.is_syncing()
                || state
                    .app
                    .status
                    .resources
                    .iter()
                    .any(|it| ["apps", "batch"].contains(&it.group.as_str()) && it.kind != "CronJob")
            {
                return Ok(None);
            }
            (
                "its class binds on WaitForFirstConsumer, and no Pod uses it yet".to_owned(),
                "Use it, or annotate it argocd.argoproj.io/ignore-healthcheck: \"true\".".to_owned(),
            )
        }
        (Some(class), _) => {
            (format!("the provisioner of {class} has made no volume"), "Check that provisioner.".to_owned())
        }
    };
    let finding = Finding::new(CLAIM_PENDING, claim.clone(), format!("The claim {} stays Pending: {why}.", claim.name));
    Ok(Some(
        finding
            .fix(Fix::new(advice))
            .grouped_by((&why, state.app.spec.destination.cluster()))
            .summed_up_as(format!("Claims stay Pending: {why}.")),
    ))
}

/// If a sync waits for a claim that binds only once a Pod of a later wave uses it: why, in a sentence.
pub(super) fn deadlock(state: &AppState<'_>, claim: &ObjectRef, wave: i64) -> Read<Option<String>> {
    let Some(Progress::Unbound(Some(class))) = state.live(claim).if_readable()?.flatten().map(|it| &it.progress) else {
        return Ok(None);
    };
    if !state
        .destination()?
        .get::<StorageClass>("", class)
        .if_readable()?
        .flatten()
        .is_some_and(StorageClass::awaits_pod)
    {
        return Ok(None);
    }
    let comparison = state.comparison(None)?;
    let may_mount = |object: &ObjectRef| match comparison {
        Some(comparison) => comparison.of(object).is_some_and(|it| it.claims.contains(&claim.name)),
        None => ["apps", "batch"].contains(&object.group()),
    };
    let user = state.app.status.resources.iter().filter(|it| may_mount(&it.reference())).min_by_key(|it| it.sync_wave);
    Ok(user.filter(|it| it.sync_wave > wave).map(|it| {
        format!("Its class {class} binds on WaitForFirstConsumer. It is in wave {wave}, and {} {}, which uses it, in wave {}.", it.kind, it.name, it.sync_wave)
    }))
}

argo_model::views! {
    struct StorageClass { metadata: Meta, volume_binding_mode: String, }
}

view!(StorageClass, "explain-storage-class", STORAGE_CLASS);

impl StorageClass {
    fn awaits_pod(&self) -> bool {
        self.volume_binding_mode == "WaitForFirstConsumer"
    }
}
