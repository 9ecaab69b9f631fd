//! What a review has spent and done so far, and the limits that end it.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use super::driver::TurnEnd;
use super::stall::{MAX_REFUSALS, REMINDER, REMINDER_AFTER_CUT, SPARE_REQUESTS, Stall};
use super::usage::Usage;
use crate::actor::Actor;
use crate::review::verdict::ReviewEnding;

pub struct SoFar {
    pub reviewer: Actor,
    pub usage: Usage,
    /// The failure that no answer has followed yet.
    pub cause: Option<String>,
    pub ending: Option<(ReviewEnding, Instant)>,
    pub stall: Option<Stall>,
    /// Answers since a call was last served.
    pub fruitless_turns: u32,
    pub last_refusal: String,
    /// Of the answers to this turn's calls.
    pub turn_bytes: usize,
    last_turn: Option<TurnEnd>,
    /// What it said before its reminder, once it has had that.
    reminded_after: Option<String>,
    requests: usize,
    max_requests: usize,
    max_tokens: Option<u64>,
}

impl SoFar {
    pub fn count_turn(&mut self, model: String, end: TurnEnd) {
        self.reviewer.turn = self.reviewer.turn.map(|turn| turn.saturating_add(1));
        self.reviewer.model = Some(model);
        self.last_turn = Some(end);
        self.fruitless_turns += u32::from(end != TurnEnd::Done);
        self.turn_bytes = 0;
    }

    pub fn requests_left(&self) -> usize {
        self.max_requests - self.requests
    }
}

/// What the review's thread and the driver's share.
pub struct Tally {
    so_far: Mutex<SoFar>,
    has_ended: Condvar,
}

impl Tally {
    pub fn new(max_tokens: Option<u64>, pages: usize) -> Self {
        let so_far = SoFar {
            reviewer: Actor { turn: Some(0), ..Actor::stranger() },
            usage: Usage::default(),
            cause: None,
            ending: None,
            stall: None,
            fruitless_turns: 0,
            last_refusal: String::new(),
            turn_bytes: 0,
            last_turn: None,
            reminded_after: None,
            requests: 0,
            max_requests: pages + SPARE_REQUESTS,
            max_tokens,
        };
        Self { so_far: Mutex::new(so_far), has_ended: Condvar::new() }
    }

    pub fn get(&self) -> MutexGuard<'_, SoFar> {
        self.so_far.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The first reason stands, unless a verdict that was under way arrives: that one is on record.
    fn end_in(&self, so_far: &mut SoFar, ending: ReviewEnding, stall: Option<Stall>) {
        if so_far.ending.is_none() || ending == ReviewEnding::Verdict {
            (so_far.ending, so_far.stall) = (Some((ending, Instant::now())), stall);
        }
        self.has_ended.notify_all();
    }

    pub fn end(&self, ending: ReviewEnding) {
        self.end_in(&mut self.get(), ending, None);
    }

    pub fn stall(&self, stall: Stall) {
        self.end_in(&mut self.get(), ReviewEnding::NoVerdict, Some(stall));
    }

    /// Counts a request, or ends a review that has met a limit.
    pub fn take_request(&self) -> bool {
        let so_far = &mut *self.get();
        if so_far.max_tokens.is_some_and(|tokens| so_far.usage.total_tokens >= tokens) {
            self.end_in(so_far, ReviewEnding::Tokens, None);
        } else if so_far.fruitless_turns >= MAX_REFUSALS {
            let was_cut = so_far.last_turn == Some(TurnEnd::Cut);
            let stall = if was_cut { Stall::Cut(String::new()) } else { Stall::Refusals(so_far.last_refusal.clone()) };
            self.end_in(so_far, ReviewEnding::NoVerdict, Some(stall));
        } else if so_far.requests_left() == 0 {
            self.end_in(so_far, ReviewEnding::NoVerdict, Some(Stall::Requests(so_far.requests)));
        }
        so_far.requests += usize::from(so_far.ending.is_none());
        so_far.ending.is_none()
    }

    /// The one reminder. Without it the review is over.
    pub fn remind(&self, said: String) -> Option<&'static str> {
        let so_far = &mut *self.get();
        if so_far.ending.is_some() || so_far.cause.is_some() {
            self.end_in(so_far, ReviewEnding::Error, None);
            return None;
        }
        let was_cut = so_far.last_turn == Some(TurnEnd::Cut);
        let Some(before) = so_far.reminded_after.take() else {
            so_far.reminded_after = Some(said);
            return Some(if was_cut { REMINDER_AFTER_CUT } else { REMINDER });
        };
        // Its findings are likelier in the longer answer than in an "as I said".
        let words = std::cmp::max_by_key(before, said, String::len);
        let stall = if was_cut { Stall::Cut(words) } else { Stall::Prose(words) };
        self.end_in(so_far, ReviewEnding::NoVerdict, Some(stall));
        None
    }

    pub fn wait_for_ending(&self) {
        drop(self.has_ended.wait_while(self.get(), |so_far| so_far.ending.is_none()));
    }

    /// The driver has gone, which ends a review that had not ended.
    pub fn close(&self) -> ReviewEnding {
        self.end(ReviewEnding::Error);
        self.get().ending.map_or(ReviewEnding::Error, |(ending, _)| ending)
    }
}
