//! The `verify` function, and the TypeScript types of the reply in [`app::verify`].

use napi::bindgen_prelude::*;
use napi_derive::napi;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::convert::{context, number};
use super::task;
use crate::app;
use crate::process::Context;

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
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Signer {
    #[napi(ts_type = "'agent' | 'person' | 'outside'")]
    pub by: String,
    pub session: Option<String>,
    pub model: Option<String>,
}

#[napi(object, object_from_js = false)]
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct SignedCheck {
    pub name: String,
    pub command: String,
    pub cwd: String,
    pub passed: bool,
    /// The reason for which a person has let it fail.
    pub waived: Option<String>,
}

#[napi(object, object_from_js = false)]
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct VerifiedSignOff {
    pub unit_id: String,
    pub summary: String,
    /// A record in the head, or this clone's ledger.
    #[napi(ts_type = "'record' | 'ledger'")]
    pub source: String,
    pub files: Vec<String>,
    pub authors: Vec<Signer>,
    pub reviewer: Signer,
    pub checks: Vec<SignedCheck>,
    /// Whether the checks ran on another base than the change has now.
    pub rebased: bool,
    #[napi(ts_type = "'fails' | 'passes' | 'inconclusive' | 'none'")]
    pub red: String,
    pub not_shown: Vec<String>,
    /// Why it does not count, in words.
    pub problems: Vec<String>,
    /// How many verdicts its code has had.
    pub rounds: f64,
    /// The open minor findings, and the blockers that were closed by more than a fix.
    pub findings: Vec<SignedFinding>,
    /// The git name of the person who submitted, approved or waived.
    pub person: Option<String>,
}

#[napi(object, object_from_js = false)]
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct SignedFinding {
    #[napi(ts_type = "'open' | 'disputed' | 'answered' | 'overruled'")]
    pub fate: String,
    #[napi(ts_type = "'blocker' | 'minor'")]
    pub severity: String,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub text: String,
    /// The author's note, or the person's comment.
    pub reason: Option<String>,
}

#[napi(object, object_from_js = false)]
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct DamagedRecord {
    pub path: String,
    pub problem: String,
}

/// `verify` could tell.
#[napi(object, object_from_js = false)]
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Verified {
    /// Whether all that the head adds to the target is signed or exempt.
    pub ok: bool,
    #[napi(ts_type = "'signed' | 'unsigned'")]
    pub outcome: String,
    /// Commit hashes. `base` is where the head left the target, if that is one commit.
    pub head: String,
    pub target: String,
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
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Unverified {
    #[napi(ts_type = "false")]
    pub ok: bool,
    #[napi(ts_type = "'unknown'")]
    pub outcome: String,
    #[napi(ts_type = "CallFailure['code']")]
    pub code: String,
    /// What stood in the way, and what mends it.
    pub error: String,
    pub markdown: String,
}

/// Copies a reply into its declared type, field by field. It fails if the two have drifted apart.
fn declared<T: DeserializeOwned>(reply: impl Serialize) -> Result<T> {
    Ok(serde_json::from_value(serde_json::to_value(reply)?)?)
}

/// Whether all that a commit adds to the target is signed or exempt. It runs nothing but git. Only misuse throws.
#[napi(catch_unwind, strict, ts_return_type = "Promise<Verified | Unverified>")]
pub fn verify<'env>(env: &'env Env, options: Option<VerifyOptions>) -> Result<Object<'env>> {
    let VerifyOptions { cwd, env: variables, base, head, timeout_seconds, signal } = options.unwrap_or_default();
    let (context, settings) = context(env, cwd, variables, json!({ "timeoutSeconds": number(timeout_seconds) }))?;
    task::spawn_fallible(env, signal, move |cancel| {
        match app::verify::verify(&Context { cancel, ..context }, settings, base.as_deref(), head.as_deref()) {
            Ok(reply) => declared::<Verified>(reply).map(Either::A),
            Err(reply) => declared::<Unverified>(reply).map(Either::B),
        }
    })
}
