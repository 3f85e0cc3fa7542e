//! `diff FILE`.

use std::path::PathBuf;

use anyhow::Result;
use argo_cli::{Exit, Session};
use argo_model::text::shell_quote;

use super::target::{Part, Target};
use crate::archive::Keys;
use crate::rules::differences;

#[derive(clap::Args)]
pub(crate) struct Diff {
    /// The backup or export, or - for standard input
    file: PathBuf,
    #[command(flatten)]
    part: Part,
    #[command(flatten)]
    keys: Keys,
}

impl Diff {
    pub(super) async fn run(self, session: &Session) -> Result<Exit> {
        let target = match Target::open(session, &self.file, &self.keys, &self.part, false).await? {
            Ok(target) => target,
            Err(damage) => return super::refuse(session, damage),
        };
        let restore = self.restore_command(session);
        session
            .diagnose(|snapshot| {
                let (comparison, mut diagnosis) = target.examine(snapshot)?;
                diagnosis.findings.extend(differences::in_full(comparison, &restore));
                diagnosis.all_clear = format!("The cluster matches the backup ({}).", comparison.extent());
                Ok(diagnosis)
            })
            .await
    }

    /// The command that restores the same selection.
    fn restore_command(&self, session: &Session) -> String {
        let hints = session.hints();
        let mut words = vec![self.file.display().to_string()];
        words.extend(self.part.names.iter().map(ToString::to_string));
        words.extend(self.part.project.iter().map(|project| format!("--project={project}")));
        words.extend(hints.namespace.iter().map(|namespace| format!("--namespace={namespace}")));
        words.extend(hints.selector.iter().map(|selector| format!("--selector={selector}")));
        words.extend(self.keys.as_arguments());
        let quoted: Vec<String> = words.iter().map(|word| shell_quote(word)).collect();
        format!("kubectl argo-backup restore {}", quoted.join(" "))
    }
}
