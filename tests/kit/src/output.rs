//! What a finished command left behind.

use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::{fmt, thread};

use serde_json::Value;
use tempfile::TempDir;

use crate::api::{items, text};

/// A finished command. Its `Display` shows everything, for an assertion's message.
pub struct Output {
    /// The exit code, or -1 after a signal.
    pub code: i32,
    /// Standard output.
    pub stdout: String,
    /// Standard error.
    pub stderr: String,
    pub(crate) command: String,
    /// Keeps the journal of a run without a lab.
    pub(crate) _home: Option<Arc<TempDir>>,
}

impl Output {
    /// Runs any command to its end.
    pub fn of(command: &mut Command, stdin: impl AsRef<[u8]>) -> Self {
        let shown = describe(command);
        let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = piped.spawn().unwrap_or_else(|error| panic!("cannot run {shown}: {error}"));
        let (mut pipe, input) = (child.stdin.take().expect("a pipe"), stdin.as_ref());
        let finished = thread::scope(|scope| {
            // A command is free to exit without reading its input.
            scope.spawn(move || pipe.write_all(input).ok());
            child.wait_with_output().expect("the command ends")
        });
        Self {
            code: finished.status.code().unwrap_or(-1),
            stdout: String::from_utf8_lossy(&finished.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&finished.stderr).into_owned(),
            command: shown,
            _home: None,
        }
    }

    /// Asserts the exit code.
    #[track_caller]
    pub fn assert_exit(self, code: i32) -> Self {
        assert!(self.code == code, "expected exit {code} from {self}");
        self
    }

    /// Asserts that either stream holds the text, however its lines were wrapped.
    #[track_caller]
    pub fn assert_says(self, fragment: &str) -> Self {
        assert!(self.says(fragment), "expected {fragment:?} from {self}");
        self
    }

    /// Asserts that neither stream holds the text.
    #[track_caller]
    pub fn assert_never_says(self, fragment: &str) -> Self {
        assert!(!self.says(fragment), "did not expect {fragment:?} from {self}");
        self
    }

    /// Whether either stream holds the text, however its lines were wrapped.
    pub fn says(&self, fragment: &str) -> bool {
        [&self.stdout, &self.stderr].iter().any(|stream| unwrapped(stream).contains(&unwrapped(fragment)))
    }

    /// Standard output, which must be JSON. A plugin's report must also fit `docs/report.schema.json`.
    #[track_caller]
    pub fn json(&self) -> Value {
        let json: Value = match serde_json::from_str(&self.stdout) {
            Ok(json) => json,
            Err(error) => panic!("expected JSON ({error}) from {self}"),
        };
        if let Some(violation) = json.get("schemaVersion").and_then(|_| crate::schema::violation(&json)) {
            panic!("the report does not fit docs/report.schema.json: {violation}\n{self}");
        }
        json
    }

    /// The findings of a JSON report, sorted, each as `code Kind/name`.
    #[track_caller]
    pub fn findings(&self) -> Vec<String> {
        let report = self.json();
        assert!(report["findings"].is_array(), "expected a report from {self}");
        let mut findings: Vec<_> = items(&report["findings"])
            .map(|finding| format!("{} {}", text(&finding["code"]), kind_and_name(&finding["object"])))
            .collect();
        findings.sort();
        findings
    }

    /// The first finding with this code, which must be there.
    #[track_caller]
    pub fn finding(&self, code: &str) -> Value {
        let report = self.json();
        let Some(found) = items(&report["findings"]).find(|finding| finding["code"] == code) else {
            panic!("expected {code} from {self}")
        };
        found.clone()
    }

    /// The related objects of the first finding with this code, sorted, each as `Kind/name`.
    #[track_caller]
    pub fn related(&self, code: &str) -> Vec<String> {
        let mut related: Vec<_> = items(&self.finding(code)["related"]).map(kind_and_name).collect();
        related.sort();
        related
    }

    /// The first command that the first finding with this code suggests.
    #[track_caller]
    pub fn fix_for(&self, code: &str) -> String {
        let Some(command) = first_command(&self.finding(code), "").map(str::to_owned) else {
            panic!("expected a command for {code} from {self}")
        };
        command
    }

    /// The first command anywhere in a JSON report that holds this text.
    #[track_caller]
    pub fn suggested(&self, fragment: &str) -> String {
        let Some(command) = first_command(&self.json(), fragment).map(str::to_owned) else {
            panic!("expected a command with {fragment:?} from {self}")
        };
        command
    }

    /// The journal that a JSON report names. Without a lab, the file lasts as long as this output.
    #[track_caller]
    pub fn journal(&self) -> String {
        let report = self.json();
        let Some(path) = report["outcome"]["journal"].as_str() else { panic!("expected a journal from {self}") };
        path.to_owned()
    }
}

impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`: exit {}\n--- stdout\n{}\n--- stderr\n{}", self.command, self.code, self.stdout, self.stderr)
    }
}

pub(crate) fn describe(command: &Command) -> String {
    let words = std::iter::once(command.get_program()).chain(command.get_args());
    words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ")
}

pub(crate) fn unwrapped(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn first_command<'a>(value: &'a Value, fragment: &str) -> Option<&'a str> {
    let own = value["command"].as_str().filter(|command| !command.is_empty() && command.contains(fragment));
    let mut parts = items(value).chain(value.as_object().into_iter().flat_map(|fields| fields.values()));
    own.or_else(|| parts.find_map(|part| first_command(part, fragment)))
}

fn kind_and_name(object: &Value) -> String {
    format!("{}/{}", text(&object["kind"]), text(&object["name"]))
}
