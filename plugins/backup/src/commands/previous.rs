//! Saves what a restore is about to overwrite or delete, as a backup of its own.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use argo_files::PrivateFile;
use argo_model::Timestamp;
use argo_plan::{Plan, Risk};
use futures::future::try_join_all;

use crate::archive::{Coverage, Format, Header, Lock, Summary, Writer};
use crate::state::{Live, StateKind};

/// Returns the new file, or `None` if the plan only creates.
pub(super) async fn save(live: Live<'_>, plan: &Plan, home: &str, lock: &Lock) -> Result<Option<PathBuf>> {
    let at_risk = plan.steps.iter().filter(|step| step.risks.contains(&Risk::Delete)).map(|step| &step.target);
    let reads = at_risk.filter_map(|target| {
        let kind = StateKind::of(&target.kind.api_version(), &target.kind.kind)?;
        Some(live.get(kind, &target.namespace, &target.name))
    });
    let mut entries: Vec<_> = try_join_all(reads).await?.into_iter().flatten().collect();
    if entries.is_empty() {
        return Ok(None);
    }

    let (now, folder) = (Timestamp::now(), argo_plan::state_folder()?.join("backups"));
    let extension = if lock.encrypts() { "backup.age" } else { "backup" };
    let path = folder.join(format!("{}-before-restore.{extension}", now.strftime("%Y%m%dT%H%M%S%.3fZ")));
    let header = Header::new(live.0.context(), live.0.server(), home, now);
    let write = async {
        fs::create_dir_all(&folder)?;
        let mut file = PrivateFile::create(&path, false)?;
        let fill = async |out: &mut dyn std::io::Write| {
            let mut writer = Writer::start(out, Format::Native, &header)?;
            for entry in &mut entries {
                entry.drop_requests();
                writer.add(entry)?;
            }
            Ok(writer.finish(Summary { coverage: Coverage::Selection, ..Summary::default() })?)
        };
        lock.write(&mut file, fill).await?;
        anyhow::Ok(file.commit()?)
    };
    let advice = "set XDG_STATE_HOME to a folder that you can write";
    write.await.with_context(|| format!("cannot save the previous state as {} ({advice})", path.display()))?;
    Ok(Some(path))
}
