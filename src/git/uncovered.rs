//! The commits on a unit's branch that nobody has reviewed.

use std::collections::HashSet;
use std::slice;

use super::Git;
use super::target::Target;
use super::work::Work;
use crate::failure::Result;
use crate::ids::CommitId;

impl Git<'_> {
    /// The commits up to `end`, newest first, that are in neither this work nor any of `others`, and that did not come
    /// from the target. A clean merge does not count, nor does a commit of sign-offs alone.
    pub fn uncovered(
        &self,
        work: &Work,
        end: &CommitId,
        others: &[&Work],
        target: Option<&Target>,
    ) -> Result<Vec<(CommitId, String)>> {
        if work.head.as_ref() == Some(end) || self.stripped_tree(end)? == work.delta.tree {
            return Ok(Vec::new());
        }
        let tips = slice::from_ref(end);
        let known = [&work.bases, work.head.as_slice(), self.place_of(work, end)?.as_slice()].concat();
        let later = self.between(tips, &known, &[])?;
        let mut covered = self.brought_from_target(work, end, &known, target)?;
        for other in others {
            if later.iter().all(|commit| covered.contains(&commit.id)) {
                break;
            }
            covered.extend(self.covered_by(other, end)?);
        }
        let edits: HashSet<_> = self.edits_between(tips, &known)?.into_iter().map(|commit| commit.id).collect();
        let mut uncovered = Vec::new();
        for commit in later.into_iter().filter(|commit| !covered.contains(&commit.id)) {
            let counts = match &commit.parents[..] {
                [] | [_] => edits.contains(&commit.id),
                [ours, theirs] => !self.is_clean_merge(&commit.id, ours, theirs)?,
                _ => true,
            };
            if counts {
                uncovered.push(commit.with_subject());
            }
        }
        Ok(uncovered)
    }

    /// The commits of another unit's diff that `end` has. A unit whose objects are gone covers nothing.
    pub fn covered_by(&self, other: &Work, end: &CommitId) -> Result<Vec<CommitId>> {
        let needed = [&other.bases, slice::from_ref(&other.commit)].concat();
        if self.existing(&needed)?.len() < needed.len() {
            return Ok(Vec::new());
        }
        let tips = [other.head.as_slice(), self.place_of(other, end)?.as_slice()].concat();
        Ok(self.between(&tips, &other.bases, &[])?.into_iter().map(|commit| commit.id).collect())
    }

    /// The commits from `known` to `end` that the target has, unless it got them from this branch.
    fn brought_from_target(
        &self,
        work: &Work,
        end: &CommitId,
        known: &[CommitId],
        target: Option<&Target>,
    ) -> Result<HashSet<CommitId>> {
        let branch = work.branch.as_ref();
        let Some(target) = target else { return Ok(HashSet::new()) };
        let forks = self.shared(end, &target.copies_for(branch))?;
        let in_target = self.between(&forks, known, &[])?;
        if in_target.is_empty() {
            return Ok(HashSet::new());
        }
        let moves = self.moves_of(branch)?;
        let own = if moves.is_empty() {
            let first_parents = self.between(slice::from_ref(end), known, &["--first-parent"])?;
            first_parents.into_iter().map(|commit| commit.id).collect()
        } else {
            self.made_by(&moves, known, target.is(branch).then_some(target))?
        };
        Ok(in_target.into_iter().map(|commit| commit.id).filter(|id| !own.contains(id)).collect())
    }
}
