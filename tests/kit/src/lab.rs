//! A lab's life: starting it, its components, and the certainty that it ends.

use std::collections::BTreeMap;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Once, OnceLock};

use crate::turn::Turn;
use crate::{Args, Output};

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../lab/lab");

/// How a lab differs from the usual one.
#[derive(Clone, Copy, Debug, Default)]
pub struct LabOptions {
    /// Argo CD's CRDs and settings are there, but none of its processes run. Starts faster.
    pub bare: bool,
    /// The API server keeps an audit log, for [`Lab::plugin_requests`].
    pub audit: bool,
}

/// A running API server and Argo CD. It is taken down when dropped, or when the process ends in any way.
pub struct Lab {
    env: BTreeMap<String, String>,
    /// `lab hold`, which takes the lab down once its standard input closes.
    holder: Child,
    sets: Once,
    _turn: Option<Turn>,
}

impl Lab {
    /// The lab that most tests share. Keep to names of your own, and stop nothing in it.
    pub fn shared() -> &'static Self {
        static LAB: OnceLock<Lab> = OnceLock::new();
        LAB.get_or_init(|| Self::lasting(false))
    }

    /// Like [`Lab::shared`], for tests that need only an API server.
    pub fn shared_bare() -> &'static Self {
        static LAB: OnceLock<Lab> = OnceLock::new();
        LAB.get_or_init(|| Self::lasting(true))
    }

    /// A lab for a suite that changes the whole of it, to keep in a `static`. It waits for no turn.
    pub fn lasting(bare: bool) -> Self {
        Self::boot(LabOptions { bare, audit: true }, None, None)
    }

    /// Has the ApplicationSet controller running, without restarting it under another test.
    pub fn with_sets(&self) -> &Self {
        self.sets.call_once(|| self.start("appset"));
        self
    }

    /// A fresh lab, for a test that changes the whole of it. Such tests take turns.
    pub fn own() -> Self {
        Self::own_with(LabOptions::default())
    }

    /// Like [`Lab::own`], without Argo CD's processes.
    pub fn own_bare() -> Self {
        Self::own_with(LabOptions { bare: true, audit: false })
    }

    /// Like [`Lab::own`], with options.
    pub fn own_with(options: LabOptions) -> Self {
        Self::boot(options, None, Some(Turn::take()))
    }

    /// Like [`Lab::own`], with this version of Argo CD whatever `ARGOCD_VERSION` says.
    pub fn own_of(version: &str) -> Self {
        Self::boot(LabOptions::default(), Some(version), Some(Turn::take()))
    }

    /// A second cluster for a test that already has a lab. It waits for no turn.
    pub fn second(&self, options: LabOptions) -> Self {
        Self::boot(options, None, None)
    }

    fn boot(options: LabOptions, version: Option<&str>, turn: Option<Turn>) -> Self {
        // Only the name is wanted: the script makes the folder, and removes it.
        let folder =
            tempfile::Builder::new().prefix("argo-lab-").tempdir().expect("a temporary folder").path().to_owned();
        let mut holder = Command::new(SCRIPT)
            .arg("hold")
            .args(options.bare.then_some("--bare"))
            .args(options.audit.then_some("--audit"))
            .env("LAB", folder)
            .envs(version.map(|version| ("ARGOCD_VERSION", version)))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            // Whatever kills the tests' process group must leave the holder to clean up.
            .process_group(0)
            .spawn()
            .expect("tests/lab/lab runs");
        let mut exports = String::new();
        BufReader::new(holder.stdout.take().expect("a pipe")).read_line(&mut exports).expect("the lab's environment");
        let words = exports.words();
        let env = words.iter().filter_map(|word| word.split_once('=')).map(|(k, v)| (k.to_owned(), v.to_owned()));
        let lab = Self { env: env.collect(), holder, sets: Once::new(), _turn: turn };
        assert!(!lab.env.is_empty(), "the lab did not start; its own message is above");
        lab
    }

    /// A variable of the lab's environment, such as `LAB_GIT` or `ARGOCD_VERSION`.
    pub fn var(&self, name: &str) -> &str {
        self.env.get(name).unwrap_or_else(|| panic!("the lab sets no {name}"))
    }

    /// Whether the lab's Argo CD is older than this major and minor version.
    pub fn predates(&self, release: [u32; 2]) -> bool {
        let numbers = self.var("ARGOCD_VERSION").split('.').map(|number| number.parse::<u32>().expect("a version"));
        numbers.take(2).lt(release)
    }

    /// Whether the lab's Argo CD lacks a feature that came with this release, so that a test of it has to end.
    /// It then says so, past the test harness, which would hide the output of a test that passes.
    pub fn lacks(&self, feature: &str, release: [u32; 2]) -> bool {
        let is_lacking = self.predates(release);
        if is_lacking {
            let (thread, version) = (std::thread::current(), self.var("ARGOCD_VERSION"));
            let test = thread.name().unwrap_or_default();
            writeln!(std::io::stderr(), "NOT RUN {test}: Argo CD {version} has no {feature}").expect("standard error");
        }
        is_lacking
    }

    /// Installs one more program from conda-forge, given as `PACKAGE=VERSION`, and returns its folder.
    #[track_caller]
    pub fn tool(&self, package: &str) -> PathBuf {
        self.run(SCRIPT, ["tool", package]).trim().into()
    }

    /// The lab's folder. It goes with the lab, so tests may keep files in it.
    pub fn dir(&self) -> &Path {
        Path::new(self.var("LAB"))
    }

    /// The administrator's kubeconfig. Its context is `lab`, and its namespace `default`.
    pub fn kubeconfig(&self) -> PathBuf {
        self.var("KUBECONFIG").into()
    }

    /// A loopback port: `API`, `GIT`, `REDIS`, `SERVER`, `TRAEFIK_HTTP` or `TRAEFIK_HTTPS`.
    pub fn port(&self, name: &str) -> u16 {
        self.var(&format!("PORT_{name}")).parse().expect("a port number")
    }

    /// Writes a file in the lab's folder, and returns its whole path.
    pub fn write(&self, path: &str, content: &str) -> String {
        let file = self.dir().join(path);
        write_file(&file, content);
        file.display().to_string()
    }

    /// A command that finds the lab's programs (kubectl, helm, argocd, kustomize, redis-cli) and its cluster.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.envs(&self.env);
        command
    }

    /// Runs one of the lab's programs, which must succeed, and returns its standard output.
    #[track_caller]
    pub fn run(&self, program: &str, args: impl Args) -> String {
        Output::of(self.command(program).args(args.words()), "").assert_exit(0).stdout
    }

    /// Starts or restarts a component, and returns once it is ready: `start("controller --application-namespaces a")`.
    #[track_caller]
    pub fn start(&self, component_and_flags: impl Args) {
        self.run(SCRIPT, [vec!["start".to_owned()], component_and_flags.words()].concat());
    }

    /// Kills a component.
    #[track_caller]
    pub fn stop(&self, component: &str) {
        self.run(SCRIPT, ["stop", component]);
    }

    /// Starts or restarts a real `argocd-cmp-server` as the component `cmp-NAME`.
    #[track_caller]
    pub fn start_sidecar(&self, name: &str, plugin_yaml: &str) {
        let component = format!("cmp-{name}");
        self.write(&format!("{component}/plugin.yaml"), plugin_yaml);
        self.start([component.clone(), self.dir().join(component).display().to_string()]);
    }

    /// What a component has logged since it last started.
    pub fn log(&self, component: &str) -> String {
        let log = fs::read(self.dir().join(format!("log/{component}.log"))).expect("the component has run");
        String::from_utf8_lossy(&log).into_owned()
    }
}

impl Drop for Lab {
    fn drop(&mut self) {
        // Waiting closes the holder's standard input first. There is nothing to do about a failure here.
        let _ = self.holder.wait();
    }
}

pub(crate) fn write_file(file: &Path, content: &str) {
    fs::create_dir_all(file.parent().expect("a file has a folder")).expect("a writable folder");
    fs::write(file, content).expect("a writable file");
}
