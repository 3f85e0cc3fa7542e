//! The revisions that the selected objects track, and who tracks each.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use argo_files::STDIN;
use argo_git::url;
use argo_model::ObjectRef;
use argo_model::text::{count, first_facts, list, shell_quote};
use argo_report::Finding;
use argocd::source::revision::or_head;

use crate::fields::{Field, Store};
use crate::inputs::Repos;
use crate::request::{Change, Filter};
use crate::subject::{self, Subject};

/// How many fields a finding lists in words. `related` has every object.
const MOST_FIELDS: usize = 10;

/// What every rule of the audit is given.
pub(crate) struct Audit<'a> {
    pub(super) repos: Repos<'a>,
    pub(super) filter: &'a Filter,
    pub(super) subjects: Vec<Subject<'a>>,
    pub(super) tracked: Vec<Tracked<'a>>,
}

/// One revision of one repository, and every field that names it.
pub(super) struct Tracked<'a> {
    pub(super) store: Store,
    pub(super) repo: String,
    pub(super) revision: String,
    pub(super) tag_prefix: String,
    pub(super) users: Vec<User<'a>>,
}

pub(super) struct User<'a> {
    pub(super) subject: Subject<'a>,
    /// Which of an Application's sources this is.
    pub(super) position: usize,
    pub(super) field: Field,
}

fn tracked<'a>(subjects: &[Subject<'a>], filter: &Filter) -> Vec<Tracked<'a>> {
    let mut tracked = BTreeMap::new();
    for &subject in subjects {
        let fields = subject.fields().into_iter().enumerate();
        for (position, field) in fields.filter(|(_, field)| field.is_literal() && filter.admits_repo(field)) {
            let revision =
                if field.store == Store::Git { or_head(&field.revision) } else { &field.revision }.to_owned();
            let key = (field.store, url::normalised(&field.repo), revision.clone(), field.tag_prefix.clone());
            let new = || Tracked {
                store: field.store,
                repo: field.repo.clone(),
                revision,
                tag_prefix: field.tag_prefix.clone(),
                users: Vec::new(),
            };
            tracked.entry(key).or_insert_with(new).users.push(User { subject, position, field });
        }
    }
    tracked.into_values().collect()
}

impl<'a> Audit<'a> {
    pub(super) fn new(repos: Repos<'a>, filter: &'a Filter, subjects: Vec<Subject<'a>>) -> Self {
        Self { repos, filter, tracked: tracked(&subjects, filter), subjects }
    }

    /// The Applications for which Argo CD's conditions are the only evidence.
    pub(super) fn known_only_to_argo_cd(&self) -> Vec<&'a argo_model::Application> {
        let unasked = self.tracked.iter().filter(|it| it.store != Store::Git || self.repos.refs(&it.repo).is_err());
        unasked.flat_map(|it| &it.users).filter_map(|user| user.subject.app()).collect()
    }

    pub(super) fn all_clear(&self) -> String {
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
    pub(super) fn move_command(&self, subjects: &[Subject<'_>], by_name: bool, repo: &str, change: &Change) -> String {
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

    pub(super) fn command_for(&self, tracked: &Tracked<'_>, to: &str) -> String {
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
    pub(super) fn objects(&self) -> impl Iterator<Item = ObjectRef> {
        self.users.iter().map(|user| user.subject.reference())
    }

    /// Adds who names the revision, and in how many ways they spell the repository.
    pub(super) fn with_users(&self, finding: Finding) -> Finding {
        let mut spellings: Vec<&str> = self.users.iter().map(|user| user.field.repo.as_str()).collect();
        spellings.sort_unstable();
        spellings.dedup();
        let fields =
            self.users.iter().map(|user| format!("{} names it in {}.", user.subject.reference(), user.field.path));
        finding
            .facts(first_facts(fields, MOST_FIELDS, "field"))
            .facts((spellings.len() > 1).then(|| format!("The repository is spelt {}.", list(&spellings, 4))))
            .facts((!self.tag_prefix.is_empty()).then(|| format!("Its tagPrefix is {}.", self.tag_prefix)))
            .related(self.objects())
            .of_apps(self.users.iter().filter_map(|user| Some(user.subject.app()?.metadata.name.clone())))
    }
}
