//! A change as it is put before a reviewer: its dossier, and what its verdict must be like.

use std::borrow::Cow;

use super::changes::Changes;
use super::next::{Position, Wait};
use super::requirements::Lack;
use super::rules::Obstacle;
use super::state::Change;
use super::words::evidence::for_reviewer;
use super::workspace::Workspace;
use super::{content, inherit, secrets, signed};
use crate::actor::Caller;
use crate::candidate::Candidate;
use crate::candidate::in_force::InForce;
use crate::failure::Result;
use crate::ids::UnitId;
use crate::policy::guidelines::{Guideline, load_guidelines};
use crate::review::content::Content;
use crate::review::dossier::{Dossier, Material, Task};
use crate::review::judgment::Judgment;
use crate::review::reading::{Case, Reading};
use crate::review::require_places;
use crate::review::verdict::{Review, Subject, Verdict};
use crate::secrets::Masker;

pub struct Docket<'a, S> {
    pub workspace: &'a Workspace<'a, S>,
    pub id: &'a UnitId,
    /// The change's work, if this call has resolved it already.
    pub known: Option<&'a Candidate>,
    /// What the user asked, in their own words.
    pub prompts: &'a [String],
}

impl<S: Changes> Case for Docket<'_, S> {
    fn id(&self) -> &UnitId {
        self.id
    }

    fn content(&self) -> Result<Content> {
        self.workspace.read_state(|state| Ok(state.change(self.id)?.content()))
    }

    fn dossier(&self, is_whole: bool, guideline_bytes: usize) -> Result<Dossier> {
        let Self { workspace, id, known, prompts } = *self;
        let (git, change) = (workspace.git(), &workspace.change(id)?);
        let candidate = if change.work().is_some() { workspace.candidate(change, known)? } else { None };
        let in_force = match &candidate {
            Some(candidate) => Some(Cow::Borrowed(&candidate.in_force)),
            None if git.head().is_some() => Some(Cow::Owned(InForce::before_work(&git, workspace.target()?.as_ref())?)),
            // Designing needs no git.
            None => None,
        };
        let mut guidelines = Vec::new();
        if let Some(in_force) = in_force {
            secrets::learn(workspace)?;
            guidelines =
                load_guidelines(&git, in_force.commit.as_ref(), &in_force.policy, &in_force.paths, guideline_bytes)?;
        }
        let weighed = candidate.as_ref().map(|candidate| signed::weigh(workspace, id, candidate)).transpose()?;
        let Position { status, subject, next, .. } =
            workspace.position(id, weighed.map(|it| it.shortfalls).unwrap_or_default())?;
        let masker = workspace.context.masker();
        let code = candidate.map(|it| self.material(change, &it, &guidelines, &masker, is_whole)).transpose()?;
        Ok(Dossier {
            id: id.clone(),
            status: status.to_string(),
            about: change.content(),
            task: match next.wait {
                Wait::Review(subject) | Wait::Rework(subject) => Task::Judge(subject),
                _ => Task::None(next.waits_for),
            },
            prompts: prompts.to_vec(),
            background: workspace.read_state(|state| Ok(state.background(change, workspace.settings)))?,
            guidelines,
            evidence: for_reviewer(change).unwrap_or_default(),
            open_blockers: change.history.open_blockers(subject),
            open_minors: change.history.open_minors(subject),
            code,
            masker,
        })
    }
}

impl<'a, S: Changes> Docket<'a, S> {
    pub fn new(workspace: &'a Workspace<S>, id: &'a UnitId) -> Self {
        Self { workspace, id, known: None, prompts: &[] }
    }

    fn material(
        &self,
        change: &Change,
        candidate: &Candidate,
        guidelines: &[Guideline],
        masker: &Masker,
        is_whole: bool,
    ) -> Result<Material> {
        let earlier = change.history.last_seen().filter(|_| !is_whole);
        let material =
            Material::of(&self.workspace.git(), &candidate.work, (candidate.policy(), guidelines), earlier, masker)?;
        let reviewed_elsewhere = self.workspace.read_state(|state| {
            let approved = state.all().filter(|other| other.id != change.id && other.is_approved());
            let ends = approved.filter_map(|other| Some((other.commit.clone()?, other.id.clone())));
            Ok(ends.filter(|(end, _)| material.commits.contains(end)).collect())
        })?;
        Ok(Material { unsigned_before: change.unsigned_before, reviewed_elsewhere, ..material })
    }

    /// The review that a judgment makes, if it is consistent and, for a pass, has seen all that there is to judge.
    pub fn review(
        &self,
        change: &Change,
        subject: Subject,
        caller: Caller,
        judgment: &Judgment,
        reading: &mut Reading,
    ) -> Result<Review> {
        let Judgment { verdict, comment, remarks, resolved, about, .. } = judgment.clone();
        content::require_as_shown(change, reading.content.as_ref(), about.as_deref())
            .map_err(|obstacle| self.workspace.refuse(change, obstacle))?;
        let work = if subject == Subject::Code { change.require_work()? } else { None };
        judgment.require_consistent(&change.history.current_findings(subject))?;
        require_places(&self.workspace.git(), work.map(|work| &work.delta), &remarks)?;
        if verdict == Verdict::Pass && !caller.is_person() {
            reading.require_complete(self, caller.turn())?;
        }
        let about =
            change.content_id(subject).ok_or_else(|| self.workspace.refuse(change, Obstacle::Lacks(Lack::Work)))?;
        let is_seen = caller.is_person() || reading.is_complete(caller.turn());
        let not_shown = if subject == Subject::Code { reading.not_shown.clone() } else { Vec::new() };
        let contests =
            work.map(|work| inherit::contested_by(self.workspace, work, &remarks)).transpose()?.unwrap_or_default();
        Ok(Review { about, verdict, comment, is_seen, remarks, resolved, not_shown, accepted: None, contests })
    }
}
