//! Recording the working tree, and finding a worktree that holds a change.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use super::Git;
use super::failure::GitFailure;
use super::objects::private_commit;
use super::parse::{escaped, records};
use super::status::{RawPath, WorktreeStatus};
use super::work::{Branch, LeftOut, Scope, Unasked, Work};
use crate::failure::Result;
use crate::ids::{CommitId, TreeId};

/// The working tree as it stands.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Snapshot {
    /// HEAD itself when nothing differs from it.
    pub commit: CommitId,
    /// Without [`SIGNOFF_DIR`].
    pub tree: TreeId,
    pub head: Option<CommitId>,
    pub branch: Branch,
    pub is_dirty: bool,
    pub left_out: Vec<LeftOut>,
}

/// How a worktree compares with a change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Holding {
    /// The top of the worktree.
    pub dir: PathBuf,
    /// The files that are not as the change has them, but for the two kinds below.
    pub differs: Vec<String>,
    /// The untracked files that the change lacks, also those inside submodules.
    pub untracked: Vec<String>,
    /// The files, none of them the change's, with an edit that git is told to overlook.
    pub overlooked: Vec<String>,
}

fn names(paths: &[RawPath]) -> Vec<String> {
    paths.iter().map(|path| escaped(path)).collect()
}

/// The untracked files that a snapshot takes, and all that it leaves out.
fn sort_out(status: &WorktreeStatus) -> (Vec<RawPath>, Vec<LeftOut>) {
    let (mut taken, mut left_out) = (Vec::new(), Vec::new());
    for path in &status.untracked {
        match status.why_left_out(path) {
            Some(why) => left_out.push(LeftOut { path: escaped(path), why }),
            None => taken.push(path.clone()),
        }
    }
    left_out.extend(names(&status.overlooked).into_iter().map(|path| LeftOut { path, why: Unasked::Overlooked }));
    (taken, left_out)
}

/// How a worktree's files compare with a change.
struct Comparison {
    differs: BTreeSet<String>,
    /// Untracked files that the change lacks.
    extra: Vec<RawPath>,
}

impl Git<'_> {
    /// The caller's working tree, with new files, and without those that are ignored or [`Unasked`].
    pub fn snapshot(&self) -> Result<Snapshot> {
        self.snapshot_of(&Scope::All)
    }

    /// Outside `scope`, it has HEAD's files.
    pub fn snapshot_of(&self, scope: &Scope) -> Result<Snapshot> {
        let mut status = self.status_of(&self.repo.root)?;
        let others = self.narrow(&mut status, scope)?;
        self.require_recordable(&status)?;
        let head = status.head.clone();
        let branch = status.branch();
        let (new_files, mut left_out) = sort_out(&status);
        let is_clean = status.changed.is_empty() && new_files.is_empty();
        let on_disk = match &head {
            Some(commit) if is_clean => commit.to_string(),
            _ => self.unstaged(&status, self.tree_on_disk(&status, &new_files)?, &others)?.to_string(),
        };
        left_out.extend(others);
        let tree = self.strip(&on_disk)?;
        // The index can differ from HEAD while the files do not.
        if let Some(commit) = &head
            && (is_clean || self.stripped_tree(commit)? == tree)
        {
            return Ok(Snapshot { commit: commit.clone(), tree, head, branch, is_dirty: false, left_out });
        }
        let write = self.command(&["hash-object", "-t", "commit", "-w", "--stdin"])?;
        let commit = CommitId::new(write.stdin(private_commit(&on_disk, head.as_ref())).text()?);
        Ok(Snapshot { commit, tree, head, branch, is_dirty: true, left_out })
    }

    fn require_recordable(&self, status: &WorktreeStatus) -> Result<()> {
        if status.has_conflicts || self.git_dir_of(&self.repo.root)?.join("MERGE_HEAD").exists() {
            return Err(GitFailure::MergeUnfinished.into());
        }
        let dirty: BTreeSet<_> = status.edited_submodules.iter().chain(&status.submodules_with_untracked).collect();
        if !dirty.is_empty() {
            return Err(GitFailure::DirtySubmodules { paths: dirty.into_iter().cloned().collect() }.into());
        }
        if !status.nested_repositories.is_empty() {
            return Err(GitFailure::NestedRepositories { paths: status.nested_repositories.clone() }.into());
        }
        Ok(())
    }

    /// A worktree whose tracked files are the change: the caller's, else any other. Failing that it is the caller's,
    /// with the files that differ.
    pub fn worktree_holding(&self, work: &Work) -> Result<Holding> {
        let own = self.holding(&self.repo.root, work)?;
        if own.differs.is_empty() {
            return Ok(own);
        }
        let mut others = self.worktrees()?;
        others.retain(|other| other.dir != own.dir);
        others.sort_by_key(|other| (Some(&other.branch) != work.branch.as_ref(), other.head != work.head));
        for other in others {
            // A worktree that git cannot read holds nothing, and must not hide one that it can.
            if let Some(holding) = self.holding(&other.dir, work).ok().filter(|it| it.differs.is_empty()) {
                return Ok(holding);
            }
            self.context.cancel.check()?;
        }
        let paths: Vec<String> = own.differs.iter().filter(|path| own.overlooked.contains(path)).cloned().collect();
        if paths.is_empty() { Ok(own) } else { Err(GitFailure::OverlookedInChange { paths }.into()) }
    }

    /// The worktree in which the work goes on: the one on its branch, else one whose files are the change.
    pub fn worktree_for(&self, work: &Work) -> Result<Option<PathBuf>> {
        let on_branch = self.worktrees()?.into_iter().find(|it| Some(&it.branch) == work.branch.as_ref());
        Ok(on_branch
            .map(|it| it.dir)
            .or_else(|| Some(self.worktree_holding(work).ok().filter(|it| it.differs.is_empty())?.dir)))
    }

    /// The files of the worktree whose top is `dir` that are not as the work has them.
    pub fn differences(&self, dir: &Path, work: &Work) -> Result<Vec<String>> {
        Ok(self.compare_files(&self.status_of(dir)?, work)?.differs.into_iter().collect())
    }

    fn holding(&self, dir: &Path, work: &Work) -> Result<Holding> {
        let status = self.status_of(dir)?;
        let Comparison { differs, extra } = self.compare_files(&status, work)?;
        Ok(Holding {
            dir: dir.to_owned(),
            differs: differs.into_iter().collect(),
            untracked: self.with_nested(dir, &status, &extra)?,
            overlooked: names(&status.overlooked),
        })
    }

    /// `untracked`, with the nested repositories and the untracked files inside submodules.
    fn with_nested(&self, dir: &Path, status: &WorktreeStatus, untracked: &[RawPath]) -> Result<Vec<String>> {
        let mut all = [names(untracked), status.nested_repositories.clone()].concat();
        for submodule in &status.submodules_with_untracked {
            let dir = dir.join(submodule);
            let status = self.status_of(&dir)?;
            let inside = self.with_nested(&dir, &status, &status.untracked)?;
            all.extend(inside.iter().map(|path| format!("{submodule}/{path}")));
        }
        Ok(all)
    }

    fn compare_files(&self, status: &WorktreeStatus, work: &Work) -> Result<Comparison> {
        let mut differs: BTreeSet<String> = status.edited_submodules.iter().cloned().collect();
        if !status.overlooked.is_empty() {
            // Checks may run beside such an edit, but not on another version of one of the change's own files.
            let own = self.changed_paths(&work.delta.base_tree, &work.delta.tree)?;
            differs.extend(names(&status.overlooked).into_iter().filter(|path| own.contains(path)));
        }
        if status.changed.is_empty() && status.head.as_ref() == Some(&work.commit) {
            return Ok(Comparison { differs, extra: status.untracked.clone() });
        }
        let wanted = &work.delta.tree;
        let (included, extra) = self.split_untracked(status, work)?;
        let on_disk = self.tree_on_disk(status, &included)?;
        if on_disk != *wanted {
            differs.extend(self.changed_paths(&self.strip(on_disk.as_str())?, wanted)?);
        }
        Ok(Comparison { differs, extra })
    }

    /// The untracked files that are part of the work, and the others. Comparing a file stores it, so one that a
    /// snapshot would leave out is among the others.
    fn split_untracked(&self, status: &WorktreeStatus, work: &Work) -> Result<(Vec<RawPath>, Vec<RawPath>)> {
        if status.untracked.is_empty() {
            return Ok(Default::default());
        }
        let listed = self.command(&["ls-tree", "-r", "-z", "--name-only", work.delta.tree.as_str()])?.bytes()?;
        let in_work: HashSet<&[u8]> = records(&listed).collect();
        Ok(status
            .untracked
            .iter()
            .cloned()
            .partition(|path| in_work.contains(&path[..]) && status.why_left_out(path).is_none()))
    }
}
