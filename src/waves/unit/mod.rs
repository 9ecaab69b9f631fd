//! What is known of one unit.

mod fold;

use serde::Serialize;
use serde_json::Value;
use strum::Display;

use super::engine::EngineKind;
use super::rules::requirements;
use crate::actor::{By, Signature};
use crate::change::rounds::Used;
use crate::evidence::outcome::{CheckRun, Tested};
use crate::evidence::red::Red;
use crate::git::work::{BaseOrigin, Branch, Delta, Work};
use crate::ids::{CommitId, DesignHash, TreeId, UnitId};
use crate::policy::check::{Check, TestCommand};
use crate::review::finding::Finding;
use crate::review::verdict::{ContentId, SignedReview, Spent, Subject, Verdict};
use crate::store::event::Layer;
use crate::verify::sign_off::SignOff;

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

#[derive(Clone, Debug, PartialEq)]
pub struct Design {
    pub hash: DesignHash,
    /// Why it replaced the one before, if a replan says.
    pub reason: Option<String>,
    /// Kept as text, which is several times smaller than its parsed form.
    json: Box<str>,
}

impl Design {
    pub fn value(&self) -> Value {
        serde_json::from_str(&self.json).unwrap_or_default()
    }
}

/// Where the review of one subject stands.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Standing {
    /// Which of the unit's reviews is the newest on the current content.
    pub review: Option<usize>,
    /// The engine's store shows a review that the ledger does not hold.
    pub unsigned: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Unit {
    pub id: UnitId,
    pub layer: Layer,
    pub engine: EngineKind,
    pub objective: String,
    pub parent: Option<UnitId>,
    pub depends_on: Vec<UnitId>,
    pub children: Vec<UnitId>,
    /// Everyone who took an author's action, in order. A session may recur.
    pub authors: Vec<Signature>,

    pub design: Option<Design>,
    /// HEAD and its branch at the first design. They outlast a replan, so that no commit escapes the reviewer's diff.
    pub designed_at: Option<CommitId>,
    pub designed_on: Option<Branch>,
    /// Whether this design or an earlier one has been executed.
    pub has_begun: bool,
    /// Whether the current design has been executed.
    pub is_executed: bool,

    pub commit: Option<CommitId>,
    /// The newest work. It outlasts a replan, so that its base can be followed.
    pub last_work: Option<Box<Work>>,
    pub unsigned_before: usize,
    /// From the newest submit that gave one.
    pub summary: Option<String>,
    pub test_command: Option<TestCommand>,

    /// The newest run of the current change's checks.
    pub test: Option<Box<Tested>>,
    pub red: Option<Box<Red>>,
    /// The latest runs, oldest first, each with the tree that it ran on. They are kept while the unit is open.
    runs: Vec<(TreeId, CheckRun)>,

    pub reviews: Vec<SignedReview>,
    /// The reviews before this one were given under an earlier design.
    pub first_review_of_design: usize,
    pub standings: [Standing; 2],
    blockers: Vec<Finding>,
    pub attempts: Vec<(Signature, Spent)>,
    pub used: Used,
    /// Those of a submitted change that has gone on since.
    pub earlier_sign_offs: Vec<SignOff>,

    pub is_retrospected: bool,
    pub end: Option<Status>,
    /// Counts the designs and changes that the unit has had.
    pub revision: u32,
    /// The number of the last event that touched it.
    pub last_event: usize,
}

impl Unit {
    pub fn new(id: UnitId, layer: Layer, engine: EngineKind, objective: String, parent: Option<UnitId>) -> Self {
        Self {
            id,
            layer,
            engine,
            objective,
            parent,
            depends_on: Vec::new(),
            children: Vec::new(),
            authors: Vec::new(),
            design: None,
            designed_at: None,
            designed_on: None,
            has_begun: false,
            is_executed: false,
            commit: None,
            last_work: None,
            unsigned_before: 0,
            summary: None,
            test_command: None,
            test: None,
            red: None,
            runs: Vec::new(),
            reviews: Vec::new(),
            first_review_of_design: 0,
            standings: Default::default(),
            blockers: Vec::new(),
            attempts: Vec::new(),
            used: Used::default(),
            earlier_sign_offs: Vec::new(),
            is_retrospected: false,
            end: None,
            revision: 0,
            last_event: 0,
        }
    }

    pub fn is_submitted(&self) -> bool {
        self.layer == Layer::Change
    }

    pub fn is_wave(&self) -> bool {
        self.layer == Layer::Wave
    }

    pub fn is_parent(&self) -> bool {
        self.layer > Layer::Wave
    }

    pub fn is_open(&self) -> bool {
        self.end.is_none()
    }

    pub fn status(&self) -> Status {
        self.end.unwrap_or_else(|| requirements::status_of_open(self))
    }

    pub fn work(&self) -> Option<&Work> {
        self.last_work.as_deref().filter(|work| Some(&work.commit) == self.commit.as_ref())
    }

    /// The work whose base the next one follows. A commit older than its design that was never tested is a slip.
    pub fn work_to_follow(&self) -> Option<&Work> {
        let was_tested = !self.runs.is_empty() || self.test.is_some();
        self.last_work.as_deref().filter(|work| was_tested || work.origin != BaseOrigin::Parent)
    }

    pub fn delta(&self) -> Option<&Delta> {
        self.work().map(|work| &work.delta)
    }

    pub fn content_id(&self, subject: Subject) -> Option<ContentId> {
        match subject {
            Subject::Design => self.design.as_ref().map(|design| ContentId::Design(design.hash.clone())),
            Subject::Code => self.commit.clone().map(ContentId::Code),
        }
    }

    pub fn design_value(&self) -> Value {
        self.design.as_ref().map(Design::value).unwrap_or_default()
    }

    /// What a review that starts now would be about.
    pub fn subject(&self) -> Subject {
        let has_code = self.commit.is_some() && self.is_approved(Subject::Design);
        if has_code || self.is_submitted() { Subject::Code } else { Subject::Design }
    }

    pub fn standing(&self, subject: Subject) -> Standing {
        self.standings[subject as usize]
    }

    /// The review whose verdict stands on the current content.
    pub fn current_review(&self, subject: Subject) -> Option<&SignedReview> {
        self.reviews.get(self.standing(subject).review?)
    }

    pub fn verdict(&self, subject: Subject) -> Option<Verdict> {
        self.current_review(subject).map(|signed| signed.review.verdict)
    }

    pub fn is_approved(&self, subject: Subject) -> bool {
        self.verdict(subject) == Some(Verdict::Pass) && !self.standing(subject).unsigned
    }

    /// Code that keeps its approval through a merge, or that a person accepted, has no parent that must fail.
    pub fn tests_run_the_base(&self) -> bool {
        self.engine.demands().tests_run_the_base && !self.is_approved(Subject::Code)
    }

    pub fn has_seen_pass(&self) -> bool {
        self.is_approved(Subject::Code) && self.current_review(Subject::Code).is_some_and(|it| it.review.is_seen)
    }

    pub fn has_unseen_pass(&self) -> bool {
        self.is_approved(Subject::Code) && !self.has_seen_pass()
    }

    /// The newest review of that subject, whatever has changed since.
    pub fn last_review(&self, subject: Subject) -> Option<&SignedReview> {
        self.reviews.iter().rfind(|signed| signed.review.about.subject() == subject)
    }

    /// The last review under this design of a change that its reviewer had whole, or that a person passed.
    pub fn last_seen_review(&self) -> Option<&SignedReview> {
        let was_read = |signed: &&SignedReview| match signed.signature.by {
            By::Person => signed.review.verdict == Verdict::Pass,
            _ => signed.review.is_seen,
        };
        self.reviews[self.first_review_of_design..].iter().rev().filter(was_read).find(|signed| signed.delta.is_some())
    }

    pub fn open_blockers(&self, subject: Subject) -> Vec<Finding> {
        if self.is_approved(subject) {
            return Vec::new();
        }
        self.blockers.iter().filter(|finding| finding.subject == subject).cloned().collect()
    }

    /// The open blockers, and the minor findings of the verdict that stands.
    pub fn current_findings(&self, subject: Subject) -> Vec<Finding> {
        let last_round = self.current_review(subject).into_iter().flat_map(|signed| &signed.findings);
        let minor = last_round.filter(|finding| !finding.remark.is_blocker()).cloned();
        self.open_blockers(subject).into_iter().chain(minor).collect()
    }

    pub fn runs_on_this_tree(&self) -> impl DoubleEndedIterator<Item = &CheckRun> {
        let tree = self.delta().map(|delta| &delta.tree);
        self.runs.iter().filter(move |(ran_on, _)| Some(ran_on) == tree).map(|(_, run)| run)
    }

    /// The newest run of a check on the current tree, if that passed.
    pub fn passing_run(&self, check: &Check) -> Option<&CheckRun> {
        self.runs_on_this_tree().rfind(|run| run.is_of(check)).filter(|run| run.passed)
    }

    /// Whether the current change has passed just these commands before.
    pub fn has_passed(&self, runs: &[CheckRun]) -> bool {
        let command = |run: &CheckRun| (run.command.clone(), run.cwd.clone());
        self.test
            .as_ref()
            .is_some_and(|tested| tested.passed() && tested.runs.iter().map(command).eq(runs.iter().map(command)))
    }

    pub fn earlier_red_runs(&self) -> impl Iterator<Item = &CheckRun> {
        let is_current = |run: &CheckRun| self.test.as_ref().is_some_and(|tested| tested.runs.contains(run));
        self.runs_on_this_tree().filter(move |run| !run.passed && !is_current(run))
    }
}
