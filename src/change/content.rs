//! Rule 3: a verdict is about exact content.
//!
//! Code is a change: a base and a tree. A rewrite that keeps both keeps all that was said about it. One that replays
//! cleanly onto another base keeps the verdict, and needs its checks again. Anything else voids both.

use crate::evidence::outcome::CheckRun;
use crate::git::work::{Branch, Delta};
use crate::ids::{CommitId, sha256};
use crate::review::verdict::{ContentId, Subject, Verdict};
use crate::store::event::NewWork;
use crate::waves::roles::Action;
use crate::waves::rules::refusal::Obstacle;
use crate::waves::unit::Unit;

/// Names a unit's design and change at one moment. A verdict may give it as `about`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Content(String);

impl Content {
    pub fn of(unit: &Unit) -> Self {
        let design = unit.design.as_ref().map_or("", |design| design.hash.as_str());
        let code = match unit.delta() {
            Some(delta) => format!("{} {}", delta.base_tree, delta.tree),
            None => unit.commit.as_ref().map(ToString::to_string).unwrap_or_default(),
        };
        Self(sha256(format!("{design} {code}").as_bytes())[..16].to_owned())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// The ways in which content outruns what was said about it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Drift {
    SinceApproval(ContentId),
    SinceShown,
    WhileRunning(Action),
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

/// A new design voids all that was said about the old one and its code.
pub fn take_design(unit: &mut Unit) {
    unit.standings[Subject::Design as usize].review = None;
    unit.first_review_of_design = unit.reviews.len();
    void_verdict(unit);
    void_checks(unit);
}

/// Keeps what still holds for `code`, which is about to become the unit's.
pub fn take_code(unit: &mut Unit, code: Option<&NewWork>) {
    let delta = code.and_then(|code| code.work.as_ref()).map(|work| &work.delta);
    let is_same = match unit.delta().zip(delta) {
        Some((old, new)) => old.is_same_as(new),
        None => unit.commit.as_ref() == code.map(|code| &code.commit),
    };
    if unit.is_executed && is_same {
        return;
    }
    void_checks(unit);
    if code.is_some_and(|code| code.is_replay) {
        carry_verdict(unit, delta);
    } else {
        void_verdict(unit);
        unit.standings[Subject::Code as usize].review = delta.and_then(|delta| verdict_on(unit, delta));
    }
}

fn carry_verdict(unit: &mut Unit, rebased: Option<&Delta>) {
    if let Some(index) = unit.standing(Subject::Code).review {
        unit.reviews[index].rebased_trees.extend(rebased.map(|delta| delta.tree.clone()));
    }
}

fn void_checks(unit: &mut Unit) {
    unit.test = None;
    unit.revision += 1;
}

pub fn void_verdict(unit: &mut Unit) {
    unit.standings[Subject::Code as usize].review = None;
    unit.red = None;
    unit.is_retrospected = false;
}

/// Going back to a change that was judged under this design brings its verdict back, whichever that was.
fn verdict_on(unit: &Unit, delta: &Delta) -> Option<usize> {
    let is_about_it = |index: &usize| unit.reviews[*index].delta.as_ref().is_some_and(|old| old.is_same_as(delta));
    (unit.first_review_of_design..unit.reviews.len()).rfind(is_about_it)
}

/// Whether `runs` would sign a submitted change on its old pass, though a command has failed on it since and is not
/// among them.
pub fn drops_a_red_run(unit: &Unit, runs: &[CheckRun]) -> bool {
    let is_rerun = |old: &CheckRun| runs.iter().any(|run| (&run.command, &run.cwd) == (&old.command, &old.cwd));
    unit.is_submitted()
        && unit.is_approved(Subject::Code)
        && runs.iter().all(|run| run.passed)
        && unit.runs_on_this_tree().any(|old| !old.passed && !is_rerun(old))
}

/// For a subject with no verdict: the approval that new content has voided, if there was one.
pub fn voided_approval(unit: &Unit, subject: Subject) -> Option<Drift> {
    let last = &unit.last_review(subject)?.review;
    (last.verdict == Verdict::Pass).then(|| Drift::SinceApproval(last.about.clone()))
}

/// A verdict lands only on what its reviewer was last shown, or says that it judged.
pub fn require_as_shown(unit: &Unit, shown: Option<&Content>, about: Option<&str>) -> Result<(), Obstacle> {
    let now = Content::of(unit);
    if shown.is_some_and(|shown| *shown != now) || about.is_some_and(|about| !about.eq_ignore_ascii_case(&now.0)) {
        return Err(Obstacle::Drift(Drift::SinceShown));
    }
    Ok(())
}

/// A step counts only for the content that it began on.
pub fn require_as_begun(before: &Unit, now: &Unit, action: Action) -> Result<(), Obstacle> {
    let needs_no_content = action == Action::Abort || (action == Action::Design && before.is_wave());
    if now.is_open() && now.revision != before.revision && !needs_no_content {
        return Err(Obstacle::Drift(Drift::WhileRunning(action)));
    }
    Ok(())
}
