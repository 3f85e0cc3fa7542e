//! Renders a source as Argo CD's repo-server would, with the user's `helm` and `kustomize`.
//!
//! It takes two steps. A [`Gatherer`] reads a source's files and writes a [`Recipe`]: every file that goes in, and the
//! command. That starts no renderer, and equal recipes render alike. The [`Renderer`] then copies just those files to a
//! scratch folder, and runs the tool there with an empty home.
//!
//! The files may be a stranger's. So the gatherer refuses whatever leaves the repository or would run a program, and
//! asks [`argo_git::Remotes::permit`] about every URL.

mod charts;
mod directory;
mod environment;
mod failure;
mod gatherer;
mod helm;
mod kustomize;
mod process;
mod recipe;
mod renderer;
mod signs;

pub use environment::{Cluster, Environment, OldHabits};
pub use failure::Failure;
pub use gatherer::Gatherer;
pub use helm::Lender;
pub use kustomize::BuildOption;
pub use recipe::Recipe;
pub use renderer::{Output, Renderer};
