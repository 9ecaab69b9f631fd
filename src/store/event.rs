//! What can happen to a unit.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use strum::{Display, EnumString};

use crate::actor::Signature;
use crate::evidence::outcome::{CheckRun, Tested};
use crate::evidence::red::Red;
use crate::git::work::{Branch, Work};
use crate::ids::{CommitId, DesignHash, UnitId};
use crate::policy::check::TestCommand;
use crate::review::finding::Remark;
use crate::review::verdict::{Review, Said, Spent, Subject};
use crate::secrets::Masker;

/// Smallest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Display, EnumString, Serialize, Deserialize)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum Layer {
    Wave,
    Slice,
    Feature,
    Epic,
}

impl Layer {
    pub fn below(self) -> Self {
        match self {
            Self::Epic => Self::Feature,
            Self::Feature => Self::Slice,
            Self::Slice | Self::Wave => Self::Wave,
        }
    }
}

/// The engine that a unit was created on. It stays there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EngineKind {
    Builtin,
    Cw1,
    Cw2,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Child {
    pub unit_id: UnitId,
    pub layer: Layer,
    pub objective: String,
    pub depends_on: Vec<UnitId>,
}

/// A design, and what comes with it.
#[derive(Clone, Debug, PartialEq)]
pub struct Plan {
    pub design: Value,
    pub hash: DesignHash,
    pub is_replan: bool,
    /// HEAD when the design was written, and its branch.
    pub head: Option<CommitId>,
    pub branch: Option<Branch>,
    /// Children that the design no longer holds. They are aborted.
    pub dropped: Vec<UnitId>,
    pub reason: Option<String>,
    /// On some engines it is the design that makes a unit a parent.
    pub layer: Option<Layer>,
}

impl Plan {
    pub fn of(design: Value) -> Self {
        let hash = DesignHash::of(&design);
        Self {
            design,
            hash,
            is_replan: false,
            head: None,
            branch: None,
            dropped: Vec::new(),
            reason: None,
            layer: None,
        }
    }
}

/// A unit's new code.
#[derive(Clone, Debug, PartialEq)]
pub struct NewWork {
    pub commit: CommitId,
    /// Absent if only the commit was recorded. A [`Step::Pin`] then adds it.
    pub work: Option<Box<Work>>,
    /// It is the code before it, replayed onto another base.
    pub is_replay: bool,
    /// How many unsigned commits the branch has before the base.
    pub unsigned_before: usize,
}

impl NewWork {
    pub fn of(work: Box<Work>) -> Self {
        let commit = work.commit.clone();

        Self { commit, work: Some(work), is_replay: false, unsigned_before: 0 }
    }
}

/// What an author says with a submit. What it leaves out stays as it was.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Submission {
    pub summary: Option<String>,
    pub note: Option<String>,
    pub test_command: Option<TestCommand>,
}

impl Submission {
    pub fn said(&self) -> Said {
        Said { summary: self.summary.clone(), note: self.note.clone() }
    }
}

/// A person's leave for one check to fail, on one change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Waiver {
    pub name: String,
    pub command: String,
    pub cwd: String,
    pub reason: String,
}

impl Waiver {
    /// Marks a failed run of its check.
    pub fn excuse(&self, run: &mut CheckRun) {
        if !run.passed && (&run.command, &run.cwd) == (&self.command, &self.cwd) {
            run.waiver = Some(self.reason.clone());
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Recorded {
    pub code: Option<NewWork>,
    pub children: Vec<Child>,
    pub submission: Submission,
    /// The findings that come with the code, from other changes or from earlier rounds.
    pub inherited: Vec<Remark>,
}

/// One call takes one step, so that a writer that dies leaves all of it or none.
#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    /// Begins a change that stands alone.
    Open {
        summary: String,
    },
    Create {
        layer: Layer,
        engine: EngineKind,
        objective: String,
        parent: Option<UnitId>,
    },
    Design(Plan),
    Review(Review),
    Work(Recorded),
    /// The change of a commit that was recorded without one.
    Pin(Box<Work>),
    Checks(Tested),
    Red(Box<Red>),
    Waive(Waiver),
    Attempt(Spent),
    Retrospect {
        note: String,
    },
    Close,
    Abort {
        reason: String,
    },
    /// The engine's own store shows a review that no event holds.
    Unsigned {
        subject: Subject,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub unit: UnitId,
    pub step: Step,
    pub signature: Signature,
    pub receipt: Receipt,
}

impl Event {
    pub fn new(unit: &UnitId, step: Step, signature: Signature) -> Self {
        Self { unit: unit.clone(), step, signature, receipt: Receipt::default() }
    }
}

/// A number that an engine has the ledger keep with a review. Only that engine reads it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Receipt(pub usize);

impl Event {
    /// Without its secrets. Names, paths and hashes stay as they are, since we look them up.
    /// A run's output and its command are masked when it ends, by whoever knows if the command is the policy's.
    pub fn masked(mut self, masker: &Masker) -> Self {
        let texts: Vec<&mut String> = match &mut self.step {
            Step::Open { summary: text }
            | Step::Create { objective: text, .. }
            | Step::Retrospect { note: text }
            | Step::Waive(Waiver { reason: text, .. })
            | Step::Abort { reason: text } => {
                vec![text]
            }
            Step::Design(plan) => {
                masker.json(&mut plan.design);
                plan.reason.iter_mut().collect()
            }
            Step::Review(review) => {
                review.remarks.iter_mut().map(|remark| &mut remark.text).chain([&mut review.comment]).collect()
            }
            Step::Work(recorded) => {
                if let Some(test) = &mut recorded.submission.test_command {
                    test.command = masker.command(&test.command);
                }
                let objectives = recorded.children.iter_mut().map(|child| &mut child.objective);
                objectives.chain(&mut recorded.submission.summary).chain(&mut recorded.submission.note).collect()
            }
            Step::Checks(_) | Step::Red(_) | Step::Pin(_) | Step::Attempt(_) | Step::Close | Step::Unsigned { .. } => {
                Vec::new()
            }
        };
        for text in texts {
            *text = masker.text(text);
        }
        self
    }
}
