//! When a token or a certificate runs out, and what else a cluster's `config` shows.

use argo_model::Timestamp;
use argo_model::json::text;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The end of a credential.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Expiry {
    /// When.
    pub at: Timestamp,
    /// The key that holds it.
    pub key: String,
}

impl Expiry {
    /// An opaque token, and a JWT with no `exp`, have none.
    pub(super) fn of_token(key: &str, token: &str) -> Option<Self> {
        let [_, claims, _] = token.trim().split('.').collect::<Vec<_>>().try_into().ok()?;
        let claims: Value =
            serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(claims.trim_end_matches('=')).ok()?).ok()?;
        Some(Self { at: Timestamp::from_second(claims["exp"].as_i64()?).ok()?, key: key.to_owned() })
    }

    pub(super) fn of_certificate(key: &str, pem: &[u8]) -> Option<Self> {
        let (_, block) = x509_parser::pem::parse_x509_pem(pem).ok()?;
        let end = block.parse_x509().ok()?.validity().not_after.timestamp();
        Some(Self { at: Timestamp::from_second(end).ok()?, key: key.to_owned() })
    }
}

/// What is worked out from the `config` of a cluster's Secret.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ClusterLogin {
    /// Whether it is no JSON, so that Argo CD passes the Secret over.
    pub is_malformed: bool,
    /// Whether it has `caData`.
    pub has_authority: bool,
    /// The earliest end among its token and its certificate.
    pub expiry: Option<Expiry>,
}

impl ClusterLogin {
    pub(crate) fn of(config: &str) -> Self {
        let Ok(config) = serde_json::from_str::<Value>(config) else {
            // A manifest may hold a placeholder for a tool to fill in.
            return Self { is_malformed: !config.is_empty() && !is_placeholder(config), ..Self::default() };
        };
        let tls = &config["tlsClientConfig"];
        let certificate = BASE64_STANDARD
            .decode(text(&tls["certData"]))
            .ok()
            .and_then(|pem| Expiry::of_certificate("certData", &pem));
        let token = Expiry::of_token("bearerToken", text(&config["bearerToken"]));
        Self {
            is_malformed: false,
            has_authority: !text(&tls["caData"]).is_empty(),
            expiry: token.into_iter().chain(certificate).min(),
        }
    }
}

pub(super) fn is_placeholder(value: &str) -> bool {
    ["ENC[", "${", "<path:", "ref+"].iter().any(|mark| value.contains(mark)) || value.trim_start().starts_with("{{")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn the_earlier_of_a_token_and_a_certificate_counts() {
        let mut parameters = rcgen::CertificateParams::default();
        parameters.not_after = rcgen::date_time_ymd(2030, 1, 2);
        let pem = parameters.self_signed(&rcgen::KeyPair::generate().unwrap()).unwrap().pem();
        for (claims, expected) in
            [(r#"{"exp":1767225600}"#, "bearerToken 2026-01-01"), (r#"{"sub":"a"}"#, "certData 2030-01-02")]
        {
            let token = format!("e30.{}.c2ln", BASE64_URL_SAFE_NO_PAD.encode(claims));
            let config = serde_json::json!({"bearerToken": token, "tlsClientConfig": {"certData": BASE64_STANDARD.encode(&pem)}});
            let Expiry { at, key } = ClusterLogin::of(&config.to_string()).expiry.unwrap();
            assert_eq!(format!("{key} {}", at.strftime("%F")), expected);
        }
    }

    proptest! {
        #[test]
        fn any_other_token_is_opaque(token in "[a-zA-Z0-9.=_-]{0,40}") {
            prop_assert_eq!(Expiry::of_token("password", &token), None);
        }
    }
}
