//! Repositories that cannot be read. Every server here is the test's own, on loopback.

use std::io::{Read, Write};
use std::net::TcpListener;
use std::thread;

use argo_testkit::Run;
use serde_json::json;

use crate::repoint::REPOINT;

fn audit(url: &str) -> Run {
    let source = json!({"repoURL": url, "targetRevision": "main"});
    let app = json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": {"name": "a"}, "spec": {"source": source}});
    REPOINT.offline("-f -").stdin(app.to_string())
}

fn listen() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    (listener, address)
}

#[test]
fn a_silent_server_is_not_checked_rather_than_clean() {
    let (_listener, address) = listen();
    let report = audit(&format!("git://{address}/a.git")).args("--git-timeout 1s").json().assert_exit(3);
    assert!(report.findings().is_empty());
    report.assert_says("not checked: no answer in 1 s");
}

#[test]
fn a_server_that_wants_a_password_gets_no_prompt_and_none_is_printed() {
    let (listener, address) = listen();
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let _ = stream.read(&mut [0; 4096]);
            let _ = stream.write_all(b"HTTP/1.1 401 No\r\nWWW-Authenticate: Basic realm=\"git\"\r\nContent-Length: 0\r\nConnection: close\r\n\r\n");
        }
    });
    let report = audit(&format!("http://me:NEVER-PRINT@{address}/a.git")).run();
    report.assert_exit(3).assert_says("asks for credentials").assert_never_says("NEVER-PRINT");
}

#[test]
fn no_remote_contacts_nothing() {
    let (listener, address) = listen();
    audit(&format!("git://{address}/a.git"))
        .args("--no-remote")
        .run()
        .assert_exit(0)
        .assert_says("No repository was asked");
    listener.set_nonblocking(true).unwrap();
    assert!(listener.accept().is_err());
}

#[test]
fn a_url_that_is_not_a_server_address_never_reaches_git() {
    let folder = tempfile::tempdir().unwrap();
    let (path, trace) = (folder.path().display().to_string(), folder.path().join("trace"));
    for url in [format!("file://{path}"), path, "ext::true".to_owned(), "--version".to_owned()] {
        audit(&url).env("GIT_TRACE", &trace).run().assert_exit(3).assert_says("only https, http, ssh and git URLs");
    }
    assert!(!trace.exists());
}

#[test]
fn the_users_own_ssh_runs_in_batch_mode() {
    let folder = tempfile::tempdir().unwrap();
    let (ssh, log) = (folder.path().join("ssh"), folder.path().join("log"));
    std::fs::write(&ssh, "echo \"$@\" >>\"$LOG\"; exit 255").unwrap();
    let run = audit("git@127.0.0.1:a.git").env("GIT_SSH_COMMAND", format!("sh {} -i key", ssh.display()));
    run.env("LOG", &log).run().assert_exit(3);
    assert!(std::fs::read_to_string(log).unwrap().lines().all(|call| call.starts_with("-i key -o BatchMode=yes")));
}
