//! The rules for a move in files: what changes, what does not and why, and what committing it would do.

use std::collections::BTreeMap;
use std::path::Path;

use argo_model::json::text;
use argo_model::text::{count, list};
use argo_model::{Application, KindView, ObjectRef, decode};
use argo_report::{Code, Finding, Fix, Severity};
use argo_rules::codes::{PATH_MISSING, REVISION_MISSING};
use argo_rules::{Findings, Rule, RuleSet};
use argo_snapshot::{Gap, Private, Read};
use argocd::consequences::{self, Outcome};
use serde_json::{Value, json};

use crate::admission::{self, Admission, Arrival};
use crate::audit::REVISION_AMBIGUOUS;
use crate::checkout::mention::Reason;
use crate::fields::{Aspect, Store};
use crate::inputs::{EditedFile, EditedObjects, Repos};
use crate::moving::{REVISION_PASSED_DOWN, WILL_REPOINT, include_values};
use crate::new_source::NEW_REPOSITORY_UNREADABLE;
use crate::objection::MoveFinding;
use crate::request::Change;
use crate::{losses, new_source};

const FILE_NOT_CHANGED: Code = Code::info("file-not-changed");
const ALIAS_FOLLOWS: Code = Code::warning("alias-follows");

pub(crate) struct Edit<'a> {
    pub(super) repos: Repos<'a>,
    pub(super) change: &'a Change,
    pub(super) files: &'a [EditedFile],
    pub(super) admission: Admission<'a>,
}

impl Edit<'_> {
    /// Each Application and set that changes, whole, as it is before and after.
    fn objects(&self) -> Read<&[(Value, Value)]> {
        let edits = self.files.iter().filter_map(|file| Some((file.path.clone(), file.text_edit.clone()?)));
        self.repos.snapshot.ask(EditedObjects(edits.collect())).map(|Private(objects)| objects.as_slice())
    }
}

impl RuleSet for Edit<'static> {
    type Subject<'a> = Edit<'a>;
    type Found<'a> = MoveFinding;
    const RULES: &'static [Rule<Self>] = &[
        Rule {
            name: "the new revision",
            codes: &[NEW_REPOSITORY_UNREADABLE, REVISION_MISSING, REVISION_AMBIGUOUS, PATH_MISSING],
            check: check_new_source,
        },
        Rule { name: "projects and credentials", codes: admission::CODES, check: check_admission },
        Rule { name: "what the commit would delete", codes: losses::CODES, check: check_commit },
        Rule {
            name: "the edits",
            codes: &[ALIAS_FOLLOWS, REVISION_PASSED_DOWN, WILL_REPOINT, FILE_NOT_CHANGED],
            check: check_edits,
        },
    ];
}

fn check_edits(Edit { change, files, .. }: &Edit<'_>, found: &mut Findings<MoveFinding>) -> Read<()> {
    found.extend(files.iter().flat_map(|file| [followers(file), values(file, change)]).flatten());
    found.extend(will_repoint(files, change));
    found.extend(files.iter().filter_map(|file| not_changed(file, change)));
    Ok(())
}

fn check_new_source(&Edit { repos, change, files, .. }: &Edit<'_>, found: &mut Findings<MoveFinding>) -> Read<()> {
    let fields = || files.iter().flat_map(|file| &file.edit.fields).map(|field| (&field.object, &field.what));
    new_source::check(repos, change, fields(), found);
    // A source whose repository and revision both move is checked once.
    let chief = change.shifts.first().map(|shift| shift.aspect);
    for (object, field) in fields().filter(|(_, field)| Some(field.aspect) == chief && field.store == Store::Git) {
        new_source::check_path(repos, change, object, &change.source_after(field), found);
    }
    Ok(())
}

fn check_admission(edit: &Edit<'_>, found: &mut Findings<MoveFinding>) -> Read<()> {
    if edit.change.is_only_of(Aspect::Revision) {
        return Ok(());
    }
    let as_application = |object: &Value| {
        let spec = object.pointer("/spec/template/spec").unwrap_or(&object["spec"]);
        let metadata = json!({"name": object["metadata"]["name"], "namespace": text(&object["metadata"]["namespace"])});
        decode::<Application>(&json!({"metadata": metadata, "spec": spec}).to_string()).ok()
    };
    let arrivals = edit.objects()?.iter().filter_map(|(old, new)| {
        let (before, after) = (as_application(old)?, as_application(new)?);
        let object = ObjectRef { kind: text(&old["kind"]).to_owned(), ..before.reference() };
        Some(Arrival { object, before, after })
    });
    edit.admission.check(&arrivals.collect::<Vec<_>>(), found)
}

/// The edit loses nothing, but committing it is a move like any other.
fn check_commit(edit @ &Edit { repos, change, .. }: &Edit<'_>, found: &mut Findings<MoveFinding>) -> Read<()> {
    if found.all.iter().any(|finding| finding.detail.refusal.is_some()) {
        return Ok(());
    }
    let mut effects = consequences::of_commit(repos.snapshot, edit.objects()?)?;
    effects.retain(|effect| effect.outcome != Outcome::LeftBehind);
    let mut findings = losses::findings(&effects, change);
    if let Some(first) = findings.first_mut() {
        let lost = list(effects.iter().filter(|it| it.destroys()).map(|it| &it.object), 5);
        first.detail.note = Some(format!("Committing these edits would delete {lost}."));
    }
    let premise = || format!("This happens once the edit is committed, if {} is what is deployed.", change.origin());
    let findings = findings.into_iter().map(|finding| finding.severity(Severity::Warning).likely().evidence(premise()));
    found.extend(findings);
    let mut unknown: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for effect in effects.iter().filter(|it| matches!(it.outcome, Outcome::Unknown { .. })) {
        unknown.entry(&effect.remark).or_default().push(&effect.object.name);
    }
    for (reason, mut names) in unknown {
        names.dedup();
        found.skip(format!("what the commit would have {} delete", list(names, 3)), Gap::unavailable(reason));
    }
    Ok(())
}

fn will_repoint(files: &[EditedFile], change: &Change) -> Option<MoveFinding> {
    let fields = || files.iter().flat_map(|file| file.edit.fields.iter().map(move |field| (&file.path, field)));
    let summary =
        format!("{} can move from {} to {}.", count(fields().count(), "field"), change.origin(), change.target());
    let lines = fields().map(|(path, field)| {
        format!("{}:{}: {} of {}.", path.display(), field.line, field.what.path, field.object.name)
    });
    let finding = Finding::new(WILL_REPOINT, fields().next()?.1.object.clone(), summary).facts(lines);
    Some(finding.related(fields().map(|(_, field)| field.object.clone())))
}

fn values(file: &EditedFile, change: &Change) -> Option<MoveFinding> {
    let (values, path) = (&file.edit.values, file.path.display());
    let fate = if change.include_values { "which changes too" } else { "which stays as it is" };
    let summary = format!("{path} passes {} down as a value, {fate}.", change.of_sources().origin());
    let fix = include_values(change);
    let finding = Finding::new(REVISION_PASSED_DOWN, values.first()?.object.clone(), summary)
        .severity(Severity::Info)
        .facts(values.iter().map(|value| format!("Line {}: {} of {}.", value.line, value.what, value.object.name)))
        .related(values.iter().map(|value| value.object.clone()))
        .fixes((!change.include_values).then_some(fix));
    Some(finding)
}

fn followers(file: &EditedFile) -> Option<MoveFinding> {
    let followers = &file.edit.followers;
    let summary = format!(
        "In {}, the revision shares an anchor with {}, which would change too.",
        file.path.display(),
        count(followers.len(), "other value")
    );
    let finding = Finding::new(ALIAS_FOLLOWS, followers.first()?.object.clone(), summary)
        .facts(followers.iter().map(|alias| format!("Line {}: {} of {}.", alias.line, alias.what, alias.object.name)))
        .related(followers.iter().map(|alias| alias.object.clone()))
        .fix(Fix::new("If one of them has to stay, write its value out in place of the alias first."));
    Some(finding)
}

fn not_changed(file: &EditedFile, change: &Change) -> Option<MoveFinding> {
    let mut lines: BTreeMap<Reason, Vec<usize>> = BTreeMap::new();
    file.edit.left.iter().for_each(|mention| lines.entry(mention.reason).or_default().push(mention.line));
    let is_out_of_reach =
        |reason| matches!(reason, Reason::NotAnApplication | Reason::NotAManifest | Reason::Hidden | Reason::Ignored);
    let needs_attention = file.edit.left.iter().any(|mention| {
        mention.reason.needs_attention()
            || (is_out_of_reach(mention.reason) && file.revision_lines.binary_search(&mention.line).is_ok())
    });
    let (path, old) = (file.path.display(), change.origin());
    let summary = if file.text_edit.is_some() {
        format!("{path} also mentions {old} where it is not changed.")
    } else {
        format!("{path} mentions {old}, and is not changed.")
    };
    let facts = lines.iter().map(|(reason, lines)| {
        format!(
            "{} {}: {}.",
            if lines.len() == 1 { "Line" } else { "Lines" },
            list(lines, 8),
            reason.describe(change.noun())
        )
    });
    let finding = Finding::new(FILE_NOT_CHANGED, file_object(&file.path), summary)
        .severity(if needs_attention { Severity::Warning } else { Severity::Info })
        .facts(facts)
        .fixes(
            needs_attention
                .then(|| Fix::new(format!("If Argo CD gets a {} from there, change it by hand.", change.noun()))),
        );
    (!lines.is_empty()).then_some(finding)
}

fn file_object(path: &Path) -> ObjectRef {
    ObjectRef::new("", "File", "", &path.display().to_string())
}
