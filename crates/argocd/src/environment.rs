//! A container's variables, from `env`, `envFrom` and `$(NAME)` references.

use argo_model::workload::{Container, EnvFrom, EnvSource, EnvVar, KeyRef};
use argo_model::{ConfigMap, SecretKeys, Timestamp};
use argo_snapshot::{Read, ReadExt, Snapshot};

use crate::{Origin, Setting};

/// Bounds the work on variables that refer to each other many times over.
const MOST_REFERENCES: usize = 4;

/// The variables of a container, as the kubelet builds them.
#[derive(Clone, Copy)]
pub(crate) struct Environment<'a> {
    snapshot: Snapshot<'a>,
    namespace: &'a str,
    entries: &'a [EnvVar],
    imports: &'a [EnvFrom],
}

impl<'a> Environment<'a> {
    pub(crate) fn of(snapshot: Snapshot<'a>, namespace: &'a str, container: &'a Container) -> Self {
        Self { snapshot, namespace, entries: &container.env, imports: &container.env_from }
    }

    pub(crate) fn variable(self, name: &str) -> Read<Setting> {
        self.variable_within(name, MOST_REFERENCES)
    }

    /// The last definition wins, but a reference to a missing key defines nothing.
    fn variable_within(mut self, name: &str, depth: usize) -> Read<Setting> {
        let mut unset = Setting::unset();
        if name.is_empty() {
            return Ok(unset);
        }
        while let Some((entry, earlier)) = self.entries.split_last() {
            self.entries = earlier;
            if entry.name == name {
                match self.entry(entry, depth)? {
                    missing if missing.origin == Origin::Default => unset = missing,
                    defined => return Ok(defined),
                }
            }
        }
        for import in self.imports.iter().rev() {
            let Some(key) = name.strip_prefix(&import.prefix) else { continue };
            let imported = match (&import.config_map_ref, &import.secret_ref) {
                (Some(map), _) => self.config_map_key(&map.name, key)?,
                (_, Some(secret)) => self.secret_key(&secret.name, key)?,
                _ => continue,
            };
            if imported.origin != Origin::Default {
                return Ok(imported);
            }
        }
        Ok(unset)
    }

    fn entry(self, entry: &EnvVar, depth: usize) -> Read<Setting> {
        let origin = Origin::Variable(entry.name.clone());
        match &entry.value_from {
            Some(EnvSource { config_map_key_ref: Some(KeyRef { name, key, .. }), .. }) => {
                self.config_map_key(name, key)
            }
            Some(EnvSource { secret_key_ref: Some(KeyRef { name, key, .. }), .. }) => self.secret_key(name, key),
            Some(_) => Ok(Setting::new(origin, None)),
            None => {
                let (value, changed_at) = self.expand_within(&entry.value, depth)?;
                let mut setting = Setting::new(origin, value);
                setting.changed_at = changed_at;
                Ok(setting)
            }
        }
    }

    fn config_map_key(self, name: &str, key: &str) -> Read<Setting> {
        Ok(match self.snapshot.get::<ConfigMap>(self.namespace, name).if_readable()? {
            Some(Some(map)) => Setting::from_key(map, key),
            Some(None) => Setting::unset(),
            None => Setting::new(Origin::ConfigMap { name: name.to_owned(), key: key.to_owned() }, None),
        })
    }

    fn secret_key(self, name: &str, key: &str) -> Read<Setting> {
        let secret = self.snapshot.get::<SecretKeys>(self.namespace, name).if_readable()?;
        let is_absent = secret.is_some_and(|secret| secret.is_none_or(|secret| secret.keys().all(|held| held != key)));
        let origin = Origin::Secret { name: name.to_owned(), key: key.to_owned() };
        Ok(if is_absent { Setting::unset() } else { Setting::new(origin, None) })
    }

    pub(crate) fn expand(self, text: &str) -> Read<(Option<String>, Option<Timestamp>)> {
        self.expand_within(text, MOST_REFERENCES)
    }

    /// Replaces each `$(NAME)`, and says when the newest value used was written. An undefined name stays as it is.
    fn expand_within(self, text: &str, depth: usize) -> Read<(Option<String>, Option<Timestamp>)> {
        let (mut expanded, mut changed_at, mut rest) = (String::new(), None, text);
        let mut references = 0;
        while let Some((before, (name, after))) =
            rest.split_once("$(").and_then(|(before, reference)| Some((before, reference.split_once(')')?)))
        {
            references += 1;
            if depth == 0 || references > MOST_REFERENCES {
                return Ok((None, changed_at));
            }
            let variable = self.variable_within(name, depth - 1)?;
            if !variable.is_known() {
                return Ok((None, changed_at));
            }
            changed_at = changed_at.max(variable.changed_at);
            expanded.push_str(before);
            expanded.push_str(variable.text().unwrap_or(&format!("$({name})")));
            rest = after;
        }
        Ok((Some(expanded + rest), changed_at))
    }
}
