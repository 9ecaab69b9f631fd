//! The tool calls that are under way.
//!
//! A hook before a call runs before the user is asked to permit it, and none follows a call that they refuse. So a call
//! stands for its files only once it has ended.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::event::{Event, Moment, ToolUse};
use crate::change::session::Span;

/// Time for the host to start a hook, once a call has ended.
const HOOK_DELAY: Duration = Duration::from_secs(2);

/// When each began, by its id.
#[derive(Default, Serialize, Deserialize)]
pub struct Calls(BTreeMap<String, SystemTime>);

impl Calls {
    pub fn begin(&mut self, event: &Event, now: SystemTime) {
        self.0.insert(event.tool_use_id.clone(), now);
    }

    /// The span lasts until the look that follows, as a formatter among the user's hooks may write a file again.
    pub fn end(&mut self, event: &Event, now: SystemTime) -> Option<Span> {
        let asked = self.0.remove(&event.tool_use_id);
        let took = event.duration_ms.and_then(|ms| Duration::try_from_secs_f64(ms / 1000.0).ok());
        let permitted = took.and_then(|took| now.checked_sub(took.saturating_add(HOOK_DELAY)));
        let span = Span { start: asked.max(permitted)?, end: None, command: None, files: None };
        match event.tool_use() {
            ToolUse::Edit(files) if event.hook_event_name == Moment::PostToolUse => {
                Some(Span { files: Some(files.iter().map(|file| real(file)).collect()), ..span })
            }
            ToolUse::Other(command) => Some(Span { command, ..span }),
            _ => None,
        }
    }

    /// When the oldest began.
    pub fn since(&self) -> Option<SystemTime> {
        self.0.values().min().copied()
    }
}

/// With its links followed. The file, and its folders, need not be there.
pub fn real(file: &Path) -> PathBuf {
    let through =
        |known: &Path| Some(dunce::canonicalize(known).ok()?.join(file.strip_prefix(known).ok()?).iter().collect());
    file.ancestors().find_map(through).unwrap_or_else(|| file.to_owned())
}
