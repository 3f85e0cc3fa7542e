//! A command on a real pseudo-terminal, answered as a person would.

use std::io::{Read, Write};
use std::os::fd::AsFd;
use std::process::{Child, Command};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::sync::{Arc, LazyLock};
use std::thread;

use pty_process::Size;
use pty_process::blocking::{self, Pty};
use regex::Regex;
use tempfile::TempDir;

use crate::Output;
use crate::output::{describe, unwrapped};
use crate::wait::{PATIENCE, await_that};

static ESCAPES: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\x1b\[[0-9;?]*[A-Za-z]|\r").expect("a valid pattern"));

/// A running command. It is killed if the test ends first.
pub struct Terminal {
    child: Child,
    pty: Arc<Pty>,
    printed: Receiver<Vec<u8>>,
    raw: Vec<u8>,
    /// How much of the unwrapped text earlier expectations have used up.
    matched: usize,
    command: String,
    home: Arc<TempDir>,
}

impl Terminal {
    pub(crate) fn spawn(command: &Command, home: Arc<TempDir>) -> Self {
        let (pty, device) = blocking::open().expect("a pseudo-terminal");
        pty.resize(Size::new(50, 80)).expect("the terminal takes a size");
        let child = blocking::Command::new(command.get_program())
            .args(command.get_args())
            .env_clear()
            .env("TERM", "xterm")
            .envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))))
            .current_dir(command.get_current_dir().unwrap_or(".".as_ref()))
            .spawn(device)
            .expect("the binary runs");

        let pty = Arc::new(pty);
        let (sender, printed) = channel();
        let screen = Arc::clone(&pty);
        thread::spawn(move || {
            let mut chunk = [0; 4096];
            // Linux reports the far end's closing as an error.
            while let Ok(size @ 1..) = (&*screen).read(&mut chunk) {
                if sender.send(chunk[..size].to_vec()).is_err() {
                    break;
                }
            }
        });
        Self { child, pty, printed, raw: Vec::new(), matched: 0, command: describe(command), home }
    }

    /// Waits until this text is printed after the last match, whatever its colour and wrapping.
    #[track_caller]
    pub fn expect(&mut self, fragment: &str) -> &mut Self {
        let wanted = unwrapped(fragment);
        loop {
            if let Some(at) = unwrapped(&self.text()).get(self.matched..).and_then(|unseen| unseen.find(&wanted)) {
                self.matched += at + wanted.len();
                return self;
            }
            assert!(self.read_more(), "`{}` ended without {fragment:?}:\n{}", self.command, self.text());
        }
    }

    /// Types these keys. Enter is `\n`.
    pub fn send(&mut self, keys: &str) -> &mut Self {
        (&*self.pty).write_all(keys.as_bytes()).expect("the terminal is open");
        self
    }

    /// Types these keys once echo is off. A password prompt is printed before that, and drops what comes sooner.
    #[track_caller]
    pub fn send_hidden(&mut self, keys: &str) -> &mut Self {
        await_that("the terminal to stop echoing", || {
            let terminal = self.pty.as_fd().try_clone_to_owned().expect("a spare file descriptor");
            let modes = Command::new("stty").arg("-a").stdin(terminal).output().expect("stty runs");
            String::from_utf8_lossy(&modes.stdout).split_whitespace().any(|mode| mode == "-echo")
        });
        self.send(keys)
    }

    /// Everything printed so far, without escape sequences.
    pub fn text(&self) -> String {
        ESCAPES.replace_all(&self.raw(), "").into_owned()
    }

    /// Everything printed so far, as it was sent.
    pub fn raw(&self) -> String {
        String::from_utf8_lossy(&self.raw).into_owned()
    }

    /// Waits for the command to end. A terminal has one stream, so all its text is in `stdout`.
    #[track_caller]
    pub fn finish(&mut self) -> Output {
        while self.read_more() {}
        Output {
            code: self.child.wait().expect("the command ends").code().unwrap_or(-1),
            stdout: self.text(),
            stderr: String::new(),
            command: self.command.clone(),
            _home: Some(Arc::clone(&self.home)),
        }
    }

    /// False once the command has closed the terminal.
    #[track_caller]
    fn read_more(&mut self) -> bool {
        match self.printed.recv_timeout(PATIENCE) {
            Ok(chunk) => self.raw.extend(chunk),
            Err(RecvTimeoutError::Disconnected) => return false,
            Err(RecvTimeoutError::Timeout) => panic!("`{}` fell silent after:\n{}", self.command, self.text()),
        }
        true
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        // Both are harmless if the command has already ended.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
