//! The Secrets with which Argo CD reaches repositories and clusters.
//!
//! Each is reduced on arrival to its URL without the user part, its project, the names of its keys, and what was
//! worked out from its values. No value is kept, shown or sent anywhere.

mod expiry;
mod known_hosts;
mod login;
mod pick;
mod unseen;

pub use self::expiry::{ClusterLogin, Expiry};
pub use self::known_hosts::{KnownHosts, known_hosts, known_hosts_entry};
pub use self::login::{Login, LoginSecret, has_password, has_user, logins};
pub use self::pick::{Pick, Wanted};
pub use self::unseen::{Unseen, unseen};
