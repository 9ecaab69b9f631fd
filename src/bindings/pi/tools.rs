//! A session's tools: the seven of our own, and the guard on its shell.

use napi::bindgen_prelude::*;
use napi_derive::napi;
use serde_json::{Value, json};

use super::leave::LeaveFacts;
use super::reviewer::PiDriver;
use super::{Session, watch};
use crate::actor::{self, Caller};
use crate::app::reply::{self, Worded};
use crate::app::roles;
use crate::app::submit;
use crate::app::submit::SubmitArguments;
use crate::app::tools;
use crate::bindings::convert;
use crate::bindings::results::{CallResult, call_result};
use crate::bindings::task::{self, Listener};
use crate::bindings::workflow::{Actor, Submission};
use crate::change::review::Reviewer;
use crate::change::workspace::Workflow;
use crate::failure;
use crate::failure::Audience;
use crate::process::{Context, Shell};
use crate::waves::call::Arguments;
use crate::waves::roles::{REQUEST_REVIEW, Role, SUBMIT};
use crate::waves::rules::whitelist;
use crate::waves::state::State;

/// @internal
#[napi(catch_unwind, ts_return_type = "Array<{ name: string; description: string; parameters: object }>")]
pub fn tool_specs() -> Value {
    json!(tools::all())
}

/// Throws the whitelist's refusal, which says more than the schema's would.
/// @internal
#[napi(catch_unwind)]
pub fn check_action(tool: String, action: String) -> Result<()> {
    Role::of_tool(&tool)
        .map_or(Ok(()), |role| whitelist::allow(role, &action).map(drop))
        .map_err(|failure| super::rejection(&failure.to_string()))
}

/// @internal
#[napi(object, object_to_js = false)]
pub struct ToolParameters {
    pub action: Option<String>,
    pub unit_id: Option<String>,
    pub input: Option<String>,
    pub input_file: Option<String>,
    pub commit_hash: Option<String>,
}

/// @internal
#[napi(object, object_to_js = false)]
pub struct Prompt {
    pub text: String,
    /// In milliseconds since 1970.
    pub time: f64,
}

/// How Pi runs the agent's own commands.
/// @internal
#[napi(object, object_to_js = false)]
pub struct AgentShell {
    pub program: Option<String>,
    pub prefix: Option<String>,
    pub bin_dir: String,
}

impl From<AgentShell> for Shell {
    fn from(shell: AgentShell) -> Self {
        Self { program: shell.program.map(Into::into), prefix: shell.prefix, bin_dir: Some(shell.bin_dir.into()) }
    }
}

/// @internal
#[napi(object, object_to_js = false)]
pub struct ToolCall<'env> {
    #[napi(ts_type = "AbortSignal")]
    pub signal: Object<'env>,
    #[napi(ts_type = "(text: string) => void")]
    pub on_progress: Listener,
    pub shell: Option<AgentShell>,
    pub leave: LeaveFacts,
}

/// @internal
#[napi(object, object_from_js = false)]
pub struct ToolReply {
    pub blocks: Vec<String>,
    pub details: CallResult,
}

impl Session {
    /// The context of a call that may run checks, and its signal.
    pub(super) fn tool_context<'env>(&self, env: &Env, call: ToolCall<'env>) -> Result<(Context, Object<'env>)> {
        let shell = call.shell.map(Shell::from).unwrap_or_default();
        let leave = call.leave.into_leave(self.allowed.clone());
        Ok((
            Context { progress: task::progress(Some(call.on_progress)), shell, leave, ..self.context(env)? },
            call.signal,
        ))
    }

    /// Runs a command for one of the model's tools. `action` and `unit_id` are as the model gave them.
    fn reply_to<'env, T: Worded>(
        &self,
        env: &'env Env,
        call: ToolCall<'env>,
        (tool, action, unit_id): (String, String, Option<String>),
        command: impl FnOnce(&Workflow<State>, &Context) -> failure::Result<T> + Send + 'static,
    ) -> Result<Object<'env>> {
        let workflow = self.workflow.clone();
        let (context, signal) = self.tool_context(env, call)?;
        task::spawn(env, Some(signal), move |cancel| {
            let context = Context { cancel, ..context };
            let result = command(&workflow, &context);
            let reply = reply::reply(&context.masker(), result, Audience::Agent);
            let shown_action = if Role::of_tool(&tool).is_some() { &action } else { "" };
            ToolReply {
                blocks: reply::blocks(&tool, shown_action, &reply),
                details: call_result(&action, unit_id, reply),
            }
        })
    }
}

#[napi]
impl Session {
    /// `turn` counts the calling model's answers.
    #[napi(catch_unwind, ts_return_type = "Promise<ToolReply>")]
    pub fn call_tool<'env>(
        &self,
        env: &'env Env,
        tool: String,
        parameters: ToolParameters,
        call: ToolCall<'env>,
        actor: Actor,
        turn: u32,
    ) -> Result<Object<'env>> {
        let role = Role::of_tool(&tool).ok_or_else(|| convert::invalid(format!("{tool} is no role's tool.")))?;
        let actor = actor::Actor { turn: Some(turn), ..actor.try_into()? };
        let ToolParameters { action, unit_id, input, input_file, commit_hash } = parameters;
        let arguments = Arguments { action: action.unwrap_or_default(), unit_id, input, input_file, commit_hash };
        self.reply_to(
            env,
            call,
            (tool, arguments.action.clone(), arguments.unit_id.clone()),
            move |workflow, context| roles::run(workflow, context, &actor, role, &arguments),
        )
    }

    #[napi(catch_unwind, ts_return_type = "Promise<ToolReply>")]
    pub fn request_review<'env>(
        &self,
        env: &'env Env,
        unit_id: Option<String>,
        call: ToolCall<'env>,
        driver: PiDriver,
    ) -> Result<Object<'env>> {
        let ours = self.program.clone();
        self.reply_to(
            env,
            call,
            (REQUEST_REVIEW.into(), "request-review".into(), unit_id.clone()),
            move |workflow, context| {
                let workspace = &workflow.open(context)?;
                submit::request_review(workspace, &unit_id, &*driver.or_chosen(workspace, &ours)?)
            },
        )
    }

    /// `prompts` are the user's, oldest first.
    #[napi(catch_unwind, ts_return_type = "Promise<ToolReply>")]
    pub fn submit<'env>(
        &self,
        env: &'env Env,
        submission: Submission,
        call: ToolCall<'env>,
        driver: PiDriver,
        prompts: Vec<Prompt>,
        actor: Actor,
    ) -> Result<Object<'env>> {
        let (actor, arguments): (actor::Actor, SubmitArguments) = (actor.try_into()?, submission.try_into()?);
        let (watched, ours) = (self.watched.clone(), self.program.clone());
        self.reply_to(
            env,
            call,
            (SUBMIT.into(), "submit".into(), arguments.unit_id.clone()),
            move |workflow, context| {
                let workspace = &workflow.open(context)?;
                let session = watched.work(workspace, &arguments.pathspecs())?;
                let prompts = session.prompts(prompts.into_iter().map(|it| (watch::time(it.time), it.text)).collect());
                submit::submit(
                    workspace,
                    Caller::Agent(&actor),
                    &arguments,
                    &session,
                    Some(Reviewer::new(&*driver.or_chosen(workspace, &ours)?, &prompts)),
                )
            },
        )
    }

    #[napi(catch_unwind, ts_return_type = "Promise<string | null>")]
    pub fn shell_prefix<'env>(&self, env: &'env Env) -> Result<Object<'env>> {
        let (workflow, context) = (self.workflow.clone(), self.context(env)?);
        task::spawn_fallible(env, None, move |_| {
            roles::shell_prefix(&workflow, &context).map_err(|failure| super::rejection(&failure.to_string()))
        })
    }
}
