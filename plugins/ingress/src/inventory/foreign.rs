//! Routes of controllers that are not modelled. They are named, since one may take a host or be broken.

use argo_model::Object;
use argo_snapshot::{Read, Snapshot};

use super::Listed;

const KINDS: &[(&str, &str)] = &[
    ("apisix.apache.org", "ApisixRoute"),
    ("getambassador.io", "Mapping"),
    ("k8s.nginx.org", "TransportServer"),
    ("k8s.nginx.org", "VirtualServer"),
    ("networking.istio.io", "VirtualService"),
    ("projectcontour.io", "HTTPProxy"),
];

pub(super) fn read(snapshot: Snapshot<'_>) -> Read<Listed<'_, Object>> {
    Listed::read(snapshot, KINDS)
}
