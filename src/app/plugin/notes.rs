//! What a session's hooks note for each other and for its submits, in a private folder of the user's cache.
//!
//! It is no stored format: notes that do not open are forgotten.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::calls::Calls;
use crate::change::session::Watch;
use crate::change::workspace::Workspace;
use crate::failure::{Failure, Result};
use crate::ids::{SessionId, sha256};
use crate::process::{Cancel, Environment, keep_to_owner, wait_for_lock};
use crate::waves::state::State;

/// Less than the time that a host gives a hook.
const LOCK_PATIENCE: Duration = Duration::from_secs(20);
const KEEP_NOTES: Duration = Duration::from_secs(30 * 86_400);
const KEEP_TICKET: Duration = Duration::from_secs(86_400);
const TICKET: &str = "ticket";

#[derive(Default, Serialize, Deserialize)]
pub struct Notes {
    /// The user's, masked, oldest first.
    pub prompts: Vec<(SystemTime, String)>,
    pub calls: Calls,
    pub turn: Turn,
    /// By the top of each worktree. An agent can move to another.
    watches: BTreeMap<PathBuf, Watch>,
    /// The keys of those that may still lie there.
    pub tickets: Vec<String>,
}

/// From one prompt to the next.
#[derive(Serialize, Deserialize)]
pub struct Turn {
    started: SystemTime,
    watched: BTreeSet<PathBuf>,
    pub has_acted: bool,
    pub has_reminded: bool,
}

impl Default for Turn {
    fn default() -> Self {
        Self { started: SystemTime::now(), watched: BTreeSet::new(), has_acted: false, has_reminded: false }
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
}

/// What the hook before a submit knows, and the server does not.
#[derive(Serialize, Deserialize)]
pub struct Ticket {
    pub session: String,
    pub cwd: PathBuf,
    pub model: Option<String>,
    /// Codex gives a server hardly any of its own.
    pub env: Option<Vec<(String, String)>>,
}

pub struct Folder(PathBuf);

impl Folder {
    pub fn open(env: &Environment) -> Result<Self> {
        let dir = env.cache_dir().ok_or_else(|| failed(io::Error::other("HOME is not set")))?.join("sessions");
        fs::create_dir_all(&dir).map_err(failed)?;
        keep_to_owner(&dir);
        Ok(Self(dir))
    }

    fn path(&self, key: &str, kind: &str) -> PathBuf {
        self.0.join(sha256(key.as_bytes())).with_extension(kind)
    }

    fn file(&self, key: &str, kind: &str) -> Result<File> {
        let path = self.path(key, kind);
        File::options().read(true).write(true).create(true).truncate(false).open(path).map_err(failed)
    }

    /// What `change` has done is kept, even if it fails.
    pub fn change<T>(
        &self,
        session: &SessionId,
        cancel: &Cancel,
        change: impl FnOnce(&mut Notes) -> Result<T>,
    ) -> Result<T> {
        let (mut file, mut text) = (self.file(session.as_str(), "json")?, Vec::new());
        wait_for_lock("the lock on this session's notes", cancel, LOCK_PATIENCE, || file.try_lock())?;
        file.read_to_end(&mut text).map_err(failed)?;
        let mut notes: Notes = serde_json::from_slice(&text).unwrap_or_default();
        let result = change(&mut notes);
        rewrite(&mut file, &notes).and(file.unlock()).map_err(failed)?;
        result
    }

    /// While the result lives, the session counts as submitting. So does no process that has died.
    pub fn mark_submitting(&self, session: &SessionId) -> Result<File> {
        let file = self.file(session.as_str(), "submit")?;
        file.lock_shared().map_err(failed)?;
        Ok(file)
    }

    pub fn is_submitting(&self, session: &SessionId) -> bool {
        File::open(self.path(session.as_str(), "submit")).is_ok_and(|file| file.try_lock().is_err())
    }

    pub fn leave_ticket(&self, key: &str, ticket: &Ticket) -> Result<()> {
        rewrite(&mut self.file(key, TICKET)?, ticket).map_err(failed)
    }

    pub fn take_ticket(&self, key: &str) -> Option<Ticket> {
        let path = self.path(key, TICKET);
        let bytes = fs::read(&path).ok()?;
        fs::remove_file(path).ok()?;
        serde_json::from_slice(&bytes).ok()
    }

    pub fn remove_old(&self) {
        for entry in fs::read_dir(&self.0).into_iter().flatten().flatten() {
            let keep =
                if entry.path().extension().is_some_and(|kind| kind == TICKET) { KEEP_TICKET } else { KEEP_NOTES };
            let age = entry.metadata().and_then(|it| it.modified()).ok().and_then(|time| time.elapsed().ok());
            if age > Some(keep) {
                let _ = fs::remove_file(entry.path());
            }
        }
    }
}

fn rewrite(file: &mut File, value: &impl Serialize) -> io::Result<()> {
    let bytes = serde_json::to_vec(value)?;
    file.rewind()?;
    file.write_all(&bytes)?;
    file.set_len(bytes.len() as u64)
}

fn failed(error: io::Error) -> Failure {
    Failure::io("keep this session's notes in your cache folder", error)
}
