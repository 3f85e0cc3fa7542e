//! Everything that a move reaches, from the top of each tree down.

mod reach;
mod rewritten;
mod route;

use std::collections::{HashMap, HashSet, VecDeque};

use argo_insight::{Installs, Parent, installs};
use argo_model::application::{ManagedResource, Source};
use argo_model::{Application, KindView, ObjectRef, kinds};
use argo_snapshot::{Gap, Read};

pub(super) use self::reach::{Generated, children};
use super::generators::{self, Output};
use super::mover::{Mover, Route};
use crate::fields::{self, Field};
use crate::inputs::{Repos, Set};
use crate::request::{Change, Filter};
use crate::subject::Subject;

/// What every rule of a move is given.
pub(super) struct Tree<'a> {
    pub(super) repos: Repos<'a>,
    pub(super) change: &'a Change,
    pub(super) filter: &'a Filter,
    /// Parents come before their children.
    pub(super) movers: Vec<Mover<'a>>,
    /// Children that do not move as far as can be seen, but whose settings only Argo CD can render.
    pub(super) unforeseen: Vec<Mover<'a>>,
    positions: HashMap<ObjectRef, usize>,
    /// The positions of each mover's children. A cycle is cut where it is first met.
    children: HashMap<ObjectRef, Vec<usize>>,
    generated: Generated<'a>,
    /// What the generators of each set will yield, if the move changes them.
    outputs: HashMap<ObjectRef, Read<Vec<Output>>>,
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
            unforeseen: Vec::new(),
            positions: HashMap::new(),
            children: HashMap::new(),
            generated: Generated::default(),
            outputs: HashMap::new(),
            installs: installs(repos.snapshot)?,
        };
        tree.installs.require_named(repos.snapshot)?;
        let mut queue = VecDeque::from(tree.reach(selected)?);
        let mut known: HashSet<ObjectRef> = queue.iter().map(|mover| mover.object.clone()).collect();
        let mut gap = None;
        while let Some(mut mover) = queue.pop_front() {
            tree.choose_route(&mut mover);
            if mover.fields.is_empty() && mover.values().is_empty() && !mover.changes(change) {
                if tree.may_be_rewritten(&mover) {
                    tree.unforeseen.push(mover);
                }
                continue;
            }
            if mover.changes(change) {
                tree.outputs.extend(generators::evaluate(&tree, &mover).map(|outputs| (mover.object.clone(), outputs)));
                // One gap does not end the walk, so that a round asks for all that it can.
                match tree.bystanders(&mover, |child| known.insert(child.object.clone())) {
                    Ok(bystanders) => queue.extend(bystanders),
                    Err(found) => gap = Some(found),
                }
            }
            if let Some(parent) =
                mover.parent.as_ref().map(Parent::reference).filter(|parent| tree.positions.contains_key(parent))
            {
                tree.children.entry(parent).or_default().push(tree.movers.len());
            }
            tree.positions.insert(mover.object.clone(), tree.movers.len());
            tree.movers.push(mover);
        }
        gap.map_or(Ok(tree), Err)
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

    /// The highest of an Application and its ancestors that are on the old revision.
    pub(super) fn top_on_old(&self, mut top: &'a Application) -> &'a Application {
        let mut seen = HashSet::from([top.reference()]);
        while let Ok(Some(Parent::App(parent))) =
            self.installs.parent_of(self.repos.snapshot, &top.reference(), &top.metadata)
            && fields::of_application(parent).iter().any(|field| self.is_old(field))
            && seen.insert(parent.reference())
        {
            top = parent;
        }
        top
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

    pub(super) fn outputs(&self, set: &ObjectRef) -> Option<Result<&[Output], &Gap>> {
        self.outputs.get(set).map(Result::as_deref)
    }

    /// The Applications of a set that the move reaches.
    pub(super) fn generated_by(&self, set: &ObjectRef) -> &[&'a Application] {
        self.generated.apps.get(set).map_or(&[], Vec::as_slice)
    }

    pub(super) fn is_old(&self, field: &Field) -> bool {
        field.is_on(&self.change.from) && self.filter.admits_repo(field)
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
