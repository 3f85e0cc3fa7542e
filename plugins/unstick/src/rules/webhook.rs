//! An admission webhook that does not answer, and so refuses every write that it is asked about.

use std::collections::BTreeMap;

use argo_cluster::Propagation;
use argo_model::webhook::Webhook;
use argo_model::{Kind, ObjectRef, kinds, text};
use argo_plan::{Action, Change, Step, Target, Undo, annotation_path, label_path};
use argo_report::{Code, Finding, Fix};
use argo_snapshot::{Gap, Read, ReadExt, Scope, Snapshot};

use crate::hold::{Cause, Remedy};
use crate::node::{Node, kubectl};
use crate::probe::{self, Admission, Attempt};
use crate::views::WebhookConfiguration;

const WEBHOOK_UNAVAILABLE: Code = Code::error("webhook-unavailable");
const WEBHOOK_LEFT_SUSPENDED: Code = Code::warning("webhook-left-suspended");

const CONFIGURATIONS: [Kind; 2] = [kinds::MUTATING_WEBHOOKS, kinds::VALIDATING_WEBHOOKS];
/// A label and an annotation that are written with the suspension, so that a run which was killed can be finished.
/// The annotation lists the webhooks.
const SUSPENDED: &str = "kubectl-argo/suspended";

/// Webhooks of one configuration, by position and name.
type Hooks = BTreeMap<usize, String>;

/// A webhook that did not answer, with the others that would fail after it.
#[derive(Clone)]
pub(crate) struct Outage {
    finding: Finding,
    webhook: String,
    affected: Vec<(Target, Hooks)>,
}

pub(crate) fn is_configuration(kind: &Kind) -> bool {
    CONFIGURATIONS.contains(kind)
}

impl Outage {
    /// Finds the webhook that a refused write to a kind names.
    pub(crate) fn find(cluster: Snapshot<'_>, written: &Kind, name: &str, message: &str) -> Read<Self> {
        let configurations = configurations(cluster, &Scope::all())?;
        let blocks = |webhook: &Webhook| webhook.failure_policy != "Ignore" && webhook.covers(written);
        let named = configurations.iter().find_map(|(kind, configuration)| {
            let webhook = configuration.webhooks.iter().find(|webhook| webhook.name == name && blocks(webhook))?;
            Some((kind.object("", &configuration.metadata.name), webhook))
        });
        let (object, dead) =
            named.ok_or_else(|| Gap::failed(format_args!("no configuration holds the webhook {name}")))?;
        // The API server names only the first to fail, and an operator usually has a mutating and a validating one.
        let service = &dead.client_config.service;
        let is_dead = |webhook: &Webhook| {
            blocks(webhook) && (webhook.name == name || service.is_some() && webhook.client_config.service == *service)
        };
        let affected: Vec<_> = configurations
            .iter()
            .map(|(kind, configuration)| {
                (Target::existing(kind, &configuration.metadata).at(cluster.context()), hooks(configuration, is_dead))
            })
            .filter(|(_, hooks)| !hooks.is_empty())
            .collect();
        let backend =
            service.as_ref().map(|service| format!(" It is served by Service {}/{}.", service.namespace, service.name));
        let summary =
            format!("The webhook {name} does not answer, so the API server refuses changes to {}.", written.resource());
        let finding = Finding::new(WEBHOOK_UNAVAILABLE, object, summary)
            .evidence(format!("A dry run fails: {message}"))
            .related(affected.iter().map(|(target, _)| target.reference()))
            .fix(Fix::new(format!(
                "If its operator should be running, bring that back.{}",
                backend.unwrap_or_default()
            )));
        Ok(Self { finding, webhook: name.to_owned(), affected })
    }

    /// The cause, where the webhook stands in the way of another remedy. [`around`] adds the steps.
    pub(crate) fn cause(&self, blocked: &Node<'_>) -> Cause {
        let set_aside = Fix::new("The plan sets it aside for its own changes, and then puts it back. It stays broken.");
        let remove = Fix::new("If its operator was uninstalled for good, delete the configuration.")
            .command(kubectl(blocked.cluster, &format!("delete {}", self.finding.object.kubectl_arguments())));
        Cause::new(self.finding.clone().fix(set_aside), "cannot be changed")
            .shared_by(&self.webhook)
            .last_resort(remove)
    }

    /// The cause, where the webhook stops a controller from removing its finalizer.
    fn blocking_release_of(&self, object: &Node<'_>) -> Cause {
        let mut cause = self.cause(object);
        cause.finding =
            self.finding.clone().evidence(format!("Nobody can remove a finalizer from {object} meanwhile."));
        cause
    }

    /// The cause, where the webhook stops a controller from deleting an object.
    pub(super) fn blocking_deletion_of(&self, object: &Node<'_>) -> Cause {
        let delete = Step::new(
            format!("Delete {object}, as its controller has been trying to"),
            object.target(),
            Action::Delete(Propagation::Foreground),
        )
        .undo(Undo::Impossible("its deletion had been asked for already".into()));
        let mut cause = self.cause(object);
        cause.finding = self.finding.clone().related([object.reference()]);
        cause.label = format!("cannot delete {object}");
        cause.remedy(Remedy::resuming(
            "Set it aside for this one deletion, and then put it back. It stays broken.",
            [delete],
        ))
    }
}

/// The cause, if an object that seems only to await its controller cannot be changed by anybody.
pub(crate) fn freezing(node: &Node<'_>) -> Read<Option<Cause>> {
    match probe::dry_run(node.cluster, &node.target(), Attempt::Update).if_readable()? {
        Some(Admission::WebhookDown { webhook, message }) => {
            Ok(Some(Outage::find(node.cluster, &node.kind, webhook, message)?.blocking_release_of(node)))
        }
        _ => Ok(None),
    }
}

/// Wraps steps so that they run with the dead webhooks set aside.
pub(crate) fn around<'o>(outages: impl Iterator<Item = &'o Outage>, steps: Vec<Step>) -> Vec<Step> {
    let mut all: BTreeMap<(Option<String>, ObjectRef), (Target, Hooks)> = BTreeMap::new();
    for (target, hooks) in outages.flat_map(|outage| &outage.affected) {
        all.entry((target.context.clone(), target.reference()))
            .or_insert_with(|| (target.clone(), Hooks::new()))
            .1
            .extend(hooks.clone());
    }
    let suspensions = all.values().map(|(target, hooks)| suspend(target, hooks));
    suspensions.chain(steps).chain(all.values().map(|(target, hooks)| restore(target, hooks))).collect()
}

/// Webhooks that an interrupted run set aside and never put back, each with the step that does.
pub(crate) fn left_suspended(cluster: Snapshot<'_>) -> Read<Vec<(Finding, Step)>> {
    let marked = configurations(cluster, &Scope::all().labelled(SUSPENDED)).if_readable()?.unwrap_or_default();
    let found = marked.into_iter().map(|(kind, configuration)| {
        let hooks = hooks(configuration, |webhook| configuration.metadata.has_option(SUSPENDED, &webhook.name));
        let target = Target::existing(&kind, &configuration.metadata).at(cluster.context());
        let summary = format!(
            "An interrupted run left {} set aside, so writes pass unchecked while it is down.",
            text::list(hooks.values(), 3)
        );
        let command = format!("kubectl argo-unstick {} --yes", target.reference().kubectl_arguments());
        let finding = Finding::new(WEBHOOK_LEFT_SUSPENDED, target.reference(), summary)
            .fix(Fix::new("Put it back.").command(command));
        (finding, restore(&target, &hooks))
    });
    Ok(found.collect())
}

fn suspend(target: &Target, hooks: &Hooks) -> Step {
    let list = hooks.values().map(String::as_str).collect::<Vec<_>>().join(",");
    let marks = [Change::put(label_path(SUSPENDED), "true"), Change::put(annotation_path(SUSPENDED), list)];
    let summary =
        format!("Set failurePolicy to Ignore for {} in {}", text::list(hooks.values(), 3), target.reference());
    Step::patch(summary, target.clone(), policy(hooks, "Fail", "Ignore").chain(marks))
        .at_stake(["for a moment, other writes pass it unchecked too".to_owned()])
}

fn restore(target: &Target, hooks: &Hooks) -> Step {
    let marks = [Change::clear(label_path(SUSPENDED)), Change::clear(annotation_path(SUSPENDED))];
    let summary = format!("Set failurePolicy back to Fail in {}", target.reference());
    Step::patch(summary, target.clone(), policy(hooks, "Ignore", "Fail").chain(marks))
        .always()
        .if_present()
        .undo(Undo::Nothing)
}

fn policy(hooks: &Hooks, from: &'static str, to: &'static str) -> impl Iterator<Item = Change> {
    hooks.iter().flat_map(move |(index, name)| {
        [
            Change::expect(format!("/webhooks/{index}/name"), &**name),
            Change::replace(format!("/webhooks/{index}/failurePolicy"), from, to),
        ]
    })
}

fn configurations<'a>(cluster: Snapshot<'a>, scope: &Scope) -> Read<Vec<(Kind, &'a WebhookConfiguration)>> {
    let mut all = Vec::new();
    for (listed, kind) in CONFIGURATIONS.map(|kind| (cluster.list_as::<WebhookConfiguration>(&kind, scope), kind)) {
        all.extend(listed?.iter().map(|configuration| (kind.clone(), configuration)));
    }
    Ok(all)
}

fn hooks(configuration: &WebhookConfiguration, is_wanted: impl Fn(&Webhook) -> bool) -> Hooks {
    let wanted = configuration.webhooks.iter().enumerate().filter(|(_, webhook)| is_wanted(webhook));
    wanted.map(|(index, webhook)| (index, webhook.name.clone())).collect()
}
