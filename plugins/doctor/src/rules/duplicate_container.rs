//! The chart and the plain manifests name containers differently, so applying one over the other doubles them.

use argo_helm::Difference;
use argo_model::text::{self, shell_quote};
use argo_report::{Code, Finding, Fix};
use argo_snapshot::Read;
use serde_json::json;

use super::Found;
use crate::component::Component;
use crate::exam::Exam;
use crate::helm;
use crate::story::{Fault, Part};
use crate::views::Container;

const DUPLICATE: Code = Code::error("duplicate-component-container");

pub(super) fn check(exam: &Exam<'_>, found: &mut Found) -> Read<()> {
    for component in exam.components()? {
        for pair in doubles(component) {
            found.push(fault(exam, component, pair));
        }
    }
    Ok(())
}

/// The pairs of containers that declare the same port, or are one component under its two names.
pub(super) fn doubles<'a>(component: &Component<'a>) -> Vec<[&'a Container; 2]> {
    let containers: Vec<_> = component.pod().running().collect();
    let pairs = containers
        .iter()
        .enumerate()
        .flat_map(|(index, first)| containers.iter().skip(index + 1).map(|second| [*first, *second]));
    let is_renamed = |[first, second]: [&Container; 2]| {
        let names = [first, second].map(|container| container.name.strip_prefix("argocd-").unwrap_or(&container.name));
        names == [component.role.label(); 2]
    };
    pairs.filter(|pair| !shared_ports(*pair).is_empty() || is_renamed(*pair)).collect()
}

fn shared_ports([first, second]: [&Container; 2]) -> Vec<i64> {
    let shared = first.ports.iter().filter(|port| second.ports.iter().any(|other| port.collides_with(other)));
    shared.map(|port| port.container_port).collect()
}

fn fault(exam: &Exam<'_>, component: &Component<'_>, pair @ [first, second]: [&Container; 2]) -> Fault {
    let ports = shared_ports(pair);
    let clash = match ports.as_slice() {
        [] => "that run the same program".to_owned(),
        ports => format!("on port {}, and only one can listen there", text::list(ports, 3)),
    };
    let summary = format!("The {} has two containers, {} and {}, {clash}.", component.title(), first.name, second.name);
    let finding = Finding::new(DUPLICATE, component.reference.clone(), summary)
        .facts(pair.map(|container| format!("{} runs {}.", container.name, container.image)));

    let drifts = helm::drifts(exam);
    let mut differences =
        drifts.iter().filter(|drift| drift.object == component.reference).flat_map(|drift| &drift.differences);
    let surplus = differences.find_map(|difference| match difference {
        Difference::ContainerAdded { name } => pair.into_iter().find(|container| container.name == *name),
        _ => None,
    });
    let finding = match surplus {
        Some(surplus) => finding
            .evidence(format!(
                "The Helm record has no container {}, and a Helm upgrade leaves it in place.",
                surplus.name
            ))
            .fix(removal(
                format!("Delete the container {}, which the Helm record lacks:", surplus.name),
                component,
                surplus,
            )),
        None => finding.fixes([[second, first], [first, second]].map(|[kept, surplus]| {
            let summary = format!("If your chart or manifests declare {}, delete {}:", kept.name, surplus.name);
            removal(summary, component, surplus)
        })),
    };
    Fault::from(finding).breaks(pair.map(|container| Part::container(component, container)))
}

fn removal(summary: String, component: &Component<'_>, container: &Container) -> Fix {
    let is_init = component.pod().init_containers.iter().any(|init| init.name == container.name);
    let list = if is_init { "initContainers" } else { "containers" };
    let patch = json!({"spec": {"template": {"spec": {list: [{"name": container.name, "$patch": "delete"}]}}}});
    Fix::new(summary).command(format!(
        "kubectl patch {} -p {}",
        component.reference.kubectl_arguments(),
        shell_quote(&patch.to_string())
    ))
}
