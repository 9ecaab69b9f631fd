//! Rule 7: a person can always decide.

use serde_json::json;
use strum::{Display, EnumString};

use crate::actor::By;
use crate::input::Object;
use crate::review::verdict::{SignedReview, Subject, Verdict};
use crate::waves::call::Call;
use crate::waves::roles::{Action, Role};
use crate::waves::rules::refusal::Obstacle;
use crate::waves::rules::requirements::Facts;
use crate::waves::unit::Unit;

/// Stored in place of a reason that a person left out.
const NO_REASON: &str = "No reason given.";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Decision {
    Approve,
    Reject,
    Abort,
}

impl Decision {
    pub fn verdict(self) -> Option<Verdict> {
        match self {
            Self::Approve => Some(Verdict::Pass),
            Self::Reject => Some(Verdict::Fail),
            Self::Abort => None,
        }
    }

    /// A decision is an ordinary review or abort, with a person as its caller.
    pub fn as_call(self, unit: &Unit, comment: &str, about: Option<&str>) -> Call {
        let comment = if comment.trim().is_empty() && self != Self::Approve { NO_REASON } else { comment };
        let Some(verdict) = self.verdict() else {
            let input = Object::from_iter([("reason".into(), json!(comment))]);
            return Call { input, ..Call::bare(Role::Lead, Action::Abort, &unit.id) };
        };
        let fields = [("verdict", json!(verdict)), ("comment", json!(comment)), ("about", json!(about))];
        let input = fields.into_iter().map(|(key, value)| (key.to_owned(), value)).collect();
        Call { input, ..Call::bare(Role::Review, unit.subject().action(), &unit.id) }
    }
}

/// Whether a person's last word on the current content is no. No reviewer can overrule that.
pub fn has_vetoed(unit: &Unit, facts: &Facts, subject: Subject) -> bool {
    if subject == Subject::Code && facts.is_tree_vetoed {
        return true;
    }
    let by_a_person = unit.reviews.iter().filter(|signed| signed.signature.by == By::Person);
    let last_word = by_a_person.rev().find(|signed| is_on_current_content(unit, subject, signed));
    last_word.is_some_and(|signed| signed.review.verdict == Verdict::Fail)
}

pub fn veto_of_code(unit: &Unit, facts: &Facts) -> Option<Obstacle> {
    has_vetoed(unit, facts, Subject::Code).then_some(Obstacle::Vetoed(Subject::Code))
}

/// Another base, message or design does not make the same files another piece of work.
fn is_on_current_content(unit: &Unit, subject: Subject, signed: &SignedReview) -> bool {
    let has_same_files = unit.delta().is_some_and(|now| signed.trees().any(|tree| *tree == now.tree));
    unit.current_review(subject) == Some(signed)
        || unit.content_id(subject).as_ref() == Some(&signed.review.about)
        || (subject == Subject::Code && has_same_files)
}
