//! What only git can tell: that the tests ran on the recorded commit, and that no commit came after the review.

use super::job::Job;
use crate::call::Outcome;
use crate::engine::{Engine, Step};
use crate::failure::{Code, Result};
use crate::ledger::{Status, TestRun, Unit};
use crate::repo::git::Worktree;
use crate::text::{short, some_of};

/// A stray `node_modules` is one entry, but a project can have thousands of loose files.
const MAX_UNTRACKED: usize = 50;

impl Job<'_> {
    /// HEAD, as the start of a reviewer's diff. Designing needs no git, so this may be unknown.
    pub fn base(&self) -> Option<String> {
        self.git().find("HEAD").ok().flatten()
    }

    /// Runs the tests with the worktree at the unit's commit, before and after.
    pub fn test(&self, engine: &dyn Engine, step: &Step) -> Result<(Outcome, TestRun)> {
        let commit = step.unit.commit.as_deref().unwrap_or_default();
        let before = self.worktree_at(commit, "the tests cannot run")?;
        let (outcome, run) = engine.test(step)?;
        self.worktree_at(commit, "this test run does not count")?;
        let untracked = before.untracked.into_iter().take(MAX_UNTRACKED).collect();
        Ok((outcome, TestRun { untracked, branch: before.branch, ..run }))
    }

    fn worktree_at(&self, commit: &str, consequence: &str) -> Result<Worktree> {
        let worktree = self.git().worktree()?;
        let finding = if worktree.head != commit {
            self.git().require(commit)?;
            format!(
                "HEAD is {}, not the recorded commit {}. Record HEAD with cw_dev execute, or test from the worktree that \
                 has that commit.",
                short(&worktree.head),
                short(commit)
            )
        } else if !worktree.changed.is_empty() {
            format!(
                "tracked files differ from commit {}: {}. Commit the changes and record that with cw_dev execute.",
                short(commit),
                some_of(&worktree.changed)
            )
        } else {
            return Ok(worktree);
        };
        Err(Code::Unproven.because(format!("{consequence}, because {finding}")))
    }

    /// A later commit on the tested branch that is in no other unit's diff would be merged without a review.
    pub fn require_newest_commit(&self, unit: &Unit) -> Result<()> {
        let Some(commit) = &unit.commit else { return Ok(()) };
        self.git().require(commit)?;
        let Some(branch) = unit.test.as_ref().and_then(|run| run.branch.as_ref()) else { return Ok(()) };
        let mut newer = self.git().newer_on(branch, commit)?;
        let others = self.look(|state| {
            let live = state.units().filter(|other| other.status() != Status::Aborted);
            let spans = live.filter_map(|other| Some((&other.base, other.commit.as_ref()?)));
            spans
                .filter(|(_, end)| newer.contains(end))
                .map(|(base, end)| (base.clone(), end.clone()))
                .collect::<Vec<_>>()
        })?;
        for (base, end) in others {
            let covered = self.git().commits(base.as_deref(), &end)?;
            newer.retain(|commit| !covered.contains(commit));
        }
        let Some(newer) = newer.first() else { return Ok(()) };
        Err(Code::ContentChanged.because(format!(
            "{} was approved at {}, but {branch} has a newer commit, {}, that no reviewer would see. Record it with \
             cw_dev execute, on this unit or on one that was designed before it.",
            unit.id,
            short(commit),
            short(newer)
        )))
    }
}
