//! A controller's command line.

use std::collections::BTreeMap;

use argo_model::application::go_bool;
use argo_model::workload::Container;

/// Flags by lower-case name, without their dashes. One that has no value reads as `true`.
#[derive(Default)]
pub(crate) struct Flags(BTreeMap<String, String>);

impl Flags {
    /// `namespace` is the workload's own, which charts pass to it as `$(POD_NAMESPACE)`.
    pub(crate) fn of(container: &Container, namespace: &str) -> Self {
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
    pub(crate) fn from_variables(container: &Container, prefix: &str) -> Self {
        let flags = container.env.iter().filter_map(|variable| {
            Some((variable.name.strip_prefix(prefix)?.to_ascii_lowercase().replace('_', "."), variable.value.clone()))
        });
        Self(flags.collect())
    }

    /// A flag's value, unless it is empty or is filled in only when the container starts.
    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str).filter(|value| !value.is_empty() && !value.contains("$("))
    }

    pub(crate) fn is_on(&self, name: &str) -> bool {
        self.get(name).is_some_and(is_true)
    }

    pub(crate) fn list(&self, name: &str) -> Vec<String> {
        self.get(name).into_iter().flat_map(comma_separated).map(str::to_owned).collect()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    /// What follows `prefix` in each name that has it.
    pub(crate) fn names_under<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = &'a str> {
        self.0.keys().filter_map(move |name| name.strip_prefix(prefix))
    }

    /// Traefik turns a section on when it, or anything in it, is mentioned.
    pub(crate) fn enables(&self, section: &str) -> bool {
        self.get(section).map_or_else(|| self.names_under(&format!("{section}.")).next().is_some(), is_true)
    }
}

/// One argument is one word, unless it is a script for `sh -c`.
fn words_of(argument: &str) -> Vec<&str> {
    if argument.contains(" -") { argument.split_whitespace().collect() } else { vec![argument] }
}

/// What Go's `strconv.ParseBool` reads as true.
pub(crate) fn is_true(value: &str) -> bool {
    go_bool(value) == Some(true)
}

pub(crate) fn comma_separated(text: &str) -> impl Iterator<Item = &str> {
    text.split(',').map(str::trim).filter(|item| !item.is_empty())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn flags_are_read_in_every_spelling() {
        let args = ["-c", "run --A=1 -b two --on --off=false --ns=$(POD_NAMESPACE) --late=$(X) --p.q.r=s"];
        let flags = Flags::of(&Container { args: args.map(String::from).into(), ..Container::default() }, "edge");
        assert_eq!(["a", "b", "ns", "late"].map(|name| flags.get(name)), [Some("1"), Some("two"), Some("edge"), None]);
        assert_eq!(["on", "off", "p.q", "p.x"].map(|name| flags.enables(name)), [true, false, true, false]);
    }

    proptest! {
        #[test]
        fn a_flag_keeps_its_value_however_it_is_spelt(
            written in prop::collection::btree_map("[a-c][a-c.-]{0,3}", ("--?", "[= ]", "[a-cé:][a-c=,/-]{0,3}"), 1..5),
            is_script: bool,
        ) {
            let spelt = written.iter().map(|(name, (dashes, joint, value))| format!(" {dashes}{}{joint}{value}", name.to_uppercase()));
            let line = format!("run{}", String::from_iter(spelt));
            let args = if is_script { vec![line] } else { line.split(' ').map(String::from).collect() };
            let flags = Flags::of(&Container { args, ..Container::default() }, "");
            let expected = written.iter().map(|(name, (.., value))| (name.as_str(), value.as_str()));
            prop_assert_eq!(Vec::from_iter(flags.iter()), Vec::from_iter(expected));
        }
    }
}
