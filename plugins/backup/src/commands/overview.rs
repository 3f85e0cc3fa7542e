//! The lines at the top of every report: which backup this is, and what it holds.

use std::collections::BTreeMap;

use argo_model::{Timestamp, text};
use argo_report::{Block, Section};
use serde::Serialize;

use crate::archive::{Backup, Coverage, Header, Summary, count_kinds};
use crate::state::StateKind;

/// The `backup` key of the JSON report. What an export does not record is null.
#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Overview {
    file: String,
    encrypted: bool,
    created_at: Option<Timestamp>,
    context: Option<String>,
    server: Option<String>,
    namespace: Option<String>,
    coverage: Option<Coverage>,
    pub objects: usize,
    kinds: BTreeMap<StateKind, usize>,
}

impl Overview {
    pub(super) fn sealed(file: &str, encrypted: bool, header: &Header, summary: &Summary) -> Self {
        Self {
            file: file.to_owned(),
            encrypted,
            created_at: Some(header.created_at),
            context: Some(header.context.clone()),
            server: Some(header.server.clone()),
            namespace: Some(header.namespace.clone()),
            coverage: Some(summary.coverage),
            objects: summary.objects,
            kinds: summary.kinds.clone(),
        }
    }

    pub(super) fn of(file: &str, encrypted: bool, backup: &Backup) -> Self {
        let Some(seal) = &backup.seal else {
            return Self {
                file: file.to_owned(),
                encrypted,
                created_at: None,
                context: None,
                server: None,
                namespace: None,
                coverage: None,
                objects: backup.entries.len(),
                kinds: count_kinds(&backup.entries),
            };
        };
        Self::sealed(file, encrypted, &seal.header, &seal.summary)
    }

    /// `more` are further rows for the text report.
    pub(super) fn section(&self, more: impl IntoIterator<Item = (&'static str, String)>) -> Section {
        let protection = if self.encrypted { "encrypted" } else { "not encrypted" };
        let counts = self.kinds.iter().map(|(kind, count)| text::count(*count, &kind.to_string()));
        let scope = match self.coverage {
            Some(Coverage::OwnNamespace) => ", from Argo CD's own namespace only",
            Some(Coverage::Selection) => "; not a whole install",
            Some(Coverage::AllNamespaces) | None => "",
        };
        let made = match (self.created_at, &self.namespace, &self.context, &self.server) {
            (Some(time), Some(namespace), Some(context), Some(server)) => {
                let time = time.strftime("%Y-%m-%d %H:%M:%S UTC");
                format!("{time}, from namespace {namespace} of {context} ({server})")
            }
            _ => "by `argocd admin export`".to_owned(),
        };
        let holds = format!("{}{scope}", text::list(counts, StateKind::ALL.len()));
        let rows = [("Backup", format!("{} ({protection})", self.file)), ("Made", made), ("Holds", holds)];
        let rows = rows.into_iter().chain(more).map(|(label, value)| (label.to_owned(), value));
        Section::before("").block(Block::Rows(rows.collect())).data("backup", self)
    }
}
