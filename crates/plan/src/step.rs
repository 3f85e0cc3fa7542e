//! One step of a plan: what it does, to what, at what risk, and how it is reversed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use argo_cluster::Propagation;
use argo_model::{Kind, KindView, Meta, ObjectRef, kinds, names};
use argo_report::Line;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Change, Check, Risk, TextEdit, annotation_path};

/// Stands in for a kind in a step that edits a file.
const FILE: Kind = Kind::cluster_scoped("", "", "File", "files");

/// The object that a step acts on.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Target {
    /// Its kind.
    pub kind: Kind,
    /// Empty if the kind has none.
    pub namespace: String,
    /// Its name.
    pub name: String,
    /// The UID that it must have. `None` is for an object that this plan creates.
    pub uid: Option<String>,
    /// The kubeconfig context of its cluster; `None` is the current one.
    pub context: Option<String>,
}

impl Target {
    /// An object that was read, and no later one of the same name.
    pub fn of<T: KindView>(object: &T) -> Self {
        Self::existing(&T::KIND, object.meta())
    }

    /// The same, for an object of a given kind.
    pub fn existing(kind: &Kind, meta: &Meta) -> Self {
        Self { uid: Some(meta.uid.clone()), ..Self::to_be_created(kind, &meta.namespace, &meta.name) }
    }

    /// An object that this plan creates, for that step and for later ones.
    pub fn to_be_created(kind: &Kind, namespace: &str, name: &str) -> Self {
        let namespace = if kind.namespaced { namespace.to_owned() } else { String::new() };
        Self { kind: kind.clone(), namespace, name: name.to_owned(), uid: None, context: None }
    }

    /// Puts it in the cluster that a snapshot reads: pass `snapshot.context()`.
    #[must_use]
    pub fn at(self, context: Option<&str>) -> Self {
        Self { context: context.map(str::to_owned), ..self }
    }

    /// Names the object.
    pub fn reference(&self) -> ObjectRef {
        self.kind.object(&self.namespace, &self.name)
    }

    /// Whether it is a file and not an object in a cluster.
    pub fn is_file(&self) -> bool {
        self.kind == FILE
    }

    /// Its name and cluster, whatever its UID.
    pub(crate) fn place(&self) -> (Option<String>, ObjectRef) {
        (self.context.clone(), self.reference())
    }

    pub(crate) fn path(&self) -> String {
        argo_snapshot::api_path(&self.kind, &self.namespace, &self.name)
    }
}

/// What a step does. Each is safe to repeat: one that finds its work done writes nothing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    /// Changes fields, in one patch.
    Patch(Vec<Change>),
    /// Removes this one finalizer.
    RemoveFinalizer(String),
    /// Adds this one finalizer.
    AddFinalizer(String),
    /// Creates this object.
    Create(Value),
    /// Creates a copy of another object, without its status, operation, owners and finalizers.
    Copy {
        /// The original, read when the step runs, so that the plan need not hold its secrets.
        original: Box<Target>,
        /// The [`crate::content_digest`] that the original must still have.
        digest: Option<String>,
        /// What differs in the copy.
        changes: Vec<Change>,
    },
    /// Deletes the object, after saving a copy.
    Delete(Propagation),
    /// Changes nothing, and stops the plan unless the object gets there in time.
    Await(Until),
    /// Ends an Application's dry run if that has not finished, since it would hold up every sync.
    EndDryRun,
    /// Edits a file in place.
    EditFile {
        /// The file's absolute path.
        path: PathBuf,
        /// The edit.
        edit: TextEdit,
    },
}

impl Action {
    /// The name in JSON reports.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Patch(_) | Self::EndDryRun => "patch",
            Self::RemoveFinalizer(_) => "remove-finalizer",
            Self::AddFinalizer(_) => "add-finalizer",
            Self::Create(_) | Self::Copy { .. } => "create",
            Self::Delete(_) => "delete",
            Self::Await(_) => "wait",
            Self::EditFile { .. } => "edit-file",
        }
    }
}

/// What an [`Action::Await`] waits for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Until {
    /// No object has the target's UID.
    Gone,
    /// The object passes every check.
    Holds {
        /// Waited for.
        all: Vec<Check>,
        /// Tested once `all` hold; if one fails, waiting longer would not help and the plan stops.
        then: Vec<Check>,
    },
}

/// How a step is reversed.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Undo {
    /// By putting back what the step found.
    #[default]
    Automatic,
    /// There is nothing to reverse, as after a refresh.
    Nothing,
    /// It cannot be, for this reason.
    Impossible(String),
}

/// One step of a plan. The fields that are serialised are what a journal keeps of a reverse step.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Step {
    /// What it does, as an order that names the object: `Remove the finalizer F from Job shop/migrate`.
    pub summary: String,
    /// What it acts on.
    pub target: Target,
    /// What it does.
    pub action: Action,
    /// The consent that it needs beyond `--yes`. [`crate::Plan::assess`] derives it, and a plugin may add to it.
    #[serde(default)]
    pub risks: BTreeSet<Risk>,
    /// Exactly what may be lost.
    #[serde(default)]
    pub at_stake: Vec<String>,
    /// Every object that goes because of it, or may. [`crate::Plan::assess`] fills it in.
    #[serde(skip)]
    pub deletes: Vec<ObjectRef>,
    /// Whether it is simply unneeded once the object has gone.
    #[serde(default)]
    pub if_present: bool,
    /// Whether it runs even after an earlier step has failed, to put something back.
    #[serde(default)]
    pub always: bool,
    /// Whether later steps run even if this one fails.
    #[serde(default)]
    pub independent: bool,
    /// Whether its values may be secret, so that its reverse is kept with the saved copies and not in the journal.
    #[serde(default)]
    pub private: bool,
    /// For a create that undoes a deletion: the UID of the object that was deleted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replaces: Option<String>,
    /// For a deletion: whether the user asked for just that, so that only what follows from it is a risk.
    #[serde(skip)]
    pub is_requested: bool,
    /// The change in detail, such as a diff.
    #[serde(skip)]
    pub details: Vec<Line>,
    /// How it is reversed.
    #[serde(skip)]
    pub undo: Undo,
    /// What the reverse overwrites. Its other risks are derived when it is run.
    #[serde(skip)]
    pub undo_risks: Option<(BTreeSet<Risk>, Vec<String>)>,
    /// Steps that follow the reverse, such as a refresh.
    #[serde(skip)]
    pub after_undo: Vec<Step>,
}

impl Step {
    /// A step. Its risks are derived from its action.
    pub fn new(summary: impl Into<String>, target: Target, action: Action) -> Self {
        Self {
            summary: summary.into(),
            private: matches!(action, Action::Create(_)),
            target,
            action,
            risks: BTreeSet::new(),
            at_stake: Vec::new(),
            deletes: Vec::new(),
            if_present: false,
            always: false,
            independent: false,
            replaces: None,
            is_requested: false,
            details: Vec::new(),
            undo: Undo::Automatic,
            undo_risks: None,
            after_undo: Vec::new(),
        }
    }

    /// Changes fields, in one patch.
    pub fn patch(summary: impl Into<String>, target: Target, changes: impl IntoIterator<Item = Change>) -> Self {
        Self::new(summary, target, Action::Patch(changes.into_iter().collect()))
    }

    /// Removes one finalizer.
    pub fn remove_finalizer(target: Target, finalizer: &str) -> Self {
        let summary = format!("Remove the finalizer {finalizer} from {}", target.reference());
        Self::new(summary, target, Action::RemoveFinalizer(finalizer.to_owned()))
    }

    /// Asks Argo CD to compare an Application again.
    pub fn refresh(app: Target) -> Self {
        let summary = format!("Refresh {}", app.reference());
        Self::patch(summary, app, [Change::put(annotation_path(names::REFRESH), "normal")])
            .if_present()
            .undo(Undo::Nothing)
    }

    /// Stops an Application's running sync, as `argocd app terminate-op` does.
    pub fn terminate_operation(app: Target) -> Self {
        let summary = format!("Terminate the running sync of {}", app.reference());
        Self::patch(summary, app, [Change::replace("/status/operationState/phase", "Running", "Terminating")])
            .undo(Undo::Impossible("a sync that was terminated can only be started again".into()))
    }

    /// The steps that delete an object and nothing that it made. Its finalizers go first, so no cascade can start.
    pub fn delete_alone(target: &Target, finalizers: &[String]) -> (Vec<Self>, Self) {
        let strips = finalizers.iter().map(|finalizer| Self::remove_finalizer(target.clone(), finalizer));
        // An ApplicationSet owns its Applications, which the garbage collector would otherwise delete.
        let is_set = target.kind == kinds::APPLICATION_SET;
        let action = Action::Delete(if is_set { Propagation::Orphan } else { Propagation::Background });
        (strips.collect(), Self::new(format!("Delete {}", target.reference()), target.clone(), action))
    }

    /// Edits a file in place.
    pub fn edit_file(summary: impl Into<String>, path: &Path, edit: TextEdit) -> Self {
        let target = Target::to_be_created(&FILE, "", &path.display().to_string());
        let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
        Self::new(summary, target, Action::EditFile { path, edit })
    }

    /// Adds a risk that only the plugin can know of, such as a value that is overwritten, and what is at stake.
    #[must_use]
    pub fn risk(mut self, risk: Risk, at_stake: impl IntoIterator<Item = String>) -> Self {
        self.risks.insert(risk);
        self.at_stake(at_stake)
    }

    /// Lists what will follow from the step, whether or not it is a risk.
    #[must_use]
    pub fn at_stake(mut self, at_stake: impl IntoIterator<Item = String>) -> Self {
        self.at_stake.extend(at_stake);
        self
    }

    /// Shows the change in detail.
    #[must_use]
    pub fn details<L: Into<Line>>(mut self, lines: impl IntoIterator<Item = L>) -> Self {
        self.details.extend(lines.into_iter().map(Into::into));
        self
    }

    /// Says that the user asked for this very deletion.
    #[must_use]
    pub fn requested(self) -> Self {
        Self { is_requested: true, ..self }
    }

    /// Makes it unneeded once the object has gone.
    #[must_use]
    pub fn if_present(self) -> Self {
        Self { if_present: true, ..self }
    }

    /// Makes it run even after an earlier step has failed.
    #[must_use]
    pub fn always(self) -> Self {
        Self { always: true, ..self }
    }

    /// Lets later steps run even if it fails.
    #[must_use]
    pub fn independent(self) -> Self {
        Self { independent: true, ..self }
    }

    /// Keeps its values out of the journal.
    #[must_use]
    pub fn private(self) -> Self {
        Self { private: true, ..self }
    }

    /// Says how it is reversed.
    #[must_use]
    pub fn undo(self, undo: Undo) -> Self {
        Self { undo, ..self }
    }

    /// Adds risks to its reverse.
    #[must_use]
    pub fn undo_risks(self, risks: impl IntoIterator<Item = Risk>, at_stake: impl IntoIterator<Item = String>) -> Self {
        Self { undo_risks: Some((risks.into_iter().collect(), at_stake.into_iter().collect())), ..self }
    }

    /// Adds a step to follow its reverse.
    #[must_use]
    pub fn after_undo(mut self, step: Self) -> Self {
        self.after_undo.push(step);
        self
    }

    /// What the reverse of a patch or an edit is called. That of an undo has the first step's name again.
    pub(crate) fn reverse_summary(&self) -> String {
        self.summary.strip_prefix("Undo: ").map_or_else(|| format!("Undo: {}", self.summary), str::to_owned)
    }

    /// Whether consent to `agreed` is also consent to this step: the same work, with nothing more at stake.
    pub fn is_covered_by(&self, agreed: &Self) -> bool {
        self.is_same_work(agreed)
            && self.risks.is_subset(&agreed.risks)
            && self.at_stake.iter().all(|stake| agreed.at_stake.contains(stake))
    }

    /// Whether two steps do the same to the same object. One that was still to be created may have its UID by now.
    pub fn is_same_work(&self, earlier: &Self) -> bool {
        let (this, that) = (&self.target, &earlier.target);
        (&this.name, &this.namespace, &this.kind, &this.context)
            == (&that.name, &that.namespace, &that.kind, &that.context)
            && (that.uid.is_none() || this.uid == that.uid)
            && self.action == earlier.action
    }
}
