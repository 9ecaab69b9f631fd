//! Checking a tree out into another folder, without touching the user's index or worktree or writing an object.

use std::collections::HashSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::Git;
use super::parse::{escaped, unreadable};
use super::run::Command;
use crate::failure::Result;
use crate::ids::TreeId;

/// The user's own settings would leave files out of a private index, or start a daemon for it.
const PRIVATE_INDEX: [&str; 2] = ["core.sparseCheckout=false", "core.fsmonitor=false"];

/// A tree in an index file of our own.
pub struct PrivateIndex<'a> {
    git: &'a Git<'a>,
    worktree: &'a Path,
    tree: &'a TreeId,
    file: PathBuf,
}

impl<'a> PrivateIndex<'a> {
    pub fn create(git: &'a Git<'a>, worktree: &'a Path, tree: &'a TreeId, file: PathBuf) -> Result<Self> {
        let index = Self { git, worktree, tree, file };
        index.command(&["read-tree", tree.as_str()])?.stream(|_| {})?;
        Ok(index)
    }

    /// Gives `paths` the content that they have in `base`, and drops those that it lacks.
    pub fn restore(&self, base: &TreeId, paths: &[String]) -> Result<()> {
        let mut paths: HashSet<&str> = paths.iter().map(String::as_str).collect();
        let mut entries = Vec::new();
        for entry in self.git.differing_entries(self.tree, base)? {
            if !paths.remove(escaped(&entry.path).as_str()) {
                continue;
            }
            let fields = match &entry.new {
                Some(in_base) => format!("{} {}\t", in_base.mode, in_base.id),
                // Mode 0 drops the path, whatever hash follows it.
                None => format!("0 {base}\t"),
            };
            entries.extend([fields.as_bytes(), &entry.path, b"\0"].concat());
        }
        // Leaving a file as the change has it could make the tests pass.
        if let Some(unlisted) = paths.into_iter().next() {
            return Err(unreadable("diff-tree", unlisted.as_bytes()));
        }
        self.command(&["update-index", "-z", "--index-info"])?.stdin(entries).stream(|_| {})
    }

    /// Writes every file beneath `dir`, as a checkout would.
    pub fn export(&self, dir: &Path) -> Result<()> {
        let mut prefix = OsString::from("--prefix=");
        prefix.extend([dir.as_os_str(), "/".as_ref()]);
        self.command(&["checkout-index", "--all", "--force"])?.args([prefix]).stream(|_| {})
    }

    /// The ignored files and folders of the worktree. What lies inside such a folder is not listed.
    pub fn ignored(&self) -> Result<Vec<String>> {
        let listed =
            self.command(&["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"])?.bytes()?;
        let listed = String::from_utf8_lossy(&listed);
        Ok(listed.split_terminator('\0').map(|path| path.trim_end_matches('/').to_owned()).collect())
    }

    fn command(&self, args: &[&str]) -> Result<Command<'_>> {
        Ok(self.git.command_with(&PRIVATE_INDEX, args)?.within(self.worktree).env("GIT_INDEX_FILE", &self.file))
    }
}
