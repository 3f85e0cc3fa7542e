//! Git repositories that the lab's Argo CD can read.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use crate::lab::write_file;
use crate::{Args, Lab, Output};

/// A repository on the lab's Git daemon, and a checkout of it.
pub struct Repo {
    name: String,
    url: String,
    checkout: PathBuf,
}

impl Lab {
    /// Makes an empty repository, whose default branch is `main`.
    pub fn repo(&self, name: &str) -> Repo {
        let checkout = self.dir().join("work").join(name);
        std::fs::create_dir_all(&checkout).expect("a folder for the checkout");
        let repo = Repo { name: name.to_owned(), url: format!("{}/{name}.git", self.var("LAB_GIT")), checkout };
        let served = self.dir().join(format!("git/{name}.git")).display().to_string();
        repo.git(["init", "--bare", "--initial-branch=main", &served]);
        repo.git("init --initial-branch=main");
        repo.git(["remote", "add", "origin", &repo.url]);
        repo
    }
}

impl Repo {
    /// The `repoURL`.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// The checkout.
    pub fn dir(&self) -> &Path {
        &self.checkout
    }

    /// Writes a file in the checkout, from text or a JSON value.
    pub fn put(&self, path: &str, content: impl ToString) -> &Self {
        let content = content.to_string();
        // Argo CD 2.12 reads a YAML file that starts with a brace as JSON.
        let marker = if content.starts_with("{apiVersion") { "---\n" } else { "" };
        write_file(&self.checkout.join(path), &format!("{marker}{content}"));
        self
    }

    /// Removes a file from the checkout.
    pub fn remove(&self, path: &str) -> &Self {
        std::fs::remove_file(self.checkout.join(path)).expect("the file exists");
        self
    }

    /// Commits everything, pushes it to a branch, and returns the commit's hash.
    #[track_caller]
    pub fn push(&self, branch: &str) -> String {
        self.git("add --all");
        self.git(["commit", "--allow-empty", "--message", &format!("Update {branch}")]);
        self.git(["push", "origin", &format!("HEAD:refs/heads/{branch}")]);
        self.git("rev-parse HEAD").trim().to_owned()
    }

    /// Deletes a branch on the server.
    #[track_caller]
    pub fn delete_branch(&self, branch: &str) {
        self.git(["push", "origin", "--delete", branch]);
    }

    /// Runs git in the checkout, free of the user's configuration, and returns its standard output.
    #[track_caller]
    pub fn git(&self, args: impl Args) -> String {
        let mut git = Command::new("git");
        git.current_dir(&self.checkout).env("GIT_CONFIG_GLOBAL", "/dev/null").env("GIT_CONFIG_NOSYSTEM", "1");
        // Set when the tests run from a Git hook, and would aim all this at the project's own repository.
        git.env_remove("GIT_DIR").env_remove("GIT_INDEX_FILE").env_remove("GIT_WORK_TREE");
        git.args(["-c", "user.name=lab", "-c", "user.email=lab@example.com"]).args(args.words());
        Output::of(&mut git, "").assert_exit(0).stdout
    }

    /// An Application in `argocd` that syncs `path` on `main`, by itself, to a namespace named after the repository.
    /// `patch` is a JSON merge patch for anything else.
    pub fn app(&self, name: &str, path: &str, patch: Value) -> Value {
        let mut app = json!({
            "apiVersion": "argoproj.io/v1alpha1",
            "kind": "Application",
            "metadata": {"name": name, "namespace": "argocd"},
            "spec": {
                "project": "default",
                "source": {"repoURL": self.url, "targetRevision": "main", "path": path},
                "destination": {"server": "https://kubernetes.default.svc", "namespace": self.name},
                "syncPolicy": {"automated": {}, "syncOptions": ["CreateNamespace=true"]},
            },
        });
        json_patch::merge(&mut app, &patch);
        app
    }
}
