//! What each step means for a change.

use super::content;
use super::refuted::Refuted;
use super::state::{Change, Status};
use crate::actor::{By, Signature};
use crate::evidence::outcome::Tested;
use crate::git::work::Work;
use crate::review::history::Used;
use crate::review::verdict::{Review, SignedReview, Subject, Verdict};
use crate::store::event::{NewWork, Recorded, Step, Waiver};

/// Enough for several rounds of several checks.
const MAX_RUNS_KEPT: usize = 32;

impl Change {
    /// `refuted` is shared by all the changes in the ledger.
    pub fn apply(&mut self, step: Step, signature: Signature, refuted: &mut Refuted) {
        match step {
            Step::Open { .. } => self.add_author(&signature),
            Step::Work(recorded) => {
                self.add_author(&signature);
                self.take_recorded(recorded, refuted);
            }
            Step::Pin(work) => self.take_pin(work),
            Step::Checks(tested) => {
                // A person's approval may run the checks.
                if signature.by != By::Person {
                    self.add_author(&signature);
                }
                self.take_checks(tested, refuted);
            }
            Step::Red(red) => self.red = Some(red),
            Step::Waive(waiver) => self.take_waiver(waiver, refuted),
            Step::Review(review) => self.take_review(review, signature, refuted),
            Step::Attempt(spent) => self.history.add_attempt(signature, spent),
            Step::Close => self.finish(Status::Closed),
            Step::Abort { .. } => {
                self.is_let_be = signature.by == By::Person;
                self.finish(Status::Aborted);
            }
            // The rest are steps of the wave around it.
            _ => {}
        }
    }

    pub fn add_author(&mut self, author: &Signature) {
        if self.authors.last() != Some(author) {
            self.authors.reserve_exact(1);
            self.authors.push(author.clone());
        }
    }

    pub fn finish(&mut self, end: Status) {
        self.end = Some(end);
        self.runs = Vec::new();
    }

    fn take_recorded(&mut self, Recorded { code, submission, inherited, .. }: Recorded, refuted: &mut Refuted) {
        if self.end == Some(Status::Closed) {
            self.earlier_sign_offs.extend(self.sign_off());
            // A waiver ends with the sign-off, or one title could excuse every later task.
            let is_other = |new: &NewWork| !new.is_replay && !new.work.as_ref().is_some_and(|it| self.is_of(&it.delta));
            if code.as_ref().is_some_and(is_other) {
                self.waivers.clear();
            }
        }
        // An agent's abort gives no new rounds.
        if self.end.take() == Some(Status::Closed) || std::mem::take(&mut self.is_let_be) {
            self.history.used = Used::default();
        }
        self.submission.summary = submission.summary.or(self.submission.summary.take());
        self.submission.note = submission.note.or(self.submission.note.take());
        self.submission.test_command = submission.test_command.or(self.submission.test_command.take());
        let Some(new) = code else { return };
        let is_replay = new.is_replay;
        self.take_work(new);
        self.history.inherit(inherited);
        // A person's reject goes with the work to its new tree.
        let is_veto = |it: &SignedReview| it.signature.by == By::Person && it.review.verdict == Verdict::Fail;
        if is_replay
            && self.history.current(Subject::Code).is_some_and(is_veto)
            && let Some(delta) = self.delta()
        {
            refuted.note_decision(&delta.tree, Verdict::Fail);
        }
    }

    fn take_work(&mut self, new: NewWork) {
        content::keep_what_holds(self, &new);
        self.commit = Some(new.commit);
        self.last_work = new.work.or(self.last_work.take());
        self.unsigned_before = new.unsigned_before;
    }

    fn take_pin(&mut self, work: Box<Work>) {
        match &self.commit {
            Some(commit) if *commit == work.commit => self.last_work = Some(work),
            // A person accepted this later commit, so their verdict goes with it. Its checks have not run.
            Some(_) if self.work().is_none() => self.take_work(NewWork { is_replay: true, ..NewWork::of(work) }),
            _ => {}
        }
    }

    fn take_checks(&mut self, tested: Tested, refuted: &mut Refuted) {
        if let Some(tree) = self.delta().map(|delta| delta.tree.clone()) {
            refuted.note_runs(&tree, &tested.runs);
            self.runs.extend(tested.runs.iter().map(|run| (tree.clone(), run.clone())));
            self.runs.drain(..self.runs.len().saturating_sub(MAX_RUNS_KEPT));
            // For good: a green run of some other command, perhaps in another change, must not bring them back.
            self.earlier_sign_offs.retain(|earlier| tested.passed() || earlier.delta.tree != tree);
        }
        if tested.voids_review {
            content::void_verdict(self);
        }
        self.red = tested.red.clone().or(self.red.take());
        self.tested = Some(Box::new(tested));
    }

    fn take_waiver(&mut self, waiver: Waiver, refuted: &mut Refuted) {
        let current = self.tested.iter_mut().flat_map(|tested| &mut tested.runs);
        self.runs.iter_mut().map(|(_, run)| run).chain(current).for_each(|run| waiver.excuse(run));
        if let Some(delta) = self.delta() {
            refuted.note_runs(&delta.tree, self.current_runs());
        }
        self.waivers.push(waiver);
    }

    fn take_review(&mut self, mut review: Review, signature: Signature, refuted: &mut Refuted) {
        if let Some(work) = review.accepted.take() {
            self.take_work(NewWork { unsigned_before: self.unsigned_before, ..NewWork::of(work) });
        }
        let delta = self.delta().cloned();
        if signature.by == By::Person
            && review.about.subject() == Subject::Code
            && let Some(delta) = &delta
        {
            refuted.note_decision(&delta.tree, review.verdict);
        }
        refuted.note_review(&self.id, &review);
        self.history.add(review, signature, delta, self.submission.said());
    }
}
