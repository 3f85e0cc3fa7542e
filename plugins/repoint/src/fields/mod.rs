//! Which fields of an Application or an ApplicationSet are revisions, repositories and projects.
//!
//! This works on JSON, so that a live object and a half-templated file go through the same code.

mod shift;
mod values;

use argo_model::application::Source;
use argo_model::diff::{Path, Step};
use argo_model::{Application, ObjectRef, kinds, redact};
use argocd::source::revision::{or_head, short_name};
use serde::{Deserialize, Serialize};
use serde_json::Value;
pub(crate) use shift::{Aspect, Shift};
pub(crate) use values::{PassedDown, passed_down, splices_in_values};

/// The kinds that hold revisions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Holder {
    Application,
    Set,
}

impl Holder {
    pub(crate) fn of(object: &ObjectRef) -> Option<Self> {
        let is_set = object.is(&kinds::APPLICATION_SET).then_some(Self::Set);
        object.is(&kinds::APPLICATION).then_some(Self::Application).or(is_set)
    }

    /// The project that a `spec` names, or that its template does.
    pub(crate) fn project(self, spec: &Value) -> &str {
        let pointer = if self == Self::Application { "/project" } else { "/template/spec/project" };
        spec.pointer(pointer).and_then(Value::as_str).unwrap_or_default()
    }
}

/// What a revision is looked up in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Store {
    Git,
    /// A Helm repository or an OCI registry. Moving a Git branch leaves these alone.
    Registry,
}

/// One field, with the rest of the source that it is in.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Field {
    pub(crate) path: Path,
    #[serde(default)]
    pub(crate) aspect: Aspect,
    pub(crate) store: Store,
    /// Without credentials.
    pub(crate) repo: String,
    /// As written, and empty if the field is absent.
    pub(crate) revision: String,
    /// The source's `path`. A generator has none.
    pub(crate) folder: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(crate) tag_prefix: String,
    /// Set only in a field that is the project.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(crate) project: String,
}

impl Field {
    /// What the field itself holds.
    pub(crate) fn written(&self) -> &str {
        match self.aspect {
            Aspect::Repository => &self.repo,
            Aspect::Revision => &self.revision,
            Aspect::Project => &self.project,
        }
    }

    /// The same, with Argo CD's default for an empty one.
    pub(crate) fn meant(&self) -> &str {
        match (self.aspect, self.written()) {
            (Aspect::Revision, revision) => or_head(revision),
            (Aspect::Project, "") => "default",
            (_, value) => value,
        }
    }

    /// Whether two fields are in one source or generator.
    pub(crate) fn is_beside(&self, other: &Self) -> bool {
        let holder = |field: &Self| field.path.json_pointer().rsplit_once('/').map(|(holder, _)| holder.to_owned());
        holder(self) == holder(other)
    }

    /// Whether it is a Git generator's own, rather than a template's.
    pub(crate) fn is_of_generator(&self) -> bool {
        ["/git/revision", "/git/repoURL"].iter().any(|ending| self.path.json_pointer().ends_with(ending))
    }

    /// As a source with no options.
    pub(crate) fn source(&self) -> Source {
        Source {
            repo_url: self.repo.clone(),
            path: self.folder.clone(),
            target_revision: self.revision.clone(),
            tag_prefix: self.tag_prefix.clone(),
            ..Source::default()
        }
    }

    /// Whether this is a Git revision that is spelt so, where empty is a spelling of `HEAD`.
    pub(crate) fn is_on(&self, revision: &str) -> bool {
        self.store == Store::Git && or_head(&self.revision) == revision
    }

    /// Whether one of the two is the other's full ref name, such as `refs/heads/main` and `main`.
    pub(crate) fn is_respelling_of(&self, revision: &str) -> bool {
        self.store == Store::Git && self.revision != revision && short_name(&self.revision) == short_name(revision)
    }

    /// Whether the repository and the revision are known without rendering a template.
    pub(crate) fn is_literal(&self) -> bool {
        !self.repo.is_empty() && !is_expression(&self.repo) && !is_expression(&self.revision)
    }
}

pub(crate) fn is_expression(text: &str) -> bool {
    text.contains("{{") || text.contains("${")
}

/// The revision fields that count, given an object's `spec`. An Application has one for each source, in order.
pub(crate) fn revisions(holder: Holder, spec: &Value) -> Vec<Field> {
    let spec = Place::spec(spec);
    if holder == Holder::Application {
        return spec.sources().iter().map(|source| source.field("targetRevision")).collect();
    }
    let mut fields: Vec<Field> = spec.template_sources().iter().map(|source| source.field("targetRevision")).collect();
    let main = fields.first().cloned();
    for (name, generator) in spec.generators() {
        if name == "git" {
            fields.push(generator.field("revision"));
        }
        // A generator's template is laid over the main one, which supplies whatever it leaves empty.
        let overrides = generator.template_sources().into_iter().map(|source| source.field("targetRevision"));
        fields.extend(overrides.filter(|field| !field.revision.is_empty()).map(|field| match &main {
            Some(main) if field.repo.is_empty() => Field { repo: main.repo.clone(), store: main.store, ..field },
            _ => field,
        }));
    }
    fields
}

pub(crate) fn of_application(application: &Application) -> Vec<Field> {
    revisions(Holder::Application, &serde_json::to_value(&application.spec).unwrap_or_default())
}

/// Every field that a move could change: the revisions, and then the repositories and the projects.
pub(crate) fn all(holder: Holder, spec: &Value) -> Vec<Field> {
    let mut fields = revisions(holder, spec);
    let (spec, main) = (Place::spec(spec), fields.first().map(|main| main.revision.clone()).unwrap_or_default());
    let generators = spec.generators();
    let templates =
        std::iter::once(&spec).chain(generators.iter().map(|(_, it)| it)).map(|it| it.get("template").get("spec"));
    let specs: Vec<Place<'_>> = if holder == Holder::Set { templates.collect() } else { vec![Place::spec(spec.value)] };
    let repository = |place: &Place<'_>, key| Field {
        aspect: Aspect::Repository,
        path: place.path.key("repoURL"),
        ..place.field(key)
    };

    for (position, spec) in specs.iter().enumerate() {
        for mut field in spec.sources().iter().map(|source| repository(source, "targetRevision")) {
            if position > 0 && field.revision.is_empty() {
                field.revision.clone_from(&main);
            }
            fields.extend((!field.repo.is_empty()).then_some(field));
        }
        let project = spec.text("project").to_owned();
        if spec.value.is_object() && (position == 0 || !project.is_empty()) {
            fields.push(Field { aspect: Aspect::Project, project, revision: String::new(), ..spec.field("project") });
        }
    }
    fields.extend(generators.iter().filter(|(name, _)| *name == "git").map(|(_, git)| repository(git, "revision")));
    fields
}

pub(crate) fn all_of_application(application: &Application) -> Vec<Field> {
    all(Holder::Application, &serde_json::to_value(&application.spec).unwrap_or_default())
}

/// A part of an object, and where it is.
#[derive(Clone)]
pub(crate) struct Place<'a> {
    pub(crate) path: Path,
    pub(crate) value: &'a Value,
}

impl<'a> Place<'a> {
    pub(crate) fn spec(value: &'a Value) -> Self {
        Self { path: Path::of_keys(&["spec"]), value }
    }

    pub(crate) fn get(&self, key: &str) -> Self {
        Self { path: self.path.key(key), value: self.value.get(key).unwrap_or(&Value::Null) }
    }

    pub(crate) fn text(&self, key: &str) -> &'a str {
        self.value.get(key).and_then(Value::as_str).unwrap_or_default()
    }

    pub(crate) fn items(&self) -> Vec<Self> {
        let items = self.value.as_array().into_iter().flatten().enumerate();
        items.map(|(index, value)| Self { path: self.path.join(Step::Index(index)), value }).collect()
    }

    fn entries(&self) -> Vec<(&'a str, Self)> {
        self.value.as_object().into_iter().flatten().map(|(key, _)| (key.as_str(), self.get(key))).collect()
    }

    /// Of an Application's spec: the hydrator's dry source, else `sources`, else `source`.
    fn sources(&self) -> Vec<Self> {
        let (dry, several) = (self.get("sourceHydrator").get("drySource"), self.get("sources").items());
        let sources = match (dry.value.is_object(), several.is_empty()) {
            (true, _) => vec![dry],
            (false, false) => several,
            (false, true) => vec![self.get("source")],
        };
        sources.into_iter().filter(|source| source.value.is_object()).collect()
    }

    pub(crate) fn template_sources(&self) -> Vec<Self> {
        self.get("template").get("spec").sources()
    }

    /// Every generator with its type, such as `git`, including those inside `matrix` and `merge`.
    pub(crate) fn generators(&self) -> Vec<(&'a str, Self)> {
        let entries = self.get("generators").items().into_iter().flat_map(|generator| generator.entries());
        let own = entries.filter(|(name, settings)| *name != "selector" && settings.value.is_object());
        own.flat_map(|(name, settings)| {
            let nested = settings.generators();
            std::iter::once((name, settings)).chain(nested)
        })
        .collect()
    }

    fn field(&self, key: &str) -> Field {
        let repo = redact::url(self.text("repoURL"));
        let is_registry = !self.text("chart").is_empty() || repo.starts_with("oci://");
        Field {
            path: self.path.key(key),
            aspect: Aspect::Revision,
            project: String::new(),
            store: if is_registry { Store::Registry } else { Store::Git },
            repo,
            revision: self.text(key).to_owned(),
            folder: self.text("path").to_owned(),
            tag_prefix: self.text("tagPrefix").to_owned(),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn on_old(holder: Holder, spec: &Value) -> Vec<String> {
        revisions(holder, spec).iter().filter(|field| field.is_on("old")).map(|field| field.path.to_string()).collect()
    }

    #[test]
    fn the_hydrator_outranks_sources_which_outrank_source() {
        let old = json!({"repoURL": "https://git.example/a", "targetRevision": "old"});
        let mut spec = json!({"source": old});
        assert_eq!(on_old(Holder::Application, &spec), ["spec.source.targetRevision"]);
        spec["sources"] =
            json!([{"chart": "c", "targetRevision": "old"}, old, {"repoURL": "oci://r", "targetRevision": "old"}]);
        assert_eq!(on_old(Holder::Application, &spec), ["spec.sources[1].targetRevision"]);
        spec["sourceHydrator"] = json!({"drySource": old, "syncSource": {"targetBranch": "old"}});
        assert_eq!(on_old(Holder::Application, &spec), ["spec.sourceHydrator.drySource.targetRevision"]);
    }

    #[test]
    fn a_set_has_revisions_in_its_template_and_in_nested_generators() {
        let template = json!({"spec": {"source": {"targetRevision": "old"}}});
        let merge = json!({"merge": {"generators": [{"git": {"revision": "old"}}]}});
        let spec = json!({"template": template, "generators": [
            {"list": {"elements": [{"revision": "old"}], "template": template}},
            {"matrix": {"generators": [{"clusters": {}}, merge]}},
        ]});
        assert_eq!(
            on_old(Holder::Set, &spec),
            [
                "spec.template.spec.source.targetRevision",
                "spec.generators[0].list.template.spec.source.targetRevision",
                "spec.generators[1].matrix.generators[1].merge.generators[0].git.revision",
            ]
        );
    }
}
