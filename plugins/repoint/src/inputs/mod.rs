//! What this plugin reads beyond the shared views. Every answer here is free of secrets, since captures hold it.

mod checkout;
mod contents;
mod inspection;
mod repos;
mod set;
mod value_holders;

pub(crate) use checkout::{Checkout, EditedFile, EditedObjects};
pub(crate) use contents::{Contents, Declared, Listing};
pub(crate) use inspection::{Inspect, Inspection};
pub(crate) use repos::Repos;
pub(crate) use set::Set;
pub(crate) use value_holders::ValueHolders;
