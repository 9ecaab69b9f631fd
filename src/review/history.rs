//! All the reviews of one unit, on its design and on its code, and which of them stand.

use super::finding::{Finding, FindingId, Remark, Severity};
use super::verdict::{Review, SignedReview, Spent, Subject, Verdict};
use crate::actor::{By, Signature};
use crate::git::work::Delta;
use crate::ids::TreeId;

/// Where the review of one subject stands.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
struct Standing {
    /// Which review is the newest on the current content.
    review: Option<usize>,
    /// Another store shows a review that the ledger does not hold.
    is_in_doubt: bool,
}

/// What has been used since a person last decided, or since the last sign-off that closed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Used {
    pub failed_rounds: u32,
    pub tokens: u64,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct History {
    pub reviews: Vec<SignedReview>,
    /// One for each reviewer that we started.
    pub attempts: Vec<(Signature, Spent)>,
    pub used: Used,
    blockers: Vec<Finding>,
    standings: [Standing; 2],
    /// The reviews before this one were given under an earlier design.
    first_of_design: usize,
}

impl History {
    /// The review whose verdict stands on the current content.
    pub fn current(&self, subject: Subject) -> Option<&SignedReview> {
        self.reviews.get(self.standings[subject as usize].review?)
    }

    pub fn verdict(&self, subject: Subject) -> Option<Verdict> {
        self.current(subject).map(|signed| signed.review.verdict)
    }

    pub fn is_in_doubt(&self, subject: Subject) -> bool {
        self.standings[subject as usize].is_in_doubt
    }

    pub fn is_approved(&self, subject: Subject) -> bool {
        self.verdict(subject) == Some(Verdict::Pass) && !self.is_in_doubt(subject)
    }

    /// The newest review of that subject, whatever has changed since.
    pub fn last(&self, subject: Subject) -> Option<&SignedReview> {
        self.reviews.iter().rfind(|signed| signed.review.about.subject() == subject)
    }

    /// The last review under this design of code that its reviewer had whole, or that a person passed.
    pub fn last_seen(&self) -> Option<&SignedReview> {
        let was_read = |signed: &&SignedReview| match signed.signature.by {
            By::Person => signed.review.verdict == Verdict::Pass,
            _ => signed.review.is_seen,
        };
        self.reviews[self.first_of_design..].iter().rev().filter(was_read).find(|signed| signed.delta.is_some())
    }

    pub fn open_blockers(&self, subject: Subject) -> Vec<Finding> {
        if self.is_approved(subject) {
            return Vec::new();
        }
        self.blockers.iter().filter(|finding| finding.subject == subject).cloned().collect()
    }

    /// The open blockers, and the minor findings of the verdict that stands.
    pub fn current_findings(&self, subject: Subject) -> Vec<Finding> {
        let last_round = self.current(subject).into_iter().flat_map(|signed| &signed.findings);
        let minor = last_round.filter(|finding| !finding.remark.is_blocker()).cloned();
        self.open_blockers(subject).into_iter().chain(minor).collect()
    }

    /// `delta` and `summary` are the change's at the time.
    pub fn add(&mut self, review: Review, signature: Signature, delta: Option<Delta>, summary: Option<String>) {
        let subject = review.about.subject();
        let findings = self.number_findings(&review);
        let is_settled = |old: &Finding| {
            (old.subject == subject && review.verdict == Verdict::Pass) || review.resolved.contains(&old.id)
        };
        self.blockers.retain(|old| !is_settled(old));
        self.blockers.extend(findings.iter().filter(|finding| finding.remark.is_blocker()).cloned());
        self.standings[subject as usize] = Standing { review: Some(self.reviews.len()), is_in_doubt: false };
        if signature.by == By::Person {
            self.used = Used::default();
        } else if review.verdict == Verdict::Fail {
            self.used.failed_rounds += 1;
        }
        let delta = delta.filter(|_| subject == Subject::Code);
        self.reviews.push(SignedReview { review, signature, findings, delta, summary, rebased_trees: Vec::new() });
    }

    fn number_findings(&self, review: &Review) -> Vec<Finding> {
        let mut remarks = review.remarks.clone();
        if remarks.is_empty() && review.verdict == Verdict::Fail && !review.comment.is_empty() {
            remarks.push(Remark { severity: Severity::Blocker, file: None, line: None, text: review.comment.clone() });
        }
        let last =
            self.reviews.iter().rev().find_map(|signed| signed.findings.last()).map_or(0, |finding| finding.id.0);
        let subject = review.about.subject();
        (last + 1..).zip(remarks).map(|(number, remark)| Finding { id: FindingId(number), subject, remark }).collect()
    }

    pub fn add_attempt(&mut self, reviewer: Signature, spent: Spent) {
        self.used.tokens = self.used.tokens.saturating_add(spent.tokens);
        self.attempts.push((reviewer, spent));
    }

    pub fn doubt(&mut self, subject: Subject) {
        self.standings[subject as usize].is_in_doubt = true;
    }

    pub fn void(&mut self, subject: Subject) {
        self.standings[subject as usize].review = None;
    }

    /// No review so far stands, or can come back.
    pub fn start_over(&mut self) {
        Subject::BOTH.into_iter().for_each(|subject| self.void(subject));
        self.first_of_design = self.reviews.len();
    }

    /// The verdict on the code goes with it to this tree.
    pub fn carry_to(&mut self, tree: &TreeId) {
        if let Some(index) = self.standings[Subject::Code as usize].review {
            self.reviews[index].rebased_trees.push(tree.clone());
        }
    }

    /// Going back to code that was judged under this design brings its verdict back, whichever that was.
    pub fn recall(&mut self, delta: &Delta) {
        let is_about_it = |index: &usize| self.reviews[*index].delta.as_ref().is_some_and(|old| old.is_same_as(delta));
        self.standings[Subject::Code as usize].review = (self.first_of_design..self.reviews.len()).rfind(is_about_it);
    }
}
