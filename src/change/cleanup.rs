//! Letting go of what ended changes and killed processes have left behind.

use super::changes::Changes;
use super::workspace::Workspace;
use crate::ids::UnitId;
use crate::process::scratch;

/// Frees what ended changes kept from `git gc`, and what killed processes left in the temporary directory. Whatever is
/// left by a failure here goes when the next change ends.
pub fn release_ended(workspace: &Workspace<impl Changes>) {
    scratch::sweep(&std::env::temp_dir());
    let ended = workspace.read_state(|state| {
        let had_work =
            state.all().filter(|change| !change.is_open() && (change.design.is_some() || change.commit.is_some()));
        Ok(had_work.map(|change| change.id.clone()).collect::<Vec<_>>())
    });
    let ended = ended.unwrap_or_default();
    if !ended.is_empty() {
        let _ = workspace.git().unpin_all(&ended.iter().map(UnitId::as_str).collect::<Vec<_>>());
    }
}
