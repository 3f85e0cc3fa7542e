//! Setting dead webhooks aside for the length of a plan.

use std::collections::BTreeMap;

use argo_model::text;
use argo_model::webhook::Webhook;
use argo_plan::{Change, Step, Target, Undo, annotation_path, label_path};

/// A label and an annotation that are written with the suspension, so that a run which was killed can be finished.
/// The annotation lists the webhooks.
pub(crate) const SUSPENDED: &str = "kubectl-argo/suspended";

/// Some of the webhooks of one configuration.
#[derive(Clone)]
pub(crate) struct Hooks {
    pub(crate) configuration: Target,
    /// By position in the configuration.
    pub(crate) names: BTreeMap<usize, String>,
}

/// Wraps steps so that they run with these webhooks set aside.
pub(crate) fn around<'h>(dead: impl Iterator<Item = &'h Hooks>, steps: impl Iterator<Item = Step>) -> Vec<Step> {
    let mut merged = BTreeMap::new();
    for hooks in dead {
        let place = (&hooks.configuration.context, hooks.configuration.reference());
        merged.entry(place).or_insert_with(|| hooks.clone()).names.extend(hooks.names.clone());
    }
    merged.values().map(Hooks::suspend).chain(steps).chain(merged.values().map(Hooks::restore)).collect()
}

impl Hooks {
    pub(crate) fn among(configuration: Target, webhooks: &[Webhook], is_wanted: impl Fn(&Webhook) -> bool) -> Self {
        let wanted = webhooks.iter().enumerate().filter(|(_, webhook)| is_wanted(webhook));
        Self { configuration, names: wanted.map(|(index, webhook)| (index, webhook.name.clone())).collect() }
    }

    fn suspend(&self) -> Step {
        let list = self.names.values().map(String::as_str).collect::<Vec<_>>().join(",");
        let marks = [Change::put(label_path(SUSPENDED), "true"), Change::put(annotation_path(SUSPENDED), list)];
        let (names, place) = (text::list(self.names.values(), 3), self.configuration.reference());
        let summary = format!("Set failurePolicy to Ignore for {names} in {place}");
        Step::patch(summary, self.configuration.clone(), self.policy("Fail", "Ignore").chain(marks))
            .at_stake(["for a moment, other writes pass it unchecked too".to_owned()])
    }

    pub(crate) fn restore(&self) -> Step {
        let marks = [Change::clear(label_path(SUSPENDED)), Change::clear(annotation_path(SUSPENDED))];
        let summary = format!("Set failurePolicy back to Fail in {}", self.configuration.reference());
        Step::patch(summary, self.configuration.clone(), self.policy("Ignore", "Fail").chain(marks))
            .always()
            .if_present()
            .undo(Undo::Nothing)
    }

    fn policy(&self, from: &'static str, to: &'static str) -> impl Iterator<Item = Change> {
        self.names.iter().flat_map(move |(index, name)| {
            [
                Change::expect(format!("/webhooks/{index}/name"), &**name),
                Change::replace(format!("/webhooks/{index}/failurePolicy"), from, to),
            ]
        })
    }
}
