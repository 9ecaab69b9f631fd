//! The `Workflow` class.

use std::sync::Arc;
use std::time::Instant;

use napi::bindgen_prelude::*;
use napi_derive::napi;
use serde_json::json;

use super::calls::Call;
use super::convert::{self, context, invalid, number};
use super::results::call_result;
use super::task::{self, Listener};
use crate::actor::{self, Caller};
use crate::app::reply::{Worded, reply};
use crate::app::submit::{self, SubmitArguments};
use crate::app::{decide, roles};
use crate::change::person::{self, Ruling};
use crate::change::session::SessionWork;
use crate::change::workspace;
use crate::failure::{self, Audience};
use crate::ids::{SessionId, UnitId};
use crate::process::Context;
use crate::waves::past_calls::{self, shaping_call};
use crate::waves::state::State;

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
    /// The branch that work merges into. Default: the remote's default, else `main`, `master` or `trunk`.
    pub target_branch: Option<String>,
}

#[napi(object, object_to_js = false)]
pub struct PastCall {
    pub tool: String,
    /// The call's `action` parameter, if it had one.
    pub action: Option<String>,
    /// Whether the tool declares that it changes nothing, as with MCP's `readOnlyHint`.
    pub read_only: Option<bool>,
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

impl TryFrom<Actor<'_>> for actor::Actor {
    type Error = Error;

    fn try_from(actor: Actor) -> Result<Self> {
        if actor.session_id.trim().is_empty() {
            return Err(invalid("sessionId must not be empty."));
        }
        let history = convert::list("history", actor.history)?.into_iter();
        let past = |PastCall { tool, action, read_only }| past_calls::PastCall {
            tool,
            action,
            read_only: read_only == Some(true),
        };
        Ok(Self {
            session: SessionId::new(actor.session_id),
            model: actor.model,
            ancestors: convert::list::<String>("ancestors", actor.ancestors)?.into_iter().map(SessionId::new).collect(),
            shaping_call: shaping_call(&history.map(past).collect::<Vec<_>>()),
            turn: None,
        })
    }
}

#[napi(object, object_to_js = false)]
#[derive(Default)]
pub struct RunOptions<'env> {
    /// Ends the whole process tree. The promise then resolves with the failure `aborted`.
    #[napi(ts_type = "AbortSignal")]
    pub signal: Option<Object<'env>>,
    /// Gets the elapsed time about twice a second, with a test run's last lines unless cw runs it.
    #[napi(ts_type = "(text: string) => void")]
    pub on_progress: Option<Listener>,
}

#[napi(object, object_to_js = false)]
pub struct Decision {
    #[napi(ts_type = "'approve' | 'reject' | 'abort' | 'waive'")]
    pub decision: String,
    pub unit_id: String,
    /// For `waive`: the name of the failing check.
    pub check: Option<String>,
    /// A waiver needs one, as its reason.
    pub comment: Option<String>,
    /// What `status` gave as `about`. The decision is then refused if the unit has changed since.
    pub about: Option<String>,
}

/// A change to have checked and reviewed.
#[napi(object, object_to_js = false)]
pub struct Submission<'env> {
    /// The change's title: what the user asked for. Needed unless there is a `unitId`.
    pub summary: Option<String>,
    /// Design choices, and answers to findings. A new one lets unchanged work go back to a reviewer.
    pub note: Option<String>,
    /// Git pathspecs for the uncommitted files that belong to the change. Default: all.
    #[napi(ts_type = "ReadonlyArray<string>")]
    pub paths: Option<Object<'env>>,
    /// Runs in the workflow's `cwd`, beside the policy's checks.
    pub test_command: Option<String>,
    /// Runs just the new and changed tests, for the red evidence.
    pub focus_command: Option<String>,
    /// Default: the working tree as it stands.
    pub commit_hash: Option<String>,
    /// The commit before the work. Default: the newest point that is signed, or else where the branch left the target.
    pub base: Option<String>,
    /// A wave with an approved design.
    pub unit_id: Option<String>,
}

impl TryFrom<Submission<'_>> for SubmitArguments {
    type Error = Error;

    fn try_from(submission: Submission) -> Result<Self> {
        let Submission { summary, note, paths, test_command, focus_command, commit_hash, base, unit_id } = submission;
        let paths = Some(convert::list("paths", paths)?);
        Ok(Self { summary, note, paths, test_command, focus_command, commit_hash, base, unit_id, is_foreign: false })
    }
}

const WAIVE: &str = "waive";

pub(super) fn decision(name: &str) -> Result<person::Decision> {
    convert::word("decision", name, "approve, reject, abort or waive")
}

/// A repository's workflow under the countersign rules. Keep one: it reads only what the ledger has gained.
#[napi]
pub struct Workflow {
    inner: Arc<workspace::Workflow<State>>,
    context: Context,
}

impl Workflow {
    fn spawn<'env, T: Worded>(
        &self,
        env: &'env Env,
        options: Option<RunOptions>,
        (action, unit_id): (String, Option<String>),
        call: impl FnOnce(&workspace::Workflow<State>, &Context) -> failure::Result<T> + Send + 'static,
    ) -> Result<Object<'env>> {
        let RunOptions { signal, on_progress } = options.unwrap_or_default();
        let workflow = self.inner.clone();
        let context =
            Context { progress: task::progress(on_progress), started: Instant::now(), ..self.context.clone() };
        task::spawn(env, signal, move |cancel| {
            let context = Context { cancel, ..context };
            let result = call(&workflow, &context);
            call_result(&action, unit_id, reply(&context.masker(), result, Audience::Agent))
        })
    }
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
            "targetBranch": options.target_branch,
        });
        let (context, settings) = context(env, options.cwd, options.env, settings)?;
        Ok(Self { inner: Arc::new(workspace::Workflow::new(settings)), context })
    }

    /// Takes one action as `actor`. A pass needs that reviewer's `status` first, on this `Workflow`. A failure is a result; only misuse throws.
    #[napi(catch_unwind, strict, ts_return_type = "Promise<CallResult>")]
    pub fn run<'env>(
        &self,
        env: &'env Env,
        actor: Actor,
        call: Call,
        options: Option<RunOptions>,
    ) -> Result<Object<'env>> {
        let (actor, (role, arguments)) = (actor.try_into()?, call.split()?);
        let about = (arguments.action.clone(), arguments.unit_id.clone());
        self.spawn(env, options, about, move |workflow, context| {
            roles::run(workflow, context, &actor, role, &arguments)
        })
    }

    /// Records a change, and runs its checks and its red evidence. Your own reviewer then reads `status` and gives its
    /// verdict through `run`, and a pass closes the change. With `data.signed` or `data.exempt`, none is needed.
    #[napi(catch_unwind, strict, ts_return_type = "Promise<CallResult>")]
    pub fn submit<'env>(
        &self,
        env: &'env Env,
        actor: Actor,
        submission: Submission,
        options: Option<RunOptions>,
    ) -> Result<Object<'env>> {
        let (actor, arguments): (actor::Actor, SubmitArguments) = (actor.try_into()?, submission.try_into()?);
        self.spawn(env, options, ("submit".into(), arguments.unit_id.clone()), move |workflow, context| {
            submit::submit(&workflow.open(context)?, Caller::Agent(&actor), &arguments, &SessionWork::default(), None)
        })
    }

    /// Records a person's decision on a unit's current design or code. Call it only after that person has confirmed.
    #[napi(
        catch_unwind,
        strict,
        ts_args_type = "decision: Decision, options?: Pick<RunOptions, 'signal'>",
        ts_return_type = "Promise<CallResult>"
    )]
    pub fn decide<'env>(
        &self,
        env: &'env Env,
        decision: Decision,
        options: Option<RunOptions>,
    ) -> Result<Object<'env>> {
        let Decision { decision, unit_id, check, comment, about } = decision;
        let decision = (!decision.trim().eq_ignore_ascii_case(WAIVE)).then(|| self::decision(&decision)).transpose()?;
        let options = options.map(|options| RunOptions { on_progress: None, ..options });
        let name = decision.map_or(WAIVE.into(), |decision| decision.to_string());
        self.spawn(env, options, (name, Some(unit_id.clone())), move |workflow, context| {
            let (workspace, id, comment) =
                (&workflow.open(context)?, &UnitId::new(unit_id), comment.unwrap_or_default());
            match decision {
                Some(decision) => decide::decide(workspace, id, &Ruling { decision, comment, about }),
                None => decide::waive(workspace, id, &check.unwrap_or_default(), &comment, about.as_deref()),
            }
        })
    }
}
