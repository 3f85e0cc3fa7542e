//! `--upgrade`: what changes on the way, the commands for this install, and the ones that would make a mess of it.

mod ahead;
mod change;
mod changes;
mod chart;
mod manifests;
mod proofs;
mod signs;
mod span;
mod traits;

use argo_model::text::shell_quote;
use argo_report::{Block, Fix, Section, Severity};
use semver::Version;
use serde_json::json;

pub(crate) use self::ahead::{check, codes};
pub(crate) use self::span::Span;
use crate::advice::context_flag;
use crate::method::Method;
use crate::state::InstallState;

/// One way of upgrading.
#[derive(Default)]
struct Route {
    steps: Vec<Fix>,
    avoid: Vec<&'static str>,
}

/// Reads `--from` and `--to`.
pub(crate) fn parse_version(text: &str) -> Result<Version, String> {
    Version::parse(text.trim_start_matches('v'))
        .map_err(|_| "give a whole version, such as 10.1.1 or v3.4.3".to_owned())
}

pub(crate) fn sections(
    argo: &InstallState<'_>,
    target: Option<&Version>,
    span: &Span,
    worst: Option<Severity>,
    aim: impl Fn(&str) -> String,
) -> Vec<Section> {
    let Route { steps: own_steps, avoid } = route(argo, target);
    let file = format!("argocd-{}.backup", argo.snapshot.now().strftime("%Y%m%d-%H%M%S"));
    let place = format!("{} --argocd-namespace {}", context_flag(argo, "--context"), shell_quote(argo.home()));
    let mut steps = vec![
        Fix::new("Back up Argo CD's state. The file holds credentials; --recipient encrypts it.")
            .command(format!("kubectl argo-backup{place} create {file}")),
        Fix::new("Check the backup.").command(format!("kubectl argo-backup verify {file}")),
    ];
    steps.extend(own_steps);
    steps.push(Fix::new("Check the result.").command(format!("kubectl argo-doctor{place}")));

    let mut notes = vec![whereabouts(argo)];
    if worst >= Some(Severity::Warning) {
        notes.push("Deal with the findings above first.".to_owned());
    }
    let from = span.from.map(|it| it.to_string());
    notes.push(format!("Argo CD's changes were checked from {} to {}.", from.as_deref().unwrap_or("2.12"), span.to));
    let (also, unseen) = ahead::unseen(span);
    let listed: Vec<_> = steps
        .iter()
        .map(|step| json!({"summary": step.summary, "command": aim(step.command.as_deref().unwrap_or_default())}))
        .collect();
    let data = json!({"to": target.map(Version::to_string), "argocd": {"from": from, "to": span.to.to_string()}, "unseen": unseen, "steps": listed, "avoid": avoid});
    let own = [
        Section::after("What would make a mess").block(Block::Bullets(avoid.into_iter().map(str::to_owned).collect())),
        Section::after("To upgrade")
            .block(Block::Paragraph(notes.join(" ")))
            .block(Block::Steps(steps))
            .data("upgrade", data),
    ];
    also.into_iter().chain(own).collect()
}

fn route(argo: &InstallState<'_>, target: Option<&Version>) -> Route {
    let version = target.map_or("the new version".to_owned(), Version::to_string);
    let by_hand = |step: String, avoid: &'static str| Route { steps: vec![Fix::new(step)], avoid: vec![avoid] };
    match &argo.method {
        Method::Helm(release) => chart::release(argo, *release, target),
        Method::Tiller => chart::after_tiller(argo, target),
        Method::Manifests => manifests::route(argo, target),
        Method::Application { app, location } => by_hand(
            format!(
                "Set {version} in {location}, and sync {app} with the option ServerSideApply=true, which the large CRDs need."
            ),
            "Helm or kubectl apply. Argo CD would put its own version back, and an old Helm release would bring back old values.",
        ),
        Method::Operator(resource) => by_hand(
            format!("Upgrade the operator, or set {version} in {resource}."),
            "Helm or kubectl apply. The operator would put its own workloads back.",
        ),
        Method::RenderedChart => by_hand(
            format!("Set the chart to {version} wherever it is rendered, and apply it the same way as before."),
            "helm upgrade, which has no release here until kubectl argo-adopt hands the objects over; or Argo CD's plain manifests, which double the containers.",
        ),
        Method::Unknown => by_hand(
            "Find out how Argo CD was installed, and upgrade it the same way. None of its workloads was seen."
                .to_owned(),
            "Mixing methods: plain manifests applied over the chart double the containers.",
        ),
    }
}

fn whereabouts(argo: &InstallState<'_>) -> String {
    let connection = argo.snapshot.connection();
    if argo.is_complete() {
        format!(
            "These commands act on {}, through the context {}. Be sure that this is the cluster you mean.",
            connection.server, connection.context
        )
    } else {
        "Only files were read, so these commands act on whichever context is current. Run this against the cluster first.".to_owned()
    }
}

/// The version as a word of a command. Left unset, it stops the shell rather than meaning "the newest".
fn version_word(target: Option<&Version>) -> String {
    target.map_or("${VERSION:?}".to_owned(), Version::to_string)
}
