//! Logins that bring no rights, and installs that nobody can enter.

use std::collections::BTreeSet;

use argo_model::application::go_bool;
use argo_model::names::RBAC;
use argo_model::{kinds, text};
use argo_report::{Finding, Fix, Severity};
use argo_snapshot::{Gap, Read, ReadExt};
use argocd::SETTINGS;

use super::{Door, GROUPS_UNREQUESTED, IMPOSSIBLE};
use crate::access::{self, Policy};
use crate::advice::edit_map;
use crate::login::{Groups, Provider};
use crate::settings;
use crate::state::{self, if_present};

pub(super) fn groups(door: &Door<'_, '_>, provider: &Provider) -> Read<Vec<Finding>> {
    let (argo, home) = (door.argo, door.argo.home());
    let Some(stored) = if_present(access::stored(argo.snapshot, home))?.flatten() else { return Ok(Vec::new()) };
    let projects = access::projects(argo.snapshot, home).if_readable()?.unwrap_or_default();
    let policy = Policy::new(home, state::NEWEST, Some(stored), projects);
    let roles: BTreeSet<_> = policy.links().map(|(_, role)| role).collect();
    let is_local = |name: &str| name == "admin" || door.login.accounts.iter().any(|it| it.name == name);
    // An address, or a long or numeric ID, may be a user's `sub`.
    let may_be_user = |name: &str| name.contains(['@', '|']) || name.chars().filter(char::is_ascii_digit).count() > 5;
    let is_group =
        |name: &&str| !name.starts_with("role:") && !roles.contains(name) && !is_local(name) && !may_be_user(name);
    let groups = text::list(policy.links().map(|(member, _)| member).filter(is_group).collect::<BTreeSet<_>>(), 4);

    let scopes = stored.scopes();
    let addresses: BTreeSet<_> = policy.links().map(|(member, _)| member).filter(|it| it.contains('@')).collect();
    if groups.is_empty() && !addresses.is_empty() && !provider.is_dex && scopes == ["groups"] {
        let summary = format!(
            "The policy names {}, which counts only as a token's sub or one of its groups.",
            text::list(addresses, 3)
        );
        let finding = Finding::new(GROUPS_UNREQUESTED, kinds::CONFIG_MAP.object(home, RBAC), summary)
            .severity(Severity::Info)
            .likely();
        return Ok(vec![finding.fix(edit_map(
            argo,
            RBAC,
            "If that is a user's address, set scopes to [groups, email]",
        ))]);
    }
    let (map, problem, change) = match provider.groups {
        _ if groups.is_empty() => return Ok(Vec::new()),
        _ if scopes.iter().all(|it| *it == "email") => {
            (RBAC, format!("scopes in {RBAC} has no claim of groups"), "Add groups to scopes")
        }
        _ if scopes.iter().any(|it| !["groups", "email"].contains(it)) => return Ok(Vec::new()),
        Groups::Possible => return Ok(Vec::new()),
        Groups::NotRequested => {
            (SETTINGS, "requestedScopes in oidc.config leaves out groups".to_owned(), "Add groups to requestedScopes")
        }
        Groups::NotPassedOn => (
            SETTINGS,
            "Dex's OIDC connector passes on no groups".to_owned(),
            "Give the connector insecureEnableGroups: true, and groups among its scopes",
        ),
    };
    let summary = format!("The policy gives roles to {groups}, but {problem}, so people log in and get none of them.");
    let finding = Finding::new(GROUPS_UNREQUESTED, kinds::CONFIG_MAP.object(home, map), summary)
        .likely()
        .evidence("The page User Info, and argocd account get-user-info, show the groups that a login brings.")
        .related([kinds::CONFIG_MAP.object(home, RBAC)])
        .fix(edit_map(argo, map, change))
        .fix(Fix::new("Then have people log in again."));
    Ok(vec![finding])
}

/// `is_broken` says that single sign-on is set up, and fails.
pub(super) fn lockout(door: &Door<'_, '_>, is_broken: bool) -> Read<Option<Finding>> {
    let (argo, install) = (door.argo, &door.argo.install);
    let has_other_way = install.setting("admin.enabled").and_then(go_bool) != Some(false)
        || install.setting("users.anonymous.enabled") == Some("true")
        || door.login.accounts.iter().any(|it| it.can_log_in);
    if has_other_way || !door.is_whole || settings::has_no_login(argo.snapshot, install)? {
        return Ok(None);
    }
    let problem = match door.provider() {
        _ if is_broken => "single sign-on is broken",
        None => "there is no single sign-on",
        Some(_) if argo.is_complete() && grants_nothing(door).map_err(Gap::optional)? => {
            "the policy gives no SSO user any right"
        }
        Some(_) => return Ok(None),
    };
    let by_token = text::list(door.login.accounts.iter().filter(|it| it.is_usable).map(|it| &it.name), 3);
    let finding = if by_token.is_empty() {
        let summary =
            format!("Nobody can use the UI or the API: admin is disabled, no other account is enabled, and {problem}.");
        door.about(IMPOSSIBLE, summary)
    } else {
        let summary = format!("Nobody can log in: admin is disabled, {by_token} can only use tokens, and {problem}.");
        door.about(IMPOSSIBLE, summary).severity(Severity::Warning)
    };
    let finding = finding
        .fix(Fix::new("Meanwhile, this works with your Kubernetes rights alone:").command("argocd login --core"))
        .fix(edit_map(argo, SETTINGS, "Set admin.enabled to \"true\" until another way in works"));
    Ok(Some(finding))
}

fn grants_nothing(door: &Door<'_, '_>) -> Read<bool> {
    let (snapshot, home) = (door.argo.snapshot, door.argo.home());
    let policy =
        Policy::new(home, state::NEWEST, access::stored(snapshot, home)?, access::projects(snapshot, home).or_empty()?);
    Ok(policy.default_role.is_empty() && policy.written().next().is_none())
}
