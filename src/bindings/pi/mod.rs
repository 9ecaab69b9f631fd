//! What our own Pi extension needs beyond the public API. None of it is exported from the package.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use napi::bindgen_prelude::*;
use napi_derive::napi;

use super::{bootstrap::inject, convert, task};
use crate::bootstrap::{Hook, Lifecycle, Skill, is_delegated};
use crate::context::Context;
use crate::failure;
use crate::process::Cancel;
use crate::settings::{Settings, Sources};
use crate::workflow::Workflow;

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

/// Throws, or rejects the promise, with the failure's message.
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
}

// napi must have seen `Session` before it meets more of its methods.
pub mod tools;
pub mod views;
