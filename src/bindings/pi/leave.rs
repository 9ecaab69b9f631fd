//! Asking Pi's user whether a command may run.

use std::sync::Arc;
use std::sync::mpsc::{Sender, TryRecvError, channel};
use std::time::Duration;

use napi::bindgen_prelude::*;
use napi::threadsafe_function::{ThreadsafeFunction, ThreadsafeFunctionCallMode};
use napi_derive::napi;

use crate::policy::words::leave_dialog;
use crate::process::leave::trust::{SHELL_TOOLS, Trust};
use crate::process::leave::{Allowed, Ask, Leave};

/// The call waits until this is answered.
/// @internal
#[napi]
pub struct LeaveQuestion {
    #[napi(readonly)]
    pub title: String,
    #[napi(readonly)]
    pub facts: String,
    reply: Sender<bool>,
}

#[napi]
impl LeaveQuestion {
    #[napi(catch_unwind)]
    pub fn answer(&self, is_allowed: bool) {
        // The call may have been aborted meanwhile.
        let _ = self.reply.send(is_allowed);
    }
}

type QuestionListener = ThreadsafeFunction<LeaveQuestion, Unknown<'static>, LeaveQuestion, Status, false, true>;

/// What Pi knows about who may run what.
/// @internal
#[napi(object, object_to_js = false)]
pub struct LeaveFacts {
    pub is_project_trusted: bool,
    /// The active ones.
    pub tools: Vec<String>,
    /// Left out where there is nobody to ask.
    #[napi(ts_type = "(question: LeaveQuestion) => void")]
    pub ask: Option<QuestionListener>,
}

impl LeaveFacts {
    pub(super) fn into_leave(self, allowed: Allowed) -> Leave {
        let has_shell = self.tools.iter().any(|tool| SHELL_TOOLS.contains(&tool.as_str()));
        let trust = Trust { is_project_trusted: self.is_project_trusted, has_shell };
        Leave { trust: Some(trust), ask: self.ask.map(asking), allowed }
    }
}

fn asking(listener: QuestionListener) -> Ask {
    Arc::new(move |commands, cancel| {
        let dialog = leave_dialog(commands);
        let (reply, answers) = channel();
        let question = LeaveQuestion { title: dialog.title, facts: dialog.facts, reply };
        listener.call_with_return_value(question, ThreadsafeFunctionCallMode::NonBlocking, |_, _| Ok(()));
        let answer = || match answers.try_recv() {
            Err(TryRecvError::Empty) => None,
            answer => Some(answer == Ok(true)),
        };
        let is_allowed = cancel.wait_for("a person's answer", Duration::MAX, answer)?;
        // An abort also closes the dialog, which is no answer.
        cancel.check().map(|()| is_allowed)
    })
}
