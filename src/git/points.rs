//! The states that a piece of work has passed through, any of which may be where a task starts.

use std::slice;

use super::Git;
use super::file::Edit;
use super::status::is_signoff;
use super::work::{Delta, Work};
use crate::failure::Result;
use crate::ids::{CommitId, TreeId};

/// Each is compared with the base, so their cost grows with the square of their number.
const MAX_POINTS: &str = "--max-count=200";

impl Git<'_> {
    /// The work's commits with their trees, newest first. They end at a merge, before which the base is another.
    pub fn points(&self, work: &Work) -> Result<Vec<(CommitId, TreeId)>> {
        let commits = self.between(work.head.as_slice(), &work.bases, &["--first-parent", MAX_POINTS])?;
        let end = commits.iter().position(|commit| commit.parents.len() > 1).map_or(commits.len(), |merge| merge + 1);
        Ok(commits.into_iter().take(end).map(|commit| (commit.id, commit.tree)).collect())
    }

    /// What each of `trees` changes in `base`, sign-offs aside.
    pub fn edits_to(&self, base: &TreeId, trees: &[&TreeId]) -> Result<Vec<Vec<Edit>>> {
        let delta = |tree: &&TreeId| Delta { base: None, base_tree: base.clone(), tree: (*tree).clone() };
        let mut lists = self.edits_of(&Vec::from_iter(&trees.iter().map(delta).collect::<Vec<_>>()))?;
        lists.iter_mut().for_each(|edits| edits.retain(|edit| !is_signoff(edit.path.as_bytes())));
        Ok(lists)
    }

    /// The tree that `earlier` work gives on top of the base of `work`. None on a conflict, or with nothing in common.
    pub fn on_base_of(&self, work: &Work, earlier: &Work) -> Result<Option<TreeId>> {
        match &work.delta.base {
            base if earlier.delta.base_tree == work.delta.base_tree || *base == earlier.head => {
                Ok(Some(earlier.delta.tree.clone()))
            }
            None => Ok(None),
            Some(base) if self.shared(&earlier.commit, slice::from_ref(base))? == slice::from_ref(base) => {
                Ok(Some(earlier.delta.tree.clone()))
            }
            Some(base) => self.clean_merge(base, &earlier.commit),
        }
    }

    /// How many lines differ. A binary file counts as one.
    pub fn distance(&self, from: &TreeId, to: &TreeId) -> Result<u64> {
        Ok(self.changed_files(from, to)?.iter().map(|file| (file.added + file.removed).max(1)).sum())
    }
}
