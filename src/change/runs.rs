//! Where a change's checks run: in a worktree that holds just the change, or else on the bench.

use std::slice;

use super::changes::Changes;
use super::failure::SubmitFailure;
use super::workspace::Workspace;
use crate::candidate::Candidate;
use crate::evidence;
use crate::evidence::bench::Site;
use crate::evidence::on_bench::{Ran, on_bench};
use crate::evidence::outcome::CheckRun;
use crate::failure::{Failure, Result, Warning};
use crate::git::Holding;
use crate::git::failure::GitFailure;
use crate::policy::check::Check;
use crate::policy::globs::Globs;
use crate::process::is_credential;

pub(super) fn run_all(
    workspace: &Workspace<impl Changes>,
    candidate: &Candidate,
    holding: &Holding,
    checks: &[&Check],
) -> Result<Ran> {
    let logs_dir = &workspace.ledger.dir().join("logs");
    if checks.is_empty() {
        return Ok(Ran::default());
    }
    if !holding.differs.is_empty() {
        let left_out = [credentials_in(holding), holding.overlooked.clone()].concat();
        let site = &Site { left_out, is_asked_for: true, ..site(workspace, candidate, holding) };
        return on_bench(site, &holding.differs, checks, logs_dir);
    }
    let runs = checks.iter().map(|check| evidence::run(workspace.context, &holding.dir, check, logs_dir));
    let runs = runs.collect::<Result<_>>()?;
    Ok(Ran { runs, touched: workspace.git().differences(&holding.dir, &candidate.work)?, lacking: Vec::new() })
}

/// A green run counts only if the files are still the change's. A red one is kept, with a warning: its output is what
/// the author needs.
pub(super) fn require_untouched(holding: &Holding, files: Vec<String>, is_green: bool) -> Result<Option<Warning>> {
    if files.is_empty() {
        return Ok(None);
    }
    let changed = Failure::from(GitFailure::ChangedDuringRun { worktree: holding.dir.clone(), files });
    if is_green { Err(changed) } else { Ok(Some(changed.into())) }
}

/// The untracked ones, which alone go to the bench with the checks.
pub(super) fn credentials_in(Holding { dir, untracked, .. }: &Holding) -> Vec<String> {
    untracked.iter().filter(|path| is_credential(&dir.join(path), path)).cloned().collect()
}

/// For runs that nobody has asked for.
pub(super) fn site(workspace: &Workspace<impl Changes>, candidate: &Candidate, holding: &Holding) -> Site {
    let mut policy = candidate.policy().clone();
    // What the policy lends is for the project's own older code.
    if candidate.is_foreign {
        policy.lend = Globs::default();
    }
    Site {
        context: workspace.context.clone(),
        repo: workspace.repo.clone(),
        policy,
        tree: candidate.work.delta.tree.clone(),
        left_out: [&holding.untracked[..], &holding.overlooked].concat(),
        is_asked_for: false,
        is_foreign: candidate.is_foreign,
    }
}

/// Runs a command on work that has no change to record it.
pub fn run_alone(workspace: &Workspace<impl Changes>, candidate: &Candidate, check: &Check) -> Result<Vec<CheckRun>> {
    let context = workspace.context;
    context.leave.require(&context.cancel, &[], slice::from_ref(&check.run))?;
    let mut runs = run_all(workspace, candidate, &candidate.holding(&workspace.git())?, &[check])?.runs;
    runs.iter_mut().for_each(|run| run.command = context.masker().command(&run.command));
    match runs.iter().find(|run| !run.passed) {
        Some(run) => Err(SubmitFailure::GivenCommandFailed(Box::new(run.clone())).into()),
        None => Ok(runs),
    }
}
