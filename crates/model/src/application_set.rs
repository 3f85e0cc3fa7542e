//! Argo CD's ApplicationSet.

use serde::{Deserialize, Serialize};

use crate::application::ManagedResource;
use crate::{Condition, Meta, kinds, view};

/// An ApplicationSet, without its generators and template, which are free-form and may hold secrets.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ApplicationSet {
    /// Its metadata.
    pub metadata: Meta,
    /// How it treats its Applications.
    pub spec: ApplicationSetSpec,
    /// What its controller last saw.
    pub status: ApplicationSetStatus,
}

view!(ApplicationSet, "application-set", kinds::APPLICATION_SET);

/// An ApplicationSet's `spec`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ApplicationSetSpec {
    /// Which changes it may make to its Applications.
    pub sync_policy: SetSyncPolicy,
    /// Fields of its Applications that it leaves alone.
    pub ignore_application_differences: Vec<IgnoredFields>,
    /// Annotations and labels of its Applications that it leaves alone.
    pub preserved_fields: PreservedFields,
}

/// Which changes an ApplicationSet may make.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct SetSyncPolicy {
    /// `create-only`, `create-update`, `create-delete` or `sync`; empty means `sync`.
    pub applications_sync: String,
    /// Whether its Applications are made without the resources finalizer.
    pub preserve_resources_on_deletion: bool,
}

/// One entry of `ignoreApplicationDifferences`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct IgnoredFields {
    /// Empty for every Application.
    pub name: String,
    /// Fields as JSON pointers.
    pub json_pointers: Vec<String>,
    /// Fields as jq expressions.
    pub jq_path_expressions: Vec<String>,
}

/// `spec.preservedFields`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct PreservedFields {
    /// Annotation keys.
    pub annotations: Vec<String>,
    /// Label keys.
    pub labels: Vec<String>,
}

/// An ApplicationSet's `status`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ApplicationSetStatus {
    /// Errors and progress.
    pub conditions: Vec<Condition>,
    /// The Applications that it made.
    pub resources: Vec<ManagedResource>,
}
