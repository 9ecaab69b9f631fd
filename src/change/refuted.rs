//! The trees that nobody answers for, whichever change holds them.

use std::collections::{HashMap, HashSet};

use crate::evidence::outcome::CheckRun;
use crate::ids::{TreeId, UnitId};
use crate::review::verdict::{Review, Verdict};
use crate::verify::sign_off::Shortfall;

#[derive(Debug, Default)]
pub struct Refuted {
    /// A person's last word on these is no.
    vetoed: HashSet<TreeId>,
    /// The newest run on these was red, each with the check that failed.
    red: HashMap<TreeId, String>,
    /// These were signed, and then a review of that change found a blocker in them.
    contested: HashMap<TreeId, UnitId>,
}

impl Refuted {
    pub fn is_vetoed(&self, tree: &TreeId) -> bool {
        self.vetoed.contains(tree)
    }

    pub fn why(&self, tree: &TreeId) -> Option<Shortfall> {
        let failed = self.red.get(tree).cloned().map(Shortfall::CheckFailed);
        self.is_vetoed(tree).then_some(Shortfall::Rejected).or(failed)
    }

    pub fn contester(&self, tree: &TreeId) -> Option<&UnitId> {
        self.contested.get(tree)
    }

    pub(super) fn note_review(&mut self, id: &UnitId, review: &Review) {
        match review.verdict {
            Verdict::Fail => self.contested.extend(review.contests.iter().map(|tree| (tree.clone(), id.clone()))),
            Verdict::Pass => self.contested.retain(|_, contester| contester != id),
        }
    }

    pub(super) fn note_runs(&mut self, tree: &TreeId, runs: &[CheckRun]) {
        match runs.iter().find(|run| run.blocks()) {
            Some(run) => self.red.insert(tree.clone(), run.name.clone()),
            None => self.red.remove(tree),
        };
    }

    pub(super) fn note_decision(&mut self, tree: &TreeId, verdict: Verdict) {
        match verdict {
            Verdict::Fail => self.vetoed.insert(tree.clone()),
            Verdict::Pass => self.vetoed.remove(tree),
        };
    }
}
