//! The private folder in the user's cache in which a session's processes meet.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::notes::Notes;
use crate::failure::{Failure, Result};
use crate::ids::{SessionId, sha256};
use crate::process::{Cancel, Environment, keep_to_owner, wait_for_lock};

/// Less than the time that a host gives a hook.
const LOCK_PATIENCE: Duration = Duration::from_secs(20);
const KEEP_NOTES: Duration = Duration::from_secs(30 * 86_400);
/// One this old is of a host that was killed while it asked the user.
const KEEP_TICKET: Duration = Duration::from_secs(3600);
const NOTES: &str = "json";
const TICKET: &str = "ticket";

/// What the hook before a submit knows, and the server does not.
#[derive(Serialize, Deserialize)]
pub struct Ticket {
    pub session: String,
    pub cwd: PathBuf,
    pub model: Option<String>,
    /// The one that a Codex session was started on.
    pub provider: Option<String>,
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
        let file = File::options().read(true).write(true).create(true).truncate(false).open(&path).map_err(failed)?;
        keep_to_owner(&path);
        Ok(file)
    }

    /// What `change` has done is kept, even if it fails.
    pub fn change<T>(
        &self,
        session: &SessionId,
        cancel: &Cancel,
        change: impl FnOnce(&mut Notes) -> Result<T>,
    ) -> Result<T> {
        let (mut file, mut text) = (self.file(session.as_str(), NOTES)?, Vec::new());
        wait_for_lock("the lock on this session's notes", cancel, LOCK_PATIENCE, || file.try_lock())?;
        file.read_to_end(&mut text).map_err(failed)?;
        let mut notes: Notes = serde_json::from_slice(&text).unwrap_or_default();
        let result = change(&mut notes);
        rewrite(&mut file, &notes).and(file.unlock()).map_err(failed)?;
        result
    }

    /// A parent may have no notes.
    pub fn fork(&self, parent: &str, session: &str) {
        let _ = fs::copy(self.path(parent, NOTES), self.path(session, NOTES));
    }

    /// While the result lives, the session counts as submitting.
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

    pub fn has_ticket(&self, key: &str) -> bool {
        self.path(key, TICKET).exists()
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
