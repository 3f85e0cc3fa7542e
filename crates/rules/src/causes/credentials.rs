//! What is wrong with a repository's or a cluster's Secret, whether or not an app has failed yet.

use argo_model::names::KNOWN_HOSTS;
use argo_model::text::{duration, list};
use argo_model::{ObjectRef, SignedDuration, Timestamp, kinds, names};
use argo_report::{Finding, Fix, Severity};
use argocd::credentials::{Expiry, KnownHosts, Unseen};

use crate::codes::{CREDENTIAL_EXPIRED, CREDENTIAL_INVALID, CREDENTIAL_UNSEEN, KNOWN_HOSTS_INVALID};
use crate::commands;

/// How long before its end a credential is warned of.
const NOTICE: SignedDuration = SignedDuration::from_hours(14 * 24);

/// `None` while its end is far off. `target` is what it is for.
pub fn expired<D: Default>(secret: ObjectRef, target: &str, expiry: &Expiry, now: Timestamp) -> Option<Finding<D>> {
    let (Expiry { at, key }, left) = (expiry, expiry.at.duration_since(now));
    let (when, severity) = match left.is_negative() {
        _ if left > NOTICE => return None,
        true => (format!("expired at {at}"), Severity::Error),
        false => (format!("expires at {at}, in {}", duration(left)), Severity::Warning),
    };
    let summary = format!("The {key} for {target} in Secret {} {when}.", secret.name);
    let finding = Finding::new(CREDENTIAL_EXPIRED, secret.clone(), summary).severity(severity).grouped_by(secret);
    Some(
        finding
            .evidence("An app can stay Synced after that, and fail only at its next sync.")
            .fix(Fix::new("Put a new one in the Secret.")),
    )
}

/// `faults` are clauses.
pub fn invalid<D: Default>(secret: ObjectRef, target: &str, faults: &[String]) -> Finding<D> {
    let summary = format!("Secret {}, for {target}, cannot work: {}.", secret.name, list(faults, 3));
    let advice = if summary.contains("newline") {
        "Write it again without one: `echo` adds it, and so does `|` in YAML."
    } else {
        "Correct it where it is declared."
    };
    Finding::new(CREDENTIAL_INVALID, secret.clone(), summary).fix(Fix::new(advice)).grouped_by(secret)
}

/// A cluster's `config` is no JSON.
pub fn malformed_config<D: Default>(secret: ObjectRef, cluster: &str) -> Finding<D> {
    invalid(secret, cluster, &["its config is no JSON, so Argo CD does not know the cluster".to_owned()])
}

/// `wanted` is the label that it needs.
pub fn unseen<D: Default>(Unseen { secret, label }: &Unseen, target: &str, home: &str, wanted: &str) -> Finding<D> {
    let relabel = || {
        Fix::new("Label it, here and where it is declared.").command(commands::kubectl(
            "label",
            secret,
            &format!("--overwrite {}={wanted}", names::SECRET_TYPE),
            None,
        ))
    };
    let (why, fix) = match label {
        _ if secret.namespace != home => (
            format!("it is in the namespace {}, not {home}", secret.namespace),
            Fix::new(format!("Create it in {home}.")),
        ),
        Some(label) => (format!("its label {} is {label}, not {wanted}", names::SECRET_TYPE), relabel()),
        None => (format!("it lacks the label {}", names::SECRET_TYPE), relabel()),
    };
    let summary = format!("Argo CD does not see Secret {}, which is meant for {target}: {why}.", secret.name);
    Finding::new(CREDENTIAL_UNSEEN, secret.clone(), summary).fix(fix).grouped_by(secret)
}

/// The list of host keys does not parse.
pub fn known_hosts_invalid<D: Default>(home: &str, known: Option<&KnownHosts>) -> Finding<D> {
    let lines = list(known.into_iter().flat_map(|it| &it.broken_lines), 5);
    let place = if lines.is_empty() { "A line".to_owned() } else { format!("Line {lines}") };
    let summary = format!("{place} of ssh_known_hosts in {KNOWN_HOSTS} does not parse, so no SSH host is trusted.");
    let fix = Fix::new("Correct or remove it. A key that an editor has wrapped is the usual cause.");
    Finding::new(KNOWN_HOSTS_INVALID, kinds::CONFIG_MAP.object(home, KNOWN_HOSTS), summary)
        .likely_if(lines.is_empty())
        .fix(fix)
        .grouped_by(home)
}
