//! The hash by which Argo CD picks a cluster's shard, and names an entry of its cache.

/// 32-bit FNV-1a.
pub(crate) fn fnv1a(text: &str) -> u32 {
    text.bytes().fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}
