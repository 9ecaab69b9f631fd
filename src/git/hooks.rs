//! Where git looks for this repository's hooks.

use std::path::PathBuf;

use super::Git;
use crate::failure::Result;

impl Git<'_> {
    pub fn hooks_dir(&self) -> Result<PathBuf> {
        Ok(match self.hooks_path()? {
            Some(path) => self.repo.root.join(path),
            None => self.common_dir()?.join("hooks"),
        })
    }

    /// The setting `core.hooksPath`. Where it is relative, each worktree has hooks of its own.
    pub fn hooks_path(&self) -> Result<Option<PathBuf>> {
        let values = self.command(&["config", "--type=path", "--get-all", "core.hooksPath"])?.text()?;
        // The last value is our own, which turns hooks off for the commands that we run.
        Ok(values.lines().rev().nth(1).map(PathBuf::from))
    }

    pub fn worktree_dirs(&self) -> Result<Vec<PathBuf>> {
        Ok(self.worktrees()?.into_iter().map(|worktree| worktree.dir).collect())
    }
}
