//! The state table: what each unit waits for.

use super::event::{EngineKind, Subject, Verdict};
use super::state::State;
use super::unit::{Status, Unit};
use crate::roles::{Action, REQUEST_REVIEW, Role};
use crate::text::some_of;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Next {
    /// An author's ordinary next step.
    Step(Action),
    Review(Subject),
    /// A reviewer said no.
    Rework(Subject),
    RedTests,
    Unsigned(Subject),
    /// Dependencies or children that are still open.
    Units(Vec<String>),
    Person,
    Nothing,
}

impl State {
    pub fn next(&self, unit: &Unit, max_rounds: u32) -> Next {
        let review_of = |subject| match unit.standing(subject) {
            _ if unit.is_vetoed(subject) => Next::Rework(subject),
            standing if standing.unsigned => Next::Unsigned(subject),
            standing if standing.verdict == Some(Verdict::Fail) => Next::Rework(subject),
            _ => Next::Review(subject),
        };
        let after = |units: Vec<String>, action| if units.is_empty() { Next::Step(action) } else { Next::Units(units) };
        match unit.status() {
            Status::Closed | Status::Aborted => Next::Nothing,
            _ if unit.failed_rounds >= max_rounds => Next::Person,
            Status::Created => Next::Step(Action::Design),
            Status::Designing => review_of(Subject::Design),
            Status::DesignReviewed => after(self.open_dependencies(unit), Action::Execute),
            Status::Executing if unit.test.is_some() => Next::RedTests,
            Status::Executing if unit.commit.is_some() => Next::Step(Action::Test),
            Status::Tested => review_of(Subject::Code),
            // Only cw 1.x insists on a retrospective.
            Status::Executing | Status::ExecReviewed if unit.engine == EngineKind::Cw1 => {
                after(self.open_children(unit), Action::Retrospect)
            }
            Status::Executing | Status::ExecReviewed | Status::Retrospected => {
                after(self.open_children(unit), Action::Closeout)
            }
        }
    }
}

impl Next {
    /// The action that moves the unit on, if an agent can take one.
    pub fn action(&self, unit: &Unit) -> Option<Action> {
        match self {
            Self::Step(action) => Some(*action),
            Self::Review(subject) | Self::Unsigned(subject) => Some(subject.action()),
            // cw 1.x never goes back to designing.
            Self::Rework(Subject::Design) if unit.executed || unit.engine == EngineKind::Cw1 && unit.has_begun => {
                Some(Action::Replan)
            }
            Self::Rework(Subject::Design) => Some(Action::Design),
            Self::Rework(Subject::Code) | Self::RedTests => Some(Action::Execute),
            Self::Units(_) | Self::Person | Self::Nothing => None,
        }
    }

    /// The tool with which an author takes or asks for that action.
    pub fn tool(&self, unit: &Unit) -> Option<&'static str> {
        Some(match self.action(unit)? {
            Action::DesignReview | Action::ExecReview => REQUEST_REVIEW,
            Action::Execute => Role::executing(unit.is_wave()).row().tool,
            Action::Test => Role::Dev.row().tool,
            _ if unit.is_wave() => Role::Wave.row().tool,
            _ => Role::Planning.row().tool,
        })
    }

    /// Completes "waits for …".
    pub fn waits_for(&self, unit: &Unit) -> String {
        match self {
            Self::Step(Action::Design) => "a design".into(),
            Self::Step(Action::Execute) if unit.is_wave() => "a commit".into(),
            Self::Step(Action::Execute) => "its children to be created".into(),
            Self::Step(Action::Test) => "a test run".into(),
            Self::Step(action) => action.to_string(),
            Self::Review(subject) => format!("a {subject} review"),
            Self::Rework(subject) => format!("a fix to its rejected {subject}"),
            Self::RedTests => "a fix to its failing tests".into(),
            Self::Unsigned(subject) => format!("a real {subject} review (cw shows an unsigned one)"),
            Self::Units(units) => some_of(units),
            Self::Person => "a person's decision".into(),
            Self::Nothing => "nothing".into(),
        }
    }

    /// Tells an agent what to do.
    pub fn advice(&self, unit: &Unit) -> String {
        let id = &unit.id;
        let tool = self.tool(unit).unwrap_or_default();
        let call = self.action(unit).map(|action| format!("{tool} {action}")).unwrap_or_default();
        let reviewer = format!("Call {tool}, or have a session with no hand in the work use cw_review.");
        match self {
            Self::Step(Action::Execute) if unit.is_wave() => {
                format!("Next: commit the work, then {call} with commitHash.")
            }
            Self::Step(_) => format!("Next: {call}."),
            Self::Review(subject) => format!("Next: an independent {subject} review. {reviewer}"),
            Self::Rework(Subject::Design) => format!("Next: answer the findings with {call}, then ask for a review."),
            Self::Rework(Subject::Code) => {
                format!("Next: fix the findings and commit, then {call}, test and a review.")
            }
            Self::RedTests => format!("Next: fix the failure and commit, then {call} and test again."),
            Self::Unsigned(subject) => format!(
                "cw shows an unsigned {subject} review of {id}: the ledger does not hold it, so it does not count. \
                 A real review mends this. {reviewer}"
            ),
            Self::Units(units) => format!("It waits for {} to close.", some_of(units)),
            Self::Person => format!(
                "Failed reviews: {}, the limit. Stop and ask a person to run /countersign approve|reject|abort {id}.",
                unit.failed_rounds
            ),
            Self::Nothing => "Nothing is left to do on it.".into(),
        }
    }
}
