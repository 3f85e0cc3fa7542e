//! Reads whole objects from the cluster, always consistently.
//!
//! The snapshot's own reads will not do: they keep only views, which leave out what a backup is for.

use std::collections::BTreeMap;

use anyhow::{Result, anyhow};
use argo_cluster::{ApiError, Client, ListOptions, Shape};
use argo_model::{Kind, Object, kinds};
use argo_snapshot::api_path;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use super::{Entry, StateKind};

type Fields = BTreeMap<String, Box<RawValue>>;

/// The cluster that is backed up or restored to. An empty namespace means all of them.
#[derive(Clone, Copy)]
pub(crate) struct Live<'a>(pub &'a Client);

impl Live<'_> {
    /// One object, or `None` if it does not exist.
    pub(crate) async fn get(self, kind: StateKind, namespace: &str, name: &str) -> Result<Option<Entry>> {
        self.get_as::<Fields>(&kind.api(), namespace, name).await?.map(|fields| entry(kind, fields)).transpose()
    }

    /// One object of any kind, read as `T`.
    pub(crate) async fn get_as<T: DeserializeOwned>(
        self,
        kind: &Kind,
        namespace: &str,
        name: &str,
    ) -> Result<Option<T>, ApiError> {
        match self.0.get(&api_path(kind, namespace, name), Shape::Full).await {
            Err(ApiError::NotFound { .. }) => Ok(None),
            found => found.map(Some),
        }
    }

    /// Whether a namespace exists and is being deleted.
    pub(crate) async fn is_terminating(self, namespace: &str) -> Result<bool, ApiError> {
        let found = self.get_as::<Object>(&kinds::NAMESPACE, "", namespace).await?;
        Ok(found.is_some_and(|namespace| namespace.metadata.is_terminating()))
    }

    /// The objects of any kind, read as `T`.
    pub(crate) async fn list_as<T: DeserializeOwned>(self, kind: &Kind, namespace: &str) -> Result<Vec<T>, ApiError> {
        self.0.list(&api_path(kind, namespace, ""), &ListOptions::default()).await
    }

    /// The objects of a kind.
    pub(crate) async fn list(self, kind: StateKind, namespace: &str) -> Result<Vec<Entry>> {
        self.list_as(&kind.api(), namespace).await?.into_iter().map(|fields| entry(kind, fields)).collect()
    }

    /// Hands each object of a kind to `visit` without keeping any, until that fails.
    pub(crate) async fn for_each(
        self,
        kind: StateKind,
        namespace: &str,
        mut visit: impl FnMut(Entry) -> Result<()>,
    ) -> Result<()> {
        let mut outcome = Ok(());
        let each = |fields| {
            if outcome.is_ok() {
                outcome = entry(kind, fields).and_then(&mut visit);
            }
        };
        let listed = self.0.for_each(&api_path(&kind.api(), namespace, ""), &ListOptions::default(), each).await;
        outcome.and(listed.map_err(Into::into))
    }
}

fn entry(kind: StateKind, fields: Fields) -> Result<Entry> {
    Entry::from_fields(kind, fields).map_err(|reason| anyhow!("the cluster sent a {kind} that is unusable: {reason}"))
}
