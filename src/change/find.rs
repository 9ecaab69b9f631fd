//! The task that a submit is about: its files, its base, and the change that it continues.

use std::collections::BTreeSet;

use super::changes::Changes;
use super::inherit;
use super::kin::Newcomer;
use super::past::Past;
use super::state::Change;
use super::state::Status;
use super::task_base::{self, Task};
use super::workspace::Workspace;
use super::{rules, work};
use crate::failure::Failure;
use crate::failure::Result;
use crate::git::Git;
use crate::git::file::Edit;
use crate::git::work::{BaseOrigin, Began, Found, Scope, Start, Work, WorkNote};
use crate::git::{Likeness, Target, WorkTip};
use crate::ids::{CommitId, SessionId, UnitId};
use crate::review::finding::Remark;
use crate::verify::sign_off::SignOff;

/// What a caller says about where the work is. The default is the whole working tree.
#[derive(Clone, Debug, Default)]
pub struct Whereabouts {
    /// Without one, the work is in the working tree.
    pub commit: Option<CommitId>,
    /// See [`crate::candidate::Candidate::is_foreign`].
    pub is_foreign: bool,
    pub base: Option<String>,
    /// Without one, the change is found from the work.
    pub id: Option<UnitId>,
    pub files: Files,
    pub began: Option<Began>,
}

/// The uncommitted files that belong to the work.
#[derive(Clone, Debug, Default)]
pub enum Files {
    #[default]
    All,
    Named(BTreeSet<String>),
    /// What is signed comes with them, and so does the rest of an unsettled change that has one of them.
    OfSession(SessionFiles),
}

/// The files that a session has written.
#[derive(Clone, Debug, Default)]
pub struct SessionFiles {
    pub uncommitted: BTreeSet<String>,
    pub all: BTreeSet<String>,
}

impl Files {
    pub fn scope(&self, past: &Past) -> Scope {
        let signed = || past.records.iter().flat_map(|record| record.edits.clone()).collect();
        match self {
            Self::All => Scope::All,
            Self::Named(paths) => Scope::Only { paths: paths.clone(), known: signed() },
            Self::OfSession(own) => {
                let unsettled = past.changes.iter().filter(|it| it.is_unsettled()).filter_map(Change::delta);
                let taken_up = unsettled
                    .map(|it| past.edits(it))
                    .filter(|it| it.iter().any(|edit| own.all.contains(&edit.shown_path())));
                Scope::Only {
                    paths: own.uncommitted.clone(),
                    known: taken_up.flatten().cloned().chain(signed()).collect(),
                }
            }
        }
    }

    /// With files that have been rewritten for the work.
    pub fn and(&self, more: impl Iterator<Item = String>) -> Self {
        match self {
            Self::All => Self::All,
            Self::Named(paths) => Self::Named(paths.iter().cloned().chain(more).collect()),
            Self::OfSession(own) => Self::OfSession(SessionFiles {
                uncommitted: own.uncommitted.iter().cloned().chain(more).collect(),
                ..own.clone()
            }),
        }
    }
}

pub struct Resolved {
    pub found: Found,
    /// The one that it continues.
    pub change: Option<Change>,
    pub inherited: Vec<Remark>,
    /// One of several sign-offs that cover it together, where none is of this work alone.
    pub covered_by: Option<SignOff>,
}

struct Search<'a, S> {
    workspace: &'a Workspace<'a, S>,
    past: &'a Past,
    tip: WorkTip,
    start: Start,
    target: Option<&'a Target>,
    summary: Option<&'a str>,
    session: Option<&'a SessionId>,
}

/// `summary` and `session` are those of the submit, where there is one.
pub fn resolve(
    workspace: &Workspace<impl Changes>,
    at: &Whereabouts,
    (summary, session): (Option<&str>, Option<&SessionId>),
    target: Option<&Target>,
) -> Result<Resolved> {
    let (git, past) = (workspace.git(), &Past::read(workspace)?);
    let start = work::start(&git, at.base.as_deref(), at.began.clone().map_or(Start::Target, Start::Session))?;
    let tip = git.work_tip(at.commit.as_ref(), &at.files.scope(past))?;
    let search = Search { workspace, past, tip, start, target, summary, session };
    let (task, mut notes, change) = match &at.id {
        Some(id) => search.following(workspace.ask(id, |change, _| rules::require_not_aborted(change))?)?,
        None => search.by_content()?,
    };
    if !task.builds_on.is_empty() {
        notes.retain(|note| !matches!(note, WorkNote::Widened(_)));
    }
    let edits = &search.edits_of(&task.work)?;
    let inherited = inherit::inherited(&search.newcomer(&task.work, edits), change.as_ref(), &task.builds_on)?;
    let is_own_round = |change: &Change| -> Result<bool> {
        let Some(delta) = change.delta().filter(|_| !change.is_unsettled()) else { return Ok(true) };
        let likeness = git.unless_collected(&delta.trees(), git.compare(delta, &task.work.delta))?;
        Ok(likeness.is_some_and(|likeness| likeness != Likeness::Different))
    };
    let covered_by = match task.own_sign_offs().next() {
        Some(sign_off) if !change.as_ref().map_or(Ok(false), is_own_round)? => Some(sign_off.clone()),
        _ => None,
    };
    let covered_by = workspace.read_state(|state| Ok(covered_by.filter(|it| state.overturning(it).is_none())))?;
    Ok(Resolved { found: (task.work, notes), change, inherited, covered_by })
}

type Outcome = (Task, Vec<WorkNote>, Option<Change>);

/// How work goes on from an earlier change.
enum Link {
    /// From the base that the change has, which would not be found anew.
    KeepsBase,
    FindsBase,
}

impl<S: Changes> Search<'_, S> {
    fn by_content(&self) -> Result<Outcome> {
        let git = self.workspace.git();
        let (whole, notes) = git.work_to(self.tip.clone(), self.start.clone(), None, self.target)?;
        let task = self.narrow(&whole, &|_| true)?;
        let edits = &self.edits_of(&task.work)?;
        let new = &self.newcomer(&task.work, edits);
        let contester = self.contester(task.builds_on.iter().chain(&task.signed_by))?;
        for change in self.candidates(new, &task).into_iter().filter(|it| contester.is_none() || it.is_blocked()) {
            // Nothing keeps an ended change's objects from `git gc`.
            let may_be_gone = change.work().filter(|_| !change.is_open()).map(Work::objects).unwrap_or_default();
            let outcome = self.link(new, &whole, &task, change).and_then(|link| match link {
                None => Ok(None),
                Some(Link::KeepsBase) => self.following(change.clone()).map(Some),
                // Its own earlier sign-offs are rounds of it, and no base for it.
                Some(Link::FindsBase) => {
                    Ok(Some((self.narrow(&whole, &|it| it.unit != change.id)?, notes.clone(), Some(change.clone()))))
                }
            });
            if let Some(outcome) = git.unless_collected(&may_be_gone, outcome)?.flatten() {
                return Ok(outcome);
            }
        }
        // Signed work in which a blocker has been found since goes back to the change that has the blocker.
        let Some(contester) = contester else { return Ok((task, notes, None)) };
        let is_sound = |it: &SignOff| self.contester([it]).is_ok_and(|contester| contester.is_none());
        Ok((self.narrow(&whole, &is_sound)?, notes, Some(contester)))
    }

    /// The changes that it may continue, the blocked ones first. Of signed ones, only those that sign it and the
    /// branch's newest can be.
    fn candidates(&self, new: &Newcomer, task: &Task) -> Vec<&Change> {
        let alone = || self.past.changes.iter().filter(|change| change.design.is_none());
        let newest = alone().find(|it| it.end == Some(Status::Closed) && new.is_beside(it));
        let signs_it = |change: &Change| task.own_sign_offs().any(|it| it.unit == change.id);
        let is_newest = |change: &Change| newest.is_some_and(|it| it.id == change.id);
        let mut changes: Vec<&Change> =
            alone().filter(|it| it.is_unsettled() || signs_it(it) || is_newest(it)).collect();
        changes.sort_by_key(|it| (!it.is_blocked(), !signs_it(it), !it.is_unsettled(), !new.is_beside(it)));
        changes
    }

    fn link(&self, new: &Newcomer, whole: &Work, task: &Task, change: &Change) -> Result<Option<Link>> {
        let is_beside = new.is_beside(change);
        let is_empty_here = new.edits.is_empty() && is_beside && !change.is_aborted();
        if is_empty_here || new.has_in_base(&whole.delta, change)? {
            return Ok(Some(Link::KeepsBase));
        }
        let goes_on = if task.own_sign_offs().any(|it| it.unit == change.id) {
            true
        } else if task.builds_on.iter().any(|it| it.unit == change.id) && !change.is_blocked() {
            // The same title says that it is the same task.
            is_beside && new.has_title_of(change)
        } else if change.is_unsettled() {
            let branch = change.work().and_then(|work| work.branch.as_ref());
            let is_free = || {
                Ok::<_, Failure>(is_beside || change.is_of(&task.work.delta) || !new.git.is_in_use_elsewhere(branch)?)
            };
            new.goes_on_from(change)? && is_free()?
        } else {
            new.goes_on_from(change)? && !lies_behind(&new.git, change, &task.work)?
        };
        let was_given = is_beside && change.work().is_some_and(|work| work.origin == BaseOrigin::Given);
        Ok(goes_on.then_some(if was_given { Link::KeepsBase } else { Link::FindsBase }))
    }

    fn following(&self, change: Change) -> Result<Outcome> {
        let git = self.workspace.git();
        let (whole, notes) = git.work_to(self.tip.clone(), self.start.clone(), change.work_to_follow(), self.target)?;
        Ok((self.narrow(&whole, &|it| it.unit != change.id)?, notes, Some(change)))
    }

    fn narrow(&self, whole: &Work, counts: &dyn Fn(&SignOff) -> bool) -> Result<Task> {
        if matches!(self.start, Start::Given(_)) || whole.delta.is_empty() {
            return Ok(Task::whole(whole.clone()));
        }
        task_base::narrow(self.workspace, whole, self.target, &self.past.records, counts)
    }

    /// The change that has found a blocker in one of the sign-offs.
    fn contester<'s>(&self, sign_offs: impl IntoIterator<Item = &'s SignOff>) -> Result<Option<Change>> {
        self.workspace.read_state(|state| {
            let id = sign_offs.into_iter().find_map(|it| state.refuted().contester(&it.delta.tree));
            Ok(state.submitted().rfind(|change| Some(&change.id) == id).cloned())
        })
    }

    fn edits_of(&self, work: &Work) -> Result<Vec<Edit>> {
        self.workspace.git().edits(work.delta.base_tree.as_str(), work.delta.tree.as_str())
    }

    fn newcomer<'n>(&'n self, work: &'n Work, edits: &'n [Edit]) -> Newcomer<'n> {
        let Self { past, target, summary, session, .. } = *self;
        Newcomer { git: self.workspace.git(), past, work, edits, target, summary, session }
    }
}

/// Whether the base of `work` holds the change's.
fn lies_behind(git: &Git, change: &Change, work: &Work) -> Result<bool> {
    change.work().zip(work.delta.base.as_ref()).map_or(Ok(false), |(earlier, base)| git.has_work(base, earlier))
}
