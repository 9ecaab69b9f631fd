//! What is known of one change.

use serde::Serialize;
use strum::Display;

use crate::actor::Signature;
use crate::evidence::outcome::{CheckRun, Tested};
use crate::evidence::red::Red;
use crate::failure::Result;
use crate::git::failure::GitFailure;
use crate::git::work::{BaseOrigin, Delta, Work};
use crate::ids::{CommitId, DesignHash, TreeId, UnitId};
use crate::policy::check::Check;
use crate::review::history::History;
use crate::review::verdict::{ContentId, Subject};
use crate::store::event::{Submission, Waiver};
use crate::verify::sign_off::SignOff;

/// How far a unit has come. A change that stands alone skips those of a design and a retrospective.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, Serialize)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Created,
    Designing,
    DesignReviewed,
    Executing,
    Tested,
    ExecReviewed,
    Retrospected,
    Closed,
    Aborted,
}

/// One piece of work through all its rounds: submitted by itself, or as a wave's.
#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    pub id: UnitId,
    pub objective: String,
    /// Everyone who had a hand in it, in order. A session may recur.
    pub authors: Vec<Signature>,
    /// The design that it is judged under, if it has one.
    pub design: Option<DesignHash>,
    pub commit: Option<CommitId>,
    /// The newest work. It outlasts a new design, so that its base can be followed.
    pub(super) last_work: Option<Box<Work>>,
    /// How many unsigned commits the branch has before the base.
    pub unsigned_before: usize,
    /// The newest summary and command that were given.
    pub submission: Submission,
    /// The newest run of the current work's checks.
    pub tested: Option<Box<Tested>>,
    pub red: Option<Box<Red>>,
    /// The latest runs, oldest first, each with the tree that it ran on. They are kept while the change is open.
    pub(super) runs: Vec<(TreeId, CheckRun)>,
    pub waivers: Vec<Waiver>,
    pub history: History,
    /// Those that it had closed with, before it went on.
    pub(super) earlier_sign_offs: Vec<SignOff>,
    /// Closed or aborted.
    pub end: Option<Status>,
    /// It was a person who aborted it.
    pub is_let_be: bool,
    /// Counts the designs and the works that it has had.
    pub revision: u32,
    /// The number of the last event that touched it.
    pub last_event: usize,
}

impl Change {
    pub fn new(id: UnitId, objective: String) -> Self {
        Self {
            id,
            objective,
            authors: Vec::new(),
            design: None,
            commit: None,
            last_work: None,
            unsigned_before: 0,
            submission: Submission::default(),
            tested: None,
            red: None,
            runs: Vec::new(),
            waivers: Vec::new(),
            history: History::default(),
            earlier_sign_offs: Vec::new(),
            end: None,
            is_let_be: false,
            revision: 0,
            last_event: 0,
        }
    }

    pub fn is_open(&self) -> bool {
        self.end.is_none()
    }

    pub fn is_aborted(&self) -> bool {
        self.end == Some(Status::Aborted)
    }

    /// It is open, or was aborted with a blocker.
    pub fn is_unsettled(&self) -> bool {
        self.is_open() || (self.is_aborted() && self.is_blocked())
    }

    pub fn is_blocked(&self) -> bool {
        !self.history.open_blockers(Subject::Code).is_empty()
    }

    pub fn is_approved(&self) -> bool {
        self.history.is_approved(Subject::Code)
    }

    pub fn work(&self) -> Option<&Work> {
        self.last_work.as_deref().filter(|work| Some(&work.commit) == self.commit.as_ref())
    }

    /// None before its first commit. It fails for a commit whose base was never found, and which git has collected.
    pub fn require_work(&self) -> Result<Option<&Work>> {
        let gone = |commit: &CommitId| GitFailure::CommitIsGone(commit.clone()).into();
        self.commit.as_ref().map(|commit| self.work().ok_or_else(|| gone(commit))).transpose()
    }

    pub fn delta(&self) -> Option<&Delta> {
        self.work().map(|work| &work.delta)
    }

    pub fn is_of(&self, delta: &Delta) -> bool {
        self.delta().is_some_and(|own| own.is_same_as(delta))
    }

    /// The work whose base the next one follows. A commit older than its design that was never checked is a slip.
    pub fn work_to_follow(&self) -> Option<&Work> {
        let was_checked = !self.runs.is_empty() || self.tested.is_some();
        self.last_work.as_deref().filter(|work| was_checked || work.origin != BaseOrigin::Parent)
    }

    /// What a review of that subject would be about.
    pub fn content_id(&self, subject: Subject) -> Option<ContentId> {
        match subject {
            Subject::Design => self.design.clone().map(ContentId::Design),
            Subject::Code => self.commit.clone().map(ContentId::Code),
        }
    }

    /// The newest run of each of its checks.
    pub fn current_runs(&self) -> &[CheckRun] {
        self.tested.as_ref().map_or(&[], |tested| &tested.runs)
    }

    pub(super) fn runs_on_this_tree(&self) -> impl DoubleEndedIterator<Item = &CheckRun> {
        let tree = self.delta().map(|delta| &delta.tree);
        self.runs.iter().filter(move |(ran_on, _)| Some(ran_on) == tree).map(|(_, run)| run)
    }

    /// The newest run of a check on the current tree, if that passed or is waived.
    pub fn passing_run(&self, check: &Check) -> Option<&CheckRun> {
        self.runs_on_this_tree().rfind(|run| run.is_of(check)).filter(|run| !run.blocks())
    }

    /// Whether the current work has passed just these commands before.
    pub fn has_passed(&self, runs: &[CheckRun]) -> bool {
        let command = |run: &CheckRun| (run.command.clone(), run.cwd.clone());
        self.tested
            .as_ref()
            .is_some_and(|tested| tested.passed() && tested.runs.iter().map(command).eq(runs.iter().map(command)))
    }

    pub fn earlier_red_runs(&self) -> impl Iterator<Item = &CheckRun> {
        self.runs_on_this_tree().filter(|run| !run.passed && !self.current_runs().contains(run))
    }
}
