//! The keys of Argo CD's three ConfigMaps of settings. Values are judged on arrival, and none is kept.

mod customizations;
mod fields;
mod keys;
mod lua;
mod value;

use std::collections::BTreeMap;

use argo_model::{Digest, Digested, kinds};
use argo_snapshot::{Read, Snapshot};
use argocd::{Install, Parameter, Role};
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(crate) use self::keys::{Key, near_miss};
pub(crate) use self::value::{Flaw, Harm, yaml};
use crate::views::strings;

/// Whether `update` and `delete` stop at the app, rather than cover its resources.
pub(crate) const INHERITANCE: &str = "server.rbac.disableApplicationFineGrainedRBACInheritance";

/// Whether Argo CD 2 asks for `logs, get`.
pub(crate) const LOGS_ENFORCED: &str = "server.rbac.log.enforce.enable";

/// The keys that have a value, each with what is wrong with that.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Judged(pub(crate) BTreeMap<String, Vec<Flaw>>);

impl Digest for Judged {
    const NAME: &'static str = "judged-settings";

    fn of(map: &Value) -> Self {
        let name = argo_model::json::text(&map["metadata"]["name"]);
        let judged = strings(map).into_iter().filter(|(_, value)| !value.trim().is_empty()).map(|(key, value)| {
            let flaws = match Key::find(name, key) {
                Some(known) if known.form == keys::Form::Customization => customizations::flaws(key, &value),
                known => Vec::from_iter(known.and_then(|known| value::flaw(known.form, key, &value))),
            };
            (key.to_owned(), flaws)
        });
        Self(judged.collect())
    }
}

pub(crate) fn judged<'a>(snapshot: Snapshot<'a>, home: &str, map: &str) -> Read<Option<&'a Judged>> {
    Ok(snapshot.get_as::<Digested<Judged>>(&kinds::CONFIG_MAP, home, map)?.map(|it| &it.digest))
}

/// Whether argocd-server lets anyone do anything.
pub(crate) fn has_no_login(snapshot: Snapshot<'_>, install: &Install<'_>) -> Read<bool> {
    const DISABLE_AUTH: Parameter = Parameter::switch("--disable-auth", "ARGOCD_SERVER_DISABLE_AUTH");
    let setting = install.component(Role::Server).map(|server| server.setting(snapshot, DISABLE_AUTH)).transpose()?;
    let by_key = || install.parameters.and_then(|map| map.get("server.disable.auth")) == Some("true");
    Ok(setting.flatten().map_or_else(by_key, |setting| setting.is_on()))
}
