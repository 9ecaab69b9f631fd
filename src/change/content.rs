//! Rule 3: a verdict is about exact content.
//!
//! Code is a base and a tree. A rewrite that keeps both keeps all that was said about it. One that replays cleanly onto
//! another base keeps the verdict, and needs its checks again. Anything else voids both.

use super::rules::Obstacle;
use super::state::Change;
use crate::evidence::outcome::CheckRun;
use crate::git::work::{Branch, Work};
use crate::ids::{CommitId, DesignHash};
use crate::review::content::Content;
use crate::review::verdict::Subject;
use crate::store::event::NewWork;

/// The ways in which content outruns what was said about it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Drift {
    SinceShown,
    /// With the name of the step that ran.
    WhileRunning(&'static str),
}

/// A branch whose real end is not the work that was checked and signed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ahead {
    pub work: CommitId,
    pub end: CommitId,
    pub branch: Branch,
    pub how: AheadBy,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AheadBy {
    /// Commits that nobody answers for, newest first, with their subjects.
    Commits(Vec<(CommitId, String)>),
    /// A rebase, an edit of the work's own commits, or a merge of the target.
    Rewrite,
}

impl Change {
    pub fn content(&self) -> Content {
        let code = match self.delta() {
            Some(delta) => format!("{} {}", delta.base_tree, delta.tree),
            None => self.commit.as_ref().map(ToString::to_string).unwrap_or_default(),
        };
        Content::new(self.design.as_ref().map_or("", DesignHash::as_str), &code)
    }

    /// A new design voids all that was said about the old one and its code.
    pub fn start_over(&mut self, design: DesignHash) {
        self.design = Some(design);
        self.commit = None;
        self.history.start_over();
        void_verdict(self);
        void_checks(self);
    }

    pub fn is_voided_by(&self, new: &NewWork) -> bool {
        !new.is_replay && !is_same(self, new)
    }
}

fn is_same(change: &Change, new: &NewWork) -> bool {
    match change.delta().zip(new.work.as_ref()) {
        Some((delta, work)) => delta.is_same_as(&work.delta),
        None => change.commit.as_ref() == Some(&new.commit),
    }
}

/// For `new`, which is about to become the change's work.
pub(super) fn keep_what_holds(change: &mut Change, new: &NewWork) {
    if is_same(change, new) {
        return;
    }
    void_checks(change);
    if !new.is_replay {
        void_verdict(change);
    }
    match &new.work {
        Some(work) if new.is_replay => change.history.carry_to(&work.delta.tree),
        Some(work) => change.history.recall(&work.delta),
        None => {}
    }
}

fn void_checks(change: &mut Change) {
    change.tested = None;
    change.revision += 1;
}

pub(super) fn void_verdict(change: &mut Change) {
    change.history.void(Subject::Code);
    change.red = None;
}

/// Whether `runs` would sign a change on its old pass, though a command has failed on it since and is not among them.
pub fn drops_a_red_run(change: &Change, runs: &[CheckRun]) -> bool {
    let is_rerun = |old: &CheckRun| runs.iter().any(|run| (&run.command, &run.cwd) == (&old.command, &old.cwd));
    change.is_approved()
        && !runs.iter().any(CheckRun::blocks)
        && change.runs_on_this_tree().any(|old| old.blocks() && !is_rerun(old))
}

/// A verdict lands only on what its reviewer was last shown, or says that it judged.
pub fn require_as_shown(change: &Change, shown: Option<&Content>, about: Option<&str>) -> Result<(), Obstacle> {
    let now = change.content();
    if shown.is_some_and(|shown| *shown != now) || about.is_some_and(|about| !about.eq_ignore_ascii_case(now.as_str()))
    {
        return Err(Obstacle::Drift(Drift::SinceShown));
    }
    Ok(())
}

/// A step counts only for the content that it began on. `step` is its name.
pub fn require_as_begun(before: &Change, now: &Change, step: &'static str) -> Result<(), Obstacle> {
    if now.is_open() && now.revision != before.revision {
        return Err(Obstacle::Drift(Drift::WhileRunning(step)));
    }
    Ok(())
}

/// The same, for a step that was prepared for `work`.
pub fn require_still(change: &Change, work: &Work, step: &'static str) -> Result<(), Obstacle> {
    if change.is_open() && !change.is_of(&work.delta) {
        return Err(Obstacle::Drift(Drift::WhileRunning(step)));
    }
    Ok(())
}
