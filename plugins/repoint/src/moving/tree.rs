//! Finds everything that a move reaches, from the top of each tree down, and chooses each object's route.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};

use argo_insight::{Installs, Parent, Revert, installs};
use argo_model::application::{ManagedResource, Source};
use argo_model::{Application, KindView, ObjectRef, kinds};
use argo_snapshot::{Read, ReadExt, Scope, Snapshot};

use super::mover::{InGit, Mover, Route};
use crate::fields::{Field, is_expression};
use crate::inputs::{Contents, Inspect, Repos, Set};
use crate::request::{Change, Filter};
use crate::subject::Subject;

/// What every rule of a move is given.
pub(super) struct Tree<'a> {
    pub(super) repos: Repos<'a>,
    pub(super) change: &'a Change,
    pub(super) filter: &'a Filter,
    /// Parents come before their children.
    pub(super) movers: Vec<Mover<'a>>,
    positions: HashMap<ObjectRef, usize>,
    /// The positions of each mover's children. A cycle is cut where it is first met.
    children: HashMap<ObjectRef, Vec<usize>>,
    generated: Generated<'a>,
    installs: Installs<'a>,
}

impl<'a> Tree<'a> {
    pub(super) fn grow(
        repos: Repos<'a>,
        change: &'a Change,
        filter: &'a Filter,
        selected: &[Subject<'a>],
    ) -> Read<Self> {
        let mut tree = Self {
            repos,
            change,
            filter,
            movers: Vec::new(),
            positions: HashMap::new(),
            children: HashMap::new(),
            generated: Generated::default(),
            installs: installs(repos.snapshot)?,
        };
        let found = tree.reach(selected)?;
        for mut mover in parents_first(found) {
            mover.in_git = tree.in_git(&mover);
            let doomed_parent = mover
                .parent
                .as_ref()
                .and_then(|parent| tree.get(&parent.reference()))
                .filter(|parent| parent.route == Route::Pruned);
            mover.route = match doomed_parent {
                Some(parent) if parent.subject.app().is_none_or(Application::cascades) => Route::Pruned,
                Some(_) => {
                    mover.parent = None;
                    tree.route(&mover)
                }
                None => tree.route(&mover),
            };
            if let Some(parent) =
                mover.parent.as_ref().map(Parent::reference).filter(|parent| tree.positions.contains_key(parent))
            {
                tree.children.entry(parent).or_default().push(tree.movers.len());
            }
            tree.positions.insert(mover.object.clone(), tree.movers.len());
            tree.movers.push(mover);
        }
        Ok(tree)
    }

    pub(super) fn get(&self, object: &ObjectRef) -> Option<&Mover<'a>> {
        self.movers.get(*self.positions.get(object)?)
    }

    /// The movers whose specs will change.
    pub(super) fn changing(&self) -> impl Iterator<Item = &Mover<'a>> {
        self.movers.iter().filter(|mover| mover.changes(self.change))
    }

    /// A mover's parent, if that changes too. An Application that declares itself is its own.
    pub(super) fn changing_parent(&self, mover: &Mover<'a>) -> Option<&Mover<'a>> {
        self.get(&mover.parent.as_ref()?.reference()).filter(|parent| parent.changes(self.change))
    }

    /// The object whose patch sets off a mover's change.
    pub(super) fn carrier<'t>(&'t self, mover: &'t Mover<'a>) -> &'t Mover<'a> {
        match mover.route {
            Route::Follows(parent) | Route::MayFollow(parent) => {
                self.movers.get(parent).map_or(mover, |parent| self.carrier(parent))
            }
            Route::Patch | Route::Stays | Route::Pruned => mover,
        }
    }

    /// The changing descendants of a mover, parents first.
    pub(super) fn below<'t>(&'t self, top: &Mover<'a>) -> impl Iterator<Item = &'t Mover<'a>> {
        let mut found: Vec<&Mover<'a>> = Vec::new();
        let mut parents = VecDeque::from([&top.object]);
        while let Some(parent) = parents.pop_front() {
            let children =
                self.children.get(parent).into_iter().flatten().filter_map(|&position| self.movers.get(position));
            let children = children.filter(|child| child.changes(self.change));
            found.extend(children.clone());
            parents.extend(children.map(|child| &child.object));
        }
        found.into_iter()
    }

    /// Whether the policy in force lets a set delete its Applications.
    pub(super) fn set_may_delete(&self, set: &Set) -> bool {
        let install = self.installs.watching(&set.metadata.namespace).unwrap_or(self.installs.likeliest());
        let policy = install.set_policy(self.repos.snapshot, &set.spec.policy).unwrap_or_default();
        !matches!(policy.as_str(), "create-only" | "create-update")
    }

    /// The Applications of a set that the move reaches.
    pub(super) fn generated_by(&self, set: &ObjectRef) -> &[&'a Application] {
        self.generated.apps.get(set).map_or(&[], Vec::as_slice)
    }

    pub(super) fn is_old(&self, field: &Field) -> bool {
        field.is_on(&self.change.from) && self.filter.admits_repo(field)
    }

    /// The selected objects that name the old revision, and the descendants of those.
    fn reach(&mut self, selected: &[Subject<'a>]) -> Read<BTreeMap<ObjectRef, Mover<'a>>> {
        let snapshot = self.repos.snapshot;
        let is_selected: HashSet<ObjectRef> = selected.iter().map(|subject| subject.reference()).collect();
        let mut queue: VecDeque<(Subject<'a>, Option<ObjectRef>)> =
            selected.iter().map(|&subject| (subject, None)).collect();
        let (mut found, mut gap, mut weighed) = (BTreeMap::new(), None, HashSet::new());
        while let Some((subject, claimed_by)) = queue.pop_front() {
            let object = subject.reference();
            if found.contains_key(&object) {
                continue;
            }
            // One gap does not end the walk, so that a round asks for all that it can.
            let mut visit = || {
                let Some(mover) = self.mover(subject, is_selected.contains(&object) || claimed_by.is_none())? else {
                    return Ok(());
                };
                let parent = mover.parent.as_ref().map(Parent::reference);
                if claimed_by.is_some() && claimed_by != parent {
                    return Ok(());
                }
                let is_reverted = mover.reverted(self.change) != Revert::Never;
                if let Some(set) = parent
                    .filter(|parent| is_reverted && parent.is(&kinds::APPLICATION_SET) && !is_selected.contains(parent))
                    && weighed.insert(set.clone())
                {
                    queue.extend(self.set_if_wholly_selected(&set, &is_selected)?.map(|set| (set, None)));
                }
                if !mover.fields.is_empty() || mover.moves_values(self.change) {
                    let children = children(snapshot, subject, &mut self.generated)?;
                    queue.extend(children.into_iter().map(|child| (child, Some(object.clone()))));
                }
                found.insert(object.clone(), mover);
                Ok(())
            };
            gap = visit().err().or(gap);
        }
        gap.map_or(Ok(found), Err)
    }

    /// `None` if the object has nothing to do with the old revision.
    fn mover(&self, subject: Subject<'a>, is_selected: bool) -> Read<Option<Mover<'a>>> {
        let (snapshot, object, all) = (self.repos.snapshot, subject.reference(), subject.fields());
        let fields: Vec<Field> = all.iter().filter(|field| self.is_old(field)).cloned().collect();
        // In an Application that neither moves nor has children, a value like the revision is just a namesake.
        let may_pass_it_down = match subject {
            Subject::App(app) => {
                let is_parent = app.status.resources.iter().any(is_child);
                app.spec.effective_sources().iter().any(|source| source.helm.is_some())
                    && (!fields.is_empty() || is_parent || !self.filter.names.is_empty())
            }
            Subject::Set(_) => {
                !fields.is_empty()
                    || !self.filter.names.is_empty()
                    || all.iter().any(|field| is_expression(&field.revision))
            }
        };
        let is_in_repo = self.filter.repos.is_empty() || all.iter().any(|field| self.filter.admits_repo(field));
        let needs_inspection = (may_pass_it_down && is_in_repo) || fields.iter().any(|field| field.revision.is_empty());
        let inspect = || snapshot.ask(Inspect { object: object.clone(), change: self.change.clone() });
        let inspection = needs_inspection.then(inspect).transpose()?;
        if fields.is_empty() && inspection.is_none_or(|inspection| inspection.values.is_empty()) {
            return Ok(None);
        }
        let parent = self.installs.parent_of(snapshot, &object, subject.meta())?;
        Ok(Some(Mover {
            subject,
            object,
            fields,
            inspection,
            is_selected,
            parent,
            in_git: InGit::Undeclared,
            route: Route::Patch,
        }))
    }

    /// Changing a set changes all its Applications, so a narrowed move takes it in only if it names them all.
    fn set_if_wholly_selected(
        &mut self,
        set: &ObjectRef,
        is_selected: &HashSet<ObjectRef>,
    ) -> Read<Option<Subject<'a>>> {
        let snapshot = self.repos.snapshot;
        let Some(subject @ Subject::Set(Set { status, .. })) = Subject::get(snapshot, set)? else { return Ok(None) };
        // The set's own list may be stale, but it usually settles this without reading the fleet.
        if status
            .resources
            .iter()
            .any(|app| !is_selected.contains(&kinds::APPLICATION.object(&set.namespace, &app.name)))
        {
            return Ok(None);
        }
        let apps = self.generated.of(snapshot, set)?;
        Ok(apps.iter().all(|app| is_selected.contains(&app.reference())).then_some(subject))
    }

    fn in_git(&self, mover: &Mover<'a>) -> InGit<'a> {
        let Some(parent) = mover.parent_app() else { return InGit::Undeclared };
        let is_own_parent = parent.reference() == mover.object;
        let moving = if is_own_parent { Some(mover) } else { self.changing_parent(mover) };
        let sources =
            moving.map_or_else(|| parent.spec.effective_sources().to_vec(), |moving| moving.sources_after(self.change));
        let mut in_git = InGit::Undeclared;
        for source in sources.iter().filter(|source| yields_manifests(source)) {
            match is_in_git(source).then(|| self.repos.contents(source, &self.change.from)) {
                Some(Ok(Contents::Listed(listing))) if listing.opaque.is_none() => {
                    if let Some(declared) = listing.find(&mover.object, &parent.spec.destination.namespace) {
                        return InGit::Declared(declared);
                    }
                }
                unknown => in_git = InGit::Unknown(unknown.and_then(Result::err)),
            }
        }
        in_git
    }

    fn route(&self, mover: &Mover<'a>) -> Route {
        let own = if mover.is_selected { Route::Patch } else { Route::Stays };
        let position = mover.parent.as_ref().and_then(|parent| self.positions.get(&parent.reference()));
        let moving = position.copied().zip(self.changing_parent(mover));
        match (&mover.parent, moving) {
            _ if self.is_pruned(mover) => Route::Pruned,
            _ if mover.reverted(self.change) == Revert::Never => own,
            (Some(Parent::Set { .. }), Some((position, set))) if self.set_moves_its_apps(set) => {
                Route::Follows(position)
            }
            (Some(Parent::Set { set, .. }), _) => {
                let set = self.repos.snapshot.get::<Set>(&set.metadata.namespace, &set.metadata.name).ok().flatten();
                if set.is_some_and(|set| template_fields(set).any(|field| field.is_on(&self.change.to))) {
                    own
                } else {
                    Route::Stays
                }
            }
            (_, Some((position, parent))) if parent.spec().is_some_and(|spec| spec.auto_sync().is_some()) => {
                match &mover.in_git {
                    InGit::Declared(declared) if declared.fields().iter().any(|field| self.is_old(field)) => {
                        Route::Patch
                    }
                    // A parent that ignores the field sees no reason to sync.
                    InGit::Declared(_)
                        if mover.reverted(self.change) != Revert::OnNextSync && !mover.fields.is_empty() =>
                    {
                        Route::Follows(position)
                    }
                    _ if mover.is_selected => Route::Patch,
                    InGit::Undeclared => Route::Stays,
                    InGit::Declared(_) | InGit::Unknown(_) => Route::MayFollow(position),
                }
            }
            _ => own,
        }
    }

    /// Whether its parent will delete it, for not being in Git at the new revision.
    fn is_pruned(&self, mover: &Mover<'a>) -> bool {
        let parent = self.changing_parent(mover).and_then(Mover::spec);
        matches!(mover.in_git, InGit::Undeclared)
            && parent.and_then(|spec| spec.auto_sync()).is_some_and(|auto| auto.prune)
    }

    /// Whether a changing set's template will then give the new revision, or may.
    fn set_moves_its_apps(&self, mover: &Mover<'a>) -> bool {
        let Subject::Set(set) = mover.subject else { return false };
        let changes_parameters =
            mover.moves_values(self.change) || mover.fields.iter().any(|field| !is_template_field(field));
        template_fields(set).any(|field| {
            self.is_old(&field)
                || field.is_on(&self.change.to)
                || (changes_parameters && is_expression(&field.revision))
        })
    }
}

fn is_template_field(field: &Field) -> bool {
    !field.path.pointer().ends_with("/revision")
}

pub(super) fn template_fields(set: &Set) -> impl Iterator<Item = Field> {
    set.fields().into_iter().filter(is_template_field)
}

/// A source with only a `ref` lends its files and renders nothing.
pub(super) fn yields_manifests(source: &Source) -> bool {
    source.ref_name.is_empty() || !source.path.is_empty() || !source.chart.is_empty()
}

pub(super) fn is_in_git(source: &Source) -> bool {
    source.chart.is_empty() && !source.repo_url.starts_with("oci://")
}

pub(super) fn is_child(resource: &ManagedResource) -> bool {
    resource.is(&kinds::APPLICATION) || resource.is(&kinds::APPLICATION_SET)
}

/// The Applications of each set, indexed once for each namespace.
#[derive(Default)]
pub(super) struct Generated<'a> {
    namespaces: HashSet<String>,
    apps: HashMap<ObjectRef, Vec<&'a Application>>,
}

impl<'a> Generated<'a> {
    fn of(&mut self, snapshot: Snapshot<'a>, set: &ObjectRef) -> Read<Vec<&'a Application>> {
        if !self.namespaces.contains(&set.namespace) {
            // A set's own list of them stops being updated while a generator fails.
            for app in snapshot.list::<Application>(&Scope::namespace(&set.namespace))? {
                for owner in &app.metadata.owner_references {
                    self.apps.entry(owner.reference(&set.namespace)).or_default().push(app);
                }
            }
            self.namespaces.insert(set.namespace.clone());
        }
        Ok(self.apps.get(set).cloned().unwrap_or_default())
    }
}

/// The live objects that a set owns, or that an Application lists. The latter may be namesakes in another cluster.
pub(super) fn children<'a>(
    snapshot: Snapshot<'a>,
    parent: Subject<'a>,
    generated: &mut Generated<'a>,
) -> Read<Vec<Subject<'a>>> {
    let Subject::App(app) = parent else {
        return Ok(generated.of(snapshot, &parent.reference())?.into_iter().map(Subject::App).collect());
    };
    let listed = app.status.resources.iter().filter(|resource| is_child(resource));
    let reads: Vec<_> = listed.map(|resource| Subject::get(snapshot, &resource.reference()).or_empty()).collect();
    Ok(reads.into_iter().collect::<Read<Vec<_>>>()?.into_iter().flatten().collect())
}

fn parents_first<'a>(found: BTreeMap<ObjectRef, Mover<'a>>) -> Vec<Mover<'a>> {
    let depth = |mover: &Mover<'a>| {
        let mut seen = HashSet::from([mover.object.clone()]);
        let mut parent = mover.parent.as_ref().map(Parent::reference);
        while let Some(next) =
            parent.and_then(|parent| found.get(&parent)).filter(|next| seen.insert(next.object.clone()))
        {
            parent = next.parent.as_ref().map(Parent::reference);
        }
        seen.len()
    };
    let depths: Vec<usize> = found.values().map(depth).collect();
    let mut movers: Vec<_> = depths.into_iter().zip(found.into_values()).collect();
    movers.sort_by_key(|(depth, _)| *depth);
    movers.into_iter().map(|(_, mover)| mover).collect()
}
