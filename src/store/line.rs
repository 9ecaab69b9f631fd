//! One line of the file, in whichever version, as an event of the model.

use std::mem::take;
use std::time::SystemTime;

use serde::Deserialize;

use super::event::Event;
use super::failure::LineProblem;
use super::pin::Clue;
use super::{v1, v2};

/// An event, with what the file adds to it.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub event: Event,
    /// RFC 3339, in UTC.
    pub time: String,
    /// The hash of the line before.
    pub prev: String,
    pub clue: Option<Clue>,
}

/// A line without what an editor may have put around it. Lines are hashed in this form.
pub fn trim(line: &[u8]) -> &[u8] {
    line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii()
}

pub fn decode(line: &[u8]) -> Result<Entry, LineProblem> {
    #[derive(Deserialize)]
    struct Versioned {
        v: u32,
    }
    let not_an_event = |error: serde_json::Error| LineProblem::NotAnEvent(error.to_string());
    // The version comes first in every line that we write, which saves parsing it twice.
    let version = if line.starts_with(br#"{"v":1,"#) {
        v1::VERSION
    } else if line.starts_with(br#"{"v":2,"#) {
        v2::VERSION
    } else {
        serde_json::from_slice::<Versioned>(line).map_err(not_an_event)?.v
    };
    match version {
        v1::VERSION => {
            let mut line: v1::StoredLine = serde_json::from_slice(line).map_err(not_an_event)?;
            Ok(Entry {
                time: take(&mut line.time),
                prev: take(&mut line.prev),
                clue: line.clue(),
                event: line.into_event()?,
            })
        }
        v2::VERSION..=v2::NEWEST_VERSION => {
            let mut line: v2::StoredLine = serde_json::from_slice(line).map_err(not_an_event)?;
            Ok(Entry { time: take(&mut line.time), prev: take(&mut line.prev), clue: None, event: line.into_event() })
        }
        newer => Err(LineProblem::NewerVersion(newer)),
    }
}

pub fn encode(event: Event, prev: String) -> serde_json::Result<Vec<u8>> {
    let time = humantime::format_rfc3339_millis(SystemTime::now()).to_string();
    serde_json::to_vec(&v2::StoredLine::from_event(event, time, prev))
}
