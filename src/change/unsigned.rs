//! The files in a worktree that are neither signed nor exempt.

use std::collections::{BTreeSet, HashSet};
use std::time::SystemTime;

use super::changes::Changes;
use super::rounds;
use super::state::Change;
use super::workspace::Workspace;
use super::written::{may_follow, time_of};
use crate::candidate::Candidate;
use crate::failure::Result;
use crate::git::failure::GitFailure;
use crate::git::file::{Edit, FileVersion};
use crate::git::touched::Worktree;
use crate::git::work::Delta;
use crate::git::{Fork, Git};
use crate::ids::{CommitId, TreeId, UnitId};
use crate::policy::Policy;
use crate::policy::failure::PolicyFailure;
use crate::policy::load::load_policy;
use crate::policy::settings::Remind;
use crate::verify::Record;
use crate::verify::local::records_kept;
use crate::verify::sign_off::SignOff;
use crate::verify::signed::{Claim, signed};
use crate::verify::weigh::{Evidence, Source};

/// How many of the newest changes are asked whether they sign a file.
const MAX_CHANGES_ASKED: usize = 5;

/// Whether an agent that leaves unsigned work is to be sent back. This reads no worktree, so it is quick.
pub fn is_reminder_wanted(workspace: &Workspace<impl Changes>) -> Result<bool> {
    let settings = workspace.settings;
    let is_on = match settings.remind {
        Remind::Always => true,
        Remind::Never => false,
        Remind::Auto => workspace.in_force_at_head()?.is_written,
    };
    let waits_for_person = workspace.read_state(|state| {
        Ok(state.all().any(|change| change.is_open() && rounds::used_up(change, settings.into()).is_some()))
    })?;
    Ok(is_on && !waits_for_person)
}

pub(super) fn unsigned_among(
    workspace: &Workspace<impl Changes>,
    worktree: &Worktree,
    mut paths: BTreeSet<String>,
) -> Result<BTreeSet<String>> {
    worktree.drop_left_out(&mut paths);
    if paths.is_empty() {
        return Ok(paths);
    }
    // A policy that cannot be read exempts nothing.
    let policy = workspace.in_force_at_head().map(|in_force| in_force.policy).unwrap_or_default();
    paths.retain(|path| !policy.is_exempt(path));
    if paths.is_empty() {
        return Ok(paths);
    }
    let git = workspace.git();
    let mut records = records_kept(&git, recent_sign_offs(workspace)?)?;
    records.retain(|record| record.edits.iter().any(|edit| paths.contains(&edit.shown_path())));
    if records.is_empty() {
        return Ok(paths);
    }
    let signed_paths = records.iter().flat_map(|record| &record.edits).map(Edit::shown_path);
    let tree = git.tree_with(worktree, &signed_paths.chain(paths.iter().cloned()).collect())?;
    let branch_start = branch_start(workspace, worktree)?;
    let unmerged = branch_start.as_ref().map(|start| git.changed_paths(start, &tree)).transpose()?.unwrap_or_default();
    for record in &records {
        // Work on the target has no start but its own, and after a rebase only the branch's fits.
        let Delta { base, base_tree, .. } = &record.sign_off.delta;
        for start in [base_tree].into_iter().chain(branch_start.iter().filter(|start| *start != base_tree)) {
            paths = &paths - &covered(&git, record, [start, &tree], &policy)?;
        }
        // What the target has taken in was judged by the policy before it, which it may have changed.
        if paths.iter().any(|path| !unmerged.contains(path)) {
            let Some(policy) = policy_before(&git, base.as_ref())? else { continue };
            let covered = covered(&git, record, [base_tree, &tree], &policy)?;
            paths.retain(|path| unmerged.contains(path) || !covered.contains(path));
        }
        if paths.is_empty() {
            break;
        }
    }
    Ok(paths)
}

/// The candidate's files that are no longer as it has them. It was taken from the worktree at `taken_at`.
pub fn edited_meanwhile(git: &Git, candidate: &Candidate, taken_at: SystemTime) -> Result<Vec<String>> {
    let is_comparable = |edit: &&Edit| edit.new.as_ref().is_none_or(FileVersion::is_plain_file);
    let is_written =
        |edit: &&Edit| time_of(&git.repo.root.join(edit.shown_path())).is_some_and(|time| may_follow(time, taken_at));
    let written: Vec<&Edit> = candidate.edits_on_disk().filter(is_comparable).filter(is_written).collect();
    let same = git.still_as_left(written.iter().copied())?;
    Ok(written.iter().filter(|edit| !same.contains(&*edit.path)).map(|edit| edit.shown_path()).collect())
}

/// For each of the signed `changes` that is on this branch, its files that have unsigned edits by now.
pub fn edited_since(workspace: &Workspace<impl Changes>, changes: &[&Change]) -> Result<Vec<(UnitId, Vec<String>)>> {
    let git = workspace.git();
    let (_, branch) = git.head_and_branch();
    let is_here = |it: &SignOff| {
        changes.iter().any(|change| change.id == it.unit && change.work().is_some_and(|work| work.branch == branch))
    };
    let records = records_kept(&git, changes.iter().filter_map(|change| change.sign_off()).filter(is_here).collect())?;
    if records.is_empty() {
        return Ok(Vec::new());
    }
    let worktree = &git.worktree()?;
    let paths: BTreeSet<String> = records.iter().flat_map(|it| &it.edits).map(Edit::shown_path).collect();
    let mut unsigned = unsigned_among(workspace, worktree, paths.clone())?;
    // What the target has done to a file since is not this clone's to sign.
    if let (Some(target), Some(start)) = (workspace.target()?, branch_start(workspace, worktree)?)
        && !target.copies_for(branch.as_ref()).is_empty()
    {
        let unmerged = git.changed_paths(&start, &git.tree_with(worktree, &paths)?)?;
        unsigned.retain(|path| unmerged.contains(path));
    }
    let own = |record: &Record| record.edits.iter().map(Edit::shown_path).filter(|it| unsigned.contains(it)).collect();
    Ok(records.iter().map(|record| (record.sign_off.unit.clone(), own(record))).collect())
}

/// The mend of an invalid one is judged under the defaults. None once git has collected the commit.
fn policy_before(git: &Git, base: Option<&CommitId>) -> Result<Option<Policy>> {
    match load_policy(git, base) {
        Err(invalid) if invalid.problem::<PolicyFailure>().is_some() => Ok(Some(Policy::default())),
        loaded => git.unless_collected(base.map(CommitId::as_str).as_slice(), loaded.map(Option::unwrap_or_default)),
    }
}

/// The files, of those that differ between two trees, that one record signs.
fn covered(git: &Git, record: &Record, [from, to]: [&TreeId; 2], policy: &Policy) -> Result<BTreeSet<String>> {
    let edits = git.edits(from.as_str(), to.as_str())?;
    let claim = Claim { from: &Fork::Made(from.clone()), edits: &edits, policy, history: None };
    let coverage = signed(git, &claim, vec![Evidence::new(record.clone(), Source::Ledger, None)])?;
    let covered: HashSet<&String> = coverage.covered().collect();
    Ok(edits.iter().filter(|edit| covered.contains(&edit.path)).map(Edit::shown_path).collect())
}

/// The tree at which `verify` would start.
fn branch_start(workspace: &Workspace<impl Changes>, worktree: &Worktree) -> Result<Option<TreeId>> {
    let (git, target) = (workspace.git(), workspace.target()?);
    let Some((target, head)) = target.as_ref().zip(worktree.head()) else { return Ok(None) };
    let Some(copy) = git.copy_to_judge(target, head)? else { return Ok(None) };
    match git.fork(head, copy) {
        Err(none) if none.is(&GitFailure::Shallow) || none.is(&GitFailure::SeveralForks) => Ok(None),
        fork => git.tree_at(&fork?).map(Some),
    }
}

/// Newest first. A change's earlier sign-offs count too, since later work may leave their files alone.
fn recent_sign_offs(workspace: &Workspace<impl Changes>) -> Result<Vec<SignOff>> {
    workspace.read_state(|state| {
        let mut changes: Vec<&Change> = state.all().filter(|change| change.history.last_seen().is_some()).collect();
        changes.sort_by_key(|change| std::cmp::Reverse(change.last_event));
        let reviews = changes.iter().take(MAX_CHANGES_ASKED).flat_map(|change| &change.history.reviews);
        let judged: Vec<&Delta> = reviews.filter_map(|it| it.delta.as_ref()).collect();
        let sign_offs = state.sign_offs(|delta| judged.iter().any(|it| it.tree == delta.tree)).into_iter().rev();
        Ok(sign_offs.filter(|it| state.overturning(it).is_none()).collect())
    })
}
