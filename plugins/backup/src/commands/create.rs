//! `create FILE`.

use std::collections::BTreeSet;
use std::io::{self, BufWriter, ErrorKind, IsTerminal, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, ensure};
use argo_cli::{Exit, Session};
use argo_files::{PrivateFile, is_pipe};
use argo_model::{Timestamp, text};
use argo_report::{Block, Diagnosis, Section};

use super::overview::Overview;
use crate::archive::{Format, Header, Lock, Summary, Writer};
use crate::collect::{Collection, Notes, Subject};
use crate::rules::damage;
use crate::selection::Name;
use crate::state::{Live, StateKind};
use crate::subjects::Saved;

#[derive(clap::Args)]
pub(crate) struct Create {
    /// The file to write, or - for standard output
    file: PathBuf,
    /// Write the objects in this format
    #[arg(long = "format", value_name = "FORMAT", value_enum, default_value_t)]
    file_format: Format,
    /// Replace FILE if it exists, once the new backup is complete
    #[arg(long, alias = "force")]
    overwrite: bool,
    /// Also save this ConfigMap or Secret of Argo CD's namespace; repeatable
    #[arg(long, value_name = "KIND/NAME")]
    include: Vec<Name>,
    /// Also save objects that are being deleted, so that a restore brings them back
    #[arg(long)]
    include_deleting: bool,
    /// Encrypt to this age public key; repeatable
    #[arg(short, long, value_name = "KEY", help_heading = "Encryption")]
    recipient: Vec<String>,
    /// Encrypt to the age public keys in this file; repeatable
    #[arg(short = 'R', long, value_name = "FILE", help_heading = "Encryption")]
    recipients_file: Vec<PathBuf>,
    /// Encrypt with a passphrase, which is asked for
    #[arg(long, help_heading = "Encryption", conflicts_with_all = ["recipient", "recipients_file"])]
    passphrase: bool,
    /// Encrypt with the passphrase in this file
    #[arg(long, value_name = "FILE", help_heading = "Encryption", conflicts_with_all = ["recipient", "recipients_file"])]
    passphrase_file: Option<PathBuf>,
}

/// Where the bytes go.
enum Destination {
    File(PrivateFile),
    Stream(Box<dyn Write>),
}

impl Create {
    pub(super) async fn run(self, session: &Session, is_dry_run: bool) -> Result<Exit> {
        ensure!(session.selection().selector.is_none(), "a backup is always whole; select with -l when you restore it");
        if is_pipe(&self.file) {
            session.report_on_stderr();
        }
        self.check_destination()?;
        let lock = self.lock()?;
        let (home, other_homes) = find_home(session).await?;
        let client = session.source().await?.client(None).await?;
        let (live, header) = (Live(&client), Header::new(client.context(), client.server(), &home, Timestamp::now()));
        let subject = Subject {
            home: &home,
            other_homes: &other_homes,
            included: &self.include,
            includes_deleting: self.include_deleting,
        };

        let collection = session.with_progress("Reading the settings", Collection::start(live, &subject)).await?;
        // A namespace that is being deleted loses its ConfigMaps first, while finalizers still hold its apps.
        let is_rescue = self.include_deleting && matches!(live.is_terminating(&home).await, Ok(true));
        if !collection.has_settings() && !is_rescue {
            return super::refuse(session, damage::nothing_to_save(&home));
        }
        let mut destination = self.open(is_dry_run)?;
        let out: &mut dyn Write = match &mut destination {
            Destination::File(file) => file,
            Destination::Stream(stream) => stream,
        };
        let writing = lock.write(out, async |out| {
            let writer = Writer::start(out, self.file_format, &header).context("cannot write the backup")?;
            collection.finish(live, writer).await
        });
        let (summary, notes) = session.with_progress("Saving the apps", writing).await?;
        if let Destination::File(file) = destination {
            file.commit().map_err(|error| self.unwritable(&error))?;
        }
        session.report(self.diagnosis(&header, &summary, notes, &lock, is_dry_run))
    }

    /// Fails before anything is asked or read. The file itself is opened late, so that Ctrl-C leaves no draft.
    fn check_destination(&self) -> Result<()> {
        let is_screen = is_pipe(&self.file) && io::stdout().is_terminal();
        ensure!(!is_screen, "a backup holds secrets, so it is not written to a terminal; name a file, or use a pipe");
        self.open(false).map(drop)
    }

    fn open(&self, is_dry_run: bool) -> Result<Destination> {
        Ok(if is_dry_run {
            Destination::Stream(Box::new(io::sink()))
        } else if is_pipe(&self.file) {
            Destination::Stream(Box::new(BufWriter::new(io::stdout())))
        } else {
            Destination::File(PrivateFile::create(&self.file, self.overwrite).map_err(|error| self.unwritable(&error))?)
        })
    }

    fn unwritable(&self, error: &io::Error) -> anyhow::Error {
        let file = self.file.display();
        match error.kind() {
            ErrorKind::AlreadyExists => anyhow!("{file} exists; choose another name, or replace it with --overwrite"),
            ErrorKind::InvalidInput => anyhow!("{file} is not a regular file; name one, or - for standard output"),
            _ => anyhow!("cannot write {file}: {error}"),
        }
    }

    fn lock(&self) -> Result<Lock> {
        if self.passphrase || self.passphrase_file.is_some() {
            Lock::for_passphrase(self.passphrase_file.as_deref())
        } else {
            Lock::for_recipients(&self.recipient, &self.recipients_file)
        }
    }

    fn diagnosis(&self, header: &Header, summary: &Summary, notes: Notes, lock: &Lock, is_dry_run: bool) -> Diagnosis {
        let name = if is_pipe(&self.file) { "standard output".to_owned() } else { self.file.display().to_string() };
        let mut diagnosis = Diagnosis::default();
        diagnosis.sections.push(Overview::sealed(&name, lock.encrypts(), header, summary).section([]));
        let saved = Saved {
            needs: Some(&notes.needs),
            left_out: &summary.left_out,
            coverage: Some(summary.coverage),
            were_syncing: &notes.were_syncing,
            holds_apps: summary.kinds.contains_key(&StateKind::Application),
        };
        argo_rules::run::<Saved>(&saved).report(&mut diagnosis);
        notes.gaps.iter().for_each(|(check, gap)| diagnosis.skip(*check, gap));

        let count = text::count(summary.objects, "object");
        let mut closing = match (is_dry_run, lock.encrypts()) {
            (true, _) => format!("Dry run: {count} would be saved. Nothing was written."),
            (false, true) => format!("Saved {count}."),
            (false, false) => {
                format!("Saved {count}. They include Argo CD's secrets, readable by whoever has the file.")
            }
        };
        if notes.hidden_from_import > 0 {
            let hidden = notes.hidden_from_import;
            closing += &format!(" `argocd admin import` passes over {hidden} of them; `restore` brings back all.");
        }
        diagnosis.sections.push(Section::after("").block(Block::Paragraph(closing)));
        diagnosis
    }
}

/// The namespace of the Argo CD to save, and those of the others. As with `argocd admin export`, `-n` names it too.
async fn find_home(session: &Session) -> Result<(String, BTreeSet<String>)> {
    let selection = session.selection();
    let named = selection.argocd_namespace.as_ref().or(selection.namespace.as_ref());
    session
        .collect(|snapshot| {
            let installs = argocd::installs(snapshot)?;
            let home = match named {
                Some(named) => named.clone(),
                None => installs.primary()?.home.clone(),
            };
            let others = super::target::other_homes(&installs, &home);
            Ok((home, others))
        })
        .await
}
