//! Driving a review through a child process, which gets all of the dossier on its input.

use std::path::Path;
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::bridge::{self, Bridge, Request};
use super::{Launch, empty_folder};
use crate::failure::{Failure, Result};
use crate::ids::SessionId;
use crate::process::{Cancel, Capture, Context, Finished, Spawn, Termination};
use crate::review::session::specs::VERDICT;
use crate::review::session::{Driver, Farewell, Line, Manner, Opening, TurnEnd, Usage};
use crate::text::last_lines;

/// How long a host may take to report its cost and exit, once its verdict is in.
const AFTER_VERDICT: Duration = Duration::from_secs(10);

/// What is particular to one coding agent.
pub trait Host: Send + Sync + 'static {
    /// `dir` is an empty folder of its own, and the directory that it starts in.
    fn command<'a>(&self, program: Spawn<'a>, launch: &Launch, brief: &str, dir: &Path) -> Result<Spawn<'a>>;

    /// Takes in a line of its output, and says whether the transcript should have it.
    fn hear(&self, event: &Value, heard: &mut Heard) -> bool;
}

/// What a host has reported so far.
#[derive(Default)]
pub struct Heard {
    pub model: String,
    pub said: String,
    /// The id of the latest answer, for a host that reports one in parts.
    pub answer_id: String,
    /// Since the review was last told.
    pub usage: Usage,
    /// The failure that no answer has followed.
    pub trouble: Option<String>,
}

impl Heard {
    /// `used` is in the form of a [`Usage`].
    pub fn add_usage(&mut self, used: Value) {
        self.usage += &serde_json::from_value(used).unwrap_or_default();
    }
}

#[derive(Clone)]
pub struct Headless {
    pub host: Arc<dyn Host>,
    pub launch: Launch,
    /// Its name in a sign-off, until the host tells a better one.
    pub model: String,
    pub window_tokens: Option<u64>,
}

impl Driver for Headless {
    fn window_tokens(&self) -> Option<u64> {
        self.window_tokens
    }

    fn manner(&self) -> Manner {
        Manner::AtOnce
    }

    fn start(&self, opening: Opening, line: Line) {
        let own = self.clone();
        in_background(&self.launch.context, line, move |context, line, farewell| {
            let heard = Heard { model: own.model.clone(), ..Heard::default() };
            Talk { driver: &own, context, opening: &opening, line, farewell, heard, last_reply: String::new() }.hold()
        });
    }
}

/// Gives `drive` a thread, and a context whose children end only when it cancels them. Hangs up afterwards.
pub fn in_background(
    context: &Context,
    line: Line,
    drive: impl FnOnce(&Context, &Line, &mut Farewell) -> Result<()> + Send + 'static,
) {
    let (context, spare) =
        (Context { cancel: Cancel::default(), timeout: Duration::MAX, ..context.clone() }, line.clone());
    let started = thread::Builder::new().name("countersign-reviewer".into()).spawn(move || {
        let mut farewell = Farewell::default();
        let driven = bridge::random_id().map_err(|error| Failure::io("name the reviewer", error)).and_then(|id| {
            line.begin(SessionId::new(id));
            drive(&context, &line, &mut farewell)
        });
        driven.unwrap_or_else(|failure| line.note_trouble(Some(failure.to_string())));
        line.hang_up(Farewell { transcript: context.masker().text(&farewell.transcript), ..farewell });
    });
    if let Err(error) = started {
        spare.note_trouble(Some(error.to_string()));
    }
}

/// Why a program that was not stopped by us has failed, if it has.
pub fn exit_trouble(program: &Path, finished: &Finished) -> Option<String> {
    let Termination::Exited(status) = finished.ending else { return None };
    let said = last_lines(if finished.stderr.trim().is_empty() { &finished.stdout } else { &finished.stderr }, 10);
    (!status.success()).then(|| format!("{} ended with {status}.\n{said}", program.display()).trim_end().to_owned())
}

/// Adds `chunk` to `unread`, and takes out the lines that it completes.
pub fn whole_lines(unread: &mut Vec<u8>, chunk: &[u8]) -> String {
    let end = memchr::memrchr(b'\n', chunk).map_or(0, |place| unread.len() + place + 1);
    unread.extend(chunk);
    String::from_utf8_lossy(unread.drain(..end).as_slice()).into_owned()
}

/// A program keeps nothing between two runs, so the next is told what was said.
pub fn continued(prompt: &str, said: &str, reply: &str) -> String {
    format!("{prompt}\n\n# Your last answer\n{said}\n\n# Our reply, which is no part of the dossier\n{reply}")
}

struct Talk<'a> {
    driver: &'a Headless,
    context: &'a Context,
    opening: &'a Opening,
    line: &'a Line,
    farewell: &'a mut Farewell,
    heard: Heard,
    /// To a verdict that was not taken.
    last_reply: String,
}

impl Talk<'_> {
    fn hold(mut self) -> Result<()> {
        let mut prompt = self.opening.prompt.clone();
        while self.line.may_request() {
            self.run(&prompt)?;
            self.line.note_turn(self.heard.model.clone(), TurnEnd::Done);
            let said = std::mem::take(&mut self.heard.said);
            let Some(reminder) = self.line.remind(said.clone()) else { break };
            prompt = continued(&prompt, &said, format!("{}\n{reminder}", self.last_reply).trim());
        }
        Ok(())
    }

    fn run(&mut self, prompt: &str) -> Result<()> {
        let (Headless { host, launch, .. }, context) = (self.driver, self.context);
        let (dir, bridge) =
            (empty_folder()?, Bridge::open().map_err(|error| Failure::io("listen on loopback", error))?);
        let spawn = host
            .command(Spawn::new(context, &launch.program), launch, &self.opening.brief, dir.path())?
            .env(bridge::VARIABLE, &bridge.address)
            .cwd(dir.path().to_owned());
        let (mut unread, mut over_since) = (Vec::new(), None);
        let finished = spawn.stdin(prompt).capture(Capture::Watched).watch(|chunk| {
            whole_lines(&mut unread, chunk).lines().for_each(|line| self.hear(line));
            // A client that has gone is told nothing, and its host says why.
            let _ = bridge.serve(|request| self.answer(request));
            if self.line.is_over() {
                let patience = if self.line.has_verdict() { AFTER_VERDICT } else { Duration::ZERO };
                if over_since.get_or_insert_with(Instant::now).elapsed() >= patience {
                    context.cancel.set();
                }
            }
        })?;
        self.line.note_trouble(self.heard.trouble.take().or_else(|| exit_trouble(&launch.program, &finished)));
        Ok(())
    }

    fn hear(&mut self, line: &str) {
        if serde_json::from_str(line).is_ok_and(|event| self.driver.host.hear(&event, &mut self.heard)) {
            self.farewell.transcript.extend([line, "\n"]);
            self.line.note_usage(&std::mem::take(&mut self.heard.usage));
            self.line.note_trouble(self.heard.trouble.clone());
        }
    }

    fn answer(&mut self, request: Request) -> Value {
        match request {
            Request::Tools => json!(self.opening.tools),
            Request::Hide { key } => {
                self.farewell.keys.push(key);
                Value::Null
            }
            Request::Call { tool, arguments, model } => {
                self.heard.model = model.unwrap_or_else(|| self.heard.model.clone());
                self.line.note_turn(self.heard.model.clone(), TurnEnd::Calls);
                let answer = self.line.call(&tool, arguments);
                if tool == VERDICT {
                    self.last_reply.clone_from(&answer.text);
                }
                json!({ "text": answer.text, "isError": answer.is_error, "isOver": !self.line.may_request() })
            }
        }
    }
}
