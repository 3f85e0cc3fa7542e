//! One cause, its evidence and its fixes, as plain data.

use std::fmt;

use argo_model::{ObjectRef, kinds, redact};
use argo_snapshot::Placement;
use serde::Serialize;

use crate::Line;

/// How much a finding matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// It works as it is.
    Info,
    /// It will break, or it misleads.
    Warning,
    /// It is broken now.
    Error,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Info => "info",
            Self::Warning => "warning",
            Self::Error => "error",
        })
    }
}

/// Whether the evidence proves a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Confidence {
    /// It points that way.
    Likely,
    /// It does.
    Certain,
}

/// The stable name of a kind of finding, with its usual severity. Each has a section in `docs/codes/`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Code {
    /// The kebab-case name.
    pub name: &'static str,
    /// The severity, unless a finding says otherwise.
    pub severity: Severity,
}

impl Code {
    /// A code for what is broken now.
    pub const fn error(name: &'static str) -> Self {
        Self { name, severity: Severity::Error }
    }

    /// A code for what will break, or misleads.
    pub const fn warning(name: &'static str) -> Self {
        Self { name, severity: Severity::Warning }
    }

    /// A code for what works as it is.
    pub const fn info(name: &'static str) -> Self {
        Self { name, severity: Severity::Info }
    }
}

/// One cause. Many victims of one cause make one finding.
#[derive(Clone, Debug)]
pub struct Finding {
    /// The code's name.
    pub code: &'static str,
    /// How much it matters.
    pub severity: Severity,
    /// Whether the evidence proves it.
    pub confidence: Confidence,
    /// The thing at fault.
    pub object: ObjectRef,
    /// The root cause, in one sentence.
    pub summary: String,
    /// A drawing, such as a chain or a diff, shown line for line.
    pub figure: Vec<Line>,
    /// What shows it, one fact each.
    pub evidence: Vec<String>,
    /// The target, the objects between it and the fault, and every victim. The text report does not list them.
    pub related: Vec<ObjectRef>,
    /// From least to most destructive.
    pub fixes: Vec<Fix>,
    /// Where the object stands in the files. Filled in for objects from `-f`.
    pub placement: Option<Placement>,
    /// The code and object of the finding that this one follows from. The text report leaves it to that one's figure.
    pub cause: Option<(&'static str, ObjectRef)>,
    /// The command that prints the messages which it quotes, unless those are in an Application's or its object's status.
    pub quotes: Option<String>,
}

impl Finding {
    /// A certain finding of the code's usual severity.
    pub fn new(code: Code, object: ObjectRef, summary: impl Into<String>) -> Self {
        Self {
            code: code.name,
            severity: code.severity,
            confidence: Confidence::Certain,
            object,
            summary: summary.into(),
            figure: Vec::new(),
            evidence: Vec::new(),
            related: Vec::new(),
            fixes: Vec::new(),
            placement: None,
            cause: None,
            quotes: None,
        }
    }

    /// Overrides the severity.
    #[must_use]
    pub fn severity(self, severity: Severity) -> Self {
        Self { severity, ..self }
    }

    /// Marks it as a consequence of another finding, whose figure must tell of it.
    #[must_use]
    pub fn caused_by(self, cause: &Self) -> Self {
        Self { cause: Some((cause.code, cause.object.clone())), ..self }
    }

    /// Marks it as likely rather than certain.
    #[must_use]
    pub fn likely(self) -> Self {
        self.likely_if(true)
    }

    /// Marks it as likely if there is doubt.
    #[must_use]
    pub fn likely_if(self, is_doubtful: bool) -> Self {
        if is_doubtful { Self { confidence: Confidence::Likely, ..self } } else { self }
    }

    /// Adds a fact.
    #[must_use]
    pub fn evidence(self, fact: impl Into<String>) -> Self {
        self.facts([fact.into()])
    }

    /// Adds several facts, or an optional one.
    #[must_use]
    pub fn facts(mut self, facts: impl IntoIterator<Item = String>) -> Self {
        self.evidence.extend(facts);
        self
    }

    /// Says which command prints the message that it quotes.
    #[must_use]
    pub fn quoting(self, command: impl Into<Option<String>>) -> Self {
        Self { quotes: command.into(), ..self }
    }

    /// Adds, as the last fix, the command that prints what was withheld of a message.
    pub(crate) fn point_to_the_rest(&mut self) {
        if self.evidence.iter().chain([&self.summary]).any(|text| text.contains(redact::MASK)) {
            let is_argo_cds =
                |object: &&ObjectRef| object.is(&kinds::APPLICATION) || object.is(&kinds::APPLICATION_SET);
            let holder = [&self.object].into_iter().chain(&self.related).find(is_argo_cds).unwrap_or(&self.object);
            let command = self.quotes.take().unwrap_or_else(|| holder.messages_command(None));
            self.fixes.push(
                Fix::new("If you need what is redacted, which may hold a secret, this prints it:").command(command),
            );
        }
    }

    /// Adds lines to the drawing.
    #[must_use]
    pub fn figure<L: Into<Line>>(mut self, lines: impl IntoIterator<Item = L>) -> Self {
        self.figure.extend(lines.into_iter().map(Into::into));
        self
    }

    /// Adds related objects. Repeats are dropped when the report is made.
    #[must_use]
    pub fn related(mut self, objects: impl IntoIterator<Item = ObjectRef>) -> Self {
        self.related.extend(objects);
        self
    }

    /// Adds a fix, more destructive than those before it.
    #[must_use]
    pub fn fix(self, fix: Fix) -> Self {
        self.fixes([fix])
    }

    /// Adds several fixes, or an optional one.
    #[must_use]
    pub fn fixes(mut self, fixes: impl IntoIterator<Item = Fix>) -> Self {
        self.fixes.extend(fixes);
        self
    }
}

/// One thing that a person can do about a finding.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Fix {
    /// What to do, and what it costs.
    pub summary: String,
    /// A command to paste, its names shell-quoted. The user's connection flags are added to a `kubectl` command.
    pub command: Option<String>,
    /// Text to put in a file, such as Helm values.
    pub snippet: Option<String>,
}

impl Fix {
    /// Advice with no command.
    pub fn new(summary: impl Into<String>) -> Self {
        Self { summary: summary.into(), ..Self::default() }
    }

    /// Adds the command.
    #[must_use]
    pub fn command(self, command: impl Into<String>) -> Self {
        Self { command: Some(command.into()), ..self }
    }

    /// Adds text to put in a file.
    #[must_use]
    pub fn snippet(self, snippet: impl Into<String>) -> Self {
        Self { snippet: Some(snippet.into()), ..self }
    }
}
