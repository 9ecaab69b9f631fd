//! All that a reviewer has to judge.

pub mod words;

use super::content::Content;
use super::diff::{Diff, Hidden, Presented, present};
use super::finding::Finding;
use super::verdict::{SignedReview, Subject};
use crate::failure::Result;
use crate::git::Git;
use crate::git::file::ChangedFile;
use crate::git::work::Work;
use crate::ids::{CommitId, UnitId};
use crate::policy::guidelines::{Guideline, is_context_file};
use crate::policy::{Policy, is_ours};
use crate::secrets::Masker;

pub const MAX_COMMITS_LISTED: usize = 30;

pub struct Dossier {
    pub id: UnitId,
    pub status: String,
    pub about: Content,
    pub task: Task,
    /// What the user asked, in their own words.
    pub prompts: Vec<String>,
    /// What the work is for, in titled sections.
    pub background: Vec<(&'static str, String)>,
    pub guidelines: Vec<Guideline>,
    /// What the checks showed, in words.
    pub evidence: String,
    pub open_blockers: Vec<Finding>,
    pub open_minors: Vec<Finding>,
    pub code: Option<Material>,
    /// For the words. The diff has been through it already, file by file.
    pub masker: Masker,
}

pub enum Task {
    Judge(Subject),
    /// With what the work waits for instead.
    None(String),
}

pub struct Material {
    pub work: Work,
    /// How many unsigned commits the branch has before the base.
    pub unsigned_before: usize,
    pub commits: Vec<CommitId>,
    /// Those of the first [`MAX_COMMITS_LISTED`], whole.
    pub messages: Vec<String>,
    /// Commits among these that end another unit's work, which has passed a review of its own.
    pub reviewed_elsewhere: Vec<(CommitId, UnitId)>,
    pub files: Vec<ChangedFile>,
    pub not_shown: Vec<(ChangedFile, Hidden)>,
    /// The policy's and the guidelines' own files, where the change touches them.
    pub rule_files: Vec<String>,
    pub diff: Diff,
}

impl Material {
    /// With an `earlier` review, the diff is what has changed since.
    pub fn of(
        git: &Git,
        work: &Work,
        (policy, guidelines): (&Policy, &[Guideline]),
        earlier: Option<&SignedReview>,
        masker: &Masker,
    ) -> Result<Self> {
        let files = git.changed_files(&work.delta.base_tree, &work.delta.tree)?;
        let commits: Vec<_> = git.commits_of(work)?.into_iter().map(|(commit, _)| commit).collect();
        let is_rule = |path: &&String| {
            let is_given = guidelines.iter().any(|it| it.path == **path);
            is_given || is_ours(path) || is_context_file(path) || policy.guidelines.contains(path)
        };
        let listed: Vec<_> = commits.iter().take(MAX_COMMITS_LISTED).collect();
        // Before any is cut, which could leave half a secret.
        let messages = git.messages(&listed)?.iter().map(|message| masker.text(message)).collect();
        let Presented { diff, not_shown } = present(git, &work.delta, &files, earlier, policy)?;
        Ok(Self {
            work: work.clone(),
            unsigned_before: 0,
            diff: diff.masked(masker),
            reviewed_elsewhere: Vec::new(),
            not_shown,
            rule_files: files.iter().map(|file| &file.path).filter(is_rule).cloned().collect(),
            commits,
            messages,
            files,
        })
    }
}
