//! A review while it runs: who has answered, what it has spent, and why it ends.

use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use serde_json::Value;

use super::driver::{Driver, Farewell, Line, Opening, ToolAnswer, TurnEnd};
use super::usage::Usage;
use crate::actor::Actor;
use crate::process::Context;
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

/// How a review went.
#[derive(Debug)]
pub struct Round {
    pub reviewer: Actor,
    pub ending: ReviewEnding,
    pub cause: Option<String>,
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
}

pub(super) enum Message {
    Call { tool: String, arguments: Value, reply: Sender<ToolAnswer> },
    HangUp(Farewell),
}

pub(super) struct SoFar {
    pub reviewer: Actor,
    pub usage: Usage,
    /// The failure that no answer has followed yet.
    pub cause: Option<String>,
    pub ending: Option<(ReviewEnding, Instant)>,
    last_turn: Option<TurnEnd>,
    tokens: Option<u64>,
}

impl SoFar {
    pub fn is_spent(&self) -> bool {
        self.tokens.is_some_and(|tokens| self.usage.total_tokens >= tokens)
    }

    pub fn count_turn(&mut self, model: String, end: TurnEnd) {
        self.reviewer.turn = self.reviewer.turn.map(|turn| turn.saturating_add(1));
        self.reviewer.model = Some(model);
        self.last_turn = Some(end);
    }
}

/// What the review's thread and the driver's share.
pub(super) struct Tally {
    so_far: Mutex<SoFar>,
    has_ended: Condvar,
}

impl Tally {
    fn new(tokens: Option<u64>) -> Self {
        let reviewer = Actor { turn: Some(0), ..Actor::stranger() };
        let so_far = SoFar { reviewer, usage: Usage::default(), cause: None, ending: None, last_turn: None, tokens };
        Self { so_far: Mutex::new(so_far), has_ended: Condvar::new() }
    }

    pub fn get(&self) -> MutexGuard<'_, SoFar> {
        self.so_far.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The first reason stands, unless a verdict that was under way arrives: that one is on record.
    pub fn end(&self, ending: ReviewEnding) {
        let mut so_far = self.get();
        if so_far.ending.is_none() || ending == ReviewEnding::Verdict {
            so_far.ending = Some((ending, Instant::now()));
        }
        self.has_ended.notify_all();
    }

    pub fn wait_for_ending(&self) {
        drop(self.has_ended.wait_while(self.get(), |so_far| so_far.ending.is_none()));
    }

    /// The driver has gone, which ends a review that had not ended.
    fn close(&self) -> ReviewEnding {
        let mut so_far = self.get();
        let was_cut = so_far.last_turn == Some(TurnEnd::Cut) && so_far.cause.is_none();
        if was_cut && so_far.ending.is_none() {
            so_far.cause = Some("length".into());
        }
        let otherwise = if was_cut { ReviewEnding::NoVerdict } else { ReviewEnding::Error };
        self.has_ended.notify_all();
        so_far.ending.get_or_insert((otherwise, Instant::now())).0
    }
}

/// Holds a review to its end. `serve` takes each call of a tool.
pub fn converse(
    context: &Context,
    driver: &dyn Driver,
    opening: Opening,
    allowance: Allowance,
    mut serve: impl FnMut(&Actor, &str, &Value) -> Served,
) -> Round {
    let tally = Arc::new(Tally::new(allowance.tokens));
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
                let reviewer = tally.get().reviewer.clone();
                let answer = match serve(&reviewer, &tool, &arguments) {
                    Served::Text(text) => ToolAnswer { text, is_error: false },
                    Served::Refused(text) => ToolAnswer { text, is_error: true },
                    Served::Verdict => {
                        tally.end(ReviewEnding::Verdict);
                        ToolAnswer { text: "Your verdict is recorded.".into(), is_error: false }
                    }
                };
                // A driver that no longer listens has hung up, or soon will.
                let _ = reply.send(answer);
            }
            Ok(Message::Call { .. }) | Err(RecvTimeoutError::Timeout) => {}
        }
        ticker.report();
    };
    let ending = tally.close();
    let SoFar { reviewer, usage, cause, .. } = &*tally.get();
    let keys = farewell.keys.iter().filter(|key| key.len() >= SHORTEST_KEY);
    let without_keys = |text: &str| keys.clone().fold(text.to_owned(), |text, key| text.replace(key, MASK));
    Round {
        reviewer: reviewer.clone(),
        ending,
        cause: cause.as_deref().map(without_keys),
        usage: usage.clone(),
        duration: ticker.started.elapsed(),
        transcript: without_keys(&farewell.transcript),
    }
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
        if let Some(report) = self.context.progress.as_ref().filter(|_| is_due) {
            self.reported = Some(Instant::now());
            report(format!("{} s\n{}", self.started.elapsed().as_secs(), self.calls.join("\n")).trim_end().to_owned());
        }
    }
}
