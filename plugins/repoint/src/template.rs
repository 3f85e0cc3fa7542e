//! Just enough of an ApplicationSet's templating to tell which generated item an Application came from.

use std::collections::BTreeMap;

use argo_model::pattern::glob_matches;
use serde_json::Value;

/// The parameters of one generated item, by the flat names that templates use: `path.basename`, `path[1]`.
pub(crate) type Parameters = BTreeMap<String, String>;

/// A template with some of its expressions filled in.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Rendered {
    /// A glob in which each expression that could not be filled in matches anything.
    glob: String,
    /// Whether any expression was filled in, so that the text says something about the item.
    pub(crate) is_specific: bool,
    is_complete: bool,
}

impl Rendered {
    pub(crate) fn new(template: &str, parameters: &Parameters) -> Self {
        let has_logic = expressions(template).any(|expression| expression == "end");
        let mut rendered = Self { glob: String::new(), is_specific: false, is_complete: !has_logic };
        if has_logic {
            rendered.glob.push('*');
            return rendered;
        }
        let mut rest = template;
        while let Some((before, (expression, after))) =
            rest.split_once("{{").and_then(|(before, opened)| Some((before, opened.split_once("}}")?)))
        {
            rendered.push_literal(before);
            match key(expression).and_then(|key| parameters.get(&key)) {
                Some(value) => {
                    rendered.push_literal(value);
                    rendered.is_specific = true;
                }
                None => {
                    rendered.glob.push('*');
                    rendered.is_complete = false;
                }
            }
            rest = after;
        }
        rendered.push_literal(rest);
        rendered
    }

    pub(crate) fn matches(&self, text: &str) -> bool {
        glob_matches(&self.glob, text)
    }

    /// The one text that matches, if every expression was filled in.
    pub(crate) fn exact(&self) -> Option<&str> {
        (self.is_complete && !self.glob.contains('\\')).then_some(&self.glob)
    }

    fn push_literal(&mut self, text: &str) {
        for c in text.chars() {
            self.glob.extend("*?[]{}\\".contains(c).then_some('\\').into_iter().chain([c]));
        }
    }
}

/// The parameters that a template uses as they are.
pub(crate) fn keys(template: &str) -> impl Iterator<Item = String> {
    expressions(template).filter_map(key)
}

/// Those of `keys` that an element or a file's contents give a value to.
pub(crate) fn parameters(item: &Value, keys: &[String]) -> Parameters {
    let value = |key: &String| match item.get(key).or_else(|| key.split('.').try_fold(item, Value::get))? {
        Value::String(text) => Some(text.clone()),
        value @ (Value::Number(_) | Value::Bool(_)) => Some(value.to_string()),
        _ => None,
    };
    keys.iter().filter_map(|key| Some((key.clone(), value(key)?))).collect()
}

fn expressions(template: &str) -> impl Iterator<Item = &str> {
    template.split("{{").skip(1).filter_map(|opened| Some(opened.split_once("}}")?.0.trim_matches([' ', '-'])))
}

/// The parameter that an expression stands for, in either template language. `None` if it calls a function.
fn key(expression: &str) -> Option<String> {
    match expression.trim_matches([' ', '-']).split_whitespace().collect::<Vec<_>>().as_slice() {
        ["index", list, position] => {
            Some(format!("{}[{position}]", list.strip_prefix('.')?.strip_suffix(".segments")?))
        }
        [name] => {
            let name = name.trim_start_matches('.');
            Some(name.strip_suffix("path.path").map_or_else(|| name.to_owned(), |prefix| format!("{prefix}path")))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn render(template: &str) -> Rendered {
        let known = [("path", "apps/web"), ("path.basename", "web"), ("path[0]", "apps")];
        Rendered::new(template, &known.map(|(key, value)| (key.to_owned(), value.to_owned())).into())
    }

    #[test]
    fn both_template_languages_are_read() {
        for template in ["{{path[0]}}-{{ path.basename }}", "{{index .path.segments 0}}-{{- .path.basename -}}"] {
            let rendered = render(template);
            assert!(rendered.is_complete && rendered.matches("apps-web") && !rendered.matches("apps-db"), "{template}");
        }
        assert!(render("{{.path.path}}").matches("apps/web"));
    }

    #[test]
    fn what_is_not_known_matches_anything() {
        let rendered = render("{{cluster}}-{{path.basename}}");
        assert!(rendered.is_specific && !rendered.is_complete && rendered.matches("prod-web"));
        for template in ["{{ .path.basename | upper }}", "{{ if .a }}a{{ end }}{{ .path.basename }}"] {
            assert!(!render(template).is_specific && render(template).matches("WEB"), "{template}");
        }
    }

    proptest! {
        #[test]
        fn a_filled_template_matches_its_own_text_and_no_longer_one(before in "[a*?\\[\\]},\\\\é]{0,5}", value in "[a*?{}\\[\\]é]{0,5}") {
            let parameters = Parameters::from([("name".to_owned(), value.clone())]);
            let (rendered, text) = (Rendered::new(&(before.clone() + "{{ .name }}"), &parameters), before + &value);
            prop_assert!(rendered.matches(&text) && !rendered.matches(&(text.clone() + "a")));
            prop_assert!(rendered.exact().is_none_or(|exact| exact == text));
        }

        #[test]
        fn with_no_parameters_any_template_matches_its_own_text(template in "([a.*é -]|\\{\\{|\\}\\}|end|index){0,10}") {
            let rendered = Rendered::new(&template, &Parameters::new());
            prop_assert!(!rendered.is_specific && rendered.matches(&template));
        }
    }
}
