//! A session's tools: the six of our own, and the guard on its shell.

use napi::bindgen_prelude::*;
use napi_derive::napi;
use serde_json::{Value, json};

use super::{Session, or_reject};
use crate::bindings::convert;
use crate::bindings::results::{CallResult, call_result};
use crate::bindings::task::{self, Listener};
use crate::bindings::workflow::Actor;
use crate::call::{Arguments, Outcome};
use crate::context::Context;
use crate::failure;
use crate::report::reply;
use crate::roles::{self, Role};
use crate::workflow::{Launch, Workflow};

/// @internal
#[napi(catch_unwind, ts_return_type = "Array<{ name: string; description: string; parameters: object }>")]
pub fn tool_specs() -> Value {
    json!(roles::tools())
}

/// Throws the whitelist's refusal, which says more than the schema's would.
/// @internal
#[napi(catch_unwind)]
pub fn check_action(tool: String, action: String) -> Result<()> {
    or_reject(Role::of_tool(&tool).map_or(Ok(()), |role| role.allow(&action).map(drop)))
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
pub struct PiLaunch {
    pub program: String,
    pub script: Option<String>,
    pub extension: String,
    pub argv: Vec<String>,
    pub model: Option<String>,
    pub thinking: Option<String>,
}

/// @internal
#[napi(object, object_to_js = false)]
pub struct ToolCall<'env> {
    pub parameters: ToolParameters,
    #[napi(ts_type = "AbortSignal")]
    pub signal: Object<'env>,
    #[napi(ts_type = "(text: string) => void")]
    pub on_progress: Listener,
}

/// @internal
#[napi(object, object_from_js = false)]
pub struct ToolReply {
    pub blocks: Vec<String>,
    pub details: CallResult,
}

impl Session {
    fn tool<'env>(
        &self,
        env: &'env Env,
        tool: &'static str,
        call: ToolCall<'env>,
        work: impl FnOnce(&Workflow, &Context, &Arguments) -> failure::Result<Outcome> + Send + 'static,
    ) -> Result<Object<'env>> {
        let ToolParameters { action, unit_id, input, input_file, commit_hash } = call.parameters;
        let arguments = Arguments { action: action.unwrap_or_default(), unit_id, input, input_file, commit_hash };
        let (workflow, progress) = (self.workflow.clone(), task::progress(Some(call.on_progress)));
        let context = Context { progress, ..self.context(env)? };
        task::spawn(env, Some(call.signal), move |cancel| {
            let result = work(&workflow, &Context { cancel, ..context }, &arguments);
            let blocks = reply::blocks(tool, &arguments.action, &result);
            let action = if tool == roles::REQUEST_REVIEW { "request-review" } else { &arguments.action };
            ToolReply { blocks, details: call_result(action, arguments.unit_id.clone(), result) }
        })
    }
}

#[napi]
impl Session {
    #[napi(catch_unwind, ts_return_type = "Promise<ToolReply>")]
    pub fn call_tool<'env>(
        &self,
        env: &'env Env,
        tool: String,
        call: ToolCall<'env>,
        actor: Actor,
    ) -> Result<Object<'env>> {
        let role = Role::of_tool(&tool).ok_or_else(|| convert::invalid(format!("{tool} is no role's tool.")))?;
        let actor = actor.try_into()?;
        self.tool(env, role.row().tool, call, move |workflow, context, arguments| {
            workflow.run(context, &actor, role, arguments)
        })
    }

    #[napi(catch_unwind, ts_return_type = "Promise<ToolReply>")]
    pub fn request_review<'env>(&self, env: &'env Env, call: ToolCall<'env>, pi: PiLaunch) -> Result<Object<'env>> {
        let PiLaunch { program, script, extension, argv, model, thinking } = pi;
        let started_in = std::env::current_dir().unwrap_or_default();
        let launch = Launch { program: program.into(), script, extension, argv, started_in, model, thinking };
        self.tool(env, roles::REQUEST_REVIEW, call, move |workflow, context, arguments| {
            workflow.request_review(context, arguments.unit_id.clone(), &launch)
        })
    }

    #[napi(catch_unwind, ts_return_type = "Promise<string | null>")]
    pub fn shell_prefix<'env>(&self, env: &'env Env) -> Result<Object<'env>> {
        self.ask(env, |workflow, context| workflow.shell_prefix(context))
    }
}
