//! What has changed inside a submodule whose pointer has moved.

use super::{Git, Repo};
use crate::failure::Result;
use crate::ids::{CommitId, TreeId};

impl Git<'_> {
    /// The submodule's repository and its trees before and after, if this worktree has it with both commits. The trees
    /// are whole: only the outer repository's folder of sign-offs is looked after by `verify`.
    pub fn submodule_trees(&self, path: &str, from: &TreeId, to: &TreeId) -> Result<Option<(Repo, [TreeId; 2])>> {
        let dir = self.repo.root.join(path);
        let Some(repo) = Repo::around(&dir).ok().filter(|repo| repo.root == dir) else { return Ok(None) };
        let Some(after) = self.pointer(to, path)? else { return Ok(None) };
        let before = self.pointer(from, path)?;
        let inner = Git { context: self.context, repo: &repo };
        let commits: Vec<&str> = before.iter().chain([&after]).map(CommitId::as_str).collect();
        let trees = inner.unless_collected(&commits, inner.trees_of(before.as_ref(), &after))?;
        Ok(trees.map(|trees| (repo, trees)))
    }

    fn trees_of(&self, before: Option<&CommitId>, after: &CommitId) -> Result<[TreeId; 2]> {
        let tree_of = |commit| self.command(&["rev-parse", &format!("{commit}^{{tree}}")])?.text().map(TreeId::new);
        Ok([before.map_or_else(|| self.empty_tree(), tree_of)?, tree_of(after)?])
    }

    fn pointer(&self, tree: &TreeId, path: &str) -> Result<Option<CommitId>> {
        let entry = self.command(&["--literal-pathspecs", "ls-tree", tree.as_str(), "--", path])?.text()?;
        let id = entry.strip_prefix("160000 commit ").and_then(|rest| rest.split('\t').next());
        Ok(id.and_then(CommitId::parse))
    }
}
