//! A run that is cut short just after it has set a webhook aside.

use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::time::Duration;

use argo_testkit::{Lab, Run};
use serde_json::json;

use crate::faults::changes::{stuck_behind_a_webhook, webhook_policy};
use crate::faults::proxy::{Fault, Upstream, is_write};
use crate::faults::{SUITE, for_each};

/// Runs a program on the run's process at its first write, and returns how the run ended.
fn disturb(run: &Run, upstream: &Upstream, program: &'static [&'static str]) -> std::process::ExitStatus {
    let (process, is_first) = (Arc::new(AtomicU32::new(0)), AtomicBool::new(true));
    let victim = Arc::clone(&process);
    let proxy = upstream.spoil_with(
        move |it| if is_write(it) && is_first.swap(false, Ordering::SeqCst) { Fault::Interrupt } else { Fault::None },
        move || {
            let id = victim.load(Ordering::SeqCst).to_string();
            assert!(Command::new(program[0]).args(&program[1..]).arg(id).status().unwrap().success());
            // Long enough for the signal to arrive before the reply does.
            std::thread::sleep(Duration::from_secs(1));
        },
    );
    let run = run.clone().args([&*proxy]);
    let mut child = run.command().stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    process.store(child.id(), Ordering::SeqCst);
    child.wait().unwrap()
}

#[test]
fn a_webhook_is_put_back_after_a_signal_or_on_a_full_disk_and_a_kill_is_followed_up() {
    let lab = Lab::own_bare();
    let upstream = Upstream::start(&lab);
    let staged = |name: &str| {
        let command = stuck_behind_a_webhook(&lab, name);
        SUITE.on(&lab, command).args("--yes").env("XDG_STATE_HOME", lab.dir().join(name))
    };
    let cases: [(&str, &[&str], Option<i32>); 4] = [
        ("hangup", &["sh", "-c", "kill -HUP $0"], Some(1)),
        ("interrupt", &["sh", "-c", "kill -INT $0"], Some(2)),
        ("terminate", &["sh", "-c", "kill -TERM $0"], Some(15)),
        ("full", &["prlimit", "--fsize=0", "--pid"], None),
    ];
    for_each(&cases, |(name, program, signal)| {
        let status = disturb(&staged(name), &upstream, program);
        assert!(status.signal() == *signal && !status.success(), "{name}: {status}");
        assert_eq!(webhook_policy(&lab, name), json!(["Fail", "held"]), "{name}");
    });

    disturb(&staged("killed"), &upstream, &["sh", "-c", "kill -KILL $0"]);
    assert_eq!(webhook_policy(&lab, "killed"), json!(["Ignore", "held"]));
    let next = |command: &str| SUITE.on(&lab, command).env("XDG_STATE_HOME", lab.dir().join("killed"));
    let offer = next("ingress").json().json()["unfinished"][0].clone();
    assert!(offer["finish"].as_str().unwrap().contains("guarded-by=killed"), "{offer}");
    next("unstick --yes --undo").args([offer["journal"].as_str().unwrap()]).run().assert_exit(0);
    assert_eq!(webhook_policy(&lab, "killed"), json!(["Fail", "held"]));
    next("ingress").run().assert_never_says("cut short");
}
