//! What an agent's session has written, as opposed to its user.
//!
//! A file is the session's if its time falls within one of its tool calls. So no tool has to wait until git has looked
//! at the worktree, and what the user saves while the model thinks stays the user's.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;
use std::time::{SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use super::changes::Changes;
use super::find::SessionFiles;
use super::state::Change;
use super::unsigned::unsigned_among;
use super::workspace::Workspace;
use super::written::{OnDisk, content, gone_by_name, may_follow, time_of};
use crate::actor::By;
use crate::failure::Result;
use crate::git::touched::Worktree;
use crate::git::work::Began;
use crate::ids::SessionId;

/// Past this many, an uncommitted file counts as changed whenever it is written, even with the same bytes.
const MAX_HASHED_FILES: usize = 1000;

/// What a submit knows of its session. The default is that of a person or a program.
#[derive(Clone, Debug, Default)]
pub struct SessionWork {
    /// None if it has changed no file.
    pub files: Option<SessionFiles>,
    pub began: Option<Began>,
    /// When the last sign-off was first known of.
    task_began: Option<SystemTime>,
}

impl SessionWork {
    /// Those since the last sign-off, or else the latest. Each comes with its time, oldest first.
    pub fn prompts(&self, all: Vec<(SystemTime, String)>) -> Vec<String> {
        let first = all.iter().position(|(time, _)| self.task_began.is_none_or(|began| may_follow(*time, began)));
        let first = first.unwrap_or(all.len().saturating_sub(1));
        all.into_iter().skip(first).map(|(_, text)| text).collect()
    }
}

/// The time that a tool call took. One that is still running has no end.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Span {
    pub start: SystemTime,
    pub end: Option<SystemTime>,
    /// For a call of the shell.
    pub command: Option<String>,
    /// For a call that is known to write only these, by their real paths.
    pub files: Option<Vec<PathBuf>>,
}

impl Span {
    fn holds(&self, file: &PathBuf, time: SystemTime) -> bool {
        let is_within = may_follow(time, self.start) && self.end.is_none_or(|end| time <= end);
        is_within && self.files.as_ref().is_none_or(|files| files.contains(file))
    }

    /// A command may run for minutes, while the user goes on saving their own files.
    fn may_mean(&self, path: &str) -> bool {
        self.command.as_ref().is_none_or(|command| command.contains(path.rsplit('/').next().unwrap_or(path)))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Written {
    /// What it held before, if that was uncommitted.
    before: Option<OnDisk>,
    /// What the session left in it.
    after: Option<OnDisk>,
    /// Once it is committed or put aside, a further edit is the user's.
    is_uncommitted: bool,
    is_unsigned: bool,
}

/// What a host keeps for a session that is resumed. It is no stored format: one that does not open is forgotten.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Memory {
    began: Option<Began>,
    files: BTreeMap<String, Written>,
    /// The number of the last event of its newest sign-off, and when that was first known of.
    last_sign_off: Option<(usize, SystemTime)>,
}

impl Memory {
    /// Without any, it is not worth keeping.
    pub fn has_files(&self) -> bool {
        !self.files.is_empty()
    }
}

/// One prompt's work.
#[derive(Serialize, Deserialize)]
struct Run {
    started: SystemTime,
    /// The files that were uncommitted when it began, and those that the user has saved since.
    users: BTreeSet<String>,
    /// The user's uncommitted files, which a stash or a commit may write again.
    before: BTreeMap<String, OnDisk>,
    /// Each file's time when it was last looked at.
    seen: HashMap<String, SystemTime>,
    written: BTreeSet<String>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Watch {
    pub memory: Memory,
    run: Option<Run>,
}

impl Watch {
    pub fn resumed(memory: Memory) -> Self {
        Self { memory, run: None }
    }

    pub fn unsigned_count(&self) -> usize {
        self.memory.files.values().filter(|file| file.is_unsigned).count()
    }

    pub fn begin_run(
        &mut self,
        workspace: &Workspace<impl Changes>,
        session: &SessionId,
        started: SystemTime,
    ) -> Result<()> {
        self.run = None;
        let (git, root) = (workspace.git(), &workspace.repo.root);
        if self.memory.began.is_none() {
            let seconds = started.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
            self.memory.began = Some(Began { seconds, head: git.head() });
        }
        let worktree = git.worktree()?;
        // A commit's time is in whole seconds, so one from just before the run can look like its own.
        let found = &worktree.uncommitted() | &git.committed_since(&worktree, started)?;
        let mut before = BTreeMap::new();
        for (number, path) in found.into_iter().enumerate() {
            workspace.context.cancel.check()?;
            let file = root.join(&path);
            let is_wanted = number < MAX_HASHED_FILES || file.symlink_metadata().is_err();
            // The run goes on meanwhile, and what it has written already is not what it found.
            let held = is_wanted.then(|| content(&file)).flatten().filter(|_| time_of(&file) < Some(started));
            before.extend(held.map(|held| (path, held)));
        }
        let mut users = worktree.uncommitted();
        users.retain(|path| time_of(&root.join(path)) < Some(started));
        self.run = Some(Run { started, users, before, seen: HashMap::new(), written: BTreeSet::new() });
        self.note_sign_offs(workspace, session, started)?;
        self.note_commits(workspace, &worktree);
        Ok(())
    }

    pub fn end_run(&mut self) {
        self.run = None;
    }

    /// Takes in what has been written within `spans`.
    pub fn look(&mut self, workspace: &Workspace<impl Changes>, spans: &[Span]) -> Result<Worktree> {
        self.look_beside(workspace, spans, None)
    }

    /// The same while other calls have been under way since a time, and may yet be refused. Whose the other files from
    /// that time on are is left open.
    pub fn look_beside(
        &mut self,
        workspace: &Workspace<impl Changes>,
        spans: &[Span],
        others_since: Option<SystemTime>,
    ) -> Result<Worktree> {
        let (git, root) = (workspace.git(), &workspace.repo.root);
        let worktree = git.worktree()?;
        if let Some(run) = &mut self.run {
            let paths = &worktree.uncommitted() | &git.committed_since(&worktree, run.started)?;
            let gone = gone_by_name(root, paths.iter().chain(self.memory.files.keys()));
            for path in paths {
                let file = root.join(&path);
                // A file that is moved with its folder keeps its time, so that of the place which it left counts.
                let moved = || gone.get(file.file_name()?).copied().filter(|_| !run.users.contains(&path));
                let is_recent = |time: &SystemTime| *time >= run.started;
                let Some(time) = time_of(&file).filter(is_recent).or_else(|| moved().filter(is_recent)) else {
                    continue;
                };
                let calls: Vec<&Span> = spans.iter().filter(|span| span.holds(&file, time)).collect();
                let is_open = calls.is_empty() && others_since.is_some_and(|since| may_follow(time, since));
                if is_open || run.seen.insert(path.clone(), time) == Some(time) {
                    continue;
                }
                let (before, after) = (run.before.get(&path).cloned(), content(&file));
                let known = self.memory.files.get(&path).filter(|it| it.is_uncommitted).map(|it| it.before.clone());
                let is_users = known.is_none() && !run.written.contains(&path) && run.users.contains(&path);
                if calls.is_empty() {
                    run.users.insert(path.clone());
                    run.before.extend(after.map(|held| (path, held)));
                } else if is_users && !calls.iter().any(|call| call.may_mean(&path)) {
                    // It may have been the command after all, so this is no session that has changed no file.
                    if after != before {
                        self.memory.files.entry(path.clone()).or_default();
                    }
                    run.before.extend(after.map(|held| (path, held)));
                } else if after.is_some() && known.as_ref() == Some(&after) {
                    self.memory.files.insert(path, Written::default());
                } else if after.is_none() || after != before || run.written.contains(&path) {
                    let before = known.unwrap_or(before);
                    self.memory
                        .files
                        .insert(path.clone(), Written { before, after, is_uncommitted: true, is_unsigned: true });
                    run.written.insert(path);
                }
            }
        }
        self.note_commits(workspace, &worktree);
        Ok(worktree)
    }

    /// The same, and it lets go of what is signed or undone. Gives this run's unsigned files.
    pub fn update(&mut self, workspace: &Workspace<impl Changes>, spans: &[Span]) -> Result<Vec<String>> {
        let Some(began) = self.memory.began.clone().filter(|_| self.run.is_some() || self.unsigned_count() > 0) else {
            return Ok(Vec::new());
        };
        let since = UNIX_EPOCH + std::time::Duration::from_secs(began.seconds);
        let worktree = &self.look(workspace, spans)?;
        let git = workspace.git();
        let mut recent = worktree.uncommitted();
        if began.head.as_ref() != worktree.head() {
            recent.extend(git.committed_since(worktree, since)?);
        }
        // What the session has committed, it may have undone since.
        if let Some(first) = began.head.as_ref().filter(|first| Some(*first) != worktree.head()) {
            let differing = git.unless_collected(&[first.as_str()], git.differing_from(worktree, first))?;
            recent.retain(|path| differing.as_ref().is_none_or(|it| it.contains(path)));
        }
        let asked = self.memory.files.iter().filter(|(path, file)| file.is_unsigned && recent.contains(*path));
        let unsigned = unsigned_among(workspace, worktree, asked.map(|(path, _)| path.clone()).collect())?;
        self.memory.files.iter_mut().for_each(|(path, file)| file.is_unsigned = unsigned.contains(path));
        Ok(self.run.iter().flat_map(|run| run.written.intersection(&unsigned)).cloned().collect())
    }

    /// For a submit that starts now. The files that its `pathspecs` name stay the session's, for the next round.
    pub fn work(
        &mut self,
        workspace: &Workspace<impl Changes>,
        session: &SessionId,
        spans: &[Span],
        pathspecs: &[String],
    ) -> Result<SessionWork> {
        self.note_sign_offs(workspace, session, SystemTime::now())?;
        if !pathspecs.is_empty() {
            let uncommitted = self.look(workspace, spans)?.uncommitted();
            for path in &workspace.git().matching(pathspecs)? & &uncommitted {
                let after = content(&workspace.repo.root.join(&path));
                let file = self.memory.files.entry(path).or_default();
                (file.after, file.is_uncommitted, file.is_unsigned) = (after, true, true);
            }
        } else if !spans.is_empty() || !self.memory.files.is_empty() {
            self.look(workspace, spans)?;
        }
        let Memory { began, files, last_sign_off } = &self.memory;
        let own = files.iter().filter(|(_, file)| file.is_uncommitted).map(|(path, _)| path.clone());
        Ok(SessionWork {
            files: (!files.is_empty())
                .then(|| SessionFiles { uncommitted: own.collect(), all: files.keys().cloned().collect() }),
            began: began.clone(),
            task_began: last_sign_off.map(|(_, time)| time),
        })
    }

    /// A file that comes back as the session left it, from a stash or by a reset, is the session's again.
    fn note_commits(&mut self, workspace: &Workspace<impl Changes>, worktree: &Worktree) {
        let uncommitted = worktree.uncommitted();
        for (path, file) in &mut self.memory.files {
            let is_back = || file.after.is_some() && content(&workspace.repo.root.join(path)) == file.after;
            let is_own = uncommitted.contains(path) && (file.is_uncommitted || is_back());
            file.is_unsigned |= is_own && !file.is_uncommitted;
            file.is_uncommitted = is_own;
        }
    }

    /// Those of other agents, which may be at work in other worktrees, end no task of this one.
    fn note_sign_offs(
        &mut self,
        workspace: &Workspace<impl Changes>,
        session: &SessionId,
        now: SystemTime,
    ) -> Result<()> {
        let is_ours = |change: &&Change| {
            change.is_approved()
                && change.authors.iter().any(|it| it.by == By::Person || it.session.as_ref() == Some(session))
        };
        let newest = workspace.read_state(|state| Ok(state.all().filter(is_ours).map(|it| it.last_event).max()))?;
        if newest > self.memory.last_sign_off.map(|(event, _)| event) {
            self.memory.last_sign_off = newest.map(|event| (event, now));
        }
        Ok(())
    }
}
