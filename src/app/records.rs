//! Writing sign-offs into the project, and removing those of merged work.

use crate::change::changes::Changes;
use crate::change::secrets;
use crate::change::workspace::Workspace;
use crate::failure::Result;
use crate::verify::branch::{Verification, verify_commit};
use crate::verify::failure::SignOffFailure;
use crate::verify::tip::{Named, Tip};
use crate::verify::weigh::Source;
use crate::verify::{Record, folder};
use crate::waves::names;
use crate::waves::state::State;

pub struct Export {
    /// Paths from the top of the worktree.
    pub written: Vec<String>,
    /// Of the working tree, as it was before.
    pub verification: Verification,
}

/// Writes the records of the ledger's sign-offs that cover the working tree's change.
pub fn export(workspace: &Workspace<State>, base: Option<&str>) -> Result<Export> {
    secrets::learn(workspace)?;
    let git = workspace.git();
    let head = git.snapshot()?.commit;
    let verification =
        verify_commit(workspace, Named::find(&git, base, workspace.settings)?.tip_for(&git, &head)?, head)?;
    let local = verification.used.iter().filter(|evidence| evidence.source == Source::Ledger);
    let records: Vec<Record> = local.map(|evidence| evidence.record.clone().for_others(&git)).collect();
    let new = records.iter().filter(|record| !folder::holds(&git.repo.root, record));
    let written = new.map(|record| folder::write(&git.repo.root, record)).collect::<Result<_>>()?;
    Ok(Export { written, verification: verification.masked(&workspace.context.masker()) })
}

/// Writes the record of one unit's sign-off, whatever the worktree holds, and gives its path.
pub fn export_unit(workspace: &Workspace<State>, name: &str) -> Result<String> {
    workspace.require_sound_ledger()?;
    secrets::learn(workspace)?;
    let id = &names::find_unit(workspace, name)?;
    let sign_off = workspace.read_state(|state| Ok(state.standing_sign_off(state.change(id)?)))?;
    let (git, sign_off) = (workspace.git(), sign_off.ok_or_else(|| SignOffFailure::NotSigned(id.clone()))?);
    let edits = git.edits(sign_off.delta.base_tree.as_str(), sign_off.delta.tree.as_str())?;
    folder::write(&git.repo.root, &Record::new(sign_off, edits).for_others(&git))
}

pub struct Pruned {
    pub target: Tip,
    pub removed: Vec<String>,
}

/// Removes from the worktree the records that the target holds. Its remote copy decides, where there is one.
pub fn prune(workspace: &Workspace<State>, base: Option<&str>) -> Result<Pruned> {
    let git = workspace.git();
    let target = Named::find(&git, base, workspace.settings)?.published()?;
    Ok(Pruned { removed: folder::remove_those_of(&git, &target.commit)?, target })
}
