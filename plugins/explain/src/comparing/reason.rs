//! Decides why one field differs. The order of the questions matters, since the same signal fits several causes.

use argo_model::diff::{Relation, is_empty};
use argo_model::kinds::is_built_in;
use argo_model::webhook::Admission;
use argo_model::{KindView, Object, ObjectRef, kinds, names};
use argo_snapshot::{Read, ReadExt, Scope};
use argocd::owner::Manager;
use argocd::source::made_up;
use argocd::sync_options::SERVER_SIDE_APPLY;

use super::{Drift, Explained};
use crate::cluster::autoscaler::Autoscaler;
use crate::cluster::built_in::TypesOf;
use crate::cluster::schema::Field;
use crate::cluster::webhooks::Webhooks;
use crate::drift::Reason;
use crate::evidence::Route;
use crate::field::{Changed, Difference, Side};
use crate::state::AppState;

const CERTAIN: bool = true;
const LIKELY: bool = false;

type Verdict<'a> = (Reason<'a>, bool);

/// `None` for a mere suspect that turns out to be innocent.
pub(super) fn explain<'a>(
    state: &AppState<'a>,
    drift: &Drift<'a>,
    difference: &'a Difference,
) -> Read<Option<Explained<'a>>> {
    let inquiry = Inquiry { state, drift, difference, is_custom: !is_built_in(drift.object.group()) };
    let verdict = match difference.git {
        _ if drift.is_shared => Some((Reason::Shared, CERTAIN)),
        Side::Unknown => inquiry.without_git()?,
        _ => Some(inquiry.with_git()?),
    };
    Ok(verdict.map(|(reason, is_certain)| Explained { difference, reason, is_certain }))
}

struct Inquiry<'c, 'a> {
    state: &'c AppState<'a>,
    drift: &'c Drift<'a>,
    difference: &'a Difference,
    is_custom: bool,
}

impl<'a> Inquiry<'_, 'a> {
    fn with_git(&self) -> Read<Verdict<'a>> {
        let Difference { path, git, live, changed, relation, .. } = self.difference;
        if *live == Side::Absent
            && let Some(Field::Dropped { key, declared }) = self.schema()?
        {
            return Ok((Reason::Undeclared { key, declared }, CERTAIN));
        }
        if self.is_hook_finalizers() {
            return Ok((Reason::HookFinalizers, CERTAIN));
        }
        let git_changed = matches!(changed, Some(Changed::Git | Changed::Both));
        if *git == Side::Absent
            && !git_changed
            && let Some(verdict) = self.as_default()?
        {
            return Ok(verdict);
        }
        // A value that is still as Argo CD applied it can have another owner: whoever set it before Git did, or touched
        // another item of the same atomic list.
        let is_foreign = self.is_foreign()
            && !(*changed == Some(Changed::Git)
                && (path.is_in_list() || !self.state.has_applied(&self.drift.object)?));
        if !is_foreign && (git_changed || !self.was_applied()?) {
            let is_unstable =
                git_changed && self.is_rendered() && !self.is_mark() && self.state.has_applied(&self.drift.object)?
                    || self.is_made_up()?;
            return Ok((if is_unstable { Reason::UnstableRender } else { Reason::GitAhead }, CERTAIN));
        }
        match relation {
            Relation::Respelt if self.is_custom => Ok((Reason::Respelt, CERTAIN)),
            Relation::Reordered if self.is_custom => Ok((Reason::Reordered, CERTAIN)),
            _ if is_foreign => self.by_writer(),
            _ if *live == Side::Absent => self.removed(),
            _ if self.difference.writer.is_some() => self.changed_on_the_way_in(),
            // Argo CD overlooks what Git leaves out, so Git must have it as empty.
            _ if *git == Side::Absent && self.is_assigned() => Ok((Reason::EmptyDropped, LIKELY)),
            _ => Ok((Reason::Unknown, LIKELY)),
        }
    }

    /// With no record of what Git has, a field may be one that Git never set. A newer commit is then likelier.
    fn without_git(&self) -> Read<Option<Verdict<'a>>> {
        let is_by_hand = self.difference.role() == Some(Manager::Person);
        if !is_by_hand && !self.state.has_applied(&self.drift.object)? {
            return Ok(None);
        }
        Ok(match self.as_default()? {
            Some(_) if !self.state.app.spec.has_sync_option(SERVER_SIDE_APPLY) && self.is_foreign() => None,
            None if self.is_foreign() => Some(self.by_writer()?),
            default => default,
        })
    }

    /// Defaults outside lists cause no difference.
    fn as_default(&self) -> Read<Option<Verdict<'a>>> {
        if !self.difference.path.is_in_list() {
            return Ok(None);
        }
        Ok(match (self.schema()?, &self.difference.live) {
            (Some(Field::Kept { default: Some(default) }), Side::Shown(live)) if default == live => {
                Some((Reason::SchemaDefault, CERTAIN))
            }
            (Some(Field::Kept { default: Some(_) }), Side::Hidden | Side::Long) if !self.is_foreign() => {
                Some((Reason::SchemaDefault, LIKELY))
            }
            _ => None,
        })
    }

    fn by_writer(&self) -> Read<Verdict<'a>> {
        let Some(writer) = self.difference.writer.as_ref().filter(|writer| writer.role() == Manager::Controller) else {
            return Ok((Reason::Person, CERTAIN));
        };
        if writer.subresource.as_deref() != Some("scale") {
            return Ok((Reason::Controller, CERTAIN));
        }
        let object = &self.drift.object;
        let scalers =
            self.state.destination().and_then(|there| there.list::<Autoscaler>(&Scope::namespace(&object.namespace)));
        Ok(
            match self.state.noting("autoscalers", scalers)?.map(|all| all.iter().find(|scaler| scaler.scales(object)))
            {
                Some(Some(scaler)) => (Reason::Autoscaler(Some(scaler)), CERTAIN),
                None if writer.manager == "kube-controller-manager" => (Reason::Autoscaler(None), LIKELY),
                _ => (Reason::Controller, CERTAIN),
            },
        )
    }

    /// The field was applied and is not there. Whoever removes a field leaves no entry.
    fn removed(&self) -> Read<Verdict<'a>> {
        if let Some(Field::Dropped { key, declared }) = self.dropped_from_built_in()? {
            return Ok((Reason::Undeclared { key, declared }, CERTAIN));
        }
        Ok(match &self.difference.git {
            _ if self.is_mark() => (Reason::GitAhead, LIKELY),
            Side::Shown(value) if is_empty(value) => (Reason::EmptyDropped, CERTAIN),
            _ if self.difference.writer.is_some() => self.changed_on_the_way_in()?,
            _ if self.is_custom && self.schema()?.is_none() => (Reason::Unknown, LIKELY),
            _ => (Reason::Person, LIKELY),
        })
    }

    /// Argo CD owns the field, applied Git's value, and got another. Webhooks leave no owner of their own.
    fn changed_on_the_way_in(&self) -> Read<Verdict<'a>> {
        let Difference { path, git, changed, .. } = self.difference;
        // Server-side apply keeps no record, so the render may have changed instead.
        let may_be_unstable = changed.is_none() && self.drift.route != Route::Objects && self.is_rendered();

        let webhooks_are_hidden =
            self.state.diffs_on_server() && !self.state.has_compare_option("IncludeMutationWebhook=true");
        if may_be_unstable && (self.is_often_random() || webhooks_are_hidden) {
            return Ok((Reason::UnstableRender, LIKELY));
        }
        let may_be_default = *git == Side::Absent && path.is_in_list() && self.schema()?.is_none();
        Ok(match self.state.noting("mutating webhooks", self.webhooks())? {
            Some(webhooks) if !webhooks.is_empty() => {
                (Reason::Admission(webhooks), !may_be_unstable && !may_be_default)
            }
            _ if may_be_default => (Reason::SchemaDefault, LIKELY),
            _ if may_be_unstable => (Reason::UnstableRender, LIKELY),
            None => (Reason::Admission(Vec::new()), LIKELY),
            Some(_) => (Reason::Unknown, LIKELY),
        })
    }

    fn webhooks(&self) -> Read<Vec<ObjectRef>> {
        let (there, object) = (self.state.destination()?, &self.drift.object);
        let all = there.list::<Webhooks>(&Scope::all());
        let namespace = there.get_as::<Object>(&kinds::NAMESPACE, "", &object.namespace).if_readable();
        let (Some(kind), Some(live)) = (there.kind(object.group(), &object.kind)?, self.drift.live) else {
            return Ok(Vec::new());
        };
        let namespace_labels = namespace?.flatten().map(|namespace| &namespace.metadata.labels);
        let admission = Admission { kind, labels: &live.metadata.labels, namespace_labels };
        Ok(all?.iter().filter(|webhooks| webhooks.intercepts(&admission)).map(Webhooks::reference).collect())
    }

    /// `None` for a built-in kind, and when the CRD cannot be read.
    fn schema(&self) -> Read<Option<Field<'a>>> {
        let object = &self.drift.object;
        let crd =
            if self.is_custom { self.state.noting("CRD schemas", self.state.crd(object))?.flatten() } else { None };
        Ok(crd.and_then(|crd| crd.field(object.version(), &self.difference.path)))
    }

    /// The schemas of built-in kinds are large, so they are read only to tell a misspelt field from a removed one.
    fn dropped_from_built_in(&self) -> Read<Option<Field<'a>>> {
        if self.is_custom || self.is_mark() {
            return Ok(None);
        }
        let types = self.state.destination().and_then(|there| there.ask(TypesOf(self.drift.object.clone())));
        let types = self.state.noting("the schemas of built-in kinds", types)?.and_then(Option::as_ref);
        Ok(types.and_then(|types| types.dropped(&self.difference.path)))
    }

    /// Whether Git's value has been applied. Without Argo CD's comparison, that value is the applied one.
    fn was_applied(&self) -> Read<bool> {
        Ok(self.difference.changed == Some(Changed::Live)
            || self.drift.route == Route::Objects
            || self.state.has_applied(&self.drift.object)?)
    }

    /// The controller gives a child app finalizers of its own if that has PreDelete or PostDelete hooks.
    fn is_hook_finalizers(&self) -> bool {
        let Difference { path, git, live, .. } = self.difference;
        let all = |side: &'a Side| {
            if let Side::Shown(list) = side { argo_model::json::items(list).collect() } else { Vec::new() }
        };
        let is_hooks = |it: &&serde_json::Value| {
            it.as_str().is_some_and(|it| names::is_argocd_finalizer(it) && !names::is_cascade_finalizer(it))
        };
        self.drift.object.is(&kinds::APPLICATION)
            && path.is(&["metadata", "finalizers"])
            && (*live == Side::Long
                || all(live).iter().any(is_hooks) && all(git).iter().all(|it| all(live).contains(it)))
            && self.drift.live.is_some_and(|it| it.metadata.finalizers.iter().any(|it| it.ends_with("/cleanup")))
    }

    /// Whether the API server has chosen the value, which then has no writer though other fields do.
    fn is_assigned(&self) -> bool {
        !self.is_custom
            && self.difference.path.starts_with(&["spec"])
            && !self.difference.path.is_in_list()
            && self.drift.live.is_some_and(|live| !live.writers.is_empty())
    }

    fn is_foreign(&self) -> bool {
        matches!(self.difference.role(), Some(Manager::Person | Manager::Controller))
    }

    fn is_often_random(&self) -> bool {
        self.drift.object.is(&kinds::SECRET) || self.difference.path.keys().any(|key| key.contains("checksum"))
    }

    /// Whether two renders here give the field different values. Only a named app is worth rendering.
    fn is_made_up(&self) -> Read<bool> {
        let (AppState { snapshot, install, app, .. }, key) = (self.state, self.difference.path.keys().next_back());
        if !(self.state.is_named() && self.is_rendered() && self.is_often_random())
            || self.difference.live == Side::Absent
        {
            return Ok(false);
        }
        let all = made_up(*snapshot, install, app).if_readable()?.unwrap_or_default();
        Ok(all.iter().any(|it| it.object == self.drift.object && it.keys.iter().any(|it| Some(&**it) == key)))
    }

    /// Plain manifests come out the same every time.
    fn is_rendered(&self) -> bool {
        let status = &self.state.app.status;
        status
            .source_types
            .iter()
            .chain([&status.source_type])
            .any(|kind| matches!(&**kind, "Helm" | "Kustomize" | "Plugin"))
    }

    /// Argo CD adds its tracking mark after rendering, so the mark changes with its settings and not with Git.
    fn is_mark(&self) -> bool {
        let path = &self.difference.path;
        path.is(&["metadata", "annotations", names::TRACKING_ID])
            || path.is(&["metadata", "labels", &self.state.install.tracking.label_key])
    }
}
