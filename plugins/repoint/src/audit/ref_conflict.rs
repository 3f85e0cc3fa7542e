//! A Helm source that reads `$ref` files from a repository at a second revision, which Argo CD refuses.

use argo_git::url;
use argo_model::application::Source;
use argo_model::failure::Failure;
use argo_model::{Application, KindView};
use argo_report::{Code, Finding, Fix};
use argo_rules::{Findings, Rule};
use argo_snapshot::Read;
use argocd::source::revision::{or_head, quoted};

use super::tracked::Audit;
use crate::fields;
use crate::inputs::Repos;
use crate::request::Change;
use crate::subject::Subject;

pub(crate) const REF_REVISION_CONFLICT: Code = Code::error("ref-revision-conflict");

pub(super) const RULE: Rule<Audit> =
    Rule { name: "the revisions of ref sources", codes: &[REF_REVISION_CONFLICT], check };

fn check(audit: &Audit<'_>, found: &mut Findings) -> Read<()> {
    for app in audit.subjects.iter().filter_map(|subject| subject.app()).filter(|app| app.spec.sources.len() > 1) {
        let is_reported = app
            .status
            .conditions
            .iter()
            .any(|condition| Failure::of(&condition.message) == Failure::RefRevisionConflict);
        let Some(conflict) = Conflict::among(audit.repos, app.spec.effective_sources(), is_reported) else { continue };
        if !fields::of_application(app).get(conflict.other.0).is_some_and(|field| audit.filter.admits_repo(field)) {
            continue;
        }
        let summary =
            format!("{} reads one repository at two revisions, and Argo CD refuses to render it.", app.reference());
        let fixes = [(conflict.other.1, conflict.one.1), (conflict.one.1, conflict.other.1)].map(|(from, to)| {
            let (old, new) = (or_head(&from.target_revision), or_head(&to.target_revision));
            Fix::new(format!("Put both on {}.", quoted(new))).command(audit.move_command(
                &[Subject::App(app)],
                true,
                &from.repo_url,
                &Change::new(old, new),
            ))
        });
        found.push(conflict.finding(app, summary).fixes(fixes));
    }
    Ok(())
}

/// Two sources that may not differ and do, with their positions.
pub(crate) struct Conflict<'s> {
    one: (usize, &'s Source),
    other: (usize, &'s Source),
}

impl<'s> Conflict<'s> {
    /// `is_suspected` settles the matter where the commits cannot be compared.
    pub(crate) fn among(repos: Repos<'_>, sources: &'s [Source], is_suspected: bool) -> Option<Self> {
        let commit = |source: &Source| {
            Some(
                repos
                    .resolve(&source.repo_url, &source.target_revision, &source.tag_prefix)
                    .ok()?
                    .tip()?
                    .commit
                    .clone(),
            )
        };
        let differ_in_name = |one: &Source, other: &Source| {
            url::normalised(&one.repo_url) == url::normalised(&other.repo_url)
                && one.target_revision != other.target_revision
        };
        sources.iter().enumerate().find_map(|chart| {
            let used: Vec<(usize, &Source)> =
                sources.iter().enumerate().filter(|(_, source)| reads(chart.1, source)).collect();
            // A chart and its `ref` are compared by commit, but two `ref` sources by name.
            let at_other_commit = used.iter().find(|(_, source)| {
                differ_in_name(chart.1, source)
                    && commit(chart.1).zip(commit(source)).map_or(is_suspected, |(one, other)| one != other)
            });
            let mut pairs = used.iter().flat_map(|one| used.iter().map(move |other| Self { one: *one, other: *other }));
            at_other_commit
                .map(|&other| Self { one: chart, other })
                .or_else(|| pairs.find(|pair| differ_in_name(pair.one.1, pair.other.1)))
        })
    }

    pub(crate) fn finding<D: Default>(&self, app: &Application, summary: String) -> Finding<D> {
        let facts = [self.one, self.other].map(|(position, source)| {
            let role = if source.ref_name.is_empty() {
                format!("the chart at {}", source.path)
            } else {
                format!("${}", source.ref_name)
            };
            format!(
                "spec.sources[{position}].targetRevision is {}, for {role} in {}.",
                quoted(&source.target_revision),
                source.repo_url
            )
        });
        Finding::new(REF_REVISION_CONFLICT, app.reference(), summary).facts(facts)
    }
}

/// Whether a Helm source takes a values file from another source.
fn reads(chart: &Source, other: &Source) -> bool {
    let mut files = chart.helm.iter().flat_map(|helm| &helm.value_files);
    files.any(|file| {
        file.strip_prefix('$')
            .and_then(|rest| rest.split('/').next())
            .is_some_and(|name| !name.is_empty() && name == other.ref_name)
    })
}
