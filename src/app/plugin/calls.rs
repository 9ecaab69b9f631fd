//! The tool calls whose writing has not been looked for yet.
//!
//! A hook before a call runs before the user is asked to permit it, and none follows a call that they refuse.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::event::{Event, Moment, ToolUse};
use crate::change::session::Span;

/// Time for the host to start a hook, once a call has ended.
const HOOK_DELAY: Duration = Duration::from_secs(2);

#[derive(Default, Serialize, Deserialize)]
pub struct Calls {
    /// When each began, by its id.
    running: BTreeMap<String, SystemTime>,
    ended: Vec<Span>,
}

impl Calls {
    pub fn begin(&mut self, event: &Event, now: SystemTime) {
        self.running.insert(event.tool_use_id.clone(), now);
    }

    /// Gives whether it is time to look. While another call runs, what that has written so far would seem the user's.
    pub fn end(&mut self, event: &Event, now: SystemTime) -> bool {
        let asked = self.running.remove(&event.tool_use_id);
        let took = event.duration_ms.and_then(|ms| Duration::try_from_secs_f64(ms / 1000.0).ok());
        let permitted = took.and_then(|took| now.checked_sub(took.saturating_add(HOOK_DELAY)));
        let is_due = self.running.is_empty();
        // A formatter among the user's hooks may write a file again, so a call lasts until the look where it can.
        let span = asked.max(permitted).and_then(|start| match event.tool_use() {
            ToolUse::Edit(files) if event.hook_event_name == Moment::PostToolUse => {
                Some(Span { start, end: None, command: None, files: Some(files.iter().map(|it| real(it)).collect()) })
            }
            ToolUse::Other(command) => Some(Span { start, end: (!is_due).then_some(now), command, files: None }),
            _ => None,
        });
        self.ended.extend(span);
        is_due
    }

    /// For a look.
    pub fn take(&mut self) -> Vec<Span> {
        std::mem::take(&mut self.ended)
    }

    /// The turn is over, so those that have not ended were refused or interrupted.
    pub fn drop_running(&mut self) {
        self.running.clear();
    }
}

/// With its links followed. The file, and its folders, may be gone.
fn real(file: &Path) -> PathBuf {
    let through =
        |known: &Path| Some(dunce::canonicalize(known).ok()?.join(file.strip_prefix(known).ok()?).iter().collect());
    file.ancestors().find_map(through).unwrap_or_else(|| file.to_owned())
}
