//! Finding out what is in force, and what is wrong with it.

pub mod words;

use std::path::PathBuf;

use super::plugin::health::{self, Health};
use crate::candidate::in_force::InForce;
use crate::change::workspace::Workspace;
use crate::evidence::bench::pool::{Listed, Pool};
use crate::failure::{Code, Failure, Result};
use crate::git::Target;
use crate::git::work::Start;
use crate::policy::load::load_policy;
use crate::policy::settings::Settings;
use crate::policy::{POLICY_FILE, Policy};
use crate::process::{Program, read_file};
use crate::review::hosts;
use crate::verify::hook::{self, Reach};
use crate::waves::cw::{self, Choice, Cw};
use crate::waves::state::State;

pub struct LedgerCounts {
    pub events: usize,
    pub open_units: usize,
}

/// The worktree's own policy file, where that is new work.
pub enum Draft {
    NotYetInForce,
    /// What is wrong with it.
    Invalid(Vec<String>),
}

pub struct Checkup {
    pub engine: Result<Choice>,
    pub cw: Result<Option<Cw>>,
    /// The top of the worktree.
    pub git: Result<PathBuf>,
    pub target: Result<Option<Target>>,
    pub policy: Result<InForce>,
    pub draft: Option<Draft>,
    /// None unless it is installed.
    pub hook: Result<Option<Reach>>,
    pub ledger: Result<LedgerCounts>,
    /// Relative to the worktree, if it lies there.
    pub ledger_path: PathBuf,
    /// None where there is no cache folder.
    pub benches: Result<Option<(Pool, Vec<Listed>)>>,
    /// None where the host that asks reviews by itself.
    pub reviewer: Option<Result<String>>,
    pub hosts: Vec<Health>,
    pub settings: Settings,
}

/// With `ours`, it looks for a reviewer to start.
pub fn checkup(workspace: &Workspace<State>, ours: Option<&Program>) -> Checkup {
    let Workspace { context, repo, ledger, .. } = workspace;
    let target = workspace.target();
    let policy = target.clone().and_then(|target| InForce::at_head(&workspace.git(), target.as_ref()));
    Checkup {
        draft: target.as_ref().ok().and_then(|target| draft(workspace, target.as_ref(), policy.as_ref().ok())),
        target,
        policy,
        engine: cw::choose(context, repo, workspace.settings.engine),
        cw: match Cw::resolve(context) {
            Err(failure) if failure.code() == Code::CwMissing => Ok(None),
            found => found.map(Some),
        },
        git: workspace.git().find("HEAD").map(|_| repo.root.clone()),
        hook: hook::is_installed(&workspace.git()).then(|| hook::reach(&workspace.git())).transpose(),
        ledger: count_ledger(workspace),
        ledger_path: ledger.path().strip_prefix(&repo.root).unwrap_or(ledger.path()).to_owned(),
        benches: Pool::of(&context.env)
            .map(|pool| pool.list().map(|benches| (pool, benches)))
            .transpose()
            .map_err(|error| Failure::io("list the benches", error)),
        reviewer: ours.map(|ours| Ok(hosts::find(&workspace.git(), workspace.settings, ours)?.description)),
        hosts: health::of_each(&workspace.git()),
        settings: workspace.settings.clone(),
    }
}

fn draft(workspace: &Workspace<State>, target: Option<&Target>, in_force: Option<&InForce>) -> Option<Draft> {
    let here = match Policy::parse(&read_file(&workspace.repo.root.join(POLICY_FILE)).ok()?) {
        Ok(here) => here,
        // A policy in force that is broken too has its own report.
        Err(problems) => return in_force.map(|_| Draft::Invalid(problems)),
    };
    if in_force.and_then(InForce::hash).as_deref() == Some(here.hash()) {
        return None;
    }
    // A branch that is only behind the target has nothing to merge.
    let git = workspace.git();
    let work = git.head().and_then(|head| git.work(Some(&head), Start::Target, None, target).ok());
    let at_base = work.and_then(|(work, _)| load_policy(&git, work.delta.base.as_ref()).ok()?);
    at_base.is_none_or(|old| old.hash() != here.hash()).then_some(Draft::NotYetInForce)
}

fn count_ledger(workspace: &Workspace<State>) -> Result<LedgerCounts> {
    let health = workspace.ledger.health(&workspace.context.cancel)?;
    if let Some(flaw) = health.flaw {
        return Err(flaw.into());
    }
    if health.events > 0 {
        workspace.ledger.require_writable()?;
    }
    workspace.read_state(|state| Ok(LedgerCounts { events: health.events, open_units: state.open().count() }))
}
