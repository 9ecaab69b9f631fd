//! Whether new work is another round of an earlier change. Its content tells, wherever it lies.

use super::past::Past;
use super::state::Change;
use crate::failure::Result;
use crate::git::file::Edit;
use crate::git::overlap::Overlap;
use crate::git::work::{Delta, Work};
use crate::git::{Git, Target};
use crate::ids::SessionId;
use crate::review::verdict::Subject;

/// How many of a change's rejected versions are compared.
const MAX_REJECTIONS: usize = 3;

/// New work, and what is known about it.
pub struct Newcomer<'a> {
    pub git: Git<'a>,
    pub past: &'a Past,
    pub work: &'a Work,
    pub edits: &'a [Edit],
    pub target: Option<&'a Target>,
    pub summary: Option<&'a str>,
    pub session: Option<&'a SessionId>,
}

impl Newcomer<'_> {
    pub fn is_beside(&self, change: &Change) -> bool {
        change.work().is_some_and(|earlier| earlier.branch == self.work.branch)
    }

    pub fn has_title_of(&self, change: &Change) -> bool {
        self.summary.is_some() && self.summary == change.submission.summary.as_deref()
    }

    /// Whether it goes on from the change's work, or from a version that was rejected.
    pub fn goes_on_from(&self, change: &Change) -> Result<bool> {
        let (is_beside, is_blocked) = (self.is_beside(change), change.is_blocked());
        let is_on_topic = is_beside && change.is_open() && self.work.is_on_topic_branch(self.target);
        let is_announced = self.has_title_of(change) && (is_beside || is_blocked);
        if (is_on_topic && !is_blocked) || (is_announced && is_beside && change.is_open()) {
            return Ok(true);
        }
        let is_author =
            change.authors.iter().any(|author| author.session.is_some() && author.session.as_ref() == self.session);
        // Elsewhere, others may well touch the same lines for ends of their own.
        let is_near = change.is_unsettled() && (is_beside || (is_blocked && is_author));
        for delta in versions(change) {
            let earlier = self.past.edits(delta);
            let shares_a_file = || earlier.iter().any(|old| self.edits.iter().any(|new| new.path == old.path));
            if delta.tree == self.work.delta.tree || ((is_on_topic || is_announced) && shares_a_file()) {
                return Ok(true);
            }
            let overlaps = self.git.overlap(earlier, self.edits)?;
            if holds(change, &overlaps) || (is_near && overlaps.iter().any(|it| it.meets)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether the change's edits lie in `base` by now, unsigned, as when they were committed on a target with no
    /// upstream. What the team's copy has, from another branch, is no longer this work's concern.
    pub fn has_in_base(&self, base: &Delta, change: &Change) -> Result<bool> {
        let Some(earlier) = change.delta().filter(|it| it.base_tree != base.base_tree) else { return Ok(false) };
        let own = self.past.edits(earlier);
        if own.is_empty()
            || change.is_let_be
            || !change.is_unsettled()
            || !(self.is_beside(change) || change.is_blocked())
        {
            return Ok(false);
        }
        let is_in = |tree: &str| -> Result<bool> {
            let mut since = self.git.edits(earlier.base_tree.as_str(), tree)?;
            since.retain(|edit| own.iter().any(|it| it.path == edit.path));
            Ok(holds(change, &self.git.overlap(own, &since)?))
        };
        let remote = self.target.and_then(|it| it.remote.as_ref()).filter(|_| !self.is_beside(change));
        Ok(is_in(base.base_tree.as_str())? && !remote.map_or(Ok(false), |it| is_in(it.as_str()))?)
    }
}

fn versions(change: &Change) -> impl Iterator<Item = &Delta> {
    let rejected = change.history.rejections().filter_map(|signed| signed.delta.as_ref());
    change.delta().into_iter().chain(rejected.filter(|it| !change.is_of(it)).take(MAX_REJECTIONS))
}

/// Half of all that it brought is still there, or half in a file that a blocker may be about.
fn holds(change: &Change, overlaps: &[Overlap]) -> bool {
    let (held, size) = overlaps.iter().fold((0, 0), |(held, size), it| (held + it.held, size + it.size));
    let blockers = change.history.open_blockers(Subject::Code);
    let is_blamed = |it: &Overlap| blockers.iter().any(|by| by.remark.may_be_about(&it.path));
    (held > 0 && held * 2 >= size) || overlaps.iter().any(|it| it.is_held() && is_blamed(it))
}
