//! The rows of parameters that each kind of generator yields.

use std::cell::RefCell;
use std::collections::BTreeMap;

use argo_model::json::{entries, items, meta_of, put, text};
use argo_model::{LabelSelector, decode, kinds, names, redact};
use argo_snapshot::Snapshot;
use serde_json::{Value, json};

use super::go::normalised;
use super::outcome::{Empty, Fault, Missed, Stop, unevaluated};
use super::template::{Dialect, flatten};
use super::{ChangedClusters, near};
use crate::json::{overlay, secret_field};
use crate::versions::Behaviour;
use crate::{Clusters, Install};

/// The parameters of one app.
pub(super) struct Row {
    /// Where they come from, in words that hold no secret.
    pub(super) input: String,
    pub(super) parameters: Value,
}

pub(super) type Rows = Result<Vec<Row>, Stop>;

pub(super) struct Generators<'g, 'a> {
    pub(super) snapshot: Snapshot<'a>,
    pub(super) install: &'g Install<'a>,
    pub(super) spec: &'g Value,
    pub(super) dialect: Dialect,
    pub(super) changed_clusters: &'g ChangedClusters,
    pub(super) empty: RefCell<Vec<Empty>>,
    pub(super) missed: RefCell<Vec<Missed>>,
    pub(super) excluded: RefCell<Vec<Missed>>,
}

/// A generator's kind, such as `git`, and its settings.
pub(super) fn kind_of(generator: &Value) -> (&str, &Value) {
    let found = entries(generator).find(|(kind, settings)| *kind != "selector" && settings.is_object());
    found.map_or(("", &Value::Null), |(kind, settings)| (kind, settings))
}

impl Generators<'_, '_> {
    /// `depth` is how many generators enclose this one.
    pub(super) fn rows(&self, generator: &Value, depth: usize) -> Rows {
        let (kind, settings) = kind_of(generator);
        let all = match kind {
            "list" => self.list(settings)?,
            "clusters" => self.with_values(self.clusters(settings)?, kind, settings)?,
            "git" => self.with_values(self.git(settings)?, kind, settings)?,
            "matrix" => self.matrix(settings, depth + 1)?,
            "merge" => self.merge(settings, depth + 1)?,
            "scmProvider" | "pullRequest" | "plugin" | "clusterDecisionResource" => {
                return Err(unevaluated(format_args!("it has a {kind} generator")).into());
            }
            // The controller only logs a generator that has no kind.
            "" if depth == 0 => Vec::new(),
            _ => return Err(Stop::generator(kind, "there is no such kind of generator")),
        };
        let selects = depth < 2
            || self.spec["applyNestedSelectors"] == true
            || self.install.release().may_have(Behaviour::NestedSelectors);
        let selector = selector(kind, if selects { &generator["selector"] } else { &Value::Null })?;
        let (rows, passed): (Vec<_>, Vec<_>) =
            all.into_iter().partition(|row| selector.is_empty() || selector.matches(&flatten(&row.parameters)));
        if rows.is_empty() && !passed.is_empty() {
            let passed: Vec<_> = passed.into_iter().map(|row| (row.input, flatten(&row.parameters))).collect();
            self.note_empty(format!("The selector on the {kind} generator"), near::label(&selector, &passed, false));
        }
        Ok(rows)
    }

    pub(super) fn note_empty(&self, generator: String, near: Option<String>) {
        let mut empty = self.empty.borrow_mut();
        if empty.iter().all(|known| known.generator != generator) {
            empty.push(Empty { generator, near });
        }
    }

    fn list(&self, settings: &Value) -> Rows {
        let computed = Some(text(&settings["elementsYaml"]))
            .filter(|yaml| !yaml.is_empty())
            .map(argo_files::parse_value)
            .transpose();
        let computed =
            computed.map_err(|_| Stop::generator("list", "its elementsYaml does not parse"))?.unwrap_or_default();
        let mut rows = Vec::new();
        for (number, element) in (1..).zip(items(&settings["elements"])) {
            let input = self.element(number, element);
            let mut fields = entries(element).filter(|(key, _)| *key != "values").chain(entries(&element["values"]));
            if let Some((key, _)) = fields.find(|(_, value)| self.dialect == Dialect::Flat && !value.is_string()) {
                return Err(Stop::generator(
                    "list",
                    format_args!("{key} in {input} is no string, which only goTemplate allows"),
                ));
            }
            rows.push(Row { input, parameters: self.dialect.shape(element.clone()) });
        }
        let first = rows.len() + 1;
        rows.extend(
            (first..)
                .zip(items(&computed))
                .map(|(number, it)| Row { input: self.element(number, it), parameters: it.clone() }),
        );
        if rows.is_empty() {
            self.note_empty("The list generator".to_owned(), None);
        }
        Ok(rows)
    }

    /// An element is known by what it lends to the app's name.
    fn element(&self, number: usize, element: &Value) -> String {
        let name = text(&self.spec["template"]["metadata"]["name"]);
        let is_in_name = |key: &str| name.split(|c: char| !c.is_alphanumeric() && c != '_').any(|word| word == key);
        let naming =
            entries(element).filter(|(key, _)| (is_in_name(key) || *key == "name") && !redact::is_secret_name(key));
        let naming: Vec<_> =
            naming.filter_map(|(key, value)| Some(format!("{key}: {}", redact::urls(value.as_str()?)))).collect();
        if naming.is_empty() {
            format!("element {number}")
        } else {
            format!("element {number} ({})", naming.join(", "))
        }
    }

    fn clusters(&self, settings: &Value) -> Rows {
        let (selector, home) = (selector("clusters", &settings["selector"])?, &self.install.home);
        let all = Clusters::of(self.snapshot, home)?.all();
        let kept = all.iter().filter(|cluster| !self.changed_clusters.contains_key(&cluster.metadata.name));
        // A view has no values of a Secret's annotations.
        let chosen = kept.filter(|cluster| selector.matches(&cluster.metadata.labels));
        let secrets: Vec<_> = chosen.map(|it| self.snapshot.whole(&kinds::SECRET, home, &it.metadata.name)).collect();
        let mut rows: Vec<Value> =
            secrets.into_iter().collect::<Result<Vec<_>, _>>()?.into_iter().flatten().map(cluster).collect();
        let changed = self.changed_clusters.values().flatten();
        rows.extend(changed.filter(|secret| selector.matches(&meta_of(secret).labels)).map(cluster));
        if selector.is_empty() && rows.iter().all(|row| row["server"] != names::IN_CLUSTER_SERVER) {
            rows.push(cluster(
                &json!({"stringData": {"name": names::IN_CLUSTER_NAME, "server": names::IN_CLUSTER_SERVER}}),
            ));
        }
        if rows.is_empty() {
            let labelled: Vec<_> =
                all.iter().map(|it| (format!("the cluster {}", it.name), it.metadata.labels.clone())).collect();
            let only_own = all.is_empty().then(|| {
                "Only in-cluster exists, and without a Secret it has no labels, so any selector leaves it out."
                    .to_owned()
            });
            let wanted = argo_model::text::list(selector.wanted().map(|(key, _)| key), 4);
            self.note_empty(
                format!("The clusters generator, selecting by {wanted},"),
                near::label(&selector, &labelled, true).or(only_own),
            );
        }
        if settings["flatList"] == true {
            return Ok(vec![Row { input: "the list of clusters".to_owned(), parameters: json!({"clusters": rows}) }]);
        }
        Ok(rows
            .into_iter()
            .map(|row| Row {
                input: format!("the cluster {}", text(&row["name"])),
                parameters: self.dialect.shape(row),
            })
            .collect())
    }

    fn with_values(&self, mut rows: Vec<Row>, kind: &str, settings: &Value) -> Rows {
        if settings["flatList"] == true && settings["values"].is_object() {
            return Err(unevaluated("its flat list of clusters has values").into());
        }
        for Row { input, parameters } in &mut rows {
            let values = self
                .dialect
                .render_all(&settings["values"], parameters)
                .map_err(|it| it.stop(|reason| failure(kind, "values", input, &reason)))?;
            for (key, value) in entries(&values) {
                match self.dialect {
                    Dialect::Flat => put(parameters, &[&format!("values.{key}")], value.clone()),
                    Dialect::Go { .. } => put(parameters, &["values", key], value.clone()),
                }
            }
        }
        Ok(rows)
    }

    fn matrix(&self, settings: &Value, depth: usize) -> Rows {
        let Some([first, second]) = settings["generators"].as_array().map(Vec::as_slice) else {
            return Err(Stop::generator("matrix", "it needs exactly two generators"));
        };
        let outer = self.rows(first, depth)?;
        let noted = self.empty.borrow().len();
        let inner: Vec<_> = outer.iter().map(|row| self.rows(&self.interpolated(second, row)?, depth)).collect();
        let mut rows = Vec::new();
        for (row, inner) in outer.iter().zip(inner) {
            for Row { input, mut parameters } in inner? {
                let input = format!("{} with {input}", row.input);
                let mut clashes = entries(&row.parameters)
                    .filter(|(key, own)| parameters.get(key).is_some_and(|other| other != *own));
                if let Some((key, _)) = clashes.next().filter(|_| self.dialect == Dialect::Flat) {
                    return Err(Stop::generator(
                        "matrix",
                        format_args!("both sides give {key}, with different values, for {input}"),
                    ));
                }
                overlay(&mut parameters, &row.parameters);
                rows.push(Row { input, parameters });
            }
        }
        // Some rows of the first are often meant to pair with nothing.
        if !rows.is_empty() {
            self.empty.borrow_mut().truncate(noted);
        }
        Ok(rows)
    }

    /// The second generator of a matrix, given a row of the first. Its `values` may also wait for its own parameters.
    fn interpolated(&self, generator: &Value, row: &Row) -> Result<Value, Stop> {
        let (kind, settings) = kind_of(generator);
        let render = |part: &Value| self.dialect.render_all(part, &row.parameters);
        let (mut bare, has_values) = (generator.clone(), kind != "list" && settings["values"].is_object());
        if has_values {
            put(&mut bare, &[kind, "values"], Value::Null);
        }
        let mut rendered =
            render(&bare).map_err(|it| it.stop(|reason| failure("matrix", "second generator", &row.input, &reason)))?;
        for (key, value) in entries(&settings["values"]).filter(|_| has_values) {
            let filled = render(value).ok().filter(|it| !text(it).contains("<no value>"));
            put(
                &mut rendered,
                &[kind, "values", key],
                filled
                    .ok_or_else(|| unevaluated("the values of a matrix's second generator use its own parameters"))?,
            );
        }
        Ok(rendered)
    }

    fn merge(&self, settings: &Value, depth: usize) -> Rows {
        let keys: Vec<&str> = items(&settings["mergeKeys"]).map(text).collect();
        if keys.is_empty() || items(&settings["generators"]).count() < 2 {
            return Err(Stop::generator("merge", "it needs mergeKeys, and at least two generators"));
        }
        let mut noted = None;
        let parts = items(&settings["generators"]).map(|part| {
            let rows = self.rows(part, depth);
            noted.get_or_insert(self.empty.borrow().len());
            rows
        });
        let mut merged = BTreeMap::<String, Row>::new();
        for (position, part) in Vec::from_iter(parts).into_iter().enumerate() {
            let mut seen = BTreeMap::new();
            for row in part? {
                let key = Value::from_iter(keys.iter().map(|key| row.parameters[key].clone())).to_string();
                if let Some(earlier) = seen.insert(key.clone(), row.input.clone()) {
                    return Err(Stop::generator(
                        "merge",
                        format_args!("{earlier} and {} agree in {}", row.input, keys.join(", ")),
                    ));
                } else if position == 0 {
                    merged.insert(key, row);
                } else if let Some(base) = merged.get_mut(&key) {
                    json_patch::merge(&mut base.parameters, &row.parameters);
                }
            }
        }
        // A later generator only amends, and often has nothing to amend.
        self.empty.borrow_mut().truncate(noted.unwrap_or_default());
        Ok(merged.into_values().collect())
    }
}

fn failure(kind: &str, part: &str, input: &str, reason: &str) -> Fault {
    Fault::Generator { kind: kind.to_owned(), reason: format!("its {part} cannot be rendered for {input}: {reason}") }
}

fn selector(kind: &str, written: &Value) -> Result<LabelSelector, Stop> {
    let parsed = if written.is_null() { Ok(LabelSelector::default()) } else { decode(&written.to_string()) };
    parsed.map_err(|reason| Stop::generator(kind, format_args!("its selector is malformed: {reason}")))
}

fn cluster(secret: &Value) -> Value {
    let field = |key| secret_field(secret, key);
    let maps = ["labels", "annotations"].map(|map| (map, secret["metadata"][map].clone()));
    json!({
        "name": field("name"),
        "nameNormalized": normalised(&field("name")),
        "server": field("server"),
        "project": field("project"),
        "metadata": Value::from_iter(maps.into_iter().filter(|(_, map)| map.is_object())),
    })
}
