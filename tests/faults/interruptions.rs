//! Every changing plugin, killed at each of its writes or left without the reply to one.

use std::path::PathBuf;
use std::process::{Child, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use argo_testkit::{Lab, Run};
use serde_json::json;

use crate::faults::changes::{CHANGES, Change};
use crate::faults::leaks::assert_no_secret;
use crate::faults::proxy::{Fault, Upstream, is_write};
use crate::faults::site::config_map;
use crate::faults::{SUITE, for_each, rights};

const MOST_WRITES: usize = 20;

/// One staging of a change.
struct Trial<'a> {
    lab: &'a Lab,
    change: &'a Change,
    name: String,
    command: String,
    before: serde_json::Value,
    state_folder: PathBuf,
}

impl<'a> Trial<'a> {
    fn stage(lab: &'a Lab, change: &'a Change, suffix: &str) -> Self {
        let name = format!("{}-{suffix}", change.name);
        let command = (change.stage)(lab, &name);
        Self {
            before: (change.state)(lab, &name),
            state_folder: lab.dir().join("states").join(&name),
            lab,
            change,
            name,
            command,
        }
    }

    fn run(&self) -> Run {
        SUITE.on(self.lab, &self.command).args("--yes").env("XDG_STATE_HOME", &self.state_folder)
    }

    /// Kills the command once the server has taken its write number `fatal`. False if it made fewer.
    fn kill_at(&self, upstream: &Upstream, fatal: usize) -> bool {
        let (writes, child) = (Arc::new(AtomicUsize::new(0)), Arc::new(Mutex::new(None::<Child>)));
        let (counter, victim) = (Arc::clone(&writes), Arc::clone(&child));
        let proxy = upstream.spoil_with(
            move |request| {
                if is_write(request) && counter.fetch_add(1, Ordering::SeqCst) == fatal {
                    Fault::Interrupt
                } else {
                    Fault::None
                }
            },
            move || victim.lock().unwrap().as_mut().unwrap().kill().unwrap(),
        );
        let run = self.run().args([&*proxy]);
        *child.lock().unwrap() = Some(run.command().stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
        argo_testkit::await_some("the command to end", || child.lock().unwrap().as_mut().unwrap().try_wait().unwrap());
        writes.load(Ordering::SeqCst) > fatal
    }

    fn assert_done(&self, when: &str) {
        assert_eq!((self.change.state)(self.lab, &self.name), (self.change.done)(), "{} {when}", self.command);
    }

    /// Undoes every run, the last first, and then the first once more.
    fn undo(&self, when: &str) {
        let journals = std::fs::read_dir(self.state_folder.join("kubectl-argo/journals")).unwrap();
        let mut journals: Vec<_> = journals.map(|entry| entry.unwrap().path().display().to_string()).collect();
        journals.sort();
        let (mut is_final, mut printed) = (false, String::new());
        for journal in journals.iter().rev().chain(journals.first()) {
            assert_no_secret(journal, &std::fs::read_to_string(journal).unwrap());
            let plugin = self.command.split(' ').next().unwrap();
            let undo = SUITE.on(self.lab, plugin).args(["--undo", journal, "--yes", "--allow=delete,orphan"]).run();
            // What has gone stays gone, but all that was changed on the way must be put back.
            let stays_gone = undo.says("a deletion cannot be cancelled");
            is_final |= stays_gone;
            printed += &undo.assert_exit(stays_gone.into()).to_string();
        }
        let expected = if is_final { (self.change.done)() } else { self.before.clone() };
        assert_eq!((self.change.state)(self.lab, &self.name), expected, "{when}: {printed}");
    }
}

#[test]
fn a_run_that_is_killed_at_any_write_can_be_undone_and_can_be_finished() {
    let lab = Lab::own();
    let upstream = Upstream::start(&lab);
    for_each(CHANGES, |change| {
        let kubeconfig = rights::user(&lab, change.name, None, &["diagnose-all", change.role]);
        for fatal in 0.. {
            assert!(fatal < MOST_WRITES, "the plan of {} grows with each staging", change.name);
            let (trial, when) = (Trial::stage(&lab, change, &fatal.to_string()), format!("killed at write {fatal}"));
            if !trial.kill_at(&upstream, fatal) {
                assert!(fatal > 0, "{} wrote nothing", trial.command);
                return trial.assert_done("when it was not killed");
            }
            trial.undo(&when);
            let again = Trial::stage(&lab, change, &format!("{fatal}-again"));
            again.kill_at(&upstream, fatal);
            let rerun = again.run().kubeconfig(&kubeconfig).run();
            again.assert_done(&format!("{when}, and run again: {rerun}"));
            again.undo(&format!("{when}, and run again"));
        }
    });

    // In the same lab, since starting one costs more than this does.
    for_each(CHANGES, |change| {
        let trial = Trial::stage(&lab, change, "unanswered");
        let proxy = upstream.spoil(|request| if is_write(request) { Fault::LostReply } else { Fault::None });
        trial.run().args([&*proxy]).run().assert_exit(0);
        trial.assert_done("with every reply lost");
        trial.undo("with every reply lost");
    });
    a_sync_whose_reply_is_lost_runs_once(&lab, &upstream);
}

/// The reply is held until the sync has ended, by when the controller has cleared the request for it.
fn a_sync_whose_reply_is_lost_runs_once(lab: &Lab, upstream: &Upstream) {
    let repo = lab.repo("once");
    repo.put("app/settings.json", config_map("settings")).push("main");
    lab.apply(repo.app("once", "app", json!({"spec": {"syncPolicy": {"automated": null}}})));
    lab.await_sync_status("once", "OutOfSync");
    let mut wait = lab.command("kubectl");
    wait.args(["wait", "-n", "argocd", "application/once", "--for=jsonpath={.status.sync.status}=Synced"]);
    let wait = Mutex::new(wait);
    let proxy = upstream.spoil_with(
        |request| if is_write(request) { Fault::Interrupt } else { Fault::None },
        move || assert!(wait.lock().unwrap().output().unwrap().status.success()),
    );
    SUITE.on(lab, "explain once --fix --yes").args([&*proxy]).run().assert_exit(0).assert_says("done Sync");
    assert_eq!(lab.app("once")["status"]["history"].as_array().unwrap().len(), 1);
}
