//! What only git can tell about a unit's commit: that the tests ran on it, and what it changes.

use super::job::Job;
use crate::call::Outcome;
use crate::engine::{Engine, Step};
use crate::failure::{Code, Result};
use crate::ledger::{Span, Status, Subject, TestRun, Unit};
use crate::repo::git::{Changes, Worktree};
use crate::text::{list_by, short, some_of};

/// A stray `node_modules` is one entry, but a project can have thousands of loose files.
const MAX_UNTRACKED: usize = 50;

impl Job<'_> {
    /// HEAD, as the start of a reviewer's diff. Designing needs no git, so this may be unknown.
    pub fn base(&self) -> Option<String> {
        self.git().find("HEAD").ok().flatten()
    }

    /// `HEAD` names the wrong commit when the work was done in another worktree than the caller's.
    pub fn doubt_commit(&self, unit: &Unit, commit: &str) -> Result<Option<String>> {
        let is_older = unit.base.as_ref().map_or(Ok(false), |base| self.git().precedes(commit, base))?;
        Ok(is_older.then(|| {
            let advice = "If the work is in another commit or worktree, execute again with its hash.";
            format!("Commit {} was there before {} was designed. {advice}", short(commit), unit.id)
        }))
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
                "HEAD is {}, not the recorded commit {}. Check that out in a worktree or, if the work has moved on, \
                 record its newest commit with cw_dev execute.",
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
        Err(Code::Unproven.because(format!("{consequence} in {}, because {finding}", self.repo.root.display())))
    }

    /// The units, other than `unit`, whose current commit is one of `commits`. An aborted one answers for nothing.
    pub fn units_at(&self, commits: &[String], unit: &Unit) -> Result<Vec<(Unit, Span)>> {
        let is_there = |other: &&Unit| other.commit.as_ref().is_some_and(|commit| commits.contains(commit));
        self.look(|state| {
            let others = state.units().filter(|other| other.id != unit.id && other.status() != Status::Aborted);
            others.filter(is_there).filter_map(|other| Some((other.clone(), other.span()?))).collect()
        })
    }

    /// The end of a reviewer's dossier.
    pub fn code_of(&self, unit: &Unit) -> Result<String> {
        let Some(span) = unit.span() else { return Ok(String::new()) };
        let Changes { commits, log, diff } = self.git().changes(&span)?;
        let others = self.units_at(&commits, unit)?;
        let reviewed = others.iter().filter(|(other, _)| other.is_approved(Subject::Code)).map(|(other, span)| {
            format!("Commit {} ends the work of {}, which passed a review of its own.", short(&span.last), other.id)
        });
        let caution = "Older commits are not shown. If the objective rests on code that is not here, read that too.";
        let notes = list_by(reviewed.chain([caution.into()]), "\n");
        Ok(format!("\n\n## Commits\n{}\n{notes}\n\n## Diff\n{diff}", log.trim_end()))
    }
}
