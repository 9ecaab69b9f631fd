//! Gathering all that a reviewer has to judge, and delivering it.

use super::content::Content;
use super::secrets;
use super::workspace::Workspace;
use crate::actor::Caller;
use crate::candidate::in_force::InForce;
use crate::failure::{Result, Warning};
use crate::git::work::Work;
use crate::ids::{CommitId, UnitId};
use crate::input::Object;
use crate::policy::is_ours;
use crate::policy::load::{Guideline, load_guidelines};
use crate::review::diff::{self, Diff, Presented};
use crate::review::dossier::{Dossier, Material};
use crate::review::page_request::PageRequest;
use crate::review::reading::Reading;
use crate::review::verdict::Subject;
use crate::secrets::Masker;
use crate::text::some_of;
use crate::waves::answer::Answer;
use crate::waves::unit::Unit;
use crate::waves::views::Briefing;

#[derive(Default)]
pub struct Wanted {
    /// The whole diff, even where an increment would do.
    pub is_whole: bool,
    pub is_one_page: bool,
    pub prompts: Vec<String>,
}

/// A new reading of the unit as it stands.
pub fn open(workspace: &Workspace, id: &UnitId, wanted: &Wanted) -> Result<Reading> {
    let dossier = gather(workspace, id, wanted)?;
    let mut reading =
        Reading::new(dossier.about.clone(), crate::review::dossier::words::pages(&dossier, !wanted.is_one_page));
    if let Some(code) = dossier.code {
        if let Diff::TooLarge(largest) = &code.diff {
            reading.too_large = Some(largest.clone());
        }
        reading.not_shown = code.not_shown.into_iter().map(|(file, _)| file.path).collect();
        reading.not_shown.extend(code.diff.not_shown_in_submodules());
    }
    Ok(reading)
}

pub fn gather(workspace: &Workspace, id: &UnitId, wanted: &Wanted) -> Result<Dossier> {
    let briefing = workspace.read_state(|state| Ok(Briefing::of(state, state.unit(id)?, workspace.settings)))?;
    let git = workspace.git();
    let unit = &briefing.unit;
    let has_git = unit.work().is_some() || git.head().is_some();
    if has_git {
        secrets::learn(workspace)?;
    }
    let masker = workspace.context.masker();
    let (guidelines, code) = match unit.work() {
        // Designing needs no git.
        None if !has_git => (Vec::new(), None),
        None => {
            let in_force = InForce::before_work(&git, workspace.target()?.as_ref())?;
            (load_guidelines(&git, in_force.commit.as_ref(), &in_force.policy)?, None)
        }
        Some(work) => {
            let (guidelines, code) = code_of(workspace, unit, work, &masker, wanted)?;
            (guidelines, Some(code))
        }
    };
    Ok(Dossier { about: Content::of(unit), prompts: wanted.prompts.clone(), guidelines, code, briefing, masker })
}

fn code_of(
    workspace: &Workspace,
    unit: &Unit,
    work: &Work,
    masker: &Masker,
    wanted: &Wanted,
) -> Result<(Vec<Guideline>, Material)> {
    let git = workspace.git();
    let InForce { commit, policy, .. } = InForce::for_work(&git, workspace.target()?.as_ref(), work)?;
    let files = git.changed_files(&work.delta.base_tree, &work.delta.tree)?;
    let earlier = unit.last_seen_review().filter(|_| !wanted.is_whole);
    let commits = git.commits_of(work)?;
    let is_rule = |path: &&String| is_ours(path) || policy.guidelines.contains(path);
    let Presented { diff, not_shown } = diff::present(&git, &work.delta, &files, earlier, &policy)?;
    let code = Material {
        diff: diff.masked(masker),
        reviewed_elsewhere: reviewed_elsewhere(workspace, unit, &commits)?,
        not_shown,
        rule_files: files.iter().map(|file| &file.path).filter(is_rule).cloned().collect(),
        commits,
        files,
    };
    Ok((load_guidelines(&git, commit.as_ref(), &policy)?, code))
}

fn reviewed_elsewhere(
    workspace: &Workspace,
    unit: &Unit,
    commits: &[(CommitId, String)],
) -> Result<Vec<(CommitId, UnitId)>> {
    workspace.read_state(|state| {
        let approved = state.units().filter(|other| other.id != unit.id && other.is_approved(Subject::Code));
        let ends = approved.filter_map(|other| Some((other.commit.clone()?, other.id.clone())));
        Ok(ends.filter(|(end, _)| commits.iter().any(|(commit, _)| commit == end)).collect())
    })
}

/// Adds to a reviewer's `status` the page that it asks for or, for a program, all of them.
pub fn deliver(workspace: &Workspace, caller: Caller, unit: &Unit, input: &Object, answer: &mut Answer) -> Result<()> {
    let request = PageRequest::parse(input, caller.turn().is_some())?;
    let earlier = workspace.readings.get(caller, &unit.id);
    let goes_on = |reading: &Reading| request.page > 1 && !request.is_whole && reading.content == Content::of(unit);
    let mut reading = match earlier {
        Some(earlier) if goes_on(&earlier) => earlier,
        earlier => {
            let prompts = earlier.as_ref().map(|earlier| earlier.prompts.clone()).unwrap_or_default();
            let wanted = Wanted { is_whole: request.is_whole, is_one_page: caller.turn().is_none(), prompts };
            open(workspace, &unit.id, &wanted)?.after(earlier)
        }
    };
    answer.dossier = Some(match caller.turn() {
        Some(turn) => reading.deliver(request.page, turn)?,
        None => reading.deliver_whole(),
    });
    answer.about = Some(reading.content.clone());
    if request.page == 1 && !reading.sees_the_tree {
        answer.warnings.extend(warn_if_worktree_differs(workspace, unit));
    }
    workspace.readings.keep(caller, &unit.id, reading);
    Ok(())
}

/// A reviewer that we did not start reads files from its own directory.
fn warn_if_worktree_differs(workspace: &Workspace, unit: &Unit) -> Option<Warning> {
    match workspace.git().differences(&workspace.repo.root, unit.work()?) {
        Ok(files) => (!files.is_empty()).then(|| {
            Warning::new(format!(
                "Your working directory is not the change under review: {} differ. Judge those from the diff alone.",
                some_of(&files)
            ))
        }),
        Err(failure) => Some(Warning::from(failure)),
    }
}
