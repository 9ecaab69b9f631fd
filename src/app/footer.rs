//! The footer, and the reminder that sends an agent back.

use crate::change::changes::Changes;
use crate::change::next::Wait;
use crate::change::workspace::Workspace;
use crate::failure::Result;
use crate::policy::settings::Settings;
use crate::text::{count, excerpt, list_by, some_files};
use crate::waves::next::next_of;
use crate::waves::state::{Item, State};

/// Nothing when all is signed and no unit is open. The end is what a narrow terminal cuts.
pub fn footer(workspace: &Workspace<State>, unsigned_files: usize) -> Result<Option<String>> {
    let mut parts = Vec::from_iter((unsigned_files > 0).then(|| format!("{} unsigned", count(unsigned_files, "file"))));
    parts.extend(workspace.read_state(|state| Ok(most_urgent(state, workspace.settings)))?);
    Ok((!parts.is_empty()).then(|| excerpt(&format!("countersign: {}", list_by(parts, " · ")))))
}

fn most_urgent(state: &State, settings: &Settings) -> Option<String> {
    let waiting = state.open().map(|item| (item, next_of(state, item, &state.facts(item.change(), settings)).0));
    let (item, next) = waiting.max_by_key(|(item, next)| {
        (matches!(next.wait, Wait::Person(_)), !matches!(next.wait, Wait::Others(_)), item.change().last_event)
    })?;
    Some(match (state.open().count(), item) {
        // A change's name is long, and says nothing while it is the only one.
        (1, Item::Change(_)) => format!("a change waits for {}", next.waits_for),
        (open, _) => format!("{open} open · {} waits for {}", next.id, next.waits_for),
    })
}

/// `pi -p` prints only the last answer, so this asks for a whole one.
pub fn reminder(files: &[String], tool: &str) -> String {
    format!(
        "You changed files that no reviewer has signed: {}. If the work is ready, call {tool}. Otherwise tell the \
         user plainly that it is unsigned, and why. Either way, end with your full answer.",
        some_files(files)
    )
}
