//! The pre-push hook.
//!
//! A hooks folder may be tracked, or shared by many repositories. So the hook only gets a block that holds no local
//! path. The block runs a launcher in this clone's git directory, if there is one.

pub mod words;

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::failure::SignOffFailure;
use crate::failure::{Failure, Result};
use crate::git::{Git, Repo};
use crate::process::Program;
use crate::process::{shell_word, unless_missing};

const HOOK: &str = "pre-push";
const CHAINED: &str = "pre-push.chained";
const SHEBANG: &str = "#!/bin/sh\n";
const RUN_CHAINED: &str = "exec \"$0.chained\" \"$@\"\n";
const BLOCK: &str = include_str!("hook-block.sh");
const LAUNCHER: &str = include_str!("hook-launcher.sh");
const BEGIN: &str = "# countersign: begin";
const END: &str = "# countersign: end";

#[derive(Debug, PartialEq, Eq)]
pub struct Installed {
    pub hook: PathBuf,
    /// Where an earlier hook went that is no shell script. It runs after ours.
    pub chained: Option<PathBuf>,
    pub reach: Reach,
}

/// Which pushes of a clone go unverified, though the hook is installed.
#[derive(Debug, PartialEq, Eq)]
pub struct Reach {
    /// The worktrees in which git runs no hook that has our block.
    pub inactive: Vec<PathBuf>,
    /// A new worktree starts with hooks of its own, or with none.
    pub is_per_worktree: bool,
}

struct Place {
    hook: PathBuf,
    /// Husky makes its own hooks anew on each install. They run the file of the same name one folder up, with `sh`.
    is_husky: bool,
    launcher: PathBuf,
}

impl Place {
    fn of(git: &Git) -> Result<Self> {
        let dir = git.hooks_dir()?;
        let husky = dir.parent().filter(|_| dir.ends_with("_") && dir.join("h").is_file());
        let launcher = git.repo.state_dir().join(HOOK);
        Ok(Self { hook: husky.unwrap_or(&dir).join(HOOK), is_husky: husky.is_some(), launcher })
    }

    fn failure(&self, error: io::Error) -> Failure {
        Failure::io(&format!("change the hook {}", self.hook.display()), error)
    }

    fn read(&self) -> Result<Option<Vec<u8>>> {
        unless_missing(fs::read(&self.hook)).map_err(|error| self.failure(error))
    }
}

pub fn install(git: &Git, program: &Program) -> Result<Installed> {
    let place = Place::of(git)?;
    let Place { hook, is_husky, launcher } = &place;
    if hook.is_symlink() {
        return Err(SignOffFailure::HookIsLink(hook.clone()).into());
    }
    let existing = place.read()?;

    if existing.is_some() && !is_husky && !is_executable(hook) {
        return Err(SignOffFailure::HookIsDisabled(hook.clone()).into());
    }
    let script = existing.as_deref().map_or(Some(SHEBANG), shell_script);
    let chained = script.is_none().then(|| hook.with_file_name(CHAINED));
    let change = || {
        let paths = format!("node={}\ncli={}\n", shell_word(&program.node), shell_word(&program.cli));
        write_script(launcher, &(paths + LAUNCHER))?;
        if let Some(chained) = &chained {
            // Unlike a rename, this cannot overwrite a hook that was put aside before.
            fs::hard_link(hook, chained)?;
            fs::remove_file(hook)?;
        }
        write_script(hook, &with_block(script.unwrap_or(&format!("{SHEBANG}{RUN_CHAINED}"))))
    };
    change().map_err(|error| place.failure(error))?;
    Ok(Installed { hook: hook.clone(), chained, reach: reach(git)? })
}

pub fn is_installed(git: &Git) -> bool {
    git.repo.state_dir().join(HOOK).is_file()
}

pub fn reach(git: &Git) -> Result<Reach> {
    let mut inactive = Vec::new();
    for dir in git.worktree_dirs()? {
        let there = &Git { context: git.context, repo: &Repo::around(&dir)? };
        let script = Place::of(there)?.read()?;
        let has_block = script.as_deref().and_then(shell_script).is_some_and(|script| script.contains(BEGIN));
        if !has_block || !is_executable(&there.hooks_dir()?.join(HOOK)) {
            inactive.push(dir);
        }
    }
    Ok(Reach { inactive, is_per_worktree: git.hooks_path()?.is_some_and(|path| path.is_relative()) })
}

fn is_executable(hook: &Path) -> bool {
    if cfg!(windows) { hook.is_file() } else { which::which(hook).is_ok() }
}

/// Whether it was installed. The block stays in a hooks folder outside the repository, which others may use.
pub fn remove(git: &Git) -> Result<bool> {
    let place = Place::of(git)?;
    let Place { hook, launcher, .. } = &place;
    let is_own = [&git.repo.root, git.common_dir()?].iter().any(|dir| is_inside(hook, dir));
    let existing = place.read()?.filter(|_| is_own && !hook.is_symlink());
    let script = existing.as_deref().and_then(shell_script).filter(|script| script.contains(BEGIN));
    let change = || {
        match script.map(without_block) {
            None => {}
            Some(rest) if rest == SHEBANG => fs::remove_file(hook)?,
            Some(rest) if rest == format!("{SHEBANG}{RUN_CHAINED}") => fs::rename(hook.with_file_name(CHAINED), hook)?,
            Some(rest) => fs::write(hook, rest)?,
        }
        let had_launcher = unless_missing(fs::remove_file(launcher))?.is_some();
        Ok(had_launcher || script.is_some())
    };
    change().map_err(|error| place.failure(error))
}

fn is_inside(file: &Path, dir: &Path) -> bool {
    dunce::canonicalize(file).is_ok_and(|file| file.starts_with(dir))
}

/// The hook's text, if a POSIX shell runs it. Git gives a file with no `#!` line to `sh`.
fn shell_script(bytes: &[u8]) -> Option<&str> {
    let text = str::from_utf8(bytes).ok().filter(|text| !text.contains('\0'))?;
    let Some(interpreter) = text.lines().next().and_then(|line| line.strip_prefix("#!")) else { return Some(text) };
    let mut words = interpreter.split(|c: char| c == '/' || c.is_whitespace());
    words.any(|word| matches!(word, "sh" | "bash" | "dash" | "ksh" | "zsh")).then_some(text)
}

/// The block goes first, because a script may end with `exit` or `exec`.
fn with_block(script: &str) -> String {
    let script = without_block(script);
    if !script.starts_with("#!") {
        return format!("{BLOCK}{script}");
    }
    let (shebang, rest) = script.split_once('\n').unwrap_or((&script, ""));
    format!("{shebang}\n{BLOCK}{rest}")
}

fn without_block(script: &str) -> String {
    let Some((before, rest)) = script.split_once(BEGIN) else { return script.to_owned() };
    let Some((_, after)) = rest.split_once(END) else { return script.to_owned() };
    format!("{before}{}", after.split_once('\n').map_or("", |(_, after)| after))
}

/// A file that is there already keeps its mode.
fn write_script(file: &Path, text: &str) -> io::Result<()> {
    fs::create_dir_all(file.parent().unwrap_or(file))?;
    let mut options = fs::OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o777);
    options.write(true).create(true).truncate(true).open(file)?.write_all(text.as_bytes())
}
