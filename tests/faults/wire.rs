//! Reads that fail. A run may give up or say what it missed, but it never gives an all-clear or a new diagnosis.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use argo_testkit::Output;
use serde_json::Value;

use crate::faults::proxy::{Fault, Upstream};
use crate::faults::site::site;
use crate::faults::{SUITE, for_each};

const FAULTS: [Fault; 5] =
    [Fault::Status(429), Fault::Status(500), Fault::Status(503), Fault::CutShort, Fault::Silence];
/// Keeps the test short for the plugins that list every kind.
const MOST_REQUESTS: usize = 20;

/// Only silence needs a short deadline, and on a busy machine that would fail honest requests too.
fn deadline(fault: Fault) -> &'static str {
    if fault == Fault::Silence { "--request-timeout=3s" } else { "--request-timeout=30s" }
}

/// The codes of a report's findings, or of its certain errors alone.
fn codes(output: &Output, only_certain_errors: bool) -> BTreeSet<String> {
    let report = if output.stdout.is_empty() { Value::Null } else { output.json() };
    // `unrecognised-condition` only quotes Argo CD, which is right when a read that would explain it has failed.
    let is_certain_error = |finding: &Value| {
        finding["severity"] == "error"
            && finding["confidence"] == "certain"
            && finding["code"] != "unrecognised-condition"
    };
    let findings = report["findings"].as_array().into_iter().flatten();
    let chosen = findings.filter(|finding| !only_certain_errors || is_certain_error(finding));
    chosen.map(|finding| finding["code"].to_string()).collect()
}

#[test]
fn a_server_that_fails_every_request_gives_exit_2_or_3() {
    let (site, upstream) = (site(), Upstream::start(site().lab));
    for_each(&site.diagnoses, |diagnosis| {
        for fault in FAULTS {
            let output =
                SUITE.on(site.lab, &diagnosis.command).args([&*upstream.spoil(move |_| fault), deadline(fault)]).json();
            assert!([2, 3].contains(&output.code), "{fault:?}: {output}");
        }
    });
}

#[test]
fn no_single_failing_read_gives_an_all_clear_or_a_new_diagnosis() {
    let (site, upstream) = (site(), Upstream::start(site().lab));
    for_each(&site.diagnoses, |diagnosis| {
        let requests = Arc::new(Mutex::new(BTreeSet::new()));
        let seen = Arc::clone(&requests);
        let recorder = upstream.spoil(move |request| {
            seen.lock().unwrap().insert(request.to_owned());
            Fault::None
        });
        let healthy = SUITE.on(site.lab, &diagnosis.command).args([&*recorder]).json().assert_exit(1);
        healthy.finding(diagnosis.code);
        let requests = requests.lock().unwrap().clone();
        let stride = requests.len().div_ceil(MOST_REQUESTS);
        for (request, fault) in requests.into_iter().step_by(stride).zip(FAULTS.into_iter().cycle()) {
            let spoilt = request.clone();
            let proxy = upstream.spoil(move |request| if request == spoilt { fault } else { Fault::None });
            let output = SUITE.on(site.lab, &diagnosis.command).args([&*proxy, deadline(fault)]).json();
            assert!([1, 2, 3].contains(&output.code), "{fault:?} on {request}: {output}");
            assert!(!output.says("Status {"), "a debug dump, with {fault:?} on {request}: {output}");
            assert!(codes(&output, true).is_subset(&codes(&healthy, false)), "{fault:?} on {request}: {output}");
        }
    });
}

#[test]
fn an_expired_continue_token_never_shortens_a_backup() {
    let (site, upstream) = (site(), Upstream::start(site().lab));
    let create = |name: &str, proxy: String| {
        let file = site.lab.dir().join(name);
        let output = SUITE.on(site.lab, format!("backup create {}", file.display())).args([&*proxy]).json();
        (output, file.exists())
    };
    let (whole, _) = create("whole.backup", upstream.spoil(|_| Fault::TinyPages));
    let has_expired = Arc::new(AtomicBool::new(false));
    let flag = Arc::clone(&has_expired);
    let expire_once = move |request: &str| {
        let expires =
            request.contains("/applications?") && request.contains("continue=") && !flag.swap(true, Ordering::SeqCst);
        if expires { Fault::Status(410) } else { Fault::TinyPages }
    };
    let (retried, is_written) = create("retried.backup", upstream.spoil(expire_once));
    assert!(has_expired.load(Ordering::SeqCst));
    if is_written {
        let counts = |output: &Output| {
            output.json()["backup"]
                .as_object()
                .unwrap()
                .iter()
                .filter(|(_, value)| !value.is_string())
                .map(|(_, value)| value.clone())
                .collect::<Vec<_>>()
        };
        assert_eq!(counts(&retried), counts(&whole));
    } else {
        retried.assert_exit(2);
    }
}
