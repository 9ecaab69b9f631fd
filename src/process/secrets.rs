//! The secrets that a call knows of, and the files on disk that hold them.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::{Context, read_file};
use crate::secrets::{self, Masker, Secrecy, Secret};

/// A larger file is data, and no place for a credential.
const MAX_FILE_BYTES: u64 = 256 * 1024;

/// What a session has found beyond its environment: in files, in commands and behind the shell's prefix.
#[derive(Clone, Default)]
pub struct Learned(Arc<Mutex<BTreeSet<Secret>>>);

impl Learned {
    fn secrets(&self) -> MutexGuard<'_, BTreeSet<Secret>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn add(&self, secrets: impl IntoIterator<Item = Secret>) {
        self.secrets().extend(secrets);
    }
}

impl Context {
    pub fn masker(&self) -> Masker {
        let in_variables = self.env.iter().flat_map(|(name, value)| secrets::secrets_in_variable(name, value));
        Masker::new(in_variables.chain(self.learned.secrets().iter().cloned()))
    }
}

/// What we cannot read as text, no test prints either.
pub fn small_text(file: &Path) -> Option<String> {
    file.metadata().ok().filter(|metadata| metadata.len() <= MAX_FILE_BYTES).and_then(|_| read_file(file).ok())
}

/// The secrets in the file at `path` below `root`.
pub fn secrets_on_disk(root: &Path, path: &str) -> Vec<Secret> {
    small_text(&root.join(path)).map(|text| secrets::secrets_in_file(path, &text)).unwrap_or_default()
}

/// Whether the file at `file`, whose path in its project is `path`, is a credential by its name or by what it holds.
pub fn is_credential(file: &Path, path: &str) -> bool {
    let kind = Secrecy::of(path);
    let holds_one = |text: String| {
        secrets::holds_private_key(&text)
            || (kind == Secrecy::Suspect && !secrets::secrets_in_file(path, &text).is_empty())
    };
    kind == Secrecy::Credential || read_file(file).is_ok_and(holds_one)
}
