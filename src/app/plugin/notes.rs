//! What a session's hooks note for each other and for its submits. It is no stored format: notes that do not open are
//! forgotten.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::calls::Calls;
use crate::change::session::{Span, Watch};
use crate::change::workspace::Workspace;
use crate::failure::Result;
use crate::ids::SessionId;
use crate::waves::state::State;

#[derive(Default, Serialize, Deserialize)]
pub struct Notes {
    /// The user's, masked, oldest first.
    pub prompts: Vec<(SystemTime, String)>,
    pub turn: Turn,
    /// By the top of each worktree in which the agent has worked.
    watches: BTreeMap<PathBuf, Watch>,
    /// It has left a command running, whose files no hook can tell.
    pub has_background: bool,
    /// The keys of those that may still lie there.
    pub tickets: Vec<String>,
}

/// From one prompt to the next.
#[derive(Serialize, Deserialize)]
pub struct Turn {
    started: SystemTime,
    /// The worktrees whose watch has begun its run.
    pub watched: BTreeSet<PathBuf>,
    pub calls: Calls,
    /// Since it last stopped.
    pub has_acted: bool,
    pub has_reminded: bool,
    /// When a prompt came in the middle of it. The agent's next call begins a new turn.
    pub overtaken_at: Option<SystemTime>,
}

impl Turn {
    pub fn starting(started: SystemTime) -> Self {
        let (watched, calls) = Default::default();
        Self { started, watched, calls, has_acted: false, has_reminded: false, overtaken_at: None }
    }
}

impl Default for Turn {
    fn default() -> Self {
        Self::starting(SystemTime::now())
    }
}

impl Notes {
    /// That of this worktree, with the turn's run begun.
    pub fn watch(&mut self, workspace: &Workspace<State>, session: &SessionId) -> Result<&mut Watch> {
        let root = &workspace.repo.root;
        let watch = self.watches.entry(root.clone()).or_default();
        if !self.turn.watched.contains(root) {
            watch.begin_run(workspace, session, self.turn.started)?;
            self.turn.watched.insert(root.clone());
        }
        Ok(watch)
    }

    /// Takes in what a call that has `ended`, and those that have not, have written in the worktrees of this turn.
    pub fn look(&mut self, ended: Option<Span>, (here, session): (&Workspace<State>, &SessionId)) -> Result<()> {
        let spans: Vec<Span> = ended.into_iter().chain(self.turn.calls.unfinished()).collect();
        if spans.is_empty() {
            return Ok(());
        }
        let (roots, others_since) = (&self.turn.watched | &[here.repo.root.clone()].into(), self.turn.calls.since());
        self.in_each(roots, (here, session), |watch, there| watch.look_beside(there, &spans, others_since)).map(drop)
    }

    /// Those in which the agent's files were unsigned when they were last looked at.
    pub fn unsigned_worktrees(&self) -> Vec<PathBuf> {
        self.watches.iter().filter(|(_, watch)| watch.unsigned_count() > 0).map(|(root, _)| root.clone()).collect()
    }

    /// Takes a step in each of these worktrees that is still there, and belongs to the same repository as `here`.
    pub fn in_each<T>(
        &mut self,
        roots: impl IntoIterator<Item = PathBuf>,
        (here, session): (&Workspace<State>, &SessionId),
        mut step: impl FnMut(&mut Watch, &Workspace<State>) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut results = Vec::new();
        for root in roots.into_iter().filter(|root| root.is_dir()) {
            let context = here.context_in(&root);
            let moved = (root != here.repo.root).then(|| here.moved_to(&context)).transpose()?;
            let there = moved.as_ref().unwrap_or(here);
            if there.repo.common_dir == here.repo.common_dir {
                results.push(step(self.watch(there, session)?, there)?);
            }
        }
        Ok(results)
    }
}
