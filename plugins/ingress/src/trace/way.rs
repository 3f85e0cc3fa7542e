//! The record of one request through one controller, as the report shows it.

use argo_model::ObjectRef;
use serde::Serialize;

use crate::inventory::Source;

/// The names of the variants are part of the JSON report.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Stage {
    Controller,
    Tls,
    Rule,
    Rewrite,
    Service,
    Container,
}

#[derive(Serialize)]
pub(super) struct Hop {
    stage: Stage,
    detail: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    object: Option<ObjectRef>,
}

/// How a way ends. The names of the variants are part of the JSON report.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Verdict {
    Arrives,
    /// The controller or the server answers with a redirect, or with a response of its own.
    Answered,
    /// It breaks at the last hop.
    Breaks,
    Unknown,
}

impl Hop {
    pub(super) fn new(stage: Stage, detail: String, object: Option<Source<'_>>) -> Self {
        Self { stage, detail, object: object.map(Source::reference) }
    }
}

#[derive(Serialize)]
pub(super) struct Way<'a> {
    pub(super) hops: Vec<Hop>,
    pub(super) verdict: Verdict,
    pub(super) outcome: String,
    /// The route that was taken, or else one for the same host.
    #[serde(skip)]
    pub(super) source: Option<Source<'a>>,
}

impl Way<'_> {
    pub(super) fn fails(&self) -> bool {
        self.verdict == Verdict::Breaks
    }

    pub(super) fn rows(&self) -> Vec<(String, String)> {
        let label = |stage| match stage {
            Stage::Tls => "TLS".to_owned(),
            other => format!("{other:?}"),
        };
        let verdict = if self.fails() { "BREAKS" } else { "Result" };
        let hops = self.hops.iter().map(|hop| (label(hop.stage), hop.detail.clone()));
        hops.chain([(verdict.to_owned(), self.outcome.clone())]).collect()
    }
}
