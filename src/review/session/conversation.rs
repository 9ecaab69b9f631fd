//! A review while it runs: serving the model's calls until it ends.

use std::sync::Arc;
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

use serde_json::Value;

use super::driver::{Driver, Farewell, Line, Opening, ToolAnswer};
use super::specs::VERDICT;
use super::stall::{Stall, TOO_MUCH_AT_ONCE, running_out};
use super::tally::{SoFar, Tally};
use super::usage::Usage;
use crate::actor::Actor;
use crate::failure::Failure;
use crate::policy::settings::Settings;
use crate::process::Context;
use crate::review::recipient::Recipient;
use crate::review::verdict::ReviewEnding;
use crate::secrets::MASK;
use crate::text::{excerpt, list_by};

/// How soon an abort or the deadline is noticed.
const TICK: Duration = Duration::from_millis(20);
/// How long a review that has ended waits for its driver's transcript.
const GRACE: Duration = Duration::from_secs(15);
const PROGRESS_INTERVAL: Duration = Duration::from_millis(500);
const CALLS_SHOWN: usize = 5;
/// Anything shorter is a local server's placeholder, such as "ollama", and may be an ordinary word.
const SHORTEST_KEY: usize = 12;

/// What one review may take.
#[derive(Clone, Copy, Debug)]
pub struct Allowance {
    pub time: Duration,
    /// No further request is made once these are spent.
    pub tokens: Option<u64>,
}

impl Allowance {
    pub fn new(settings: &Settings, tokens: Option<u64>) -> Self {
        Self { time: Duration::from_secs_f64(settings.review_timeout_seconds), tokens }
    }
}

/// How a review went.
#[derive(Debug)]
pub struct Round {
    pub reviewer: Actor,
    pub ending: ReviewEnding,
    pub cause: Option<String>,
    pub stall: Option<Stall>,
    pub usage: Usage,
    pub duration: Duration,
    pub transcript: String,
}

/// What became of a call of a tool.
pub enum Served {
    Text(String),
    Refused(String),
    /// It ends the review: no later call runs, and no further request is made.
    Verdict,
    /// So does a verdict that the rules no longer take.
    Overtaken(Failure),
}

pub(super) enum Message {
    Call { tool: String, arguments: Value, reply: Sender<ToolAnswer> },
    HangUp(Farewell),
}

/// Holds a review to its end. `serve` takes each call of a tool.
pub fn converse(
    context: &Context,
    driver: &dyn Driver,
    opening: Opening,
    allowance: Allowance,
    mut serve: impl FnMut(&Actor, &str, &Value) -> Served,
) -> Round {
    let tally = Arc::new(Tally::new(allowance.tokens, opening.pages));
    let recipient = Recipient::Started(opening.window);
    let (sender, messages) = channel();
    let mut ticker = Ticker { context, started: Instant::now(), reported: None, calls: Vec::new() };
    ticker.report();
    driver.start(opening, Line { tally: tally.clone(), messages: sender });
    let farewell = loop {
        let message = messages.recv_timeout(TICK);
        if context.cancel.is_set() {
            tally.end(ReviewEnding::Aborted);
        } else if ticker.started.elapsed() >= allowance.time {
            tally.end(ReviewEnding::Timeout);
        }
        let ending = tally.get().ending;
        match message {
            Ok(Message::HangUp(farewell)) => break farewell,
            Err(RecvTimeoutError::Disconnected) => break Farewell::default(),
            _ if ending.is_some_and(|(_, at)| at.elapsed() > GRACE) => break Farewell::default(),
            Ok(Message::Call { tool, arguments, reply }) if ending.is_none() => {
                ticker.add_call(&tool, &arguments);
                let is_full = tool != VERDICT && !recipient.has_room_after(tally.get().turn_bytes);
                let asked = Instant::now();
                let answer = answer(&tally, |reviewer| {
                    if is_full { Served::Refused(TOO_MUCH_AT_ONCE.into()) } else { serve(reviewer, &tool, &arguments) }
                });
                // A pass may wait for the red evidence, which is not the reviewer's time.
                if tool == VERDICT {
                    ticker.started += asked.elapsed();
                }
                // A driver that no longer listens has hung up, or soon will.
                let _ = reply.send(answer);
            }
            Ok(Message::Call { .. }) | Err(RecvTimeoutError::Timeout) => {}
        }
        ticker.report();
    };
    let ending = tally.close();
    let SoFar { reviewer, usage, cause, stall, .. } = &*tally.get();
    let keys = farewell.keys.iter().filter(|key| key.len() >= SHORTEST_KEY);
    let without_keys = |text: &str| keys.clone().fold(text.to_owned(), |text, key| text.replace(key, MASK));
    Round {
        reviewer: reviewer.clone(),
        ending,
        cause: cause.as_deref().map(without_keys),
        stall: stall.clone().map(|stall| stall.masked(&context.masker())),
        usage: usage.clone(),
        duration: ticker.started.elapsed(),
        transcript: without_keys(&farewell.transcript),
    }
}

fn answer(tally: &Tally, serve: impl FnOnce(&Actor) -> Served) -> ToolAnswer {
    let reviewer = tally.get().reviewer.clone();
    let (text, is_error) = match serve(&reviewer) {
        Served::Text(text) => (text, false),
        Served::Refused(text) => (text, true),
        Served::Verdict => {
            tally.end(ReviewEnding::Verdict);
            return ToolAnswer { text: "Your verdict is recorded.".into(), is_error: false };
        }
        Served::Overtaken(failure) => {
            tally.stall(Stall::Overtaken(failure));
            return ToolAnswer { text: "It cannot be recorded. The review is over.".into(), is_error: true };
        }
    };
    let mut so_far = tally.get();
    so_far.turn_bytes += text.len();
    if is_error {
        so_far.last_refusal.clone_from(&text);
    } else {
        so_far.fruitless_turns = 0;
    }
    ToolAnswer { text: text + &running_out(so_far.requests_left()).unwrap_or_default(), is_error }
}

/// Tells the caller the time taken, and the latest calls.
struct Ticker<'a> {
    context: &'a Context,
    started: Instant,
    reported: Option<Instant>,
    calls: Vec<String>,
}

impl Ticker<'_> {
    fn add_call(&mut self, tool: &str, arguments: &Value) {
        let values = arguments.as_object().into_iter().flat_map(|fields| fields.values());
        let words = values.map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned));
        self.calls.push(excerpt(&format!("{tool} {}", list_by(words, " "))));
        self.calls.drain(..self.calls.len().saturating_sub(CALLS_SHOWN));
    }

    fn report(&mut self) {
        let is_due = self.reported.is_none_or(|reported| reported.elapsed() >= PROGRESS_INTERVAL);
        if is_due {
            self.reported = Some(Instant::now());
            self.context.report("review", &self.calls.join("\n"));
        }
    }
}
