//! What a person sees of the ledger: the unit tree, one unit's log, and the footer.

pub mod log;
pub mod words;

use std::fs;

use crate::change::changes::Changes;
use crate::change::next::Position;
use crate::change::state::Change;
use crate::change::unsigned;
use crate::change::workspace::Workspace;
use crate::failure::{Result, Warning};
use crate::ids::UnitId;
use crate::review::{Transcripts, transcripts_dir};
use crate::store::failure::LedgerFlaw;
use crate::store::line::Entry;
use crate::waves::names;
use crate::waves::state::{Item, State};
use crate::waves::steps::close;

/// Finished trees beyond the newest few are only counted.
const FINISHED_SHOWN: usize = 3;

fn transcripts(workspace: &Workspace<State>) -> Transcripts {
    let dir = transcripts_dir(workspace.ledger.dir());
    let files = fs::read_dir(&dir).into_iter().flatten().flatten();
    let kept = files.map(|file| file.file_name().to_string_lossy().into_owned()).collect();
    Transcripts { dir: dir.strip_prefix(&workspace.context.cwd).unwrap_or(&dir).to_owned(), kept }
}

pub struct Board {
    pub hidden_trees: usize,
    /// Each with its depth.
    pub units: Vec<(usize, Position)>,
    /// The files of signed work that have unsigned edits by now.
    pub edited: Vec<(UnitId, Vec<String>)>,
    /// What would stop a unit from closing.
    pub problems: Vec<(UnitId, Warning)>,
    pub transcripts: Transcripts,
    pub flaw: Option<LedgerFlaw>,
}

pub fn board(workspace: &Workspace<State>) -> Result<Board> {
    let flaw = workspace.ledger.health(&workspace.context.cancel)?.flaw;
    let (hidden_trees, shown) = workspace.read_state(|state| {
        let (open, finished): (Vec<&Item>, Vec<&Item>) = state.roots().partition(|root| root.change().is_open());
        let hidden_trees = finished.len().saturating_sub(FINISHED_SHOWN);
        let shown = finished[hidden_trees..].iter().chain(&open).flat_map(|root| state.subtree(root));
        Ok((hidden_trees, shown.map(|(depth, item)| (depth, item.clone())).collect::<Vec<_>>()))
    })?;
    let mut board = Board {
        hidden_trees,
        units: Vec::new(),
        edited: Vec::new(),
        problems: Vec::new(),
        transcripts: transcripts(workspace),
        flaw,
    };
    for (depth, item) in shown {
        let (facts, problem) = close::foresee(workspace, &item)?;
        board.problems.extend(problem.map(|problem| (item.change().id.clone(), problem)));
        board.units.push((depth, workspace.read_state(|state| Ok(state.position(item.change(), &facts)))?));
    }
    let signed = board.units.iter().map(|(_, it)| &it.change).filter(|it| it.is_approved() && !it.is_aborted());
    let signed: Vec<&Change> = signed.collect();
    if !signed.is_empty() {
        board.edited = unsigned::edited_since(workspace, &signed)?;
    }
    Ok(board)
}

pub struct UnitLog {
    pub position: Position,
    pub entries: Vec<Entry>,
    pub transcripts: Transcripts,
    pub flaw: Option<LedgerFlaw>,
}

/// `name` may be a short one.
pub fn log(workspace: &Workspace<State>, name: &UnitId) -> Result<UnitLog> {
    let Workspace { ledger, context, .. } = workspace;
    let id = &names::find_unit(workspace, name.as_str())?;
    Ok(UnitLog {
        position: workspace.position(id, Vec::new())?,
        entries: ledger.history(&context.cancel, id)?,
        transcripts: transcripts(workspace),
        flaw: ledger.health(&context.cancel)?.flaw,
    })
}
