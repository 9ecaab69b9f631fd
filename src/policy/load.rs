//! Reading the policy from a commit, so that a change cannot weaken what judges it.

use super::failure::{PolicyFailure, PolicyFault};
use super::{MAX_POLICY_BYTES, POLICY_FILE, Policy};
use crate::failure::Result;
use crate::git::Git;
use crate::git::stored::Committed;
use crate::ids::CommitId;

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
