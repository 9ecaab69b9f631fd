//! Whether all that a commit adds to the target is signed or exempt. Nothing from the commit is run or believed.

use std::collections::HashSet;

use super::failure::SignOffFailure;
use super::tip::{Named, Tip};
use super::weigh::{Evidence, Source, Weigher};
use super::{Cover, Damage, Doubt, Record, folder};
use crate::candidate::in_force::InForce;
use crate::change::workspace::Workspace;
use crate::failure::Result;
use crate::git::failure::GitFailure;
use crate::git::file::Edit;
use crate::git::work::Delta;
use crate::git::{Fork, Git};
use crate::ids::CommitId;
use crate::policy::Policy;
use crate::policy::failure::PolicyFault;
use crate::secrets::Masker;

/// The newest sign-offs of the ledger are tried even if they name none of the branch's files, which may have moved.
const ALWAYS_TRIED: usize = 8;

#[derive(Debug)]
pub struct Verification {
    pub head: CommitId,
    pub target: Tip,
    /// Where the head left the target.
    pub base: Option<CommitId>,
    /// The files that need a sign-off.
    pub changed: Vec<String>,
    pub exempt: Vec<String>,
    pub uncovered: Vec<String>,
    /// The sign-offs that cover the other files.
    pub used: Vec<Evidence>,
    /// Those that would cover more, but fall short of the target's policy.
    pub refused: Vec<Evidence>,
    /// By path.
    pub damaged: Vec<(String, Damage)>,
    /// What is wrong with the policy as the head leaves it.
    pub bad_policy: Option<PolicyFault>,
    /// A sign-off might fit, but was made against versions that the repository does not have.
    pub lacks_signed_base: bool,
    pub is_cut_short: bool,
}

impl Verification {
    pub fn is_signed(&self) -> bool {
        self.uncovered.is_empty() && self.damaged.is_empty() && self.bad_policy.is_none()
    }

    /// For a report, which may end up on a pull request.
    pub fn masked(mut self, masker: &Masker) -> Self {
        self.used.iter_mut().chain(&mut self.refused).for_each(|it| masker.sign_off(&mut it.record.sign_off));
        self
    }
}

/// `base` names the target, and `head` is HEAD unless it is given.
pub fn verify(workspace: &Workspace, base: Option<&str>, head: Option<&str>) -> Result<Verification> {
    let (git, name) = (workspace.git(), head.unwrap_or("HEAD"));
    let head = git.find(name)?.ok_or_else(|| SignOffFailure::UnknownHead(name.into()))?;
    let target = Named::find(&git, base, workspace.settings)?.tip_for(&git, &head)?;
    Ok(verify_commit(workspace, target, head)?.masked(&workspace.context.masker()))
}

pub fn verify_commit(workspace: &Workspace, target: Tip, head: CommitId) -> Result<Verification> {
    let git = &workspace.git();
    let fork = &git.fork(&head, &target.commit)?;

    let edits = git.edits(fork.id(), head.as_str())?;
    let work = edits.iter().filter(|edit| folder::name_in_folder(&edit.path).is_none());
    let paths = work.clone().map(|edit| edit.path.clone()).collect();
    let in_force = InForce::for_change(git, Some(target.commit.clone()), &head, paths)?;
    let policy = &in_force.policy;
    let bad_policy = in_force.fault_left(git, fork.commit(), &head)?;

    let folder::Added { mut records, damaged } = folder::read_added(git, &edits)?;
    // A record from a repository with another hash function can cover nothing here.
    records.retain(|record| record.sign_off.delta.tree.as_str().len() == head.as_str().len());

    let (exempt, changed): (Vec<&Edit>, Vec<&Edit>) = work.partition(|edit| policy.is_exempt(&edit.path));
    let branch = Branch { git, fork, policy, changed: &changed };
    let weigher = Weigher::new(git, policy, &changed);

    let mut evidence = weigher.weigh_all(records, Source::Record)?;
    mark_overturned(workspace, &mut evidence)?;
    let mut cover = branch.cover(&mut evidence, Evidence::is_sound)?;
    if !cover.uncovered.is_empty() {
        let local = branch.local_records(workspace, &head, &evidence)?;
        if !local.is_empty() {
            evidence.extend(weigher.weigh_all(local, Source::Ledger)?);
            cover = branch.cover(&mut evidence, Evidence::is_sound)?;
        }
    }
    match cover.doubt {
        Some(Doubt::GitTooOld) => return Err(GitFailure::GitTooOld.into()),
        Some(Doubt::MissingVersion) if git.is_shallow()? => return Err(GitFailure::Shallow.into()),
        _ => {}
    }

    let mut used: Vec<Evidence> = cover.used.iter().map(|&place| evidence[place].clone()).collect();
    branch.mark_other_bases(&mut used)?;
    let paths = |edits: &[&Edit]| edits.iter().map(|edit| edit.path.clone()).collect();
    Ok(Verification {
        head,
        target,
        base: fork.commit().cloned(),
        changed: paths(&changed),
        exempt: paths(&exempt),
        used,
        refused: branch.refused(&mut evidence, &cover)?,
        damaged,
        bad_policy,
        lacks_signed_base: cover.doubt.is_some(),
        is_cut_short: cover.is_cut_short,
        uncovered: cover.uncovered,
    })
}

/// A record outlives a later rejection of its change, or a red run, which only the ledger knows of.
fn mark_overturned(workspace: &Workspace, evidence: &mut [Evidence]) -> Result<()> {
    workspace.read_state(|state| {
        for it in evidence {
            it.shortfalls.extend(state.overturning(&it.record.sign_off));
        }
        Ok(())
    })
}

/// What the head adds to the target.
struct Branch<'a> {
    git: &'a Git<'a>,
    fork: &'a Fork,
    policy: &'a Policy,
    changed: &'a [&'a Edit],
}

impl Branch<'_> {
    /// Puts the evidence that `counts` first, and covers the branch with that.
    fn cover(&self, evidence: &mut [Evidence], counts: impl Fn(&Evidence) -> bool) -> Result<Cover> {
        if self.changed.is_empty() {
            return Ok(Cover::default());
        }
        let is_rebased = |it: &Evidence| it.record.sign_off.delta.base.as_ref() != self.fork.commit();
        evidence.sort_by_key(|it| (!counts(it), it.source, is_rebased(it)));
        let records: Vec<&Record> = evidence.iter().filter(|it| counts(it)).map(|it| &it.record).collect();
        super::cover(self.git, self.fork, self.changed, &records, self.policy)
    }

    /// The ledger's sign-offs that may be about this branch, and that it does not carry as records. Newest first.
    fn local_records(&self, workspace: &Workspace, head: &CommitId, carried: &[Evidence]) -> Result<Vec<Record>> {
        workspace.ledger.require_sound(&workspace.context.cancel)?;
        let mut sign_offs = workspace.read_state(|state| Ok(state.sign_offs()))?;
        sign_offs.reverse();
        sign_offs.retain(|local| !carried.iter().any(|it| it.is_sound() && it.record.sign_off.delta == local.delta));
        let now = || {
            let (base_tree, tree) = (self.git.tree_at(self.fork)?, self.git.stripped_tree(head)?);
            Ok(Delta { base: None, base_tree, tree })
        };
        let paths: HashSet<&str> = self.changed.iter().map(|edit| edit.path.as_str()).collect();
        let may_fit = |(age, record): &(usize, Record)| {
            *age < ALWAYS_TRIED || record.paths().iter().any(|path| paths.contains(path))
        };
        let records = super::records_of(self.git, sign_offs, now)?.into_iter().enumerate();
        Ok(records.filter(may_fit).map(|(_, record)| record).collect())
    }

    /// The unsound evidence with which more files would be covered.
    fn refused(&self, evidence: &mut [Evidence], cover: &Cover) -> Result<Vec<Evidence>> {
        if cover.uncovered.is_empty() || evidence.iter().all(Evidence::is_sound) {
            return Ok(Vec::new());
        }
        let lenient = self.cover(evidence, |_| true)?;
        if lenient.uncovered.len() >= cover.uncovered.len() {
            return Ok(Vec::new());
        }
        Ok(lenient.used.iter().map(|&place| evidence[place].clone()).filter(|it| !it.is_sound()).collect())
    }

    /// Puts the sign-offs in the order in which they follow each other from the fork, and marks those that do not.
    fn mark_other_bases(&self, used: &mut [Evidence]) -> Result<()> {
        // The usual case needs no word from git.
        if let [only] = &*used
            && only.record.sign_off.delta.base.as_ref() == self.fork.commit()
        {
            return Ok(());
        }
        let mut reached = self.git.tree_at(self.fork)?;
        for place in 0..used.len() {
            let follows = |it: &Evidence| it.record.sign_off.delta.base_tree == reached;
            match used[place..].iter().position(follows) {
                Some(next) => {
                    used.swap(place, place + next);
                    reached = used[place].record.sign_off.delta.tree.clone();
                }
                None => used[place].is_on_other_base = true,
            }
        }
        Ok(())
    }
}
