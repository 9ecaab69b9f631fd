//! A branch's own line of commits: how they were merged, and who wrote them.

use std::collections::HashSet;
use std::slice;

use super::Git;
use super::history::outside_signoffs;
use super::work::SIGNOFF_DIR;
use crate::failure::Result;
use crate::ids::{CommitId, TreeId};

/// A commit at which signed work may end: a merge, one that touches the folder of sign-offs, or the tip.
pub struct Stop {
    pub commit: CommitId,
    pub parents: Vec<CommitId>,
}

impl Git<'_> {
    /// Where the first parents of `tip` leave the `known` commits, and the stops since, oldest first. None if they
    /// reach no known commit.
    pub fn line(&self, tip: &CommitId, known: &[CommitId]) -> Result<Option<(CommitId, Vec<Stop>)>> {
        let tips = slice::from_ref(tip);
        let commits = self.between(tips, known, &["--first-parent"])?;
        let Some(oldest) = commits.last() else { return Ok(Some((tip.clone(), Vec::new()))) };
        let Some(start) = oldest.parents.first().cloned() else { return Ok(None) };
        let in_folder = self.walk(tips, known, &["--first-parent"])?.args([format!(":(top){SIGNOFF_DIR}/")]).text()?;
        let in_folder: HashSet<&str> = in_folder.lines().filter_map(|line| line.strip_prefix("commit ")).collect();
        let stops = commits
            .into_iter()
            .rev()
            .filter(|it| it.id == *tip || it.parents.len() > 1 || in_folder.contains(it.id.as_str()));
        Ok(Some((start, stops.map(|it| Stop { commit: it.id, parents: it.parents }).collect())))
    }

    /// Whether `merge` is what its parents give when nobody has a hand in it, sign-offs aside.
    pub fn is_clean_merge(&self, merge: &CommitId, ours: &CommitId, theirs: &CommitId) -> Result<bool> {
        Ok(self.clean_merge(ours, theirs)? == Some(self.stripped_tree(merge)?))
    }

    /// The trees of the commits that `head` adds to `target`, newest first.
    pub fn trees_added(&self, head: &CommitId, target: &CommitId) -> Result<Vec<TreeId>> {
        let commits = self.between(slice::from_ref(head), slice::from_ref(target), &["--max-count=200"])?;
        Ok(commits.into_iter().map(|commit| commit.tree).collect())
    }

    /// The names of the authors of those commits. One that only adds a record does not count.
    pub fn authors_added(&self, head: &CommitId, target: &CommitId) -> Result<HashSet<String>> {
        let range = [head.to_string(), format!("^{target}"), "--".into(), outside_signoffs()];
        let listed =
            self.command(&["rev-list", "--no-merges", "--full-history", "--format=%x00%an"])?.args(range).text()?;
        Ok(listed.lines().filter_map(|line| line.strip_prefix('\0')).map(str::to_owned).collect())
    }

    /// Those of `paths` that git merges by a driver which hides conflicts, such as `union`, with its name.
    pub fn merge_drivers(&self, paths: &[&str]) -> Result<Vec<(String, String)>> {
        if paths.is_empty() {
            return Ok(Vec::new());
        }
        let answer = self.command(&["check-attr", "-z", "--stdin", "merge"])?.stdin(paths.join("\0") + "\0").text()?;
        let drivers = answer.split('\0').skip(2).step_by(3).zip(paths);
        let hiding = drivers.filter(|(driver, _)| !["unspecified", "set", "unset", "text", "binary"].contains(driver));
        Ok(hiding.map(|(driver, path)| ((*path).to_owned(), driver.to_owned())).collect())
    }

    /// The name under which the user commits.
    pub fn user_name(&self) -> Option<String> {
        let identity = self.command(&["var", "GIT_AUTHOR_IDENT"]).and_then(|it| it.text()).ok()?;
        Some(identity.rsplit_once(" <")?.0.to_owned())
    }
}
