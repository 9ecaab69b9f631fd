//! A line of version 1 names a commit, and no base or tree. Those are found once, and added in a `pin` line.

use indexmap::IndexMap;

use super::event::{Event, Step};
use super::ledger::Ledger;
use super::line::Entry;
use super::reader::Fold;
use crate::actor::Signature;
use crate::failure::Result;
use crate::git::Git;
use crate::git::work::{Branch, Start};
use crate::ids::{CommitId, UnitId};

/// What a line of version 1 tells about its unit's work, beyond its event.
#[derive(Clone, Debug, PartialEq)]
pub enum Clue {
    /// HEAD at the time.
    Designed(Option<CommitId>),
    Committed(CommitId, Option<Branch>),
    /// The later commit that a person accepted with their verdict, if they did.
    Judged(Option<CommitId>),
}

#[derive(Clone, Default)]
pub(super) struct Clues {
    designed_at: Option<CommitId>,
    commit: Option<CommitId>,
    branch: Option<Branch>,
    accepted: Option<CommitId>,
}

/// The open units that have lines of version 1.
#[derive(Default)]
pub(super) struct Unpinned(IndexMap<UnitId, Clues>);

impl Unpinned {
    pub fn note(&mut self, Entry { event, clue, .. }: &Entry) {
        if clue.is_some() && !self.0.contains_key(&event.unit) {
            let designed_at = if let Some(Clue::Designed(head)) = clue { head.clone() } else { None };
            self.0.insert(event.unit.clone(), Clues { designed_at, ..Clues::default() });
        }
        let Some(clues) = self.0.get_mut(&event.unit) else { return };
        match (clue, &event.step) {
            (Some(Clue::Committed(commit, branch)), _) => {
                clues.accepted.take_if(|_| clues.commit.as_ref() != Some(commit));
                (clues.commit, clues.branch) = (Some(commit.clone()), branch.clone());
            }
            (Some(Clue::Judged(accepted)), _) => clues.accepted.clone_from(accepted),
            (_, Step::Design(_) | Step::Work(_) | Step::Pin(_)) => clues.commit = None,
            (_, Step::Close | Step::Abort { .. }) => drop(self.0.swap_remove(&event.unit)),
            _ => {}
        }
    }

    /// Each with the commit that its work ends at.
    pub fn waiting(&self) -> Vec<(UnitId, CommitId, Clues)> {
        let end = |clues: &Clues| clues.commit.as_ref().map(|commit| clues.accepted.as_ref().unwrap_or(commit).clone());
        self.0.iter().filter_map(|(id, clues)| Some((id.clone(), end(clues)?, clues.clone()))).collect()
    }
}

/// Pins the work of every open unit that lacks it. Work that cannot be pinned now is refused by the step that needs it.
pub fn pin_old_work<S: Fold>(git: &Git, ledger: &Ledger<S>, target_branch: Option<&str>) {
    if !ledger.may_have_old_lines() {
        return;
    }
    let Ok(waiting) = ledger.caught_up(&git.context.cancel).map(|reader| reader.unpinned.waiting()) else { return };
    for (id, commit, clues) in waiting {
        let _ = pin(git, ledger, target_branch, &id, &commit, clues);
    }
}

fn pin<S: Fold>(
    git: &Git,
    ledger: &Ledger<S>,
    target_branch: Option<&str>,
    id: &UnitId,
    commit: &CommitId,
    clues: Clues,
) -> Result<()> {
    let cancel = &git.context.cancel;
    let start = Start::Design { head: clues.designed_at, branch: None };
    let (mut work, _) = git.work(Some(commit), start, None, git.target(target_branch)?.as_ref())?;
    work.branch = clues.branch.or(work.branch);
    git.pin(id.as_str(), &work)?;
    ledger.append(cancel, |_| Ok(Event::new(id, Step::Pin(Box::new(work)), Signature::OUTSIDE)))
}
