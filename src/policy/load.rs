//! Reading the policy and the guidelines from a commit, so that a change cannot weaken what judges it.

use super::failure::{PolicyFailure, PolicyFault};
use super::{MAX_POLICY_BYTES, POLICY_FILE, Policy};
use crate::failure::Result;
use crate::git::Git;
use crate::git::stored::Committed;
use crate::ids::CommitId;
use crate::text::head;

/// For all guidelines together. It leaves room for the diff on a reviewer's first page.
const MAX_GUIDELINE_BYTES: usize = 16 * 1024;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Guideline {
    pub path: String,
    pub text: GuidelineText,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum GuidelineText {
    Whole(String),
    /// `size` is that of the whole file, in bytes.
    Cut {
        start: String,
        size: usize,
    },
    /// The policy names it, and the commit has no text file there.
    Unreadable,
}

/// The policy that `commit` holds, if it holds one. With no commit there is none.
pub fn load_policy(git: &Git, commit: Option<&CommitId>) -> Result<Option<Policy>> {
    let Some(commit) = commit else { return Ok(None) };
    let parsed = match git.read_stored(commit, &[POLICY_FILE], MAX_POLICY_BYTES)?.pop() {
        None | Some(Committed::Missing) => return Ok(None),
        Some(Committed::NotAFile) => Err(PolicyFault::NotText),
        Some(Committed::File { size, .. }) if size > MAX_POLICY_BYTES => Err(PolicyFault::TooLarge),
        Some(Committed::File { start, .. }) => match encoding_rs::UTF_8.decode(&start) {
            (text, _, false) => Policy::parse(&text).map_err(|problems| PolicyFault::Invalid { problems }),
            _ => Err(PolicyFault::NotText),
        },
    };
    parsed.map(Some).map_err(|fault| PolicyFailure::BadPolicy { commit: commit.clone(), fault }.into())
}

/// The guidelines as `commit` has them, in the policy's order. A default one that is missing is left out.
pub fn load_guidelines(git: &Git, commit: Option<&CommitId>, policy: &Policy) -> Result<Vec<Guideline>> {
    let Some(commit) = commit.filter(|_| !policy.guidelines.is_empty()) else { return Ok(Vec::new()) };
    let paths: Vec<&str> = policy.guidelines.iter().map(String::as_str).collect();
    let stored = git.read_stored(commit, &paths, MAX_GUIDELINE_BYTES)?;
    let sizes = stored.iter().map(|stored| if let Committed::File { size, .. } = stored { *size } else { 0 });
    let share = fair_share(sizes.collect());

    let mut guidelines = Vec::new();
    for (path, stored) in paths.into_iter().zip(stored) {
        let text = match stored {
            Committed::Missing if policy.has_default_guidelines() => continue,
            Committed::Missing | Committed::NotAFile => GuidelineText::Unreadable,
            Committed::File { start, size } => match encoding_rs::UTF_8.decode(&start).0.replace("\r\n", "\n") {
                text if text.contains('\0') => GuidelineText::Unreadable,
                text if size <= share => GuidelineText::Whole(text),
                text => GuidelineText::Cut { start: head(&text, share).to_owned(), size },
            },
        };
        guidelines.push(Guideline { path: path.to_owned(), text });
    }
    Ok(guidelines)
}

/// The most that one file may take, so that a long file cannot crowd out a short one.
fn fair_share(mut sizes: Vec<usize>) -> usize {
    sizes.sort_unstable();
    let mut left = MAX_GUIDELINE_BYTES;
    for (index, size) in sizes.iter().enumerate() {
        let share = left / (sizes.len() - index);
        if *size > share {
            return share;
        }
        left -= size;
    }
    MAX_GUIDELINE_BYTES
}
