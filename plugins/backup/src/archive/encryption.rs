//! age encryption. The files are ordinary age files, so the `age` program opens them too.

use std::io::{self, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};

use age::armor::ArmoredReader;
use age::secrecy::SecretString;
use age::{DecryptError, Decryptor, Encryptor, Identity, IdentityFile, Recipient, scrypt};
use anyhow::{Context, Result, anyhow, bail, ensure};

use super::ReadError;

const MAGIC: [&[u8]; 2] = [b"age-encryption.org/", b"-----BEGIN AGE ENCRYPTED FILE-----"];
/// The `age` program's limit. The library's default depends on how fast this machine is just now.
const MAX_WORK_FACTOR: u8 = 22;

/// Who can open a file that is about to be written. The default is no encryption.
#[derive(Default)]
pub(crate) struct Lock(Vec<Box<dyn Recipient + Send>>);

impl Lock {
    /// From public keys, given one by one and in files with one on each line.
    pub(crate) fn for_recipients(keys: &[String], files: &[PathBuf]) -> Result<Self> {
        let mut recipients = Vec::new();
        for key in keys {
            recipients.push(parse_recipient(key).context("--recipient")?);
        }
        for file in files {
            let (text, before) = (read_text(file)?, recipients.len());
            for (line, number) in text.lines().map(str::trim).zip(1..) {
                if !line.is_empty() && !line.starts_with('#') {
                    recipients.push(parse_recipient(line).with_context(|| format!("{}:{number}", file.display()))?);
                }
            }
            // Or the backup would be written in the clear.
            ensure!(recipients.len() > before, "{} holds no recipient", file.display());
        }
        Ok(Self(recipients))
    }

    /// From the passphrase in a file, or else one typed twice.
    pub(crate) fn for_passphrase(file: Option<&Path>) -> Result<Self> {
        Ok(Self::with(passphrase(file, true)?))
    }

    fn with(passphrase: SecretString) -> Self {
        Self(vec![Box::new(scrypt::Recipient::new(passphrase))])
    }

    pub(crate) fn encrypts(&self) -> bool {
        !self.0.is_empty()
    }

    /// Lets `write` write to `out`, through the encryption if there is any.
    pub(crate) async fn write<T>(
        &self,
        out: &mut dyn Write,
        write: impl AsyncFnOnce(&mut dyn Write) -> Result<T>,
    ) -> Result<T> {
        if !self.encrypts() {
            return write(out).await;
        }
        let recipients = self.0.iter().map(|recipient| recipient.as_ref() as &dyn Recipient);
        let mut encrypted = Encryptor::with_recipients(recipients)?.wrap_output(out)?;
        let written = write(&mut encrypted).await?;
        encrypted.finish()?.flush()?;
        Ok(written)
    }
}

/// The flags that open an encrypted backup.
#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Decryption")]
pub(crate) struct Keys {
    /// Open the backup with the age private key in this file; repeatable
    #[arg(short = 'i', long, value_name = "FILE")]
    identity: Vec<PathBuf>,

    /// Read the backup's passphrase from this file instead of asking for it
    #[arg(long, value_name = "FILE")]
    passphrase_file: Option<PathBuf>,
}

impl Keys {
    #[cfg(test)]
    pub(super) fn in_file(identity: &str) -> (Self, Lock) {
        let keys = Self { identity: vec![identity.into()], passphrase_file: None };
        let (_, lock) = keys.identities("").unwrap();
        (keys, lock)
    }

    /// The flags as given, to repeat in a suggested command.
    pub(crate) fn as_arguments(&self) -> impl Iterator<Item = String> {
        let identities = self.identity.iter().map(|path| format!("--identity={}", path.display()));
        identities.chain(self.passphrase_file.iter().map(|path| format!("--passphrase-file={}", path.display())))
    }

    /// Decrypts `bytes` if they are encrypted, and returns the lock that protects another file in the same way.
    pub(crate) fn open(&self, file: &str, bytes: Vec<u8>) -> Result<(Vec<u8>, Lock), ReadError> {
        if !MAGIC.iter().any(|magic| bytes.trim_ascii_start().starts_with(magic)) {
            return Ok((bytes, Lock::default()));
        }
        let decryptor = Decryptor::new_buffered(ArmoredReader::new(bytes.trim_ascii_start()));
        let decryptor = decryptor.map_err(|error| explain(file, error))?;
        let (identities, lock) = if decryptor.is_scrypt() { self.passphrase()? } else { self.identities(file)? };
        let identities = identities.iter().map(|identity| identity.as_ref() as &dyn Identity);
        let mut plain = Vec::with_capacity(bytes.len());
        let mut reader = decryptor.decrypt(identities).map_err(|error| explain(file, error))?;
        reader.read_to_end(&mut plain).map_err(|error| explain(file, error.into()))?;
        Ok((plain, lock))
    }

    fn passphrase(&self) -> Result<(Identities, Lock)> {
        let passphrase = passphrase(self.passphrase_file.as_deref(), false)?;
        let mut identity = scrypt::Identity::new(passphrase.clone());
        identity.set_max_work_factor(MAX_WORK_FACTOR);
        Ok((vec![Box::new(identity)], Lock::with(passphrase)))
    }

    fn identities(&self, file: &str) -> Result<(Identities, Lock)> {
        ensure!(!self.identity.is_empty(), "{file} is encrypted; pass the private key with --identity FILE");
        let (mut identities, mut lock) = (Vec::new(), Lock::default());
        for path in &self.identity {
            let keys = IdentityFile::from_buffer(read_text(path)?.as_bytes()).map_err(|_| {
                anyhow!(
                    "{} is not a file of age private keys; for an SSH or plugin key, pipe `age --decrypt` into `-`",
                    path.display()
                )
            })?;
            lock.0.extend(keys.to_recipients()?);
            identities.extend(keys.into_identities()?);
        }
        // age refuses to mix post-quantum keys with classic ones, and any of the user's keys will do.
        let all = lock.0.iter().map(|recipient| recipient.as_ref() as &dyn Recipient);
        if Encryptor::with_recipients(all).is_err() {
            lock.0.truncate(1);
        }
        Ok((identities, lock))
    }
}

type Identities = Vec<Box<dyn Identity + Send + Sync>>;

fn explain(file: &str, error: DecryptError) -> ReadError {
    match error {
        DecryptError::NoMatchingKeys => anyhow!("no key given with --identity opens {file}").into(),
        DecryptError::DecryptionFailed | DecryptError::KeyDecryptionFailed => {
            anyhow!("the passphrase or key does not open {file}").into()
        }
        DecryptError::ExcessiveWork { .. } | DecryptError::UnknownFormat => {
            anyhow!("{file} cannot be decrypted ({error}); try piping `age --decrypt` into `-`").into()
        }
        DecryptError::Io(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
            ReadError::Truncated("the encrypted stream ends early".to_owned())
        }
        _ => ReadError::Altered("the encrypted stream fails its check, so it was changed or cut short".to_owned()),
    }
}

/// The error does not quote the text, which may be a private key given by mistake.
#[allow(deprecated, reason = "X25519 keys are what most people have")]
fn parse_recipient(key: &str) -> Result<Box<dyn Recipient + Send>> {
    if let Ok(recipient) = key.parse::<age::x25519::Recipient>() {
        return Ok(Box::new(recipient));
    }
    match key.parse::<age::pq::Recipient>() {
        Ok(recipient) => Ok(Box::new(recipient)),
        Err(_) => bail!("not an age public key (age1...); for an SSH or plugin key, pipe `create -` into `age`"),
    }
}

fn passphrase(file: Option<&Path>, is_new: bool) -> Result<SecretString> {
    if let Some(file) = file {
        let text = read_text(file)?;
        let first_line = text.lines().next().filter(|line| !line.is_empty());
        return Ok(first_line.with_context(|| format!("{} holds no passphrase", file.display()))?.into());
    }
    ensure!(
        io::stderr().is_terminal(),
        "a passphrase is needed, and there is no terminal; pass --passphrase-file FILE"
    );
    let mut prompt = dialoguer::Password::new().with_prompt("Passphrase");
    if is_new {
        prompt = prompt.with_confirmation("Once more", "They differ");
    }
    Ok(prompt.interact().context("cannot read the passphrase")?.into())
}

fn read_text(path: &Path) -> Result<String> {
    Ok(argo_files::decode_text(&path.display().to_string(), &argo_files::read_raw(path)?)?.into_owned())
}
