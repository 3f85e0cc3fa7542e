//! Changes after which a repository can no longer be read.

use argo_model::application::Source;
use argo_model::json::{entries, items, text};
use argo_model::names::KNOWN_HOSTS;
use argo_model::pattern::glob_matches;
use argo_model::{Application, Digest, Digested, View, kinds, names, redact, text};
use argo_report::{Fix, Severity};
use argo_rules::{Findings, grouped};
use argo_snapshot::{Gap, Read, ReadExt};
use argocd::SETTINGS;
use argocd::credentials::{self, LoginSecret, Wanted};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::advice::{self, edit_map};
use crate::upgrade::change::{Trial, references};
use crate::upgrade::traits::{covers, transports};

const TEMPLATES: &str = "repository.credentials";

/// The repositories in argocd-cm.
#[derive(Serialize, Deserialize)]
struct Legacy(Vec<Entry>);

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    key: String,
    url: String,
    is_helm: bool,
    has_login: bool,
}

impl Entry {
    fn serves(&self, source: &Source) -> bool {
        covers(&self.url, self.key == TEMPLATES, &source.repo_url)
    }

    /// Whether a Secret has taken its place.
    fn is_moved(&self, logins: &[LoginSecret]) -> bool {
        let stands_in =
            |it: &&LoginSecret| it.digest.project.is_empty() && (!self.has_login || !it.digest.credentials.is_empty());
        logins.iter().filter(stands_in).any(|it| match it.digest.label.as_str() {
            "repository" => self.key != TEMPLATES && covers(&it.digest.url, false, &self.url),
            label => label == "repo-creds" && covers(&it.digest.url, true, &self.url),
        })
    }

    fn as_secret(&self, home: &str) -> Option<String> {
        let label = if self.key == TEMPLATES { "repo-creds" } else { "repository" };
        let mut data = json!({"url": self.url, "type": if self.is_helm { "helm" } else { "git" }});
        let login: &[&str] = if is_ssh(&self.url) { &["sshPrivateKey"] } else { &["username", "password"] };
        login.iter().filter(|_| self.has_login).for_each(|key| data[key] = "FILL-IN".into());
        let metadata = json!({"name": "FILL-IN", "namespace": home, "labels": {names::SECRET_TYPE: label}});
        argo_files::to_yaml(&json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": data}))
            .ok()
    }
}

impl Digest for Legacy {
    const NAME: &'static str = "legacy-repositories";

    fn of(map: &Value) -> Self {
        let mut all = Vec::new();
        for key in ["repositories", TEMPLATES, "helm.repositories"] {
            let list = argo_files::parse_value(text(&map["data"][key])).unwrap_or_default();
            all.extend(items(&list).map(|entry| Entry {
                key: key.to_owned(),
                url: redact::url(text(&entry["url"])),
                is_helm: key.starts_with("helm") || entry["type"] == "helm",
                has_login: entries(entry).any(|(field, _)| field.ends_with("Secret")),
            }));
        }
        Self(all)
    }
}

fn legacy_entries<'a>(trial: &Trial<'_, 'a>) -> Read<&'a [Entry]> {
    let read = trial.argo.snapshot.get_as::<Digested<Legacy>>(&kinds::CONFIG_MAP, trial.argo.home(), SETTINGS)?;
    Ok(read.map_or(&[], |it| &it.digest.0))
}

fn has_secret_login(logins: &[LoginSecret], app: &Application, source: &Source) -> bool {
    let wanted = Wanted { url: &source.repo_url, has_user: false, project: app.spec.project_name() };
    wanted.pick(logins).login().is_some()
}

pub(in crate::upgrade) fn legacy(trial: &Trial<'_, '_>, found: &mut Findings) -> Read<()> {
    let (argo, entries) = (trial.argo, legacy_entries(trial)?);
    if entries.is_empty() {
        return Ok(());
    }
    let logins = credentials::logins(argo.snapshot, argo.home()).if_readable()?.unwrap_or_default();
    let left: Vec<_> = entries.iter().filter(|it| !it.is_moved(logins)).collect();
    let keys = text::list(grouped(entries.iter().map(|it| (&it.key, it))).keys(), 3);
    let remove = edit_map(argo, SETTINGS, &format!("Once each has its Secret, remove {keys}"));
    let Some(first) = left.iter().max_by_key(|it| it.has_login) else {
        let effect = format!("{keys} in {SETTINGS} is no longer read, but a Secret stands in for each entry");
        found.push(trial.finding(trial.argo.install.settings_object(), effect).severity(Severity::Info).fix(remove));
        return Ok(());
    };

    let loses_login = |app: &&Application| {
        let mut sources = app.spec.effective_sources().iter();
        sources.any(|source| {
            left.iter().any(|it| it.has_login && it.serves(source)) && !has_secret_login(logins, app, source)
        })
    };
    let apps: Vec<_> = argo.apps().if_readable()?.unwrap_or_default().iter().copied().filter(loses_login).collect();
    let harm =
        if apps.is_empty() { String::new() } else { format!(", so the login is lost to {}", advice::names(&apps)) };
    let declare = Fix::new("Before the upgrade, declare each entry as a Secret, with its other settings. For example:");
    let finding = (trial
        .finding(trial.argo.install.settings_object(), format!("{keys} in {SETTINGS} is no longer read{harm}")))
    .facts(text::first_facts(left.iter().map(|it| format!("{} is only in {}.", it.url, it.key)), 10, "repository"))
    .related(references(&apps))
    .fix(Fix { snippet: first.as_secret(argo.home()), ..declare })
    .fix(remove);
    found.push(finding);
    Ok(())
}

pub(in crate::upgrade) fn oci_flags(trial: &Trial<'_, '_>, found: &mut Findings) -> Read<()> {
    for secret in transports(trial.argo)?.iter().filter(|it| it.digest.is_insecure && it.digest.forces_http) {
        let uses_it =
            |app: &&Application| app.spec.effective_sources().iter().any(|it| secret.digest.serves(&it.repo_url));
        let apps: Vec<_> =
            trial.argo.apps().if_readable()?.unwrap_or_default().iter().copied().filter(uses_it).collect();
        let name = &secret.meta().name;
        let effect = format!(
            "Helm tries HTTPS for the registry of Secret {name}, which has both insecure and insecureOCIForceHttp"
        );
        let finding = (trial.finding(kinds::SECRET.object(trial.argo.home(), name), effect))
            .facts(
                (!apps.is_empty()).then(|| format!("The charts of {} can then not be pulled.", advice::names(&apps))),
            )
            .related(references(&apps))
            .fix(Fix::new(
                "If the registry speaks plain HTTP, remove insecure. If it speaks TLS, remove insecureOCIForceHttp.",
            ));
        found.push(finding);
    }
    Ok(())
}

fn is_ssh(url: &str) -> bool {
    url.starts_with("ssh://")
        || !url.contains("://") && url.split_once('@').is_some_and(|(_, place)| place.contains(':'))
}

pub(in crate::upgrade) fn known_hosts(trial: &Trial<'_, '_>, found: &mut Findings) -> Read<()> {
    let (snapshot, home) = (trial.argo.snapshot, trial.argo.home());
    let sources =
        trial.argo.apps()?.iter().flat_map(|app| app.spec.effective_sources().iter().map(move |it| (*app, it)));
    let mut over_ssh: Vec<_> = sources.filter(|(_, source)| is_ssh(&source.repo_url)).collect();
    if over_ssh.is_empty() {
        return Ok(());
    }
    let (logins, known) = (credentials::logins(snapshot, home), credentials::known_hosts(snapshot, home));
    let (logins, transports) = (logins.if_readable()?, transports(trial.argo).if_readable()?.unwrap_or_default());
    let legacy = legacy_entries(trial)?;
    over_ssh.retain(|(app, source)| {
        !has_secret_login(logins.unwrap_or_default(), app, source)
            && !legacy.iter().any(|it| it.has_login && it.serves(source))
            && !transports.iter().any(|it| it.digest.is_insecure && it.digest.serves(&source.repo_url))
    });
    let hosts: &[String] = match known? {
        Some(known) => &known.hosts,
        None if trial.argo.is_complete() || over_ssh.is_empty() => &[],
        None => return Err(Gap::unavailable(format_args!("the files hold no {KNOWN_HOSTS}"))),
    };
    let is_known = |entry: &str| hosts.iter().any(|it| it == entry || !it.starts_with('[') && glob_matches(it, entry));
    let by_host =
        grouped(over_ssh.into_iter().map(|(app, source)| (credentials::known_hosts_entry(&source.repo_url), app)));
    for (host, apps) in by_host.into_iter().filter(|(host, _)| !is_known(host)) {
        let effect = format!(
            "SSH without credentials checks {KNOWN_HOSTS}, which lacks {host}, so {} cannot be fetched",
            advice::names(&apps)
        );
        let finding = (trial.finding(kinds::CONFIG_MAP.object(home, KNOWN_HOSTS), effect))
            .likely_if(logins.is_none())
            .evidence(
                "Until then the repo-server's own known_hosts file counts. A hashed entry is not recognised here.",
            )
            .related(references(&apps))
            .fix(Fix::new(format!(
                "Add the key of {host} to ssh_known_hosts there, from the file that the repo-server uses today."
            )));
        found.push(finding);
    }
    Ok(())
}
