//! What a pass says about a change, complete in itself, so that it can leave the ledger.

use super::rules::requirements::Shortfall;
use super::state::State;
use super::unit::{Status, Unit};
use crate::actor::Signature;
use crate::evidence::outcome::CheckRun;
use crate::evidence::red::RedOutcome;
use crate::git::work::Delta;
use crate::ids::{TreeId, UnitId};
use crate::policy::check::Check;
use crate::review::verdict::{Subject, Verdict};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CheckResult {
    pub name: String,
    pub command: String,
    /// Relative to the top of the worktree, which is `.`.
    pub cwd: String,
    pub passed: bool,
}

impl From<&CheckRun> for CheckResult {
    fn from(run: &CheckRun) -> Self {
        Self { name: run.name.clone(), command: run.command.clone(), cwd: run.cwd.clone(), passed: run.passed }
    }
}

impl CheckResult {
    pub fn is_of(&self, check: &Check) -> bool {
        check.is_run_by(&self.command, &self.cwd)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Judged {
    pub signature: Signature,
    pub verdict: Verdict,
    /// Whether the whole change was delivered to this reviewer. A person answers for what they chose to read.
    pub is_seen: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SignOff {
    pub unit: UnitId,
    /// A wave's objective, or the summary that a submitted change had when it passed.
    pub summary: String,
    pub delta: Delta,
    /// They ran on `change.tree`.
    pub checks: Vec<CheckResult>,
    pub red: RedOutcome,
    /// The files that the reviewer was told of, but not shown.
    pub not_shown: Vec<String>,
    /// Of the unit and of its ancestors, each once.
    pub authors: Vec<Signature>,
    pub review: Judged,
    /// The hash of the policy that the checks ran under, if there was one.
    pub policy: Option<String>,
}

impl SignOff {
    /// The sign-off of a unit's current change, if that has passed its checks and its review.
    pub(super) fn of(unit: &Unit, ancestors: &[&Unit]) -> Option<Self> {
        let tested = unit.test.as_ref().filter(|tested| tested.passed())?;
        let signed = unit.current_review(Subject::Code).filter(|_| unit.is_approved(Subject::Code))?;
        let mut authors: Vec<Signature> = Vec::new();
        for author in [unit].iter().chain(ancestors).flat_map(|unit| &unit.authors) {
            if !authors.contains(author) {
                authors.push(author.clone());
            }
        }
        let submitted_as = signed.summary.as_ref().filter(|_| unit.is_submitted());
        Some(Self {
            unit: unit.id.clone(),
            summary: submitted_as.unwrap_or(&unit.objective).clone(),
            delta: unit.delta()?.clone(),
            checks: tested.runs.iter().map(CheckResult::from).collect(),
            red: unit.red.as_ref().map_or(RedOutcome::None, |red| red.outcome),
            not_shown: signed.review.not_shown.clone(),
            authors,
            review: Judged {
                signature: signed.signature.clone(),
                verdict: Verdict::Pass,
                is_seen: signed.review.is_seen,
            },
            policy: tested.policy.clone(),
        })
    }
}

impl State {
    /// An aborted unit answers for nothing, and nobody does for files that have been refuted since.
    pub fn sign_off(&self, unit: &Unit) -> Option<SignOff> {
        let ancestors: Vec<&Unit> = self.lineage(unit).skip(1).collect();
        SignOff::of(unit, &ancestors)
            .filter(|it| unit.status() != Status::Aborted && self.refutation(&it.delta.tree).is_none())
    }

    fn refutation(&self, tree: &TreeId) -> Option<Shortfall> {
        let failed = self.failed_on(tree).map(|check| Shortfall::CheckFailed(check.into()));
        self.is_vetoed(tree).then_some(Shortfall::Rejected).or(failed)
    }

    /// What has overturned a sign-off since it was given: a reject, or a red run on its files.
    pub fn overturning(&self, sign_off: &SignOff) -> Option<Shortfall> {
        let is_rejected = self.get(&sign_off.unit).is_some_and(|unit| is_rejected(unit, sign_off));
        is_rejected.then_some(Shortfall::Rejected).or_else(|| self.refutation(&sign_off.delta.tree))
    }

    /// Every sign-off in the ledger, oldest unit first.
    pub fn sign_offs(&self) -> Vec<SignOff> {
        self.sign_offs_where(|_| true)
    }

    pub fn sign_offs_where(&self, is_wanted: impl Fn(&Delta) -> bool) -> Vec<SignOff> {
        let mut found = Vec::new();
        for unit in self.units() {
            let earlier =
                unit.earlier_sign_offs.iter().filter(|it| is_wanted(&it.delta) && self.overturning(it).is_none());
            found.extend(earlier.cloned());
            if unit.delta().is_some_and(&is_wanted) {
                found.extend(self.sign_off(unit));
            }
        }
        found
    }
}

/// Whether the newest verdict on that very change is a reject.
fn is_rejected(unit: &Unit, sign_off: &SignOff) -> bool {
    let is_about_it = |delta: &Delta| delta.is_same_as(&sign_off.delta);
    let newest = unit.reviews.iter().rfind(|signed| signed.delta.as_ref().is_some_and(is_about_it));
    newest.is_some_and(|signed| signed.review.verdict == Verdict::Fail)
}
