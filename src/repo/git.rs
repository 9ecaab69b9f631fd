//! The questions that we ask git. None of them changes the repository.

use std::path::{Path, PathBuf};

use super::Repo;
use crate::context::Context;
use crate::failure::{Code, Result};
use crate::ledger::Span;
use crate::process::{Finished, Spawn};
use crate::text::{excerpt, short};

/// Set inside git's hooks, where they would point at another repository than the one that we found.
const REDIRECTIONS: [&str; 4] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"];

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Worktree {
    pub head: String,
    pub branch: Option<String>,
    /// Tracked files that differ from `head`.
    pub changed: Vec<String>,
    pub untracked: Vec<String>,
}

pub struct Checkout {
    pub dir: PathBuf,
    pub head: String,
    pub branch: Option<String>,
}

/// A unit's work, as a reviewer reads it.
pub struct Changes {
    pub commits: Vec<String>,
    pub log: String,
    pub diff: String,
}

pub struct Git<'a> {
    pub context: &'a Context,
    pub repo: &'a Repo,
}

impl Git<'_> {
    fn spawn(&self, args: &[&str]) -> Result<Finished> {
        if self.repo.common_dir.is_none() {
            let dir = self.repo.root.display();
            return Err(Code::GitFailed.because(format!("{dir} is not in a git repository. Run git init and commit.")));
        }
        let missing =
            || Code::GitFailed.because("git is not on PATH. Install it, or start Pi with a PATH that has it.");
        Spawn::new(self.context, &self.context.env.programs("git").next().ok_or_else(missing)?)
            .args(["--no-optional-locks", "-c", "core.quotePath=false"])
            .args(args)
            .without_env(&REDIRECTIONS)
            .cwd(self.repo.root.clone())
            .run()
    }

    fn run(&self, args: &[&str]) -> Result<String> {
        let finished = self.spawn(args)?;
        if !finished.status("git")?.success() {
            return Err(Code::GitFailed.because(format!("git {} failed: {}", args[0], finished.stderr.trim())));
        }
        Ok(finished.stdout + if finished.cut { "\n[git's output was cut at 16 MB]" } else { "" })
    }

    fn run_in(&self, worktree: &Path, args: &[&str]) -> Result<String> {
        Git { repo: &Repo { root: worktree.to_owned(), ..self.repo.clone() }, ..*self }.run(args)
    }

    fn rev_list(&self, args: &[&str]) -> Result<Vec<String>> {
        Ok(self.run(&[&["rev-list"], args, &["--"]].concat())?.lines().map(str::to_owned).collect())
    }

    /// The full hash of the commit that `revision` names, if it names one.
    pub fn find(&self, revision: &str) -> Result<Option<String>> {
        let found =
            self.spawn(&["rev-parse", "--quiet", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")])?;
        match found.status("git")?.code() {
            Some(0) => Ok(Some(found.stdout.trim().to_owned()).filter(|hash| !hash.starts_with('^'))),
            Some(1) => Ok(None),
            _ => Err(Code::GitFailed.because(format!("git rev-parse failed: {}", found.stderr.trim()))),
        }
    }

    /// Expands a caller's `commitHash`. cw would read a short hash such as `1234567` as a number.
    pub fn expand(&self, revision: &str) -> Result<String> {
        if let Some(hash) = self.find(revision)? {
            return Ok(hash);
        }
        Err(Code::GitFailed.because(match self.find("HEAD")? {
            None => "This repository has no commit yet. Commit the work, then give that hash.".into(),
            Some(_) => format!("\"{}\" names no commit here. Give the hash that git log shows.", excerpt(revision)),
        }))
    }

    /// Fails if a recorded commit has been rewritten and collected since.
    pub fn require(&self, commit: &str) -> Result<()> {
        let advice = "If it was rebased or amended, record its successor with cw_dev execute.";
        let gone =
            || Code::GitFailed.because(format!("Commit {} is no longer in the repository. {advice}", short(commit)));
        self.find(commit)?.map(drop).ok_or_else(gone)
    }

    /// Whether the main worktree's index holds `file`.
    pub fn tracks(&self, file: &Path) -> Result<bool> {
        let listed = self.run_in(&self.repo.main, &["ls-files", "--", &format!(":(literal){}", file.display())])?;
        Ok(!listed.is_empty())
    }

    pub fn worktree(&self) -> Result<Worktree> {
        let scope = ["--untracked-files=normal", "--ignore-submodules=untracked"];
        Ok(parse_status(&self.run(&[&["status", "--porcelain=v2", "--branch", "--no-renames"], &scope[..]].concat())?))
    }

    /// Each worktree that is on disk, with ours first.
    pub fn checkouts(&self) -> Result<Vec<Checkout>> {
        let checkout = |block: &str| {
            let field = |name: &str| block.lines().find_map(|line| line.strip_prefix(name)).map(str::to_owned);
            let dir = PathBuf::from(field("worktree ")?);
            dir.join(".git").exists().then_some(Checkout {
                dir,
                head: field("HEAD ")?,
                branch: field("branch refs/heads/"),
            })
        };
        let mut all: Vec<_> =
            self.run(&["worktree", "list", "--porcelain"])?.split("\n\n").filter_map(checkout).collect();
        all.sort_by_key(|checkout| checkout.dir != self.repo.root);
        Ok(all)
    }

    /// Whether its reflog ends with a commit made there.
    pub fn last_moved_by_commit(&self, checkout: &Checkout) -> bool {
        let entry = self.run_in(&checkout.dir, &["reflog", "-1", "--no-show-signature", "--format=%gs"]);
        entry.is_ok_and(|entry| entry.starts_with("commit"))
    }

    /// Whether `commit` is `later`, or one of its ancestors.
    pub fn precedes(&self, commit: &str, later: &str) -> Result<bool> {
        Ok(self.spawn(&["merge-base", "--is-ancestor", "--end-of-options", commit, later])?.status("git")?.success())
    }

    /// The commits up to `tip` that none of `known` contains, newest first. Merges bring in others' work and do not count.
    pub fn newer(&self, tip: &str, known: &[&str]) -> Result<Vec<String>> {
        self.rev_list(&[&["--first-parent", "--no-merges", "--ignore-missing", tip, "--not"], known].concat())
    }

    /// The commit before the work. None means that the work starts at the beginning.
    fn start(&self, Span { base, first, last }: &Span) -> Result<Option<String>> {
        let Some(base) = base else { return Ok(None) };
        let fork = self.spawn(&["merge-base", "--end-of-options", base, last])?.stdout.trim().to_owned();
        // A commit that is older than the design, or from a rewritten history, is all that is certain.
        let oldest = match fork.is_empty() {
            false if self.precedes(first, &fork)? => first,
            false if fork != *last => return Ok(Some(fork)),
            _ => last,
        };
        self.find(&format!("{oldest}^"))
    }

    /// The commits that [`Self::changes`] shows, newest first.
    pub fn commits(&self, span: &Span) -> Result<Vec<String>> {
        self.rev_list(&[&range(self.start(span)?.as_deref(), &span.last)])
    }

    pub fn changes(&self, span: &Span) -> Result<Changes> {
        let commit = &span.last;
        self.require(commit)?;
        let start = self.start(span)?;
        let range = range(start.as_deref(), commit);
        let start = match start {
            Some(start) => start,
            None => self.run(&["hash-object", "-t", "tree", "--stdin"])?.trim().to_owned(),
        };
        let log = self.run(&["log", "--no-color", "--no-show-signature", "--format=%h %s", &range, "--"])?;
        let diff = ["diff", "--no-color", "--no-ext-diff", "--no-textconv", "--submodule=diff", "--stat", "--patch"];
        let diff = self.run(&[&diff[..], &[&start, commit, "--"]].concat())?;
        Ok(Changes { commits: self.rev_list(&[&range])?, log, diff })
    }
}

fn range(start: Option<&str>, last: &str) -> String {
    start.map_or_else(|| last.to_owned(), |start| format!("{start}..{last}"))
}

fn parse_status(status: &str) -> Worktree {
    let mut worktree = Worktree::default();
    for line in status.lines() {
        let path = |fields: usize| line.splitn(fields + 1, ' ').last().unwrap_or_default().to_owned();
        match line.split(' ').take(2).collect::<Vec<_>>()[..] {
            ["#", "branch.oid"] => worktree.head = path(2),
            ["#", "branch.head"] => worktree.branch = Some(path(2)).filter(|name| name != "(detached)"),
            ["?", _] => worktree.untracked.push(path(1)),
            ["1", _] => worktree.changed.push(path(8)),
            ["u", _] => worktree.changed.push(path(10)),
            _ => {}
        }
    }
    worktree
}
