//! The repository around a working directory.

use std::fs;
use std::path::{Path, PathBuf};

use super::answers::Answers;
use crate::failure::Result;
use crate::process::failure::ProcessFailure;
use crate::process::without_parent_steps;

const STATE_DIR: &str = "countersign";

/// Found from the files on disk, so that a read starts no process and a missing `git` cannot split the ledger.
#[derive(Clone, Debug)]
pub struct Repo {
    /// The top of this worktree. Without git, the working directory.
    pub root: PathBuf,
    /// The top of the main worktree, where there is one.
    pub main: PathBuf,
    /// The directory that all worktrees share.
    pub common_dir: Option<PathBuf>,
    /// Each call finds its repository anew, and so starts with none.
    pub(super) answers: Answers,
}

/// Follows a file of git's that holds a path, such as `.git` in a linked worktree.
fn follow(file: &Path, prefix: &str) -> Option<PathBuf> {
    let text = fs::read_to_string(file).ok()?;
    let path = file.parent()?.join(text.strip_prefix(prefix)?.trim());
    Some(without_parent_steps(&path))
}

impl Repo {
    pub fn around(cwd: &Path) -> Result<Self> {
        let real = dunce::canonicalize(cwd).ok().filter(|cwd| cwd.is_dir());
        let cwd = real.ok_or_else(|| ProcessFailure::NoWorkingDirectory(cwd.to_owned()))?;
        let found = cwd.ancestors().find_map(Self::at);
        Ok(found.unwrap_or_else(|| Self::without_git(cwd.clone())))
    }

    pub fn without_git(dir: PathBuf) -> Self {
        Self { root: dir.clone(), main: dir, common_dir: None, answers: Answers::default() }
    }

    fn at(root: &Path) -> Option<Self> {
        let dot_git = root.join(".git");
        let git_dir = if dot_git.join("HEAD").is_file() { dot_git } else { follow(&dot_git, "gitdir:")? };
        let common_dir = follow(&git_dir.join("commondir"), "").unwrap_or(git_dir);
        let main = common_dir.parent().filter(|_| common_dir.ends_with(".git")).unwrap_or(root);
        Some(Self {
            root: root.to_owned(),
            main: main.to_owned(),
            common_dir: Some(common_dir),
            answers: Answers::default(),
        })
    }

    pub fn uses_sha256(&self) -> bool {
        let config = self.common_dir.as_ref().and_then(|dir| fs::read_to_string(dir.join("config")).ok());
        let says_so = |line: &str| line.replace([' ', '\t'], "").eq_ignore_ascii_case("objectformat=sha256");
        config.is_some_and(|config| config.lines().any(says_so))
    }

    /// Where the ledger and its companions live.
    pub fn state_dir(&self) -> PathBuf {
        self.common_dir.as_ref().map_or_else(|| self.state_dir_without_git(), |dir| dir.join(STATE_DIR))
    }

    pub fn state_dir_without_git(&self) -> PathBuf {
        self.main.join(".pi").join(STATE_DIR)
    }
}
