//! The report as SARIF 2.1.0, for code scanning.

use std::collections::BTreeSet;

use argo_model::text::printable;
use serde_json::{Value, json};

use crate::{Catalogue, Diagnosis, Finding, Severity};

/// A SARIF log with one run.
pub fn log(plugin: &str, version: &str, catalogue: Catalogue, diagnosis: &Diagnosis) -> Value {
    let codes: BTreeSet<&str> = diagnosis.findings.iter().map(|finding| finding.code).collect();
    let rules: Vec<Value> = catalogue
        .entries()
        .filter(|entry| codes.contains(entry.code))
        .map(|entry| {
            json!({
                "id": entry.code,
                "shortDescription": {"text": entry.headline()},
                "help": {"text": entry.body.replace("**", ""), "markdown": entry.body},
            })
        })
        .collect();
    let notifications: Vec<Value> = diagnosis
        .skipped
        .iter()
        .map(|skipped| {
            let text = format!("Not checked: {}: {}", skipped.check, skipped.reason);
            json!({"level": if skipped.is_failure { "error" } else { "note" }, "message": {"text": printable(&text)}})
        })
        .collect();
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": plugin, "version": version, "rules": rules}},
            "invocations": [{"executionSuccessful": !diagnosis.is_partial(), "toolExecutionNotifications": notifications}],
            "results": diagnosis.findings.iter().map(result).collect::<Vec<_>>(),
        }],
    })
}

fn result(finding: &Finding) -> Value {
    let level = match finding.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Info => "note",
    };
    let fixes = finding.fixes.iter().map(|fix| format!("Fix: {}", fix.summary));
    let lines = [finding.summary.clone()].into_iter().chain(finding.evidence.iter().cloned()).chain(fixes);
    let message = lines.map(|line| printable(&line).into_owned()).collect::<Vec<_>>().join("\n");
    let mut location =
        json!({"logicalLocations": [{"fullyQualifiedName": finding.object.to_string(), "kind": "resource"}]});
    if let Some(placement) = &finding.placement {
        location["physicalLocation"] = json!({
            "artifactLocation": {"uri": uri(&placement.origin.file)},
            "region": {"startLine": placement.origin.line.max(1)},
        });
    }
    json!({"ruleId": finding.code, "level": level, "message": {"text": message}, "locations": [location]})
}

fn uri(path: &str) -> String {
    let path = path.replace('\\', "/");
    let encode = |byte: u8| match byte {
        b'/' | b'-' | b'.' | b'_' | b'~' => char::from(byte).to_string(),
        _ if byte.is_ascii_alphanumeric() => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    path.trim_start_matches("./").bytes().map(encode).collect()
}
