//! Finding where work starts. In doubt the base moves back, so that the diff shows more and never less.

use std::collections::HashSet;
use std::slice;

use super::Git;
use super::failure::GitFailure;
use super::snapshot::Snapshot;
use super::target::Target;
use super::work::{BaseOrigin, Began, Branch, Delta, Found, LeftOut, Scope, Start, Widening, Work, WorkNote};
use crate::failure::Result;
use crate::ids::{CommitId, TreeId};

/// The search for one piece of work's base.
struct BaseSearch<'a> {
    git: &'a Git<'a>,
    head: &'a CommitId,
    is_snapshot: bool,
    branch: Option<&'a Branch>,
    previous: Option<&'a Work>,
    target: Option<&'a Target>,
    /// The copies of the target that the work is measured against.
    copies: Vec<CommitId>,
    /// Where the work's history leaves theirs.
    forks: Vec<CommitId>,
    notes: Vec<WorkNote>,
}

/// Where work ends: at a commit, or in the working tree.
#[derive(Clone)]
pub struct WorkTip {
    commit: CommitId,
    tree: TreeId,
    head: Option<CommitId>,
    branch: Option<Branch>,
    left_out: Vec<LeftOut>,
}

impl Git<'_> {
    /// With no commit, this takes a snapshot.
    pub fn work_tip(&self, commit: Option<&CommitId>, scope: &Scope) -> Result<WorkTip> {
        let Some(commit) = commit else {
            let Snapshot { commit, tree, head, branch, left_out, .. } = self.snapshot_of(scope)?;
            return Ok(WorkTip { commit, tree, head, branch: Some(branch), left_out });
        };
        let (tree, branch) = (self.stripped_tree(commit)?, self.branch_of(commit)?);
        Ok(WorkTip { commit: commit.clone(), tree, head: Some(commit.clone()), branch, left_out: Vec::new() })
    }

    /// The work at `commit`, or in the working tree.
    pub fn work(
        &self,
        commit: Option<&CommitId>,
        start: Start,
        previous: Option<&Work>,
        target: Option<&Target>,
    ) -> Result<Found> {
        self.work_to(self.work_tip(commit, &Scope::All)?, start, previous, target)
    }

    /// `previous` is the same change's last work, whose base is followed.
    pub fn work_to(
        &self,
        tip: WorkTip,
        start: Start,
        previous: Option<&Work>,
        target: Option<&Target>,
    ) -> Result<Found> {
        let WorkTip { commit, tree, head, branch, left_out } = tip;
        let is_snapshot = head.as_ref() != Some(&commit);
        let (bases, base_tree, origin, mut notes) = match (&head, &start) {
            (None, Start::Given(base)) => {
                (vec![base.clone()], self.stripped_tree(base)?, BaseOrigin::Given, Vec::new())
            }
            (None, Start::Target | Start::Session(_)) => {
                (Vec::new(), self.empty_tree()?, BaseOrigin::Target, Vec::new())
            }
            (None, Start::Design { .. }) => (Vec::new(), self.empty_tree()?, BaseOrigin::Design, Vec::new()),
            (Some(head), _) => {
                let branch = branch.as_ref();
                let notes = Vec::new();
                let copies = target.map(|target| target.copies_for(branch)).unwrap_or_default();
                let forks = self.shared(head, &copies)?;
                let mut search =
                    BaseSearch { git: self, head, is_snapshot, branch, previous, target, copies, forks, notes };
                let (mut bases, origin) = search.bases(&start)?;
                let base_tree = search.combine(&mut bases)?;
                search.note_commits_before(&bases)?;
                (bases, base_tree, origin, search.notes)
            }
        };
        notes.extend((!left_out.is_empty()).then_some(WorkNote::LeftOut(left_out)));
        let delta = Delta { base: bases.first().cloned(), base_tree, tree };
        Ok((Work { commit, is_snapshot, head, delta, bases, branch, origin }, notes))
    }
}

impl BaseSearch<'_> {
    fn on_target(&self) -> Option<&Target> {
        self.target.filter(|target| target.is(self.branch))
    }

    /// Whether all of the work would lie before `bases`.
    fn leaves_no_work(&self, bases: &[CommitId]) -> bool {
        !self.is_snapshot && bases.contains(self.head)
    }

    fn bases(&mut self, start: &Start) -> Result<(Vec<CommitId>, BaseOrigin)> {
        // A wave that first named the wrong worktree's HEAD says nothing about the work on another branch.
        let has_left_target = self.target.is_some() && self.on_target().is_none();
        let is_mistake = |it: &Work| it.origin == BaseOrigin::Parent && it.branch.as_ref() != self.branch;
        self.previous = self.previous.filter(|previous| !(has_left_target && is_mistake(previous)));

        match (start, self.previous) {
            (Start::Given(base), _) => Ok((vec![self.given(base)?], BaseOrigin::Given)),
            (Start::Session(began), None) if self.copies.is_empty() => Ok((self.before(began)?, BaseOrigin::Target)),
            (Start::Target | Start::Session(_), None) => Ok((self.fork_from_target()?, BaseOrigin::Target)),
            (Start::Target | Start::Session(_), Some(previous)) => Ok((self.follow(&previous.bases)?, previous.origin)),
            (Start::Design { head, branch }, _) => self.of_wave(head.as_ref(), branch.as_ref()),
        }
    }

    fn given(&mut self, given: &CommitId) -> Result<CommitId> {
        let shared = self.git.shared(self.head, slice::from_ref(given))?;
        let Some(used) = shared.into_iter().next().filter(|shared| shared != given) else { return Ok(given.clone()) };
        self.notes.push(WorkNote::GivenBaseDiverged { given: given.clone(), used: used.clone() });
        Ok(used)
    }

    fn fork_from_target(&mut self) -> Result<Vec<CommitId>> {
        if self.target.is_none() {
            self.notes.push(WorkNote::NoTarget);
        }
        if self.copies.is_empty() {
            return Ok(vec![self.head.clone()]);
        }
        if self.forks.is_empty() {
            return self.whole_history();
        }
        Ok(self.forks.clone())
    }

    /// The newest commit that was not made in the session.
    fn before(&mut self, Began { seconds, head }: &Began) -> Result<Vec<CommitId>> {
        let mut made = Vec::new();
        if head.as_ref() != Some(self.head) {
            let options = ["--first-parent", &format!("--max-age={seconds}")];
            made = self.git.between(slice::from_ref(self.head), &self.git.existing(head.as_slice())?, &options)?;
        }
        let bases = self.fork_from_target()?;
        Ok(made.last().map_or(bases, |oldest| oldest.parents.iter().take(1).cloned().collect()))
    }

    fn whole_history(&mut self) -> Result<Vec<CommitId>> {
        if self.git.is_shallow()? {
            return Err(GitFailure::ShallowHistory.into());
        }
        self.notes.push(WorkNote::Widened(Widening::NoCommonAncestor));
        Ok(Vec::new())
    }

    fn of_wave(&mut self, head: Option<&CommitId>, branch: Option<&Branch>) -> Result<(Vec<CommitId>, BaseOrigin)> {
        // Designing on the target and then branching off is the usual way.
        if let (Some(designed_on @ Branch::Named(name)), Some(made_on @ Branch::Named(_))) = (branch, self.branch)
            && designed_on != made_on
            && !self.target.is_some_and(|target| target.is(branch))
            && !self.git.renamed_from(name)?.contains(made_on)
        {
            self.notes.push(WorkNote::DesignedElsewhere { designed_on: designed_on.clone(), made_on: made_on.clone() });
        }
        let (bases, origin) = match self.previous {
            Some(previous) => (self.follow(&previous.bases)?, previous.origin),
            None => (self.follow(head.cloned().as_slice())?, BaseOrigin::Design),
        };
        if !self.leaves_no_work(&bases) {
            return Ok((bases, origin));
        }
        self.notes.push(WorkNote::OlderThanDesign { commit: self.head.clone() });
        if !self.copies.is_empty() && !self.leaves_no_work(&self.forks) {
            return Ok((self.fork_from_target()?, BaseOrigin::Target));
        }
        self.notes.push(WorkNote::OnlyLastCommit { commit: self.head.clone() });
        let parent = self.git.command(&["rev-parse", "--quiet", "--verify", &format!("{}^", self.head)])?.answer()?;
        if parent.is_none() && self.git.is_shallow()? {
            return Err(GitFailure::ShallowHistory.into());
        }
        Ok((parent.into_iter().map(CommitId::new).collect(), BaseOrigin::Parent))
    }

    /// Where work that started at `starts` starts now, after any rebase or merge.
    fn follow(&mut self, starts: &[CommitId]) -> Result<Vec<CommitId>> {
        let existing = self.git.existing(starts)?;
        let mut kept = self.git.shared(self.head, &existing)?;
        kept.sort_by_key(|commit| Some(commit) != starts.first());
        if self.leaves_no_work(&kept) {
            return Ok(kept);
        }
        let from_target = self.brought_in_since(&kept)?;
        let bases = self.git.newest_of([kept.clone(), from_target].concat())?;
        let Some(lost) = starts.first().filter(|start| !kept.contains(start)) else { return Ok(bases) };
        if existing.contains(lost) {
            let known = [&bases[..], &self.copies].concat();
            if !bases.is_empty() && self.git.edits_between(slice::from_ref(lost), &known)?.is_empty() {
                // All that the start had and the work lacks belongs to the target.
                return Ok(bases);
            }
            if let Some(copy) = self.rewritten_copy(lost, &bases)? {
                return self.git.newest_of([vec![copy], bases].concat());
            }
        }
        if bases.is_empty() {
            return self.whole_history();
        }
        self.notes.push(WorkNote::Widened(Widening::StartRewritten));
        Ok(bases)
    }

    /// The newest commits after `starts` that came from the target. The target may also have taken in the unit's own
    /// commits, by a push or a merge; those, and all that builds on them, stay in the diff.
    fn brought_in_since(&self, starts: &[CommitId]) -> Result<Vec<CommitId>> {
        let commits = self.git.between(&self.forks, starts, &[])?;
        if commits.is_empty() {
            return Ok(Vec::new());
        }
        let moves = self.git.moves_of(self.branch)?;
        let mut made_here = self.git.made_by(&moves, starts, self.on_target())?;
        if let Some(previous) = self.previous {
            made_here.extend(self.git.commits_of(previous)?.into_iter().map(|(id, _)| id));
        }
        let mut own: HashSet<_> = commits.iter().map(|it| it.id.clone()).filter(|id| made_here.contains(id)).collect();
        let may_hold_work = self.leaves_no_work(&self.forks) || self.on_target().is_some();
        let cannot_tell = moves.is_empty() || (own.is_empty() && self.leaves_no_work(&self.forks));
        if may_hold_work && cannot_tell {
            return Ok(Vec::new());
        }
        for commit in commits.iter().rev() {
            if commit.parents.iter().any(|parent| own.contains(parent)) {
                own.insert(commit.id.clone());
            }
        }
        let theirs: Vec<_> = commits.iter().filter(|commit| !own.contains(&commit.id)).collect();
        let parents: HashSet<_> = theirs.iter().flat_map(|commit| &commit.parents).collect();
        Ok(theirs.iter().map(|commit| commit.id.clone()).filter(|id| !parents.contains(id)).collect())
    }

    /// The commit that `lost` became when it was rebased or reworded: the oldest that has its edits on top of `bases`.
    fn rewritten_copy(&self, lost: &CommitId, bases: &[CommitId]) -> Result<Option<CommitId>> {
        let git = self.git;
        let tree_of = |commit: Option<&CommitId>| commit.map_or_else(|| git.empty_tree(), |it| git.stripped_tree(it));
        let base = git.shared(lost, bases)?.into_iter().next();
        let edits = Delta { base_tree: tree_of(base.as_ref())?, base, tree: git.stripped_tree(lost)? };
        let onto = tree_of(bases.first())?;
        let Some(expected) = git.replay_if_able(&edits, &onto)? else { return Ok(None) };
        if expected == onto {
            return Ok(bases.first().cloned());
        }
        Ok(git.commits_with_tree(&expected, self.head, bases)?.pop())
    }

    /// The tree that the diff starts from. Where `bases` cannot be merged, only the target's is kept.
    fn combine(&mut self, bases: &mut Vec<CommitId>) -> Result<TreeId> {
        if let [start, from_target] = &bases[..]
            && let Some(tree) = self.git.clean_merge(start, from_target)?
        {
            return Ok(tree);
        }
        if bases.len() > 1 {
            self.notes.push(WorkNote::Widened(Widening::BasesConflict));
            bases.drain(..bases.len() - 1);
        }
        bases.first().map_or_else(|| self.git.empty_tree(), |base| self.git.stripped_tree(base))
    }

    fn note_commits_before(&mut self, bases: &[CommitId]) -> Result<()> {
        if self.copies.is_empty() {
            return Ok(());
        }
        let before = self.git.edits_between(bases, &[&self.copies[..], &self.forks].concat())?;
        if !before.is_empty() {
            self.notes.push(WorkNote::BeforeBase { commits: before.into_iter().map(|it| it.with_subject()).collect() });
        }
        Ok(())
    }
}
