//! What is to be signed: its base, tree, files, target and policy, resolved once and then handed on.

pub mod in_force;

use std::borrow::Cow;

use crate::failure::Result;
use crate::git::file::Edit;
use crate::git::work::{Found, LeftOut, Unasked, Work, WorkNote};
use crate::git::{Git, Holding, Target};
use crate::ids::CommitId;
use crate::policy::Policy;
use crate::policy::check::Check;
use crate::policy::failure::PolicyFailure;
use in_force::InForce;

#[derive(Clone)]
pub struct Candidate {
    pub work: Work,
    /// What its author should know about how it was found.
    pub notes: Vec<WorkNote>,
    pub edits: Vec<Edit>,
    pub target: Option<Target>,
    pub in_force: InForce,
    /// It was taken from the caller's working tree in this very call.
    pub is_on_disk: bool,
    /// It may be a stranger's, so it runs only on the bench, and with no credentials.
    pub is_foreign: bool,
}

impl Candidate {
    pub fn resolve(git: &Git, target: Option<Target>, (work, notes): Found) -> Result<Self> {
        let edits = git.edits(work.delta.base_tree.as_str(), work.delta.tree.as_str())?;
        let paths = edits.iter().map(Edit::shown_path).collect();
        let in_force = InForce::for_change(git, git.policy_commit(target.as_ref(), &work)?, &work.commit, paths)?;
        Ok(Self { work, notes, edits, target, in_force, is_on_disk: false, is_foreign: false })
    }

    /// For work that was found just now: at `commit`, or else in the working tree.
    pub fn of_new(git: &Git, target: Option<Target>, found: Found, commit: Option<&CommitId>) -> Result<Self> {
        Ok(Self { is_on_disk: commit.is_none(), ..Self::resolve(git, target, found)? })
    }

    /// The same work against `target`, which may have moved since.
    pub fn against(&self, git: &Git, target: Option<Target>) -> Result<Cow<'_, Self>> {
        if target == self.target {
            return Ok(Cow::Borrowed(self));
        }
        let commit = git.policy_commit(target.as_ref(), &self.work)?;
        let in_force = InForce::for_change(git, commit, &self.work.commit, self.in_force.paths.clone())?;
        Ok(Cow::Owned(Self { target, in_force, ..self.clone() }))
    }

    pub fn policy(&self) -> &Policy {
        &self.in_force.policy
    }

    pub fn required_checks(&self) -> Vec<&Check> {
        self.policy().checks_for(&self.in_force.paths)
    }

    pub fn new_files(&self) -> Vec<String> {
        self.edits.iter().filter(|edit| edit.old.is_none()).map(Edit::shown_path).collect()
    }

    /// Its edits of files that lie in the worktree, but none of a file that also holds an edit which was left out.
    pub fn edits_on_disk(&self) -> impl Iterator<Item = &Edit> {
        let is_own = |path: String| self.is_on_disk && !self.left_out().iter().any(|file| file.path == path);
        self.edits.iter().filter(move |edit| is_own(edit.shown_path()))
    }

    pub fn left_out(&self) -> &[LeftOut] {
        left_out_in(&self.notes)
    }

    /// An invalid policy would block all later work.
    pub fn require_valid_policy(&self, git: &Git) -> Result<()> {
        let fault = self.in_force.fault_left(git, self.work.delta.base.as_ref(), &self.work.commit)?;
        fault.map_or(Ok(()), |fault| Err(PolicyFailure::LeavesBadPolicy(fault).into()))
    }

    /// The worktree in which its checks can run. A snapshot has just seen all that there is to know about its own.
    pub fn holding(&self, git: &Git) -> Result<Holding> {
        if self.is_foreign {
            let (dir, differs) = (git.repo.root.clone(), self.in_force.paths.clone());
            return Ok(Holding { dir, differs, untracked: Vec::new(), overlooked: Vec::new() });
        }
        let paths = |kinds: &[Unasked]| -> Vec<String> {
            self.left_out().iter().filter(|file| kinds.contains(&file.why)).map(|file| file.path.clone()).collect()
        };
        let untracked = paths(&[Unasked::Credential, Unasked::Large, Unasked::OtherFile]);
        let (differs, overlooked) = (paths(&[Unasked::OtherEdit]), paths(&[Unasked::Overlooked]));
        if self.is_on_disk && !overlooked.iter().any(|path| self.in_force.paths.contains(path)) {
            return Ok(Holding { dir: git.repo.root.clone(), differs, untracked, overlooked });
        }
        git.worktree_holding(&self.work)
    }
}

pub fn left_out_in(notes: &[WorkNote]) -> &[LeftOut] {
    notes
        .iter()
        .find_map(|note| if let WorkNote::LeftOut(files) = note { Some(&files[..]) } else { None })
        .unwrap_or_default()
}
