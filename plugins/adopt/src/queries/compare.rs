//! How a rendered object differs from the live one. This needs only the right to read.

use argo_helm::Difference;
use argo_snapshot::{Fetch, Query, Read, ReadExt};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::chart::Pair;

pub(crate) struct Compare(pub(crate) Pair);

#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Comparison {
    pub(crate) differences: Vec<Difference>,
    /// The live selector and the chart's, if they differ.
    pub(crate) selectors: Option<(String, String)>,
    /// Whether deleting the live object, a StatefulSet, would delete its PersistentVolumeClaims.
    pub(crate) deletes_claims: bool,
}

impl Query for Compare {
    type Answer = Comparison;

    fn key(&self) -> String {
        format!("comparison with the chart of {}", self.0.key())
    }

    async fn fetch(&self, from: Fetch<'_>) -> Read<Comparison> {
        let Pair { kind, object, .. } = &self.0;
        // That the chart's API version is not served is for the dry run to report.
        let live = from.whole_object(kind, &object.namespace, &object.name).await.or_empty()?;
        let (rendered, Some(live)) = (self.0.rendered()?, live) else { return Ok(Comparison::default()) };
        let retention = live.pointer("/spec/persistentVolumeClaimRetentionPolicy/whenDeleted");
        Ok(Comparison {
            differences: argo_helm::differences(&rendered, &live),
            selectors: selector(&live).zip(selector(&rendered)).filter(|(live, rendered)| live != rendered),
            deletes_claims: retention.is_some_and(|policy| policy == "Delete"),
        })
    }
}

/// The labels that a workload or a Service selects, as `-l` takes them.
fn selector(object: &Value) -> Option<String> {
    let selector = object.pointer("/spec/selector")?;
    let labels = selector.get("matchLabels").unwrap_or(selector).as_object()?.iter();
    let mut terms: Vec<_> = labels.filter_map(|(key, value)| Some(format!("{key}={}", value.as_str()?))).collect();
    terms.sort();
    (!terms.is_empty()).then(|| terms.join(","))
}
