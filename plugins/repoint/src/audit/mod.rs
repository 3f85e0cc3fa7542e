//! The audit: which revisions are dead, ambiguous or at odds with each other?

mod ambiguous;
mod missing;
pub(crate) mod ref_conflict;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use argo_files::STDIN;
use argo_model::ObjectRef;
use argo_model::text::{count, list, shell_quote};
use argo_report::{Diagnosis, Finding};
use argo_snapshot::Read;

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

const RULES: [fn(&Audit<'_>, &mut Diagnosis); 3] = [missing::check, ambiguous::check, ref_conflict::check];

/// What every rule of the audit is given.
struct Audit<'a> {
    repos: Repos<'a>,
    filter: &'a Filter,
    subjects: Vec<Subject<'a>>,
    tracked: Vec<Tracked<'a>>,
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

pub(crate) fn run<'a>(repos: Repos<'a>, filter: &'a Filter) -> Read<Diagnosis> {
    let mut diagnosis = Diagnosis::default();
    let subjects = subject::select(repos.snapshot, filter, &mut diagnosis)?;
    let audit = Audit { repos, filter, tracked: tracked(&subjects, filter), subjects };
    RULES.iter().for_each(|rule| rule(&audit, &mut diagnosis));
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

    /// The command that moves these objects' fields in one repository: in their files if they are manifests.
    fn move_command(&self, subjects: &[Subject<'_>], by_name: bool, repo: &str, change: &Change) -> String {
        let manifests = subjects.iter().filter(|subject| subject.meta().uid.is_empty());
        let placements = manifests.filter_map(|subject| self.repos.snapshot.placement(&subject.reference()));
        let files: BTreeSet<&str> = placements.map(|placement| placement.origin.file.as_str()).collect();
        let names: BTreeSet<String> =
            subjects.iter().filter(|_| by_name).map(|subject| subject::argument(&subject.reference())).collect();
        let files = common_path(&files).map(|path| format!("-f {}", shell_quote(&path.to_string_lossy())));
        let repo = format!("--repo {}", shell_quote(repo));
        let arguments = names.into_iter().chain(files).chain([self.filter.narrowing_arguments(), repo]);
        change.command(&arguments.filter(|argument| !argument.is_empty()).collect::<Vec<_>>().join(" "))
    }

    fn command_for(&self, tracked: &Tracked<'_>, to: &str) -> String {
        let subjects: Vec<Subject<'_>> = tracked.users.iter().map(|user| user.subject).collect();
        self.move_command(&subjects, !self.filter.names.is_empty(), &tracked.repo, &Change::new(&tracked.revision, to))
    }
}

/// The one file, or the folder that holds them all. What came from standard input is looked for in `.`.
fn common_path<'f>(files: &BTreeSet<&'f str>) -> Option<&'f Path> {
    let mut around_first =
        Path::new(*files.first()?).ancestors().filter(|path| !["", STDIN].map(Path::new).contains(path));
    Some(around_first.find(|path| files.iter().all(|file| Path::new(file).starts_with(path))).unwrap_or(Path::new(".")))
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
