//! The audit: which revisions are dead, ambiguous or at odds with each other?

mod ambiguous;
mod missing;
pub(crate) mod ref_conflict;

use std::collections::BTreeMap;

use argo_model::text::{count, list, shell_quote};
use argo_model::{ObjectRef, redact};
use argo_report::{Diagnosis, Finding, Rule};
use argo_snapshot::{Mode, Read};

pub(crate) use self::ambiguous::{REVISION_AMBIGUOUS, describe as describe_ambiguity};
pub(crate) use self::missing::REVISION_MISSING;
use crate::fields::{Field, Store};
use crate::git::url;
use crate::inputs::Repos;
use crate::request::{Change, Filter};
use crate::revision::or_head;
use crate::subject::{self, Subject};

/// How many fields a finding lists in words. `related` has every object.
const MOST_FIELDS: usize = 10;

type Check = fn(&Audit<'_>, &mut Diagnosis);

const RULES: [Rule<Check>; 3] = [
    Rule { name: "dead revisions", check: missing::check },
    Rule { name: "ambiguous revisions", check: ambiguous::check },
    Rule { name: "$ref sources", check: ref_conflict::check },
];

/// What every rule of the audit is given.
struct Audit<'a> {
    repos: Repos<'a>,
    filter: &'a Filter,
    subjects: Vec<Subject<'a>>,
    tracked: Vec<Tracked<'a>>,
    /// The `-f` arguments of this run, if it reads files.
    files: &'a str,
}

/// One revision of one repository, and every field that names it.
struct Tracked<'a> {
    store: Store,
    repo: String,
    revision: String,
    users: Vec<User<'a>>,
}

struct User<'a> {
    subject: Subject<'a>,
    /// Which of an Application's sources this is.
    position: usize,
    field: Field,
}

pub(crate) fn run<'a>(repos: Repos<'a>, filter: &'a Filter, files: &'a str) -> Read<Diagnosis> {
    let mut diagnosis = Diagnosis::default();
    let subjects = subject::select(repos.snapshot, filter, &mut diagnosis)?;
    let audit = Audit { repos, filter, tracked: tracked(&subjects, filter), subjects, files };
    RULES.iter().for_each(|rule| (rule.check)(&audit, &mut diagnosis));
    diagnosis.all_clear = audit.all_clear();
    Ok(diagnosis)
}

fn tracked<'a>(subjects: &[Subject<'a>], filter: &Filter) -> Vec<Tracked<'a>> {
    let mut tracked = BTreeMap::new();
    for &subject in subjects {
        let fields = subject.fields().into_iter().enumerate();
        for (position, field) in fields.filter(|(_, field)| field.is_literal() && filter.admits_repo(field)) {
            let revision =
                if field.store == Store::Git { or_head(&field.revision) } else { &field.revision }.to_owned();
            let key = (field.store, url::normalised(&field.repo), revision.clone());
            let new = || Tracked { store: field.store, repo: field.repo.clone(), revision, users: Vec::new() };
            tracked.entry(key).or_insert_with(new).users.push(User { subject, position, field });
        }
    }
    tracked.into_values().collect()
}

impl Audit<'_> {
    fn all_clear(&self) -> String {
        let in_git = self.tracked.iter().filter(|tracked| tracked.store == Store::Git);
        let checked = in_git.filter(|tracked| self.repos.refs(&tracked.repo).is_ok()).count();
        let sets = self.subjects.iter().filter(|subject| subject.app().is_none()).count();
        let counts = [(self.subjects.len() - sets, "Application"), (sets, "ApplicationSet")];
        let subjects = list(counts.into_iter().filter(|(n, _)| *n > 0).map(|(n, kind)| count(n, kind)), 2);
        match checked {
            _ if self.tracked.is_empty() => "No revision was selected, so there was nothing to check.".to_owned(),
            0 => format!("Argo CD reports no dead revision for {subjects}. No repository was asked."),
            _ => format!("No dead or ambiguous revision: checked {} of {subjects} in Git.", count(checked, "revision")),
        }
    }

    /// The command that moves the fields of one repository, among the objects that this run looked at.
    fn move_command(&self, names: &[ObjectRef], repo: &str, from: &str, to: &str) -> String {
        let is_files = self.repos.snapshot.mode() != Mode::Cluster;
        let mut arguments: Vec<String> =
            if is_files { vec![self.files.to_owned()] } else { names.iter().map(subject::argument).collect() };
        arguments.push(self.filter.narrowing_arguments());
        arguments.push(format!("--repo {}", shell_quote(&redact::url(repo))));
        arguments.retain(|argument| !argument.is_empty());
        Change::new(from, to).command(&arguments.join(" "))
    }

    fn command_for(&self, tracked: &Tracked<'_>, to: &str) -> String {
        let mut names: Vec<ObjectRef> = tracked.objects().filter(|_| !self.filter.names.is_empty()).collect();
        names.dedup();
        self.move_command(&names, &tracked.repo, &tracked.revision, to)
    }
}

impl Tracked<'_> {
    fn objects(&self) -> impl Iterator<Item = ObjectRef> {
        self.users.iter().map(|user| user.subject.reference())
    }

    /// Adds who names the revision, and in how many ways they spell the repository.
    fn with_users(&self, finding: Finding) -> Finding {
        let mut spellings: Vec<&str> = self.users.iter().map(|user| user.field.repo.as_str()).collect();
        spellings.sort_unstable();
        spellings.dedup();
        let fields = self
            .users
            .iter()
            .take(MOST_FIELDS)
            .map(|user| format!("{} names it in {}.", user.subject.reference(), user.field.path));
        let more = self.users.len().checked_sub(MOST_FIELDS).filter(|&more| more > 0);
        finding
            .facts(fields.chain(more.map(|more| format!("So do {}.", count(more, "more field")))))
            .facts((spellings.len() > 1).then(|| format!("The repository is spelt {}.", list(&spellings, 4))))
            .related(self.objects())
    }
}

/// A revision in prose. Quotes show a stray space, and keep `main` from reading as a word.
pub(crate) fn quoted(revision: &str) -> String {
    format!("`{}`", or_head(revision))
}
