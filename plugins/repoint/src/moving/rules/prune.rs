//! Live resources that are not in Git at the new revision, which auto-prune deletes the moment an Application moves.

use argo_insight::destination;
use argo_model::application::Source;
use argo_model::text::{count, list};
use argo_model::{Application, Object, ObjectRef, kinds, names};
use argo_report::{Code, Finding, Fix, Severity};
use argo_snapshot::Gap;

use crate::inputs::{Contents, Listing};
use crate::moving::controller_preview;
use crate::moving::forecast::{Forecast, at_most};
use crate::moving::mover::Mover;
use crate::moving::tree::{Tree, is_in_git, yields_manifests};
use crate::revision::{Resolution, quoted};

const WOULD_PRUNE: Code = Code::error("would-prune");
const WOULD_LEAVE_BEHIND: Code = Code::info("would-leave-behind");
const NEVER_PRUNE: &str = "Prune=false";

/// What a sync at the new revision would find.
enum Outlook {
    /// It cannot render, and so deletes nothing.
    Broken,
    Unknown(Gap),
    Known {
        lost: Vec<ObjectRef>,
        is_emptied: bool,
    },
}

pub(super) fn check(tree: &Tree<'_>, forecast: &mut Forecast) {
    for mover in tree.changing() {
        let (Some(app), Some(spec)) = (mover.subject.app(), mover.spec()) else { continue };
        if forecast.deleted.contains(&mover.object) {
            continue;
        }
        let auto = spec.auto_sync().filter(|auto| auto.prune && !spec.has_sync_option(NEVER_PRUNE));
        let carrier = &tree.carrier(mover).object;
        match outlook(tree, mover, app) {
            Outlook::Unknown(gap) if auto.is_some() => {
                forecast.analysis.diagnosis.skip(format!("pruning in {}", mover.object), &gap);
                let after = if mover.gets_other_options {
                    "with its new options".to_owned()
                } else {
                    format!("at {}", quoted(&tree.change.to))
                };
                let stake =
                    format!("whatever {} lacks {after}: auto-prune is on, and pruning was not previewed", mover.object);
                forecast.at_stake.entry(carrier.clone()).or_default().push(stake);
                forecast.unpreviewed.push(mover.object.clone());
            }
            Outlook::Unknown(gap) => {
                forecast.analysis.diagnosis.skip(format!("pruning in {}", mover.object), &gap.optional())
            }
            Outlook::Known { lost, is_emptied } => {
                if auto.is_some() && tree.may_be_rewritten(mover) {
                    note_unforeseen(mover, forecast);
                }
                let mut lost: Vec<ObjectRef> =
                    lost.into_iter().filter(|resource| !is_spared(tree, app, resource)).collect();
                lost.sort_by_key(|resource| (precedence(resource), resource.clone()));
                let is_blocked = auto.is_some_and(|auto| is_emptied && !auto.allow_empty);
                if lost.is_empty() {
                    continue;
                }
                let losses: Vec<String> = lost.iter().map(|resource| loss(tree, resource)).collect();
                forecast.report(finding(tree, mover, &losses, auto.is_some(), is_blocked).related(lost));
                // One resource that needs no pruning, such as a managed namespace, lifts auto-sync's refusal.
                if auto.is_some() {
                    let stakes = losses.iter().map(|loss| format!("{loss}, pruned by {}", mover.object.name));
                    forecast.at_stake.entry(carrier.clone()).or_default().extend(stakes);
                }
            }
            Outlook::Broken => {}
        }
    }
    let may_prune =
        |child: &&Mover<'_>| child.spec().is_none_or(|spec| spec.auto_sync().is_some_and(|auto| auto.prune));
    tree.unforeseen.iter().filter(may_prune).for_each(|child| note_unforeseen(child, forecast));
}

/// Says that silence about a child is no promise, since its parent may give it another path or other values.
fn note_unforeseen(child: &Mover<'_>, forecast: &mut Forecast) {
    let Some(parent) = &child.parent else { return };
    let gap = Gap::unavailable(format_args!(
        "not previewed for any new path or values from {}, which only Argo CD can render",
        parent.reference()
    ));
    forecast.analysis.diagnosis.skip(format!("pruning in {}", child.object), &gap);
}

fn outlook(tree: &Tree<'_>, mover: &Mover<'_>, app: &Application) -> Outlook {
    let sources = mover.sources_after(tree.change);
    let read: Vec<_> =
        sources.iter().filter(|source| yields_manifests(source)).map(|source| listing(tree, app, source)).collect();
    if read.iter().any(|listing| matches!(listing, Ok(None))) {
        return Outlook::Broken;
    }
    let listings = match read.into_iter().filter_map(Result::transpose).collect::<Result<Vec<_>, _>>() {
        Ok(listings) => listings,
        Err(gap) if mover.gets_other_options && !gap.is_pending() && !gap.is_failure() => {
            return Outlook::Unknown(Gap::unavailable(
                "not previewed, since its parent changes its Helm, Kustomize or plugin options",
            ));
        }
        Err(gap) => {
            let lost = controller_preview::result(tree, mover, app);
            return lost.map_or(Outlook::Unknown(gap), |lost| Outlook::Known { lost, is_emptied: false });
        }
    };
    let namespace = &mover.spec().unwrap_or(&app.spec).destination.namespace;
    // While an Application is Unknown every entry claims to require pruning, so the list is only an inventory.
    let inventory = app.status.resources.iter().filter(|resource| !resource.hook).map(|resource| resource.reference());
    let lost = inventory.filter(|live| listings.iter().all(|listing| listing.find(live, namespace).is_none()));
    Outlook::Known { lost: lost.collect(), is_emptied: listings.iter().all(|listing| listing.objects.is_empty()) }
}

/// A source's plain manifests, or `None` if Argo CD will fail to find them.
fn listing<'a>(tree: &Tree<'a>, app: &Application, source: &Source) -> Result<Option<&'a Listing>, Gap> {
    let unrendered = |why: &str| Gap::unavailable(format_args!("not previewed, since {why}"));
    if !is_in_git(source) {
        return Err(unrendered("it has a source that is not in Git"));
    }
    if tree.repos.refs(&source.repo_url)?.resolve(&source.target_revision) == Resolution::Missing {
        return Ok(None);
    }
    // A plugin can claim a folder by discovery, which only the status shows.
    let is_plugins = app.status.source_types.iter().chain([&app.status.source_type]).any(|kind| kind == "Plugin");
    match tree.repos.contents(source, &tree.change.from)? {
        Contents::NoSuchFolder => Ok(None),
        Contents::Listed(Listing { opaque: Some(why), .. }) => Err(unrendered(why)),
        Contents::Listed(_) if is_plugins => Err(unrendered("a plugin renders it")),
        Contents::Listed(listing) => Ok(Some(listing)),
    }
}

/// Whether the live object is known to be gone already, or to be exempt. What cannot be read is at stake.
fn is_spared(tree: &Tree<'_>, app: &Application, resource: &ObjectRef) -> bool {
    let live = destination(tree.repos.snapshot, app).and_then(|there| there.get_ref::<Object>(resource));
    live.is_ok_and(|live| live.is_none_or(|live| live.metadata.has_option(names::SYNC_OPTIONS, NEVER_PRUNE)))
}

/// What takes the most with it comes first.
fn precedence(resource: &ObjectRef) -> usize {
    let gravest = [
        "ApplicationSet",
        "Application",
        "Namespace",
        "PersistentVolumeClaim",
        "PersistentVolume",
        "CustomResourceDefinition",
        "StatefulSet",
    ];
    gravest.iter().position(|kind| *kind == resource.kind).unwrap_or(gravest.len())
}

fn loss(tree: &Tree<'_>, resource: &ObjectRef) -> String {
    let place = if resource.namespace.is_empty() { String::new() } else { format!(" in {}", resource.namespace) };
    let child = resource
        .is(&kinds::APPLICATION)
        .then(|| tree.repos.snapshot.get::<Application>(&resource.namespace, &resource.name).ok()?)
        .flatten();
    let more = match (child.filter(|child| child.cascades()), resource.kind.as_str()) {
        (Some(child), _) => format!(", with its {}", count(child.status.resources.len(), "resource")),
        (None, "ApplicationSet") => ", with its Applications".to_owned(),
        (None, "Namespace") => ", with everything in it".to_owned(),
        (None, "PersistentVolumeClaim") => ", with its data unless the volume is retained".to_owned(),
        _ => String::new(),
    };
    format!("{}/{}{place}{more}", resource.kind, resource.name)
}

fn finding(tree: &Tree<'_>, mover: &Mover<'_>, losses: &[String], prunes: bool, is_blocked: bool) -> Finding {
    let (app, resources) = (&mover.object, count(losses.len(), "resource"));
    let redirecting = mover.parent.as_ref().filter(|_| mover.is_redirected(tree.change));
    let new = if redirecting.is_some() { "its new source".to_owned() } else { quoted(&tree.change.to) };
    let finding = |code, summary: String| Finding::new(code, app.clone(), summary);
    let finding = if !prunes {
        finding(WOULD_LEAVE_BEHIND, format!("{app} has {resources} that {new} lacks, which auto-sync will not delete."))
    } else if is_blocked {
        let summary = format!("{app} has no manifests at {new}. Auto-sync should refuse to prune everything.");
        finding(WOULD_PRUNE, summary).severity(Severity::Warning)
    } else {
        finding(WOULD_PRUNE, format!("{app} has auto-prune on, and would at once delete {resources} that {new} lacks."))
    };
    finding
        .facts(redirecting.map(|parent| {
            let places = mover.sources_after(tree.change).into_iter().filter(yields_manifests);
            let places = places.map(|source| format!("{} at {}", source.path, quoted(&source.target_revision)));
            format!("Once moved, {} points it to {}.", parent.reference(), list(places, 3))
        }))
        .facts(at_most(losses.iter().map(|loss| format!("{loss}."))))
        .fix(Fix::new(format!("Merge the missing manifests into {new} first.")))
        .fixes(prunes.then(|| Fix::new("If they are meant to go, add --allow delete.")))
}
