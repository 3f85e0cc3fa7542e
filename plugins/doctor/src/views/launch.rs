//! What a container's command, arguments and environment say about it, with none of their text.

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use super::script::{self, file_name};

/// Where `copyutil` leaves the sidecars' server binary.
pub(crate) const BINARY_FOLDER: &str = "/var/run/argocd";
/// Where a sidecar reads `plugin.yaml`, unless told otherwise.
pub(crate) const CONFIG_FOLDER: &str = "/home/argocd/cmp-server/config";
/// Where sidecars make their sockets and the repo-server looks for them, unless told otherwise.
pub(crate) const SOCKET_FOLDER: &str = "/home/argocd/cmp-server/plugins";

const PLUGIN_SERVER: &str = "argocd-cmp-server";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Launch {
    /// The path by which it starts the plugin server, if it plainly does.
    pub(crate) plugin_server: Option<String>,
    pub(crate) config_folder: Option<String>,
    pub(crate) socket_folder: Option<String>,
    /// Replaces `/tmp` as the place where the plugin server unpacks repositories.
    pub(crate) work_folder: Option<String>,
    /// Whether one of those folders comes from a ConfigMap or a Secret, and so is not known.
    pub(crate) has_indirect_folder: bool,
    /// The files that it writes in bin folders.
    pub(crate) installs: Vec<Installed>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Installed {
    pub(crate) path: String,
    /// Whether the script goes on to run it or to copy it elsewhere, so that it may be meant for this container alone.
    pub(crate) is_used_here: bool,
}

/// The fields of a real container, or the `launch` that a capture has in their place.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Declared {
    command: Vec<Value>,
    args: Vec<Value>,
    env: Vec<Value>,
    launch: Option<Launch>,
}

pub(super) fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Launch, D::Error> {
    let mut declared = Declared::deserialize(deserializer)?;
    Ok(declared.launch.take().unwrap_or_else(|| declared.reduce()))
}

pub(super) fn serialize<S: Serializer>(launch: &Launch, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map([("launch", launch)])
}

impl Declared {
    fn reduce(&self) -> Launch {
        let argv: Vec<_> = self.command.iter().chain(&self.args).filter_map(Value::as_str).map(str::to_owned).collect();
        let commands = script::commands(&argv);
        let renamed = self.literal("ARGOCD_BINARY_NAME").is_some_and(|name| name == PLUGIN_SERVER);
        let server = commands
            .iter()
            .filter_map(|command| script::program_and_arguments(command))
            .find(|(program, _)| file_name(program) == PLUGIN_SERVER || (renamed && file_name(program) == "argocd"));
        let folders = ["ARGOCD_PLUGINSOCKFILEPATH", "ARGOCD_CMP_WORKDIR", "TMPDIR"];
        let [socket_folder, work_folder, temporary_folder] = folders.map(|name| self.literal(name));
        Launch {
            plugin_server: server.map(|(program, _)| program.to_owned()),
            config_folder: commands.iter().find_map(|command| flag_value(command, "--config-dir-path")),
            socket_folder,
            work_folder: work_folder.or(temporary_folder),
            has_indirect_folder: folders
                .iter()
                .any(|name| self.variable(name).is_some() && self.literal(name).is_none()),
            installs: (commands.iter().filter_map(|command| script::installed_file(command)))
                .map(|path| Installed {
                    is_used_here: commands.iter().any(|command| script::uses(command, &path)),
                    path,
                })
                .collect(),
        }
    }

    fn variable(&self, name: &str) -> Option<&Value> {
        self.env.iter().rfind(|variable| variable["name"] == name)
    }

    fn literal(&self, name: &str) -> Option<String> {
        self.variable(name)?["value"].as_str().map(str::to_owned)
    }
}

fn flag_value(words: &[String], flag: &str) -> Option<String> {
    let joined = words.iter().find_map(|word| word.strip_prefix(flag)?.strip_prefix('='));
    joined.map(str::to_owned).or_else(|| words.iter().skip_while(|word| *word != flag).nth(1).cloned())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn the_server_and_its_folder_are_found_however_it_is_started(
            wrapper in "(tini -- |env A=hunter2 )?",
            program in "(/[a-c]{1,3}){0,2}/argocd-cmp-server",
            joint in "[= ]",
            folder in "(/[a-c]{1,3}){1,2}",
            is_script: bool,
        ) {
            let line = format!("{wrapper}{program} --token hunter2 --config-dir-path{joint}{folder}");
            let script = format!("login hunter2 && exec {line}");
            let command = if is_script { vec!["sh", "-ec", &script] } else { line.split(' ').collect() };
            let launch = deserialize(serde_json::json!({"command": command}))?;
            prop_assert!(!serde_json::to_string(&launch)?.contains("hunter2"));
            prop_assert_eq!((launch.plugin_server, launch.config_folder), (Some(program), Some(folder)));
        }
    }
}
