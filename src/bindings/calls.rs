//! The exports that take a role and an action: `runCw` and `Workflow`.

use std::sync::Arc;

use napi::bindgen_prelude::*;
use napi_derive::napi;
use serde_json::json;

use super::convert::{self, invalid};
use super::results::{CwFound, CwNotFound, CwResolution, call_result};
use super::task::{self, Listener};
use crate::call::{Arguments, Context};
use crate::engine::cw::{self, Cw};
use crate::process::Cancel;
use crate::settings::Settings;
use crate::{roles, workflow};

fn role(name: &str) -> Result<roles::Role> {
    convert::word("role", name, "planning, wave, dev, review or lead")
}

#[napi(object, object_from_js = false)]
pub struct RoleActions {
    /// The Pi tool that has this role.
    pub tool: &'static str,
    pub writes: Vec<String>,
    pub reads: Vec<String>,
}

/// A role's whitelist.
#[napi(catch_unwind, strict, ts_args_type = "role: Call['role']")]
pub fn role_actions(name: String) -> Result<RoleActions> {
    let row = role(&name)?.row();
    let names = |actions: &[roles::Action]| actions.iter().map(ToString::to_string).collect();
    Ok(RoleActions { tool: row.tool, writes: names(row.writes), reads: names(row.reads) })
}

/// One action of one role: a tool's parameters, and the role of that tool.
#[napi(object, object_to_js = false)]
pub struct Call {
    #[napi(ts_type = "'planning' | 'wave' | 'dev' | 'review' | 'lead'")]
    pub role: String,
    /// An action outside the role's whitelist gives the failure `not_allowed`.
    pub action: String,
    /// Needed by every write but `create`.
    pub unit_id: Option<String>,
    /// A JSON object, as text.
    pub input: Option<String>,
    /// A file that holds the input, relative to `cwd`. Excludes `input`.
    pub input_file: Option<String>,
    /// For `execute`: anything that git resolves to a commit.
    pub commit_hash: Option<String>,
}

impl Call {
    fn split(self) -> Result<(roles::Role, Arguments)> {
        let Self { role: name, action, unit_id, input, input_file, commit_hash } = self;
        Ok((role(&name)?, Arguments { action, unit_id, input, input_file, commit_hash }))
    }
}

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

fn context(env: &Env, cwd: Option<String>, variables: Option<Object>, given: serde_json::Value) -> Result<Context> {
    let mut settings = Settings::default();
    let problems = given.as_object().map(|given| settings.apply(given)).unwrap_or_default();
    if !problems.is_empty() {
        return Err(invalid(problems.join(". ") + "."));
    }
    let (cwd, env) = (convert::directory(cwd)?, convert::environment(env, variables)?);
    Ok(Context { cwd, env, settings, cancel: Cancel::default(), progress: None })
}

/// As text, because JSON would turn NaN into an absent value.
fn number(value: Option<f64>) -> Option<String> {
    value.map(|value| value.to_string())
}

impl<'env> CwOptions<'env> {
    fn split(self, env: &Env) -> Result<(Context, Option<Object<'env>>)> {
        let settings = json!({ "timeoutSeconds": number(self.timeout_seconds), "failOnStderr": self.fail_on_stderr });
        Ok((context(env, self.cwd, self.env, settings)?, self.signal))
    }
}

/// Finds coding-workflow's `cw` on PATH. Each binary is asked for its version once per process.
#[napi(catch_unwind, strict, ts_return_type = "Promise<CwResolution>")]
pub fn resolve_cw<'env>(env: &'env Env, options: Option<CwOptions>) -> Result<Object<'env>> {
    let (context, signal) = options.unwrap_or_default().split(env)?;
    task::spawn::<CwResolution>(env, signal, move |cancel| match Cw::resolve(&Context { cancel, ..context }) {
        Ok(cw) => Either::A(CwFound { ok: true, path: cw.path.to_string_lossy().into_owned(), version: cw.version }),
        Err(failure) => Either::B(CwNotFound { ok: false, error: failure.message, code: failure.code.into() }),
    })
}

/// Runs one whitelisted call of the real `cw`, 1.x or 2.x. A failure is a result; only misuse throws.
///
/// It keeps no ledger, so a review made this way is unsigned. For the countersign rules, use `Workflow`.
#[napi(catch_unwind, strict, ts_return_type = "Promise<CallResult>")]
pub fn run_cw<'env>(env: &'env Env, call: Call, options: Option<CwOptions>) -> Result<Object<'env>> {
    let (role, arguments) = call.split()?;
    let (context, signal) = options.unwrap_or_default().split(env)?;
    task::spawn(env, signal, move |cancel| {
        let result = cw::run(&Context { cancel, ..context }, role, &arguments);
        call_result(&arguments.action, arguments.unit_id, result)
    })
}

#[napi(object, object_to_js = false)]
#[derive(Default)]
pub struct WorkflowOptions<'env> {
    /// Any directory in the repository. Default: the process's working directory.
    pub cwd: Option<String>,
    /// The whole environment of child processes, PATH included. Default: `process.env`, as it is now.
    #[napi(ts_type = "Record<string, string | undefined>")]
    pub env: Option<Object<'env>>,
    /// The engine for new units. Default: `auto`.
    #[napi(ts_type = "'auto' | 'cw' | 'builtin'")]
    pub engine: Option<String>,
    /// The limit on each child process. Default: 300.
    pub timeout_seconds: Option<f64>,
    /// The failed reviews after which a unit waits for a person. Default: 5.
    pub max_review_rounds: Option<f64>,
    /// Makes a failure of anything that cw writes to stderr. Default: false.
    pub fail_on_stderr: Option<bool>,
}

#[napi(object, object_to_js = false)]
pub struct PastCall {
    pub tool: String,
    /// The call's `action` parameter, if it had one.
    pub action: Option<String>,
}

/// Who is calling. Take it from your host, never from a model's arguments.
#[napi(object, object_to_js = false)]
pub struct Actor<'env> {
    pub session_id: String,
    pub model: Option<String>,
    /// The ids of the sessions that this one was forked or cloned from.
    #[napi(ts_type = "ReadonlyArray<string>")]
    pub ancestors: Option<Object<'env>>,
    /// The tool calls of this session and those. One that could have shaped the work bars a review.
    #[napi(ts_type = "ReadonlyArray<PastCall>")]
    pub history: Option<Object<'env>>,
}

impl TryFrom<Actor<'_>> for workflow::Actor {
    type Error = Error;

    fn try_from(actor: Actor) -> Result<Self> {
        if actor.session_id.trim().is_empty() {
            return Err(invalid("sessionId must not be empty."));
        }
        let history = convert::list("history", actor.history)?.into_iter();
        Ok(Self {
            session: actor.session_id,
            model: actor.model,
            ancestors: convert::list("ancestors", actor.ancestors)?,
            history: history.map(|PastCall { tool, action }| workflow::PastCall { tool, action }).collect(),
        })
    }
}

#[napi(object, object_to_js = false)]
#[derive(Default)]
pub struct RunOptions<'env> {
    /// Ends the whole process tree. The promise then resolves with the failure `aborted`.
    #[napi(ts_type = "AbortSignal")]
    pub signal: Option<Object<'env>>,
    /// Gets the elapsed time and a test run's last lines, about twice a second.
    #[napi(ts_type = "(text: string) => void")]
    pub on_progress: Option<Listener>,
}

#[napi(object, object_to_js = false)]
pub struct Decision {
    #[napi(ts_type = "'approve' | 'reject' | 'abort'")]
    pub decision: String,
    pub unit_id: String,
    pub comment: Option<String>,
}

pub(super) fn decision(name: &str) -> Result<workflow::Decision> {
    convert::word("decision", name, "approve, reject or abort")
}

/// A repository's workflow under the countersign rules. Keep one: it reads only what the ledger has gained.
#[napi]
pub struct Workflow {
    inner: Arc<workflow::Workflow>,
    context: Context,
}

#[napi]
impl Workflow {
    /// Touches no file and starts nothing.
    #[napi(constructor, catch_unwind, strict)]
    pub fn new(env: &Env, options: Option<WorkflowOptions>) -> Result<Self> {
        let options = options.unwrap_or_default();
        let settings = json!({
            "engine": options.engine,
            "timeoutSeconds": number(options.timeout_seconds),
            "maxReviewRounds": number(options.max_review_rounds),
            "failOnStderr": options.fail_on_stderr,
        });
        Ok(Self { inner: Arc::default(), context: context(env, options.cwd, options.env, settings)? })
    }

    /// Takes one action as `actor`. A failure is a result; only misuse throws.
    #[napi(catch_unwind, strict, ts_return_type = "Promise<CallResult>")]
    pub fn run<'env>(
        &self,
        env: &'env Env,
        actor: Actor,
        call: Call,
        options: Option<RunOptions>,
    ) -> Result<Object<'env>> {
        let (actor, (role, arguments)) = (actor.try_into()?, call.split()?);
        let RunOptions { signal, on_progress } = options.unwrap_or_default();
        let (inner, context) =
            (self.inner.clone(), Context { progress: task::progress(on_progress), ..self.context.clone() });
        task::spawn(env, signal, move |cancel| {
            let result = inner.run(&Context { cancel, ..context }, &actor, role, &arguments);
            call_result(&arguments.action, arguments.unit_id, result)
        })
    }

    /// Records a person's decision on a unit's current design or code. Call it only after that person has confirmed.
    #[napi(catch_unwind, strict, ts_return_type = "Promise<CallResult>")]
    pub fn decide<'env>(
        &self,
        env: &'env Env,
        decision: Decision,
        options: Option<RunOptions>,
    ) -> Result<Object<'env>> {
        let Decision { decision, unit_id, comment } = decision;
        let (decision, inner, context) = (self::decision(&decision)?, self.inner.clone(), self.context.clone());
        task::spawn(env, options.and_then(|options| options.signal), move |cancel| {
            let result = inner.decide(&Context { cancel, ..context }, decision, &unit_id, &comment.unwrap_or_default());
            call_result(&decision.to_string(), Some(unit_id), result)
        })
    }
}
