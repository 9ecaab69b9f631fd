//! Running git where nothing of the user's can change its answer.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};

use super::Git;
use super::failure::GitFailure;
use super::run::{Command, temporary};
use crate::failure::Result;
use crate::process::scratch::Scratch;

/// It says where git's programs are, so a private directory needs it too.
const KEPT_IN_PRIVATE: &str = "GIT_EXEC_PATH";

/// A bare git directory over the real objects. It has no setting, attribute, replacement or driver of the user's.
pub(super) struct PrivateDir {
    dir: Scratch,
    objects: PathBuf,
}

impl PrivateDir {
    pub fn path(&self) -> &Path {
        self.dir.path()
    }

    pub fn write(&self, name: &str, text: &str) -> Result<()> {
        temporary(fs::write(self.path().join(name), text))
    }
}

impl Git<'_> {
    /// `any_id` is any object's hash, whose length tells the repository's hash function.
    pub(super) fn private_dir(&self, any_id: &str) -> Result<PrivateDir> {
        let common_dir = self.common_dir()?;
        let private =
            PrivateDir { dir: temporary(Scratch::create_in(&env::temp_dir()))?, objects: common_dir.join("objects") };
        for name in ["refs", "info"] {
            temporary(fs::create_dir(private.path().join(name)))?;
        }
        private.write("HEAD", "ref: refs/heads/none\n")?;
        // Objects that are written to a repository which several users share must stay open to them all.
        let real_config = fs::read_to_string(common_dir.join("config")).unwrap_or_default().to_lowercase();
        let sharing = real_config.lines().find(|line| line.trim().starts_with("sharedrepository")).unwrap_or_default();
        let format = if any_id.len() == 64 { "[extensions]\nobjectFormat = sha256\n" } else { "" };
        private.write("config", &format!("[core]\nrepositoryFormatVersion = 1\nbare = true\n{sharing}\n{format}"))?;
        if let Ok(boundary) = fs::read_to_string(common_dir.join("shallow")) {
            private.write("shallow", &boundary)?;
        }
        Ok(private)
    }

    pub(super) fn private_command(&self, private: &PrivateDir, args: &[&str]) -> Result<Command<'_>> {
        let names = self.context.env.iter().map(|(name, _)| name);
        let users_own: Vec<_> = names.filter(|name| name.starts_with("GIT_") && *name != KEPT_IN_PRIVATE).collect();
        let command = self
            .command(args)?
            .without_env(&users_own)
            .env("GIT_DIR", private.path())
            .env("GIT_OBJECT_DIRECTORY", &private.objects)
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("GIT_ATTR_NOSYSTEM", "1")
            .env("HOME", private.path())
            .env("XDG_CONFIG_HOME", private.path())
            .within(private.path());
        Ok(command)
    }

    /// A private directory cannot fetch what a partial clone lacks. So if `attempt` fails in one, the real repository
    /// reads what differs between each of `pairs`, which fetches it, and `attempt` runs again.
    pub(super) fn fetching<T>(&self, pairs: &[[&str; 2]], attempt: impl Fn() -> Result<T>) -> Result<T> {
        let first = attempt();
        if first.is_ok() || !self.is_partial_clone()? {
            return first;
        }
        for [from, to] in pairs {
            let args = ["diff-tree", "-r", "--shortstat", from, to];
            let output = self.command(&args)?.output()?;
            if output.code != Some(0) {
                return Err(GitFailure::NotFetched { stderr: output.stderr }.into());
            }
        }
        attempt()
    }

    fn is_partial_clone(&self) -> Result<bool> {
        let mut packs = fs::read_dir(self.common_dir()?.join("objects/pack")).into_iter().flatten().flatten();
        Ok(packs.any(|file| file.path().extension().is_some_and(|extension| extension == "promisor")))
    }
}
