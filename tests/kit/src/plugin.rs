//! Running a real binary, cut off from the user's own kubeconfig and home.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use tempfile::TempDir;

use crate::{Args, Lab, Output, Terminal};

/// A plugin's binary: `const UNSTICK: Plugin = Plugin::new(env!("CARGO_BIN_EXE_kubectl-argo_unstick"));`
#[derive(Clone, Copy, Debug)]
pub struct Plugin {
    binary: &'static str,
}

impl Plugin {
    /// The binary at this path.
    pub const fn new(binary: &'static str) -> Self {
        Self { binary }
    }

    /// A run with no cluster in reach.
    pub fn offline(self, args: impl Args) -> Run {
        let home = Arc::new(TempDir::new().expect("a temporary folder"));
        let run = Run { plugin: self, args: args.words(), env: BTreeMap::new(), dir: None, stdin: Vec::new(), home };
        let home = run.home.path().to_owned();
        run.env("PATH", std::env::var_os("PATH").unwrap_or_default())
            .env("HOME", &home)
            .env("XDG_STATE_HOME", home.join("state"))
            .env("KUBECONFIG", home.join("no-kubeconfig"))
    }

    /// A run against a lab, as its administrator. Journals last as long as the lab.
    pub fn on(self, lab: &Lab, args: impl Args) -> Run {
        self.offline(args)
            .env("PATH", lab.var("PATH"))
            .env("XDG_STATE_HOME", lab.dir().join("state"))
            .kubeconfig(lab.kubeconfig())
    }
}

/// A command line, ready to run as often as needed. It inherits no environment but `PATH`.
#[derive(Clone)]
#[must_use = "nothing runs until `run`, `json` or `terminal` is called"]
pub struct Run {
    plugin: Plugin,
    args: Vec<String>,
    env: BTreeMap<String, OsString>,
    dir: Option<PathBuf>,
    stdin: Vec<u8>,
    home: Arc<TempDir>,
}

impl Run {
    /// Adds arguments.
    pub fn args(mut self, args: impl Args) -> Self {
        self.args.extend(args.words());
        self
    }

    /// Sets a variable.
    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.env.insert(name.to_owned(), value.as_ref().to_owned());
        self
    }

    /// Uses another kubeconfig, such as one from [`Lab::user`].
    pub fn kubeconfig(self, file: impl AsRef<Path>) -> Self {
        self.env("KUBECONFIG", file.as_ref())
    }

    /// Runs in this folder rather than at the project's root.
    pub fn in_dir(mut self, dir: impl Into<PathBuf>) -> Self {
        self.dir = Some(dir.into());
        self
    }

    /// Feeds standard input.
    pub fn stdin(mut self, input: impl Into<Vec<u8>>) -> Self {
        self.stdin = input.into();
        self
    }

    /// Runs it with no terminal.
    pub fn run(&self) -> Output {
        Output { _home: Some(Arc::clone(&self.home)), ..Output::of(&mut self.command(), &self.stdin) }
    }

    /// Runs it with `-o json`.
    pub fn json(&self) -> Output {
        self.clone().args("-o json").run()
    }

    /// Starts it on a real terminal, 80 columns wide.
    pub fn terminal(&self) -> Terminal {
        Terminal::spawn(&self.command(), Arc::clone(&self.home))
    }

    /// The bare command, for a test that must kill it or close its pipes. Keep this `Run` for as long.
    pub fn command(&self) -> Command {
        let mut command = Command::new(self.plugin.binary);
        command.args(&self.args).env_clear().envs(&self.env);
        if let Some(dir) = &self.dir {
            command.current_dir(dir);
        }
        command
    }

    /// Runs it with `-o json --capture FILE`, then with `-f FILE` and no cluster, and asserts the same findings.
    /// Returns the first run and the capture's text.
    #[track_caller]
    pub fn assert_capture_replays(&self) -> (Output, String) {
        let file = self.home.path().join("capture.json").display().to_string();
        let first = self.clone().args(["--capture", &file]).json();
        let replay = self.plugin.offline(without_sources(&self.args)).args(["-f", &file]).json();
        assert!(first.json()["findings"] == replay.json()["findings"], "the capture differs:\n{first}\n{replay}");
        (first, std::fs::read_to_string(&file).expect("the capture is text"))
    }
}

/// The arguments that remain when a capture takes the place of the files and the cluster.
fn without_sources(args: &[String]) -> Vec<String> {
    let mut kept = Vec::new();
    let mut args = args.iter();
    while let Some(arg) = args.next() {
        match arg.as_str() {
            "-f" | "--filename" => drop(args.next()),
            "--with-cluster" => {}
            _ => kept.push(arg.clone()),
        }
    }
    kept
}
