//! What each step means for one unit.

use super::{Design, Standing, Status, Unit};
use crate::actor::{By, Signature};
use crate::change::content;
use crate::change::rounds::Used;
use crate::evidence::outcome::Tested;
use crate::git::work::Work;
use crate::review::finding::{Finding, FindingId, Remark, Severity};
use crate::review::verdict::{Review, SignedReview, Subject, Verdict};
use crate::store::event::{NewWork, Plan, Recorded, Step};
use crate::verify::sign_off::SignOff;

/// Enough for several rounds of several checks.
const MAX_RUNS_KEPT: usize = 32;

impl Unit {
    pub fn apply(&mut self, step: Step, signature: Signature) {
        if self.is_authorship(&step, &signature) && self.authors.last() != Some(&signature) {
            self.authors.reserve_exact(1);
            self.authors.push(signature.clone());
        }
        match step {
            Step::Create { .. } => {}
            Step::Design(plan) => self.take_design(plan),
            Step::Review(review) => self.take_review(review, signature),
            Step::Work(execution) => self.take_execution(execution),
            Step::Pin(work) => self.take_pin(work),
            Step::Checks(tested) => self.take_test(tested),
            Step::Attempt(spent) => {
                self.used.tokens = self.used.tokens.saturating_add(spent.tokens);
                self.attempts.push((signature, spent));
            }
            Step::Retrospect { .. } => self.is_retrospected = true,
            Step::Close => self.finish(Status::Closed),
            Step::Abort { .. } => self.finish(Status::Aborted),
            Step::Unsigned { subject } => self.standings[subject as usize].unsigned = true,
        }
    }

    /// A submitted change is closed by whoever passes it, and a person's approval may run the checks.
    fn is_authorship(&self, step: &Step, signature: &Signature) -> bool {
        match step {
            Step::Create { .. } | Step::Design(_) | Step::Work(_) | Step::Retrospect { .. } => true,
            Step::Checks(_) => signature.by != By::Person,
            Step::Close => !self.is_submitted(),
            Step::Review(_) | Step::Pin(_) | Step::Attempt(_) | Step::Abort { .. } | Step::Unsigned { .. } => false,
        }
    }

    fn finish(&mut self, end: Status) {
        self.end = Some(end);
        self.runs = Vec::new();
    }

    fn take_design(&mut self, plan: Plan) {
        if self.design.is_none() {
            self.designed_at = plan.head;
            self.designed_on = plan.branch;
        }
        content::take_design(self);
        self.layer = plan.layer.unwrap_or(self.layer);
        self.design = Some(Design { hash: plan.hash, reason: plan.reason, json: plan.design.to_string().into() });
        self.is_executed = false;
        self.commit = None;
    }

    fn take_execution(&mut self, Recorded { code, submission, .. }: Recorded) {
        if self.is_submitted() && self.end == Some(Status::Closed) {
            self.reopen();
        }
        self.summary = submission.summary.or(self.summary.take());
        self.test_command = submission.test_command.or(self.test_command.take());
        self.take_code(code);
    }

    fn reopen(&mut self) {
        let sign_off = SignOff::of(self, &[]);
        self.earlier_sign_offs.extend(sign_off);
        self.end = None;
        self.used = Used::default();
    }

    fn take_code(&mut self, code: Option<NewWork>) {
        content::take_code(self, code.as_ref());
        self.is_executed = true;
        self.has_begun = true;
        self.commit = None;
        if let Some(NewWork { commit, work, unsigned_before, .. }) = code {
            self.commit = Some(commit);

            self.last_work = work.or(self.last_work.take());
            self.unsigned_before = unsigned_before;
        }
    }

    fn take_pin(&mut self, work: Box<Work>) {
        if Some(&work.commit) == self.commit.as_ref() {
            self.last_work = Some(work);
        } else if self.commit.is_some() && self.work().is_none() {
            // A person accepted it, so their verdict goes with it. Its checks have not run.
            self.take_code(Some(NewWork { is_replay: true, ..NewWork::of(work) }));
        }
    }

    fn take_test(&mut self, tested: Tested) {
        if let Some(tree) = self.delta().map(|delta| delta.tree.clone()) {
            self.runs.extend(tested.runs.iter().map(|run| (tree.clone(), run.clone())));
            self.runs.drain(..self.runs.len().saturating_sub(MAX_RUNS_KEPT));
            // For good: a green run of some other command, perhaps in another unit, must not bring them back.
            self.earlier_sign_offs.retain(|earlier| tested.passed() || earlier.delta.tree != tree);
        }
        if tested.voids_review {
            content::void_verdict(self);
        }
        self.red = tested.red.clone().or(self.red.take());
        self.test = Some(Box::new(tested));
    }

    fn take_review(&mut self, mut review: Review, signature: Signature) {
        if let Some(work) = review.accepted.take() {
            let was_retrospected = self.is_retrospected;
            self.take_code(Some(NewWork { unsigned_before: self.unsigned_before, ..NewWork::of(work) }));
            self.is_retrospected = was_retrospected;
        }
        let subject = review.about.subject();
        let findings = self.number_findings(&review);
        let is_settled = |old: &Finding| {
            (old.subject == subject && review.verdict == Verdict::Pass) || review.resolved.contains(&old.id)
        };
        self.blockers.retain(|old| !is_settled(old));
        self.blockers.extend(findings.iter().filter(|finding| finding.remark.is_blocker()).cloned());

        self.standings[subject as usize] = Standing { review: Some(self.reviews.len()), unsigned: false };
        self.used.count_review(signature.by == By::Person, review.verdict);
        let delta = self.delta().filter(|_| subject == Subject::Code).cloned();
        let summary = self.summary.clone();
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
}
