//! The `verify` function.

use napi::bindgen_prelude::*;
use napi_derive::napi;
use serde::Serialize;
use serde_json::json;

use super::convert::{context, number};
use super::task;
use crate::actor::{By, Signature};
use crate::change::workspace::Workflow;
use crate::failure::{Audience, Failure};
use crate::process::Context;
use crate::text::{excerpt, printable};
use crate::verify::branch::Verification;
use crate::verify::summary;
use crate::verify::weigh::Evidence;

#[napi(object, object_to_js = false)]
#[derive(Default)]
pub struct VerifyOptions<'env> {
    /// Any directory in the repository. Default: the process's working directory.
    pub cwd: Option<String>,
    /// The whole environment of git, PATH included. Default: `process.env`, as it is now.
    #[napi(ts_type = "Record<string, string | undefined>")]
    pub env: Option<Object<'env>>,
    /// The target: a branch, or anything that git resolves to a commit. Default: the remote's default branch, else
    /// `main`, `master` or `trunk`.
    pub base: Option<String>,
    /// Default: `HEAD`.
    pub head: Option<String>,
    /// The limit on each run of git. Default: 300.
    pub timeout_seconds: Option<f64>,
    #[napi(ts_type = "AbortSignal")]
    pub signal: Option<Object<'env>>,
}

#[napi(object, object_from_js = false)]
#[derive(Serialize)]
pub struct Signer {
    #[napi(ts_type = "'agent' | 'person' | 'outside'")]
    pub by: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
}

#[napi(object, object_from_js = false)]
#[derive(Serialize)]
pub struct SignedCheck {
    pub name: String,
    pub command: String,
    pub cwd: String,
    pub passed: bool,
}

#[napi(object, object_from_js = false)]
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct VerifiedSignOff {
    pub unit_id: String,
    pub summary: String,
    /// A record in the head, or this clone's ledger.
    #[napi(ts_type = "'record' | 'ledger'")]
    pub source: &'static str,
    pub files: Vec<String>,
    pub authors: Vec<Signer>,
    pub reviewer: Signer,
    pub checks: Vec<SignedCheck>,
    /// Whether the checks ran on another base than the change has now.
    pub rebased: bool,
    #[napi(ts_type = "'fails' | 'passes' | 'inconclusive' | 'none'")]
    pub red: &'static str,
    pub not_shown: Vec<String>,
    /// Why it does not count, in words.
    pub problems: Vec<String>,
}

#[napi(object, object_from_js = false)]
#[derive(Serialize)]
pub struct DamagedRecord {
    pub path: String,
    pub problem: String,
}

/// `verify` could tell.
#[napi(object, object_from_js = false)]
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Verified {
    /// Whether all that the head adds to the target is signed or exempt.
    pub ok: bool,
    #[napi(ts_type = "'signed' | 'unsigned'")]
    pub outcome: &'static str,
    /// Commit hashes. `base` is where the head left the target, if that is one commit.
    pub head: String,
    pub target: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base: Option<String>,
    /// The files that differ from what was signed.
    pub uncovered: Vec<String>,
    pub exempt: Vec<String>,
    /// Files in the folder of sign-offs that are no records, and a policy that the head leaves invalid.
    pub damaged: Vec<DamagedRecord>,
    /// The sign-offs that cover the other files.
    pub sign_offs: Vec<VerifiedSignOff>,
    /// Those that would cover more, but fall short of the target's policy.
    pub refused: Vec<VerifiedSignOff>,
    /// What the command prints.
    pub text: String,
    /// The same, for a pull request.
    pub markdown: String,
}

/// `verify` could not tell.
#[napi(object, object_from_js = false)]
#[derive(Serialize)]
pub struct Unverified {
    #[napi(ts_type = "false")]
    pub ok: bool,
    #[napi(ts_type = "'unknown'")]
    pub outcome: &'static str,
    #[napi(ts_type = "CallFailure['code']")]
    pub code: &'static str,
    /// What stood in the way, and what mends it.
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
        let checks =
            checks.map(|it| SignedCheck { name: it.name, command: it.command, cwd: it.cwd, passed: it.passed });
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
            problems: crate::verify::words::problems(evidence, excerpt),
        }
    }
}

impl From<&Verification> for Verified {
    fn from(it: &Verification) -> Self {
        let damaged = crate::verify::words::damaged(it, excerpt)
            .into_iter()
            .map(|(path, problem)| DamagedRecord { path, problem });
        Self {
            ok: it.is_signed(),
            outcome: if it.is_signed() { "signed" } else { "unsigned" },
            head: it.head.to_string(),
            target: it.target.commit.to_string(),
            base: it.base.as_ref().map(ToString::to_string),
            uncovered: it.uncovered.clone(),
            exempt: it.exempt.clone(),
            damaged: damaged.collect(),
            sign_offs: it.used.iter().map(VerifiedSignOff::from).collect(),
            refused: it.refused.iter().map(VerifiedSignOff::from).collect(),
            text: crate::verify::words::report(it).to_text(),
            markdown: summary::markdown(it),
        }
    }
}

impl From<&Failure> for Unverified {
    fn from(failure: &Failure) -> Self {
        let error = printable(&failure.words(Audience::Person));
        Self {
            ok: false,
            outcome: "unknown",
            code: failure.code().into(),
            markdown: summary::cannot_tell(&error),
            error,
        }
    }
}

/// Whether all that a commit adds to the target is signed or exempt. It runs nothing but git. Only misuse throws.
#[napi(catch_unwind, strict, ts_return_type = "Promise<Verified | Unverified>")]
pub fn verify<'env>(env: &'env Env, options: Option<VerifyOptions>) -> Result<Object<'env>> {
    let VerifyOptions { cwd, env: variables, base, head, timeout_seconds, signal } = options.unwrap_or_default();
    let (context, settings) = context(env, cwd, variables, json!({ "timeoutSeconds": number(timeout_seconds) }))?;
    task::spawn(env, signal, move |cancel| {
        let (workflow, context) = (Workflow::new(settings), Context { cancel, ..context });
        let workspace = workflow.open(&context);
        match workspace
            .and_then(|workspace| crate::verify::branch::verify(&workspace, base.as_deref(), head.as_deref()))
        {
            Ok(verification) => Either::A(Verified::from(&verification)),
            Err(failure) => Either::B(Unverified::from(&failure)),
        }
    })
}
