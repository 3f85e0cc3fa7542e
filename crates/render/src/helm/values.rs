//! The values of a Helm source: files, those that other sources lend, inline values and parameters.

use std::collections::BTreeMap;
use std::sync::Arc;

use argo_git::{Commit, clean_path};
use argo_model::json::{items, text};
use argo_model::pattern::path_glob_matches;
use serde_json::Value;

use super::Template;
use crate::Failure;
use crate::gatherer::{Gatherer, Mount};
use crate::recipe::{Blob, Ingredient};

/// A source that lends its files to the others as `$NAME/`.
pub struct Lender {
    /// Its `ref`.
    pub name: String,
    /// Its repository at its revision.
    pub files: Result<Arc<Commit>, Failure>,
}

/// A chart's files, and its folder among them. `None` if it could not be had.
type Chart<'c> = Option<(&'c Mount, &'c str)>;

enum Values {
    Url(String),
    File(Blob),
    /// A file that a glob matches.
    Match(Blob),
}

impl Values {
    fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::File(one) | Self::Match(one), Self::File(other) | Self::Match(other)) => {
                one.path == other.path && one.id == other.id
            }
            _ => false,
        }
    }
}

impl Gatherer<'_> {
    pub(super) async fn add_values(
        &mut self,
        chart: Chart<'_>,
        options: &Value,
        lenders: &[Lender],
        template: &mut Template,
    ) {
        let (mut all, may_lack) = (Vec::new(), options["ignoreMissingValueFiles"] == true);
        for written in items(&options["valueFiles"]).map(text) {
            all.extend(self.find_values(chart, written, lenders, may_lack).await);
        }
        // A file counts where it is first named, and a glob passes over one that is named outright.
        let is_repeat = |position: usize, values: &Values| {
            let mut twins = all.iter().enumerate().filter(|(at, other)| *at != position && other.is_same(values));
            twins.any(|(at, other)| match (values, other) {
                (Values::Match(_), Values::File(_)) => true,
                (Values::File(_), Values::Match(_)) => false,
                _ => at < position,
            })
        };
        let keeps_repeats = self.environment.habits.takes_values_literally;
        for (_, values) in all.iter().enumerate().filter(|(at, values)| keeps_repeats || !is_repeat(*at, values)) {
            let place = self.place_values(values, template);
            template.flags.push(format!("--values={place}"));
        }
        let inline = match &options["valuesObject"] {
            Value::Null => text(&options["values"]).to_owned(),
            object => object.to_string(),
        };
        if !inline.is_empty() {
            self.add_text("values/inline.yaml", inline);
            template.flags.push("--values=values/inline.yaml".to_owned());
        }
        let parameters = items(&options["parameters"]).map(|it| ((it["forceString"] == true, text(&it["name"])), it));
        for ((is_string, name), parameter) in parameters.collect::<BTreeMap<_, _>>() {
            let value = escaped(&self.environment.expand(text(&parameter["value"])));
            template.flags.push(format!("--set{}={name}={value}", if is_string { "-string" } else { "" }));
        }
        for parameter in items(&options["fileParameters"]) {
            let name = text(&parameter["name"]);
            // Helm would take what follows for the path of a further file.
            if name.contains(['=', ',']) || name.ends_with('\\') {
                self.hinder(Failure::broken("the name of one of its fileParameters holds a comma or an equals sign"));
            }
            for values in self.find_values(chart, text(&parameter["path"]), lenders, false).await {
                let place = self.place_values(&values, template);
                template.flags.push(format!("--set-file={name}={place}"));
            }
        }
    }

    /// Helm splits a path at its commas, so a file is copied under a number.
    fn place_values(&mut self, values: &Values, template: &mut Template) -> String {
        match values {
            Values::Url(url) => {
                template.fetches_values = true;
                url.replace(',', "%2C").replace('"', "%22")
            }
            Values::File(blob) | Values::Match(blob) => {
                let copy = format!("values/{}.yaml", template.flags.len());
                self.recipe.files.insert(copy.clone(), Ingredient { blob: Some(blob.clone()), text: None });
                copy
            }
        }
    }

    async fn find_values(
        &mut self,
        chart: Chart<'_>,
        written: &str,
        lenders: &[Lender],
        may_lack: bool,
    ) -> Vec<Values> {
        let (first, rest) = written.split_once('/').unwrap_or((written, ""));
        let lender = lenders.iter().find(|it| first.strip_prefix('$') == Some(&it.name));
        let path = self.environment.expand(if lender.is_some() { rest } else { written });
        let (mount, folder) = match (lender.map(|it| &it.files), chart) {
            (Some(Ok(commit)), _) => (Mount { commit: Arc::clone(commit), at: "lent".to_owned() }, ""),
            (Some(Err(failure)), _) => {
                self.hinder(failure.clone());
                return Vec::new();
            }
            (None, _) if path.contains("://") => {
                let is_permitted = self.may_fetch(&path, &["https", "http"]).await;
                self.add_text(&format!("fetched/{}", self.recipe.files.len()), path.clone());
                return Vec::from_iter(is_permitted.then_some(Values::Url(path)));
            }
            (None, _) if first.starts_with('$') && !first.contains("ARGOCD_") && !may_lack => {
                self.hinder(Failure::broken(format_args!("its values file {written} needs a source with that ref")));
                return Vec::new();
            }
            (None, Some((mount, folder))) => (mount.clone(), if path.starts_with('/') { "" } else { folder }),
            (None, None) => return Vec::new(),
        };
        let is_glob = path.contains(['*', '?', '[']) && !self.environment.habits.takes_values_literally;
        let path = clean_path(&format!("{folder}/{path}"));
        let is_match =
            |file: &&str| path_glob_matches(&path, file) || path_glob_matches(&path.replace("**/", ""), file);
        let stem = path.split(['*', '?', '[']).next().and_then(|it| it.rsplit_once('/')).map_or("", |(stem, _)| stem);
        let files: Vec<&str> = match is_glob {
            true => mount.commit.tree.below(stem).map(|(file, ..)| file).filter(is_match).collect(),
            false => vec![&path],
        };
        let located: Option<Vec<String>> = files.into_iter().map(|file| self.locate(&mount, "", file)).collect();
        let blobs: Vec<Blob> = located.iter().flatten().filter_map(|file| mount.blob(file)).collect();
        match blobs.is_empty() && located.is_some() {
            true if may_lack => self.recipe.absent_values.push((written.to_owned(), path)),
            true => self.hinder(Failure::NoValues { written: written.to_owned(), path }),
            false => {}
        }
        blobs.into_iter().map(if is_glob { Values::Match } else { Values::File }).collect()
    }
}

/// A comma would start another parameter, except in a list.
fn escaped(value: &str) -> String {
    if value.starts_with('{') && value.ends_with('}') {
        return value.to_owned();
    }
    value.split(r"\,").map(|part| part.replace(',', r"\,")).collect::<Vec<_>>().join(r"\,")
}
