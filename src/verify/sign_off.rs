//! What a pass says about a change, complete in itself, so that it can leave the ledger.

use crate::actor::{By, Signature};
use crate::evidence::outcome::CheckRun;
use crate::evidence::red::RedOutcome;
use crate::git::work::Delta;
use crate::ids::UnitId;
use crate::policy::check::Check;
use crate::review::verdict::{Subject, Verdict};
use crate::waves::unit::Unit;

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
    pub fn of(unit: &Unit, ancestors: &[&Unit]) -> Option<Self> {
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

/// How a sign-off falls short.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Shortfall {
    CheckFailed(String),
    /// The policy wants this check, and it has not run as the policy has it.
    CheckMissing(String),
    Rejected,
    Unseen,
    SelfGiven,
    /// The reviewer was not shown these files, though the policy wants them shown.
    Hidden(Vec<String>),
}

pub fn check_shortfalls(results: &[CheckResult], required: &[&Check]) -> Vec<Shortfall> {
    let failed = results.iter().filter(|result| !result.passed);
    let missing = required.iter().filter(|check| !results.iter().any(|result| result.is_of(check)));
    let failed = failed.map(|result| Shortfall::CheckFailed(result.name.clone()));
    failed.chain(missing.map(|check| Shortfall::CheckMissing(check.name.clone()))).collect()
}

/// `required` holds the checks that the policy in force wants for this change. Nothing stored is taken on trust.
pub fn shortfalls(sign_off: &SignOff, required: &[&Check]) -> Vec<Shortfall> {
    let review = &sign_off.review;
    let reviewer = &sign_off.review.signature;
    let mut shortfalls = check_shortfalls(&sign_off.checks, required);
    if review.verdict == Verdict::Fail {
        shortfalls.push(Shortfall::Rejected);
    }
    if reviewer.by != By::Person {
        if !review.is_seen {
            shortfalls.push(Shortfall::Unseen);
        }
        let is_an_author = sign_off.authors.iter().any(|author| author.session == reviewer.session);
        if reviewer.by == By::Outside || reviewer.session.is_none() || is_an_author {
            shortfalls.push(Shortfall::SelfGiven);
        }
    }
    shortfalls
}
