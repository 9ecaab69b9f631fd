//! Whether a change's branch has gone past its work.

use std::cmp::Reverse;

use super::changes::Changes;
use super::content::{Ahead, AheadBy};
use super::state::Change;
use super::work::RECENT_CHANGES;
use super::workspace::Workspace;
use crate::failure::Result;
use crate::git::work::Work;
use crate::git::{End, Target};

/// Nothing if the change's work is its branch's real end, or if other changes answer for the rest.
pub fn ahead(workspace: &Workspace<impl Changes>, change: &Change, target: Option<&Target>) -> Result<Option<Ahead>> {
    let Some(work) = change.work() else { return Ok(None) };
    let git = workspace.git();
    let end = git.branch_end(work, target)?;
    let how = match end.kind {
        End::Merged => return Ok(None),
        End::Rewritten => AheadBy::Rewrite,
        End::Continued if end.tree == work.delta.tree || Some(&end.commit) == work.head.as_ref() => return Ok(None),
        // Only the target has come in. The verdict can be carried, but no check has run on the result.
        End::Continued if git.uncovered(work, &end.commit, &[], target)?.is_empty() => AheadBy::Rewrite,
        End::Continued => {
            let others = workspace.read_state(|state| Ok(other_work(state, change)))?;
            let uncovered = git.uncovered(work, &end.commit, &Vec::from_iter(&others), target)?;
            if uncovered.is_empty() {
                return Ok(None);
            }
            AheadBy::Commits(uncovered)
        }
    };
    Ok(Some(Ahead { work: work.commit.clone(), end: end.commit, branch: end.branch, how }))
}

/// An aborted change answers for nothing.
fn other_work(state: &impl Changes, change: &Change) -> Vec<Work> {
    let mut others: Vec<&Change> =
        state.all().filter(|other| other.id != change.id && other.work().is_some()).collect();
    others.sort_by_key(|other| Reverse(other.last_event));
    let answering = others.into_iter().filter(|other| !other.is_aborted());
    answering.filter_map(Change::work).take(RECENT_CHANGES).cloned().collect()
}
