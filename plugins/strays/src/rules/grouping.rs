//! One finding for each cause, however many victims it has.

use std::collections::BTreeMap;

use argo_report::Finding;
use argo_snapshot::Read;

/// Gathers the victims of each cause, in a stable order. No group is empty.
pub(super) fn grouped<K: Ord, T>(items: impl IntoIterator<Item = (K, T)>) -> BTreeMap<K, Vec<T>> {
    let mut groups = BTreeMap::<K, Vec<T>>::new();
    for (cause, victim) in items {
        groups.entry(cause).or_default().push(victim);
    }
    groups
}

/// The findings of several groups. All are tried before any gap is returned, so that they share a round of reads.
pub(super) fn gather(reads: impl IntoIterator<Item = Read<Option<Finding>>>) -> Read<Vec<Finding>> {
    let reads: Vec<_> = reads.into_iter().collect();
    reads.into_iter().filter_map(Result::transpose).collect()
}
