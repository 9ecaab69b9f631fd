//! What a pass says about a change, complete in itself, so that it can leave the ledger.

use crate::actor::{By, Signature};
use crate::evidence::outcome::CheckRun;
use crate::evidence::red::{Red, RedCommand, RedOutcome, RedReason};
use crate::git::Git;
use crate::git::work::Delta;
use crate::ids::UnitId;
use crate::policy::check::Check;
use crate::review::finding::{Fate, Noted};
use crate::review::verdict::Verdict;
use crate::secrets::Masker;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CheckResult {
    pub name: String,
    pub command: String,
    /// Relative to the top of the worktree, which is `.`.
    pub cwd: String,
    pub passed: bool,
    /// The reason for which a person has let it fail.
    pub waiver: Option<String>,
}

impl From<&CheckRun> for CheckResult {
    fn from(run: &CheckRun) -> Self {
        let CheckRun { name, command, cwd, passed, waiver, .. } = run.clone();
        Self { name, command, cwd, passed, waiver }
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

/// What gave the red evidence.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RedRun {
    pub command: RedCommand,
    /// Without the change, the tests did not build or load, so no assertion was seen to fail.
    pub only_build_failed: bool,
}

impl RedRun {
    pub fn of(red: &Red) -> Option<Self> {
        Some(Self { command: red.command.clone()?, only_build_failed: red.reason == RedReason::DoesNotBuild })
    }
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
    pub red_run: Option<RedRun>,
    /// The files that the reviewer was told of, but not shown.
    pub not_shown: Vec<String>,
    /// Of the unit and of its ancestors, each once.
    pub authors: Vec<Signature>,
    pub review: Judged,
    /// The hash of the policy that the checks ran under, if there was one.
    pub policy: Option<String>,
    /// How many verdicts its code has had, this one included.
    pub rounds: usize,
    pub findings: Vec<Noted>,
    /// The git name of the person who had a part in it. The ledger has none: see [`Self::name_person`].
    pub person: Option<String>,
}

impl SignOff {
    pub fn add_authors(&mut self, authors: &[Signature]) {
        for author in authors {
            if !self.authors.contains(author) {
                self.authors.push(author.clone());
            }
        }
    }

    /// A ledger belongs to one clone, so its person is that clone's user.
    pub fn name_person(&mut self, git: &Git) {
        let has_signed = self.authors.iter().chain([&self.review.signature]).any(|it| it.by == By::Person);
        let has_decided = self.checks.iter().any(|it| it.waiver.is_some())
            || self.findings.iter().any(|it| it.fate == Fate::Overruled);
        self.person = (has_signed || has_decided).then(|| git.user_name()).flatten();
    }

    /// What people and models wrote in it, but for commands.
    pub fn prose(&mut self) -> impl Iterator<Item = &mut String> {
        let waivers = self.checks.iter_mut().filter_map(|check| check.waiver.as_mut());
        let findings = self.findings.iter_mut().flat_map(|it| it.reason.iter_mut().chain([&mut it.remark.text]));
        let models = self.authors.iter_mut().chain([&mut self.review.signature]).filter_map(|it| it.model.as_mut());
        waivers.chain(findings).chain(models).chain(&mut self.person).chain([&mut self.summary])
    }

    /// To show it, whoever wrote it. Its checks can then no longer be compared with the policy's.
    pub fn mask(&mut self, masker: &Masker) {
        self.prose().for_each(|text| *text = masker.text(text));
        let of_red = self.red_run.as_mut().map(|run| &mut run.command.text);
        for command in self.checks.iter_mut().map(|check| &mut check.command).chain(of_red) {
            *command = masker.command(command);
        }
    }
}

/// How a sign-off falls short.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Shortfall {
    CheckFailed(String),
    /// The policy wants this check, and it has not run as the policy has it.
    CheckMissing(String),
    Rejected,
    /// A later review, of this change, has found a blocker in one of its files.
    Contested(UnitId),
    Unseen,
    SelfGiven,
    /// The reviewer was not shown these files, though the policy wants them shown.
    Hidden(Vec<String>),
}

fn check_shortfalls(results: &[CheckResult], required: &[&Check]) -> Vec<Shortfall> {
    let failed = results.iter().filter(|result| !result.passed && result.waiver.is_none());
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

impl Shortfall {
    /// Otherwise it takes another review.
    pub fn is_about_checks(&self) -> bool {
        matches!(self, Self::CheckFailed(_) | Self::CheckMissing(_))
    }
}
