//! Asking git whether signed edits, carried onto the target's versions of their files, give the real ones.

use super::gap::{Gap, Hop};
use crate::failure::Result;
use crate::git::Git;
use crate::git::failure::GitFailure;
use crate::git::file::FileVersion;
use crate::git::work::Delta;
use crate::ids::TreeId;

/// Why a replay could not be tried.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Doubt {
    GitTooOld,
    /// The repository lacks a version of a file that was signed against.
    MissingVersion,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Replay {
    Agrees,
    Differs,
    Untried(Doubt),
}

/// A version for each gap.
type VersionList<'a> = Vec<Option<&'a FileVersion>>;

fn ids<'a>(versions: &VersionList<'a>) -> impl Iterator<Item = &'a str> {
    versions.iter().flatten().filter(|version| !version.is_submodule()).map(|version| version.id.as_str())
}

/// The gaps are replayed together, so that git can follow a file that one side moved.
pub fn replay(git: &Git, gaps: &[Gap]) -> Result<Replay> {
    match try_replay(git, gaps) {
        Err(failure) if failure.is(&GitFailure::GitTooOld) => Ok(Replay::Untried(Doubt::GitTooOld)),
        replay => replay,
    }
}

fn try_replay(git: &Git, gaps: &[Gap]) -> Result<Replay> {
    // Pairs of old and new versions: the real ones, then each file's first signed step, its second, and so on.
    let rounds = gaps.iter().map(|gap| gap.signed.len()).max().unwrap_or(0);
    let mut lists: Vec<VersionList> = Vec::new();
    lists.push(gaps.iter().map(|gap| gap.real.old).collect());
    lists.push(gaps.iter().map(|gap| gap.real.new).collect());
    for round in 0..rounds {
        let steps: Vec<Option<&Hop>> = gaps.iter().map(|gap| gap.signed.get(round)).collect();
        lists.push(steps.iter().map(|step| step.and_then(|step| step.old)).collect());
        lists.push(steps.iter().map(|step| step.and_then(|step| step.new)).collect());
    }

    let missing = git.missing(&lists.iter().flat_map(ids).collect::<Vec<_>>())?;
    let lacks = |versions: &VersionList| ids(versions).any(|id| missing.contains(id));
    let Some((last_result, others)) = lists.split_last() else { return Ok(Replay::Differs) };
    if others.iter().any(lacks) {
        return Ok(Replay::Untried(Doubt::MissingVersion));
    }

    let trees = git.flat_trees(&lists)?;
    let delta = |old: &TreeId, new: &TreeId| Delta { base: None, base_tree: old.clone(), tree: new.clone() };
    let mut reached = trees[0].clone();
    let goal = &trees[1];
    for round in 1..=rounds {
        let signed = delta(&trees[2 * round], &trees[2 * round + 1]);
        // A rebase leaves the signed versions behind. Carrying the real edits back onto the signed base makes them again.
        if round == rounds
            && lacks(last_result)
            && git.replay(&delta(&reached, goal), &signed.base_tree)?.as_ref() != Some(&signed.tree)
        {
            return Ok(Replay::Differs);
        }
        let Some(tree) = git.replay(&signed, &reached)? else { return Ok(Replay::Differs) };
        reached = tree;
    }
    Ok(if reached == *goal { Replay::Agrees } else { Replay::Differs })
}
