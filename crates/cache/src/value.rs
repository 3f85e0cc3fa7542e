//! How Argo CD stores a value in Redis.

use std::io::{BufReader, Read};

use anyhow::{Result, anyhow};
use flate2::read::GzDecoder;
use serde::de::DeserializeOwned;

const GZIP_MAGIC: &[u8] = &[0x1f, 0x8b];
/// Redis's own limit on a value, here applied after decompression.
const LARGEST: u64 = 512 << 20;

/// An entry's key with compression, and its key without.
pub(crate) fn keys(entry: &str) -> [String; 2] {
    [".gz", ""].map(|suffix| format!("{entry}|1.8.3{suffix}"))
}

pub(crate) fn decode<T: DeserializeOwned + Default>(value: &[u8]) -> Result<T> {
    let json: Box<dyn Read> =
        if value.starts_with(GZIP_MAGIC) { Box::new(GzDecoder::new(value)) } else { Box::new(value) };
    // Reading stops where the JSON ends, because Argo CD 2.12 never finishes its gzip stream.
    let mut reader = serde_json::Deserializer::from_reader(BufReader::new(json.take(LARGEST)));
    <Option<T> as serde::Deserialize>::deserialize(&mut reader)
        .map(Option::unwrap_or_default)
        .map_err(|_| anyhow!("its entry is not in a format that this release knows"))
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use flate2::write::GzEncoder;
    use proptest::prelude::*;

    use super::*;

    fn decode(value: &[u8]) -> Result<Vec<crate::CachedResource>> {
        super::decode(value)
    }

    const JSON: &[u8] = br#"[{"kind": "ConfigMap", "name": "a", "targetState": "null"}]"#;

    #[test]
    fn plain_finished_and_unfinished_streams_are_read() {
        let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::default());
        encoder.write_all(JSON).unwrap();
        encoder.flush().unwrap();
        let unfinished = encoder.get_ref().clone();
        assert!(unfinished.ends_with(&[0, 0, 0xff, 0xff]));
        for value in [JSON, &unfinished, &encoder.finish().unwrap()] {
            assert_eq!(decode(value).unwrap().len(), 1);
        }
        assert!(decode(&unfinished[..unfinished.len() / 2]).is_err());
    }

    #[test]
    fn an_error_does_not_quote_the_value() {
        let error = decode(br#"[{"hook": "hunter2"}]"#).err().unwrap();
        assert!(!format!("{error:#}").contains("hunter2"));
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(128))]

        #[test]
        fn a_cut_value_is_read_whole_or_not_at_all(names in prop::collection::vec(".{0,8}", 0..4), is_zipped: bool, cut in 0..200_usize) {
            let json = serde_json::to_vec(&Vec::from_iter(names.iter().map(|name| serde_json::json!({"name": name})))).unwrap();
            let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
            encoder.write_all(&json).unwrap();
            let value = if is_zipped { encoder.finish().unwrap() } else { json };
            prop_assert_eq!(decode(&value).unwrap().len(), names.len());
            prop_assert!(decode(&value[..cut.min(value.len())]).ok().is_none_or(|read| read.len() == names.len()));
        }

        #[test]
        fn noise_behind_the_gzip_mark_is_refused(noise in prop::collection::vec(any::<u8>(), 0..64)) {
            prop_assert!(decode(&[GZIP_MAGIC, &noise].concat()).is_err());
        }
    }
}
