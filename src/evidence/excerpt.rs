//! The part of a run's output that is stored and shown: its first failure, its count of failures and its end.

use std::collections::VecDeque;

use super::signs::{Alarm, alarm, is_tally};
use crate::text::head;

const MAX_BYTES: usize = 4096;
const FAILURE_BYTES: usize = 2000;
const LINE_BYTES: usize = 500;

/// Lines kept from before a failure, which often name the test.
const LEAD_LINES: usize = 2;

/// Room for the three notes on what was cut.
const NOTE_BYTES: usize = 128;

#[derive(Clone)]
struct Line {
    number: usize,
    text: String,
}

#[derive(Default)]
pub struct Excerpt {
    count: usize,
    end: VecDeque<Line>,
    end_bytes: usize,
    failure: Vec<Line>,
    failure_bytes: usize,
    alarm: Alarm,
    /// Some runners print it before the details.
    tally: Option<Line>,
}

impl Excerpt {
    pub fn has_failed_test(&self) -> bool {
        self.alarm == Alarm::FailedTest
    }

    pub fn push(&mut self, text: &str) {
        self.count += 1;
        let note = if text.len() > LINE_BYTES { " [line cut]" } else { "" };
        let line = Line { number: self.count, text: [head(text, LINE_BYTES), note, "\n"].concat() };

        let alarm = if self.has_failed_test() { Alarm::None } else { alarm(text) };
        if alarm > self.alarm {
            self.alarm = alarm;
            self.failure = self.end.range(self.end.len().saturating_sub(LEAD_LINES)..).cloned().collect();
            self.failure_bytes = bytes(&self.failure);
        }
        if self.alarm > Alarm::None && self.failure_bytes <= FAILURE_BYTES {
            self.failure_bytes += line.text.len();
            if self.failure_bytes <= FAILURE_BYTES {
                self.failure.push(line.clone());
            }
        }

        if self.has_failed_test() && is_tally(head(text, LINE_BYTES)) {
            self.tally = Some(line.clone());
        }

        self.end_bytes += line.text.len();
        self.end.push_back(line);
        self.shorten_end(MAX_BYTES);
    }

    fn shorten_end(&mut self, max_bytes: usize) {
        while self.end_bytes > max_bytes
            && let Some(line) = self.end.pop_front()
        {
            self.end_bytes -= line.text.len();
        }
    }

    pub fn finish(mut self) -> String {
        let after_failure = self.failure.last().map_or(0, |line| line.number);
        self.failure.extend(self.tally.take().filter(|tally| tally.number > after_failure));
        if self.end.len() < self.count {
            self.shorten_end(MAX_BYTES - NOTE_BYTES - bytes(&self.failure));
        }
        let end_starts = self.end.front().map_or(usize::MAX, |line| line.number);
        self.failure.retain(|line| line.number < end_starts);

        let mut text = String::new();
        let mut next = 1;
        for line in self.failure.iter().chain(&self.end) {
            if line.number > next {
                text += &format!("[lines {next}-{} cut]\n", line.number - 1);
            }
            text += &line.text;
            next = line.number + 1;
        }
        text.trim_end().to_owned()
    }
}

fn bytes(lines: &[Line]) -> usize {
    lines.iter().map(|line| line.text.len()).sum()
}
