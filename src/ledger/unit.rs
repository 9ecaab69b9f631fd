//! What the ledger knows of one unit.

use serde::Serialize;
use serde_json::Value;
use strum::Display;

use super::event::{By, Change, EngineKind, Event, Finding, Layer, Line, Plan, Signature, Subject, TestRun, Verdict};

/// The status names of cw 1.x.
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
    pub hash: String,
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

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Review {
    pub subject: Subject,
    pub verdict: Verdict,
    pub comment: String,
    pub hash: String,
    #[serde(flatten)]
    pub signature: Signature,
}

/// Where the review of one subject stands.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Standing {
    /// The newest verdict on the current content.
    pub verdict: Option<Verdict>,
    /// cw shows a review that the ledger does not hold.
    pub unsigned: bool,
    pub engine_reviews: usize,
}

/// The exact content that a verdict or a test run is about.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Content {
    pub design: Option<String>,
    pub commit: Option<String>,
}

/// The ends of a unit's work in git.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Span {
    /// HEAD at the first design.
    pub base: Option<String>,
    /// The first commit that was tested, and the current one.
    pub first: String,
    pub last: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Unit {
    pub id: String,
    pub layer: Layer,
    pub engine: EngineKind,
    pub objective: String,
    pub parent: Option<String>,
    pub depends_on: Vec<String>,
    pub children: Vec<String>,
    /// Everyone who took an author's action, in order. A session may recur.
    pub authors: Vec<Signature>,
    pub design: Option<Design>,
    /// HEAD at the first design. It outlasts a replan, so that no commit escapes the reviewer's diff.
    pub base: Option<String>,
    first_tested: Option<String>,
    /// Whether this design or an earlier one has been executed.
    pub has_begun: bool,
    /// Whether the current design has been executed.
    pub executed: bool,
    pub commit: Option<String>,
    pub line: Option<Line>,
    /// The later commit up to which a person has accepted the line, with the newest verdict.
    pub accepted_tip: Option<String>,
    /// The newest run of the current commit.
    pub test: Option<Box<TestRun>>,
    pub reviews: Vec<Review>,
    standings: [Standing; 2],
    /// Failed reviews since a person last decided.
    pub failed_rounds: u32,
    retrospected: bool,
    pub(super) end: Option<Status>,
    /// Counts the designs and commits that the unit has had.
    pub revision: u32,
    /// Where its events start in the file.
    pub offsets: Vec<u64>,
}

impl Unit {
    pub(super) fn new(id: String, layer: Layer, engine: EngineKind, objective: String, parent: Option<String>) -> Self {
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
            base: None,
            first_tested: None,
            has_begun: false,
            executed: false,
            commit: None,
            line: None,
            accepted_tip: None,
            test: None,
            reviews: Vec::new(),
            standings: Default::default(),
            failed_rounds: 0,
            retrospected: false,
            end: None,
            revision: 0,
            offsets: Vec::new(),
        }
    }

    pub fn is_wave(&self) -> bool {
        self.layer == Layer::Wave
    }

    pub fn is_open(&self) -> bool {
        self.end.is_none()
    }

    pub fn standing(&self, subject: Subject) -> Standing {
        self.standings[subject as usize]
    }

    pub fn is_approved(&self, subject: Subject) -> bool {
        matches!(self.standing(subject), Standing { verdict: Some(Verdict::Pass), unsigned: false, .. })
    }

    /// Whether a person's last word on the current content is no. No reviewer can overrule that.
    pub fn is_vetoed(&self, subject: Subject) -> bool {
        let is_theirs = |review: &&Review| {
            (review.signature.by, review.subject, Some(&*review.hash)) == (By::Person, subject, self.hash_of(subject))
        };
        self.reviews.iter().rfind(is_theirs).is_some_and(|review| review.verdict == Verdict::Fail)
    }

    pub fn tests_pass(&self) -> bool {
        self.test.as_ref().is_some_and(|run| run.passed)
    }

    pub fn content(&self) -> Content {
        Content { design: self.design.as_ref().map(|design| design.hash.clone()), commit: self.commit.clone() }
    }

    pub fn span(&self) -> Option<Span> {
        let last = self.commit.clone()?;
        Some(Span { base: self.base.clone(), first: self.first_tested.as_ref().unwrap_or(&last).clone(), last })
    }

    pub fn hash_of(&self, subject: Subject) -> Option<&str> {
        match subject {
            Subject::Design => self.design.as_ref().map(|design| design.hash.as_str()),
            Subject::Code => self.commit.as_deref(),
        }
    }

    pub fn design_value(&self) -> Value {
        self.design.as_ref().map(Design::value).unwrap_or_default()
    }

    /// What a review that starts now would be about.
    pub fn subject(&self) -> Subject {
        if self.commit.is_some() && self.is_approved(Subject::Design) { Subject::Code } else { Subject::Design }
    }

    /// The review whose verdict stands on the current content.
    pub fn current_review(&self, subject: Subject) -> Option<&Review> {
        self.standing(subject).verdict?;
        self.reviews.iter().rfind(|review| review.subject == subject)
    }

    pub fn status(&self) -> Status {
        let has_code = self.commit.is_some();
        match self.end {
            Some(end) => end,
            None if self.design.is_none() => Status::Created,
            None if !self.is_approved(Subject::Design) => Status::Designing,
            None if !self.executed => Status::DesignReviewed,
            None if has_code && !self.tests_pass() => Status::Executing,
            None if has_code && !self.is_approved(Subject::Code) => Status::Tested,
            None if self.retrospected => Status::Retrospected,
            None if has_code => Status::ExecReviewed,
            None => Status::Executing,
        }
    }

    /// Folds in what `event` means for this unit alone.
    pub(super) fn apply(&mut self, event: Event) {
        let Event { change, signature, hash, .. } = event;
        let hash = hash.unwrap_or_default();
        match change {
            Change::DesignReview(finding) => return self.judge(Subject::Design, finding, hash, signature),
            Change::ExecReview(finding) => return self.judge(Subject::Code, finding, hash, signature),
            Change::Unsigned { subject } => return self.standings[subject as usize].unsigned = true,
            Change::Create { .. } => {}
            Change::Design(plan) | Change::Replan(plan) => self.redesign(plan, hash),
            Change::Execute { commit, on, .. } => {
                if !self.executed || commit != self.commit {
                    self.move_to(commit);
                    (self.line, self.executed, self.has_begun) = (on, true, true);
                }
            }
            Change::Test(run) => {
                self.first_tested = self.first_tested.take().or(self.commit.clone());
                self.test = Some(Box::new(run));
            }
            Change::Retrospect { .. } => self.retrospected = true,
            Change::Closeout => self.end = Some(Status::Closed),
            Change::Abort { .. } => return self.end = Some(Status::Aborted),
        }
        if self.authors.last() != Some(&signature) {
            self.authors.reserve_exact(1);
            self.authors.push(signature);
        }
    }

    fn redesign(&mut self, plan: Plan, hash: String) {
        if self.design.is_none() {
            self.base = plan.base;
        }
        self.layer = plan.layer.unwrap_or(self.layer);
        self.design = Some(Design { hash, reason: plan.reason, json: plan.design.to_string().into() });
        self.standings[Subject::Design as usize].verdict = None;
        self.executed = false;
        self.move_to(None);
    }

    /// New content voids all that was said about the old.
    fn move_to(&mut self, commit: Option<String>) {
        self.commit = commit;
        self.test = None;
        self.standings[Subject::Code as usize].verdict = None;
        self.retrospected = false;
        self.revision += 1;
    }

    fn judge(&mut self, subject: Subject, finding: Finding, hash: String, signature: Signature) {
        let Finding { verdict, comment, engine_reviews, tip } = finding;
        self.accepted_tip = tip;
        self.standings[subject as usize] = Standing { verdict: Some(verdict), unsigned: false, engine_reviews };
        match (signature.by, verdict) {
            (By::Person, _) => self.failed_rounds = 0,
            (_, Verdict::Fail) => self.failed_rounds += 1,
            (_, Verdict::Pass) => {}
        }
        self.reviews.push(Review { subject, verdict, comment, hash, signature });
    }
}
