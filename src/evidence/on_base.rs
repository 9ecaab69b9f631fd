//! Whether a check that has failed fails without the change too.

use std::collections::HashSet;
use std::time::Duration;

use super::bench::{Bench, Inconclusive, Site, was_killed};
use super::outcome::{CheckRun, Ending, OnBase};
use super::red::{RedReason, may_change_dependencies};
use super::signs::{Alarm, alarm};
use crate::failure::Result;
use crate::git::file::Edit;
use crate::ids::{TreeId, sha256};
use crate::policy::check::Check;

/// How many such runs a bench remembers.
const MAX_REMEMBERED: usize = 16;

struct Base<'a> {
    tree: &'a TreeId,
    /// The edits for which it runs with the change's dependencies.
    newer: Vec<Edit>,
}

/// For each of the `failed` runs with its check. All of them together get the policy's `redSeconds`.
pub fn on_base(site: &Site, base_tree: &TreeId, failed: &[(&Check, &CheckRun)]) -> Result<Vec<OnBase>> {
    let mut edits = site.git().edits(base_tree.as_str(), site.tree.as_str())?;
    edits.retain(may_change_dependencies);
    let base = &Base { tree: base_tree, newer: edits };
    let tried = Bench::with(site, |bench| {
        let mut one = |(check, run): &(&Check, &CheckRun)| match failure_on_base(site, bench, base, check, run) {
            Ok(None) => Ok(OnBase::Passes),
            Ok(Some(_)) if !base.newer.is_empty() => {
                Ok(OnBase::Untold(RedReason::Manifest { paths: base.newer.iter().map(Edit::shown_path).collect() }))
            }
            Ok(Some(output)) => Ok(compare(site, &run.output, &output)),
            Err(doubt) if matches!(doubt.reason, RedReason::DiskFull | RedReason::NoCopy { .. }) => Err(doubt),
            Err(doubt) => Ok(OnBase::Untold(doubt.reason)),
        };
        failed.iter().map(&mut one).collect()
    });
    site.context.cancel.check()?;
    Ok(tried.unwrap_or_else(|doubt| vec![OnBase::Untold(doubt.reason); failed.len()]))
}

/// Whether the run has found a fault, which the base might have too.
pub fn is_worth_trying(run: &CheckRun) -> bool {
    !run.passed && run.broken.is_none() && matches!(run.ending, Ending::Exited { .. })
}

/// What the check prints on the base, if it fails there.
fn failure_on_base(
    site: &Site,
    bench: &mut Bench,
    Base { tree, newer }: &Base,
    check: &Check,
    run: &CheckRun,
) -> Result<Option<String>, Inconclusive> {
    let key = sha256(
        format!("{tree} {:?}", (newer, check.dir(), &check.run, site.policy.lend.patterns(), site.policy.red_seconds))
            .as_bytes(),
    );
    if let Some((_, known)) = bench.memory.on_base.iter().find(|(tried, _)| *tried == key) {
        return known.clone().map_err(Into::into);
    }
    if let Some(reason) = site.objection_to(check) {
        return Err(reason.into());
    }
    let require_time = |bench: &Bench| match Duration::from_millis(run.duration_ms) {
        needed if needed <= bench.clock.left() => Ok(()),
        needed => Err(RedReason::TooSlow { seconds: needed.as_secs(), allowed: site.policy.red_seconds.into() }),
    };
    require_time(bench)?;
    bench.hold(tree)?;
    require_time(bench)?;
    let failure = match bench.run(&format!("{} on the base", check.name), check, |_| {}) {
        Ok(run) if was_killed(&run) => return Err(RedReason::DidNotRun.into()),
        Ok(run) if run.broken.is_some() => Err(Untold::DidNotRun),
        Ok(run) => Ok((!run.passed).then_some(run.output)),
        Err(Inconclusive { reason: RedReason::OutOfTime { seconds }, .. }) => Err(Untold::OutOfTime(seconds)),
        Err(doubt) => return Err(doubt),
    };
    let known = &mut bench.memory.on_base;
    known.push((key, failure.clone()));
    known.drain(..known.len().saturating_sub(MAX_REMEMBERED));
    failure.map_err(Into::into)
}

/// A run on the base that told nothing. It is not tried again either.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub(super) enum Untold {
    DidNotRun,
    OutOfTime(u64),
}

impl From<Untold> for Inconclusive {
    fn from(untold: Untold) -> Self {
        match untold {
            Untold::DidNotRun => RedReason::DidNotRun.into(),
            Untold::OutOfTime(seconds) => RedReason::OutOfTime { seconds }.into(),
        }
    }
}

/// A bench lacks credentials and the user's build output, so only the same complaints show an older fault.
fn compare(site: &Site, with_change: &str, on_base: &str) -> OnBase {
    let with_change = with_change.replace(&*site.repo.root.to_string_lossy(), ".");
    let own = complaints(&with_change);
    if !own.is_empty() && own.is_subset(&complaints(on_base)) { OnBase::FailsAlike } else { OnBase::FailsOtherwise }
}

/// The lines that report a failure, or else all. Their numbers are left out, since times and places vary.
fn complaints(output: &str) -> HashSet<String> {
    let has_alarm = output.lines().any(|line| alarm(line) != Alarm::None);
    let lines = output.lines().filter(|line| !has_alarm || alarm(line) != Alarm::None);
    lines.map(|line| line.replace(|c: char| c.is_ascii_digit() || c.is_whitespace() || c == '.', "")).collect()
}
