//! The tool calls that are under way.
//!
//! A hook before a call runs before the user is asked to permit it. None follows a call that they refuse or interrupt,
//! nor the end of a command in the background. So until a command has ended, it stands only for the files that it names.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::event::{Event, Moment, ToolUse};
use crate::change::session::Span;
use crate::secrets::Masker;

/// Time for the host to start a hook, once a call has ended.
const HOOK_DELAY: Duration = Duration::from_millis(500);
/// What follows is the text of a file.
const MAX_WORDS: usize = 200;

#[derive(Serialize, Deserialize)]
struct Call {
    start: SystemTime,
    /// Each word of its command, as a path.
    named: Vec<PathBuf>,
}

/// By their ids.
#[derive(Default, Serialize, Deserialize)]
pub struct Calls {
    running: BTreeMap<String, Call>,
    background: Vec<Call>,
}

impl Calls {
    pub fn begin(&mut self, event: &Event, now: SystemTime, masker: impl FnOnce() -> Masker) {
        let command =
            if let ToolUse::Other(Some(command)) = event.tool_use() { masker().text(&command) } else { String::new() };
        let words =
            command.split(|c: char| c.is_whitespace() || ";&|<>()'\"=".contains(c)).filter(|word| !word.is_empty());
        let named = words.take(MAX_WORDS).map(|word| event.cwd.join(word)).collect();
        self.running.insert(event.tool_use_id.clone(), Call { start: now, named });
    }

    /// The span lasts until the look that follows, as a formatter among the user's hooks may write a file again.
    pub fn end(&mut self, event: &Event, now: SystemTime) -> Option<Span> {
        let call = self.running.remove(&event.tool_use_id);
        let permitted = event.permitted_at(now).and_then(|time| time.checked_sub(HOOK_DELAY));
        let start = call.as_ref().map(|call| call.start).max(permitted)?;
        self.background.extend(call.filter(|_| event.is_for_background()));
        match event.tool_use() {
            ToolUse::Edit(files) if event.hook_event_name == Moment::PostToolUse => Some(of_files(start, &files)),
            ToolUse::Other(command) => Some(Span { start, end: None, command, files: None }),
            _ => None,
        }
    }

    pub fn unfinished(&self) -> Vec<Span> {
        let commands = self.running.values().chain(&self.background).filter(|call| !call.named.is_empty());
        commands.map(|call| of_files(call.start, &call.named)).collect()
    }

    /// The agent has stopped, so those that have not ended were most likely refused.
    pub fn doubt_running(&mut self) {
        self.running.values_mut().for_each(|call| call.named.clear());
    }

    /// The user has had time to edit the files that those name.
    pub fn forget_background(&mut self) {
        self.background.clear();
    }

    /// When the oldest that is running began.
    pub fn since(&self) -> Option<SystemTime> {
        self.running.values().map(|call| call.start).min()
    }
}

fn of_files(start: SystemTime, files: &[PathBuf]) -> Span {
    Span { start, end: None, command: None, files: Some(files.iter().map(|file| real(file)).collect()) }
}

/// With its links followed. The file, and its folders, need not be there.
pub fn real(file: &Path) -> PathBuf {
    let through =
        |known: &Path| Some(dunce::canonicalize(known).ok()?.join(file.strip_prefix(known).ok()?).iter().collect());
    file.ancestors().find_map(through).unwrap_or_else(|| file.to_owned())
}
