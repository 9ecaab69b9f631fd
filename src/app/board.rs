//! What a person sees of the ledger: the unit tree, one unit's log, and the footer.

pub mod log;
pub mod words;

use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;

use crate::change::workspace::Workspace;
use crate::failure::{Result, Warning};
use crate::ids::UnitId;
use crate::review::transcripts_dir;
use crate::store::failure::LedgerFlaw;
use crate::store::line::Entry;
use crate::waves::names;
use crate::waves::next::{Next, Wait};
use crate::waves::steps::close;
use crate::waves::unit::Unit;
use crate::waves::views::{self, Position};

/// Finished trees beyond the newest few are only counted.
const FINISHED_SHOWN: usize = 3;

/// The started reviewers' transcripts. The oldest are removed to make room.
pub struct Transcripts {
    /// Relative to the caller's directory, if it lies there.
    pub dir: PathBuf,
    pub kept: HashSet<String>,
}

fn transcripts(workspace: &Workspace) -> Transcripts {
    let dir = transcripts_dir(workspace.ledger.dir());
    let files = fs::read_dir(&dir).into_iter().flatten().flatten();
    let kept = files.map(|file| file.file_name().to_string_lossy().into_owned()).collect();
    Transcripts { dir: dir.strip_prefix(&workspace.context.cwd).unwrap_or(&dir).to_owned(), kept }
}

pub struct Board {
    pub hidden_trees: usize,
    /// Each with its depth.
    pub units: Vec<(usize, Position)>,
    /// What would stop a unit from closing.
    pub problems: Vec<(UnitId, Warning)>,
    pub transcripts: Transcripts,
    pub flaw: Option<LedgerFlaw>,
}

pub fn board(workspace: &Workspace) -> Result<Board> {
    let flaw = workspace.ledger.health(&workspace.context.cancel)?.flaw;
    let transcripts = transcripts(workspace);
    let mut board = workspace.read_state(|state| {
        let (open, finished): (Vec<&Unit>, Vec<&Unit>) = state.roots().partition(|root| root.is_open());
        let hidden_trees = finished.len().saturating_sub(FINISHED_SHOWN);
        let shown = finished[hidden_trees..].iter().chain(&open).flat_map(|root| state.subtree(root));
        let units = shown.map(|(depth, unit)| (depth, Position::of(state, unit, workspace.settings)));
        Ok(Board { hidden_trees, units: units.collect(), problems: Vec::new(), transcripts, flaw })
    })?;
    for (_, position) in &mut board.units {
        board.problems.extend(close::foresee(workspace, position).map(|problem| (position.unit.id.clone(), problem)));
    }
    Ok(board)
}

pub struct UnitLog {
    pub unit: Unit,
    pub entries: Vec<Entry>,
    pub transcripts: Transcripts,
    pub flaw: Option<LedgerFlaw>,
}

/// `name` may be a short one.
pub fn log(workspace: &Workspace, name: &UnitId) -> Result<UnitLog> {
    let Workspace { ledger, context, .. } = workspace;
    let id = &names::find_unit(workspace, name.as_str())?;
    Ok(UnitLog {
        unit: workspace.read_state(|state| state.unit(id).cloned())?,
        entries: ledger.history(&context.cancel, id)?,
        transcripts: transcripts(workspace),
        flaw: ledger.health(&context.cancel)?.flaw,
    })
}

pub fn position(workspace: &Workspace, id: &UnitId) -> Result<Position> {
    workspace.read_state(|state| Ok(Position::of(state, state.unit(id)?, workspace.settings)))
}

pub struct Footer {
    pub open: usize,
    /// Of the unit that most needs attention.
    pub next: Next,
}

/// Nothing when no unit is open.
pub fn footer(workspace: &Workspace) -> Result<Option<Footer>> {
    let urgency = |(unit, next): &(&Unit, Next)| {
        (matches!(next.wait, Wait::Person(_)), !matches!(next.wait, Wait::Units(_)), unit.last_event)
    };
    workspace.read_state(|state| {
        let waiting = state.open().map(|unit| (unit, views::next(state, unit, workspace.settings)));
        Ok(waiting.max_by_key(urgency).map(|(_, next)| Footer { open: state.open().count(), next }))
    })
}
