//! argocd-server makes its signing key only when it starts, so one that is wiped later stays away.

use argo_model::names::MAIN_SECRET;
use argo_model::{KindView, SecretKeys, kinds};
use argo_report::{Code, Finding, Fix, Part};
use argo_rules::{Findings, Rule};
use argo_snapshot::{Gap, Read, ReadExt};
use argocd::Role;

use crate::advice;
use crate::state::InstallState;

const SIGNING_KEY_MISSING: Code = Code::error("signing-key-missing");
const KEY: &str = "server.secretkey";

pub(super) const RULE: Rule<InstallState> = Rule { name: "the signing key", codes: &[SIGNING_KEY_MISSING], check };

fn check(argo: &InstallState<'_>, found: &mut Findings) -> Read<()> {
    let server = argo.with_role(Role::Server).find(|it| it.wiring.status.ready_replicas.is_some_and(|ready| ready > 0));
    let Some(server) = server else { return Ok(()) };
    let read = argo.snapshot.get::<SecretKeys>(argo.home(), MAIN_SECRET);
    let secret = if argo.is_complete() { read.map_err(Gap::optional)? } else { read.if_readable()?.flatten() };
    let problem = match secret {
        Some(secret) if secret.keys().all(|key| key != KEY) && !secret.metadata.uid.is_empty() => {
            format!("has no {KEY}")
        }
        None if argo.is_complete() => format!("does not exist, and {KEY} went with it"),
        _ => return Ok(()),
    };
    let object = kinds::SECRET.object(argo.home(), MAIN_SECRET);
    let parent = secret.map(|it| argo.installs.parent_of(argo.snapshot, &it.reference(), &it.metadata).if_readable());
    let parent = parent.transpose()?.flatten().flatten().map(|it| it.reference());
    let keep = match &parent {
        Some(parent) => {
            format!("First keep {parent} from emptying it again: drop Replace=true, or ignore the Secret's /data.")
        }
        None => {
            "First find what rewrites it, such as `helm upgrade --force` or a secrets operator, and have that merge."
                .to_owned()
        }
    };
    let restart = if secret.is_some() {
        "Then restart"
    } else {
        "Then create it empty, or restore it from a backup, and restart"
    };
    let summary = format!("Secret {MAIN_SECRET} {problem}, so argocd-server stays ready and fails every login.");
    let finding = Finding::new(SIGNING_KEY_MISSING, object, summary)
        .evidence("The server writes that key only when it starts.")
        .related(parent)
        .fix(Fix::new(keep))
        .fix(advice::restart(
            &format!("{restart} the server. Every session and API token ends, and the admin password may be new:"),
            server,
        ));
    found.push(finding.breaks([Part::Container(server.reference.clone(), server.main.name.clone())]));
    Ok(())
}
