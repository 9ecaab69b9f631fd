//! All that a reviewer has to judge.

pub mod words;

use super::content::Content;
use super::diff::{Diff, Hidden};
use super::finding::Finding;
use super::verdict::Subject;
use crate::git::file::ChangedFile;
use crate::git::work::Work;
use crate::ids::{CommitId, UnitId};
use crate::policy::guidelines::Guideline;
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
