//! Why people cannot log in, or can and then see nothing.

mod address;
mod config;
mod rights;

use argo_model::{Digested, kinds, names};
use argo_report::{Code, Finding};
use argo_rules::{Findings, Rule};
use argo_snapshot::Read;
use argocd::{Role, SETTINGS};

use crate::login::{Login, Provider};
use crate::state::{InstallState, if_present};

const CONFIG_INVALID: Code = Code::error("login-config-invalid");
const SECRET_MISSING: Code = Code::error("login-secret-missing");
const URL_MISMATCH: Code = Code::warning("login-url-mismatch");
const REDIRECT_WRONG: Code = Code::warning("login-redirect-wrong");
const GROUPS_UNREQUESTED: Code = Code::warning("login-groups-unrequested");
const IMPOSSIBLE: Code = Code::error("login-impossible");

pub(super) const RULE: Rule<InstallState> = Rule {
    name: "logging in",
    codes: &[CONFIG_INVALID, SECRET_MISSING, URL_MISMATCH, REDIRECT_WRONG, GROUPS_UNREQUESTED, IMPOSSIBLE],
    check,
};

struct Door<'s, 'a> {
    argo: &'s InstallState<'a>,
    login: &'a Login,
    /// Whether what argocd-cm lacks is truly absent, rather than left out of a patch or an excerpt.
    is_whole: bool,
}

impl<'a> Door<'_, 'a> {
    fn about(&self, code: Code, summary: String) -> Finding {
        Finding::new(code, self.argo.install.settings_object(), summary)
    }

    /// The one that the server uses.
    fn provider(&self) -> Option<&'a Provider> {
        self.login.providers.iter().find(|it| it.faults.is_empty() && (it.omissions.is_empty() || !self.is_whole))
    }
}

fn check(argo: &InstallState<'_>, found: &mut Findings) -> Read<()> {
    let read = argo.snapshot.get_as::<Digested<Login>>(&kinds::CONFIG_MAP, argo.home(), SETTINGS);
    let Some(login) = if_present(read)?.flatten() else { return Ok(()) };
    let is_core =
        argo.with_role(Role::ApplicationController).next().is_some() && argo.with_role(Role::Server).next().is_none();
    if is_core && argo.is_complete() {
        return Ok(());
    }
    let has_rbac = argo.config_maps()?.iter().any(|map| map.metadata.name == names::RBAC);
    let is_whole = argo.is_complete() || has_rbac && argo.install.parameters.is_some();
    let door = Door { argo, login: &login.digest, is_whole };

    let earlier = found.all.len();
    found.extend(config::faults(&door));
    if let Some(provider) = door.provider() {
        for (check, read) in [
            ("the Secrets that single sign-on cites", config::dangling(&door, provider)),
            ("whether url fits argocd-server's routes", address::mismatches(&door, provider)),
            ("whether logins bring groups", rights::groups(&door, provider)),
        ] {
            let findings = found.attempt(check, read.map_err(argo_snapshot::Gap::optional));
            found.extend(findings.into_iter().flatten());
        }
    }
    let is_broken = found.all.iter().skip(earlier).any(|it| it.severity == argo_report::Severity::Error);
    found.extend(rights::lockout(&door, is_broken)?);
    Ok(())
}
