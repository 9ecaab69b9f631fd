//! What became of a sign-off's record.

use std::path::Path;

use crate::failure::{Failure, Warning};
use crate::git::work::SIGNOFF_DIR;
use crate::ids::UnitId;
use crate::text::count;

pub fn written(path: &Path, superseded: usize, is_skipped: bool) -> Warning {
    let advice = match superseded {
        0 => "Commit it with the work, or the team cannot verify it.".into(),
        _ => format!("It replaces {}. Commit that folder with the work.", count(superseded, "older record")),
    };
    let adding = if is_skipped { format!(" {}", how_to_add()) } else { String::new() };
    Warning::news(format!("The sign-off's record is {}. {advice}{adding}", path.display()))
}

pub fn not_written(id: &UnitId, cause: &Failure) -> Warning {
    let remedy = format!("Then run `countersign export {id}` on the work's branch.");
    Warning::new(format!("The sign-off's record was not written. {cause} {remedy}"))
}

pub fn would_not_count() -> Warning {
    Warning::new(
        "No record was written, because this pass would not count for the team. `countersign verify` says why.",
    )
}

pub fn removed(path: &Path) -> Warning {
    Warning::new(format!("The record {} is removed, as its pass no longer stands. Commit that too.", path.display()))
}

pub fn how_to_add() -> String {
    format!(
        "Its folder is ignored, or outside your sparse checkout, so add it with: git add --sparse --force :/{SIGNOFF_DIR}"
    )
}
