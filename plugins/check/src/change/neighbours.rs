//! The apps that a change does not touch, and may yet harm: by deleting what they need, or by claiming what is theirs.
//!
//! Rendering all of them would make a small change as slow as a whole check. An app can only deploy a kind that its
//! files mention, and only to a namespace that they or its destination do.

use std::collections::{BTreeMap, BTreeSet};

use argo_model::json::text;
use argo_model::{ObjectRef, kinds};
use argocd::source::folder::object_of;

use super::pairing::Pair;
use super::users::NEEDED;
use crate::estate::Estate;
use crate::judging::ROUTE_WORDS;
use crate::node::parsed;
use crate::side::Side;

/// A namespace and a word. An empty one stands for any.
type Interest = (String, String);

pub(super) async fn of<'e>(pair: &Pair<'e>, side: &Side<'_>) -> BTreeSet<&'e ObjectRef> {
    let (interests, projects) = interests(pair);
    let words: BTreeSet<&str> =
        interests.iter().flat_map(|(namespace, word)| [&**namespace, word]).filter(|it| !it.is_empty()).collect();
    let (words, mut neighbours) = (Vec::from_iter(words), BTreeSet::new());
    for (node, app) in pair.head.apps().filter(|(_, app)| app.outcome.get().is_none()) {
        let found = if words.is_empty() { Vec::new() } else { app.mentions(&words, side).await };
        let has = |word: &str| word.is_empty() || found.contains(&word);
        let is_near =
            interests.iter().any(|(namespace, word)| (namespace == app.namespace() || has(namespace)) && has(word));
        neighbours.extend((is_near || projects.contains(app.view.spec.project_name())).then(|| node.object()));
    }
    neighbours
}

/// What the neighbours would have, and the projects whose apps are all affected.
fn interests(pair: &Pair<'_>) -> (BTreeSet<Interest>, BTreeSet<String>) {
    let [old, new] = [pair.base, pair.head].map(|estate| deployed(estate, &pair.touched));
    let (mut interests, mut projects) = (BTreeSet::new(), BTreeSet::new());
    for key @ (_, object) in old
        .keys()
        .chain(new.keys())
        .filter(|key| old.get(key).map(|it| it.json.get()) != new.get(key).map(|it| it.json.get()))
    {
        let mut add = |namespace: &str, word: &str| interests.insert((namespace.to_owned(), word.to_owned()));
        let is_custom = !kinds::is_built_in(object.group());
        match (old.get(key), new.get(key)) {
            (None, _) => add(
                if is_custom || kinds::is_cluster_scoped(object.group(), &object.kind) {
                    ""
                } else {
                    &object.namespace
                },
                &object.kind,
            ),
            (Some(_), None) if object.is(&kinds::NAMESPACE) => add(&object.name, ""),
            (Some(gone), None) if object.is(&kinds::CRD) => add("", text(&parsed(gone)["spec"]["names"]["kind"])),
            (Some(_), None) if NEEDED.iter().any(|kind| object.is(kind)) => add(&object.namespace, &object.name),
            _ => false,
        };
        let is_route = ROUTE_WORDS.iter().any(|word| object.kind.contains(word));
        if is_route || object.is(&kinds::SERVICE) {
            add(&object.namespace, "Service");
            ROUTE_WORDS.iter().for_each(|word| _ = add(if is_route { "" } else { &object.namespace }, word));
        }
    }
    let [old, new] = [pair.base, pair.head].map(|estate| {
        let all = estate.settings().into_iter().filter(|it| it.kind == kinds::APP_PROJECT.kind);
        BTreeSet::from_iter(all.map(|it| (it.name, it.json.get().to_owned())))
    });
    projects.extend(old.symmetric_difference(&new).map(|(name, _)| name.clone()));
    (interests, projects)
}

/// By app and object.
fn deployed<'e>(
    estate: &'e Estate,
    apps: &BTreeSet<&'e ObjectRef>,
) -> BTreeMap<(&'e ObjectRef, ObjectRef), &'e argo_files::Document> {
    let apps = apps.iter().filter_map(|it| Some((*it, estate.get(it)?.node.app()?)));
    let all = apps.flat_map(|(name, app)| {
        app.documents().map(move |document| {
            let namespace = document.namespace.as_deref().unwrap_or(app.namespace()).to_owned();
            ((name, ObjectRef { namespace, ..object_of(document) }), document)
        })
    });
    all.filter(|(_, document)| !crate::node::is_maker(document)).collect()
}
