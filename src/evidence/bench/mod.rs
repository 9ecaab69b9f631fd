//! The bench: a lasting private checkout, in which code runs that nobody asked for.
//!
//! It keeps its dependencies and build output between runs. Beside the checkout lie its index, a private home, the
//! folders outside the project that links lead to, and what it remembers.

pub(super) mod credentials;
mod doubt;
pub(super) mod fallback;
mod litter;
mod mirror;
pub mod pool;
mod relocate;
mod supplies;
pub mod words;

use std::fs;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::on_base::Untold;
use super::outcome::{Broken, CheckRun, Ending};
use super::red::RedReason;
use super::run;
use crate::failure::Result;
use crate::git::checkout::Checkout;
use crate::git::{Git, Repo};
use crate::ids::TreeId;
use crate::policy::Policy;
use crate::policy::check::Check;
use crate::process::{Context, remove_any};
use credentials::Withholding;
use litter::Keep;
use mirror::{Copied, Mirror};
use pool::{Label, Pool, Slot};
use relocate::Relocation;
use supplies::{Supplies, Survey};

pub(super) use doubt::{Clock, Inconclusive};

const MEMORY: &str = "memory.json";

/// A command with these words writes to a build folder or an installation that a bench would share with the user.
const WRITES_OUTSIDE: [&str; 10] = [
    "CARGO_TARGET_DIR",
    "--target-dir",
    "pip install",
    "pip3 install",
    "poetry install",
    "--active",
    "setup.py develop",
    "maturin develop",
    "npm link",
    "yarn link",
];

/// Where a change was checked. Its worktree is only read.
#[derive(Clone)]
pub struct Site {
    pub context: Context,
    pub repo: Repo,
    pub policy: Policy,
    /// The change's.
    pub tree: TreeId,
    /// The worktree's untracked files and overlooked edits, which are not in the change.
    pub left_out: Vec<String>,
    /// The run is one of the change's own checks, and has no time limit but its own.
    pub is_asked_for: bool,
    /// The change may be a stranger's. Its bench is not kept, since it could leave code there for a later run.
    pub is_foreign: bool,
}

impl Site {
    pub(super) fn git(&self) -> Git<'_> {
        Git { context: &self.context, repo: &self.repo }
    }

    /// Whether it is lent the worktree's credentials, and all of `left_out`.
    fn has_credentials(&self) -> bool {
        self.is_asked_for && !self.is_foreign
    }

    /// Why the command must not be started on a bench.
    pub(super) fn objection_to(&self, check: &Check) -> Option<RedReason> {
        let withheld = credentials::in_command(check, &self.policy.lend);
        let words = WRITES_OUTSIDE.into_iter().find(|words| check.run.contains(words));
        let writes_outside = words.map(|words| RedReason::WritesOutside { words: words.into() });
        if withheld.is_empty() || self.has_credentials() {
            writes_outside
        } else {
            Some(RedReason::ControlFailed { withheld })
        }
    }
}

/// It is a cache, and no stored format: one that does not open has its bench made anew.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Memory {
    copied: Copied,
    /// Whether a command has run here since it was last cleared.
    pub has_output: bool,
    /// One was stopped, and may have left half a file.
    was_stopped: bool,
    /// A check has run with the user's credentials, which its output may hold.
    has_seen_credentials: bool,
    /// What a check printed on a base if it failed there, by the base and the command.
    pub on_base: Vec<(String, Result<Option<String>, Untold>)>,
}

pub(super) struct Bench<'a> {
    site: &'a Site,
    slot: Slot,
    relocation: Relocation,
    pub clock: Clock,
    pub memory: Memory,
    pub withholding: Withholding,
    /// Once they have been copied.
    supplies: Option<Supplies>,
    /// Clears the build output before each run.
    pub is_kept_clean: bool,
}

impl<'a> Bench<'a> {
    /// Lends `work` a bench for the policy's `redSeconds`.
    pub fn with<T>(site: &'a Site, work: impl FnOnce(&mut Self) -> Result<T, Inconclusive>) -> Result<T, Inconclusive> {
        let pool = pool_for(site)?;
        let result = Self::take(site, &pool).and_then(|mut bench| {
            let result = work(&mut bench).map_err(|doubt| match doubt.reason {
                // Git was stopped while it wrote.
                RedReason::NoCopy { .. } => bench.clock.check().err().unwrap_or(doubt),
                _ => doubt,
            });
            let reason = result.as_ref().err().map(|doubt| &doubt.reason);
            if !site.is_foreign && !matches!(reason, Some(RedReason::DiskFull | RedReason::NoCopy { .. })) {
                // A bench that cannot be kept is only made anew.
                let _ = bench.keep();
            }
            result
        });
        let _ = pool.tidy();
        result
    }

    fn take(site: &'a Site, pool: &Pool) -> Result<Self, Inconclusive> {
        let Site { context, repo, policy, .. } = site;
        let seconds = if site.is_asked_for { u32::MAX } else { policy.red_seconds };
        let clock = Clock::start(context.cancel.clone(), Duration::from_secs(seconds.into()));
        let slot = pool.take(&repo.root)?;
        let memory = fs::read(slot.dir.join(MEMORY)).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        let forgotten = if memory.is_none() { &["top", "outside", "index"][..] } else { &[] };
        forgotten.iter().chain(&["home", "index.lock"]).for_each(|name| remove_any(&slot.dir.join(name)));
        // Under the project's own name, which some tools take for the package's.
        let dir = slot.dir.join("top").join(repo.root.file_name().unwrap_or("project".as_ref()));
        fs::create_dir_all(&dir)?;
        let relocation = Relocation::new(repo.root.clone(), dir, &slot.dir)?;
        let withholding = match site.has_credentials() {
            true => Withholding::nothing(),
            false => Withholding::new(context, &policy.lend, &repo.root, &slot.dir)?,
        };
        let memory = memory.unwrap_or_default();
        Ok(Self { site, slot, relocation, clock, memory, withholding, supplies: None, is_kept_clean: false })
    }

    pub fn dir(&self) -> &Path {
        &self.relocation.to
    }

    /// The user's ignored folders that were not copied, and that no run has made here.
    pub fn lacking(&self) -> Vec<String> {
        let left_behind = self.supplies.iter().flat_map(|supplies| &supplies.left_behind);
        left_behind.filter(|path| !self.dir().join(path).exists()).cloned().collect()
    }

    /// Makes it ready to run `tree`.
    pub fn hold(&mut self, tree: &TreeId) -> Result<(), Inconclusive> {
        self.clock.check()?;
        if self.supplies.is_none() {
            self.site.context.report("preparing a private checkout", "");
        }
        let mut context = self.site.context.clone();
        context.timeout = self.clock.left();
        let git = || Git { context: &context, repo: &self.site.repo };
        let dir = &self.relocation.to.clone();
        let checkout = Checkout { git: git(), dir, index: self.slot.dir.join("index") };

        // What was built from a test that has gone would still be run.
        let has_lost_a_test =
            || checkout.not_in(tree).map(|gone| gone.iter().any(|it| self.site.policy.is_test_file(it)));
        let is_tainted = self.memory.has_seen_credentials && !self.site.has_credentials();
        let keep = if self.is_kept_clean || is_tainted || (self.memory.has_output && has_lost_a_test()?) {
            Keep::Nothing
        } else if self.memory.was_stopped {
            Keep::Caches
        } else {
            Keep::Ignored
        };
        // Before the tree's files, so that a generated file is older than its source.
        if self.supplies.is_none() || keep == Keep::Nothing {
            self.supply(&git())?;
        }
        remove_any(&dir.join(".git"));
        checkout.update(tree)?;
        self.lend_left_out()?;
        let roots = self.supplies.as_ref().map_or(&[][..], |supplies| &supplies.roots);
        litter::clear(dir, &checkout.untracked(keep != Keep::Ignored)?, roots, keep);
        self.memory.has_output &= keep != Keep::Nothing;
        self.memory.has_seen_credentials &= keep != Keep::Nothing;
        self.memory.was_stopped = false;
        self.mend_links(&git().special_in(tree)?.links)?;
        checkout.make_repository(tree)?;

        let withheld = fallback::database_files(&self.withholding, &self.site.repo.root, dir);
        if withheld.is_empty() { Ok(()) } else { Err(RedReason::ControlFailed { withheld }.into()) }
    }

    fn supply(&mut self, git: &Git) -> Result<(), Inconclusive> {
        let Site { repo, tree, left_out, .. } = self.site;
        let withheld = fallback::database_variables(git, &repo.root, &self.withholding.variables)?;
        if !withheld.is_empty() {
            return Err(RedReason::ControlFailed { withheld }.into());
        }
        let copied = &self.memory.copied;
        let (supplies, intact) = thread::scope(|scope| -> Result<_, Inconclusive> {
            // Each side takes a look at every file, so they take it at once.
            let intact = thread::Builder::new().spawn_scoped(scope, || copied.intact())?;
            let survey = Survey::new(&self.relocation, self.slot.dir.join("outside"), &self.withholding, &self.clock);
            let supplies = survey.of(&git.ignored()?, left_out, &git.special_in(tree)?)?;
            Ok((supplies, intact.join().unwrap_or_default()))
        })?;
        if supplies.bytes > pool::MAX_BYTES {
            return Err(RedReason::TooLarge.into());
        }
        let mut copied = std::mem::take(&mut self.memory.copied);
        let updated = self.mirror().update(&mut copied, &intact, &supplies.parts);
        (self.memory.copied, self.supplies) = (copied, Some(supplies));
        updated
    }

    /// The tree may have its own version of such a file, which would name another database.
    fn lend_left_out(&self) -> Result<(), Inconclusive> {
        let Some(Supplies { parts, over_tree, .. }) = &self.supplies else { return Ok(()) };
        let mut lent = parts.iter().filter(|part| over_tree.contains(&part.target));
        lent.try_for_each(|part| self.mirror().copy_part(part))
    }

    fn mirror(&self) -> Mirror<'_> {
        let Self { slot, relocation, clock, memory, .. } = self;
        Mirror { bench: &slot.dir, relocation, clock, keeps_times: !memory.has_output, tries_reflinks: true }
    }

    /// Keeps the tree's own links from leading a test to the user's files.
    fn mend_links(&self, links: &[PathBuf]) -> Result<(), Inconclusive> {
        for path in links {
            let target = self.dir().join(path);
            let Some(says) = fs::read_link(&target).ok().filter(|says| supplies::leads_out(path, says)) else {
                continue;
            };
            remove_any(&target);
            // One that the change has altered cannot be followed from the worktree.
            let mut known = self.supplies.iter().flat_map(|supplies| &supplies.links);
            let (.., kind) =
                known.find(|it| (&it.0, &it.1) == (path, &says)).ok_or_else(|| supplies::link_leaves(path))?;
            kind.iter().try_for_each(|kind| self.mirror().place(kind, &target, &target))?;
        }
        Ok(())
    }

    /// Runs a command on what it holds. `label` names the run in its progress, where failing tests would otherwise
    /// look like a failed check. `on_line` gets each line of output.
    pub fn run(&mut self, label: &str, check: &Check, on_line: impl FnMut(&str)) -> Result<CheckRun, Inconclusive> {
        self.clock.check()?;
        let context = self.relocation.context(&self.site.context, check, &self.withholding);
        let check = Check { run: self.relocation.command(check), ..check.clone() };
        let own_timeout = run::timeout(&context, &check);
        let timeout = own_timeout.min(self.clock.left());
        (self.memory.has_output, self.memory.was_stopped) = (true, true);
        let mut run = run::watch(&context, label, self.dir(), &check, timeout, None, on_line)?;
        self.memory.was_stopped = was_killed(&run) || matches!(run.ending, Ending::TimedOut { .. });
        run.output = run.output.replace(&*self.dir().to_string_lossy(), ".");

        let reason = match run.ending {
            Ending::TimedOut { seconds } if timeout == own_timeout => RedReason::OutOfTime { seconds },
            Ending::TimedOut { .. } => self.clock.out_of_time(),
            _ if run.broken == Some(Broken::DiskFull) => RedReason::DiskFull,
            _ => return Ok(run),
        };
        Err(Inconclusive { reason, output: run.output })
    }

    /// Runs one of the change's own checks on what it holds.
    pub fn check(&mut self, check: &Check, logs_dir: &Path) -> Result<CheckRun> {
        let context = self.relocation.context(&self.site.context, check, &self.withholding);
        (self.memory.has_output, self.memory.was_stopped) = (true, true);
        self.memory.has_seen_credentials |= self.supplies.as_ref().is_some_and(|supplies| !supplies.lent.is_empty());
        let run =
            run::run(&context, self.dir(), &Check { run: self.relocation.command(check), ..check.clone() }, logs_dir)?;
        self.memory.was_stopped = was_killed(&run) || matches!(run.ending, Ending::TimedOut { .. });
        Ok(CheckRun {
            command: check.run.clone(),
            output: run.output.replace(&*self.dir().to_string_lossy(), "."),
            ..run
        })
    }

    /// The files of the tree that its runs have changed.
    pub fn touched(&self) -> Result<Vec<String>> {
        let mut touched =
            Checkout { git: self.site.git(), dir: self.dir(), index: self.slot.dir.join("index") }.edited()?;
        touched.retain(|path| !self.site.left_out.contains(path));
        Ok(touched)
    }

    /// A credential is lent for one use.
    fn keep(self) -> std::io::Result<()> {
        self.supplies.iter().flat_map(|supplies| &supplies.lent).for_each(|path| self.mirror().remove(path));
        fs::write(self.slot.dir.join(MEMORY), serde_json::to_vec(&self.memory)?)?;
        let (roots, supplied) = self.supplies.as_ref().map_or((&[][..], 0), |it| (&it.roots[..], it.bytes));
        let bytes = supplied + litter::bytes_in(&self.slot.dir, roots);
        self.slot.keep(&Label { worktree: self.site.repo.root.clone(), bytes })
    }
}

/// From outside, as opposed to a crash. A shell reports a signal as 128 and its number.
pub(super) fn was_killed(run: &CheckRun) -> bool {
    matches!(run.ending, Ending::Signalled | Ending::Exited { code: 129 | 130 | 137 | 143 })
}

/// Never beneath the project: Node and cargo search parent folders, and would find the user's files.
fn pool_for(Site { context, repo, .. }: &Site) -> Result<Pool, Inconclusive> {
    let is_outside = |pool: &Pool| {
        let real = pool.dir.ancestors().find_map(|dir| dunce::canonicalize(dir).ok());
        real.is_some_and(|real| !real.starts_with(&repo.root) && !real.starts_with(&repo.main))
    };
    Pool::of(&context.env).filter(is_outside).ok_or_else(|| RedReason::NoCacheFolder.into())
}

#[cfg(test)]
#[cfg(unix)]
mod tests;
