//! The name of one object.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};

use serde::{Deserialize, Serialize};

use crate::Kind;
use crate::text::shell_quote;

/// Names one object. Two references are equal whatever their API versions, since versions are views of one object.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ObjectRef {
    /// `group/version`, or just the version in the core group.
    pub api_version: String,
    /// The kind, such as `Deployment`.
    pub kind: String,
    /// Empty for a cluster-scoped object.
    pub namespace: String,
    /// The object's name.
    pub name: String,
}

impl ObjectRef {
    /// Names an object.
    pub fn new(api_version: &str, kind: &str, namespace: &str, name: &str) -> Self {
        Self { api_version: api_version.into(), kind: kind.into(), namespace: namespace.into(), name: name.into() }
    }

    /// The API group, empty for the core group.
    pub fn group(&self) -> &str {
        self.api_version.split_once('/').map_or("", |(group, _)| group)
    }

    /// The API version without its group.
    pub fn version(&self) -> &str {
        self.api_version.split_once('/').map_or(&self.api_version, |(_, version)| version)
    }

    /// Whether the object is of this kind.
    pub fn is(&self, kind: &Kind) -> bool {
        self.kind == kind.kind && self.group() == kind.group
    }

    /// `namespace/name`, or the name alone for a cluster-scoped object.
    pub fn qualified_name(&self) -> String {
        if self.namespace.is_empty() { self.name.clone() } else { format!("{}/{}", self.namespace, self.name) }
    }

    /// The shell-quoted arguments that select this object in kubectl, such as `deployment.apps/web -n shop`.
    pub fn kubectl_arguments(&self) -> String {
        let kind = self.kind.to_lowercase();
        let resource = if self.group().is_empty() { kind } else { format!("{kind}.{}", self.group()) };
        let target = shell_quote(&format!("{resource}/{}", self.name));
        if self.namespace.is_empty() { target } else { format!("{target} -n {}", shell_quote(&self.namespace)) }
    }

    /// The command that prints the messages in its status, in the current cluster or through another context.
    pub fn messages_command(&self, context: Option<&str>) -> String {
        let context = context.map(|context| format!(" --context {}", shell_quote(context))).unwrap_or_default();
        format!("kubectl get {} -o 'jsonpath={{.status..message}}'{context}", self.kubectl_arguments())
    }

    /// All but the group, which takes a search to find and almost never decides.
    fn names(&self) -> (&str, &str, &str) {
        (&self.kind, &self.namespace, &self.name)
    }
}

impl fmt::Display for ObjectRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.kind, self.qualified_name())
    }
}

impl PartialEq for ObjectRef {
    fn eq(&self, other: &Self) -> bool {
        self.names() == other.names() && self.group() == other.group()
    }
}

impl Eq for ObjectRef {}

impl PartialOrd for ObjectRef {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for ObjectRef {
    fn cmp(&self, other: &Self) -> Ordering {
        self.names().cmp(&other.names()).then_with(|| self.group().cmp(other.group()))
    }
}

impl Hash for ObjectRef {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.names().hash(state);
    }
}
