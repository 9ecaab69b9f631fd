//! Pi as the driver of a review: the extension runs the model's session, and reports through a `ReviewLine`.

use napi::bindgen_prelude::*;
use napi::threadsafe_function::{ThreadsafeFunction, ThreadsafeFunctionCallMode};
use napi_derive::napi;
use serde_json::{Value, json};

use crate::bindings::{convert, task};
use crate::change::workspace::Workspace;
use crate::failure;
use crate::ids::SessionId;
use crate::policy::settings::Settings;
use crate::policy::settings::reviewer::{HostName, ReviewerChoice};
use crate::process::Program;
use crate::review::hosts;
use crate::review::session::{Driver, Farewell, Line, Opening, ToolAnswer};
use crate::waves::state::State;

/// @internal
#[napi(object, object_from_js = false)]
pub struct ReviewOpening {
    /// The system prompt. Pi adds only the model's name and the directory.
    pub brief: String,
    /// The first user message.
    pub prompt: String,
    pub cwd: String,
    /// Where the window is known.
    pub compaction: Option<Compaction>,
    /// All that the reviewer has. None of Pi's own tools is active.
    #[napi(ts_type = "Array<{ name: string; description: string; parameters: object; strict: boolean }>")]
    pub tools: Value,
}

/// Pi's settings of these names.
/// @internal
#[napi(object, object_from_js = false)]
pub struct Compaction {
    pub reserve_tokens: f64,
    pub keep_recent_tokens: f64,
}

/// @internal
#[napi(object, object_from_js = false)]
pub struct ReviewToolAnswer {
    pub text: String,
    pub is_error: bool,
}

/// A review that waits for its model. `Line`, in the crate, says what each method means.
/// @internal
#[napi]
pub struct ReviewLine {
    opening: Opening,
    line: Line,
}

#[napi]
impl ReviewLine {
    #[napi(getter, catch_unwind)]
    pub fn opening(&self) -> ReviewOpening {
        let Opening { brief, prompt, cwd, window, tools, .. } = &self.opening;
        ReviewOpening {
            brief: brief.clone(),
            prompt: prompt.clone(),
            cwd: cwd.to_string_lossy().into_owned(),
            compaction: window.map(|window| Compaction {
                reserve_tokens: window.reserve_tokens() as f64,
                keep_recent_tokens: window.kept_tokens() as f64,
            }),
            tools: json!(tools),
        }
    }

    #[napi(catch_unwind)]
    pub fn begin(&self, session_id: String) {
        self.line.begin(SessionId::new(session_id));
    }

    #[napi(catch_unwind)]
    pub fn may_request(&self) -> bool {
        self.line.may_request()
    }

    /// As JSON text, in which a price that is no number has become null.
    #[napi(catch_unwind)]
    pub fn note_usage(&self, usage: String) -> Result<()> {
        self.line.note_usage(&serde_json::from_str(&usage)?);
        Ok(())
    }

    #[napi(catch_unwind)]
    pub fn note_trouble(&self, cause: Option<String>) {
        self.line.note_trouble(cause);
    }

    #[napi(catch_unwind, ts_args_type = "model: string, end: 'calls' | 'done' | 'cut'")]
    pub fn note_turn(&self, model: String, end: String) -> Result<()> {
        self.line.note_turn(model, convert::word("end", &end, "calls, done or cut")?);
        Ok(())
    }

    #[napi(catch_unwind)]
    pub fn note_refusal(&self, words: String) {
        self.line.note_refusal(words);
    }

    #[napi(catch_unwind)]
    pub fn remind(&self, said: String) -> Option<&'static str> {
        self.line.remind(said)
    }

    #[napi(catch_unwind, ts_args_type = "tool: string, args: object", ts_return_type = "Promise<ReviewToolAnswer>")]
    pub fn call<'env>(&self, env: &'env Env, tool: String, args: Value) -> Result<Object<'env>> {
        let line = self.line.clone();
        task::spawn(env, None, move |_| {
            let ToolAnswer { text, is_error } = line.call(&tool, args);
            ReviewToolAnswer { text, is_error }
        })
    }

    #[napi(getter, catch_unwind)]
    pub fn is_over(&self) -> bool {
        self.line.is_over()
    }

    #[napi(catch_unwind, ts_return_type = "Promise<void>")]
    pub fn over<'env>(&self, env: &'env Env) -> Result<Object<'env>> {
        let line = self.line.clone();
        task::spawn(env, None, move |_| line.wait_until_over())
    }

    #[napi(catch_unwind)]
    pub fn hang_up(&self, transcript: String, keys: Vec<String>) {
        self.line.hang_up(Farewell { transcript, keys });
    }
}

/// @internal
#[napi(object, object_to_js = false)]
pub struct PiDriver {
    /// Of the reviewer's model. Pi gives 0 or nothing where it does not know.
    pub context_window: Option<f64>,
    #[napi(ts_type = "(line: ReviewLine) => void")]
    pub start: ThreadsafeFunction<ReviewLine, Unknown<'static>, ReviewLine, Status, false, true>,
}

impl Driver for PiDriver {
    fn window_tokens(&self) -> Option<u64> {
        self.context_window.map(|tokens| tokens as u64).filter(|tokens| *tokens > 0)
    }

    fn start(&self, opening: Opening, line: Line) {
        let own = line.clone();
        self.start.call_with_return_value(
            ReviewLine { opening, line },
            ThreadsafeFunctionCallMode::NonBlocking,
            move |started, _| {
                if let Err(error) = started {
                    own.note_trouble(Some(error.reason.clone()));
                    own.hang_up(Farewell::default());
                }
                Ok(())
            },
        );
    }
}

impl PiDriver {
    /// Pi's own session, unless the settings want another program to review.
    pub(super) fn or_chosen(self, workspace: &Workspace<State>, ours: &Program) -> failure::Result<Box<dyn Driver>> {
        if is_pis_own(workspace.settings) {
            return Ok(Box::new(self));
        }
        Ok(hosts::find(&workspace.git(), workspace.settings, ours)?.driver)
    }
}

pub(super) fn is_pis_own(settings: &Settings) -> bool {
    matches!(settings.reviewer, None | Some(ReviewerChoice::Host(HostName::Pi)))
}
