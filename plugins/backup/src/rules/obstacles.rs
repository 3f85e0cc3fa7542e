//! `crd-not-installed`, `namespace-terminating`, `object-terminating`: what in the cluster stands in a restore's way.

use argo_model::{kinds, text};
use argo_report::{Code, Finding, Fix};
use argo_rules::codes::NAMESPACE_TERMINATING;
use argo_rules::{Findings, Rule, commands};
use argo_snapshot::Read;

use crate::restore::{Comparison, Standing};
use crate::state::{Entry, StateKind};
use crate::subjects::Compared;

const NOT_INSTALLED: Code = Code::error("crd-not-installed");
const OBJECT_TERMINATING: Code = Code::error("object-terminating");

pub(super) const RULE: Rule<Compared> =
    Rule { name: "obstacles", codes: &[NOT_INSTALLED, NAMESPACE_TERMINATING, OBJECT_TERMINATING], check };

fn check(Compared { comparison, .. }: &Compared<'_>, found: &mut Findings) -> Read<()> {
    let unserved = comparison.unserved.iter().filter_map(|kind| not_installed(comparison, *kind));
    let namespaces = comparison.terminating_namespaces.iter().map(|name| namespace_terminating(comparison, name));
    let objects = comparison.objects().filter(|(entry, standing)| {
        matches!(standing, Standing::Terminating)
            && !comparison.terminating_namespaces.contains(&entry.metadata.namespace)
    });
    found.extend(unserved.chain(namespaces).chain(objects.map(|(entry, _)| object_terminating(entry))));
    Ok(())
}

/// Why nothing at all may be restored. Other obstacles hold up only their own objects.
pub(crate) fn refusals(comparison: &Comparison) -> Vec<Fix> {
    let terminating = comparison
        .terminating_namespaces
        .iter()
        .map(|name| Fix::new(format!("The namespace {name} is being deleted. Once it has gone, run this again.")));
    let has_no_argocd =
        [StateKind::AppProject, StateKind::Application].iter().any(|it| comparison.unserved.contains(it));
    let uninstalled = has_no_argocd.then(|| Fix::new("Argo CD is not installed here. Install it, or check --context."));
    terminating.chain(uninstalled).collect()
}

fn not_installed(comparison: &Comparison, kind: StateKind) -> Option<Finding> {
    let victims: Vec<_> = comparison.absent().filter(|entry| entry.kind == kind).map(Entry::reference).collect();
    let (crd, count) = (kind.api().resource(), text::count(victims.len(), &kind.to_string()));
    let summary = format!("The CRD {crd} is not installed, so {count} cannot be restored.");
    (!victims.is_empty()).then(|| {
        Finding::new(NOT_INSTALLED, kinds::CRD.object("", &crd), summary)
            .related(victims)
            .fix(Fix::new("Install Argo CD with its CRDs first; a backup holds its state, not the install."))
    })
}

fn namespace_terminating(comparison: &Comparison, name: &str) -> Finding {
    let namespace = kinds::NAMESPACE.object("", name);
    let victims = comparison.objects().map(|(entry, _)| entry.reference()).filter(|it| it.namespace == name);
    let summary = format!("The namespace {name} is being deleted, so nothing can be restored into it.");
    Finding::new(NAMESPACE_TERMINATING, namespace.clone(), summary)
        .related(victims)
        .fix(Fix::new("See what holds it, and free it.").command(commands::unstick(&namespace, "")))
}

fn object_terminating(entry: &Entry) -> Finding {
    let object = entry.reference();
    let summary = format!("{object} is being deleted, and cannot be restored until it has gone.");
    Finding::new(OBJECT_TERMINATING, object.clone(), summary)
        .fix(Fix::new("See what holds it, then restore again.").command(commands::unstick(&object, "")))
}
