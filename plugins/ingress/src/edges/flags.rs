//! A controller's command line.

use std::collections::BTreeMap;

use argo_model::workload::Container;

/// Flags by lower-case name, without their dashes. One that has no value reads as `true`.
#[derive(Default)]
pub(super) struct Flags(BTreeMap<String, String>);

impl Flags {
    /// `namespace` is the workload's own, which charts pass to it as `$(POD_NAMESPACE)`.
    pub(super) fn of(container: &Container, namespace: &str) -> Self {
        let arguments = container.command.iter().chain(&container.args);
        let mut words = arguments.flat_map(|argument| words_of(argument)).peekable();
        let mut flags = BTreeMap::new();
        while let Some(word) = words.next() {
            let Some(flag) = word.strip_prefix("--").or_else(|| word.strip_prefix('-')) else { continue };
            let (name, value) = (flag.split_once('='))
                .unwrap_or_else(|| (flag, words.next_if(|next| !next.starts_with('-')).unwrap_or("true")));
            flags.insert(name.to_ascii_lowercase(), value.replace("$(POD_NAMESPACE)", namespace));
        }
        Self(flags)
    }

    /// Variables such as `TRAEFIK_PROVIDERS_KUBERNETESCRD`, as the flags that they stand for.
    pub(super) fn from_variables(container: &Container, prefix: &str) -> Self {
        let flags = container.env.iter().filter_map(|variable| {
            Some((variable.name.strip_prefix(prefix)?.to_ascii_lowercase().replace('_', "."), variable.value.clone()))
        });
        Self(flags.collect())
    }

    /// A flag's value, unless it is empty or is filled in only when the container starts.
    pub(super) fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str).filter(|value| !value.is_empty() && !value.contains("$("))
    }

    pub(super) fn is_on(&self, name: &str) -> bool {
        self.get(name).is_some_and(is_true)
    }

    pub(super) fn list(&self, name: &str) -> Vec<String> {
        self.get(name).into_iter().flat_map(comma_separated).map(str::to_owned).collect()
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    /// What follows `prefix` in each name that has it.
    pub(super) fn names_under<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = &'a str> {
        self.0.keys().filter_map(move |name| name.strip_prefix(prefix))
    }

    /// Traefik turns a section on when it, or anything in it, is mentioned.
    pub(super) fn enables(&self, section: &str) -> bool {
        self.get(section).map_or_else(|| self.names_under(&format!("{section}.")).next().is_some(), is_true)
    }
}

/// One argument is one word, unless it is a script for `sh -c`.
fn words_of(argument: &str) -> Vec<&str> {
    if argument.contains(" -") { argument.split_whitespace().collect() } else { vec![argument] }
}

/// What Go's `strconv.ParseBool` reads as true.
pub(super) fn is_true(value: &str) -> bool {
    matches!(value, "1" | "t" | "T" | "true" | "True" | "TRUE")
}

pub(super) fn comma_separated(text: &str) -> impl Iterator<Item = &str> {
    text.split(',').map(str::trim).filter(|item| !item.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flags_are_read_in_every_spelling() {
        let args = ["-c", "run --A=1 -b two --on --off=false --ns=$(POD_NAMESPACE) --late=$(X) --p.q.r=s"];
        let flags = Flags::of(&Container { args: args.map(String::from).into(), ..Container::default() }, "edge");
        assert_eq!(["a", "b", "ns", "late"].map(|name| flags.get(name)), [Some("1"), Some("two"), Some("edge"), None]);
        assert_eq!(["on", "off", "p.q", "p.x"].map(|name| flags.enables(name)), [true, false, true, false]);
    }
}
