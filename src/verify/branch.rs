//! Whether all that a commit adds to the target is signed or exempt. Nothing from the commit is run or believed.

use std::collections::HashSet;

use super::failure::SignOffFailure;
use super::history::History;
use super::local::records_of;
use super::near::{Near, near};
use super::sign_off::{Shortfall, SignOff};
use super::signed::{Claim, Coverage, signed};
use super::tip::{Named, Tip};
use super::weigh::{Evidence, Source};
use super::{Damage, Doubt, Record, folder};
use crate::candidate::in_force::InForce;
use crate::failure::Result;
use crate::git::failure::GitFailure;
use crate::git::file::Edit;
use crate::git::work::Delta;
use crate::git::{Fork, Git};
use crate::ids::CommitId;
use crate::policy::failure::PolicyFault;
use crate::policy::settings::Settings;
use crate::secrets::Masker;

/// The newest sign-offs of the ledger are tried even if they name none of the branch's files, which may have moved.
const ALWAYS_TRIED: usize = 8;

/// What verifying needs from the clone that it runs in.
pub trait LocalClone {
    fn git(&self) -> Git<'_>;

    fn settings(&self) -> &Settings;

    /// All that its ledger holds, oldest first.
    fn sign_offs(&self) -> Result<Vec<SignOff>>;

    /// A record outlives a later rejection of its change, or a red run, which only the ledger knows of.
    fn overturning(&self, sign_off: &SignOff) -> Result<Option<Shortfall>>;
}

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
    pub near: Vec<Near>,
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
        self.used.iter_mut().chain(&mut self.refused).for_each(|it| it.record.sign_off.mask(masker));
        self
    }
}

/// `base` names the target, and `head` is HEAD unless it is given.
pub fn verify(clone: &impl LocalClone, base: Option<&str>, head: Option<&str>) -> Result<Verification> {
    let (git, name) = (clone.git(), head.unwrap_or("HEAD"));
    let head = git.find(name)?.ok_or_else(|| SignOffFailure::UnknownHead(name.into()))?;
    let target = Named::find(&git, base, clone.settings())?.tip_for(&git, &head)?;
    Ok(verify_commit(clone, target, head)?.masked(&git.context.masker()))
}

pub fn verify_commit(clone: &impl LocalClone, target: Tip, head: CommitId) -> Result<Verification> {
    let git = &clone.git();
    let fork = &git.fork(&head, &target.commit)?;
    let (in_folder, edits): (Vec<Edit>, Vec<Edit>) =
        git.edits(fork.id(), head.as_str())?.into_iter().partition(|edit| folder::name_in_folder(&edit.path).is_some());
    let paths = edits.iter().map(|edit| edit.path.clone()).collect();
    let in_force = InForce::for_change(git, Some(target.commit.clone()), &head, paths)?;
    let bad_policy = in_force.fault_left(git, fork.commit(), &head)?;

    let folder::Added { records, damaged } = folder::read_added(git, &in_folder)?;
    let mut offered = Vec::new();
    // A record from a repository with another hash function can cover nothing here.
    for record in records.into_iter().filter(|it| it.sign_off.delta.tree.as_str().len() == head.as_str().len()) {
        let overturning = clone.overturning(&record.sign_off)?;
        offered.push(Evidence::new(record, Source::Record, overturning));
    }
    let claim = &Claim {
        from: fork,
        edits: &edits,
        policy: &in_force.policy,
        history: Some(History { target: &target.commit, head: &head }),
    };
    let mut coverage = signed(git, claim, offered.clone())?;
    let is_undecided = coverage.is_undecided;
    if !coverage.uncovered.is_empty() {
        let local = local_records(clone, fork, &head, &coverage.changed, &offered)?;
        if !local.is_empty() {
            for record in local {
                let overturning = clone.overturning(&record.sign_off)?;
                offered.push(Evidence::new(record, Source::Ledger, overturning));
            }
            coverage = signed(git, claim, offered.clone())?;
        }
    }

    let Coverage { changed, exempt, uncovered, mut used, refused, doubt, is_cut_short, .. } = coverage;
    match doubt {
        Some(Doubt::GitTooOld) => return Err(GitFailure::GitTooOld.into()),
        Some(Doubt::MissingVersion) if git.is_shallow()? => return Err(GitFailure::Shallow.into()),
        _ if is_undecided && !uncovered.is_empty() => return Err(SignOffFailure::Undecided(uncovered).into()),
        _ => {}
    }
    mark_other_bases(git, fork, &mut used)?;
    let near = near(&edits, &uncovered, &offered);
    let (base, lacks_signed_base) = (fork.commit().cloned(), doubt.is_some());
    Ok(Verification {
        head,
        target,
        base,
        changed,
        exempt,
        uncovered,
        used,
        refused,
        near,
        damaged,
        bad_policy,
        lacks_signed_base,
        is_cut_short,
    })
}

/// The ledger's sign-offs that may be about this branch, and that it does not carry as records. Newest first.
fn local_records(
    clone: &impl LocalClone,
    fork: &Fork,
    head: &CommitId,
    changed: &[String],
    carried: &[Evidence],
) -> Result<Vec<Record>> {
    let git = &clone.git();
    let is_carried = |local: &SignOff| {
        let mut records = carried.iter().map(|it| &it.record.sign_off);
        records.any(|it| (&it.delta, &it.review, &it.policy) == (&local.delta, &local.review, &local.policy))
    };
    let sign_offs = clone.sign_offs()?.into_iter().rev().filter(|local| !is_carried(local)).collect();
    let now = || Ok(Delta { base: None, base_tree: git.tree_at(fork)?, tree: git.stripped_tree(head)? });
    let paths: HashSet<&str> = changed.iter().map(String::as_str).collect();
    let may_fit =
        |(age, record): &(usize, Record)| *age < ALWAYS_TRIED || record.paths().iter().any(|path| paths.contains(path));
    Ok(records_of(git, sign_offs, now)?.into_iter().enumerate().filter(may_fit).map(|(_, record)| record).collect())
}

/// Puts the sign-offs in the order in which they follow each other from the fork, and marks those that do not.
fn mark_other_bases(git: &Git, fork: &Fork, used: &mut [Evidence]) -> Result<()> {
    // The usual case needs no word from git.
    if let [only] = &*used
        && only.record.sign_off.delta.base.as_ref() == fork.commit()
    {
        return Ok(());
    }
    let mut reached = git.tree_at(fork)?;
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
