//! What a host must do to lend a review its model.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{Sender, channel};

use serde_json::Value;
use strum::EnumString;

use super::conversation::Message;
use super::tally::Tally;
use super::usage::Usage;
use crate::ids::{SessionId, TreeId};
use crate::review::recipient::Window;
use crate::review::verdict::ReviewEnding;
use crate::tool::Tool;

/// Carries messages between a review and a model. It decides nothing.
pub trait Driver {
    /// The context window of the model that it will start, if that is known.
    fn window_tokens(&self) -> Option<u64>;

    fn manner(&self) -> Manner {
        Manner::Paged
    }

    /// Starts the model on `opening`, and returns at once. All that follows goes through `line`.
    fn start(&self, opening: Opening, line: Line);
}

/// How a reviewer gets the dossier and gives its verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Manner {
    /// Page by page, for a driver that sees where each of the model's answers ends.
    Paged,
    /// All in the first message. Each call of a tool then counts as an answer.
    AtOnce,
    /// The same with no tools, so it prints its verdict.
    Printing,
}

pub struct Opening {
    /// The system prompt.
    pub brief: String,
    /// The first message.
    pub prompt: String,
    pub cwd: PathBuf,
    /// The files that are judged.
    pub tree: Option<TreeId>,
    /// They may be a stranger's.
    pub is_foreign: bool,
    /// How many the dossier has.
    pub pages: usize,
    /// It says when to compact the conversation, and how much to keep.
    pub window: Option<Window>,
    /// All that the model may have.
    pub tools: Vec<Tool>,
}

/// How an answer of the model ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum TurnEnd {
    /// With calls of its tools.
    Calls,
    /// It has said all that it wants to.
    Done,
    /// At the limit on its length.
    Cut,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ToolAnswer {
    pub text: String,
    pub is_error: bool,
}

#[derive(Default)]
pub struct Farewell {
    /// JSON lines, in the host's own form.
    pub transcript: String,
    /// The keys of providers that failed, which may have quoted them.
    pub keys: Vec<String>,
}

/// A driver's way to a review. Any thread may use it.
#[derive(Clone)]
pub struct Line {
    pub(super) tally: Arc<Tally>,
    pub(super) messages: Sender<Message>,
}

impl Line {
    /// Names the model's session. A verdict is signed with it.
    pub fn begin(&self, session: SessionId) {
        self.tally.get().reviewer.session = session;
    }

    /// To be asked before each request, a retry or a summary included.
    pub fn may_request(&self) -> bool {
        self.tally.take_request()
    }

    pub fn note_usage(&self, usage: &Usage) {
        self.tally.get().usage += usage;
    }

    /// Why the model has not answered, in the provider's or the host's words. None once it has begun to.
    pub fn note_trouble(&self, cause: Option<String>) {
        let mut so_far = self.tally.get();
        if so_far.ending.is_none() {
            so_far.cause = cause;
        }
    }

    /// An answer has come, from the model named `provider/id`. Its calls follow.
    pub fn note_turn(&self, model: String, end: TurnEnd) {
        self.tally.get().count_turn(model, end);
    }

    /// The host has refused a call by itself: one of a tool that is not there, or one that breaks its schema.
    pub fn note_refusal(&self, words: String) {
        self.tally.get().last_refusal = words;
    }

    /// The model has stopped, with these last words. Gives the message to send it, unless the review is over.
    pub fn remind(&self, said: String) -> Option<&'static str> {
        self.tally.remind(said)
    }

    /// Waits for the answer to one of the model's calls. Make them in their order, and one at a time.
    pub fn call(&self, tool: &str, arguments: Value) -> ToolAnswer {
        let (reply, answers) = channel();
        // If the review has gone, so has `reply`.
        let _ = self.messages.send(Message::Call { tool: tool.into(), arguments, reply });
        answers.recv().unwrap_or_else(|_| ToolAnswer { text: "The review is over.".into(), is_error: true })
    }

    /// Once it is, the driver stops the model and hangs up.
    pub fn is_over(&self) -> bool {
        self.tally.get().ending.is_some()
    }

    pub fn has_verdict(&self) -> bool {
        matches!(self.tally.get().ending, Some((ReviewEnding::Verdict, _)))
    }

    pub fn wait_until_over(&self) {
        self.tally.wait_for_ending();
    }

    /// The model's session has ended, whether or not the review had.
    pub fn hang_up(&self, farewell: Farewell) {
        let _ = self.messages.send(Message::HangUp(farewell));
    }
}
