//! Everything that a move reaches, from the top of each tree down.

mod generated;
mod reach;
mod route;

use std::collections::{HashMap, HashSet, VecDeque};

use argo_model::application::ManagedResource;
use argo_model::{Application, KindView, ObjectRef, kinds};
use argo_snapshot::Read;
pub(super) use argocd::source::{is_in_git, yields_manifests};
use argocd::{Installs, Parent, installs};

use self::generated::Sources;
pub(super) use self::reach::{Generated, children};
use super::moved::MovedObject;
use crate::fields::{self, Aspect, Field};
use crate::inputs::{Repos, Set};
use crate::request::{Change, Filter};
use crate::subject::Subject;

/// What every rule of a move is given.
pub(super) struct Tree<'a> {
    pub(super) repos: Repos<'a>,
    pub(super) change: &'a Change,
    pub(super) filter: &'a Filter,
    /// Parents come before their children.
    pub(super) members: Vec<MovedObject<'a>>,
    positions: HashMap<ObjectRef, usize>,
    /// The positions of each mover's children. A cycle is cut where it is first met.
    children: HashMap<ObjectRef, Vec<usize>>,
    generated: Generated<'a>,
    /// What each changing set will give its Applications, where that can be worked out.
    outputs: HashMap<ObjectRef, Sources>,
    pub(super) installs: Installs<'a>,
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
            members: Vec::new(),
            positions: HashMap::new(),
            children: HashMap::new(),
            generated: Generated::default(),
            outputs: HashMap::new(),
            installs: installs(repos.snapshot)?,
        };
        tree.installs.require_named(repos.snapshot)?;
        for mut member in tree.reach(selected)? {
            tree.choose_route(&mut member);
            tree.outputs.extend(tree.output_of(&member).map(|sources| (member.object.clone(), sources)));
            if let Some(parent) =
                member.parent.as_ref().map(Parent::reference).filter(|parent| tree.positions.contains_key(parent))
            {
                tree.children.entry(parent).or_default().push(tree.members.len());
            }
            tree.positions.insert(member.object.clone(), tree.members.len());
            tree.members.push(member);
        }
        Ok(tree)
    }

    pub(super) fn get(&self, object: &ObjectRef) -> Option<&MovedObject<'a>> {
        self.members.get(*self.positions.get(object)?)
    }

    /// The movers whose specs will change.
    pub(super) fn changing(&self) -> impl Iterator<Item = &MovedObject<'a>> {
        self.members.iter().filter(|member| member.changes(self.change))
    }

    /// A mover's parent, if that changes too. An Application that declares itself is its own.
    pub(super) fn changing_parent(&self, member: &MovedObject<'a>) -> Option<&MovedObject<'a>> {
        self.get(&member.parent.as_ref()?.reference()).filter(|parent| parent.changes(self.change))
    }

    /// The highest of an Application and its ancestors that are on the old revision.
    pub(super) fn top_on_old(&self, mut top: &'a Application) -> &'a Application {
        let mut seen = HashSet::from([top.reference()]);
        while let Ok(Some(Parent::App(parent))) =
            self.installs.parent_of(self.repos.snapshot, &top.reference(), &top.metadata)
            && fields::all_of_application(parent).iter().any(|field| self.is_old(field))
            && seen.insert(parent.reference())
        {
            top = parent;
        }
        top
    }

    /// The changing descendants of a mover, parents first.
    pub(super) fn below<'t>(&'t self, top: &MovedObject<'a>) -> impl Iterator<Item = &'t MovedObject<'a>> {
        let mut found: Vec<&MovedObject<'a>> = Vec::new();
        let mut parents = VecDeque::from([&top.object]);
        while let Some(parent) = parents.pop_front() {
            let children =
                self.children.get(parent).into_iter().flatten().filter_map(|&position| self.members.get(position));
            let children = children.filter(|child| child.changes(self.change));
            found.extend(children.clone());
            parents.extend(children.map(|child| &child.object));
        }
        found.into_iter()
    }

    /// Whether a source's field holds what the move leaves. A project is old only in an object that was asked to leave it.
    pub(super) fn is_old(&self, field: &Field) -> bool {
        field.aspect != Aspect::Project && self.change.leaves(field) && self.filter.admits_repo(field)
    }
}

pub(super) fn template_fields(set: &Set) -> Vec<Field> {
    set.all_fields().into_iter().filter(|field| !field.is_of_generator()).collect()
}

pub(super) fn is_child(resource: &ManagedResource) -> bool {
    resource.is(&kinds::APPLICATION) || resource.is(&kinds::APPLICATION_SET)
}
