//! Verifying what a push would send.

use super::branch::{LocalClone, Verification, verify_commit};
use super::failure::SignOffFailure;
use super::tip::{Named, Tip};
use crate::failure::Result;
use crate::git::Git;
use crate::git::work::Branch;
use crate::ids::CommitId;

/// These name commits, and add nothing to a branch.
const NOT_BRANCHES: [&str; 2] = ["refs/tags/", "refs/notes/"];

pub struct Pushed {
    /// The branch on the remote.
    pub branch: String,
    /// None for the first push of the target, which has nothing to be compared with.
    pub verification: Option<Verification>,
    /// Git's input did not reach us, so this is the branch that is checked out.
    pub is_assumed: bool,
}

struct Update<'a> {
    remote_ref: &'a str,
    /// None when the ref is deleted.
    new: Option<CommitId>,
    /// None when the ref is created.
    old: Option<CommitId>,
}

impl<'a> Update<'a> {
    /// From `<local ref> <new hash> <remote ref> <old hash>`. The first is as the user typed it, and may hold spaces.
    fn parse(line: &'a str) -> Option<Self> {
        let [old, remote_ref, new, _] = line.rsplitn(4, ' ').collect::<Vec<_>>()[..] else { return None };
        let unless_zero = |id: CommitId| id.as_str().contains(|digit| digit != '0').then_some(id);
        Some(Self { remote_ref, new: unless_zero(CommitId::parse(new)?), old: unless_zero(CommitId::parse(old)?) })
    }
}

/// `refs` is what git gives a pre-push hook on its standard input.
pub fn verify_push(clone: &impl LocalClone, base: Option<&str>, refs: &str) -> Result<Vec<Pushed>> {
    let git = clone.git();
    if refs.trim().is_empty() {
        return Ok(vec![verify_head(clone, base)?]);
    }
    let mut pushed = Vec::new();
    for line in refs.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let Update { remote_ref, new, old } = Update::parse(line).ok_or(SignOffFailure::NotAPush(line.into()))?;
        let Some(head) = new.filter(|_| !NOT_BRANCHES.iter().any(|kind| remote_ref.starts_with(kind))) else {
            continue;
        };
        let branch = remote_ref.strip_prefix("refs/heads/").unwrap_or(remote_ref);
        let tip = tip_before(&git, Named::find(&git, base, clone.settings())?, branch, old)?;
        let verification = tip.map(|tip| verify(clone, tip, head)).transpose()?;
        pushed.push(Pushed { branch: branch.into(), verification, is_assumed: false });
    }
    Ok(pushed)
}

/// Some hook managers keep git's input to themselves.
fn verify_head(clone: &impl LocalClone, base: Option<&str>) -> Result<Pushed> {
    let git = clone.git();
    let (head, branch) = git.head_and_branch();
    let head = head.ok_or_else(|| SignOffFailure::UnknownHead("HEAD".into()))?;
    let tip = Named::find(&git, base, clone.settings())?.published()?;
    // Then something else is being pushed, if anything is, and we cannot tell what.
    if git.contains(&tip.commit, &head)? {
        return Err(SignOffFailure::NoRefs.into());
    }
    let branch = if let Some(Branch::Named(name)) = branch { name } else { "HEAD".into() };
    Ok(Pushed { branch, verification: Some(verify(clone, tip, head)?), is_assumed: true })
}

fn verify(clone: &impl LocalClone, tip: Tip, head: CommitId) -> Result<Verification> {
    Ok(verify_commit(clone, tip, head)?.masked(&clone.git().context.masker()))
}

/// A push to the target is measured against what the remote has there now, which git has just asked it.
fn tip_before(git: &Git, target: Named, branch: &str, old: Option<CommitId>) -> Result<Option<Tip>> {
    if let Named::Branch(target) = &target
        && target.name == branch
    {
        match old {
            Some(commit) if git.find(commit.as_str())?.is_some() => {
                return Ok(Some(Tip { name: branch.into(), commit }));
            }
            Some(commit) if target.remote.is_none() => {
                return Err(SignOffFailure::UnknownBase(commit.to_string()).into());
            }
            None if target.remote.is_none() => return Ok(None),
            _ => {}
        }
    }
    target.published().map(Some)
}
