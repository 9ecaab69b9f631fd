//! The reply of `verify`: what `--json` prints and the API gives.
//!
//! Its fields are public API. `bindings/verify.rs` declares and documents each one for TypeScript.

use serde::Serialize;
use serde_json::{Value, json};

use crate::actor::{By, Signature};
use crate::change::workspace::Workflow;
use crate::failure::{Audience, Failure};
use crate::policy::settings::Settings;
use crate::process::Context;
use crate::review::finding::{Noted, Remark};
use crate::secrets::Masker;
use crate::text::{excerpt, printable};
use crate::verify::branch::{self, Verification};
use crate::verify::weigh::Evidence;
use crate::verify::{summary, words};
use crate::waves::state::State;

pub fn verify(
    context: &Context,
    settings: Settings,
    base: Option<&str>,
    head: Option<&str>,
) -> Result<Verified, Unverified> {
    match Workflow::<State>::new(settings).open(context).and_then(|workspace| branch::verify(&workspace, base, head)) {
        Ok(verification) => Ok(Verified::from(&verification)),
        Err(failure) => Err(Unverified::new(&failure, &context.masker())),
    }
}

#[derive(Serialize)]
pub struct Signer {
    pub by: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
}

#[derive(Serialize)]
pub struct SignedCheck {
    pub name: String,
    pub command: String,
    pub cwd: String,
    pub passed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waived: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct VerifiedSignOff {
    pub unit_id: String,
    pub summary: String,
    pub source: &'static str,
    pub files: Vec<String>,
    pub authors: Vec<Signer>,
    pub reviewer: Signer,
    pub checks: Vec<SignedCheck>,
    pub rebased: bool,
    pub red: &'static str,
    pub not_shown: Vec<String>,
    pub problems: Vec<String>,
    pub rounds: usize,
    pub findings: Vec<SignedFinding>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub person: Option<String>,
}

#[derive(Serialize)]
pub struct SignedFinding {
    pub fate: &'static str,
    #[serde(flatten)]
    pub remark: Remark,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

#[derive(Serialize)]
pub struct DamagedRecord {
    pub path: String,
    pub problem: String,
}

/// `verify` could tell.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Verified {
    pub ok: bool,
    pub outcome: &'static str,
    pub head: String,
    pub target: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base: Option<String>,
    pub uncovered: Vec<String>,
    pub exempt: Vec<String>,
    pub damaged: Vec<DamagedRecord>,
    pub sign_offs: Vec<VerifiedSignOff>,
    pub refused: Vec<VerifiedSignOff>,
    /// The command's alone, with `--review`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub review: Option<Value>,
    pub text: String,
    pub markdown: String,
}

/// `verify` could not tell.
#[derive(Serialize)]
pub struct Unverified {
    pub ok: bool,
    pub outcome: &'static str,
    pub code: &'static str,
    pub error: String,
    pub markdown: String,
}

impl From<&Signature> for Signer {
    fn from(Signature { by, session, model }: &Signature) -> Self {
        let by = match by {
            By::Agent => "agent",
            By::Person => "person",
            By::Outside => "outside",
        };
        Self { by, session: session.as_ref().map(ToString::to_string), model: model.clone() }
    }
}

impl From<&Evidence> for VerifiedSignOff {
    fn from(evidence: &Evidence) -> Self {
        let sign_off = &evidence.record.sign_off;
        let checks = sign_off.checks.iter().cloned();
        let checks = checks.map(|it| SignedCheck {
            name: it.name,
            command: it.command,
            cwd: it.cwd,
            passed: it.passed,
            waived: it.waiver,
        });
        Self {
            unit_id: sign_off.unit.to_string(),
            summary: sign_off.summary.clone(),
            source: evidence.source.into(),
            files: evidence.record.paths().into_iter().map(str::to_owned).collect(),
            authors: sign_off.authors.iter().map(Signer::from).collect(),
            reviewer: (&sign_off.review.signature).into(),
            checks: checks.collect(),
            rebased: evidence.is_on_other_base,
            red: sign_off.red.into(),
            not_shown: sign_off.not_shown.clone(),
            problems: words::problems(evidence, excerpt),
            rounds: sign_off.rounds,
            findings: sign_off
                .findings
                .iter()
                .cloned()
                .map(|Noted { fate, remark, reason }| SignedFinding { fate: fate.into(), remark, reason })
                .collect(),
            person: sign_off.person.clone(),
        }
    }
}

impl From<&Verification> for Verified {
    fn from(it: &Verification) -> Self {
        let damaged = words::damaged(it, excerpt).into_iter().map(|(path, problem)| DamagedRecord { path, problem });
        Self {
            ok: it.is_signed(),
            outcome: match (it.is_signed(), &it.review) {
                (false, _) => "unsigned",
                (true, Some(_)) => "reviewed",
                (true, None) => "signed",
            },
            review: it.review.as_ref().map(|review| {
                json!({
"verdict": review.verdict, "files": review.files, "reviewer": Signer::from(&review.reviewer), "comment": review.comment,
"findings": review.remarks, "notShown": review.not_shown, "tokens": review.tokens })
            }),
            head: it.head.to_string(),
            target: it.target.commit.to_string(),
            base: it.fork.commit().map(ToString::to_string),
            uncovered: it.uncovered.clone(),
            exempt: it.exempt.clone(),
            damaged: damaged.collect(),
            sign_offs: it.used.iter().map(VerifiedSignOff::from).collect(),
            refused: it.refused.iter().map(VerifiedSignOff::from).collect(),
            text: words::report(it).to_text(),
            markdown: summary::markdown(it),
        }
    }
}

impl Unverified {
    pub fn new(failure: &Failure, masker: &Masker) -> Self {
        let error = printable(&masker.text(&failure.words(Audience::Person)));
        Self {
            ok: false,
            outcome: "unknown",
            code: failure.code().into(),
            markdown: summary::cannot_tell(&error),
            error,
        }
    }
}
