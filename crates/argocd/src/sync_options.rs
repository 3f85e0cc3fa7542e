//! What the annotations of one object, and the options of its Application, tell a sync or a cascade to do with it.

use argo_model::{Meta, ObjectRef, kinds, names};

use crate::versions::{Behaviour, Release};

/// Has `kubectl replace` write the object.
pub const REPLACE: &str = "Replace=true";
/// Lets a write delete the object and create it again.
pub const FORCE: &str = "Force=true";
/// Has a sync leave the fields that `ignoreDifferences` names as they are.
pub const RESPECT_IGNORES: &str = "RespectIgnoreDifferences=true";
/// Has the API server merge the object.
pub const SERVER_SIDE_APPLY: &str = "ServerSideApply=true";

const SKIP: &str = "Skip";
const SYNC_PHASES: [&str; 4] = ["PreSync", "Sync", "PostSync", "SyncFail"];
const HELM_SYNC_PHASES: [&str; 4] = ["pre-install", "pre-upgrade", "post-install", "post-upgrade"];

/// What an object is to a sync.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// It is compared, applied and pruned.
    Resource,
    /// It is desired, but neither applied nor pruned.
    Skipped,
    /// A whole sync deletes it and creates it again. It is no desired resource.
    SyncHook,
    /// A hook that no sync runs, such as a Helm test. It is no desired resource either.
    OtherHook,
}

impl Part {
    /// What a manifest, or a live object, is.
    pub fn of(meta: &Meta) -> Self {
        let has_any = |key, phases: &[&str]| phases.iter().any(|phase| meta.has_option(key, phase));
        let is_helm_hook = meta.annotation(names::HELM_HOOK).is_some_and(|phases| phases != "crd-install");
        let deletes = has_any(names::HOOK, &["PreDelete", "PostDelete"]);
        if has_any(names::HOOK, &SYNC_PHASES) {
            Self::SyncHook
        } else if meta.has_option(names::HOOK, SKIP) && !deletes {
            Self::Skipped
        } else if has_any(names::HELM_HOOK, &HELM_SYNC_PHASES) && !deletes {
            Self::SyncHook
        } else if is_helm_hook || meta.annotation(names::HOOK).is_some() {
            Self::OtherHook
        } else {
            Self::Resource
        }
    }

    /// Whether it is a hook of any phase.
    pub fn is_hook(self) -> bool {
        matches!(self, Self::SyncHook | Self::OtherHook)
    }
}

/// What a sync with pruning does to a marked object that has left Git.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pruning {
    /// It deletes it, in at least one version that this Argo CD may be.
    Deletes,
    /// It waits for a person's approval.
    Waits,
    /// It leaves it.
    Spares,
}

impl Pruning {
    /// `options` are those of the operation. Auto-sync copies the Application's.
    pub fn of(live: &Meta, options: &[String], release: Release) -> Self {
        let is =
            |value| release.always(Behaviour::DefaultSyncOptions, |new| is_set(live, options, "Prune=", value, new));
        if Part::of(live) != Part::Resource || is("false") {
            Self::Spares
        } else if is("confirm") && release.has(Behaviour::Confirmation) {
            Self::Waits
        } else {
            Self::Deletes
        }
    }
}

/// Whether deleting an Application with these options leaves one of its resources, whichever version this may be.
pub fn survives_cascade(object: &ObjectRef, live: &Meta, options: &[String], release: Release) -> bool {
    object.is(&kinds::CRD)
        || !live.owner_references.is_empty()
        || live.has_option(names::HELM_RESOURCE_POLICY, "keep")
        || release.always(Behaviour::DefaultSyncOptions, |new| is_set(live, options, "Delete=", "false", new))
}

/// With defaults, the first value that the object gives decides, else the first of `options`. Without, any of its own.
fn is_set(live: &Meta, options: &[String], key: &str, value: &str, has_defaults: bool) -> bool {
    let own = live.annotation(names::SYNC_OPTIONS).unwrap_or_default().split(',').map(str::trim);
    let defaults = options.iter().map(String::as_str).filter(|_| has_defaults);
    let mut values = own.chain(defaults).filter_map(|option| option.strip_prefix(key));
    if has_defaults { values.next() == Some(value) } else { values.any(|given| given == value) }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::versions::Version;

    fn annotated(key: &str, value: &str) -> Meta {
        serde_json::from_value(json!({"annotations": {key: value}})).unwrap()
    }

    /// On 2.12, 3.1, 3.4 and an unknown version.
    fn by_release<T>(answer: impl Fn(Release) -> T) -> [T; 4] {
        ["2.12.3", "3.1.9", "3.4.3", ""].map(|version| answer(Release(Version::parse(version))))
    }

    #[test]
    fn an_applications_prune_option_is_only_a_default_and_only_from_3_4() {
        use Pruning::{Deletes, Spares, Waits};
        let pruning = |own: &str, app: &str| {
            by_release(|release| Pruning::of(&annotated(names::SYNC_OPTIONS, own), &[app.to_owned()], release))
        };
        assert_eq!(pruning("", "Prune=false"), [Deletes, Deletes, Spares, Deletes]);
        assert_eq!(pruning("Prune=true", "Prune=false"), [Deletes; 4]);
        assert_eq!(pruning("Validate=false, Prune=false", ""), [Spares; 4]);
        assert_eq!(pruning("Prune=true,Prune=false", ""), [Spares, Spares, Deletes, Deletes]);
        assert_eq!(pruning("Prune=confirm", ""), [Deletes, Waits, Waits, Deletes]);
    }

    #[test]
    fn an_application_can_say_delete_false_from_3_4() {
        let survives = |own: &str, app: &str| {
            let (claim, meta) = (kinds::PERSISTENT_VOLUME_CLAIM.object("a", "b"), annotated(names::SYNC_OPTIONS, own));
            by_release(|release| survives_cascade(&claim, &meta, &[app.to_owned()], release))
        };
        assert_eq!(survives("", "Delete=false"), [false, false, true, false]);
        assert_eq!(survives("Delete=confirm", "Delete=false"), [false; 4]);
        assert_eq!(survives("Delete=false", ""), [true; 4]);
    }

    #[test]
    fn hooks_are_told_as_the_engine_tells_them() {
        for (key, value, part) in [
            (names::HOOK, "PreSync, Skip", Part::SyncHook),
            (names::HOOK, "Skip", Part::Skipped),
            (names::HOOK, "PostDelete", Part::OtherHook),
            (names::HOOK, "presync", Part::OtherHook),
            (names::HELM_HOOK, "post-upgrade", Part::SyncHook),
            (names::HELM_HOOK, "test", Part::OtherHook),
            (names::HELM_HOOK, "crd-install", Part::Resource),
        ] {
            assert_eq!(Part::of(&annotated(key, value)), part, "{value}");
        }
    }
}
