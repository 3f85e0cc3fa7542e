//! Who declares an object, and whether they would undo a change to it.

use argo_model::application::{ManagedResource, SyncStatus, paths_cover};
use argo_model::diff::pointer_keys;
use argo_model::tracking::{Mark, application_of};
use argo_model::{Application, ApplicationSet, KindView, Meta, ObjectRef, text};
use argo_snapshot::{Read, ReadExt, Snapshot};

use super::claim::generating_set;
use crate::Installs;
use crate::source::folder::{Contents, ContentsOf, Folder};
use crate::source::revision::or_head;
use crate::source::{is_in_git, locate, yields_manifests};
use crate::sync_options::RESPECT_IGNORES;
use crate::versions::Release;

/// What an object's tracking mark or ownerReference points to.
#[derive(Clone, Debug)]
pub enum Parent<'a> {
    /// An Application whose mark it bears. See [`Self::declares`].
    App(&'a Application),
    /// The ApplicationSet that generated it.
    Set {
        /// That set.
        set: &'a ApplicationSet,
        /// Whether the policy in force, the set's or its controller's, lets it update its Applications.
        updates: bool,
    },
    /// An Application or ApplicationSet that does not exist in this cluster.
    Missing(ObjectRef),
}

/// When a parent would put back a field that was changed by hand, the soonest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Revert {
    /// It self-heals, or it is an ApplicationSet.
    AtOnce,
    /// It would at once, but it is paused or cannot render its source.
    OnceRevived,
    /// It auto-syncs, without self-heal.
    OnNextCommit,
    /// It is synced by hand, or ignores the field only when comparing.
    OnNextSync,
    /// It leaves the field alone. A change in Git does not arrive either.
    Never,
}

impl Revert {
    /// The time in words, to follow "will revert it".
    pub fn when(self) -> &'static str {
        match self {
            Self::AtOnce => "within moments",
            Self::OnceRevived => "as soon as it works again",
            Self::OnNextCommit => "at the next commit, even an unrelated one",
            Self::OnNextSync => "at its next sync",
            Self::Never => "never",
        }
    }
}

impl<'a> Installs<'a> {
    /// The parent of `object`, whose metadata is `meta`. Every install's way of marking is tried.
    pub fn parent_of(&self, snapshot: Snapshot<'a>, object: &ObjectRef, meta: &Meta) -> Read<Option<Parent<'a>>> {
        let snapshot = snapshot.current();
        if let Some(owner) = generating_set(meta) {
            let Some(set) = snapshot.get::<ApplicationSet>(&owner.namespace, &owner.name).or_empty()? else {
                return Ok(Some(Parent::Missing(owner)));
            };
            let install = self.for_set(&owner.namespace);
            return Ok(Some(Parent::Set {
                set,
                updates: install.set_policy(snapshot, &set.spec.sync_policy)?.updates,
            }));
        }
        let mut missing = None;
        for install in self.watching(&meta.namespace).into_iter().chain(self.iter()) {
            let mark = install.tracking.mark(object, meta).or_else(|| install.tracking.former_mark(object, meta));
            let Some(mark @ (Mark::Owner(_) | Mark::Hint(_))) = mark else { continue };
            let named = application_of(mark.instance(), &install.home);
            let app = snapshot.get::<Application>(&named.namespace, &named.name).or_empty();
            if matches!(mark, Mark::Owner(_)) {
                match app? {
                    Some(app) => return Ok(Some(Parent::App(app))),
                    None => missing = missing.or(Some(Parent::Missing(named))),
                }
            } else if let Some(app) = app.if_readable()?.flatten().filter(|app| entry(app, object).is_some()) {
                return Ok(Some(Parent::App(app)));
            }
        }
        Ok(missing)
    }
}

impl Parent<'_> {
    /// Names the parent.
    pub fn reference(&self) -> ObjectRef {
        match self {
            Self::App(app) => app.reference(),
            Self::Set { set, .. } => set.reference(),
            Self::Missing(reference) => reference.clone(),
        }
    }

    /// Whether the parent still declares the child. One that cannot render its source is taken to.
    pub fn declares(&self, child: &ObjectRef) -> bool {
        match self {
            Self::App(app) if is_unknown(app) => true,
            Self::App(app) => entry(app, child).is_some_and(|entry| !entry.requires_pruning),
            Self::Set { .. } => true,
            Self::Missing(_) => false,
        }
    }

    /// When the parent would put back the child's field at a JSON pointer. An empty pointer means the whole child.
    pub fn reverts(&self, child: &ObjectRef, pointer: &str) -> Revert {
        match self {
            Self::App(app) if self.declares(child) => app_reverts(app, child, pointer),
            Self::Set { set, updates } if *updates || pointer.is_empty() => set_reverts(set, child, pointer),
            _ => Revert::Never,
        }
    }

    /// Like [`Self::location`], down to the file if that is a plain manifest. The only gap is a pending one.
    pub fn location_of(&self, snapshot: Snapshot<'_>, child: &ObjectRef) -> Read<String> {
        let Self::App(app) = self else { return Ok(self.location()) };
        for source in app.spec.effective_sources().iter().filter(|it| is_in_git(it) && yields_manifests(it)) {
            let at = locate(snapshot, &source.repo_url, &source.target_revision);
            let contents = at.and_then(|at| snapshot.ask(ContentsOf(Folder::new(at, source, Release::default()))));
            let Some(Contents::Listed { objects, .. }) = contents.if_readable()? else { continue };
            let mut namesakes =
                objects.iter().filter(|it| it.object.kind == child.kind && it.object.name == child.name);
            let declared = namesakes.find(|it| ["", &child.namespace].contains(&it.object.namespace.as_str()));
            if let Some(origin) = declared.and_then(|it| it.origin.as_ref()) {
                return Ok(format!("{} of {} at {}", origin.file, source.repo_url, or_head(&source.target_revision)));
            }
        }
        Ok(self.location())
    }

    /// Where the child is declared, in words, to follow "in".
    pub fn location(&self) -> String {
        let Self::App(app) = self else { return format!("the template of {}", self.reference()) };
        let sources =
            app.spec.effective_sources().iter().filter(|source| source.ref_name.is_empty() || !source.path.is_empty());
        let places = sources.map(|source| {
            let revision = or_head(&source.target_revision);
            match (source.chart.as_str(), source.path.trim_end_matches('/')) {
                ("", "" | ".") => format!("{} at {revision}", source.repo_url),
                ("", path) => format!("{path}/ of {} at {revision}", source.repo_url),
                (chart, _) => format!("the values of chart {chart} {revision}"),
            }
        });
        text::list(places, 3)
    }
}

fn entry<'a>(app: &'a Application, child: &ObjectRef) -> Option<&'a ManagedResource> {
    app.status.resources.iter().find(|entry| {
        entry.name == child.name
            && entry.namespace == child.namespace
            && entry.kind == child.kind
            && entry.group == child.group()
    })
}

fn is_unknown(app: &Application) -> bool {
    matches!(app.status.sync.status, None | Some(SyncStatus::Unknown))
}

fn app_reverts(app: &Application, child: &ObjectRef, pointer: &str) -> Revert {
    let is_ignored = app.spec.ignore_differences.iter().any(|rule| rule.selects(child) && rule.covers(pointer));
    match app.spec.auto_sync() {
        _ if is_ignored && app.spec.has_sync_option(RESPECT_IGNORES) => Revert::Never,
        Some(_) if is_ignored => Revert::OnNextSync,
        Some(automated) if !automated.self_heal => Revert::OnNextCommit,
        Some(_) if is_unknown(app) || app.is_paused() => Revert::OnceRevived,
        Some(_) => Revert::AtOnce,
        None => Revert::OnNextSync,
    }
}

fn set_reverts(set: &ApplicationSet, child: &ObjectRef, pointer: &str) -> Revert {
    let mut rules =
        set.spec.ignore_application_differences.iter().filter(|rule| rule.name.is_empty() || rule.name == child.name);
    let is_preserved = |prefix: &str, keys: &[String]| {
        pointer.starts_with(prefix) && pointer_keys(pointer).last().is_some_and(|key| keys.contains(key))
    };
    if rules.any(|rule| paths_cover(&rule.json_pointers, &rule.jq_path_expressions, pointer))
        || is_preserved("/metadata/annotations/", &set.spec.preserved_fields.annotations)
        || is_preserved("/metadata/labels/", &set.spec.preserved_fields.labels)
    {
        Revert::Never
    } else if set
        .status
        .conditions
        .iter()
        .any(|condition| condition.kind == "ParametersGenerated" && !condition.is_true())
    {
        Revert::OnceRevived
    } else {
        Revert::AtOnce
    }
}
