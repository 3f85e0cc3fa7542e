//! `--exclude KIND/NAME`.

use std::fmt;
use std::str::FromStr;

use argo_model::ObjectRef;
use argo_snapshot::Discovery;

/// An object to leave alone, with its kind spelt as kubectl takes it.
#[derive(Clone)]
pub(crate) struct Exclusion {
    kind: String,
    name: String,
}

impl Exclusion {
    pub(crate) fn of(object: &ObjectRef) -> Self {
        Self { kind: object.kind.to_lowercase(), name: object.name.clone() }
    }

    pub(crate) fn covers(&self, object: &ObjectRef, discovery: &Discovery) -> bool {
        self.name == object.name && discovery.named(&self.kind).iter().any(|kind| object.is(kind))
    }
}

impl FromStr for Exclusion {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parts = text.split_once('/').filter(|(kind, name)| !kind.is_empty() && !name.is_empty());
        let (kind, name) = parts.ok_or("expected KIND/NAME, such as configmap/argocd-cm")?;
        Ok(Self { kind: kind.to_owned(), name: name.to_owned() })
    }
}

impl fmt::Display for Exclusion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.kind, self.name)
    }
}
