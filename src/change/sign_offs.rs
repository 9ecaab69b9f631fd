//! What a pass says about a change, complete in itself, so that it can leave the ledger.

use crate::git::work::Delta;
use crate::ids::TreeId;
use crate::review::verdict::Verdict;
use crate::verify::sign_off::{Shortfall, SignOff};
use crate::waves::state::State;
use crate::waves::unit::{Status, Unit};

impl State {
    /// An aborted unit answers for nothing, and nobody does for files that have been refuted since.
    pub fn sign_off(&self, unit: &Unit) -> Option<SignOff> {
        let ancestors: Vec<&Unit> = self.lineage(unit).skip(1).collect();
        SignOff::of(unit, &ancestors)
            .filter(|it| unit.status() != Status::Aborted && self.refutation(&it.delta.tree).is_none())
    }

    fn refutation(&self, tree: &TreeId) -> Option<Shortfall> {
        let failed = self.failed_on(tree).map(|check| Shortfall::CheckFailed(check.into()));
        self.is_vetoed(tree).then_some(Shortfall::Rejected).or(failed)
    }

    /// What has overturned a sign-off since it was given: a reject, or a red run on its files.
    pub fn overturning(&self, sign_off: &SignOff) -> Option<Shortfall> {
        let is_rejected = self.get(&sign_off.unit).is_some_and(|unit| is_rejected(unit, sign_off));
        is_rejected.then_some(Shortfall::Rejected).or_else(|| self.refutation(&sign_off.delta.tree))
    }

    /// Every sign-off in the ledger, oldest unit first.
    pub fn sign_offs(&self) -> Vec<SignOff> {
        self.sign_offs_where(|_| true)
    }

    pub fn sign_offs_where(&self, is_wanted: impl Fn(&Delta) -> bool) -> Vec<SignOff> {
        let mut found = Vec::new();
        for unit in self.units() {
            let earlier =
                unit.earlier_sign_offs.iter().filter(|it| is_wanted(&it.delta) && self.overturning(it).is_none());
            found.extend(earlier.cloned());
            if unit.delta().is_some_and(&is_wanted) {
                found.extend(self.sign_off(unit));
            }
        }
        found
    }
}

/// Whether the newest verdict on that very change is a reject.
fn is_rejected(unit: &Unit, sign_off: &SignOff) -> bool {
    let is_about_it = |delta: &Delta| delta.is_same_as(&sign_off.delta);
    let newest = unit.reviews.iter().rfind(|signed| signed.delta.as_ref().is_some_and(is_about_it));
    newest.is_some_and(|signed| signed.review.verdict == Verdict::Fail)
}
