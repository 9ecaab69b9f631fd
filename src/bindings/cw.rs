//! The exports that reach the real `cw` and keep no ledger.

use napi::bindgen_prelude::*;
use napi_derive::napi;
use serde_json::json;

use super::calls::Call;
use super::convert::{context, number};
use super::results::call_result;
use super::task;
use crate::app::reply::reply;
use crate::app::roles;
use crate::failure::Audience;
use crate::policy::settings::Settings;
use crate::process::Context;
use crate::waves::cw::Cw;

#[napi(object, object_to_js = false)]
#[derive(Default)]
pub struct CwOptions<'env> {
    /// Default: the process's working directory.
    pub cwd: Option<String>,
    /// The whole environment of child processes, PATH included. Default: `process.env`.
    #[napi(ts_type = "Record<string, string | undefined>")]
    pub env: Option<Object<'env>>,
    /// The limit on each child process. Default: 300.
    pub timeout_seconds: Option<f64>,
    /// Makes a failure of anything that cw writes to stderr. Default: false.
    pub fail_on_stderr: Option<bool>,
    /// Ends the whole process tree. The promise then resolves with the failure `aborted`.
    #[napi(ts_type = "AbortSignal")]
    pub signal: Option<Object<'env>>,
}

impl<'env> CwOptions<'env> {
    fn split(self, env: &Env) -> Result<(Context, Settings, Option<Object<'env>>)> {
        let settings = json!({ "timeoutSeconds": number(self.timeout_seconds), "failOnStderr": self.fail_on_stderr });
        let (context, settings) = context(env, self.cwd, self.env, settings)?;
        Ok((context, settings, self.signal))
    }
}

#[napi(object, object_from_js = false)]
pub struct CwFound {
    #[napi(ts_type = "true")]
    pub ok: bool,
    pub path: String,
    /// Such as `1.6.4`.
    pub version: String,
}

#[napi(object, object_from_js = false)]
pub struct CwNotFound {
    #[napi(ts_type = "false")]
    pub ok: bool,
    /// What is wrong, and the remedy.
    pub error: String,
    #[napi(ts_type = "'cw_missing' | 'cw_unusable' | 'timeout' | 'aborted'")]
    pub code: &'static str,
}

#[napi]
pub type CwResolution = Either<CwFound, CwNotFound>;

/// Finds coding-workflow's `cw` on PATH. Each binary is asked for its version once per process.
#[napi(catch_unwind, strict, ts_return_type = "Promise<CwResolution>")]
pub fn resolve_cw<'env>(env: &'env Env, options: Option<CwOptions>) -> Result<Object<'env>> {
    let (context, _, signal) = options.unwrap_or_default().split(env)?;
    task::spawn::<CwResolution>(env, signal, move |cancel| match Cw::resolve(&Context { cancel, ..context }) {
        Ok(cw) => Either::A(CwFound { ok: true, path: cw.path.to_string_lossy().into_owned(), version: cw.version }),
        Err(failure) => Either::B(CwNotFound { ok: false, error: failure.to_string(), code: failure.code().into() }),
    })
}

/// Runs one whitelisted call of the real `cw`, 1.x or 2.x. A failure is a result; only misuse throws.
///
/// It keeps no ledger, so a review made this way is unsigned. For the countersign rules, use `Workflow`.
#[napi(catch_unwind, strict, ts_return_type = "Promise<CallResult>")]
pub fn run_cw<'env>(env: &'env Env, call: Call, options: Option<CwOptions>) -> Result<Object<'env>> {
    let (role, arguments) = call.split()?;
    let (context, settings, signal) = options.unwrap_or_default().split(env)?;
    task::spawn(env, signal, move |cancel| {
        let context = Context { cancel, ..context };
        let result = roles::run_cw(&context, &settings, role, &arguments);
        call_result(&arguments.action, arguments.unit_id, reply(&context.masker(), result, Audience::Agent))
    })
}
