//! A call's result as JavaScript sees it: a union that narrows on `ok`.

use napi::bindgen_prelude::Either;
use napi_derive::napi;
use serde_json::Value;

use crate::app::reply::{Failed, Outcome, Reply};
use crate::text::{excerpt, list_by};

#[napi(object, object_from_js = false)]
pub struct CallSuccess {
    #[napi(ts_type = "true")]
    pub ok: bool,
    pub action: String,
    /// The unit that the call was about. After `create`, the new one.
    pub unit_id: Option<String>,
    /// The engine's answer.
    pub stdout: String,
    /// Whether `stdout` is JSON.
    pub parsed: bool,
    /// `stdout`, parsed. Its shape is the engine's own.
    pub data: Option<Value>,
    /// What cw wrote to stderr, and anything else worth knowing about a call that succeeded.
    pub warning: Option<String>,
    /// The unit's status in the ledger, the same on every engine. `runCw` has none.
    #[napi(
        ts_type = "'created' | 'designing' | 'design-reviewed' | 'executing' | 'tested' | 'exec-reviewed' | 'retrospected' | 'closed' | 'aborted'"
    )]
    pub status: Option<String>,
    /// What comes next and who does it, in words.
    pub next: Option<String>,
    /// For a reviewer's `status`: the objective, design, guidelines, evidence, open blockers, commits and diff.
    pub dossier: Option<String>,
    /// For `status`: names the unit's design and change as they stand. A verdict or a decision may give it as `about`.
    pub about: Option<String>,
}

#[napi(object, object_from_js = false)]
pub struct CallFailure {
    #[napi(ts_type = "false")]
    pub ok: bool,
    pub action: String,
    pub unit_id: Option<String>,
    /// What failed and what to do instead. The wording may change; `code` does not.
    pub error: String,
    #[napi(
        ts_type = "'not_allowed' | 'not_independent' | 'content_changed' | 'unproven' | 'unsigned_review' | 'needs_person' | 'needs_leave' | 'out_of_order' | 'bad_input' | 'unknown_unit' | 'tests_failed' | 'no_verdict' | 'gate_failed' | 'cw_failed' | 'cw_missing' | 'cw_unusable' | 'stderr' | 'unsupported' | 'spawn_failed' | 'timeout' | 'aborted' | 'git_failed' | 'ledger_damaged' | 'io'"
    )]
    pub code: &'static str,
}

#[napi]
pub type CallResult = Either<CallSuccess, CallFailure>;

pub(super) fn call_result(action: &str, unit_id: Option<String>, reply: Reply) -> CallResult {
    let action = excerpt(action);
    match reply {
        Ok(Outcome { unit_id, stdout, data, warnings, status, next, dossier, about, .. }) => Either::A(CallSuccess {
            ok: true,
            action,
            unit_id: unit_id.map(|id| id.to_string()),
            stdout,
            parsed: data.is_some(),
            data,
            warning: (!warnings.is_empty()).then(|| list_by(warnings, "\n")),
            status: status.map(|status| status.to_string()),
            next,
            dossier,
            about,
        }),
        Err(Failed { code, error, unit_id: found }) => {
            let unit_id = found.map(|id| id.to_string()).or(unit_id);
            Either::B(CallFailure { ok: false, action, unit_id, error, code: code.into() })
        }
    }
}
