//! Code that nobody asked to run gets no credentials, unless the policy lends them.
//!
//! The old code may be the very code that empties a database.

use std::cell::RefCell;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use indexmap::{IndexMap, IndexSet};

use crate::failure::{Failure, Result};
use crate::policy::check::{Check, OWN_CHECK};
use crate::policy::globs::Globs;
use crate::process::{Context, Shell, is_credential, link, secrets_on_disk, small_text};
use crate::secrets::{databases_in_file, opens_access, secrets_in_command, secrets_in_file, secrets_in_variable};

/// The folders of a home that hold credentials among other things. So does each folder in `.config`.
const MIXED_FOLDERS: [&str; 6] = ["~/.cargo", "~/.config", "~/.docker", "~/.gem", "~/.gradle", "~/.m2"];
/// The ledger keeps the names.
const MAX_NAMED: usize = 50;

/// Values by name.
pub type Variables = IndexMap<String, String>;

/// The variables to keep from such code: the caller's, and those that the shell's prefix sets.
pub fn withheld_variables(context: &Context, lend: &Globs) -> Result<Variables> {
    let after_prefix = Shell::variables_after_prefix(context)?;
    let mut withheld = Variables::new();
    for (name, value) in context.env.iter().chain(after_prefix.iter()) {
        if opens_access(name, value) && !lend.matches(name) {
            // The run's own environment will no longer tell the masker of it.
            context.learned.add(secrets_in_variable(name, value));
            withheld.insert(name.to_owned(), value.to_owned());
        }
    }
    Ok(withheld)
}

/// The credentials that are written out in an author's command. Those in the policy's are the team's own choice.
pub fn in_command(check: &Check, lend: &Globs) -> Vec<String> {
    let assignments = check.run.split_whitespace().filter_map(|word| word.split_once('='));
    let addresses = assignments.filter(|(name, value)| value.contains("://") && opens_access(name, value));
    let secrets = secrets_in_command(&check.run).into_iter().map(|secret| secret.name);
    let names: IndexSet<String> = secrets.chain(addresses.map(|(name, _)| name.to_owned())).collect();
    names.into_iter().filter(|name| check.name == OWN_CHECK && !lend.matches(name)).collect()
}

/// A file that git does not hold is the user's own, so any secret in it counts, and so does a database's address.
fn gives_access(file: &Path, path: &str) -> bool {
    let has_address = |text: &str| databases_in_file(text).iter().any(|setting| setting.contains("://"));
    let holds_one = |text: String| !secrets_in_file(path, &text).is_empty() || has_address(&text);
    is_credential(file, path) || small_text(file).is_some_and(holds_one)
}

/// What a bench is denied.
#[derive(Default)]
pub struct Withholding {
    pub lend: Globs,
    /// Every credential is lent.
    pub lends_all: bool,
    pub variables: Variables,
    /// In place of the user's, where that holds a credential.
    pub home: Option<PathBuf>,
    in_home: Vec<String>,
    /// The project's own, as they are met.
    files: RefCell<IndexSet<String>>,
}

impl Withholding {
    pub fn new(context: &Context, lend: &Globs, worktree: &Path, beside_bench: &Path) -> Result<Self> {
        let variables = withheld_variables(context, lend)?;
        let mut it = Self { lend: lend.clone(), variables, ..Self::default() };
        // Windows lets few users make links. A home inside the project is part of the bench.
        let home = context.env.get("HOME").map(Path::new).filter(|home| cfg!(unix) && !home.starts_with(worktree));
        if let Some(home) = home {
            let private = beside_bench.join("home");
            it.link_home(home, &private, "~").map_err(|error| Failure::io("make a private home folder", error))?;
            it.home = (!it.in_home.is_empty()).then_some(private);
        }
        Ok(it)
    }

    pub fn nothing() -> Self {
        Self { lends_all: true, ..Self::default() }
    }

    /// Links all but the credentials, so that toolchains and caches are found as usual.
    fn link_home(&mut self, from: &Path, to: &Path, shown: &str) -> io::Result<()> {
        fs::create_dir(to)?;
        for entry in fs::read_dir(from).into_iter().flatten().flatten() {
            let (source, target) = (entry.path(), to.join(entry.file_name()));
            let path = format!("{shown}/{}", entry.file_name().display());
            let is_lent = self.lend.matches(&path);
            let is_mixed = source.is_dir() && (MIXED_FOLDERS.contains(&&*path) || shown == "~/.config");
            if !is_lent && gives_access(&source, &path) {
                self.in_home.push(path);
            } else if !is_lent && is_mixed {
                self.link_home(&source, &target, &path)?;
            } else {
                link(&source, &target, source.is_dir())?;
            }
        }
        Ok(())
    }

    /// Whether to leave a file of the worktree off the bench.
    pub fn keeps_back(&self, worktree: &Path, path: &str) -> bool {
        let file = worktree.join(path);
        let is_kept_back = !self.lends_all && file.is_file() && !self.lend.matches(path) && gives_access(&file, path);
        self.files.borrow_mut().extend(is_kept_back.then(|| path.into()));
        is_kept_back
    }

    pub fn lends(&self, worktree: &Path, path: &str) -> bool {
        self.lend.matches(path) || (self.lends_all && gives_access(&worktree.join(path), path))
    }

    /// Whether `path` is lent, or is a folder in which something is.
    pub fn lends_in(&self, worktree: &Path, path: &str) -> bool {
        let is_inside = |pattern: &String| pattern.trim_start_matches('/').starts_with(&format!("{path}/"));
        self.lends(worktree, path) || self.lend.patterns().iter().any(is_inside)
    }

    pub fn files(&self) -> Vec<String> {
        self.files.borrow().iter().cloned().collect()
    }

    /// The likeliest to be missed come first.
    pub fn names(&self) -> Vec<String> {
        self.files.borrow().iter().chain(self.variables.keys()).chain(&self.in_home).take(MAX_NAMED).cloned().collect()
    }

    /// Whether a test's source names something that it did not get, and so may have passed by doing nothing.
    pub fn is_named_in(&self, worktree: &Path, source: &str) -> bool {
        let files = self.files.borrow();
        let in_files = files.iter().flat_map(|path| secrets_on_disk(worktree, path)).map(|secret| secret.name);
        let words: Vec<&str> = source.split(|c: char| !c.is_alphanumeric() && c != '_').collect();
        self.variables.keys().cloned().chain(in_files).any(|name| words.contains(&name.as_str()))
    }
}
