//! Giving a project its first policy.

use crate::change::secrets;
use crate::change::workspace::Workspace;
use crate::evidence::bench::Site;
use crate::evidence::on_bench::{Ran, on_bench};
use crate::evidence::red::is_source_file;
use crate::failure::Result;
use crate::git::Snapshot;
use crate::git::work::Unasked;
use crate::policy::check::{Check, FORMAT, with_files};
use crate::policy::failure::PolicyFailure;
use crate::policy::propose::{self, Proposal, write_policy};
use crate::policy::{POLICY_FILE, Policy};
use crate::waves::state::State;

/// Nothing is written. A project that has a policy is told so before anybody is asked to confirm.
pub fn propose(workspace: &Workspace<State>) -> Result<Proposal> {
    workspace.git().common_dir()?;
    let path = workspace.repo.root.join(POLICY_FILE);
    if path.symlink_metadata().is_ok() {
        return Err(PolicyFailure::PolicyExists { path }.into());
    }
    Ok(propose::propose(&workspace.repo.root))
}

pub fn write(workspace: &Workspace<State>, text: &str) -> Result<()> {
    write_policy(&workspace.repo.root, text).map(drop)
}

/// What one run of a command showed.
pub struct Trial {
    pub command: String,
    pub outcome: Result<Ran>,
    pub is_dropped: bool,
}

/// Runs each command once, on the bench, where one that rewrites files does no harm. Such a check is taken out of the
/// proposal, and so is any command that cannot run at all.
pub fn try_each(workspace: &Workspace<State>, proposal: &mut Proposal) -> Result<Vec<Trial>> {
    let Workspace { context, repo, ledger, .. } = workspace;
    ledger.require_writable()?;
    secrets::learn(workspace)?;
    let (git, logs_dir) = (workspace.git(), &ledger.dir().join("logs"));
    let Snapshot { tree, left_out, .. } = git.snapshot()?;
    let files = git.versions(tree.as_str(), is_source_file)?;
    let left_out = left_out.into_iter().filter(|file| file.why != Unasked::Large).map(|file| file.path).collect();
    let site = &Site {
        context: (*context).clone(),
        repo: repo.clone(),
        policy: Policy::default(),
        tree,
        left_out,
        is_asked_for: true,
        is_foreign: false,
    };
    let mut trials = Vec::new();
    let mut keeps = |check: &Check| {
        let sample = files.keys().map(String::as_str).filter(|path| check.applies_to(path)).min();
        let outcome = on_bench(
            site,
            &[],
            &[&Check { run: with_files(&check.run, sample.as_slice()), ..check.clone() }],
            logs_dir,
        );
        let is_unfit = |ran: &Ran| {
            ran.runs.iter().any(|run| run.broken.is_some()) || (check.name != FORMAT && !ran.touched.is_empty())
        };
        let is_dropped = outcome.as_ref().is_ok_and(is_unfit);
        trials.push(Trial { command: check.run.clone(), outcome, is_dropped });
        !is_dropped
    };
    proposal.checks.retain(&mut keeps);
    proposal.format.retain(&mut keeps);
    context.cancel.check().map(|()| trials)
}
