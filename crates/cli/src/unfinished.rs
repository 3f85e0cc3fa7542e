//! Plans that were cut short. While a plan runs, a locked note lies beside its journal; one that nobody has locked
//! was left by a run that was killed.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use argo_model::text::shell_quote;
use argo_report::{Block, Fix, Section};
use serde::{Deserialize, Serialize};

/// What a later run needs in order to offer a way on and a way back.
#[derive(Serialize, Deserialize)]
pub(crate) struct Unfinished {
    pub(crate) journal: PathBuf,
    /// The API server, or for file edits the working folder.
    pub(crate) place: String,
    /// What was asked, whatever the consent.
    pub(crate) question: String,
    pub(crate) finish: String,
    pub(crate) undo: String,
}

/// The note of the plan that is running.
pub(crate) struct Running {
    path: PathBuf,
    _lock: File,
}

impl Running {
    pub(crate) fn end(self) {
        let _ = fs::remove_file(&self.path);
    }
}

impl Unfinished {
    /// Without the note the journal still serves, so a failure to write it stops nothing.
    pub(crate) fn start(&self) -> Option<Running> {
        let path = self.path();
        fs::create_dir_all(path.parent()?).ok()?;
        // It is empty until it is locked, so that no other run takes it for one that was left.
        argo_files::write_private(&path, b"", true).ok()?;
        let mut lock = File::options().write(true).open(&path).ok()?;
        lock.lock().ok()?;
        lock.write_all(&serde_json::to_vec(self).ok()?).and_then(|()| lock.sync_all()).ok()?;
        Some(Running { path, _lock: lock })
    }

    /// Those that were cut short, the latest first.
    pub(crate) fn all() -> Vec<Self> {
        argo_plan::state_folder().into_iter().flat_map(|folder| Self::all_in(&folder)).collect()
    }

    fn all_in(state: &Path) -> Vec<Self> {
        let notes = fs::read_dir(state.join(FOLDER)).into_iter().flatten();
        let read = |path: &Path| {
            // Its run may end, and so unlock it, after it has been opened here.
            let file = File::open(path).ok().filter(|file| file.try_lock_shared().is_ok() && path.exists())?;
            serde_json::from_reader::<_, Self>(std::io::BufReader::new(file)).ok()
        };
        let mut found: Vec<_> = notes.flatten().filter_map(|note| read(&note.path())).collect();
        found.retain(|note| note.journal.exists());
        found.sort_by(|one, other| other.journal.cmp(&one.journal));
        found
    }

    pub(crate) fn forget(&self) {
        let _ = fs::remove_file(self.path());
    }

    fn path(&self) -> PathBuf {
        let folder = self.journal.ancestors().nth(2).unwrap_or(Path::new("")).join(FOLDER);
        folder.join(self.journal.file_stem().unwrap_or_default()).with_added_extension("json")
    }
}

const FOLDER: &str = "unfinished";

/// The offer. Runs are undone from the latest back, so only that one is spelt out.
pub(crate) fn section(runs: &[Unfinished]) -> Option<Section> {
    let data =
        runs.iter().map(|run| serde_json::json!({"journal": run.journal, "finish": run.finish, "undo": run.undo}));
    let latest = runs.first()?;
    let more = if runs.len() > 1 { format!(", and so were {} before it", runs.len() - 1) } else { String::new() };
    let name = latest.journal.file_stem().unwrap_or_default().display();
    let section = Section::before(format!("The run {name} was cut short in the middle of its plan{more}"))
        .data("unfinished", Vec::from_iter(data));
    let offer = Block::Steps(vec![
        Fix::new("Finish it:").command(&latest.finish),
        Fix::new("Or undo it:").command(&latest.undo),
        Fix::new("Or, if it has been dealt with, dismiss this:")
            .command(format!("rm {}", shell_quote(&latest.path().to_string_lossy()))),
    ]);
    Some(section.block(offer))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_run_that_did_not_end_is_offered_however_closely_it_is_watched() {
        let state = tempfile::tempdir().unwrap();
        fs::create_dir(state.path().join("journals")).unwrap();
        let start = |number: usize| {
            let (journal, [place, question, finish, undo]) =
                (state.path().join(format!("journals/{number}.jsonl")), Default::default());
            fs::write(&journal, "").unwrap();
            Unfinished { journal, place, question, finish, undo }.start().unwrap()
        };
        std::thread::scope(|scope| {
            let runs = scope.spawn(|| (1..200).for_each(|number| start(number).end()));
            while !runs.is_finished() {
                assert!(Unfinished::all_in(state.path()).is_empty());
            }
        });
        drop(start(0));
        assert_eq!(Unfinished::all_in(state.path()).len(), 1);
    }
}
