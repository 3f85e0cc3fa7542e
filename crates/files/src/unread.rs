//! Files that hold objects which cannot be read as they lie: templates, and what is encrypted.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;

use crate::document::{Document, Holds};

pub(crate) const TEMPLATE: &str = "a template, not a manifest; render it first, as with `helm template`";
pub(crate) const ENCRYPTED: &str = "it is encrypted; pipe it to -f - once it is decrypted";

/// What Helm's templates refer to, and an ApplicationSet's do not.
const HELM_WORDS: &[&str] =
    &[".Values", ".Release.", ".Chart.", ".Capabilities.", ".Files.", "include \"", "template \"", "define \""];
const TEMPLATE_EXTENSIONS: &[&str] = &["cue", "gotmpl", "j2", "jinja", "jsonnet", "template", "tftpl", "tmpl", "tpl"];
const ENCRYPTED_EXTENSIONS: &[&str] = &["age", "enc", "gpg"];
/// How git-crypt, Ansible Vault, age and PGP start a file.
const ENCRYPTED_STARTS: &[&str] =
    &["\0GITCRYPT", "$ANSIBLE_VAULT", "age-encryption.org/", "-----BEGIN AGE ENCRYPTED", "-----BEGIN PGP MESSAGE"];
pub(crate) const LFS_POINTER: &[u8] = b"version https://git-lfs.";
const SOPS_VALUE: &str = "ENC[AES256_GCM,";
/// No rule reads what is under these keys, so it may as well be encrypted.
const PAYLOADS: &[&str] = &["data", "sops", "stringData", "value", "values", "valuesObject"];

pub(crate) fn has_extension(path: &Path, known: &[&str]) -> bool {
    path.extension().is_some_and(|found| known.iter().any(|known| found.eq_ignore_ascii_case(known)))
}

pub(crate) fn is_named_like_a_template(path: &Path) -> bool {
    has_extension(path, TEMPLATE_EXTENSIONS)
}

pub(crate) fn is_named_like_a_cipher(path: &Path) -> bool {
    has_extension(path, ENCRYPTED_EXTENSIONS)
}

pub(crate) fn is_encrypted_whole(bytes: &[u8]) -> bool {
    ENCRYPTED_STARTS.iter().any(|start| bytes.starts_with(start.as_bytes()))
}

/// Whether SOPS has signed a text, so that any edit would make it impossible to decrypt.
pub fn is_sops(text: &str) -> bool {
    text.contains(SOPS_VALUE) && text.contains("sops")
}

/// Whether SOPS has hidden more of an object than its payload.
pub(crate) fn is_illegible(document: &Document) -> bool {
    fn has_cipher(value: &Value) -> bool {
        match value {
            Value::String(text) => text.starts_with(SOPS_VALUE),
            Value::Array(items) => items.iter().any(has_cipher),
            Value::Object(fields) => {
                fields.iter().any(|(key, value)| !PAYLOADS.contains(&key.as_str()) && has_cipher(value))
            }
            _ => false,
        }
    }
    let json = document.json.get();
    json.contains(SOPS_VALUE) && serde_json::from_str(json).is_ok_and(|object| has_cipher(&object))
}

pub(crate) fn is_in_chart_templates(path: &Path) -> bool {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    path.ancestors().any(|folder| folder.ends_with("templates") && folder.with_file_name("Chart.yaml").is_file())
}

pub(crate) fn uses_helm_templating(text: &str) -> bool {
    let mut actions = text.split("{{").skip(1).filter_map(|rest| rest.split("}}").next());
    actions.any(|action| HELM_WORDS.iter().any(|word| action.contains(word)))
}

/// The kinds that a text spells out. One that spells none, or works one out, may yield any.
pub(crate) fn kinds_in(text: &str) -> Holds {
    let values = text.split("kind").skip(1).filter_map(|rest| rest.trim_start_matches(['"', '\'']).strip_prefix(':'));
    let words =
        values.map(|value| value.trim_start_matches([' ', '"', '\'']).split(|c: char| !c.is_alphanumeric()).next());
    let kinds: BTreeSet<String> = words.flatten().map(str::to_owned).collect();
    let is_open = kinds.is_empty() || kinds.contains("") || kinds.contains("ENC");
    Holds::Objects { kinds, is_open }
}
