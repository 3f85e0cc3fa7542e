//! The SSH host keys that Argo CD trusts.

use argo_model::json::text;
use argo_model::{Digest, Digested, kinds, names};
use argo_snapshot::{Read, Snapshot};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// What that ConfigMap has.
#[derive(Serialize, Deserialize)]
pub struct KnownHosts {
    /// The names that are not hashed.
    pub hosts: Vec<String>,
    /// The lines that do not parse, counted from 1. One is enough to fail every host.
    pub broken_lines: Vec<usize>,
}

/// Reads it.
pub fn known_hosts<'a>(snapshot: Snapshot<'a>, home: &str) -> Read<Option<&'a KnownHosts>> {
    Ok(snapshot
        .current()
        .get_as::<Digested<KnownHosts>>(&kinds::CONFIG_MAP, home, names::KNOWN_HOSTS)?
        .map(|it| &it.digest))
}

/// The name under which a repository's host has to be listed.
pub fn known_hosts_entry(url: &str) -> String {
    match argo_git::url::host_and_port(url) {
        (host, Some(port)) if port != "22" => format!("[{host}]:{port}"),
        (host, _) => host.to_owned(),
    }
}

impl Digest for KnownHosts {
    const NAME: &'static str = "known-hosts";

    fn of(map: &Value) -> Self {
        let mut known = Self { hosts: Vec::new(), broken_lines: Vec::new() };
        for (number, line) in (1..).zip(text(&map["data"]["ssh_known_hosts"]).lines()) {
            match line.split_whitespace().skip_while(|word| word.starts_with('@')).collect::<Vec<_>>().as_slice() {
                [] => {}
                [comment, ..] if comment.starts_with('#') => {}
                [hosts, _, key, ..] if BASE64_STANDARD.decode(key).is_ok_and(|key| is_whole_key(&key)) => {
                    known.hosts.extend(hosts.split(',').filter(|host| !host.starts_with('|')).map(str::to_owned));
                }
                _ => known.broken_lines.push(number),
            }
        }
        known
    }
}

/// A key is a run of fields, each led by its length.
fn is_whole_key(mut key: &[u8]) -> bool {
    let mut fields = 0;
    while let Some(rest) = key
        .split_first_chunk()
        .and_then(|(length, rest)| rest.get(usize::try_from(u32::from_be_bytes(*length)).ok()?..))
    {
        (key, fields) = (rest, fields + 1);
    }
    key.is_empty() && fields > 1
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const KEY: &str = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA";

    proptest! {
        #[test]
        fn a_key_that_is_cut_short_breaks_its_own_line_alone(cut in 1..40_usize) {
            let text = format!("# note\n\na.example,[a.example]:2222 {KEY}\n|1|c2FsdA==|aGFzaA== {KEY}\nb.example {}", KEY.split_at(KEY.len() - cut).0);
            let known = KnownHosts::of(&serde_json::json!({"data": {"ssh_known_hosts": text}}));
            prop_assert_eq!((known.hosts.join(" "), known.broken_lines), ("a.example [a.example]:2222".to_owned(), vec![5]));
        }
    }
}
