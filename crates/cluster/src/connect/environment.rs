//! What the process inherits, as a value, so that connecting can be tested without changing the real environment.

use std::collections::HashMap;
use std::ffi::OsString;
use std::io::IsTerminal;
use std::path::PathBuf;

const SERVICE_ACCOUNT_DIR: &str = "/var/run/secrets/kubernetes.io/serviceaccount";

/// Everything besides the flags that decides how to connect.
#[derive(Clone, Default)]
pub struct Environment {
    /// Environment variables, such as `KUBECONFIG` and `HTTPS_PROXY`.
    pub variables: HashMap<OsString, OsString>,
    /// The folder that holds `.kube/config`.
    pub home: Option<PathBuf>,
    /// Where a Pod's service account is mounted.
    pub service_account_dir: Option<PathBuf>,
    /// Whether a credential plugin may ask questions on standard input.
    pub interactive: bool,
}

impl Environment {
    /// The environment of this process.
    pub fn current() -> Self {
        Self {
            variables: std::env::vars_os().collect(),
            home: std::env::home_dir(),
            service_account_dir: Some(SERVICE_ACCOUNT_DIR.into()),
            interactive: std::io::stdin().is_terminal(),
        }
    }

    /// A variable's value. As in Go, an empty one counts as unset.
    pub(super) fn raw(&self, name: &str) -> Option<&OsString> {
        self.variables.get(std::ffi::OsStr::new(name)).filter(|value| !value.is_empty())
    }

    /// A variable's value, if it is text.
    pub(super) fn text(&self, name: &str) -> Option<&str> {
        self.raw(name)?.to_str()
    }
}
