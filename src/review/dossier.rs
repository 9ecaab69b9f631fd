//! All that a reviewer has to judge.

pub mod words;

use super::diff::{Diff, Hidden};
use crate::change::content::Content;
use crate::git::file::ChangedFile;
use crate::ids::{CommitId, UnitId};
use crate::policy::load::Guideline;
use crate::secrets::Masker;
use crate::waves::views::Briefing;

pub struct Dossier {
    pub briefing: Briefing,
    pub about: Content,
    /// What the user asked, in their own words.
    pub prompts: Vec<String>,
    pub guidelines: Vec<Guideline>,
    pub code: Option<Material>,
    /// For the words. The diff has been through it already, file by file.
    pub masker: Masker,
}

pub struct Material {
    pub commits: Vec<(CommitId, String)>,
    /// Commits among these that end another unit's work, which has passed a review of its own.
    pub reviewed_elsewhere: Vec<(CommitId, UnitId)>,
    pub files: Vec<ChangedFile>,
    pub not_shown: Vec<(ChangedFile, Hidden)>,
    /// The policy's and the guidelines' own files, where the change touches them.
    pub rule_files: Vec<String>,
    pub diff: Diff,
}
