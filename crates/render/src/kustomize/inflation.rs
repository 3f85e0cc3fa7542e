//! The charts that a kustomization has Helm inflate.

use argo_model::json::{items, text};
use serde_json::Value;

use super::{BuildOption, Pending, Walk};
use crate::Failure;
use crate::gatherer::{Gatherer, Mount, fields, folded};

impl Gatherer<'_> {
    /// Takes each chart that a kustomization inflates, and pulls those that are not beside it.
    pub(super) async fn add_charts(
        &mut self,
        this: &Pending,
        file: &str,
        kustomization: &mut Value,
        walk: &mut Walk,
    ) -> Option<()> {
        let Pending { mount, folder, .. } = this;
        let charts: Vec<Value> = fields(kustomization, "helmCharts").flat_map(items).cloned().collect();
        let homes = fields(kustomization, "helmGlobals").flat_map(|globals| fields(globals, "chartHome"));
        let home = homes.map(text).find(|it| !it.is_empty()).unwrap_or("charts").to_owned();
        // `configHome` would have Helm load plugins from the repository.
        let all = kustomization.as_object_mut()?;
        all.retain(|key, _| folded(key) != "helmglobals");
        all.extend(charts.first().map(|_| ("helmGlobals".to_owned(), serde_json::json!({"chartHome": home}))));
        for chart in &charts {
            self.recipe.build_options.insert(BuildOption::EnableHelm);
            let settings = chart.as_object()?.iter().filter(|(key, _)| *key != "valuesInline");
            let mut words = settings.flat_map(|(_, value)| items(value).chain([value])).map(text);
            let is_disguised =
                ["name", "repo", "version"].iter().any(|key| fields(chart, key).any(|it| *it != chart[key]));
            if is_disguised || words.any(|word| word.starts_with('-') || word.contains("{{")) {
                self.hinder(Failure::unknown(format_args!("{file} gives Helm a value that it could take for a flag")));
            }
            let files = fields(chart, "valuesFile").chain(fields(chart, "additionalValuesFiles").flat_map(items));
            for written in files.map(text).filter(|it| !it.is_empty()) {
                if written.contains([',', '"']) {
                    self.hinder(Failure::unknown(format_args!(
                        "{file} names a values file that Helm could take for two"
                    )));
                }
                self.add_named_file(this, file, written, walk).await;
            }
            let [name, repo, version] = ["name", "repo", "version"].map(|key| text(&chart[key]));
            let versioned =
                if repo.is_empty() || version.is_empty() { String::new() } else { format!("{name}-{version}/") };
            let Some(place) = self.locate(mount, folder, &format!("{home}/{versioned}{name}")) else { continue };
            if mount.is_folder(&place) || repo.is_empty() {
                self.add_folder(mount, &place);
            } else if let Some(commit) = self.pull(repo, name, version).await {
                self.add_folder(&Mount { commit, at: mount.copy_of(&place) }, "");
            }
        }
        Some(())
    }
}
