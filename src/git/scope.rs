//! Telling the work's uncommitted files from the user's others.

use std::collections::{BTreeSet, HashSet};

use super::Git;
use super::failure::GitFailure;
use super::file::{Edit, FileVersion};
use super::parse::{escaped, records};
use super::status::WorktreeStatus;
use super::work::{LeftOut, Scope};
use crate::failure::Result;
use crate::ids::TreeId;

impl Git<'_> {
    /// The files that pathspecs name, from the caller's directory. Each must name one.
    pub fn matching(&self, pathspecs: &[String]) -> Result<BTreeSet<String>> {
        let list = ["ls-files", "-z", "--full-name", "--cached", "--others", "--exclude-standard", "--error-unmatch"];
        // A file whose deletion is staged is only in HEAD.
        let list = self.command(&list)?.args(self.head().map(|head| format!("--with-tree={head}")));
        match list.args(["--"]).args(pathspecs).within(&self.context.cwd).bytes() {
            Ok(listed) => Ok(records(&listed).map(escaped).collect()),
            Err(failure) => match failure.problem() {
                Some(GitFailure::GitFailed { stderr, .. }) => Err(GitFailure::BadPathspec(stderr.clone()).into()),
                _ => Err(failure),
            },
        }
    }

    /// Takes the files outside `scope` out of `status`, and gives them.
    pub(super) fn narrow(&self, status: &mut WorktreeStatus, scope: &Scope) -> Result<Vec<LeftOut>> {
        let Scope::Only { paths, known } = scope else { return Ok(Vec::new()) };
        let others = status.changed.iter().chain(&status.untracked).map(|path| escaped(path));
        let others: HashSet<String> = others.filter(|path| !paths.contains(path)).collect();
        let known: Vec<&Edit> = known.iter().filter(|edit| others.contains(&edit.path)).collect();
        let paths_known = known.iter().map(|edit| edit.path.as_str()).collect();
        let committed = status
            .head
            .as_ref()
            .map(|head| self.versions_at(head.as_str(), &paths_known))
            .transpose()?
            .unwrap_or_default();
        // Going back to what was signed before HEAD is the user's own edit.
        let is_behind = |edit: &Edit| {
            let head = committed.get(&edit.path);
            edit.old.as_ref() != head && leads_to(&known, edit, head)
        };
        let as_known = self.still_as_left(known.iter().copied().filter(|edit| !is_behind(edit)))?;
        Ok(status.narrow(|path| paths.contains(path) || as_known.contains(path)))
    }

    /// The files that are as one of the `edits` has left them. None is stored.
    pub fn still_as_left<'e>(&self, edits: impl Iterator<Item = &'e Edit>) -> Result<HashSet<&'e str>> {
        let on_disk = |edit: &Edit| self.repo.root.join(&edit.path).symlink_metadata().ok();
        let (gone, there): (Vec<&Edit>, Vec<&Edit>) = edits.partition(|edit| on_disk(edit).is_none());
        let mut same: HashSet<&str> = gone.into_iter().filter(|it| it.new.is_none()).map(|it| &*it.path).collect();
        let is_plain = |edit: &&Edit| on_disk(edit).is_some_and(|it| it.is_file()) && !edit.path.contains(['\n', '"']);
        let files: Vec<&Edit> = there.into_iter().filter(is_plain).collect();
        if !files.is_empty() {
            let list: String = files.iter().flat_map(|edit| [&edit.path, "\n"]).collect();
            let hashes = self.command(&["hash-object", "--stdin-paths"])?.stdin(list).text()?;
            let fitting =
                files.iter().zip(hashes.lines()).filter(|(it, id)| it.new.as_ref().is_some_and(|new| new.id == *id));
            same.extend(fitting.map(|(edit, _)| &*edit.path));
        }
        Ok(same)
    }

    /// `tree` comes from the index. This takes out what is staged there for the files that are `left_out`.
    pub(super) fn unstaged(&self, status: &WorktreeStatus, tree: TreeId, left_out: &[LeftOut]) -> Result<TreeId> {
        let staged: HashSet<String> = status.staged.iter().map(|path| escaped(path)).collect();
        let unwanted: HashSet<&String> = left_out.iter().map(|it| &it.path).filter(|it| staged.contains(*it)).collect();
        if unwanted.is_empty() {
            return Ok(tree);
        }
        let head = status.head.as_ref().map_or_else(|| self.empty_tree(), |head| self.stripped_tree(head))?;
        let edits = self.edits(head.as_str(), tree.as_str())?.into_iter();
        let put_back = edits.filter(|edit| unwanted.contains(&edit.shown_path())).map(|edit| (edit.path, edit.old));
        self.mixed_tree(&head, &tree, &put_back.collect())
    }
}

/// Whether some of the `edits` take the file from what `first` left to `end`.
fn leads_to(edits: &[&Edit], first: &Edit, end: Option<&FileVersion>) -> bool {
    let mut reached = vec![first.new.as_ref()];
    let is_next = |edit: &Edit, reached: &[Option<&FileVersion>]| {
        edit.path == first.path && reached.contains(&edit.old.as_ref()) && !reached.contains(&edit.new.as_ref())
    };
    while let Some(next) = edits.iter().rev().find(|edit| is_next(edit, &reached)) {
        reached.push(next.new.as_ref());
    }
    reached.contains(&end)
}
