//! What our own Pi extension needs beyond the public API. None of it is exported from the package.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use napi::bindgen_prelude::*;
use napi_derive::napi;
use serde_json::{Value, json};

use super::calls::{Actor, decision};
use super::results::{CallResult, call_result};
use super::task::{self, Listener};
use super::{bootstrap::inject, convert};
use crate::bootstrap::{Hook, Lifecycle, Skill, is_delegated};
use crate::call::{Arguments, Context};
use crate::failure;
use crate::ledger::State;
use crate::process::Cancel;
use crate::report::{board, doctor, reply};
use crate::roles::{self, Role};
use crate::settings::{BootstrapMode, Settings, Sources};
use crate::workflow::{Launch, Workflow};

/// @internal
#[napi(catch_unwind, ts_return_type = "Array<{ name: string; description: string; parameters: object }>")]
pub fn tool_specs() -> Value {
    json!(roles::tools())
}

/// @internal
#[napi(catch_unwind)]
pub fn printable(text: String) -> String {
    crate::text::printable(&text)
}

/// @internal
#[napi(object, object_to_js = false)]
pub struct SessionOptions {
    pub cwd: String,
    pub agent_dir: String,
    pub is_project_trusted: bool,
    pub bootstrap_flag: Option<String>,
    pub system_prompt: String,
    pub skill_file: String,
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

/// @internal
#[napi(object, object_from_js = false)]
pub struct UnitChoice {
    pub id: String,
    pub status: String,
    pub is_open: bool,
}

/// @internal
#[napi(object, object_to_js = false)]
pub struct HostFacts {
    pub pi_version: String,
    pub tools: Vec<String>,
    pub skill_listing: String,
}

/// One Pi session's settings, bootstrap and view of the ledger.
/// @internal
#[napi]
pub struct Session {
    cwd: PathBuf,
    settings: Settings,
    problems: Vec<String>,
    skill: Option<Skill>,
    lifecycle: Lifecycle,
    workflow: Arc<Workflow>,
}

/// Rejects the promise with the failure's message.
fn or_reject<T>(result: failure::Result<T>) -> Result<T> {
    result.map_err(|failure| Error::from_reason(crate::text::printable(&failure.message)))
}

impl Session {
    fn context(&self, env: &Env) -> Result<Context> {
        let (cwd, settings) = (self.cwd.clone(), self.settings.clone());
        Ok(Context { cwd, env: convert::environment(env, None)?, settings, cancel: Cancel::default(), progress: None })
    }

    fn ask<'env, T: ToNapiValue + Send + 'static>(
        &self,
        env: &'env Env,
        question: impl FnOnce(&Workflow, &Context) -> failure::Result<T> + Send + 'static,
    ) -> Result<Object<'env>> {
        let (workflow, context) = (self.workflow.clone(), self.context(env)?);
        task::spawn_fallible(env, None, move |_| or_reject(question(&workflow, &context)))
    }

    fn view<'env, T: ToNapiValue + Send + 'static>(
        &self,
        env: &'env Env,
        view: impl FnOnce(&State, u32) -> T + Send + 'static,
    ) -> Result<Object<'env>> {
        self.ask(env, |workflow, context| {
            workflow.locate(context)?.1.read(&context.cancel, |state| view(state, context.settings.max_review_rounds))
        })
    }

    fn tool<'env>(
        &self,
        env: &'env Env,
        tool: &'static str,
        call: ToolCall<'env>,
        work: impl FnOnce(&Workflow, &Context, &Arguments) -> failure::Result<crate::call::Outcome> + Send + 'static,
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
    #[napi(constructor, catch_unwind)]
    pub fn new(env: &Env, options: SessionOptions) -> Result<Self> {
        let (cwd, env) = (PathBuf::from(options.cwd), convert::environment(env, None)?);
        let (settings, mut problems) = Settings::load(&Sources {
            agent_dir: Path::new(&options.agent_dir),
            project: options.is_project_trusted.then_some(&cwd),
            env: &env,
            flag: options.bootstrap_flag.as_deref(),
        });
        let skill = Skill::read(Path::new(&options.skill_file)).map_err(|error| problems.push(error.to_string())).ok();
        let lifecycle = Lifecycle::new(settings.bootstrap, is_delegated(&options.system_prompt, &env));
        Ok(Self { cwd, settings, problems, skill, lifecycle, workflow: Arc::default() })
    }

    /// What is wrong with the settings or the bootstrap skill.
    #[napi(getter, catch_unwind)]
    pub fn problems(&self) -> Vec<String> {
        self.problems.iter().map(|problem| crate::text::printable(problem)).collect()
    }

    #[napi(getter, catch_unwind)]
    pub fn is_delegated(&self) -> bool {
        self.lifecycle.delegated
    }

    #[napi(catch_unwind)]
    pub fn arm(&mut self, armed: bool) {
        self.lifecycle.armed = armed;
    }

    #[napi(catch_unwind)]
    pub fn switch_bootstrap(&mut self, on: bool) {
        self.lifecycle.switch = Some(on);
        self.lifecycle.armed |= on;
    }

    /// The messages with the bootstrap, or null to leave them alone.
    #[napi(
        catch_unwind,
        ts_generic_types = "Message",
        ts_args_type = "withSystem: boolean, messages: Array<Message>, tools: Array<string>",
        ts_return_type = "Array<Message | BootstrapMessage> | null"
    )]
    pub fn inject<'env>(
        &self,
        with_system: bool,
        messages: Object<'env>,
        tools: Vec<String>,
    ) -> Result<Option<Object<'env>>> {
        let hook = if with_system { Hook::ContextWithSystem } else { Hook::Context };
        match self.skill.as_ref().filter(|_| self.lifecycle.injects_in(hook)) {
            Some(skill) => inject(messages, skill.bootstrap(&tools)),
            None => Ok(None),
        }
    }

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

    #[napi(catch_unwind, ts_return_type = "Promise<string | null>")]
    pub fn footer<'env>(&self, env: &'env Env) -> Result<Object<'env>> {
        self.view(env, board::footer)
    }

    #[napi(catch_unwind, ts_return_type = "Promise<Array<UnitChoice>>")]
    pub fn units<'env>(&self, env: &'env Env) -> Result<Object<'env>> {
        self.view(env, |state, _| {
            let choices = state.units().rev().map(|unit| UnitChoice {
                id: crate::text::printable(&unit.id),
                status: unit.status().to_string(),
                is_open: unit.is_open(),
            });
            choices.collect::<Vec<_>>()
        })
    }

    /// The unit tree, or one unit's log.
    #[napi(catch_unwind, ts_return_type = "Promise<string>")]
    pub fn board<'env>(&self, env: &'env Env, unit_id: Option<String>) -> Result<Object<'env>> {
        self.ask(env, move |workflow, context| board::show(context, &workflow.locate(context)?.1, unit_id.as_deref()))
    }

    #[napi(catch_unwind, ts_return_type = "Promise<string>")]
    pub fn doctor<'env>(&self, env: &'env Env, facts: HostFacts) -> Result<Object<'env>> {
        let HostFacts { pi_version, tools, skill_listing } = facts;
        let bootstrap_mode = self.lifecycle.mode();
        let bootstrap = self.skill.as_ref().filter(|_| bootstrap_mode != BootstrapMode::Off);
        let host = doctor::Host {
            pi_version,
            bootstrap_mode,
            bootstrap_bytes: bootstrap.map_or(0, |skill| skill.bootstrap(&tools).len()),
            skill_bytes: skill_listing.len(),
            problems: self.problems.clone(),
            tools,
        };
        self.ask(env, |workflow, context| {
            workflow.locate(context).map(|(repo, ledger)| doctor::report(context, &repo, &ledger, host))
        })
    }

    /// The question that a person confirms before `decide`.
    #[napi(catch_unwind, ts_return_type = "Promise<string>")]
    pub fn propose<'env>(&self, env: &'env Env, name: String, unit_id: String) -> Result<Object<'env>> {
        let decision = decision(&name)?;
        self.ask(env, move |workflow, context| workflow.propose(context, decision, &unit_id))
    }

    /// Records the decision and gives the unit tree as it then stands.
    #[napi(catch_unwind, ts_return_type = "Promise<string>")]
    pub fn decide<'env>(&self, env: &'env Env, name: String, unit_id: String, comment: String) -> Result<Object<'env>> {
        let decision = decision(&name)?;
        self.ask(env, move |workflow, context| {
            workflow.decide(context, decision, &unit_id, &comment)?;
            board::show(context, &workflow.locate(context)?.1, None)
        })
    }
}
