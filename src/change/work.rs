//! New work for a change, and how it relates to earlier work.

use super::changes::Changes;
use super::failure::SubmitFailure;
use super::state::Change;
use super::workspace::Workspace;
use crate::candidate::{Candidate, left_out_in};
use crate::failure::{Result, Warning};
use crate::git::work::{Found, LeftOut, Start, Work, WorkNote};
use crate::git::{Git, Likeness, words as git_words};
use crate::ids::CommitId;
use crate::review::verdict::Subject;
use crate::store::event::NewWork;
use crate::text::some_files;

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
        match &note {
            WorkNote::LeftOut(files) => warnings.extend(about_left_out(files)),
            note => warnings.push(Warning::new(git_words::note(note))),
        }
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

pub fn about_left_out(files: &[LeftOut]) -> Vec<Warning> {
    let unasked = Some(git_words::left_out(files)).filter(|words| !words.is_empty());
    unasked.map(Warning::new).into_iter().chain(git_words::others(files).map(Warning::news)).collect()
}

/// For signed work of which HEAD has some files and lacks others. That commit is not signed.
pub fn committed_in_part(git: &Git, Candidate { work, edits, .. }: &Candidate) -> Result<Option<Warning>> {
    let Some(head) = work.head.as_ref().filter(|head| work.is_snapshot && !work.bases.contains(head)) else {
        return Ok(None);
    };
    let mut loose = git.changed_paths(&git.stripped_tree(head)?, &work.delta.tree)?;
    loose.retain(|path| edits.iter().any(|edit| edit.shown_path() == *path));
    Ok((!loose.is_empty() && loose.len() < edits.len()).then(|| {
        Warning::new(format!(
            "The sign-off holds for its files together, and HEAD lacks {}. So that commit is not signed. Commit the rest, \
             or have the commit signed by itself: submit with commitHash HEAD.",
            some_files(&loose)
        ))
    }))
}
