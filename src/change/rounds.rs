//! Rule 6: loops end.

use super::person;
use super::requirements::Facts;
use super::rules::Obstacle;
use super::state::Change;
use crate::actor::Caller;
use crate::git::Target;
use crate::git::work::Work;
use crate::policy::settings::Settings;
use crate::review::history::Used;
use crate::review::verdict::{Subject, Verdict};

/// What a change may use up before it waits for a person. The default sets no limit.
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UsedUp {
    Rounds(u32),
    Tokens(u64),
}

pub fn used_up(change: &Change, limits: Limits) -> Option<UsedUp> {
    let Used { failed_rounds, tokens } = change.history.used;
    if limits.failed_rounds.is_some_and(|limit| failed_rounds >= limit) {
        return Some(UsedUp::Rounds(failed_rounds));
    }
    // Work that has its approval costs no more.
    let needs_review = |subject| change.content_id(subject).is_some() && !change.history.is_approved(subject);
    let is_spent = limits.tokens.is_some_and(|limit| tokens >= limit);
    (is_spent && Subject::BOTH.into_iter().any(needs_review)).then_some(UsedUp::Tokens(tokens))
}

/// No limit holds a person up.
pub fn require_rounds_left(change: &Change, facts: &Facts, caller: Caller) -> Result<(), Obstacle> {
    if change.is_open() && !caller.is_person() && used_up(change, facts.limits).is_some() {
        return Err(Obstacle::NeedsPerson);
    }
    Ok(())
}

/// Whether the change's rounds count against this work too, so that it gets no new ones under another name. On the
/// target or a detached HEAD, where several changes are made, only the same files do.
pub fn count_against(change: &Change, work: &Work, target: Option<&Target>) -> bool {
    let Some(theirs) = change.work() else { return false };
    theirs.delta.tree == work.delta.tree || (work.is_on_topic_branch(target) && theirs.branch == work.branch)
}

/// The tokens that the next review may spend.
pub fn tokens_left(change: &Change, limits: Limits) -> Option<u64> {
    limits.tokens.map(|limit| limit.saturating_sub(change.history.used.tokens))
}

/// Rejected work goes back to a reviewer unchanged only with a new note or summary, which answers the findings.
pub fn is_unanswered(change: &Change) -> bool {
    let rejection = change.history.current(Subject::Code).filter(|signed| signed.review.verdict == Verdict::Fail);
    rejection.is_some_and(|rejection| rejection.said == change.submission.said())
}

/// No summary answers a person, whose reject has a refusal of its own.
pub fn require_answered(change: &Change, facts: &Facts) -> Result<(), Obstacle> {
    if is_unanswered(change) && !person::has_vetoed(change, facts, Subject::Code) {
        return Err(Obstacle::Unanswered(change.history.open_blockers(Subject::Code)));
    }
    Ok(())
}
