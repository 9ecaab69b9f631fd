//! The change that a submit continues, or a new one.

use super::changes::Changes;
use super::state::Change;
use super::work;
use super::workspace::Workspace;
use crate::actor::Caller;
use crate::candidate::Candidate;
use crate::failure::Result;
use crate::git::failure::GitFailure;
use crate::git::work::{Branch, Found, Start, Work};
use crate::git::{Git, Target};
use crate::ids::{CommitId, UnitId};
use crate::store::event::{Event, Step};

const MAX_NAME_CHARS: usize = 32;

/// The work that a submit would record at `commit` or in the working tree, and the change that it would continue.
/// A change's base is followed, not found anew.
pub fn work_and_change(
    workspace: &Workspace<impl Changes>,
    commit: Option<&CommitId>,
    base: Option<&str>,
    target: Option<&Target>,
) -> Result<(Found, Option<Change>)> {
    let git = workspace.git();
    let (start, tip) = (work::start(&git, base, Start::Target)?, git.work_tip(commit)?);
    let fresh = git.work_to(tip.clone(), start.clone(), None, target)?;
    let (work, _) = &fresh;
    let change = continued(workspace, work, target)?;
    let Some((is_open, earlier)) = change.as_ref().and_then(|it| Some((it.is_open(), it.work()?))) else {
        return Ok((fresh, change));
    };
    if earlier.bases == work.bases {
        return Ok((fresh, change));
    }
    let follow = || -> Result<Option<Found>> {
        if !is_open && lies_behind(&git, earlier, work)? {
            return Ok(None);
        }
        git.work_to(tip, start, Some(earlier), target).map(Some)
    };
    // Nothing keeps a closed change's objects from `git gc`.
    let followed = if is_open { follow()? } else { git.unless_collected(&earlier.objects(), follow())?.flatten() };
    Ok(followed.map_or((fresh, None), |found| (found, change)))
}

/// The newest change on this branch, or else an open one whose work has come here: by a rename, or with a new branch.
fn continued(workspace: &Workspace<impl Changes>, work: &Work, target: Option<&Target>) -> Result<Option<Change>> {
    let (on_branch, open) = workspace.read_state(|state| {
        let is_here =
            |change: &&Change| change.work().is_some_and(|own| own.branch == work.branch) && !change.is_aborted();
        let open = state.submitted().rev().filter(|change| change.is_open());
        Ok((state.submitted().rfind(is_here).cloned(), open.cloned().collect::<Vec<_>>()))
    })?;
    if on_branch.as_ref().is_some_and(Change::is_open) {
        return Ok(on_branch);
    }
    for change in open {
        if let Some(earlier) = change.work()
            && has_come_here(&workspace.git(), earlier, work, target)?
        {
            return Ok(Some(change));
        }
    }
    Ok(on_branch)
}

fn has_come_here(git: &Git, earlier: &Work, work: &Work, target: Option<&Target>) -> Result<bool> {
    if earlier.delta.is_same_as(&work.delta) {
        return Ok(true);
    }
    let end = match git.branch_end(earlier, target) {
        Err(failure)
            if matches!(failure.problem(), Some(GitFailure::EndNotFound { .. } | GitFailure::SeveralEnds { .. })) =>
        {
            None
        }
        end => git.unless_collected(&earlier.objects(), end)?,
    };
    let is_target = |branch| target.is_some_and(|target| target.is(Some(branch)));
    Ok(end.as_ref().is_some_and(|end| Some(&end.branch) == work.branch.as_ref() && !is_target(&end.branch)))
}

/// Whether the base of `work` holds the `earlier` work.
fn lies_behind(git: &Git, earlier: &Work, work: &Work) -> Result<bool> {
    work.delta.base.as_ref().filter(|_| !work.delta.is_empty()).map_or(Ok(false), |base| git.has_work(base, earlier))
}

/// Begins a change, named after its branch or, on the target, its summary.
pub fn open(
    workspace: &Workspace<impl Changes>,
    caller: Caller,
    candidate: &Candidate,
    summary: &str,
) -> Result<UnitId> {
    let is_target = |branch| candidate.target.as_ref().is_some_and(|target| target.is(Some(branch)));
    let name = match &candidate.work.branch {
        Some(branch @ Branch::Named(name)) if !is_target(branch) => slug(name.rsplit('/').next().unwrap_or(name)),
        _ => slug(summary),
    };
    let plain = format!("change:{name}");
    // A submit that was killed may have left this change without any work.
    let is_unused = |change: &&Change| change.is_open() && change.commit.is_none() && change.objective == summary;
    let unused =
        workspace.read_state(|state| Ok(state.submitted().rfind(is_unused).map(|change| change.id.clone())))?;
    if let Some(unused) = unused.filter(|unused| unused.as_str().starts_with(&plain)) {
        return Ok(unused);
    }
    let mut id = UnitId::new(&*plain);
    workspace.append(|state| {
        let mut number = 1;
        while state.find(&id).is_some() {
            number += 1;
            id = UnitId::new(format!("{plain}-{number}"));
        }
        Ok(Event::new(&id, Step::Open { summary: summary.into() }, caller.signature()))
    })?;
    Ok(id)
}

/// The first words that fit, in lower case.
fn slug(text: &str) -> String {
    let mut name = String::new();
    for word in text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()) {
        let longer = if name.is_empty() { word.to_lowercase() } else { format!("{name}-{}", word.to_lowercase()) };
        if longer.chars().count() > MAX_NAME_CHARS && !name.is_empty() {
            break;
        }
        name = longer.chars().take(MAX_NAME_CHARS).collect();
    }
    if name.is_empty() { "work".into() } else { name }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_a_few_plain_words() {
        assert_eq!(slug("Fix `parse('')`: an empty key no longer throws"), "fix-parse-an-empty-key-no-longer");
        assert_eq!(slug("修复 空键"), "修复-空键");
        assert_eq!(slug("?!"), "work");
    }
}
