//! The audit: which revisions are dead, ambiguous or at odds with each other?

mod ambiguous;
mod missing;
pub(crate) mod ref_conflict;
mod tracked;

use argo_report::{Diagnosis, Finding};
use argo_rules::{Rule, RuleSet};
use argo_snapshot::Read;

pub(crate) use self::ambiguous::{REVISION_AMBIGUOUS, describe as describe_ambiguity};
pub(crate) use self::tracked::Audit;
use crate::inputs::Repos;
use crate::request::Filter;
use crate::subject;

impl RuleSet for Audit<'static> {
    type Subject<'a> = Audit<'a>;
    type Found<'a> = Finding;
    const RULES: &'static [Rule<Self>] = &[missing::RULE, ambiguous::RULE, ref_conflict::RULE];
}

pub(crate) fn run<'a>(repos: Repos<'a>, filter: &'a Filter) -> Read<Diagnosis> {
    let mut diagnosis = Diagnosis::default();
    let subjects = subject::select(repos.snapshot, filter, None, &mut diagnosis)?;
    let audit = Audit::new(repos, filter, subjects);
    argo_rules::run::<Audit>(&audit).report(&mut diagnosis);
    diagnosis.all_clear = audit.all_clear();
    let apps = audit.known_only_to_argo_cd();
    if !apps.is_empty() && diagnosis.findings.is_empty() {
        let at_work =
            argocd::installs(repos.snapshot).and_then(|installs| installs.require_at_work(repos.snapshot, &apps));
        diagnosis.attempt("whether Argo CD's conditions are current", at_work);
        diagnosis.all_clear += &argocd::age_of_view(repos.snapshot, &apps);
    }
    Ok(diagnosis)
}
