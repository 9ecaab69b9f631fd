//! Running a change's own checks where the worktree holds more than the change.

use std::path::Path;

use super::bench::{Bench, Inconclusive, Site};
use super::outcome::CheckRun;
use super::red::RedReason;
use super::red::words::red_reason;
use crate::failure::{Failure, Result};
use crate::git::failure::GitFailure;
use crate::policy::check::Check;

#[derive(Default)]
pub struct Ran {
    pub runs: Vec<CheckRun>,
    /// The change's files that were not as it has them once the runs had ended.
    pub touched: Vec<String>,
    /// The user's ignored folders that the runs did not have.
    pub lacking: Vec<String>,
}

/// `differs` are the files for which the worktree will not do.
pub fn on_bench(site: &Site, differs: &[String], checks: &[&Check], logs_dir: &Path) -> Result<Ran> {
    let nowhere = |reason: RedReason| {
        Failure::from(GitFailure::NotCheckedOut { differs: differs.into(), why_no_bench: red_reason(&reason) })
    };
    let submodules = site.git().special_in(&site.tree)?.submodules;
    // It would be copied as the worktree has it.
    let submodule = differs.iter().find(|path| submodules.iter().any(|it| it == Path::new(path)));
    let submodule = submodule.map(|path| RedReason::Submodule { path: path.clone() });
    if let Some(reason) = submodule.or_else(|| checks.iter().find_map(|check| site.objection_to(check))) {
        return Err(nowhere(reason));
    }
    let run_all = |bench: &mut Bench| -> Result<Ran> {
        let runs = checks.iter().map(|check| bench.check(check, logs_dir)).collect::<Result<_>>()?;
        Ok(Ran { runs, touched: bench.touched()?, lacking: bench.lacking() })
    };
    let ran = Bench::with(site, |bench| bench.hold(&site.tree).map(|()| run_all(bench)));
    ran.map_err(|Inconclusive { reason, .. }| site.context.cancel.check().err().unwrap_or_else(|| nowhere(reason)))?
}
