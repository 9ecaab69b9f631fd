//! Keeping another folder at a tree, without touching the user's index or worktree.

use std::fs;
use std::path::{Path, PathBuf};

use super::Git;
use super::parse::{escaped, path_of, records};
use super::run::Command;
use crate::failure::{Failure, Result};
use crate::ids::TreeId;

/// The user's own settings would start a daemon for our index, or put more in it than another repository can read.
const OWN_INDEX: [&str; 3] = ["core.fsmonitor=false", "core.untrackedCache=false", "index.sparse=false"];

/// Whoever made the commit of a checkout.
const AUTHOR: [&str; 3] = ["user.name=countersign", "user.email=countersign@localhost", "commit.gpgSign=false"];

/// A folder with an index file of its own. The user's repository fills it, so that its filters apply, and so does a
/// sparse checkout's cone: a partial clone then fetches nothing outside that.
pub struct Checkout<'a> {
    pub git: Git<'a>,
    pub dir: &'a Path,
    pub index: PathBuf,
}

impl Checkout<'_> {
    /// Writes each file that is not as `tree` has it, which gives it a new time, and removes those that have gone.
    pub fn update(&self, tree: &TreeId) -> Result<()> {
        self.command(&["read-tree", "--reset", "-u", "--no-recurse-submodules", tree.as_str()])?.stream(|_| {})
    }

    /// The files that an update to `tree` would remove.
    pub fn not_in(&self, tree: &TreeId) -> Result<Vec<String>> {
        let args = ["diff-index", "--cached", "-z", "--name-only", "--no-renames", "--diff-filter=A", tree.as_str()];
        Ok(records(&self.command(&args)?.bytes()?).map(escaped).collect())
    }

    /// The files that are no longer as the last update left them.
    pub fn edited(&self) -> Result<Vec<String>> {
        let args = ["diff", "-z", "--name-only", "--no-renames", "--no-ext-diff", "--ignore-submodules=all"];
        Ok(records(&self.command(&args)?.bytes()?).map(escaped).collect())
    }

    /// The files and folders that the tree lacks.
    pub fn untracked(&self, with_ignored: bool) -> Result<Vec<PathBuf>> {
        let listing = self.command(&["ls-files", "-z", "--others", "--directory"])?;
        Ok(records(&listing.args((!with_ignored).then_some("--exclude-standard")).bytes()?).map(path_of).collect())
    }

    /// Makes its `.git`: one commit of the `tree` that it holds, no remote and no hook. It borrows the user's objects.
    pub fn make_repository(&self, tree: &TreeId) -> Result<()> {
        let own = self.dir.join(".git");
        let run = |settings: &[&str], args: &[&str]| {
            self.git.command_with(settings, args)?.within(self.dir).env("GIT_DIR", &own).text()
        };
        let format = if tree.as_str().len() == 64 { "--object-format=sha256" } else { "--object-format=sha1" };
        run(&[], &["init", "--quiet", "--template=", format])?;
        let objects = self.git.common_dir()?.join("objects");
        let filled = fs::write(own.join("objects/info/alternates"), objects.as_os_str().as_encoded_bytes())
            .and_then(|()| fs::copy(&self.index, own.join("index")));
        filled.map_err(|error| Failure::io("make a private repository", error))?;
        // The user's global settings may name a folder of hooks.
        run(&[], &["config", "core.hooksPath", "/dev/null"])?;
        let commit = run(&AUTHOR, &["commit-tree", "-m", "Under test", tree.as_str()])?;
        run(&AUTHOR, &["update-ref", "HEAD", &commit]).map(drop)
    }

    fn command(&self, args: &[&str]) -> Result<Command<'_>> {
        let command = self.git.command_with(&OWN_INDEX, args)?;
        Ok(command.env("GIT_WORK_TREE", self.dir).env("GIT_INDEX_FILE", &self.index))
    }
}

/// The entries of a tree that are no plain files.
#[derive(Clone, Default)]
pub struct Special {
    pub links: Vec<PathBuf>,
    pub submodules: Vec<PathBuf>,
}

impl Git<'_> {
    pub fn special_in(&self, tree: &TreeId) -> Result<Special> {
        self.once(format!("special {tree}"), || {
            let listed = self.command(&["ls-tree", "-r", "-z", "--full-tree", tree.as_str()])?.bytes()?;
            let with_mode = |mode: &[u8]| {
                let entries = records(&listed).filter(|entry| entry.starts_with(mode));
                entries.filter_map(|entry| entry.splitn(2, |byte| *byte == b'\t').nth(1)).map(path_of).collect()
            };
            Ok(Special { links: with_mode(b"120000"), submodules: with_mode(b"160000") })
        })
    }

    /// The ignored files and folders of the worktree. What lies inside such a folder is not listed.
    pub fn ignored(&self) -> Result<Vec<String>> {
        let args = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
        let listed = self.command(&args)?.bytes()?;
        let paths = records(&listed).map(|path| String::from_utf8_lossy(path).trim_end_matches('/').to_owned());
        Ok(paths.collect())
    }
}
