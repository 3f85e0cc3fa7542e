//! A setting that was written after argocd-server started, so that the manifests agree and the process does not.

use argo_model::{names, text};
use argo_report::{Code, Fix, Severity};
use argo_rules::{Findings, Rule};
use argo_snapshot::{Read, Scope};
use argocd::{Origin, Setting};

use crate::finding::{RouteFinding, Routed, about};
use crate::routing::Routing;
use crate::server::Server;
use crate::views::workload::Pod;

const RESTART_PENDING: Code = Code::warning("restart-pending");

pub(super) const RULE: Rule<Routing> =
    Rule { name: "whether argocd-server has been restarted", codes: &[RESTART_PENDING], check };

fn check<'a>(routing: &Routing<'_, 'a>, found: &mut Findings<RouteFinding<'a>>) -> Read<()> {
    for server in routing.servers {
        let paths =
            [&server.root_path, &server.base_href].into_iter().filter(|setting| setting.origin != Origin::Default);
        let written: Vec<_> =
            [&server.insecure].into_iter().chain(paths).filter(|setting| setting.changed_at.is_some()).collect();
        if written.is_empty() {
            continue;
        }
        match pods_of(routing, server) {
            Ok(pods) => {
                found.extend(stale(server, &written, &pods).map(|finding| finding.on_hosts(routing.hosts_of(server))))
            }
            Err(gap) => found.skip("whether argocd-server has been restarted", gap),
        }
    }
    Ok(())
}

fn pods_of<'a>(routing: &Routing<'_, 'a>, server: &Server<'a>) -> Read<Vec<&'a Pod>> {
    let workload = server.workload.view;
    let labels = &workload.spec.template.metadata.labels;
    // The name label, unlike a chart's version labels, is also on Pods from before an upgrade.
    let label = labels.get_key_value(names::NAME_LABEL).or(labels.first_key_value());
    let labels = label.and_then(|(key, value)| format!("{key}={value}").parse().ok());
    let pods =
        routing.inventory.snapshot.list::<Pod>(&Scope { labels, ..Scope::namespace(&workload.metadata.namespace) })?;
    Ok(pods.iter().filter(|pod| workload.may_own(&pod.metadata) && !pod.metadata.is_terminating()).collect())
}

fn stale<'a>(server: &Server<'a>, written: &[&Setting], pods: &[&Pod]) -> Option<RouteFinding<'a>> {
    let (source, container) = (server.source(), &server.container.name);
    let is_stale = |setting: &Setting, pod: &Pod| setting.is_newer_than(pod, container);
    let late = written.iter().filter(|setting| pods.iter().any(|pod| is_stale(setting, pod)));
    let setting = late.min_by_key(|setting| setting.origin == Origin::Default)?;
    let started = pods.iter().filter(|pod| is_stale(setting, pod)).filter_map(|pod| {
        Some(format!("Pod {} started at {}", pod.metadata.name, argocd::started_at(pod, container)?))
    });
    let (severity, summary) = match &setting.origin {
        Origin::Default => (
            Severity::Info,
            format!(
                "The settings of {source} changed after it started; if server.insecure was removed, it still applies."
            ),
        ),
        origin => (Severity::Warning, format!("{source} probably runs with an old value of {origin}.")),
    };
    let finding = about(RESTART_PENDING, source, summary)
        .severity(severity)
        .likely_if(true)
        .evidence(format!("The ConfigMap was written at {}, but {}.", setting.changed_at?, text::list(started, 3)))
        .evidence("It is read only at start, so visitors get the old behaviour. The time also moves when the same tool edits another key.")
        .fixes([Fix::new("Restart it.").command(server.restart_command())]);
    Some(finding)
}
