//! What follows a run of the checks: red evidence after a green one, and a run on the base after a red one.

use super::changes::Changes;
use super::failure::{Retry, SubmitFailure};
use super::red::Owner;
use super::workspace::Workspace;
use crate::evidence::bench::Site;
use crate::evidence::on_base::on_base;
use crate::evidence::outcome::{CheckRun, Tested};
use crate::evidence::red::{Experiment, Plan};
use crate::failure::{Result, Warning};
use crate::policy::check::Check;

/// Checks that have run, and are yet to be recorded.
pub struct Checked {
    pub tested: Tested,
    pub warnings: Vec<Warning>,
    pub(super) site: Site,
    /// The check of each run that is worth trying on the base.
    pub(super) failed: Vec<(Check, CheckRun)>,
    pub(super) red: Option<Plan>,
    pub(super) has_review_next: bool,
}

impl Checked {
    /// For once they are recorded. A red run is a failure all the same. `retry` is None where the way on is another
    /// submit.
    pub fn require_green(
        &self,
        owner: Owner,
        retry: Option<&'static Retry>,
        warnings: Vec<Warning>,
    ) -> Result<Vec<Warning>> {
        if self.tested.passed() {
            return Ok(warnings);
        }
        let failed: Vec<_> = self.failed.iter().map(|(check, run)| (check, run)).collect();
        let found =
            if failed.is_empty() { Vec::new() } else { on_base(&self.site, &owner.work.delta.base_tree, &failed)? };
        let of = |run: &CheckRun| failed.iter().zip(&found).find(|((_, it), _)| *it == run).map(|(_, it)| it.clone());
        let runs = self.tested.runs.iter().map(|run| (run.clone(), of(run))).collect();
        Err(SubmitFailure::ChecksFailed { runs, retry, warnings }.into())
    }

    /// Records the red evidence, or gives the experiment that is to run beside the review.
    pub fn gather_red(&mut self, workspace: &Workspace<impl Changes>, owner: Owner) -> Result<Option<Box<Experiment>>> {
        let red = match self.red.take() {
            None => return Ok(None),
            Some(Plan::Settled(red)) => red,
            Some(Plan::Due(experiment)) => {
                owner.record(workspace, experiment.unfinished())?;
                if self.has_review_next {
                    return Ok(Some(experiment));
                }
                experiment.run()?
            }
        };
        owner.record(workspace, red).map(|()| None)
    }
}

/// Checks that are green and recorded.
pub struct Passed {
    pub tested: Tested,
    pub warnings: Vec<Warning>,
    /// It is to run beside the review.
    pub red: Option<Box<Experiment>>,
}
