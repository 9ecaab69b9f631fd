//! What our own Pi extension needs beyond the public API. None of it is exported from the package.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use napi::bindgen_prelude::*;
use napi_derive::napi;

use super::bootstrap::{inject, inject_shared};
use super::convert;
use crate::app::doctor::words as doctor_words;
use crate::bootstrap::{Hook, Lifecycle, Skill, is_delegated};
use crate::change::workspace::Workflow;
use crate::ids::SessionId;
use crate::policy::settings::layers::{self, Sources};
use crate::policy::words as policy_words;
use crate::process::leave::Allowed;
use crate::process::{Context, Learned, Program};
use crate::text;
use crate::waves::state::State;

/// @internal
#[napi(catch_unwind)]
pub fn printable(text: String) -> String {
    text::printable(&text)
}

/// The folders whose settings file would apply to a session in `cwd`.
/// @internal
#[napi(catch_unwind)]
pub fn project_settings_dirs(cwd: String) -> Vec<String> {
    layers::project_dirs(Path::new(&cwd)).iter().map(|dir| dir.to_string_lossy().into_owned()).collect()
}

/// @internal
#[napi(object, object_to_js = false)]
pub struct SessionOptions {
    pub pi_version: String,
    pub cwd: String,
    pub agent_dir: String,
    /// Those of `projectSettingsDirs` that the user trusts.
    pub trusted_dirs: Vec<String>,
    pub bootstrap_flag: Option<String>,
    pub system_prompt: String,
    pub skill_file: String,
    /// How to start the `countersign` command.
    pub node: String,
    pub cli: String,
    pub session_id: String,
    /// The last that `newMemory` gave, for a session that is resumed or forked.
    pub memory: Option<String>,
}

/// One Pi session's settings, bootstrap and view of the ledger.
/// @internal
#[napi]
pub struct Session {
    cwd: PathBuf,
    problems: Vec<String>,
    trusted_dirs: Vec<PathBuf>,
    skill: Option<Skill>,
    lifecycle: Lifecycle,
    workflow: Arc<Workflow<State>>,
    watched: Arc<watch::Watched>,
    learned: Learned,
    allowed: Allowed,
    program: Program,
}

/// Throws, or rejects the promise, with these words.
fn rejection(words: &str) -> Error {
    Error::from_reason(text::printable(words))
}

impl Session {
    fn context(&self, env: &Env) -> Result<Context> {
        let context =
            Context::new(self.cwd.clone(), convert::environment(env, None)?, self.workflow.settings.timeout());
        Ok(Context { learned: self.learned.clone(), ..context })
    }
}

#[napi]
impl Session {
    #[napi(constructor, catch_unwind)]
    pub fn new(env: &Env, options: SessionOptions) -> Result<Self> {
        let (cwd, env) = (PathBuf::from(options.cwd), convert::environment(env, None)?);
        let trusted_dirs: Vec<PathBuf> = options.trusted_dirs.into_iter().map(PathBuf::from).collect();
        let (settings, problems) = layers::load(&Sources {
            agent_dir: Path::new(&options.agent_dir),
            project: &trusted_dirs,
            env: &env,
            flag: options.bootstrap_flag.as_deref(),
        });
        let mut problems: Vec<String> = problems.iter().map(policy_words::settings_problem).collect();
        problems.extend(doctor_words::too_old(&options.pi_version));
        let skill = Skill::read(Path::new(&options.skill_file)).map_err(|error| problems.push(error.to_string())).ok();
        let lifecycle = Lifecycle::new(settings.bootstrap, is_delegated(&options.system_prompt, &env));
        Ok(Self {
            cwd,
            problems,
            trusted_dirs,
            watched: watch::Watched::new(SessionId::new(options.session_id), options.memory.as_deref()).into(),
            learned: Learned::default(),
            allowed: Allowed::default(),
            program: Program { node: options.node, cli: options.cli },
            skill,
            lifecycle,
            workflow: Arc::new(Workflow::new(settings)),
        })
    }

    /// As Pi's `--model` takes it. Without it, the reviewer has the caller's model and thinking level.
    #[napi(getter, catch_unwind)]
    pub fn reviewer_model(&self) -> Option<String> {
        self.workflow.settings.reviewer_model.clone()
    }

    /// What is wrong with Pi's version, the settings or the bootstrap skill.
    #[napi(getter, catch_unwind)]
    pub fn problems(&self) -> Vec<String> {
        self.problems.iter().map(|problem| text::printable(problem)).collect()
    }

    #[napi(getter, catch_unwind)]
    pub fn is_delegated(&self) -> bool {
        self.lifecycle.delegated
    }

    #[napi(catch_unwind)]
    pub fn arm(&mut self) {
        self.lifecycle.arm();
    }

    #[napi(catch_unwind)]
    pub fn settle(&mut self) {
        self.lifecycle.settle();
    }

    #[napi(catch_unwind)]
    pub fn switch_bootstrap(&mut self, on: bool) {
        self.lifecycle.switch(on);
    }

    /// The messages with the bootstrap, or null to leave them alone.
    #[napi(
        catch_unwind,
        ts_generic_types = "Message",
        ts_args_type = "withSystem: boolean, messages: Array<Message>, tools: Array<string>",
        ts_return_type = "Array<Message | BootstrapMessage> | null"
    )]
    pub fn inject<'env>(
        &mut self,
        env: &Env,
        with_system: bool,
        messages: Object<'env>,
        tools: Vec<String>,
    ) -> Result<Option<Object<'env>>> {
        let hook = if with_system { Hook::ContextWithSystem } else { Hook::Context };
        let Some(skill) = self.skill.as_ref().filter(|_| self.lifecycle.injects_in(hook)) else { return Ok(None) };
        let text = skill.bootstrap(self.lifecycle.send(tools));
        match hook {
            Hook::ContextWithSystem => inject_shared(env, messages, text),
            Hook::Context => inject(messages, text),
        }
    }
}

// napi must have seen `Session` before it meets more of its methods.
pub mod leave;
pub mod reviewer;
pub mod tools;
pub mod views;
pub mod watch;
