//! What a host gives a hook on its input. Claude Code and Codex use the same form.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use serde::Deserialize;
use serde_json::Value;

use super::{NAME, TOOL, transcript};

#[derive(Debug, Deserialize)]
pub struct Event {
    pub hook_event_name: Moment,
    pub session_id: String,
    pub cwd: PathBuf,
    pub model: Option<String>,
    /// Why a session starts.
    pub source: Option<String>,
    prompt: Option<String>,
    transcript_path: Option<PathBuf>,
    #[serde(default)]
    pub tool_use_id: String,
    #[serde(default)]
    tool_name: String,
    #[serde(default)]
    tool_input: Value,
    duration_ms: Option<f64>,
    /// A hook has sent the agent back already.
    #[serde(default)]
    pub stop_hook_active: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, strum::Display)]
pub enum Moment {
    SessionStart,
    UserPromptSubmit,
    PreToolUse,
    PostToolUse,
    PostToolUseFailure,
    Stop,
    SessionEnd,
}

#[derive(Debug, PartialEq, Eq)]
pub enum ToolUse {
    Submit,
    /// With the files that it writes.
    Edit(Vec<PathBuf>),
    /// With the command, for a shell.
    Other(Option<String>),
}

impl Event {
    /// Claude Code also reports the end of a background task as a prompt.
    pub fn users_words(&self) -> Option<&str> {
        self.prompt.as_deref().filter(|text| !text.trim_start().starts_with("<task-notification>"))
    }

    /// Only Codex's transcript has these.
    pub fn of_session(&self, key: &str) -> Option<String> {
        transcript::fact(self.transcript_path.as_ref()?, key)
    }

    /// When a call that has just ended had the user's permission, if the host tells that.
    pub fn permitted_at(&self, now: SystemTime) -> Option<SystemTime> {
        match self.duration_ms {
            Some(ms) => now.checked_sub(Duration::try_from_secs_f64(ms / 1000.0).ok()?),
            None => transcript::start_of(self.transcript_path.as_ref()?, &self.tool_use_id),
        }
    }

    pub fn is_for_background(&self) -> bool {
        self.tool_input["run_in_background"] == true
    }

    pub fn tool_use(&self) -> ToolUse {
        let text = |key: &str| self.tool_input[key].as_str();
        let files: Vec<&str> = match self.tool_name.as_str() {
            name if name.ends_with(&format!("{NAME}__{TOOL}")) => return ToolUse::Submit,
            "Edit" | "MultiEdit" | "Write" => text("file_path").into_iter().collect(),
            "NotebookEdit" => text("notebook_path").into_iter().collect(),
            "apply_patch" => text("command").unwrap_or_default().lines().filter_map(file_of_patch).collect(),
            _ => return ToolUse::Other(text("command").map(str::to_owned)),
        };
        match files.is_empty() {
            true => ToolUse::Other(None),
            false => ToolUse::Edit(files.into_iter().map(|file| self.cwd.join(file)).collect()),
        }
    }
}

/// From a line such as `*** Update File: a.js`.
fn file_of_patch(line: &str) -> Option<&str> {
    Some(line.trim().strip_prefix("*** ")?.split_once(": ")?.1)
}
