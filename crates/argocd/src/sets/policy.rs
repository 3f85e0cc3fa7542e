//! What the ApplicationSet controller is set up to do.

use argo_model::application_set::SetSyncPolicy;
use argo_snapshot::{Read, Snapshot};

use crate::{Install, Origin, Parameter, Role, Setting};

/// An option of the controller, with the key of argocd-cmd-params-cm that the stock manifests pass to it.
type ControllerOption = (Parameter, &'static str);

const POLICY: ControllerOption =
    (Parameter::value("--policy", "ARGOCD_APPLICATIONSET_CONTROLLER_POLICY"), "applicationsetcontroller.policy");
const POLICY_OVERRIDE: ControllerOption = (
    Parameter::switch("--enable-policy-override", "ARGOCD_APPLICATIONSET_CONTROLLER_ENABLE_POLICY_OVERRIDE"),
    "applicationsetcontroller.enable.policy.override",
);
const NEW_GLOBBING: ControllerOption = (
    Parameter::switch(
        "--enable-new-git-file-globbing",
        "ARGOCD_APPLICATIONSET_CONTROLLER_ENABLE_NEW_GIT_FILE_GLOBBING",
    ),
    "applicationsetcontroller.enable.new.git.file.globbing",
);

/// What a set may do to its Applications. Where the controller's settings cannot be read, it may do both.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Policy {
    /// Whether it writes its template over them.
    pub updates: bool,
    /// Whether it deletes those that it no longer generates.
    pub deletes: bool,
    /// Whether it is, or may be, meant to release its Applications when it is deleted itself.
    pub releases: bool,
}

impl Install<'_> {
    /// The policy in force for a set: its own if it has one and the controller allows that, else the controller's.
    pub fn set_policy(&self, snapshot: Snapshot<'_>, set: &SetSyncPolicy) -> Read<Policy> {
        let imposed = self.set_option(snapshot, POLICY)?;
        let variable = self.set_option(snapshot, (POLICY.0.without_flag(), POLICY.1))?;
        let overrides = self.set_option(snapshot, POLICY_OVERRIDE)?;
        // The default is worked out before the flags are parsed, so only the variable switches overrides off.
        let may_override = match overrides.text() {
            Some(_) if matches!(overrides.origin, Origin::Flag(_)) || overrides.is_on() => overrides.is_on(),
            Some(text) if text.eq_ignore_ascii_case("false") => false,
            _ => variable.text().is_none_or(str::is_empty),
        };
        let own = set.applications_sync.as_str();
        let policy = if may_override && !own.is_empty() { own } else { imposed.text().unwrap_or_default() };
        let is_known = [&imposed, &variable, &overrides].iter().all(|setting| setting.is_known());
        let keeps = |policy| matches!(policy, "create-only" | "create-update");
        Ok(Policy {
            updates: !is_known || !matches!(policy, "create-only" | "create-delete"),
            deletes: !is_known || !keeps(policy),
            releases: keeps(policy) || !is_known && keeps(own),
        })
    }

    /// Whether `*` in a `files` generator stops at a slash, or may: that matches less, and so deletes more.
    pub(crate) fn has_new_globbing(&self, snapshot: Snapshot<'_>) -> Read<bool> {
        self.set_option(snapshot, NEW_GLOBBING).map(|setting| setting.is_on() || !setting.is_known())
    }

    fn set_option(&self, snapshot: Snapshot<'_>, (parameter, key): ControllerOption) -> Read<Setting> {
        let own = self.component(Role::ApplicationSetController).map(|it| it.setting(snapshot, parameter));
        Ok(match (own.transpose()?.flatten(), self.parameters) {
            (Some(setting), _) => setting,
            _ if !self.application_sets.is_known => Setting::new(Origin::Default, None),
            (None, Some(parameters)) => Setting::from_key(parameters, key),
            (None, None) => Setting::unset(),
        })
    }
}
