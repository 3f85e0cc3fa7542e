//! How a controller changes the path on its way to the backend.

use regex::Regex;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Rewrite {
    pub(crate) change: Change,
    /// The annotation, filter or Middleware that asks for it.
    pub(crate) setting: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Change {
    /// Puts `with` in the place of the first of `prefixes` that fits, leaving one slash at the joint.
    Prefix { prefixes: Vec<String>, with: String },
    /// If the pattern matches, the whole path becomes the template, with `$1` and so on filled in.
    Whole { pattern: String, template: String },
    /// Replaces each match of the pattern.
    Matches { pattern: String, template: String },
    /// The path may change in a way that cannot be read from the objects.
    Unknown,
}

impl Change {
    pub(crate) fn prefix(prefix: &str, with: &str) -> Self {
        Self::Prefix { prefixes: vec![prefix.to_owned()], with: with.to_owned() }
    }

    pub(crate) fn fixed(path: &str) -> Self {
        Self::Whole { pattern: String::new(), template: path.replace('$', "$$") }
    }

    /// nginx reads `$1x` as a group and a letter, and its other variables have values only at run time.
    pub(crate) fn nginx(pattern: String, target: &str) -> Self {
        let mut pieces = target.split('$');
        let mut template = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            match piece.split_at_checked(1) {
                Some((group, rest)) if group.parse::<u8>().is_ok() => template.extend(["${", group, "}", rest]),
                _ => return Self::Unknown,
            }
        }
        Self::Whole { pattern, template }
    }

    pub(crate) fn by(self, setting: impl Into<String>) -> Rewrite {
        Rewrite { change: self, setting: setting.into() }
    }

    /// The new path, if it can be told.
    pub(crate) fn apply(&self, path: &str) -> Option<String> {
        match self {
            Self::Prefix { prefixes, with } => {
                Some(match prefixes.iter().find_map(|prefix| path.strip_prefix(prefix.as_str())) {
                    None => path.to_owned(),
                    Some("") if !with.is_empty() => with.clone(),
                    Some(rest) => format!("{}/{}", with.trim_end_matches('/'), rest.trim_start_matches('/')),
                })
            }
            Self::Whole { pattern, template } => {
                let Some(groups) = Regex::new(pattern).ok()?.captures(path) else { return Some(path.to_owned()) };
                let mut rewritten = String::new();
                groups.expand(template, &mut rewritten);
                Some(rewritten)
            }
            Self::Matches { pattern, template } => Some(Regex::new(pattern).ok()?.replace_all(path, template).into()),
            Self::Unknown => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_replaced_prefix_leaves_one_slash() {
        for (prefix, with, path, expected) in [
            ("/argo", "", "/argo", "/"),
            ("/argo/", "/", "/argo/main.js", "/main.js"),
            ("/argo", "/cd/", "/argo/main.js", "/cd/main.js"),
            ("", "/cd", "/main.js", "/cd/main.js"),
            ("/argo", "", "/other", "/other"),
        ] {
            assert_eq!(Change::prefix(prefix, with).apply(path).unwrap(), expected);
        }
    }

    #[test]
    fn nginx_replaces_the_whole_path() {
        let rewrite = |pattern: &str, target| Change::nginx(pattern.to_owned(), target).apply("/argo/main.js");
        assert_eq!(rewrite("/argo(/|$)(.*)", "/$2x").unwrap(), "/main.jsx");
        assert_eq!(rewrite("/argo", "/").unwrap(), "/");
        assert_eq!(rewrite("/argo", "$request_uri"), None);
    }

    proptest! {
        #[test]
        fn an_nginx_target_is_its_text_with_the_groups_filled_in(target in r"([a1é{}/]|\$[12]){0,5}") {
            let rewritten = Change::nginx("/(x)/(y)".to_owned(), &target).apply("/x/y");
            prop_assert_eq!(rewritten, Some(target.replace("$1", "x").replace("$2", "y")));
        }

        #[test]
        fn a_fixed_path_is_taken_literally(fixed in r"/[a1é${}]{0,4}") {
            prop_assert_eq!(Change::fixed(&fixed).apply("/x"), Some(fixed));
        }
    }
}
