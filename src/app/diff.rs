//! A change as a person looks at it: a unit's, or the current branch's.

pub mod words;

use crate::candidate::Candidate;
use crate::change::changes::Changes;
use crate::change::find::{self, Resolved, Whereabouts};
use crate::change::state::Change;
use crate::change::workspace::Workspace;
use crate::failure::Result;
use crate::git::file::ChangedFile;
use crate::git::work::Work;
use crate::git::{Git, Target};
use crate::review::diff::{Diff, Hidden, Presented, present};
use crate::review::outline::Outline;
use crate::waves::names;
use crate::waves::state::{Item, State};

pub fn outline(workspace: &Workspace<State>, work: &Work) -> Result<Outline> {
    let git = workspace.git();
    let files = git.changed_files(&work.delta.base_tree, &work.delta.tree)?;
    Ok(Outline { commits: git.commits_of(work)?, files, has_uncommitted: work.is_snapshot })
}

pub struct ShownWork {
    pub work: Work,
    pub outline: Outline,
    pub not_shown: Vec<(ChangedFile, Hidden)>,
    pub diff: Diff,
}

pub struct Viewed {
    pub change: Option<Change>,
    /// Nothing for a unit that has no code yet.
    pub shown: Option<ShownWork>,
}

pub fn viewed(workspace: &Workspace<State>, name: Option<&str>) -> Result<Viewed> {
    let target = workspace.target()?;
    let (change, work) = match name {
        Some(name) => {
            let id = names::find_unit(workspace, name)?;
            let item = workspace.read_state(|state| state.item(&id).cloned())?;
            (Some(item.change().clone()), work_of(&workspace.git(), &item, target.as_ref())?)
        }
        None => match find::resolve(workspace, &Whereabouts::default(), (None, None), target.as_ref())? {
            Resolved { found: (work, _), change: Some(change), .. } => (Some(change), Some(work)),
            Resolved { found: (work, _), .. } => match change_holding(workspace, &work)? {
                // On a target with no upstream, only a wave knows where its commits start.
                Some(change) if work.delta.is_empty() => (Some(change.clone()), change.work().cloned()),
                change => (change, Some(work)),
            },
        },
    };
    Ok(Viewed { change, shown: work.map(|work| show(workspace, work, target)).transpose()? })
}

/// For a unit that ended with only its commit on record, the work is found anew.
fn work_of(git: &Git, item: &Item, target: Option<&Target>) -> Result<Option<Work>> {
    let Some(commit) = &item.change().commit else { return Ok(None) };
    git.require(commit)?;
    match (item.change().work(), item.unit()) {
        (None, Some(unit)) => Ok(Some(git.work(Some(commit), unit.start(), None, target)?.0)),
        (work, _) => Ok(work.cloned()),
    }
}

/// The newest change whose work ends in this tree.
fn change_holding(workspace: &Workspace<State>, work: &Work) -> Result<Option<Change>> {
    let holds =
        |change: &&Change| change.delta().is_some_and(|delta| delta.tree == work.delta.tree) && !change.is_aborted();
    workspace.read_state(|state| Ok(state.all().rfind(holds).cloned()))
}

fn show(workspace: &Workspace<State>, work: Work, target: Option<Target>) -> Result<ShownWork> {
    let git = workspace.git();
    let outline = outline(workspace, &work)?;
    let Candidate { work, in_force, .. } = Candidate::resolve(&git, target, (work, Vec::new()))?;
    let Presented { diff, not_shown } = present(&git, &work.delta, &outline.files, None, &in_force.policy)?;
    Ok(ShownWork { not_shown, work, outline, diff })
}
