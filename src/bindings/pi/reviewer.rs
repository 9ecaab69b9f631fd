//! A reviewer that Pi runs as a session of its own. The addon gives it its words and its tools.

use std::sync::{Arc, Mutex, PoisonError};

use napi::bindgen_prelude::*;
use napi_derive::napi;
use serde_json::{Value, json};

use super::tools::Asker;
use crate::actor::Actor;
use crate::app::{reply, tools};
use crate::bindings::{convert, task};
use crate::change::review::{Assignment, Report};
use crate::change::workspace::Workflow;
use crate::failure::{self, Audience, Warning};
use crate::ids::SessionId;
use crate::process::Context;
use crate::review::verdict::Spent;
use crate::waves::answer::Answer;
use crate::waves::call::Arguments;
use crate::waves::roles::Role;

/// @internal
#[napi(object, object_from_js = false)]
pub struct ReviewerSetup {
    /// The system prompt. Pi adds only the model's name and the directory.
    pub brief: String,
    /// The first user message.
    pub prompt: String,
    pub cwd: String,
    /// As Pi's `--model` takes it. Without it, the caller's model and thinking level.
    pub model: Option<String>,
    pub timeout_seconds: f64,
    /// No further request is made once this many tokens are spent.
    pub max_tokens: Option<f64>,
    /// All that the reviewer has. None of Pi's own tools is active.
    #[napi(ts_type = "Array<{ name: string; description: string; parameters: object }>")]
    pub tools: Value,
}

/// @internal
#[napi(object, object_to_js = false)]
pub struct ReviewerTurn {
    pub session_id: String,
    /// The model that wrote the call, as provider/id.
    pub model: Option<String>,
    /// Counts the model's answers from 1. The calls of one answer share it, and a failed request has none.
    pub turn: u32,
}

/// @internal
#[napi(object, object_from_js = false)]
pub struct ReviewerToolAnswer {
    pub text: String,
    pub is_error: bool,
    /// Ends the review: no later call runs, and no further request is made.
    pub is_verdict: bool,
}

/// @internal
#[napi(object, object_to_js = false)]
pub struct ReviewerAttempt {
    pub session_id: String,
    pub model: Option<String>,
    #[napi(ts_type = "object")]
    pub usage: Value,
    pub duration_ms: f64,
    pub ending: String,
    pub cause: Option<String>,
    pub transcript: String,
}

struct Shared {
    workflow: Arc<Workflow>,
    context: Context,
    /// Taken when the review finishes, which frees its locks without waiting for JavaScript's garbage collector.
    assignment: Mutex<Option<Arc<Assignment>>>,
    at_verdict: Mutex<Vec<Warning>>,
}

/// @internal
#[napi]
pub struct StartedReview {
    shared: Arc<Shared>,
    asker: Asker,
    root: String,
}

impl StartedReview {
    pub(super) fn new(
        workflow: Arc<Workflow>,
        context: Context,
        asker: Asker,
        root: String,
        assignment: Assignment,
    ) -> Self {
        // What stopped the call that asked for it must not stop the record of what the review cost.
        let context = Context { cancel: Default::default(), progress: None, leave: Default::default(), ..context };
        let assignment = Mutex::new(Some(Arc::new(assignment)));
        Self { shared: Arc::new(Shared { workflow, context, assignment, at_verdict: Mutex::default() }), asker, root }
    }

    fn assignment(&self) -> Result<Arc<Assignment>> {
        let assignment = self.shared.assignment.lock().unwrap_or_else(PoisonError::into_inner).clone();
        assignment.ok_or_else(|| convert::invalid("The review has finished."))
    }
}

#[napi]
impl StartedReview {
    #[napi(getter, catch_unwind)]
    pub fn setup(&self) -> Result<ReviewerSetup> {
        let assignment = self.assignment()?;
        let settings = &self.shared.workflow.settings;
        let tools: Vec<_> =
            crate::review::tree_tools::specs::specs().into_iter().chain([tools::for_started_reviewer()]).collect();
        Ok(ReviewerSetup {
            brief: crate::review::dossier::words::brief(),
            prompt: assignment.first_page.text.clone(),
            cwd: self.root.clone(),
            model: settings.reviewer_model.clone(),
            timeout_seconds: settings.review_timeout_seconds,
            max_tokens: assignment.max_tokens.map(|tokens| tokens as f64),
            tools: json!(tools),
        })
    }

    #[napi(
        catch_unwind,
        ts_args_type = "tool: string, args: object, reviewer: ReviewerTurn, signal: AbortSignal",
        ts_return_type = "Promise<ReviewerToolAnswer>"
    )]
    pub fn call_tool<'env>(
        &self,
        env: &'env Env,
        tool: String,
        args: Value,
        reviewer: ReviewerTurn,
        signal: Object,
    ) -> Result<Object<'env>> {
        let shared = self.shared.clone();
        let assignment = self.assignment()?;
        let session = SessionId::new(reviewer.session_id);
        let reviewer = Actor { model: reviewer.model, turn: Some(reviewer.turn), ..Actor::fresh(session) };
        task::spawn(env, Some(signal), move |cancel| {
            let context = Context { cancel, ..shared.context.clone() };
            let workspace = shared.workflow.open(&context);
            if tool != Role::Review.whitelist().tool {
                let browsed = workspace.and_then(|workspace| assignment.browse(&workspace, &tool, &args));
                let text = browsed.as_ref().map_or_else(ToString::to_string, crate::review::tree_tools::words::text);
                return ReviewerToolAnswer { text, is_error: browsed.is_err(), is_verdict: false };
            }
            let arguments = review_arguments(&args);
            let result = workspace.and_then(|workspace| assignment.call(&workspace, &reviewer, &arguments));
            let is_verdict = result.as_ref().is_ok_and(|answer| answer.dossier.is_none());
            if let Some(answer) = result.as_ref().ok().filter(|_| is_verdict) {
                shared.at_verdict.lock().unwrap_or_else(PoisonError::into_inner).clone_from(&answer.warnings);
            }
            let is_error = result.is_err();
            let text =
                reply::blocks(&tool, &arguments.action, &reply::reply(&context.masker(), result, Audience::Agent))
                    .join("\n");
            ReviewerToolAnswer { text, is_error, is_verdict }
        })
    }

    /// Records the attempt, and gives the reply of the tool that asked for the review.
    #[napi(catch_unwind, ts_return_type = "Promise<ToolReply>")]
    pub fn finish<'env>(&self, env: &'env Env, attempt: ReviewerAttempt) -> Result<Object<'env>> {
        let shared = self.shared.clone();
        let assignment = self.assignment()?;
        let asker = self.asker;
        shared.assignment.lock().unwrap_or_else(PoisonError::into_inner).take();
        let spent = Spent {
            subject: assignment.subject,
            ending: convert::word("ending", &attempt.ending, "a review's ending")?,
            tokens: attempt.usage["totalTokens"].as_f64().unwrap_or_default() as u64,
            cost: attempt.usage["cost"]["total"].as_f64().unwrap_or_default(),
            duration_ms: attempt.duration_ms as u64,
            transcript: None,
        };
        let reviewer = Actor { model: attempt.model, ..Actor::fresh(SessionId::new(attempt.session_id)) };
        let report =
            Report { reviewer, spent, usage: attempt.usage, cause: attempt.cause, transcript: attempt.transcript };
        task::spawn(env, None, move |_| {
            let at_verdict = std::mem::take(&mut *shared.at_verdict.lock().unwrap_or_else(PoisonError::into_inner));
            let result: failure::Result<Answer> = shared
                .workflow
                .open(&shared.context)
                .and_then(|workspace| assignment.finish(&workspace, report, at_verdict));
            asker.reply(&shared.context, Some(assignment.unit_id.to_string()), result)
        })
    }
}

/// Models often send `input` as the object itself.
fn review_arguments(args: &Value) -> Arguments {
    let text = |key: &str| match &args[key] {
        Value::Null => None,
        Value::String(text) => Some(text.clone()),
        other => Some(other.to_string()),
    };
    Arguments {
        action: text("action").unwrap_or_default(),
        unit_id: text("unitId"),
        input: text("input"),
        ..Arguments::default()
    }
}
