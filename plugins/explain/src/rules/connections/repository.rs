//! The way to a repository.

use argo_model::failure::RepoFault;
use argo_model::names::{KNOWN_HOSTS, TLS_CERTIFICATES};
use argo_model::text::list;
use argo_model::{ConfigMap, KindView, View, kinds};
use argo_report::{Code, Finding, Fix};
use argo_rules::causes::credentials as shared;
use argo_snapshot::{Read, ReadExt};
use argocd::credentials::{self, LoginSecret, Pick, Wanted};

use super::{CA_UNTRUSTED, CREDENTIAL_REFUSED};
use crate::finding::AppFinding;
use crate::state::AppState;

pub(super) const CREDENTIAL_MISMATCH: Code = Code::error("credential-mismatch");
pub(super) const CREDENTIAL_MISSING: Code = Code::error("credential-missing");
pub(super) const HOST_KEY_CHANGED: Code = Code::error("host-key-changed");
pub(super) const HOST_KEY_UNKNOWN: Code = Code::error("host-key-unknown");

pub(super) fn cause(state: &AppState<'_>, url: &str, fault: RepoFault, detail: &str) -> Read<Option<AppFinding>> {
    let (snapshot, home) = (state.snapshot, state.install.home.as_str());
    Ok(Some(match fault {
        RepoFault::Untrusted if detail.contains("unknown authority") => untrusted(state, url)?,
        RepoFault::Untrusted | RepoFault::Network => return Ok(None),
        RepoFault::KnownHostsInvalid => {
            shared::known_hosts_invalid(home, credentials::known_hosts(snapshot, home).if_readable()?.flatten())
        }
        RepoFault::HostUnknown | RepoFault::HostChanged => host_key(state, url, fault)?,
        RepoFault::Credentials | RepoFault::NotFound | RepoFault::BadSecret | RepoFault::Other => {
            return login(state, url, fault);
        }
    }))
}

fn login(state: &AppState<'_>, url: &str, fault: RepoFault) -> Read<Option<AppFinding>> {
    let (snapshot, home) = (state.snapshot, state.install.home.as_str());
    let (all, detail) = (credentials::logins(snapshot, home), state.detail()?);
    let all = all.map_err(argo_snapshot::Gap::optional)?;
    let has_user = detail.is_some_and(|it| it.repos_with_user.iter().any(|it| it == url));
    let wanted = Wanted { url, has_user, project: state.app.spec.project_name() };
    let (pick, name) = (wanted.pick(all), |secret: &LoginSecret| kinds::SECRET.object(home, &secret.meta().name));
    let hidden =
        pick.templates.iter().filter(|it| pick.login().is_some_and(|own| !std::ptr::eq(own, **it))).map(|it| name(it));
    let hidden: Vec<_> = hidden.collect();
    let told = |finding: AppFinding| {
        let hides = (!hidden.is_empty()).then(|| {
            format!("It hides the template {}, which is never tried.", list(hidden.iter().map(|it| &it.name), 3))
        });
        Some(finding.evidence(choice(&pick)).facts(hides).related(hidden.clone()))
    };
    // A Secret with no credential of its own does no harm while a template fills in.
    let is_broken = |it: &&LoginSecret| {
        it.digest.faults.iter().any(|it| !it.starts_with("it has no credential") || pick.login().is_none())
    };
    if let Some(secret) = pick.repository.into_iter().chain(pick.login()).find(is_broken) {
        return Ok(told(shared::invalid(name(secret), &secret.digest.url, &secret.digest.faults)));
    }
    let is_about_login = matches!(fault, RepoFault::Credentials | RepoFault::NotFound);
    match pick.login() {
        // Argo CD lists every repository for a Helm source, so one bad flag fails them all.
        _ if fault == RepoFault::BadSecret => {
            let broken = all
                .iter()
                .find(|it| it.digest.faults.iter().any(|it| it.contains("neither true") || it.contains("no number")));
            Ok(broken.map(|it| shared::invalid(name(it), &it.digest.url, &it.digest.faults)))
        }
        _ if !is_about_login => Ok(None),
        Some(secret) => {
            let expired = secret.digest.expiry.as_ref().filter(|it| it.at < snapshot.now());
            let refused = || {
                let summary = format!(
                    "{url} refuses the {} in Secret {}.",
                    list(&secret.digest.credentials, 3),
                    secret.meta().name
                );
                let finding = Finding::new(CREDENTIAL_REFUSED, name(secret), summary).grouped_by(name(secret));
                let finding = finding
                    .summed_up_as(format!("The server refuses the credentials in Secret {}.", secret.meta().name));
                finding.fix(Fix::new("Renew them, or give their account access to the repository."))
            };
            // "Not found" may as well be a wrong URL.
            let cause = expired.and_then(|it| shared::expired(name(secret), url, it, snapshot.now()));
            Ok(cause.or_else(|| (fault == RepoFault::Credentials).then(refused)).and_then(told))
        }
        None if detail.is_some_and(|it| it.repos_with_password.iter().any(|it| it == url)) => {
            let summary = format!("{url} refuses the login that is written in the app's repoURL.");
            let fix =
                Fix::new("Renew it, and keep it in a repository Secret: whoever reads the app can read a repoURL.");
            let finding = Finding::new(CREDENTIAL_REFUSED, state.app.reference(), summary).fix(fix).grouped_by(url);
            Ok((fault == RepoFault::Credentials).then_some(finding).and_then(told))
        }
        None => unpicked(state, &wanted, all, fault).map(|it| it.and_then(told)),
    }
}

fn unpicked(
    state: &AppState<'_>,
    wanted: &Wanted<'_>,
    all: &[LoginSecret],
    fault: RepoFault,
) -> Read<Option<AppFinding>> {
    let (url, home) = (wanted.url, state.install.home.as_str());
    if let Some((secret, why)) = wanted.near_miss(all) {
        let object = kinds::SECRET.object(home, &secret.meta().name);
        let summary = format!("Argo CD does not use Secret {} for {url}: {why}.", object.name);
        let fix = Fix::new("Make the two agree. Case and one final .git do not count, and all else does.");
        return Ok(Some(Finding::new(CREDENTIAL_MISMATCH, object.clone(), summary).fix(fix).grouped_by((object, why))));
    }
    if let Some(unseen) = credentials::unseen(state.snapshot, home, url, false).if_readable()?.and_then(<[_]>::first) {
        return Ok(Some(shared::unseen(unseen, url, home, "repository")));
    }
    let finding = Finding::new(
        CREDENTIAL_MISSING,
        state.app.reference(),
        format!("{url} asks for a login, and no Secret has one for it."),
    )
    .facts(wanted.has_user.then(|| {
        "The app's repoURL has a user and no password. If that is a token, the server has refused it.".to_owned()
    }));
    let fix = Fix::new(format!(
        "Check the URL. Then add a Secret in {home} with that url and the label argocd.argoproj.io/secret-type: repository."
    ));
    Ok((fault == RepoFault::Credentials).then(|| finding.fix(fix).grouped_by(url)))
}

/// Which Secret Argo CD picks, and why.
fn choice(pick: &Pick<'_>) -> String {
    match (pick.repository, pick.login()) {
        (_, Some(it)) if it.digest.label == "repo-creds" => {
            format!("Argo CD picks the template {}, whose url {} is the longest prefix.", it.meta().name, it.digest.url)
        }
        (Some(it), _) => {
            let scope =
                if it.digest.project.is_empty() { "which has no project" } else { "whose project is the app's" };
            format!("Argo CD picks Secret {}, whose url is equal and {scope}.", it.meta().name)
        }
        (None, _) => "No Secret matches the URL.".to_owned(),
    }
}

fn host_key(state: &AppState<'_>, url: &str, fault: RepoFault) -> Read<AppFinding> {
    let (home, entry) = (&state.install.home, credentials::known_hosts_entry(url));
    let (object, (host, _)) = (kinds::CONFIG_MAP.object(home, KNOWN_HOSTS), argo_git::url::host_and_port(url));
    let known = credentials::known_hosts(state.snapshot, home).if_readable()?.flatten();
    let near = known.into_iter().flat_map(|it| &it.hosts).find(|it| it.contains(host));
    let finding = if fault == RepoFault::HostChanged {
        Finding::new(HOST_KEY_CHANGED, object, format!("{entry} shows another host key than {KNOWN_HOSTS} has for it."))
            .fix(Fix::new("Have the host's owner confirm the new fingerprint, and only then replace the entry. Someone may be in between."))
    } else {
        let fact = near.map(|near| match *near == entry {
            true => "It has one now, which the repo-server may not have mounted yet.".to_owned(),
            false => format!("It has one for {near}, but the port counts."),
        });
        Finding::new(HOST_KEY_UNKNOWN, object, format!("{KNOWN_HOSTS} has no host key for {entry}."))
            .likely_if(near == Some(&entry))
            .facts(fact)
            .fix(Fix::new(format!(
                "Get the key from the host's owner, and add it to ssh_known_hosts under the name {entry}."
            )))
    };
    Ok(finding.grouped_by((home, entry)))
}

fn untrusted(state: &AppState<'_>, url: &str) -> Read<AppFinding> {
    let (home, (host, _)) = (&state.install.home, argo_git::url::host_and_port(url));
    let map = state.snapshot.get::<ConfigMap>(home, TLS_CERTIFICATES).if_readable()?;
    let keys: Vec<&str> = map.flatten().into_iter().flat_map(ConfigMap::keys).collect();
    let why = if keys.contains(&host) {
        format!("the CA under {host} did not sign it")
    } else {
        format!("it has no key {host}")
    };
    let summary = format!("{TLS_CERTIFICATES} does not trust the certificate of {host}: {why}.");
    let finding =
        Finding::new(CA_UNTRUSTED, kinds::CONFIG_MAP.object(home, TLS_CERTIFICATES), summary)
            .facts((!keys.is_empty()).then(|| {
                format!("Its keys are {}. An entry replaces the system's roots for its host.", list(&keys, 8))
            }))
            .fix(Fix::new(format!(
                "Put the CA's certificate under the key {host}, with no port. `insecure` on a template is ignored."
            )));
    Ok(finding.grouped_by((home, host)))
}
