//! The plugins as a suite: installed by the real krew, completed through the real kubectl, and run by the real argocd.

mod argocd;
mod completion;
mod demo;
mod krew;
mod links;
mod packaging;
mod scripts;
mod shell;
