//! Picks the roots among the candidates, and sorts their trees into estates.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::rc::Rc;

use argo_model::ObjectRef;
use argo_model::json::text;
use argocd::source::inputs::Tool;

use super::candidates::{Basis, Top};
use super::{Estate, Estates, Member};
use crate::node::{Node, is_setting};
use crate::scan::{folder_of, is_kustomization};
use crate::side::Side;
use crate::walk::Nodes;

/// A root, and all that it makes for the same Argo CD.
struct Tree<'n> {
    /// The file that would be deployed by an app, if the root were no root.
    file: &'n str,
    basis: Basis,
    members: Vec<Member>,
    /// What it puts in other clusters, for the Argo CD of each.
    exported: Vec<&'n Rc<Node>>,
}

pub(super) fn sort(side: &Side<'_>, nodes: &Nodes, tops: &[Top], home: &str) -> Estates {
    let tops = || tops.iter().filter_map(|top| Some((nodes.get(&top.key)?, top.basis)));
    let mut trees: Vec<Tree<'_>> = Vec::new();
    for (top, basis) in tops() {
        let file = &top.declared.origin.file;
        let deploys_it =
            |it: &&Rc<Node>| is_kustomization(file) || it.app().is_some_and(|app| app.files().any(|read| read == file));
        let roots = if basis == Basis::Build { children(nodes, top).filter(deploys_it).collect() } else { vec![top] };
        trees.extend(roots.into_iter().map(|root| Tree::new(nodes, root, file, basis)));
    }
    // A parent's tree is larger than any of its children's, so it is met first.
    trees.sort_by_key(|tree| (tree.basis == Basis::Live, Reverse(tree.members.len() + tree.exported.len())));
    let (mut estates, mut folders, mut taken) = (Estates::default(), BTreeSet::new(), BTreeSet::new());
    let mut waiting: Vec<_> = trees.into_iter().rev().collect();
    while let Some(tree) = waiting.pop() {
        let Some(root) = tree.members.first().map(|it| Rc::clone(&it.node)) else { continue };
        let is_left_out = tree.members.len() == 1 && tree.is_left_out(side, &root, &folders);
        match tree.basis {
            Basis::Live if estates.all.iter().any(|it| it.get(root.object()).is_some()) => continue,
            Basis::File | Basis::Build if estates.used.contains(tree.file) => continue,
            _ if estates.all.iter().any(|it| it.has_twin_of(&root)) => continue,
            _ if is_left_out && !taken.contains(tree.file) && !root.declared.is_set() && !makes_apps(&root) => {
                estates.dormant.push(root);
                continue;
            }
            _ => taken.insert(tree.file),
        };
        for app in tree.members.iter().filter_map(|it| it.node.app()) {
            estates.used.extend(app.files().map(str::to_owned));
            let plain = app
                .sources
                .iter()
                .filter(|it| it.tool == Some(Tool::Directory) && side.is_own(text(&it.source["repoURL"])));
            folders.extend(plain.map(|it| argo_git::clean_path(text(&it.source["path"]))).filter(|it| !it.is_empty()));
        }
        waiting.extend(tree.exported.iter().map(|root| Tree::new(nodes, root, "", Basis::Config)));
        match estates.all.iter_mut().find(|estate| tree.members.iter().all(|it| estate.has_room_for(&it.node))) {
            Some(estate) => estate.add(tree.members),
            None => estates.all.push_mut(Estate::default()).add(tree.members),
        }
    }
    let is_unused = |file: &String| !estates.used.contains(file);
    // A chart that no root turns out to deploy has only been guessed at.
    let is_kustomized =
        |top: &Node| is_kustomization(&top.declared.origin.file) && is_unused(&top.declared.origin.file);
    let builds = tops().filter(|(top, basis)| *basis == Basis::Build && is_kustomized(top));
    let builds: Vec<_> = builds.map(|(top, _)| Rc::clone(top)).collect();
    let built = builds.iter().filter_map(|it| it.app()).flat_map(|app| app.documents());
    let in_files = side
        .scan
        .loose
        .iter()
        .filter(|it| is_unused(&it.origin.file) && !side.scan.kustomized.contains_key(folder_of(&it.origin.file)));
    let loose: Vec<_> = in_files.chain(built).filter(|it| is_setting(it)).cloned().collect();
    estates.used.extend(builds.iter().filter_map(|it| it.app()).flat_map(|app| app.files()).map(str::to_owned));
    estates.builds = builds;
    estates.builds.retain(|it| !side.scan.is_below_apps(folder_of(&it.declared.origin.file)));
    if estates.all.is_empty() {
        estates.all.push(Estate::default());
    }
    for estate in &mut estates.all {
        estate.loose.clone_from(&loose);
        estate.settle(side, home);
    }
    estates
}

fn children<'n>(nodes: &'n Nodes, node: &'n Node) -> impl DoubleEndedIterator<Item = &'n Rc<Node>> + Clone {
    node.children.iter().filter_map(|key| nodes.get(key))
}

/// Whether it makes apps, or would if it could be rendered.
fn makes_apps(node: &Node) -> bool {
    !node.children.is_empty() || node.app().is_some_and(|app| app.may_make_apps && !app.is_rendered())
}

impl<'n> Tree<'n> {
    /// Whether whatever takes in the files around its root passes over that. `plain` has the folders that apps read.
    fn is_left_out(&self, side: &Side<'_>, root: &Node, plain: &BTreeSet<String>) -> bool {
        let folder = folder_of(self.file);
        // An app is often kept beside the kustomization that it deploys.
        let mut sources = root.app().into_iter().flat_map(|app| app.view.spec.effective_sources());
        let is_beside =
            side.scan.kustomized.contains_key(folder) && sources.all(|it| argo_git::clean_path(&it.path) != folder);
        let mut above = std::iter::successors(Some(folder), |it| Some(it.rsplit_once('/')?.0));
        match self.basis {
            Basis::File => is_beside || side.scan.is_below_apps(folder) || above.any(|it| plain.contains(it)),
            Basis::Build => side.scan.is_below_apps(folder),
            Basis::Config | Basis::Live => false,
        }
    }
    fn new(nodes: &'n Nodes, root: &'n Rc<Node>, file: &'n str, basis: Basis) -> Self {
        // A root that renders itself becomes what it renders.
        let root = children(nodes, root).find(|it| it.object() == root.object()).unwrap_or(root);
        let mut tree = Self { file, basis, members: Vec::new(), exported: Vec::new() };
        let (mut seen, mut waiting) = (BTreeSet::new(), vec![(root, None::<&ObjectRef>)]);
        while let Some((node, parent)) = waiting.pop() {
            if !seen.insert(node.object()) {
                continue;
            }
            tree.members.push(Member { node: Rc::clone(node), parent: parent.cloned(), root: root.object().clone() });
            let is_in_cluster = |node: &Node| node.app().map(|app| app.view.spec.destination.is_in_cluster());
            if is_in_cluster(node) == Some(false) && children(nodes, node).any(|it| is_in_cluster(it) == Some(true)) {
                tree.exported.extend(children(nodes, node).filter(|it| it.object() != node.object()));
            } else {
                waiting.extend(children(nodes, node).rev().map(|child| (child, Some(node.object()))));
            }
        }
        tree
    }
}

impl Estate {
    fn has_twin_of(&self, node: &Node) -> bool {
        self.get(node.object()).is_some_and(|it| it.node.declared.json["spec"] == node.declared.json["spec"])
    }

    fn has_room_for(&self, node: &Node) -> bool {
        self.get(node.object()).is_none() || self.has_twin_of(node)
    }

    fn add(&mut self, members: Vec<Member>) {
        for member in members {
            if !self.positions.contains_key(member.node.object()) {
                self.positions.insert(member.node.object().clone(), self.members.len());
                self.members.push(member);
            }
        }
    }
}
