//! Runs a kubeconfig's credential plugin. kube would run it three times, and say little when it fails.

use std::io::ErrorKind;
use std::process::Stdio;
use std::time::Duration;

use jiff::Timestamp;
use kube::config::{Cluster, ExecAuthCluster, ExecConfig, ExecInteractiveMode};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::process::Command;

use super::ConnectError;

/// Long enough for a person to log in.
const INTERACTIVE_DEADLINE: Duration = Duration::from_secs(300);
/// A plugin makes several requests of its own, so without a terminal it gets this many request timeouts.
const TIMEOUTS_PER_RUN: u32 = 4;

/// What a plugin hands back: a token, a certificate with its key, or both.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Credential {
    pub token: Option<String>,
    pub client_certificate_data: Option<String>,
    pub client_key_data: Option<String>,
    pub expiration_timestamp: Option<Timestamp>,
}

#[derive(Deserialize)]
struct Reply {
    status: Credential,
}

/// A credential plugin, ready to run.
pub(super) struct ExecPlugin {
    config: ExecConfig,
    command: String,
    /// The `ExecCredential` passed in `KUBERNETES_EXEC_INFO`.
    request: Value,
    interactive: bool,
    deadline: Duration,
}

impl ExecPlugin {
    pub(super) fn new(
        config: ExecConfig,
        cluster: &Cluster,
        on_terminal: bool,
        timeout: Duration,
    ) -> Result<Self, ConnectError> {
        let no_command = || ConnectError::Credentials("the kubeconfig's exec section has no command".to_owned());
        let command = config.command.clone().ok_or_else(no_command)?;
        if config.interactive_mode == Some(ExecInteractiveMode::Always) && !on_terminal {
            let problem = "needs a terminal (interactiveMode: Always), and standard input is not one".to_owned();
            return Err(ConnectError::PluginFailed { command, problem });
        }
        let interactive = on_terminal && config.interactive_mode != Some(ExecInteractiveMode::Never);
        let spec = if config.provide_cluster_info {
            let cluster = ExecAuthCluster::try_from(cluster).map_err(|error| ConnectError::Tls(error.to_string()))?;
            json!({"interactive": interactive, "cluster": cluster})
        } else {
            json!({"interactive": interactive})
        };
        let request = json!({"apiVersion": config.api_version, "kind": "ExecCredential", "spec": spec});
        let deadline = if interactive { INTERACTIVE_DEADLINE } else { timeout * TIMEOUTS_PER_RUN };
        Ok(Self { config, command, request, interactive, deadline })
    }

    /// Runs the plugin. Its prompts and complaints go to our standard error; its output is never quoted.
    pub(super) async fn run(&self) -> Result<Credential, ConnectError> {
        static TERMINAL: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());
        // Two logins at once would read each other's answers.
        let _turn = if self.interactive { Some(TERMINAL.lock().await) } else { None };
        let variables = self.config.env.iter().flatten().filter_map(|entry| entry.get("name").zip(entry.get("value")));
        let child = Command::new(&self.command)
            .args(self.config.args.iter().flatten())
            .envs(variables)
            .env("KUBERNETES_EXEC_INFO", self.request.to_string())
            .stdin(if self.interactive { Stdio::inherit() } else { Stdio::null() })
            .stdout(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .map_err(|error| match error.kind() {
                ErrorKind::NotFound => self.missing(),
                _ => self.failed(format!("could not be started ({error})")),
            })?;
        let output = tokio::time::timeout(self.deadline, child.wait_with_output())
            .await
            .map_err(|_| self.failed(format!("did not finish in {:?}", self.deadline)))?
            .map_err(|error| self.failed(format!("could not be read ({error})")))?;
        if !output.status.success() {
            return Err(self.failed(format!("failed ({})", output.status)));
        }
        let Reply { status: mut credential } = argo_files::parse_value(&String::from_utf8_lossy(&output.stdout))
            .ok()
            .and_then(|reply| serde_json::from_value(reply).ok())
            .ok_or_else(|| self.failed("did not print an ExecCredential".to_owned()))?;
        for field in [&mut credential.token, &mut credential.client_certificate_data, &mut credential.client_key_data] {
            field.take_if(|text| text.is_empty());
        }
        if credential.token.is_none() && credential.client_certificate_data.is_none() {
            return Err(self.failed("gave neither a token nor a certificate".to_owned()));
        }
        Ok(credential)
    }

    fn missing(&self) -> ConnectError {
        let hint = self.config.install_hint.as_deref().map(str::trim).filter(|hint| !hint.is_empty());
        let hint = hint.unwrap_or("install it, or put it on PATH").to_owned();
        ConnectError::PluginMissing { command: self.command.clone(), hint }
    }

    fn failed(&self, problem: String) -> ConnectError {
        ConnectError::PluginFailed { command: self.command.clone(), problem }
    }
}
