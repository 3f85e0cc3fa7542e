//! What may be shown of text and values from outside. Whatever is not known to be safe is withheld.
//!
//! Prose passes one gate, [`Redacted`], which keeps the `wordings` that it knows and the `words` of error messages.
//! Values are kept by where they stand: `settings`, `annotations`, and for diffs `fields`. URLs lose their credentials.

pub(crate) mod annotations;
mod fields;
mod prose;
mod settings;
mod urls;
mod wordings;
mod words;

pub use self::fields::field;
pub use self::prose::Redacted;
pub(crate) use self::settings::command_line;
pub use self::settings::{is_secret_name, setting};
pub(crate) use self::urls::deserialize_urls;
pub use self::urls::{deserialize_url, url, urls};
pub use self::words::deserialize_reason;

/// What stands in for whatever is withheld.
pub const MASK: &str = "[redacted]";
