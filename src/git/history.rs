//! Questions about how commits are related.

use super::Git;
use super::run::Command;
use super::work::{SIGNOFF_DIR, Work};
use crate::failure::Result;
use crate::ids::{CommitId, TreeId};
use crate::text::list;

/// How many commits are searched for a tree. One that is not found counts as rewritten, which errs towards review.
const MAX_SEARCHED: &str = "--max-count=500";

pub(super) struct Commit {
    pub id: CommitId,
    pub tree: TreeId,
    pub parents: Vec<CommitId>,
    pub subject: String,
}

impl Commit {
    fn parse(line: &str) -> Option<Self> {
        let [id, tree, parents, subject] = line.splitn(4, '\0').collect::<Vec<_>>()[..] else { return None };
        let parents = parents.split_whitespace().map(CommitId::new).collect();
        Some(Self { id: CommitId::new(id), tree: TreeId::new(tree), parents, subject: subject.into() })
    }

    pub fn with_subject(self) -> (CommitId, String) {
        (self.id, self.subject)
    }
}

pub(super) fn outside_signoffs() -> String {
    format!(":(top,exclude){SIGNOFF_DIR}/")
}

impl Git<'_> {
    pub(super) fn walk(&self, tips: &[CommitId], known: &[CommitId], options: &[&str]) -> Result<Command<'_>> {
        let command = self.command(&["rev-list", "--topo-order", "--format=%H%x00%T%x00%P%x00%s"])?.args(options);
        let revisions = tips.iter().map(|id| format!("{id}\n")).chain(known.iter().map(|id| format!("^{id}\n")));
        Ok(command.args(["--stdin", "--"]).stdin(revisions.collect::<String>()))
    }

    /// The commits that `tips` contain and `known` do not, each before its parents.
    pub(super) fn between(&self, tips: &[CommitId], known: &[CommitId], options: &[&str]) -> Result<Vec<Commit>> {
        if tips.iter().all(|tip| known.contains(tip)) {
            return Ok(Vec::new());
        }
        let walked =
            self.once(format!("between {tips:?} {known:?} {options:?}"), || self.walk(tips, known, options)?.text())?;
        Ok(walked.lines().filter_map(Commit::parse).collect())
    }

    /// As [`Self::between`], but no merges, and only commits that change something outside the folder of sign-offs.
    pub(super) fn edits_between(&self, tips: &[CommitId], known: &[CommitId]) -> Result<Vec<Commit>> {
        if tips.iter().all(|tip| known.contains(tip)) {
            return Ok(Vec::new());
        }
        let walk = self.walk(tips, known, &["--no-merges", "--full-history"])?.args([outside_signoffs()]);
        Ok(walk.text()?.lines().filter_map(Commit::parse).collect())
    }

    /// The newest commits that `tip` shares with any of `others`.
    pub(super) fn shared(&self, tip: &CommitId, others: &[CommitId]) -> Result<Vec<CommitId>> {
        if others.is_empty() {
            return Ok(Vec::new());
        }
        if others.contains(tip) {
            return Ok(vec![tip.clone()]);
        }
        let command = self.command(&["merge-base", "--all", tip.as_str()])?.args(others.iter().map(CommitId::as_str));
        let ask = || Ok(command.answer()?.unwrap_or_default().lines().map(CommitId::new).collect());
        self.once(format!("shared {tip} {}", list(others)), ask)
    }

    /// Whether `commit` is `tip` or one of its ancestors.
    pub fn contains(&self, tip: &CommitId, commit: &CommitId) -> Result<bool> {
        if tip == commit {
            return Ok(true);
        }
        Ok(self.command(&["merge-base", "--is-ancestor", commit.as_str(), tip.as_str()])?.answer()?.is_some())
    }

    /// `commits` in their order, without those that another of them contains.
    pub(super) fn newest_of(&self, commits: Vec<CommitId>) -> Result<Vec<CommitId>> {
        let commits: indexmap::IndexSet<_> = commits.into_iter().collect();
        if commits.len() < 2 {
            return Ok(commits.into_iter().collect());
        }
        let newest =
            self.command(&["merge-base", "--independent"])?.args(commits.iter().map(CommitId::as_str)).text()?;
        Ok(commits.into_iter().filter(|commit| newest.contains(commit.as_str())).collect())
    }

    /// Those of `commits` that have not been collected as garbage.
    pub(super) fn existing(&self, commits: &[CommitId]) -> Result<Vec<CommitId>> {
        let found = self.look_up(&commits.iter().map(CommitId::as_str).collect::<Vec<_>>())?;
        Ok(found.into_iter().flatten().map(|object| CommitId::new(object.id)).collect())
    }

    pub fn is_shallow(&self) -> Result<bool> {
        Ok(self.common_dir()?.join("shallow").exists())
    }

    /// The commits from `known` to `tip` that have `tree`, sign-offs aside. Newest first.
    pub(super) fn commits_with_tree(&self, tree: &TreeId, tip: &CommitId, known: &[CommitId]) -> Result<Vec<CommitId>> {
        let commits = self.between(std::slice::from_ref(tip), known, &[MAX_SEARCHED])?;
        if commits.is_empty() {
            return Ok(Vec::new());
        }
        let pairs: String = commits.iter().map(|commit| format!("{} {tree}\n", commit.tree)).collect();
        let private = self.private_dir(tree.as_str())?;
        let args = ["diff-tree", "--stdin", "-r", "--raw", "--ignore-submodules=none", "--", &outside_signoffs()];
        let output = self.private_command(&private, &args)?.stdin(pairs).text()?;
        // Git repeats each pair, and follows it with a line that starts with a colon for each difference.
        let mut is_equal = Vec::new();
        for line in output.lines() {
            match is_equal.last_mut() {
                Some(last) if line.starts_with(':') => *last = false,
                _ => is_equal.push(true),
            }
        }
        Ok(commits.into_iter().zip(is_equal).filter(|(_, is_equal)| *is_equal).map(|(commit, _)| commit.id).collect())
    }

    /// The whole message of each commit.
    pub fn messages(&self, commits: &[&CommitId]) -> Result<Vec<String>> {
        if commits.is_empty() {
            return Ok(Vec::new());
        }
        let list = self.command(&["rev-list", "--no-walk=unsorted", "--format=%x00%B%x00"])?;
        let text = list.args(commits.iter().map(|commit| commit.as_str())).args(["--"]).text()?;
        Ok(text.split('\0').skip(1).step_by(2).map(|message| message.trim().to_owned()).collect())
    }

    /// The work's commits with their subjects, newest first. A snapshot's private commit is not among them.
    pub fn commits_of(&self, work: &Work) -> Result<Vec<(CommitId, String)>> {
        Ok(self.between(work.head.as_slice(), &work.bases, &[])?.into_iter().map(Commit::with_subject).collect())
    }
}
