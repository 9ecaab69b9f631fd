//! Worktrees and branches: where a commit was made, and what a branch's reflog says was made on it.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::Git;
use super::history::Commit;
use super::target::Target;
use super::work::Branch;
use crate::failure::Result;
use crate::ids::CommitId;

pub(super) struct WorktreeHead {
    pub dir: PathBuf,
    pub head: Option<CommitId>,
    pub branch: Branch,
}

/// One move of a branch, from its reflog.
pub(super) struct Move {
    to: CommitId,
    message: String,
}

impl Move {
    fn made_one_commit(&self) -> bool {
        let action = self.message.split(':').next().unwrap_or_default();
        let rebase_steps = ["(pick)", "(reword)", "(edit)", "(squash)", "(fixup)", "(continue)"];
        matches!(action.split(' ').next(), Some("commit" | "cherry-pick" | "revert" | "am"))
            || rebase_steps.iter().any(|step| action.ends_with(step))
    }

    fn rebased_onto(&self) -> Option<CommitId> {
        CommitId::parse(self.message.rsplit_once(" onto ")?.1)
    }

    /// Whether it merged anything but the target's remote copy.
    fn merged_other_than(&self, target: &Target) -> bool {
        let Some((name, _)) = self.message.strip_prefix("merge ").and_then(|rest| rest.split_once(':')) else {
            return false;
        };
        !name.ends_with(&format!("/{}", target.name)) && !name.contains("@{u") && name != "FETCH_HEAD"
    }
}

/// `tip` and its ancestors, as far as `commits` has them.
fn history(tip: &CommitId, commits: &HashMap<CommitId, Commit>) -> HashSet<CommitId> {
    let mut found = HashSet::new();
    let mut waiting = vec![tip];
    while let Some(id) = waiting.pop() {
        if let Some(commit) = commits.get(id)
            && found.insert(id.clone())
        {
            waiting.extend(&commit.parents);
        }
    }
    found
}

impl Git<'_> {
    /// The commits that a branch's `moves` made, as opposed to brought in from the target. Those that `known` contain
    /// may be left out. `on_target` is the target, if that is the branch.
    pub(super) fn made_by(
        &self,
        moves: &[Move],
        known: &[CommitId],
        on_target: Option<&Target>,
    ) -> Result<HashSet<CommitId>> {
        let mut made = HashSet::new();
        // A rebase or a merge adds many commits in one move: those up to a tip, from where it began.
        let mut ranges: Vec<(CommitId, Option<CommitId>)> = Vec::new();
        for (index, step) in moves.iter().enumerate() {
            if step.made_one_commit() {
                made.insert(step.to.clone());
            } else if let Some(onto) = step.rebased_onto() {
                ranges.push((step.to.clone(), Some(onto)));
            } else if on_target.is_some_and(|target| step.merged_other_than(target)) {
                ranges.push((step.to.clone(), moves.get(index + 1).map(|earlier| earlier.to.clone())));
            }
        }
        let tips: Vec<_> = ranges.iter().map(|(tip, _)| tip.clone()).collect();
        let commits = self.between(&tips, known, &[])?.into_iter().map(|commit| (commit.id.clone(), commit)).collect();
        for (tip, start) in ranges {
            let before = start.map(|start| history(&start, &commits)).unwrap_or_default();
            made.extend(&history(&tip, &commits) - &before);
        }
        Ok(made)
    }

    /// The branches whose reflog says that they once had this name.
    pub(super) fn renamed_from(&self, name: &str) -> Result<Vec<Branch>> {
        let entry = format!("--grep-reflog=renamed refs/heads/{name} to ");
        let args = ["log", "--walk-reflogs", "--fixed-strings", &entry, "--format=%gD", "--glob=refs/heads/*", "--"];
        let log = self.command(&args)?.text()?;
        let names = log.lines().filter_map(|line| line.rsplit_once("@{"));
        Ok(names.map(|(name, _)| Branch::Named(name.strip_prefix("refs/heads/").unwrap_or(name).into())).collect())
    }

    /// Each worktree that is on disk, the caller's first.
    pub(super) fn worktrees(&self) -> Result<Vec<WorktreeHead>> {
        let listed = self.command(&["worktree", "list", "--porcelain"])?.text()?;
        let field = |block: &str, name: &str| block.lines().find_map(|line| line.strip_prefix(name)).map(str::to_owned);
        let mut all = Vec::new();
        for (index, block) in listed.split("\n\n").enumerate() {
            let Some(head) = field(block, "HEAD ") else { continue };
            let mut dir = PathBuf::from(field(block, "worktree ").unwrap_or_default());
            if index == 0 && !dir.join(".git").exists() {
                dir = self.main_worktree_apart_from_git_dir()?.unwrap_or(dir);
            }
            let Some(dir) = dunce::canonicalize(dir).ok().filter(|dir| dir.join(".git").exists()) else { continue };
            let detached = || Branch::Detached(dir.to_string_lossy().into());
            let branch = field(block, "branch refs/heads/").map_or_else(detached, Branch::Named);
            let is_born = head.contains(|digit| digit != '0');
            all.push(WorktreeHead { dir, head: is_born.then(|| CommitId::new(head)), branch });
        }
        all.sort_by_key(|worktree| worktree.dir != self.repo.root);
        Ok(all)
    }

    /// Whether another worktree than the caller's is on that branch.
    pub fn is_in_use_elsewhere(&self, branch: Option<&Branch>) -> Result<bool> {
        Ok(self.worktrees()?.iter().any(|it| it.dir != self.repo.root && Some(&it.branch) == branch))
    }

    /// For a submodule, git lists the git directory in place of the main worktree.
    fn main_worktree_apart_from_git_dir(&self) -> Result<Option<PathBuf>> {
        if !self.git_dir_of(&self.repo.root)?.join("commondir").exists() {
            return Ok(Some(self.repo.root.clone()));
        }
        let configured = self.command(&["config", "core.worktree"])?.answer()?;
        let common_dir = self.common_dir()?;
        Ok(configured.map(|path| common_dir.join(path)))
    }

    /// Where `commit` was made: in a worktree that is at it, else in the caller's, else on a branch that has it.
    pub fn branch_of(&self, commit: &CommitId) -> Result<Option<Branch>> {
        let all = self.worktrees()?;
        let there: Vec<_> = all.iter().filter(|worktree| worktree.head.as_ref() == Some(commit)).collect();
        if there.len() > 1 {
            // The others have been branched from it or fast-forwarded to it.
            for worktree in &there {
                if self.moves_of(Some(&worktree.branch))?.first().is_some_and(Move::made_one_commit) {
                    return Ok(Some(worktree.branch.clone()));
                }
            }
        }
        if let Some(worktree) = there.first() {
            return Ok(Some(worktree.branch.clone()));
        }
        if let Some(WorktreeHead { head: Some(head), branch, .. }) = all.first()
            && self.contains(head, commit)?
        {
            return Ok(Some(branch.clone()));
        }
        let branches = self.branches(&["--contains", commit.as_str()])?;
        Ok(branches.into_iter().min_by_key(|(_, tip)| tip != commit).map(|(branch, _)| branch))
    }

    /// The local branches that pass `filter`, with their tips.
    pub(super) fn branches(&self, filter: &[&str]) -> Result<Vec<(Branch, CommitId)>> {
        let command = self.command(&["for-each-ref", "--format=%(objectname) %(refname:lstrip=2)"])?;
        let listed = command.args(filter).args(["refs/heads/"]).text()?;
        let pairs = listed.lines().filter_map(|line| line.split_once(' '));
        Ok(pairs.map(|(tip, name)| (Branch::Named(name.into()), CommitId::new(tip))).collect())
    }

    /// Newest first. Empty where there is no reflog, or no such branch any more.
    pub(super) fn moves_of(&self, branch: Option<&Branch>) -> Result<Vec<Move>> {
        let (dir, name) = match branch {
            Some(Branch::Named(name)) => (self.repo.root.as_path(), format!("refs/heads/{name}")),
            Some(Branch::Detached(dir)) if Path::new(dir).join(".git").exists() => (Path::new(dir), "HEAD".into()),
            _ => return Ok(Vec::new()),
        };
        let command = self.command(&["log", "--walk-reflogs", "--ignore-missing", "--format=%H %gs", &name, "--"])?;
        let log = command.within(dir).text()?;
        let entries = log.lines().filter_map(|line| line.split_once(' '));
        // What HEAD did before its last checkout, it did on another branch.
        let own = entries.take_while(|(_, message)| !message.starts_with("checkout:"));
        Ok(own.map(|(to, message)| Move { to: CommitId::new(to), message: message.into() }).collect())
    }
}
