//! Letting go of what ended units and killed processes have left behind.

use super::workspace::Workspace;
use crate::ids::UnitId;
use crate::process::scratch;

/// Frees what ended units kept from `git gc`, and what killed processes left in the temporary directory. Whatever is
/// left by a failure here goes when the next unit ends.
pub fn release_ended(workspace: &Workspace) {
    scratch::sweep(&std::env::temp_dir());
    let ended = workspace.read_state(|state| {
        let had_work = state.units().filter(|unit| !unit.is_open() && (unit.design.is_some() || unit.is_submitted()));
        Ok(had_work.map(|unit| unit.id.clone()).collect::<Vec<_>>())
    });
    let ended = ended.unwrap_or_default();
    if !ended.is_empty() {
        let _ = workspace.git().unpin_all(&ended.iter().map(UnitId::as_str).collect::<Vec<_>>());
    }
}
