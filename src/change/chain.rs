//! Fitting a task's record in among those that its branch has already.

use std::path::Path;

use super::changes::Changes;
use super::workspace::Workspace;
use crate::candidate::Candidate;
use crate::failure::Result;
use crate::git::Fork;
use crate::ids::TreeId;
use crate::review::verdict::SignedReview;
use crate::verify::folder;
use crate::verify::record::Record;
use crate::verify::signed::{Claim, Coverage, signed};
use crate::verify::weigh::{Evidence, Source};

/// Writes `new`, and removes the unmerged records that it makes needless: those of its change's earlier rounds, and
/// those of tasks that it has taken in. Gives its path, and their number.
pub fn write(
    workspace: &Workspace<impl Changes>,
    candidate: &Candidate,
    worktree: &Path,
    mut new: Record,
) -> Result<(String, usize)> {
    let (git, merged, work) = (workspace.git(), candidate.in_force.commit.as_ref(), &candidate.work);
    let others = folder::unmerged(&git, worktree, merged)?;
    if others.is_empty() {
        return Ok((folder::write(worktree, &new)?, 0));
    }
    let change = workspace.change(&new.sign_off.unit)?;
    let is_earlier_round = |old: &Record| {
        let is_its_reviewer = |it: &SignedReview| it.signature.session == old.sign_off.review.signature.session;
        old.sign_off.unit == change.id && change.history.reviews.iter().any(is_its_reviewer)
    };
    let fork = match merged.zip(work.head.as_ref()) {
        Some((merged, head)) => git.fork(head, merged)?,
        None => Fork::Made(work.delta.base_tree.clone()),
    };
    let up_to = |tree: &TreeId| -> Result<Coverage> {
        let edits = &git.edits(git.tree_at(&fork)?.as_str(), tree.as_str())?;
        let offered = others.iter().map(|record| Evidence::new(record.clone(), Source::Record, None)).collect();
        signed(&git, &Claim { from: &fork, edits, policy: candidate.policy(), history: None }, offered)
    };
    let Coverage { used, uncovered, carried, .. } = up_to(&work.delta.base_tree)?;
    new.carried = carried;
    let path = folder::write(worktree, &new)?;

    // Where all before its base is covered, no other record of its files is needed. Otherwise there is no telling.
    let is_superseded = |old: &&Record| {
        let shared =
            || old.edits.iter().filter_map(|old| Some((old, new.edits.iter().find(|it| it.path == old.path)?)));
        match uncovered.is_empty() {
            _ if **old == new || used.iter().any(|it| it.record == **old) => false,
            // An older commit may be followed by tasks that the worktree has.
            true => is_earlier_round(old) || (candidate.is_on_disk && shared().next().is_some()),
            false => is_earlier_round(old) && shared().any(|(old, new)| old.old == new.old),
        }
    };
    let superseded: Vec<&Record> = others.iter().filter(is_superseded).collect();
    superseded.iter().try_for_each(|old| folder::remove(worktree, &old.file_name()).map(drop))?;
    Ok((path, superseded.len()))
}
