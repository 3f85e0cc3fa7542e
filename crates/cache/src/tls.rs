//! Certificates for the two services that are not the API server.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use tokio_rustls::rustls::pki_types::CertificateDer;
use tokio_rustls::rustls::pki_types::pem::PemObject;

/// The certificates in a PEM file, as DER.
pub(crate) fn read_authorities(file: &Path) -> Result<Vec<Vec<u8>>> {
    let read = || authorities(&fs::read(file)?);
    read().with_context(|| format!("cannot read certificates from {}", file.display()))
}

/// The certificates in PEM text, as DER.
pub(crate) fn authorities(pem: &[u8]) -> Result<Vec<Vec<u8>>> {
    let found: Option<Vec<_>> = CertificateDer::pem_slice_iter(pem).map(|der| Some(der.ok()?.to_vec())).collect();
    found.filter(|found| !found.is_empty()).ok_or_else(|| anyhow!("it holds no certificate in PEM"))
}
