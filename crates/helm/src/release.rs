//! The content of one release record.

use std::io::Read as _;

use argo_files::Document;
use argo_model::{Kind, kinds};
use argo_snapshot::{Fetch, Gap, Read};
use base64::prelude::{BASE64_STANDARD, Engine as _};
use flate2::read::GzDecoder;
use serde::{Deserialize, Serialize};
use serde_json::Value;

const GZIP_MAGIC: &[u8] = &[0x1f, 0x8b];
/// A record is at most 1 MiB packed, and real ones unpack to a few times that.
const LARGEST_UNPACKED: u64 = 64 << 20;

/// One revision of a release. Its manifest may hold secrets, so it is neither `Debug` nor `Serialize`.
pub struct Release {
    /// The chart that it was made from.
    pub chart: Chart,
    /// How Helm applied it, and by default applies the next revision.
    pub apply_method: ApplyMethod,
    /// The objects that Helm applied, without hooks. Most name no namespace, which means the release's.
    pub objects: Vec<Document>,
    /// The values that its user gave.
    pub values: Value,
}

/// A chart's identity.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Chart {
    /// Such as `argo-cd`.
    pub name: String,
    /// The chart's own version.
    pub version: String,
}

/// How Helm sends objects to the cluster.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ApplyMethod {
    /// Patches, which override other field managers. A release made by Helm 3 stays so under Helm 4.
    ClientSide,
    /// Server-side apply, Helm 4's default, which fails on a field that another manager owns.
    ServerSide,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Stored {
    chart: StoredChart,
    manifest: String,
    config: Value,
    apply_method: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct StoredChart {
    metadata: Chart,
}

impl Release {
    /// Reads the record of this name, a Secret or a ConfigMap. `None` means that there is none.
    pub async fn fetch(from: Fetch<'_>, kind: &Kind, namespace: &str, name: &str) -> Read<Option<Self>> {
        let Some(record) = from.whole_object(kind, namespace, name).await? else { return Ok(None) };
        let release = Self::decode(&record, *kind == kinds::SECRET);
        let record = kind.object(namespace, name);
        release.map(Some).map_err(|reason| Gap::failed(format_args!("{record} is no Helm release record: {reason}")))
    }

    /// The error quotes nothing from the record.
    fn decode(record: &Value, is_secret: bool) -> Result<Self, String> {
        let unwrap = |text: &[u8]| BASE64_STANDARD.decode(text).map_err(|_| "data.release is not base64");
        let text = record.pointer("/data/release").and_then(Value::as_str).ok_or("it has no data.release")?;
        let mut bytes = unwrap(text.as_bytes())?;
        if is_secret {
            // One layer was the Secret's own.
            bytes = unwrap(&bytes)?;
        }
        if bytes.starts_with(GZIP_MAGIC) {
            bytes = unzip(&bytes)?;
        }
        let stored: Stored = argo_model::decode(&String::from_utf8_lossy(&bytes))?;
        let manifest = argo_files::parse("manifest", stored.manifest.as_bytes());
        Ok(Self {
            chart: stored.chart.metadata,
            values: stored.config,
            apply_method: if stored.apply_method == "ssa" { ApplyMethod::ServerSide } else { ApplyMethod::ClientSide },
            objects: manifest.map_err(|_| "its manifest is not valid YAML")?.documents,
        })
    }
}

fn unzip(packed: &[u8]) -> Result<Vec<u8>, &'static str> {
    let mut bytes = Vec::new();
    let mut reader = GzDecoder::new(packed).take(LARGEST_UNPACKED);
    reader.read_to_end(&mut bytes).map_err(|_| "its gzip stream is damaged")?;
    if reader.limit() == 0 { Err("it unpacks to 64 MiB or more") } else { Ok(bytes) }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use flate2::Compression;
    use flate2::write::GzEncoder;
    use serde_json::json;

    use super::*;

    fn zipped(release: &Value) -> Vec<u8> {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
        encoder.write_all(release.to_string().as_bytes()).unwrap();
        encoder.finish().unwrap()
    }

    fn config_map(content: &[u8]) -> Value {
        json!({"data": {"release": BASE64_STANDARD.encode(content)}})
    }

    #[test]
    fn a_secret_has_one_more_layer_than_a_config_map() {
        let packed = zipped(&json!({
            "chart": {"metadata": {"name": "shop", "version": "1.0.0"}},
            "manifest": "---\n# Source: a\n---\napiVersion: v1\nkind: Service\nmetadata: {name: web}\n",
            "apply_method": "ssa",
        }));
        let secret = config_map(BASE64_STANDARD.encode(&packed).as_bytes());
        for release in [Release::decode(&config_map(&packed), false), Release::decode(&secret, true)] {
            let release = release.unwrap();
            assert_eq!((&*release.chart.name, release.apply_method), ("shop", ApplyMethod::ServerSide));
            assert_eq!(release.objects.iter().map(|object| &*object.name).collect::<Vec<_>>(), ["web"]);
        }
    }

    #[test]
    fn a_record_by_helm_3_is_client_side() {
        let release = Release::decode(&config_map(br#"{"manifest": ""}"#), false).unwrap();
        assert_eq!(release.apply_method, ApplyMethod::ClientSide);
    }

    #[test]
    fn damage_is_named_without_quoting_the_record() {
        let packed = zipped(&json!({"manifest": "a: b"}));
        for (record, reason) in [
            (json!({}), "it has no data.release"),
            (json!({"data": {"release": "hunter2!"}}), "data.release is not base64"),
            (config_map(&packed[..packed.len() - 9]), "its gzip stream is damaged"),
            (config_map(b"hunter2"), "it is not valid JSON"),
            (config_map(br#"{"manifest": "a: [hunter2"}"#), "its manifest is not valid YAML"),
        ] {
            assert_eq!(Release::decode(&record, false).err().as_deref(), Some(reason));
        }
    }
}
