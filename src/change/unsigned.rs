//! The files that an agent's runs have changed, and that are neither signed nor exempt.
//!
//! A file's own time says whether a run wrote it, so no tool has to wait until git has looked at the worktree.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs::{self, Metadata};
use std::path::Path;
use std::time::SystemTime;

use super::changes::Changes;
use super::rounds;
use super::state::Change;
use super::workspace::Workspace;
use crate::candidate::in_force::InForce;
use crate::failure::Result;
use crate::git::failure::GitFailure;
use crate::git::file::Edit;
use crate::git::touched::Worktree;
use crate::git::work::Delta;
use crate::git::{Fork, Git};
use crate::ids::{CommitId, TreeId, sha256};
use crate::policy::Policy;
use crate::policy::failure::PolicyFailure;
use crate::policy::load::load_policy;
use crate::policy::settings::Remind;
use crate::verify::sign_off::SignOff;
use crate::verify::signed::{Claim, signed};
use crate::verify::weigh::{Evidence, Source};
use crate::verify::{Record, records_kept};

/// Past either limit, an uncommitted file counts as changed whenever it is written, even with the same bytes.
const MAX_HASHED_FILES: usize = 1000;
const MAX_HASHED_BYTES: u64 = 1024 * 1024;

/// How many of the newest changes are asked whether they sign a file.
const MAX_CHANGES_ASKED: usize = 5;

#[derive(Clone, Debug, PartialEq, Eq)]
enum OnDisk {
    Missing,
    Hash(String),
}

/// One prompt's work.
struct Prompted {
    started: SystemTime,
    /// The uncommitted files that it found, which a stash or a commit may write again.
    before: BTreeMap<String, OnDisk>,
}

/// What one session keeps between its runs.
#[derive(Default)]
pub struct Watch {
    run: Option<Prompted>,
    first_started: Option<SystemTime>,
    /// Each with what it held before, if that was uncommitted.
    unsigned: BTreeMap<String, Option<OnDisk>>,
}

impl Watch {
    pub fn unsigned_count(&self) -> usize {
        self.unsigned.len()
    }

    pub fn begin_run(&mut self, workspace: &Workspace<impl Changes>, started: SystemTime) -> Result<()> {
        self.run = None;
        let (git, root) = (workspace.git(), &workspace.repo.root);
        let worktree = git.worktree()?;
        // A commit's time is in whole seconds, so one from just before the run can look like its own.
        let found = &worktree.uncommitted() | &git.committed_since(&worktree, started)?;
        let mut before = BTreeMap::new();
        for (number, path) in found.into_iter().enumerate() {
            workspace.context.cancel.check()?;
            let file = root.join(&path);
            let is_wanted = number < MAX_HASHED_FILES || file.symlink_metadata().is_err();
            // The run goes on meanwhile, and what it has written already is not what it found.
            let held = is_wanted.then(|| content(&file)).flatten().filter(|_| !is_written_since(&file, started));
            before.extend(held.map(|held| (path, held)));
        }
        self.first_started.get_or_insert(started);
        self.run = Some(Prompted { started, before });
        Ok(())
    }

    /// What is written from here on is the user's.
    pub fn end_run(&mut self) {
        self.run = None;
    }

    /// Takes in what the run has changed, and lets go of what is signed or undone. Gives this run's unsigned files.
    pub fn update(&mut self, workspace: &Workspace<impl Changes>) -> Result<Vec<String>> {
        let Some(since) = self.first_started.filter(|_| self.run.is_some() || !self.unsigned.is_empty()) else {
            return Ok(Vec::new());
        };
        let (git, root) = (workspace.git(), &workspace.repo.root);
        let worktree = git.worktree()?;
        let uncommitted = worktree.uncommitted();
        let recent = &uncommitted | &git.committed_since(&worktree, since)?;
        let is_as_before = |path: &str, before: Option<&OnDisk>| {
            before.is_some_and(|before| content(&root.join(path)).as_ref() == Some(before))
        };

        let mut files = self.unsigned.clone();
        let mut of_this_run = Vec::new();
        if let Some(Prompted { started, before }) = &self.run {
            let candidates = &uncommitted | &git.committed_since(&worktree, *started)?;
            for path in candidates.iter().filter(|path| is_written_since(&root.join(path), *started)) {
                if !is_as_before(path, before.get(path)) {
                    files.entry(path.clone()).or_insert_with(|| before.get(path).cloned());
                    of_this_run.push(path.clone());
                }
            }
        }
        files.retain(|path, before| recent.contains(path) && !is_as_before(path, before.as_ref()));
        let unsigned = unsigned_among(workspace, &worktree, files.keys().cloned().collect())?;
        files.retain(|path, _| unsigned.contains(path));
        of_this_run.retain(|path| unsigned.contains(path));
        self.unsigned = files;
        Ok(of_this_run)
    }
}

/// Whether an agent that leaves unsigned work is to be sent back. This reads no worktree, so it is quick.
pub fn is_reminder_wanted(workspace: &Workspace<impl Changes>) -> Result<bool> {
    let settings = workspace.settings;
    let is_on = match settings.remind {
        Remind::Always => true,
        Remind::Never => false,
        Remind::Auto => in_force(workspace)?.is_written,
    };
    let waits_for_person = workspace.read_state(|state| {
        Ok(state.all().any(|change| change.is_open() && rounds::used_up(change, settings.into()).is_some()))
    })?;
    Ok(is_on && !waits_for_person)
}

fn in_force(workspace: &Workspace<impl Changes>) -> Result<InForce> {
    InForce::at_head(&workspace.git(), workspace.target()?.as_ref())
}

fn unsigned_among(
    workspace: &Workspace<impl Changes>,
    worktree: &Worktree,
    mut paths: BTreeSet<String>,
) -> Result<BTreeSet<String>> {
    worktree.drop_left_out(&mut paths);
    if paths.is_empty() {
        return Ok(paths);
    }
    // A policy that cannot be read exempts nothing.
    let policy = in_force(workspace).map(|in_force| in_force.policy).unwrap_or_default();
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
    let claim = Claim { from: &Fork::Made(from.clone()), edits: &edits, policy };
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
        Ok(state.sign_offs(|delta| judged.iter().any(|it| it.tree == delta.tree)).into_iter().rev().collect())
    })
}

/// Nothing for a link, a submodule or a large file.
fn content(file: &Path) -> Option<OnDisk> {
    let Ok(metadata) = file.symlink_metadata() else { return Some(OnDisk::Missing) };
    if !metadata.is_file() || metadata.len() > MAX_HASHED_BYTES {
        return None;
    }
    fs::read(file).ok().map(|bytes| OnDisk::Hash(sha256(&bytes)))
}

/// Deleting a file writes to the nearest folder that is left.
fn is_written_since(file: &Path, since: SystemTime) -> bool {
    let nearest = file.ancestors().find_map(|path| path.symlink_metadata().ok());
    nearest.and_then(|metadata| written_at(&metadata)).is_some_and(|time| time >= since)
}

/// Unlike the time of modification, this also moves with a rename or a `chmod`.
#[cfg(unix)]
fn written_at(metadata: &Metadata) -> Option<SystemTime> {
    use std::os::unix::fs::MetadataExt;
    let (seconds, nanoseconds) = (metadata.ctime().try_into().ok()?, metadata.ctime_nsec().try_into().ok()?);
    SystemTime::UNIX_EPOCH.checked_add(std::time::Duration::new(seconds, nanoseconds))
}

#[cfg(not(unix))]
fn written_at(metadata: &Metadata) -> Option<SystemTime> {
    metadata.modified().ok().max(metadata.created().ok())
}
