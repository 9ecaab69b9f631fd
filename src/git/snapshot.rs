//! Recording the working tree, and finding a worktree that holds a change.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::Git;
use super::objects::private_commit;
use super::parse::{escaped, records};
use super::status::{RawPath, Status};
use crate::model::change::{Holding, Snapshot, Work};
use crate::model::failure::Result;
use crate::model::failure::change::ChangeFailure;
use crate::model::ids::CommitId;

fn names(paths: &[RawPath]) -> Vec<String> {
    paths.iter().map(|path| escaped(path)).collect()
}

/// How a worktree's files compare with a change.
struct Comparison {
    differs: BTreeSet<String>,
    /// Untracked files that the change lacks.
    extra: Vec<String>,
}

impl Git<'_> {
    /// The caller's working tree, with new files and without ignored ones.
    pub fn snapshot(&self) -> Result<Snapshot> {
        let status = self.status_of(&self.repo.root)?;
        self.require_recordable(&status)?;
        let head = status.head.clone();
        let branch = status.branch();
        let is_clean = status.changed.is_empty() && status.untracked.is_empty();
        let on_disk = match &head {
            Some(commit) if is_clean => commit.to_string(),
            _ => self.tree_on_disk(&status, &status.untracked)?.to_string(),
        };
        let tree = self.strip(&on_disk)?;
        // The index can differ from HEAD while the files do not.
        if let Some(commit) = &head
            && (is_clean || self.stripped_tree(commit)? == tree)
        {
            return Ok(Snapshot { commit: commit.clone(), tree, head, branch, is_dirty: false });
        }
        let write = self.command(&["hash-object", "-t", "commit", "-w", "--stdin"])?;
        let commit = CommitId::new(write.stdin(private_commit(&on_disk, head.as_ref())).text()?);
        Ok(Snapshot { commit, tree, head, branch, is_dirty: true })
    }

    fn require_recordable(&self, status: &Status) -> Result<()> {
        if status.has_conflicts || self.git_dir_of(&self.repo.root)?.join("MERGE_HEAD").exists() {
            return Err(ChangeFailure::MergeUnfinished.into());
        }
        let dirty: BTreeSet<_> = status.edited_submodules.iter().chain(&status.submodules_with_untracked).collect();
        if !dirty.is_empty() {
            return Err(ChangeFailure::DirtySubmodules { paths: dirty.into_iter().cloned().collect() }.into());
        }
        if !status.nested_repositories.is_empty() {
            return Err(ChangeFailure::NestedRepositories { paths: status.nested_repositories.clone() }.into());
        }
        Ok(())
    }

    /// A worktree whose files are the change: the caller's, else any other. A commit tolerates untracked files beside
    /// it. A snapshot does not, because it would have included them.
    pub fn worktree_holding(&self, work: &Work) -> Result<PathBuf> {
        let differences = |dir: &Path| -> Result<Vec<String>> {
            let Comparison { mut differs, extra } = self.compare_files(&self.status_of(dir)?, work)?;
            if work.is_snapshot {
                differs.extend(extra);
            }
            Ok(differs.into_iter().collect())
        };
        let own = &self.repo.root;
        let differs = differences(own)?;
        if differs.is_empty() {
            return Ok(own.clone());
        }
        let mut others = self.worktrees()?;
        others.retain(|other| other.dir != *own);
        others.sort_by_key(|other| (Some(&other.branch) != work.branch.as_ref(), other.head != work.head));
        for other in others {
            // A worktree that git cannot read holds nothing, and must not hide one that it can.
            if differences(&other.dir).is_ok_and(|differs| differs.is_empty()) {
                return Ok(other.dir);
            }
            self.context.cancel.check()?;
        }
        let commit = work.commit.clone();
        let is_snapshot = work.is_snapshot;
        Err(ChangeFailure::NotCheckedOut { dir: own.clone(), commit, is_snapshot, differs }.into())
    }

    /// The worktree in which the work goes on: the one on its branch, else one whose files are the change.
    pub fn worktree_for(&self, work: &Work) -> Result<Option<PathBuf>> {
        let on_branch = self.worktrees()?.into_iter().find(|it| Some(&it.branch) == work.branch.as_ref());
        Ok(on_branch.map(|it| it.dir).or_else(|| self.worktree_holding(work).ok()))
    }

    /// How the worktree whose top is `dir` compares with the work, before or after a run of its checks.
    pub fn inspect(&self, dir: &Path, work: &Work) -> Result<Holding> {
        let status = self.status_of(dir)?;
        let differs = self.compare_files(&status, work)?.differs.into_iter().collect();
        Ok(Holding { differs, untracked: self.all_untracked(dir, &status)?, head: status.head })
    }

    fn all_untracked(&self, dir: &Path, status: &Status) -> Result<Vec<String>> {
        let mut untracked = [names(&status.untracked), status.nested_repositories.clone()].concat();
        for submodule in &status.submodules_with_untracked {
            let dir = dir.join(submodule);
            let inside = self.all_untracked(&dir, &self.status_of(&dir)?)?;
            untracked.extend(inside.iter().map(|path| format!("{submodule}/{path}")));
        }
        Ok(untracked)
    }

    fn compare_files(&self, status: &Status, work: &Work) -> Result<Comparison> {
        let mut differs: BTreeSet<String> = status.edited_submodules.iter().cloned().collect();
        if status.changed.is_empty() && status.head.as_ref() == Some(&work.commit) {
            return Ok(Comparison { differs, extra: names(&status.untracked) });
        }
        let wanted = &work.change.tree;
        let (included, extra) = self.split_untracked(status, work)?;
        let on_disk = self.tree_on_disk(status, &included)?;
        if on_disk != *wanted {
            differs.extend(self.changed_paths(&self.strip(on_disk.as_str())?, wanted)?);
        }
        Ok(Comparison { differs, extra: names(&extra) })
    }

    /// The untracked files that are part of the work, and the others.
    fn split_untracked(&self, status: &Status, work: &Work) -> Result<(Vec<RawPath>, Vec<RawPath>)> {
        if status.untracked.is_empty() {
            return Ok(Default::default());
        }
        let listed = self.command(&["ls-tree", "-r", "-z", "--name-only", work.change.tree.as_str()])?.bytes()?;
        let in_work: HashSet<&[u8]> = records(&listed).collect();
        Ok(status.untracked.iter().cloned().partition(|path| in_work.contains(&path[..])))
    }
}
