//! What we ask git. It adds objects, and refs of our own, and changes nothing of the user's.

mod answers;
mod base;
mod branches;
pub mod browse;
pub mod checkout;
mod diff;
mod edits;
mod end;
pub mod failure;
pub mod file;
mod fork;
mod history;
mod hooks;
pub mod hunks;
pub mod lfs;
pub mod line;
mod objects;
pub mod overlap;
mod parse;
mod patch;
mod pins;
mod points;
mod private;
mod private_files;
mod replay;
mod repo;
mod run;
mod scope;
mod snapshot;
mod status;
pub mod stored;
mod submodule;
mod target;
#[cfg(test)]
#[cfg(unix)]
mod tests;
pub mod touched;
mod uncovered;
pub mod words;
pub mod work;

use std::path::Path;

use crate::failure::Result;
use crate::ids::CommitId;
use crate::process::Context;
use failure::GitFailure;
use work::Branch;

pub use base::WorkTip;
pub use end::{BranchEnd, End};
pub use fork::Fork;
pub use patch::patch_of;
pub use replay::Likeness;
pub use repo::Repo;
pub use snapshot::{Holding, Snapshot};
pub use target::Target;

pub struct Git<'a> {
    pub context: &'a Context,
    pub repo: &'a Repo,
}

impl Git<'_> {
    pub fn common_dir(&self) -> Result<&Path> {
        let outside = || match self.context.env.get("GIT_DIR").filter(|dir| !dir.is_empty()) {
            Some(git_dir) => GitFailure::RepositoryByVariable { git_dir: git_dir.into() }.into(),
            None => GitFailure::NoRepository { dir: self.repo.root.clone() }.into(),
        };
        self.repo.common_dir.as_deref().ok_or_else(outside)
    }

    /// The commit that `revision` names, if it names one.
    pub fn find(&self, revision: &str) -> Result<Option<CommitId>> {
        let as_commit = format!("{revision}^{{commit}}");
        let found = self.command(&["rev-parse", "--quiet", "--verify", "--end-of-options", &as_commit])?.answer()?;
        Ok(found.and_then(|found| CommitId::parse(&found)))
    }

    /// Designing needs no git, so this may be unknown.
    pub fn head(&self) -> Option<CommitId> {
        self.find("HEAD").ok().flatten()
    }

    /// The same, with the branch that HEAD is on.
    pub fn head_and_branch(&self) -> (Option<CommitId>, Option<Branch>) {
        let asked = self.command(&["rev-parse", "HEAD", "--symbolic-full-name", "HEAD"]).and_then(|it| it.text());
        let answer = asked.unwrap_or_default();
        let (commit, name) = answer.split_once('\n').unwrap_or_default();
        (CommitId::parse(commit), name.strip_prefix("refs/heads/").map(|name| Branch::Named(name.into())))
    }

    /// Expands a caller's `commitHash`. cw would read a short hash such as `1234567` as a number.
    pub fn expand(&self, revision: &str) -> Result<CommitId> {
        if let Some(commit) = self.find(revision)? {
            return Ok(commit);
        }
        match self.find("HEAD")? {
            None => Err(GitFailure::NoCommitYet.into()),
            Some(_) => Err(GitFailure::UnknownRevision(revision.into()).into()),
        }
    }

    /// Fails if a recorded commit has been rewritten and collected since.
    pub fn require(&self, commit: &CommitId) -> Result<()> {
        self.find(commit.as_str())?.map(drop).ok_or_else(|| GitFailure::CommitIsGone(commit.clone()).into())
    }

    /// Whether the main worktree's index holds `file`.
    pub fn tracks(&self, file: &Path) -> Result<bool> {
        let listing = self.command(&["ls-files", "--", &format!(":(literal){}", file.display())])?;
        Ok(!listing.within(&self.repo.main).text()?.is_empty())
    }
}
