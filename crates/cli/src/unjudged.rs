//! Accounts for whatever in the files is not judged. If that may be one of the plugin's subjects, there is no all-clear.

use std::path::Path;

use argo_files::{Document, Holds, Loaded, PassedOver};
use argo_model::text::is_nearly;
use argo_model::{Kind, ObjectRef};
use argo_report::Skipped;
use argo_snapshot::Manifests;

/// What yielded no object, and the objects whose kind is a slip for a subject's.
pub(crate) fn unread(loaded: &Loaded, subjects: &[Kind]) -> Vec<Skipped> {
    let is_subject = |kind: &str| subjects.iter().any(|subject| subject.kind.eq_ignore_ascii_case(kind));
    let has_none = !subjects.is_empty() && !loaded.documents.iter().any(|document| is_subject(&document.kind));
    let passed_over = loaded.passed_over.iter().map(|PassedOver { origin, reason, unreadable, holds }| {
        let hides_subject = match holds {
            Holds::Nothing => false,
            Holds::Objects { kinds, is_open } => kinds.iter().any(|kind| is_subject(kind)) || *is_open && has_none,
            Holds::Unopened => has_none && argo_files::mentions_kind(Path::new(&origin.file), is_subject),
        };
        let check = if *unreadable { origin.to_string() } else { origin.file.clone() };
        Skipped { check, reason: reason.clone(), is_failure: *unreadable || hides_subject }
    });
    passed_over.chain(loaded.documents.iter().filter_map(|document| misspelt(document, subjects))).collect()
}

/// The subjects that a namesake hides.
pub(crate) fn hidden(manifests: &Manifests, subjects: &[Kind]) -> Vec<Skipped> {
    let hidden = manifests.hidden().filter(|(object, ..)| subjects.iter().any(|kind| object.is(kind)));
    let skipped = hidden.map(|(object, origin, later)| Skipped {
        check: origin.to_string(),
        reason: format!("another {object}, at {later}, takes its place; give the two in separate runs"),
        is_failure: true,
    });
    skipped.collect()
}

fn misspelt(document: &Document, subjects: &[Kind]) -> Option<Skipped> {
    let object = ObjectRef::new(&document.api_version, &document.kind, "", "");
    if subjects.iter().any(|subject| object.is(subject)) {
        return None;
    }

    let meant = subjects.iter().find(|subject| {
        // Other projects have an Application or a Gateway too, in groups of their own.
        let is_its_group = object.group().is_empty() && object.kind == subject.kind
            || is_nearly(object.group(), &subject.group)
            || [object.group(), &subject.group].iter().all(|it| it.contains("argoproj"));
        is_its_group && is_nearly(&object.kind, &subject.kind)
    })?;
    let reason = format!(
        "no cluster takes {} of {}; it may be meant as {} of {}",
        object.kind,
        object.api_version,
        meant.kind,
        meant.api_version()
    );
    Some(Skipped { check: document.origin.to_string(), reason, is_failure: true })
}
