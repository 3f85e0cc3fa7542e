//! An app whose spec Argo CD refuses, whatever its cluster holds.

use argo_report::{Finding, Fix};
use argo_rules::codes::{CLUSTER_NOT_REGISTERED, SPEC_INVALID};
use argo_rules::{Findings, Rule};
use argo_snapshot::Read;

use super::Rendered;
use crate::finding::{Placed, about};

pub(super) const RULE: Rule<Rendered> =
    Rule { name: "sources and destinations", codes: &[SPEC_INVALID, CLUSTER_NOT_REGISTERED], check };

fn check(rendered: &Rendered<'_>, found: &mut Findings<Placed>) -> Read<()> {
    for (node, app) in rendered.apps() {
        let (spec, object) = (&app.view.spec, node.object());
        let (destination, sources) = (&spec.destination, spec.effective_sources());
        let written = argocd::source::inputs::whole_sources(&node.declared.json["spec"]);
        let lacks_path = written.iter().any(|it| ["path", "chart", "ref"].iter().all(|key| it[key].is_null()));
        let fault = match () {
            () if destination.cluster().is_empty() => {
                Some(("its destination has neither a server nor a name", "destination"))
            }
            () if !destination.server.is_empty() && !destination.name.is_empty() => {
                Some(("its destination has both a server and a name", "destination"))
            }
            () if sources.is_empty() => Some(("it has no source", "spec")),
            () if sources.iter().any(|it| it.repo_url.is_empty()) => Some(("a source has no repoURL", "spec")),
            () if lacks_path && spec.sources.is_empty() => {
                Some(("its source has neither a path nor a chart", "repoURL"))
            }
            () if sources.iter().any(|it| !it.chart.is_empty() && it.target_revision.is_empty()) => {
                Some(("a chart has no targetRevision", "chart"))
            }
            () => None,
        };
        if let Some((fault, field)) = fault {
            let finding =
                Finding::new(SPEC_INVALID, object.clone(), format!("Argo CD will refuse {}: {fault}.", object.name));
            found.push(about(finding.fix(Fix::new("Correct the spec.")), field));
        } else if !destination.server.is_empty()
            && !destination.server.contains("://")
            && !rendered.side.is_live()
            && !rendered.estate.registers(destination)
        {
            let summary =
                format!("{} gives {} as its destination's server, which is no URL.", object.name, destination.server);
            let fix = Fix::new("Give the cluster's URL or, if that is its name, write it under `name`.");
            found.push(about(
                Finding::new(CLUSTER_NOT_REGISTERED, object.clone(), summary).fix(fix),
                &destination.server,
            ));
        }
    }
    Ok(())
}
