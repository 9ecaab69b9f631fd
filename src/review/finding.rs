//! What a reviewer finds.

pub mod words;

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};

use super::verdict::Subject;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, Serialize, Deserialize)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Only this fails a review.
    Blocker,
    Minor,
}

/// A finding as its reviewer wrote it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Remark {
    pub severity: Severity,
    /// Relative to the top of the repository.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    pub text: String,
}

impl Remark {
    /// One that names no file may be about any.
    pub fn may_be_about(&self, path: &str) -> bool {
        self.file.as_ref().is_none_or(|file| file == path)
    }

    pub fn is_blocker(&self) -> bool {
        self.severity == Severity::Blocker
    }
}

/// Counts a unit's findings from 1, and is written `F1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FindingId(pub u32);

impl fmt::Display for FindingId {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "F{}", self.0)
    }
}

impl FromStr for FindingId {
    type Err = std::num::ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.trim_start_matches(['F', 'f']).parse().map(Self)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub id: FindingId,
    pub subject: Subject,
    pub remark: Remark,
}

/// What became of a finding, where that is more than a fix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Fate {
    /// A minor one that nobody has resolved.
    Open,
    /// A blocker that a reviewer dropped after the author's note, with no change to the work.
    Disputed,
    /// A blocker that a reviewer closed after both a note and an edit. Either may have done it.
    Answered,
    /// A blocker that was open when a person approved.
    Overruled,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Noted {
    pub fate: Fate,
    pub remark: Remark,
    /// The author's note, or the person's comment.
    pub reason: Option<String>,
}
