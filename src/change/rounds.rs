//! Rule 6: loops end.

use super::person;
use crate::git::Target;
use crate::git::work::Work;
use crate::policy::settings::Settings;
use crate::review::verdict::{SignedReview, Subject, Verdict};
use crate::waves::rules::refusal::Obstacle;
use crate::waves::rules::requirements::Facts;
use crate::waves::unit::Unit;

/// What a unit may use up before it waits for a person. The default sets no limit.
#[derive(Clone, Copy, Debug, Default)]
pub struct Limits {
    pub failed_rounds: Option<u32>,
    pub tokens: Option<u64>,
}

impl From<&Settings> for Limits {
    fn from(settings: &Settings) -> Self {
        Self { failed_rounds: Some(settings.max_review_rounds), tokens: settings.max_review_tokens }
    }
}

/// What a unit has used since a person last decided, or since it was last signed off and closed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Used {
    pub failed_rounds: u32,
    pub tokens: u64,
}

impl Used {
    pub fn count_review(&mut self, is_by_person: bool, verdict: Verdict) {
        if is_by_person {
            *self = Self::default();
        } else if verdict == Verdict::Fail {
            self.failed_rounds += 1;
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UsedUp {
    Rounds(u32),
    Tokens(u64),
}

pub fn used_up(unit: &Unit, facts: &Facts) -> Option<UsedUp> {
    let Used { failed_rounds, tokens } = unit.used;
    if facts.limits.failed_rounds.is_some_and(|limit| failed_rounds >= limit) {
        return Some(UsedUp::Rounds(failed_rounds));
    }
    // Work that has its approval costs no more.
    let needs_review = !unit.is_approved(unit.subject()) && unit.content_id(unit.subject()).is_some();
    (needs_review && facts.limits.tokens.is_some_and(|limit| tokens >= limit)).then_some(UsedUp::Tokens(tokens))
}

/// Whether the unit's rounds count against this work too, so that it gets no new ones under another name. On the target,
/// where several units work, only the same files do.
pub fn count_against(unit: &Unit, work: &Work, target: Option<&Target>) -> bool {
    let Some(theirs) = unit.work() else { return false };
    let is_on_target = target.is_some_and(|target| target.is(work.branch.as_ref()));
    theirs.delta.tree == work.delta.tree || (!is_on_target && theirs.branch == work.branch)
}

/// The tokens that the next review may spend.
pub fn tokens_left(unit: &Unit, settings: &Settings) -> Option<u64> {
    settings.max_review_tokens.map(|limit| limit.saturating_sub(unit.used.tokens))
}

/// Rejected work goes back to a reviewer unchanged only with a new summary, which answers the findings.
pub fn is_unanswered(unit: &Unit) -> bool {
    let rejection = unit.current_review(Subject::Code).filter(|signed| signed.review.verdict == Verdict::Fail);
    rejection.is_some_and(|rejection| rejection.summary == unit.summary)
}

/// No summary answers a person, whose reject has a refusal of its own.
pub fn unanswered(unit: &Unit, facts: &Facts) -> Option<Obstacle> {
    let is_refused = is_unanswered(unit) && !person::has_vetoed(unit, facts, Subject::Code);
    is_refused.then(|| Obstacle::Unanswered(unit.open_blockers(Subject::Code)))
}

/// The review that a submit ends with. None while another is due: after an unseen pass, or an answer to a reject.
pub fn concluding_review(unit: &Unit) -> Option<&SignedReview> {
    unit.current_review(Subject::Code).filter(|_| unit.has_seen_pass() || is_unanswered(unit))
}
