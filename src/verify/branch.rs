//! Whether all that a commit adds to the target is signed or exempt. Nothing from the commit is run or believed.

use std::collections::HashSet;

use super::failure::SignOffFailure;
use super::history::History;
use super::local::{self, Recalled, Rejection};
use super::near::{Near, near, rebased};
use super::review::SpotReview;
use super::sign_off::SignOff;
use super::signed::{Claim, Coverage, signed};
use super::tip::{Named, Tip};
use super::weigh::{Evidence, Source};
use super::{Damage, Doubt, folder};
use crate::candidate::in_force::InForce;
use crate::failure::{Failure, Result};
use crate::git::failure::GitFailure;
use crate::git::file::Edit;
use crate::git::work::Branch;
use crate::git::{Fork, Git};
use crate::ids::CommitId;
use crate::policy::failure::PolicyFault;
use crate::policy::settings::Settings;
use crate::secrets::Masker;
use crate::store::excerpt::Wanted;

/// What verifying needs from the clone that it runs in.
pub trait LocalClone {
    fn git(&self) -> Git<'_>;

    fn settings(&self) -> &Settings;

    /// What its ledger says about recent work, about the `carried` sign-offs, and about what is `wanted`.
    fn recall(&self, carried: &[&SignOff], wanted: &dyn Fn() -> Result<Wanted>) -> Result<Recalled>;
}

/// Which sign-offs are believed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Believed {
    All,
    None,
}

pub struct Verification {
    pub head: CommitId,
    pub target: Tip,
    /// Where the head left the target.
    pub fork: Fork,
    pub in_force: InForce,
    /// The files that need a sign-off.
    pub changed: Vec<String>,
    pub exempt: Vec<String>,
    pub uncovered: Vec<String>,
    /// The sign-offs that cover the other files.
    pub used: Vec<Evidence>,
    /// Those that would cover more, but fall short of the target's policy.
    pub refused: Vec<Evidence>,
    pub near: Vec<Near>,
    /// This clone's changes that hold some of the uncovered work, and have a blocker.
    pub rejected: Vec<Rejection>,
    /// Uncovered files that were signed on another base, and that git merges by a driver, with its name.
    pub by_driver: Vec<(String, String)>,
    /// The authors of the commits, where a person has decided something.
    pub commit_authors: HashSet<String>,
    /// By path.
    pub damaged: Vec<(String, Damage)>,
    /// What is wrong with the policy as the head leaves it.
    pub bad_policy: Option<PolicyFault>,
    /// A sign-off might fit, but was made against versions that the repository does not have.
    pub lacks_signed_base: bool,
    pub is_cut_short: bool,
    /// Why the uncovered files may be signed after all.
    pub undecided: Option<Failure>,
    pub review: Option<SpotReview>,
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

    fn decided(mut self) -> Result<Self> {
        self.undecided.take().map_or(Ok(self), Err)
    }
}

/// `base` names the target, and `head` is HEAD unless it is given.
pub fn ends(clone: &impl LocalClone, base: Option<&str>, head: Option<&str>) -> Result<(Tip, CommitId)> {
    let (git, name) = (clone.git(), head.unwrap_or("HEAD"));
    let head = git.find(name)?.ok_or_else(|| SignOffFailure::UnknownHead(name.into()))?;
    Ok((Named::find(&git, base, clone.settings())?.tip_for(&git, &head)?, head))
}

pub fn verify(clone: &impl LocalClone, base: Option<&str>, head: Option<&str>) -> Result<Verification> {
    let (target, head) = ends(clone, base, head)?;
    Ok(verify_commit(clone, target, head)?.masked(&clone.git().context.masker()))
}

/// Fails where it cannot tell.
pub fn verify_commit(clone: &impl LocalClone, target: Tip, head: CommitId) -> Result<Verification> {
    examine(clone, target, head, Believed::All)?.decided()
}

pub fn examine(clone: &impl LocalClone, target: Tip, head: CommitId, believed: Believed) -> Result<Verification> {
    let git = &clone.git();
    let fork = git.fork(&head, &target.commit)?;
    let (in_folder, edits): (Vec<Edit>, Vec<Edit>) =
        git.edits(fork.id(), head.as_str())?.into_iter().partition(|edit| folder::name_in_folder(&edit.path).is_some());
    let paths = edits.iter().map(|edit| edit.path.clone()).collect();
    let in_force = InForce::for_change(git, Some(target.commit.clone()), &head, paths)?;
    let bad_policy = in_force.fault_left(git, fork.commit(), &head)?;

    let folder::Added { mut records, damaged } = folder::read_added(git, &in_folder)?;
    // A record from a repository with another hash function can cover nothing here.
    records.retain(|it| believed == Believed::All && it.sign_off.delta.tree.as_str().len() == head.as_str().len());
    let carried: Vec<&SignOff> = records.iter().map(|record| &record.sign_off).collect();
    let wanted = || {
        let signed = carried.iter().map(|sign_off| sign_off.delta.tree.clone());
        // All that was ever done on the target would be most of the ledger.
        let branch =
            git.branch_of(&head)?.filter(|branch| matches!(branch, Branch::Named(name) if *name != target.name));
        Ok(Wanted { trees: git.trees_added(&head, &target.commit)?.into_iter().chain(signed).collect(), branch })
    };
    let Recalled { overturnings, sign_offs, rejections } = clone.recall(&carried, &wanted)?;
    let offer = |(record, overturning)| Evidence::new(record, Source::Record, overturning);
    let mut offered: Vec<Evidence> = records.into_iter().zip(overturnings).map(offer).collect();

    let history = Some(History { target: &target.commit, head: &head });
    let claim = &Claim { from: &fork, edits: &edits, policy: &in_force.policy, history };
    let mut coverage = signed(git, claim, offered.clone())?;
    let is_undecided = coverage.is_undecided;
    if !coverage.uncovered.is_empty() && believed == Believed::All {
        let local = local::evidence(git, sign_offs?, (&fork, &head), &edits, &offered)?;
        if !local.is_empty() {
            offered.extend(local);
            coverage = signed(git, claim, offered.clone())?;
        }
    }

    let Coverage { changed, exempt, uncovered, mut used, refused, doubt, is_cut_short, .. } = coverage;
    let undecided = match doubt {
        Some(Doubt::GitTooOld) => Some(GitFailure::GitTooOld.into()),
        Some(Doubt::MissingVersion) if git.is_shallow()? => Some(GitFailure::Shallow.into()),
        _ if is_undecided && !uncovered.is_empty() => Some(SignOffFailure::Undecided(uncovered.clone()).into()),
        _ => None,
    };
    mark_other_bases(git, &fork, &mut used)?;
    used.iter_mut().filter(|it| it.source == Source::Ledger).for_each(|it| it.record.sign_off.name_person(git));
    let has_person = used.iter().any(|it| it.record.sign_off.person.is_some());
    Ok(Verification {
        near: near(&edits, &uncovered, &offered),
        rejected: local::holding(git, rejections, &edits, &uncovered)?,
        by_driver: git.merge_drivers(&rebased(&edits, &uncovered, &offered))?,
        commit_authors: if has_person { git.authors_added(&head, &target.commit)? } else { HashSet::new() },
        lacks_signed_base: doubt.is_some(),
        head,
        target,
        fork,
        in_force,
        changed,
        exempt,
        uncovered,
        used,
        refused,
        damaged,
        bad_policy,
        is_cut_short,
        undecided,
        review: None,
    })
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
