//! Whether a project plainly has tests.

use super::red::is_source_file;
use crate::failure::Result;
use crate::git::Git;
use crate::ids::TreeId;
use crate::policy::Policy;
use crate::policy::propose::propose;

/// What shows that a project has tests, if anything does. `folder` is the caller's, below the top of the worktree.
pub fn sign_of_tests(git: &Git, folder: Option<&str>, tree: &TreeId, policy: &Policy) -> Result<Option<SignOfTests>> {
    for dir in folder.into_iter().chain(["."]) {
        if let Some(check) = propose(&git.repo.root.join(dir)).checks.into_iter().find(|check| check.tests) {
            let way_up = folder.filter(|_| dir == ".").map(|folder| vec![".."; folder.split('/').count()].join("/"));
            let command = way_up.map_or_else(|| check.run.clone(), |top| format!("cd {top} && {}", check.run));
            return Ok(Some(SignOfTests::Command(command)));
        }
    }
    let test_files = git.versions(tree.as_str(), |path| is_source_file(path) && policy.is_test_file(path))?;
    Ok(test_files.into_keys().min().map(SignOfTests::File))
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SignOfTests {
    /// The one that `init` would propose, as it runs from the caller's folder.
    Command(String),
    File(String),
}
