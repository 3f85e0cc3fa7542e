//! Whom to trust, and plain words for the certificates that kubectl accepts but rustls does not.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kube::config::Cluster;

use super::ConnectError;

const THROUGH_KUBECTL: &str = "run `kubectl proxy` and pass --server=http://127.0.0.1:8001";

/// The certificate authority as PEM, if the cluster names one.
fn authority_pem(cluster: &Cluster) -> Result<Option<Vec<u8>>, ConnectError> {
    if let Some(data) = &cluster.certificate_authority_data {
        let invalid = |_| ConnectError::Tls("the kubeconfig's certificate-authority-data is not base64".to_owned());
        return STANDARD.decode(data.replace(['\r', '\n'], "")).map(Some).map_err(invalid);
    }
    let Some(path) = &cluster.certificate_authority else { return Ok(None) };
    std::fs::read(path).map(Some).map_err(|error| ConnectError::UnreadableFile {
        what: "certificate authority",
        path: path.into(),
        reason: error.to_string(),
    })
}

/// The certificates to trust, as DER. `None` means those of the operating system.
pub(super) fn trusted_roots(cluster: &Cluster) -> Result<Option<Vec<Vec<u8>>>, ConnectError> {
    let insecure = cluster.insecure_skip_tls_verify == Some(true);
    let Some(bundle) = authority_pem(cluster)? else {
        // Loading the system's roots is slow, and fails in an image that has none.
        return Ok(insecure.then(Vec::new));
    };
    if insecure {
        let advice = "a certificate authority and insecure-skip-tls-verify are both set; remove one of them";
        return Err(ConnectError::Tls(advice.to_owned()));
    }
    let blocks = pem::parse_many(bundle).unwrap_or_default();
    let roots: Vec<_> =
        blocks.into_iter().filter(|block| block.tag() == "CERTIFICATE").map(pem::Pem::into_contents).collect();
    if roots.is_empty() {
        return Err(ConnectError::Tls("the certificate authority holds no PEM certificate".to_owned()));
    }
    Ok(Some(roots))
}

/// Explains why kube could not set up TLS.
pub(super) fn explain_setup_failure(reason: &str) -> ConnectError {
    ConnectError::Tls(if reason.contains("UnsupportedCertVersion") {
        format!(
            "the client certificate is X.509 version 1 (as MicroK8s issues), which kubectl accepts but this \
             program cannot; {THROUGH_KUBECTL}"
        )
    } else {
        format!("cannot set up TLS ({reason}); check the certificates and the key, or {THROUGH_KUBECTL}")
    })
}

/// The next step after a failed handshake, if `reason` describes one. rustls's errors reach us only as text.
pub(crate) fn explain_handshake_failure(reason: &str) -> Option<String> {
    let mentions = |words: &[&str]| words.iter().any(|word| reason.contains(word));
    if mentions(&["UnknownIssuer", "CaUsedAsEndEntity", "BadSignature"]) {
        Some(format!(
            "check the certificate authority; if kubectl works, the kubeconfig pins the server's own certificate, \
             which this program cannot use, so {THROUGH_KUBECTL}"
        ))
    } else if mentions(&["not valid for name", "NotValidForName"]) {
        Some("check the server's address, or pass --tls-server-name".to_owned())
    } else if mentions(&["invalid peer certificate"]) {
        Some(format!("if kubectl works, {THROUGH_KUBECTL}"))
    } else if mentions(&["received fatal alert"]) {
        Some("check that the client certificate is current and meant for this cluster".to_owned())
    } else if mentions(&["received corrupt message"]) {
        Some("check the server's address: this port does not seem to speak TLS".to_owned())
    } else {
        None
    }
}
