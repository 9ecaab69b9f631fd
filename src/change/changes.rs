//! All the changes in a ledger: those that were submitted, and those that waves have.

use super::next::Position;
use super::refusal::Refusal;
use super::refuted::Refuted;
use super::requirements::Facts;
use super::rules::Obstacle;
use super::state::Change;
use crate::evidence::red::RedOutcome;
use crate::failure::{Failure, Result};
use crate::git::work::Delta;
use crate::ids::UnitId;
use crate::policy::settings::Settings;
use crate::review::verdict::{SignedReview, Subject, Verdict};
use crate::store::Fold;
use crate::verify::local::Rejection;
use crate::verify::sign_off::{CheckResult, Judged, RedRun, Shortfall, SignOff};

/// The ledger's state, as far as a change needs to know it.
pub trait Changes: Fold {
    fn find(&self, id: &UnitId) -> Option<&Change>;

    /// Fails for an id that the ledger does not hold.
    fn change(&self, id: &UnitId) -> Result<&Change>;

    /// Oldest first.
    fn all(&self) -> impl DoubleEndedIterator<Item = &Change>;

    /// Those that stand alone.
    fn submitted(&self) -> impl DoubleEndedIterator<Item = &Change>;

    fn refuted(&self) -> &Refuted;

    fn position(&self, change: &Change, facts: &Facts) -> Position;

    /// What the change is for, as titled sections for its reviewer.
    fn background(&self, change: &Change, settings: &Settings) -> Vec<(&'static str, String)>;

    /// The change's own sign-off, with what the wave around it adds.
    fn sign_off_of(&self, change: &Change) -> Option<SignOff>;

    /// All that the ledger and the settings tell the rules.
    fn facts(&self, change: &Change, settings: &Settings) -> Facts {
        let is_tree_vetoed = change.delta().is_some_and(|delta| self.refuted().is_vetoed(&delta.tree));
        Facts { limits: settings.into(), is_tree_vetoed, ..Facts::default() }
    }

    /// A refusal, with the way forward.
    fn refuse(&self, change: &Change, facts: &Facts, obstacle: Obstacle) -> Failure {
        Refusal { obstacle, next: self.position(change, facts).next }.into()
    }

    /// An aborted change answers for nothing, and nobody does for files that have been refuted since.
    fn standing_sign_off(&self, change: &Change) -> Option<SignOff> {
        self.sign_off_of(change).filter(|it| !change.is_aborted() && self.refuted().why(&it.delta.tree).is_none())
    }

    /// What has overturned a sign-off since it was given: a reject, a red run on its files, or a blocker in one.
    fn overturning(&self, sign_off: &SignOff) -> Option<Shortfall> {
        self.refutation(sign_off)
            .or_else(|| self.refuted().contester(&sign_off.delta.tree).cloned().map(Shortfall::Contested))
    }

    /// The same, without a blocker that is still to be answered.
    fn refutation(&self, sign_off: &SignOff) -> Option<Shortfall> {
        let is_rejected = self.find(&sign_off.unit).is_some_and(|change| change.has_rejected(&sign_off.delta));
        is_rejected.then_some(Shortfall::Rejected).or_else(|| self.refuted().why(&sign_off.delta.tree))
    }

    /// The sign-offs that stand, oldest change first.
    fn sign_offs(&self, is_wanted: impl Fn(&Delta) -> bool) -> Vec<SignOff> {
        let has_any = |change: &&Change| {
            change.delta().into_iter().chain(change.earlier_sign_offs.iter().map(|it| &it.delta)).any(&is_wanted)
        };
        self.all()
            .filter(has_any)
            .flat_map(|change| self.sign_offs_of(change))
            .filter(|it| is_wanted(&it.delta))
            .collect()
    }

    /// Those of one change, oldest first.
    fn sign_offs_of(&self, change: &Change) -> Vec<SignOff> {
        let earlier = change.earlier_sign_offs.iter().filter(|it| self.refutation(it).is_none());
        earlier.cloned().chain(self.standing_sign_off(change)).collect()
    }
}

impl Change {
    /// That of its current work, if that has passed its checks and its review.
    pub fn sign_off(&self) -> Option<SignOff> {
        let tested = self.tested.as_ref().filter(|tested| tested.passed())?;
        let SignedReview { review, signature, said, .. } =
            self.history.current(Subject::Code).filter(|_| self.is_approved())?;
        let mut sign_off = SignOff {
            unit: self.id.clone(),
            summary: said.summary.as_ref().unwrap_or(&self.objective).clone(),
            delta: self.delta()?.clone(),
            checks: tested.runs.iter().map(CheckResult::from).collect(),
            red: self.red.as_ref().map_or(RedOutcome::None, |red| red.outcome),
            red_run: self.red.as_deref().and_then(RedRun::of),
            not_shown: review.not_shown.clone(),
            authors: Vec::new(),
            review: Judged { signature: signature.clone(), verdict: review.verdict, is_seen: review.is_seen },
            policy: tested.policy.clone(),
            rounds: self.history.reviews.iter().filter(|signed| signed.delta.is_some()).count().max(1),
            findings: self.history.outcomes(),
            person: None,
        };
        sign_off.add_authors(&self.authors);
        Some(sign_off)
    }

    pub fn rejection(&self) -> Option<Rejection> {
        let delta = self.delta().filter(|_| self.is_blocked())?.clone();
        let summary = self.submission.summary.as_ref().unwrap_or(&self.objective).clone();
        Some(Rejection {
            unit: self.id.clone(),
            summary,
            delta,
            findings: self.history.current_findings(Subject::Code),
        })
    }

    /// Whether the newest verdict on that very work is a reject.
    fn has_rejected(&self, delta: &Delta) -> bool {
        let is_about_it = |signed: &&SignedReview| signed.delta.as_ref().is_some_and(|own| own.is_same_as(delta));
        self.history.reviews.iter().rfind(is_about_it).is_some_and(|signed| signed.review.verdict == Verdict::Fail)
    }
}
