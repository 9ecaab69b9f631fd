//! All the reviews of one unit, on its design and on its code, and which of them stand.

use super::finding::{Fate, Finding, FindingId, Noted, Remark, Severity};
use super::verdict::{Review, Said, SignedReview, Spent, Subject, Verdict};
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
    /// The findings that nobody has resolved.
    open: Vec<Finding>,
    /// The blockers on its code that were closed by more than a fix.
    argued: Vec<Noted>,
    /// Those that it has taken over with another change's content.
    pub inherited: Vec<Remark>,
    last_finding: u32,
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
        self.open.iter().filter(|it| it.subject == subject && it.remark.is_blocker()).cloned().collect()
    }

    pub fn open_minors(&self, subject: Subject) -> Vec<Finding> {
        self.open.iter().filter(|it| it.subject == subject && !it.remark.is_blocker()).cloned().collect()
    }

    /// The blockers come first.
    pub fn current_findings(&self, subject: Subject) -> Vec<Finding> {
        [self.open_blockers(subject), self.open_minors(subject)].concat()
    }

    /// The reviews of code that have failed since the last pass.
    pub fn rejections(&self) -> impl Iterator<Item = &SignedReview> {
        let of_code = self.reviews.iter().rev().filter(|signed| signed.delta.is_some());
        of_code.take_while(|signed| signed.review.verdict == Verdict::Fail)
    }

    /// No pass has answered a blocker among them.
    pub fn inherit(&mut self, remarks: Vec<Remark>) {
        if remarks.iter().any(Remark::is_blocker) && self.is_approved(Subject::Code) {
            self.void(Subject::Code);
        }
        self.inherited.extend(remarks.clone());
        let findings = self.number(Subject::Code, remarks);
        self.open.extend(findings);
    }

    /// For minor findings that a later change has resolved.
    pub fn drop_minors(&mut self, mended: &[Remark]) {
        self.open.retain(|it| it.remark.is_blocker() || !mended.contains(&it.remark));
    }

    /// `delta` and `said` are the change's at the time.
    pub fn add(&mut self, review: Review, signature: Signature, delta: Option<Delta>, said: Said) {
        let subject = review.about.subject();
        let findings = self.number(subject, remarks_of(&review));
        let is_settled = |old: &Finding| match old.remark.is_blocker() {
            _ if review.resolved.contains(&old.id) => true,
            _ if old.subject != subject => false,
            true => review.verdict == Verdict::Pass,
            // A design is written anew each round.
            false => subject == Subject::Design || findings.iter().any(|new| new.remark == old.remark),
        };
        if let Some((fate, reason)) = self.argument(&review, &signature, delta.as_ref(), &said) {
            let closed =
                self.open.iter().filter(|it| it.subject == Subject::Code && it.remark.is_blocker() && is_settled(it));
            self.argued.extend(closed.map(|it| Noted { fate, remark: it.remark.clone(), reason: reason.clone() }));
        }
        self.open.retain(|old| !is_settled(old));
        self.open.extend(findings.clone());
        self.standings[subject as usize] = Standing { review: Some(self.reviews.len()), is_in_doubt: false };
        if signature.by == By::Person {
            self.used = Used::default();
        } else if review.verdict == Verdict::Fail {
            self.used.failed_rounds += 1;
        }
        let delta = delta.filter(|_| subject == Subject::Code);
        self.reviews.push(SignedReview { review, signature, findings, delta, said, rebased_trees: Vec::new() });
    }

    /// What, besides an edit, may have made this review close a blocker.
    fn argument(
        &self,
        review: &Review,
        by: &Signature,
        delta: Option<&Delta>,
        said: &Said,
    ) -> Option<(Fate, Option<String>)> {
        if by.by == By::Person {
            return Some((Fate::Overruled, Some(review.comment.clone()).filter(|comment| !comment.is_empty())));
        }
        let last = self.last(Subject::Code);
        let note = said.note.clone().filter(|note| last.is_none_or(|last| last.said.note.as_ref() != Some(note)));
        match last.zip(delta).is_some_and(|(last, delta)| last.trees().any(|tree| *tree == delta.tree)) {
            true => Some((Fate::Disputed, note.or(said.summary.clone()))),
            false => note.map(|note| (Fate::Answered, Some(note))),
        }
    }

    /// The findings on its code that a sign-off tells of.
    pub fn outcomes(&self) -> Vec<Noted> {
        let open = self.open_minors(Subject::Code).into_iter().map(|it| Noted {
            fate: Fate::Open,
            remark: it.remark,
            reason: None,
        });
        self.argued.iter().cloned().chain(open).collect()
    }

    fn number(&mut self, subject: Subject, remarks: Vec<Remark>) -> Vec<Finding> {
        let finding = |remark| {
            self.last_finding += 1;
            Finding { id: FindingId(self.last_finding), subject, remark }
        };
        remarks.into_iter().map(finding).collect()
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

    /// Going back to code that was judged under this design brings its verdict back, unless a later round has found a
    /// blocker in it.
    pub fn recall(&mut self, delta: &Delta) {
        let is_about_it = |index: &usize| self.reviews[*index].delta.as_ref().is_some_and(|old| old.is_same_as(delta));
        let is_contested = self.rejections().any(|signed| signed.review.contests.contains(&delta.tree));
        let earlier = (self.first_of_design..self.reviews.len()).rfind(is_about_it);
        self.standings[Subject::Code as usize].review = earlier.filter(|_| !is_contested);
    }
}

/// A plain fail has its comment as one blocker.
fn remarks_of(review: &Review) -> Vec<Remark> {
    if review.remarks.is_empty() && review.verdict == Verdict::Fail && !review.comment.is_empty() {
        return vec![Remark { severity: Severity::Blocker, file: None, line: None, text: review.comment.clone() }];
    }
    review.remarks.clone()
}
