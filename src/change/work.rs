//! New work for a change, and how it relates to earlier work.

use super::changes::Changes;
use super::failure::SubmitFailure;
use super::state::Change;
use super::workspace::Workspace;
use crate::candidate::left_out_in;
use crate::failure::{Result, Warning};
use crate::git::words as git_words;
use crate::git::work::{Found, Start, Work, WorkNote};
use crate::git::{Git, Likeness};
use crate::ids::CommitId;
use crate::review::verdict::Subject;
use crate::store::event::NewWork;

/// How many of the newest changes are asked whether they answer for a commit. One that none of them has is unsigned.
pub const RECENT_CHANGES: usize = 50;

const GIT_CANNOT_REPLAY: &str =
    "The base has moved, and git before 2.40 cannot tell a clean rebase from an edit, so the verdict is void.";

/// The base that the caller has named, or else `usual`.
pub fn start(git: &Git, base: Option<&str>, usual: Start) -> Result<Start> {
    base.map_or(Ok(usual), |base| git.expand(base).map(Start::Given))
}

/// Refuses work that holds nothing to sign.
pub fn require_some((work, notes): &Found, commit: Option<&CommitId>) -> Result<()> {
    if work.delta.is_empty() || notes.iter().any(|note| matches!(note, WorkNote::OnlyLastCommit { .. })) {
        return Err(
            SubmitFailure::EmptyChange { is_commit: commit.is_some(), left_out: left_out_in(notes).to_vec() }.into()
        );
    }
    Ok(())
}

/// `work` as the change's next, with what its author should know about it.
pub fn as_new(
    workspace: &Workspace<impl Changes>,
    change: &Change,
    work: &Work,
    notes: &[WorkNote],
) -> Result<(NewWork, Vec<Warning>)> {
    let mut warnings = Vec::new();
    let mut unsigned_before = 0;
    for mut note in notes.iter().cloned() {
        if let WorkNote::BeforeBase { commits } = &mut note {
            drop_signed(workspace, commits)?;
            unsigned_before = commits.len();
            if commits.is_empty() {
                continue;
            }
        }
        warnings.push(Warning::new(git_words::note(&note)));
    }
    let likeness = likeness(&workspace.git(), change, work)?;
    warnings.extend((likeness == Likeness::GitTooOld).then(|| Warning::new(GIT_CANNOT_REPLAY)));
    Ok((
        NewWork { is_replay: likeness == Likeness::Replayed, unsigned_before, ..NewWork::of(Box::new(work.clone())) },
        warnings,
    ))
}

/// Only a verdict is worth a replay. Earlier work that git has collected is like nothing.
fn likeness(git: &Git, change: &Change, work: &Work) -> Result<Likeness> {
    let Some(judged) = change.history.current(Subject::Code).and(change.delta()) else {
        return Ok(Likeness::Different);
    };
    Ok(git.unless_collected(&judged.trees(), git.compare(judged, &work.delta))?.unwrap_or(Likeness::Different))
}

/// Leaves the commits that are in no approved change's diff.
fn drop_signed(workspace: &Workspace<impl Changes>, commits: &mut Vec<(CommitId, String)>) -> Result<()> {
    let signed: Vec<Work> = workspace.read_state(|state| {
        let approved = state.all().rev().filter(|change| change.is_approved());
        Ok(approved.filter_map(Change::work).take(RECENT_CHANGES).cloned().collect())
    })?;
    for work in signed {
        let Some((newest, _)) = commits.first() else { break };
        let covered = workspace.git().covered_by(&work, newest)?;
        commits.retain(|(commit, _)| !covered.contains(commit));
    }
    Ok(())
}
