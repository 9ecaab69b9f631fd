//! Rule 7: a person can always decide.

use strum::{Display, EnumString};

use super::requirements::Facts;
use super::rules::Obstacle;
use super::state::Change;
use crate::actor::By;
use crate::review::judgment::Judgment;
use crate::review::verdict::{SignedReview, Subject, Verdict};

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
}

/// A decision, with the person's own words.
pub struct Ruling {
    pub decision: Decision,
    pub comment: String,
    /// The content that it is about. It then holds for nothing later.
    pub about: Option<String>,
}

impl Ruling {
    pub fn reason(&self) -> String {
        let comment = self.comment.trim();
        if comment.is_empty() && self.decision != Decision::Approve { NO_REASON } else { comment }.into()
    }

    /// An approval or a reject is an ordinary review, with a person as its reviewer.
    pub fn judgment(&self) -> Option<Judgment> {
        Some(Judgment {
            verdict: self.decision.verdict()?,
            comment: self.reason(),
            remarks: Vec::new(),
            resolved: Vec::new(),
            about: self.about.as_deref().map(|about| about.trim().into()),
            extra: Default::default(),
        })
    }
}

/// Whether a person's last word on the current content is no. No reviewer can overrule that.
pub fn has_vetoed(change: &Change, facts: &Facts, subject: Subject) -> bool {
    if subject == Subject::Code && facts.is_tree_vetoed {
        return true;
    }
    let by_a_person = change.history.reviews.iter().filter(|signed| signed.signature.by == By::Person);
    let last_word = by_a_person.rev().find(|signed| is_on_current_content(change, subject, signed));
    last_word.is_some_and(|signed| signed.review.verdict == Verdict::Fail)
}

pub fn require_no_veto(change: &Change, facts: &Facts, subject: Subject) -> Result<(), Obstacle> {
    if has_vetoed(change, facts, subject) { Err(Obstacle::Vetoed(subject)) } else { Ok(()) }
}

/// Another base, message or design does not make the same files another piece of work.
fn is_on_current_content(change: &Change, subject: Subject, signed: &SignedReview) -> bool {
    let has_same_files = change.delta().is_some_and(|now| signed.trees().any(|tree| *tree == now.tree));
    change.history.current(subject) == Some(signed)
        || change.content_id(subject).as_ref() == Some(&signed.review.about)
        || (subject == Subject::Code && has_same_files)
}
