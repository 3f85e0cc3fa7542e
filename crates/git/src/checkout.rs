//! A checkout on disk, which can stand in for its repository. Nothing here writes to it or runs its hooks and filters.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use sha1::{Digest, Sha1};

use crate::remotes::{Commit, RemoteError, Remotes, Store};
use crate::tree::{Entry, Tree};

/// The id of the commit that a [`StandIn`] puts at the tips of its branches.
const STAND_IN: &str = "ffffffffffffffffffffffffffffffffffffffff";
/// The first line of a listing that may lack some of the server's refs.
pub const PARTIAL_LISTING: &str = "# partial\n";
const USUAL_BRANCHES: [&str; 2] = ["main", "master"];

/// A folder that holds a repository's files, and perhaps its history.
pub struct Checkout {
    /// Its files as they are now, but for those that Git ignores.
    pub files: Arc<Commit>,
    /// The URL of its remote `origin`.
    pub origin: Option<String>,
    /// `None` if it is not under Git.
    repository: Option<PathBuf>,
    /// Full names, as the server would have them, and their commits.
    refs: BTreeMap<String, String>,
    default_branch: Option<String>,
}

/// Some files that take the place of some branches of a repository.
pub struct StandIn {
    /// The repository.
    pub url: String,
    /// The branches, of which `HEAD` names the first.
    pub branches: Vec<String>,
    /// What they are taken to hold.
    pub files: Arc<Commit>,
    /// Where its other revisions are looked for first.
    pub checkout: Arc<Checkout>,
}

impl Checkout {
    /// Lists the files below `root`, and its refs if it is the top of a repository.
    pub async fn open(root: &Path, remotes: &Remotes) -> Result<Self, RemoteError> {
        let (origin, refs, default_branch) = Default::default();
        if !root.join(".git").exists() {
            let files = Commit::of_files(root, argo_files::checkout_files(root)?)?;
            return Ok(Self { files: Arc::new(files), origin, repository: None, refs, default_branch });
        }
        let format = "--format=%(refname) %(symref) %(objectname) %(*objectname)";
        let (arguments, config) = (["for-each-ref", format], ["config", "--local", "--get", "remote.origin.url"]);
        let (listed, named, origin) = tokio::join!(
            remotes.text_in(root, &["ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard"]),
            remotes.text_in(root, &arguments),
            remotes.text_in(root, &config),
        );
        let listed = listed?;
        let listed = listed.split_terminator('\0').filter_map(|record| record.split_once(' '));
        if listed.clone().any(|(state, path)| state == "S" && !root.join(path).exists()) {
            return Err(io::Error::other("it is a sparse checkout; run `git sparse-checkout disable`").into());
        }
        let files = Commit::of_files(root, listed.map(|(_, path)| path.trim_end_matches('/').to_owned()))?;
        let mut checkout = Self {
            files: Arc::new(files),
            origin: origin.ok(),
            repository: Some(root.to_owned()),
            refs,
            default_branch,
        };
        named?.lines().for_each(|line| checkout.add_ref(line));
        Ok(checkout)
    }

    /// Refs come sorted, so a branch of `origin` replaces the local one of its name.
    fn add_ref(&mut self, line: &str) {
        let mut fields = line.split(' ');
        let (name, target) = (fields.next().unwrap_or_default(), fields.next().unwrap_or_default());
        let commit = fields.rfind(|id| !id.is_empty()).unwrap_or_default().to_owned();
        match name.strip_prefix("refs/remotes/origin/") {
            Some("HEAD") => self.default_branch = target.strip_prefix("refs/remotes/origin/").map(str::to_owned),
            Some(branch) => drop(self.refs.insert(format!("refs/heads/{branch}"), commit)),
            None if name.starts_with("refs/remotes/") => {}
            None => drop(self.refs.insert(name.to_owned(), commit)),
        }
    }

    /// Whether it has a history.
    pub fn is_under_git(&self) -> bool {
        self.repository.is_some()
    }

    /// The branch that a revision such as `origin/main` names; `None` for a tag or a commit.
    pub async fn branch_named(&self, revision: &str, remotes: &Remotes) -> Option<String> {
        let arguments = ["rev-parse", "--verify", "--quiet", "--symbolic-full-name", "--end-of-options", revision];
        let full = remotes.text_in(self.repository.as_ref()?, &arguments).await.ok()?;
        let of_remote = || Some(full.strip_prefix("refs/remotes/")?.split_once('/')?.1);
        full.strip_prefix("refs/heads/").or_else(of_remote).map(str::to_owned)
    }

    /// The branch that changes are merged into, or else those that it may be.
    pub fn default_branches(&self) -> Vec<String> {
        let present = USUAL_BRANCHES.into_iter().find(|it| self.refs.contains_key(&format!("refs/heads/{it}")));
        let known = self.default_branch.as_deref().or(present);
        known.map_or_else(|| USUAL_BRANCHES.map(str::to_owned).into(), |branch| vec![branch.to_owned()])
    }

    /// The id and the files of the commit at which `HEAD` left a revision.
    pub async fn merge_base(&self, revision: &str, remotes: &Remotes) -> Result<(String, Arc<Commit>), RemoteError> {
        let root = self.repository.as_ref().ok_or(RemoteError::NoSuchCommit)?;
        let id = remotes.text_in(root, &["merge-base", "--end-of-options", revision, "HEAD"]).await?;
        let commit = self.commit(&id, remotes).await?;
        Ok((id, commit))
    }

    pub(crate) async fn commit(&self, id: &str, remotes: &Remotes) -> Result<Arc<Commit>, RemoteError> {
        let root = self.repository.as_ref().ok_or(RemoteError::NoSuchCommit)?;
        let listing = remotes.run_in(root, &["ls-tree", "-r", "-t", "-z", "--end-of-options", id], b"").await?;
        remotes.open(Store::Local(root.clone()), Arc::clone(&self.files.on_disk), &listing).await
    }
}

impl StandIn {
    /// What `git ls-remote --symref` would say, as far as the checkout knows.
    pub(crate) fn listing(&self) -> String {
        let known = self.checkout.refs.iter().map(|(name, commit)| format!("{commit}\t{name}\n"));
        self.laid_over(&known.fold(PARTIAL_LISTING.to_owned(), |listing, line| listing + &line))
    }

    /// A listing with its branches moved. Of two lines for one name the later counts.
    pub(crate) fn laid_over(&self, listing: &str) -> String {
        let moved = self.branches.iter().map(|branch| format!("{STAND_IN}\trefs/heads/{branch}\n"));
        let head = self.branches.first().map(|branch| format!("ref: refs/heads/{branch}\tHEAD\n{STAND_IN}\tHEAD\n"));
        moved.chain(head).fold(listing.to_owned(), |listing, line| listing + &line)
    }

    /// Its files, if an id is the one that it gives them.
    pub(crate) fn files_at(&self, id: &str) -> Option<Arc<Commit>> {
        (id == STAND_IN).then(|| Arc::clone(&self.files))
    }
}

impl Commit {
    /// Every file below a folder that is no repository, such as an unpacked chart.
    pub fn of_folder(root: &Path) -> io::Result<Self> {
        Ok(Self { store: Store::Unpacked, ..Self::of_files(root, argo_files::checkout_files(root)?)? })
    }

    /// Some paths below `root`, with the ids that Git would give them. No link is followed.
    fn of_files(root: &Path, paths: impl IntoIterator<Item = String>) -> io::Result<Self> {
        let (mut tree, mut on_disk) = (Tree::default(), HashMap::new());
        let mut real_folders = HashMap::<String, bool>::new();
        let is_real = |folder: &str| root.join(folder).symlink_metadata().is_ok_and(|it| it.is_dir());
        for path in paths {
            // The index may still list what lay in a folder that has since become a link.
            let mut folders = path.match_indices('/').filter_map(|(end, _)| path.get(..end));
            let is_inside = folders.all(|it| *real_folders.entry(it.to_owned()).or_insert_with(|| is_real(it)));
            let file = root.join(&path);
            let Some(kind) = file.symlink_metadata().ok().filter(|_| is_inside).map(|it| it.file_type()) else {
                continue;
            };
            let named = |error: io::Error| io::Error::new(error.kind(), format!("{path}: {error}"));
            if kind.is_symlink() {
                tree.set_target(&path, fs::read_link(&file).map_err(named)?.to_string_lossy().into_owned());
                tree.insert(path, Entry::Link);
            } else if kind.is_file() {
                let id = blob_id(&file).map_err(named)?;
                on_disk.insert(id.clone(), file);
                tree.insert(path, Entry::File(id));
            } else if file.join(".git").exists() || fs::read_dir(&file).is_ok_and(|mut it| it.next().is_none()) {
                tree.insert(path, Entry::Submodule);
            }
        }
        Ok(Self { store: Store::Disk, on_disk: Arc::new(on_disk), tree })
    }
}

fn blob_id(file: &Path) -> io::Result<String> {
    let mut file = fs::File::open(file)?;
    let (mut hasher, mut buffer) = (Sha1::new_with_prefix(format!("blob {}\0", file.metadata()?.len())), [0; 1 << 14]);
    while let length @ 1.. = io::Read::read(&mut file, &mut buffer)? {
        hasher.update(buffer.split_at(length).0);
    }
    Ok(argo_model::text::hex(&hasher.finalize()))
}
