//! The two template dialects of an ApplicationSet.

use std::collections::BTreeMap;

use argo_model::json::{entries, items};
use serde_json::{Map, Value};

use super::go;
use super::outcome::Unrendered;

/// How a set's templates are written, which also decides the shape of its parameters.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Dialect {
    /// `{{path.basename}}`, over a flat map of strings.
    Flat,
    /// Go's `{{.path.basename}}`, over nested values. If it is strict, a missing key is an error.
    Go { is_strict: bool },
}

impl Dialect {
    pub(super) fn of(spec: &Value) -> Self {
        let is_strict = items(&spec["goTemplateOptions"]).any(|option| option == "missingkey=error");
        if spec["goTemplate"] == true { Self::Go { is_strict } } else { Self::Flat }
    }

    pub(super) fn render(self, template: &str, parameters: &Value) -> Result<String, Unrendered> {
        match self {
            _ if !template.contains("{{") => Ok(template.to_owned()),
            Self::Flat => Ok(substitute(template, parameters)),
            Self::Go { is_strict } => go::render(template, parameters, is_strict),
        }
    }

    /// Renders each string and each key alone.
    pub(super) fn render_all(self, template: &Value, parameters: &Value) -> Result<Value, Unrendered> {
        Ok(match template {
            Value::String(text) => self.render(text, parameters)?.into(),
            Value::Array(all) => all.iter().map(|item| self.render_all(item, parameters)).collect::<Result<_, _>>()?,
            Value::Object(fields) => {
                let field = |(key, value): (&String, _)| {
                    Ok((self.render(key, parameters)?, self.render_all(value, parameters)?))
                };
                fields.iter().map(field).collect::<Result<Map<_, _>, Unrendered>>()?.into()
            }
            other => other.clone(),
        })
    }

    /// Nested parameters in this dialect's shape.
    pub(super) fn shape(self, nested: Value) -> Value {
        if self == Self::Flat { Value::from_iter(flatten(&nested)) } else { nested }
    }
}

/// A tag that names no parameter stays as it is written.
fn substitute(template: &str, parameters: &Value) -> String {
    let (mut rendered, mut rest) = (String::new(), template);
    while let Some((before, (tag, after))) =
        rest.split_once("{{").and_then(|(before, opened)| Some((before, opened.split_once("}}")?)))
    {
        rendered.push_str(before);
        rendered.push_str(parameters[tag.trim()].as_str().unwrap_or(&format!("{{{{{tag}}}}}")));
        rest = after;
    }
    rendered + rest
}

/// Every scalar as text, by its dotted path.
pub(super) fn flatten(value: &Value) -> BTreeMap<String, String> {
    let indexed = (0..).zip(items(value)).map(|(index, item): (usize, _)| (index.to_string(), item));
    let mut flat = BTreeMap::new();
    for (key, inner) in entries(value).map(|(key, inner)| (key.clone(), inner)).chain(indexed) {
        match inner {
            Value::Object(_) | Value::Array(_) => {
                flat.extend(flatten(inner).into_iter().map(|(below, text)| (format!("{key}.{below}"), text)));
            }
            Value::Null => drop(flat.insert(key, "<nil>".to_owned())),
            scalar => drop(flat.insert(key, go::print(scalar))),
        }
    }
    flat
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    #[test]
    fn a_flat_template_leaves_what_it_does_not_know() {
        let parameters = Dialect::Flat.shape(json!({"team": {"name": "shop", "zones": ["a"], "size": 3}}));
        let rendered = Dialect::Flat.render("{{ team.name }}-{{team.zones.0}}-{{team.size}}-{{.team}}", &parameters);
        assert_eq!(rendered.unwrap(), "shop-a-3-{{.team}}");
    }

    proptest! {
        #[test]
        fn with_no_parameters_a_flat_template_is_its_own_text(template in "([a.é -]|\\{\\{|\\}\\}){0,10}") {
            prop_assert_eq!(Dialect::Flat.render(&template, &json!({})), Ok(template));
        }
    }
}
