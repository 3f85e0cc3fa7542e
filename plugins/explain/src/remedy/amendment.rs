//! The changes to an Application's own settings that some remedies come to, and who would undo them.

use argo_model::application::IgnoreDifferences;
use argo_model::diff::Path;
use argo_model::{KindView, ObjectRef, names};
use argo_plan::{Change, annotation_path};
use argo_snapshot::{Gap, Read};
use argocd::sync_options::RESPECT_IGNORES;
use argocd::{Parent, Revert};
use serde_json::{Value, json};

use crate::finding::Remedy;
use crate::state::{AppState, SERVER_SIDE_DIFF};

/// New values for up to three fields of an Application.
#[derive(Default)]
pub(super) struct Amendment {
    compare_options: Option<String>,
    pub(super) sync_options: Option<Vec<String>>,
    pub(super) ignore_differences: Option<Vec<IgnoreDifferences>>,
}

/// The app's parent, and when it would undo an amendment.
pub(super) struct Keeper<'a> {
    pub(super) parent: Parent<'a>,
    pub(super) revert: Revert,
}

impl Amendment {
    pub(super) fn of(state: &AppState<'_>, remedies: &[&Remedy]) -> Self {
        let spec = &state.app.spec;
        let (mut amendment, mut options) = (Self::default(), spec.sync_options().to_vec());
        let mut rules = spec.ignore_differences.clone();
        // Corrections come first, since a corrected rule may make a new one needless.
        for remedy in remedies {
            if let Remedy::CorrectRule { index, rule } = remedy
                && let Some(old) = rules.get_mut(*index)
            {
                old.clone_from(rule);
            }
        }
        for remedy in remedies {
            match remedy {
                Remedy::ServerSideDiff => amendment.compare_options = Some(with_server_side_diff(state)),
                Remedy::Ignore { object, fields } => rules.extend(exact_rule(&rules, object, fields)),
                Remedy::SyncWith(option) => set(&mut options, option),
                _ => {}
            }
        }
        if rules != spec.ignore_differences {
            // Without this, the next sync would still overwrite the ignored fields.
            set(&mut options, RESPECT_IGNORES);
            amendment.ignore_differences = Some(rules);
        }
        Self { sync_options: (options != spec.sync_options()).then_some(options), ..amendment }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.compare_options.is_none() && self.sync_options.is_none() && self.ignore_differences.is_none()
    }

    /// The new values as they would stand in the Application's manifest.
    pub(super) fn yaml(&self) -> String {
        let mut manifest = json!({});
        if let Some(options) = &self.compare_options {
            manifest["metadata"] = json!({"annotations": {names::COMPARE_OPTIONS: options}});
        }
        if let Some(rules) = &self.ignore_differences {
            manifest["spec"]["ignoreDifferences"] = json!(rules);
        }
        if let Some(options) = &self.sync_options {
            manifest["spec"]["syncPolicy"] = json!({"syncOptions": options});
        }
        argo_files::to_yaml(&manifest).unwrap_or_default()
    }

    /// What it does besides its purpose.
    pub(super) fn side_effect(&self, state: &AppState<'_>) -> Option<String> {
        let starts_respecting = self.ignore_differences.is_some() && !state.app.spec.has_sync_option(RESPECT_IGNORES);
        match &self.ignore_differences {
            Some(_) if starts_respecting && !state.app.spec.ignore_differences.is_empty() => {
                Some("Syncs will leave alone every ignored field, those of the app's earlier rules too.".to_owned())
            }
            Some(_) => Some("Later changes to the ignored fields in Git will not be applied.".to_owned()),
            None => None,
        }
    }

    pub(super) fn changes(&self, state: &AppState<'_>) -> Read<Vec<Change>> {
        Ok(self.fields(state)?.into_iter().map(|(path, from, to)| Change::replace(path, from, to)).collect())
    }

    pub(super) fn keeper<'a>(&self, state: &AppState<'a>) -> Read<Option<Keeper<'a>>> {
        let child = state.app.reference();
        let parent = state.installs.parent_of(state.snapshot, &child, &state.app.metadata)?;
        let Some(parent) = parent.filter(|parent| parent.declares(&child)) else { return Ok(None) };
        // A parent app applies its manifest as a patch, which leaves alone the fields that the manifest lacks.
        let replaces = state.app.metadata.has_option(names::SYNC_OPTIONS, "Replace=true");
        let merges = matches!(parent, Parent::App(app) if !app.spec.has_sync_option("Replace=true")) && !replaces;
        let contested = self.fields(state)?.into_iter().filter(|(_, from, _)| !(merges && from.is_null()));
        let revert = contested.map(|(path, ..)| parent.reverts(&child, &path)).min().unwrap_or(Revert::Never);
        Ok(Some(Keeper { parent, revert }))
    }

    /// Each field's pointer, old value and new value.
    fn fields(&self, state: &AppState<'_>) -> Read<Vec<(String, Value, Value)>> {
        let mut fields = Vec::new();
        if let Some(options) = &self.compare_options {
            let old = state.app.metadata.annotation(names::COMPARE_OPTIONS);
            fields.push((annotation_path(names::COMPARE_OPTIONS), json!(old), json!(options)));
        }
        if self.ignore_differences.is_none() && self.sync_options.is_none() {
            return Ok(fields);
        }
        let exact =
            state.detail()?.ok_or_else(|| Gap::failed(format_args!("{} could not be read again", state.name())))?;
        if let Some(rules) = &self.ignore_differences {
            fields.push(("/spec/ignoreDifferences".to_owned(), exact.ignore_differences.clone(), json!(rules)));
        }
        if let Some(options) = &self.sync_options {
            fields.push(("/spec/syncPolicy/syncOptions".to_owned(), exact.sync_options.clone(), json!(options)));
        }
        Ok(fields)
    }
}

/// The app's compare options, with this one in place of any misspelling of it.
fn with_server_side_diff(state: &AppState<'_>) -> String {
    let old = state.app.metadata.annotation(names::COMPARE_OPTIONS).unwrap_or_default().split(',').map(str::trim);
    let kept = old.filter(|option| !option.is_empty() && !option.to_lowercase().starts_with("serversidediff"));
    kept.chain([SERVER_SIDE_DIFF]).collect::<Vec<_>>().join(",")
}

/// Sets a `Name=value` option, in place of any other value for that name.
fn set(options: &mut Vec<String>, option: &str) {
    if !options.iter().any(|old| old == option) {
        options.retain(|old| old.split('=').next() != option.split('=').next());
        options.push(option.to_owned());
    }
}

/// A rule for one object, and for just those fields that no rule covers yet.
fn exact_rule(rules: &[IgnoreDifferences], object: &ObjectRef, fields: &[Path]) -> Option<IgnoreDifferences> {
    let is_covered =
        |field: &&Path| rules.iter().any(|rule| rule.selects(object) && rule.covers(&field.json_pointer()));
    let (by_name, by_position): (Vec<&Path>, Vec<&Path>) =
        fields.iter().filter(|field| !is_covered(field)).partition(|field| field.jq_by_name().is_some());
    (!by_name.is_empty() || !by_position.is_empty()).then(|| IgnoreDifferences {
        group: object.group().to_owned(),
        kind: object.kind.clone(),
        name: object.name.clone(),
        namespace: object.namespace.clone(),
        json_pointers: by_position.iter().map(|field| field.json_pointer()).collect(),
        jq_path_expressions: by_name.iter().filter_map(|field| field.jq_by_name()).collect(),
        managed_fields_managers: Vec::new(),
    })
}
