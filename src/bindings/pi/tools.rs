//! A session's tools: the seven of our own, and the guard on its shell.

use napi::bindgen_prelude::*;
use napi_derive::napi;
use serde_json::{Value, json};

use super::leave::LeaveFacts;
use super::reviewer::PiDriver;
use super::{Session, or_reject};
use crate::actor::{self, Caller};
use crate::app::{reply, tools};
use crate::bindings::convert;
use crate::bindings::results::{CallResult, call_result};
use crate::bindings::task::{self, Listener};
use crate::bindings::workflow::{Actor, Submission};
use crate::change::review::{Assignment, request_review};
use crate::change::submit::{self, Progress};
use crate::change::workspace::Workspace;
use crate::failure::{self, Audience};
use crate::process::{Context, Shell};
use crate::waves::answer::Answer;
use crate::waves::call::Arguments;
use crate::waves::roles::{REQUEST_REVIEW, Role, SUBMIT};
use crate::waves::rules::whitelist;

/// @internal
#[napi(catch_unwind, ts_return_type = "Array<{ name: string; description: string; parameters: object }>")]
pub fn tool_specs() -> Value {
    json!(tools::all())
}

/// Throws the whitelist's refusal, which says more than the schema's would.
/// @internal
#[napi(catch_unwind)]
pub fn check_action(tool: String, action: String) -> Result<()> {
    or_reject(Role::of_tool(&tool).map_or(Ok(()), |role| whitelist::allow(role, &action).map(drop)), Audience::Agent)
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

/// Who asks for a review, and so how the reply is worded.
#[derive(Clone, Copy)]
pub(super) enum Asker {
    RequestReviewTool,
    SubmitTool,
    Person,
}

impl Asker {
    pub(super) fn reply(
        self,
        context: &Context,
        unit_id: Option<String>,
        result: failure::Result<Answer>,
    ) -> ToolReply {
        let (tool, action) = match self {
            Self::RequestReviewTool => (REQUEST_REVIEW, "request-review"),
            Self::SubmitTool | Self::Person => (SUBMIT, "submit"),
        };
        let reply = match self {
            Self::Person => reply::reply(&context.masker(), result, Audience::Submitter),
            _ => reply::reply(&context.masker(), result, Audience::Agent),
        };
        ToolReply { blocks: reply::blocks(tool, "", &reply), details: call_result(action, unit_id, reply) }
    }
}

/// A call that may need a reviewer is either answered, or waits for one.
enum Prepared {
    Answered(Answer),
    Assigned(Assignment),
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

    fn prepare_review<'env>(
        &self,
        env: &'env Env,
        asker: Asker,
        unit_id: Option<String>,
        call: ToolCall<'env>,
        driver: PiDriver,
        prepare: impl FnOnce(&Workspace) -> failure::Result<Prepared> + Send + 'static,
    ) -> Result<Object<'env>> {
        let workflow = self.workflow.clone();
        let (context, signal) = self.tool_context(env, call)?;
        task::spawn(env, Some(signal), move |cancel| {
            let context = Context { cancel, ..context };
            let result = workflow.open(&context).and_then(|workspace| match prepare(&workspace)? {
                Prepared::Answered(answer) => Ok(answer),
                Prepared::Assigned(assignment) => assignment.run(&workspace, &driver),
            });
            asker.reply(&context, unit_id, result)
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
        let workflow = self.workflow.clone();
        let (context, signal) = self.tool_context(env, call)?;
        task::spawn(env, Some(signal), move |cancel| {
            let context = Context { cancel, ..context };
            let result = crate::app::roles::run(&workflow, &context, &actor, role, &arguments);
            let result = reply::reply(&context.masker(), result, Audience::Agent);
            let blocks = reply::blocks(&tool, &arguments.action, &result);
            ToolReply { blocks, details: call_result(&arguments.action, arguments.unit_id, result) }
        })
    }

    #[napi(catch_unwind, ts_return_type = "Promise<ToolReply>")]
    pub fn request_review<'env>(
        &self,
        env: &'env Env,
        unit_id: Option<String>,
        call: ToolCall<'env>,
        #[napi(ts_arg_type = "(line: ReviewLine) => void")] driver: PiDriver,
    ) -> Result<Object<'env>> {
        self.prepare_review(env, Asker::RequestReviewTool, unit_id.clone(), call, driver, move |workspace| {
            request_review(workspace, unit_id).map(Prepared::Assigned)
        })
    }

    /// `prompts` are the user's latest, oldest first. With no actor it is a person who submits.
    #[napi(catch_unwind, ts_return_type = "Promise<ToolReply>")]
    pub fn submit<'env>(
        &self,
        env: &'env Env,
        submission: Submission,
        call: ToolCall<'env>,
        #[napi(ts_arg_type = "(line: ReviewLine) => void")] driver: PiDriver,
        prompts: Vec<String>,
        actor: Option<Actor>,
    ) -> Result<Object<'env>> {
        let actor = actor.map(actor::Actor::try_from).transpose()?;
        let arguments = submit::Arguments::from(submission);
        let asker = if actor.is_some() { Asker::SubmitTool } else { Asker::Person };
        self.prepare_review(env, asker, arguments.unit_id.clone(), call, driver, move |workspace| {
            let caller = actor.as_ref().map_or(Caller::Person, Caller::Agent);
            match submit::submit(workspace, caller, &arguments)? {
                Progress::Done(answer) => Ok(Prepared::Answered(answer)),
                Progress::NeedsReview { answer, unit_id, locks } => {
                    submit::assign_review(workspace, &unit_id, answer, locks, &prompts).map(Prepared::Assigned)
                }
            }
        })
    }

    #[napi(catch_unwind, ts_return_type = "Promise<string | null>")]
    pub fn shell_prefix<'env>(&self, env: &'env Env) -> Result<Object<'env>> {
        let (workflow, context) = (self.workflow.clone(), self.context(env)?);
        task::spawn_fallible(env, None, move |_| {
            or_reject(crate::app::roles::shell_prefix(&workflow, &context), Audience::Agent)
        })
    }
}
