//! Gives each installed plugin its other two names. Neither krew nor cargo installs more than one.

use std::collections::BTreeMap;
use std::env::consts::EXE_SUFFIX;
use std::env::{self};
#[cfg(unix)]
use std::os::unix::fs::symlink;
#[cfg(windows)]
use std::os::windows::fs::symlink_file as symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{fs, io};

use anyhow::{Context, bail};
use argo_model::text;
use argo_report::Tone;

use crate::Exit;
use crate::invoked_as::InvokedAs;
use crate::output::Output;

pub(crate) fn install(folder: Option<PathBuf>) -> anyhow::Result<Exit> {
    let folder = folder.or_else(|| Some(env::home_dir()?.join(".local").join("bin")));
    let folder = std::path::absolute(folder.context("there is no home folder; name a folder for the links")?)?;
    if ["../receipts", "../store"].iter().all(|sibling| folder.join(sibling).is_dir()) {
        bail!("{} is krew's, and krew stops working if links are left there; name another folder", folder.display());
    }
    let path: Vec<PathBuf> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    let plugins = installed(&path);
    if plugins.is_empty() {
        bail!("no {}NAME of this suite is on PATH; install the plugins under those names", InvokedAs::Kubectl.prefix());
    }
    fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
    let mut occupied = Vec::new();
    for (name, binary) in &plugins {
        for invoked_as in [InvokedAs::Completer, InvokedAs::Argocd] {
            let link = folder.join(format!("{}{name}{EXE_SUFFIX}", invoked_as.prefix()));
            if !place(&link, binary).with_context(|| format!("cannot make the link {}", link.display()))? {
                occupied.push(link);
            }
        }
    }
    Output::default().page(|page| {
        let names = text::list(plugins.keys(), usize::MAX);
        page.paragraph(0, Tone::Good, &format!("Linked {names} in {}, for completion and argocd.", folder.display()));
        for link in &occupied {
            page.paragraph(0, Tone::Caution, &format!("Left out {}, which is something else.", link.display()));
        }
        if !path.contains(&folder) {
            page.paragraph(0, Tone::Caution, "That folder is not on PATH; add it, or the links will not be found.");
        }
    })?;
    Ok(if occupied.is_empty() { Exit::Clean } else { Exit::Found })
}

/// The suite's plugins by name, each as kubectl would find it. A path through krew's `bin` survives an upgrade, so no
/// link in it is resolved.
fn installed(path: &[PathBuf]) -> BTreeMap<String, PathBuf> {
    let beside_this = env::current_exe().ok().and_then(|binary| Some(binary.parent()?.to_owned()));
    let folders = path.iter().chain(&beside_this).filter(|folder| folder.is_absolute());
    let mut plugins = BTreeMap::new();
    for entry in folders.filter_map(|folder| folder.read_dir().ok()).flatten().flatten() {
        let file_name = entry.file_name().to_string_lossy().into_owned();
        let name = file_name.strip_prefix(InvokedAs::Kubectl.prefix()).and_then(|name| name.strip_suffix(EXE_SUFFIX));
        if let Some(name) = name.filter(|name| !name.contains('.')) {
            plugins.entry(name.to_owned()).or_insert(entry.path());
        }
    }
    plugins.retain(|_, binary| is_of_the_suite(binary));
    plugins
}

/// Other people's plugins share the prefix. Linked as a completer, one would run whatever has been typed at each TAB.
fn is_of_the_suite(binary: &Path) -> bool {
    let help = Command::new(binary).arg("--help").stdin(Stdio::null()).output();
    help.is_ok_and(|help| String::from_utf8_lossy(&help.stdout).contains("--install-links"))
}

/// Makes or renews a link. Anything else of that name is left alone, and gives `false`.
fn place(link: &Path, binary: &Path) -> io::Result<bool> {
    match fs::read_link(link) {
        Ok(old) if old.file_name() == binary.file_name() => fs::remove_file(link)?,
        Err(error) if error.kind() == io::ErrorKind::NotFound => {}
        _ => return Ok(false),
    }
    symlink(binary, link).map(|()| true)
}
