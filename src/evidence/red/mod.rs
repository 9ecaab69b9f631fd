//! Red evidence: would the tests notice if the change were missing?
//!
//! This file settles what needs no run. `experiment.rs` has the runs.

mod experiment;
mod focus;
mod inline;
mod outcome;
mod probe;
mod split;
pub mod words;

use std::time::Duration;

use super::bench::Site;
use super::outcome::CheckRun;
use crate::failure::Result;
use crate::ids::TreeId;
use crate::policy::check::Check;
use split::Split;

pub use experiment::Experiment;
pub use outcome::{Red, RedCommand, RedOutcome, RedReason};
pub use probe::is_source_file;
pub(super) use split::may_change_dependencies;

pub struct RedRequest<'a> {
    pub site: &'a Site,
    pub base_tree: &'a TreeId,
    /// Every path that differs between the two trees.
    pub paths: &'a [String],
    /// The author's command for just the new and changed tests.
    pub focus: Option<&'a Check>,
    /// The check that runs the tests: the policy's, else the author's own.
    pub check: Option<&'a Check>,
    /// Its run in the worktree, where it had the user's credentials.
    pub usual_run: Option<&'a CheckRun>,
}

pub enum Plan {
    Settled(Red),
    Due(Box<Experiment>),
}

pub fn plan(request: &RedRequest) -> Result<Plan> {
    let RedRequest { site, base_tree, paths, usual_run, .. } = *request;
    let settled = |reason: RedReason| Ok(Plan::Settled(reason.into()));
    let policy = &site.policy;
    if policy.red_seconds == 0 {
        return settled(RedReason::TurnedOff);
    }
    let Some(whole) = request.focus.or(request.check) else { return settled(RedReason::NoTestCommand) };
    if !paths.iter().any(|path| policy.is_test_file(path) || path.ends_with(".rs")) {
        return settled(RedReason::NoTestChanged);
    }
    let git = site.git();
    let split = Split::of(&git, policy, &git.edits(base_tree.as_str(), site.tree.as_str())?)?;
    if let Some(reason) = nothing_to_run(site, &split) {
        return settled(reason);
    }
    let focused = request.focus.cloned().or_else(|| focus::of_check(whole, &split.tests));
    let (is_focused, check) = (focused.is_some(), focused.unwrap_or_else(|| whole.clone()));
    if let Some(reason) = site.objection_to(&check) {
        return settled(reason);
    }
    if !is_focused && usual_run.is_some_and(|run| !run.passed) {
        return settled(RedReason::ControlFailed { withheld: Vec::new() });
    }
    let usual_time = Duration::from_millis(usual_run.map_or(0, |run| run.duration_ms));
    if !is_focused && usual_time * 2 > Duration::from_secs(policy.red_seconds.into()) {
        return settled(RedReason::TooSlow { seconds: usual_time.as_secs(), allowed: policy.red_seconds.into() });
    }
    Ok(Plan::Due(Box::new(Experiment {
        site: site.clone(),
        base_tree: base_tree.clone(),
        command: RedCommand { text: site.context.masker().command(&check.run), is_focused },
        check,
        split,
        usual_output: usual_run.map(|run| run.output.clone()).unwrap_or_default(),
    })))
}

fn nothing_to_run(site: &Site, split: &Split) -> Option<RedReason> {
    let some = |paths: &[String]| {
        let counting: Vec<String> = paths.iter().filter(|path| !site.policy.is_exempt(path)).cloned().collect();
        Some(counting).filter(|paths| !paths.is_empty())
    };
    if !split.touches_tests {
        return Some(
            some(&split.lost_tests).map_or(RedReason::NoTestChanged, |paths| RedReason::InlineTests { paths }),
        );
    }
    if let Some(path) = &split.submodule {
        return Some(RedReason::Submodule { path: path.clone() });
    }
    if some(&split.restored()).is_some() {
        return None;
    }
    let manifests = some(&split.build_files()).map(|paths| RedReason::Manifest { paths });
    manifests.or(some(&split.unclear).map(|paths| RedReason::NotSource { paths })).or(Some(RedReason::OnlyTestsChanged))
}

#[cfg(test)]
#[cfg(unix)]
mod tests;
