//! Where a unit's branch ends now.

use std::iter;
use std::slice;

use super::Git;
use super::branches::WorktreeHead;
use super::failure::GitFailure;
use super::target::Target;
use super::work::{Branch, Work};
use crate::failure::Result;
use crate::ids::{CommitId, TreeId};

/// Where a unit's branch ends now.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BranchEnd {
    pub kind: End,
    pub commit: CommitId,
    /// Without [`SIGNOFF_DIR`]. Checks that ran on another tree say nothing about this one.
    pub tree: TreeId,
    pub branch: Branch,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    /// The branch holds the work's commit or one with its tree, or is still at the commit under a snapshot.
    Continued,
    /// It holds neither, as after a rebase or an edit. The work must be recorded again and compared.
    Rewritten,
    /// The branch is gone and the target holds the change. The end is the target's tip.
    Merged,
}

/// How many of the target's commits are tried as the squash of a change.
const MAX_SQUASH_CANDIDATES: usize = 20;

type BranchTip = (Branch, CommitId);

impl Git<'_> {
    pub fn branch_end(&self, work: &Work, target: Option<&Target>) -> Result<BranchEnd> {
        let (kind, (branch, commit)) = match self.find_end(work, target)? {
            Some(tip) => (self.kind_of_end(work, &tip, target)?, tip),
            None => self.end_in_target(work, target)?,
        };
        Ok(BranchEnd { kind, tree: self.stripped_tree(&commit)?, commit, branch })
    }

    /// Whether `tip` has the work in its history, as it is or squashed.
    pub fn has_work(&self, tip: &CommitId, work: &Work) -> Result<bool> {
        Ok(self.place_of(work, tip)?.is_some() || self.has_squash_of(work, tip)?)
    }

    /// The tip of the work's own branch, under its old name or a new one. Else the furthest that holds the work.
    fn find_end(&self, work: &Work, target: Option<&Target>) -> Result<Option<BranchTip>> {
        let mut branches = self.branches(&[])?;
        if let Some(own) = branches.iter().find(|(branch, _)| Some(branch) == work.branch.as_ref()) {
            return Ok(Some(own.clone()));
        }
        let worktrees = self.worktrees()?;
        if let Some(Branch::Named(name)) = &work.branch {
            let new_names = self.renamed_from(name)?;
            branches.retain(|(branch, _)| new_names.contains(branch));
            if !branches.is_empty() {
                return self.furthest(work, branches);
            }
            if let Some(unborn) = worktrees.iter().find(|it| Some(&it.branch) == work.branch.as_ref()) {
                return Ok(Some((unborn.branch.clone(), work.commit.clone())));
            }
        }

        let is_target = |branch: &Branch| target.is_some_and(|target| target.is(Some(branch)));
        let mut candidates = Vec::new();
        // A snapshot may sit on a commit that every branch has, so each is searched for the snapshot's tree.
        let filter = work.head.iter().flat_map(|head| ["--contains", head.as_str()]);
        for (branch, tip) in self.branches(&filter.collect::<Vec<_>>())? {
            if !is_target(&branch) && self.place_of(work, &tip)?.is_some() {
                candidates.push((branch, tip));
            }
        }
        let is_own = |it: &WorktreeHead| Some(Branch::Detached(it.dir.to_string_lossy().into())) == work.branch;
        if let Some(WorktreeHead { branch, head: Some(head), .. }) = worktrees.into_iter().find(is_own)
            && !is_target(&branch)
        {
            let has_moved_on = Some(&head) != work.head.as_ref() && self.place_of(work, &head)?.is_some();
            if has_moved_on && !self.any_contains(&candidates, &head)? {
                return Ok(Some((branch, head)));
            }
            if has_moved_on || candidates.is_empty() {
                candidates.insert(0, (branch, head));
            }
        }
        self.furthest(work, candidates)
    }

    fn any_contains(&self, tips: &[BranchTip], commit: &CommitId) -> Result<bool> {
        let tips: Vec<CommitId> = tips.iter().map(|(_, tip)| tip.clone()).collect();
        Ok(self.shared(commit, &tips)?.contains(commit))
    }

    /// The one of `tips` that contains all the others.
    fn furthest(&self, work: &Work, mut tips: Vec<BranchTip>) -> Result<Option<BranchTip>> {
        let newest = self.newest_of(tips.iter().map(|(_, tip)| tip.clone()).collect())?;
        tips.retain(|(_, tip)| newest.contains(tip));
        if newest.len() > 1 {
            let branches = tips.into_iter().map(|(branch, _)| branch).collect();
            return Err(GitFailure::SeveralEnds { branches, commit: work.commit.clone() }.into());
        }
        Ok(tips.into_iter().next())
    }

    /// The commit in the history of `tip` that is the work: its own, or the newest with its tree.
    pub(super) fn place_of(&self, work: &Work, tip: &CommitId) -> Result<Option<CommitId>> {
        if self.contains(tip, &work.commit)? {
            return Ok(Some(work.commit.clone()));
        }
        Ok(self.commits_with_tree(&work.delta.tree, tip, &work.bases)?.into_iter().next())
    }

    fn kind_of_end(&self, work: &Work, (branch, tip): &BranchTip, target: Option<&Target>) -> Result<End> {
        if work.head.as_ref() == Some(tip) {
            return Ok(End::Continued);
        }
        let Some(place) = self.place_of(work, tip)? else { return Ok(End::Rewritten) };
        // The same tree on a newer commit of the target undoes that commit, which makes it another change.
        let forks = self.shared(&place, &target.map(|it| it.copies_for(Some(branch))).unwrap_or_default())?;
        let known = [&work.bases, work.head.as_slice()].concat();
        let has_new_base = place != work.commit && !self.edits_between(&forks, &known)?.is_empty();
        Ok(if has_new_base { End::Rewritten } else { End::Continued })
    }

    fn end_in_target(&self, work: &Work, target: Option<&Target>) -> Result<(End, BranchTip)> {
        let gone = || GitFailure::EndNotFound { branch: work.branch.clone(), commit: work.commit.clone() };
        let target = target.ok_or_else(gone)?;
        for tip in target.copies_for(None) {
            if let Some(merged) = self.merged_end(work, &tip)? {
                return Ok((End::Continued, merged));
            }
            if self.has_work(&tip, work)? {
                return Ok((End::Merged, (Branch::Named(target.name.clone()), tip)));
            }
        }
        Err(gone().into())
    }

    /// A merge commit remembers where the branch ended. This is that end, if it lies past the work.
    fn merged_end(&self, work: &Work, target_tip: &CommitId) -> Result<Option<BranchTip>> {
        let tips = slice::from_ref(target_tip);
        let known = slice::from_ref(&work.commit);
        let descendants = self.between(tips, known, &["--ancestry-path"])?;
        let find = |id: &CommitId| descendants.iter().find(|commit| commit.id == *id);
        // The oldest of the target's own commits that has the work is the one that merged it.
        let own_commits = iter::successors(find(target_tip), |commit| find(commit.parents.first()?));
        let end = own_commits.last().and_then(|merge| find(merge.parents.get(1)?));
        Ok(work.branch.clone().zip(end.map(|end| end.id.clone())))
    }

    /// Whether some commit of the target already has all the edits, so that replaying them changes nothing.
    fn has_squash_of(&self, work: &Work, tip: &CommitId) -> Result<bool> {
        let paths = self.changed_paths(&work.delta.base_tree, &work.delta.tree)?;
        let Some(path) = paths.first().map(|path| format!(":(literal){path}")) else { return Ok(true) };
        let walk = self.command(&["rev-list", "--first-parent", "--reverse", tip.as_str()])?;
        let touching = walk.args(work.bases.iter().map(|base| format!("^{base}"))).args(["--", &path]).text()?;
        for commit in [tip.as_str()].into_iter().chain(touching.lines().take(MAX_SQUASH_CANDIDATES)) {
            let tree = self.strip(commit)?;
            if self.replay_if_able(&work.delta, &tree)? == Some(tree) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
