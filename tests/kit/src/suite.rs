//! Running a command as the manual or a report spells it.

use std::path::Path;

use crate::{Args, Lab, Plugin, Run};

/// Every plugin: `const SUITE: Suite = Suite::beside(env!("CARGO_BIN_EXE_kubectl-argo_explain"));`
#[derive(Clone, Copy, Debug)]
pub struct Suite {
    any_binary: &'static str,
}

impl Suite {
    /// The plugins in the folder of this one.
    pub const fn beside(any_binary: &'static str) -> Self {
        Self { any_binary }
    }

    /// A run of `kubectl argo-NAME ARGUMENTS`, or just `NAME ARGUMENTS`, with no cluster in reach.
    pub fn offline(self, command: impl Args) -> Run {
        let (plugin, arguments) = self.resolve(command);
        plugin.offline(arguments)
    }

    /// The same against a lab, as its administrator.
    pub fn on(self, lab: &Lab, command: impl Args) -> Run {
        let (plugin, arguments) = self.resolve(command);
        plugin.on(lab, arguments)
    }

    pub(crate) fn folder(self) -> &'static Path {
        Path::new(self.any_binary).parent().expect("a binary is in a folder")
    }

    fn resolve(self, command: impl Args) -> (Plugin, Vec<String>) {
        let mut words = command.words().into_iter().skip_while(|word| word == "kubectl");
        let name = words.next().expect("a command names its plugin");
        let name = name.strip_prefix("argo-").unwrap_or(&name);
        let binary = Path::new(self.any_binary).with_file_name(format!("kubectl-argo_{name}"));
        (Plugin::new(binary.display().to_string().leak()), words.collect())
    }
}
