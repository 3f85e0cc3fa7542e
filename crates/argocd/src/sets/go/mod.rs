//! Go's `text/template`, as far as ApplicationSets commonly use it. Anything else is an error, never a guess.

mod functions;
mod parse;

use argo_model::json::{entries, items};
use argo_model::text::near_matches;
use serde_json::Value;

pub use self::functions::normalised;
use self::parse::{Keyword, Node, Pipeline, Term};
use super::outcome::Unrendered;

/// The reason for an error quotes no parameter.
pub(super) fn render(template: &str, parameters: &Value, is_strict: bool) -> Result<String, Unrendered> {
    let mut run = Run { is_strict, variables: vec![(String::new(), parameters.clone())], output: String::new() };
    run.nodes(&parse::parse(template)?, parameters)?;
    Ok(run.output)
}

/// A value as an action prints it.
pub(super) fn print(value: &Value) -> String {
    match value {
        Value::Null => "<no value>".to_owned(),
        Value::String(text) => text.clone(),
        Value::Array(all) => format!("[{}]", Vec::from_iter(all.iter().map(print)).join(" ")),
        Value::Object(fields) => {
            format!("map[{}]", Vec::from_iter(fields.iter().map(|(key, it)| format!("{key}:{}", print(it)))).join(" "))
        }
        other => other.to_string(),
    }
}

fn is_true(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Bool(is_true) => *is_true,
        Value::Number(number) => number.as_f64() != Some(0.0),
        Value::String(text) => !text.is_empty(),
        Value::Array(all) => !all.is_empty(),
        Value::Object(fields) => !fields.is_empty(),
    }
}

struct Run {
    is_strict: bool,
    /// The innermost last. `$` has the empty name.
    variables: Vec<(String, Value)>,
    output: String,
}

impl Run {
    fn nodes(&mut self, nodes: &[Node], dot: &Value) -> Result<(), Unrendered> {
        let scope = self.variables.len();
        for node in nodes {
            match node {
                Node::Text(text) => self.output.push_str(text),
                Node::Action(pipeline) => match (self.pipeline(pipeline, dot)?, pipeline.declared.as_slice()) {
                    (value, []) => self.output.push_str(&print(&value)),
                    (value, names) => self.declare(names, [value]),
                },
                Node::Block { keyword, pipeline, body, otherwise } => {
                    let (value, outer) = (self.pipeline(pipeline, dot)?, self.variables.len());
                    self.block(*keyword, &pipeline.declared, &value, body, dot)?;
                    if !is_true(&value) {
                        self.nodes(otherwise, dot)?;
                    }
                    self.variables.truncate(outer);
                }
            }
        }
        self.variables.truncate(scope);
        Ok(())
    }

    fn block(
        &mut self,
        keyword: Keyword,
        names: &[String],
        value: &Value,
        body: &[Node],
        dot: &Value,
    ) -> Result<(), Unrendered> {
        if keyword != Keyword::Range {
            self.declare(names, [value.clone()]);
            return if is_true(value) {
                self.nodes(body, if keyword == Keyword::With { value } else { dot })
            } else {
                Ok(())
            };
        }
        if is_true(value) && !value.is_array() && !value.is_object() {
            return Err(Unrendered::Unmodelled("a template ranges over a scalar".to_owned()));
        }
        let indexed = (0..).zip(items(value)).map(|(index, item): (u64, _)| (Value::from(index), item));
        for (key, item) in indexed.chain(entries(value).map(|(key, item)| (key.as_str().into(), item))) {
            self.declare(names, [item.clone(), key]);
            self.nodes(body, item)?;
        }
        Ok(())
    }

    /// The last name takes the first value.
    fn declare(&mut self, names: &[String], values: impl IntoIterator<Item = Value>) {
        self.variables.extend(names.iter().rev().cloned().zip(values));
    }

    fn pipeline(&self, pipeline: &Pipeline, dot: &Value) -> Result<Value, Unrendered> {
        let mut piped = None;
        for command in &pipeline.commands {
            piped = Some(match (command.as_slice(), piped) {
                ([Term::Function(name), arguments @ ..], piped) => {
                    let arguments = arguments.iter().map(|term| self.term(term, dot)).chain(piped.map(Ok));
                    functions::call(name, &arguments.collect::<Result<Vec<_>, _>>()?)?
                }
                ([only], None) => self.term(only, dot)?,
                _ => return Err(Unrendered::Unmodelled("a template calls what is no function".to_owned())),
            });
        }
        Ok(piped.unwrap_or_default())
    }

    fn term(&self, term: &Term, dot: &Value) -> Result<Value, Unrendered> {
        match term {
            Term::Literal(value) => Ok(value.clone()),
            Term::Function(name) => functions::call(name, &[]),
            Term::Group(pipeline) => self.pipeline(pipeline, dot),
            Term::Field { variable, keys } => {
                let named = |name| self.variables.iter().rfind(|(known, _)| known == name).map(|(_, value)| value);
                let start = variable
                    .as_ref()
                    .map_or(Some(dot), named)
                    .ok_or_else(|| Unrendered::Fails("a variable is not defined".to_owned()))?;
                let field = keys.iter().try_fold(start, |value, key| match value.get(key) {
                    None if self.is_strict || !(value.is_object() || value.is_null()) => {
                        let near = near_matches(key, entries(value).map(|(known, _)| known.as_str()));
                        let hint = near.first().map(|near| format!(", though there is {near}")).unwrap_or_default();
                        Err(Unrendered::Fails(format!("there is no key {key}{hint}")))
                    }
                    found => Ok(found.unwrap_or(&Value::Null)),
                });
                field.cloned()
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    fn rendered(template: &str) -> Result<String, Unrendered> {
        let parameters =
            json!({"name": "Web_1", "on": true, "path": {"segments": ["apps", "web"]}, "tags": {"a": 1, "b": 2}});
        render(template, &parameters, false)
    }

    #[test]
    fn common_templates_render_as_in_go() {
        for (template, text) in [
            ("{{ .name | normalize }}-{{index .path.segments 1}}", "web-1-web"),
            ("a {{- .missing.deeper -}} b{{/* note */}}", "a<no value>b"),
            (r#"{{ if eq .name "x" "Web_1" }}y{{ else }}n{{ end }}"#, "y"),
            ("{{ if not .on }}1{{ else if .missing }}2{{ else }}3{{ end }}", "3"),
            ("{{ range $key, $value := .tags }}{{ $key }}={{ . }}{{ $.on }};{{ end }}", "a=1true;b=2true;"),
            (r#"{{ $short := trunc 3 (lower .name) }}{{ printf "%s-%v" $short .tags.a }}"#, "web-1"),
            (r#"{{ with .path }}{{ join "/" .segments | replace "/" "}}" }}{{ end }}"#, "apps}}web"),
            (r#"{{ .missing | default "main" | quote }}{{ dig "tags" "c" "none" . }}"#, r#""main"none"#),
        ] {
            assert_eq!(rendered(template).ok().as_deref(), Some(text), "{template}");
        }
    }

    #[test]
    fn what_is_not_modelled_is_an_error() {
        for template in ["{{ htpasswd .name .name }}", "{{ if .on }}", "{{ $a = 1 }}", "{{ define \"a\" }}{{ end }}"] {
            assert!(matches!(rendered(template), Err(Unrendered::Unmodelled(_))), "{template}");
        }
    }

    #[test]
    fn what_go_refuses_is_told_from_that() {
        for template in [
            "{{ name }}",
            "{{path.basename}}",
            "{{path[0]}}",
            "{{ if false }}{{ region }}{{ end }}",
            "{{ .name.x }}",
            "{{ .missing | lower }}",
        ] {
            assert!(matches!(rendered(template), Err(Unrendered::Fails(_))), "{template}");
        }
        let strict = render("{{ .tier }}", &json!({"teir": "a"}), true);
        assert_eq!(strict, Err(Unrendered::Fails("there is no key tier, though there is teir".to_owned())));
    }

    proptest! {
            #[test]
            fn text_around_an_action_is_kept(before in "[a }é\n]{0,6}", after in "[a }é\n]{0,6}") {
                prop_assert_eq!(rendered(&format!("{before}{{{{ .on }}}}{after}")), Ok(format!("{before}true{after}")));
            }

            #[test]
            fn noise_renders_or_is_refused_without_quoting_a_parameter(
                template in "(\\{\\{|\\}\\}|[ ()|\"`$.é-]|\\.name|if|else|end|range|:=|lower|1){0,12}",
            ) {
                let reason = format!("{:?}", rendered(&template).err());
    prop_assert!(!reason.contains("Web_1"));
            }
        }
}
