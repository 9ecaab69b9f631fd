//! Findings stay with the content that they are about, whichever change has that next.

use std::collections::HashMap;

use super::changes::Changes;
use super::kin::Newcomer;
use super::past::Past;
use super::state::Change;
use super::workspace::Workspace;
use crate::failure::Result;
use crate::git::file::Edit;
use crate::git::work::Work;
use crate::ids::TreeId;
use crate::review::finding::Remark;
use crate::review::verdict::{Subject, Verdict};
use crate::verify::sign_off::SignOff;

/// What the new work brings to `own`, the change that it continues if it does.
pub fn inherited(new: &Newcomer, own: Option<&Change>, builds_on: &[SignOff]) -> Result<Vec<Remark>> {
    let mut found: Vec<Remark> = Vec::new();
    for other in new.past.changes.iter().rev() {
        let is_own = own.is_some_and(|own| own.id == other.id);
        let mut remarks = back_again(new, other)?;
        if !is_own && other.is_blocked() && new.goes_on_from(other)? {
            remarks.extend(other.history.current_findings(Subject::Code).into_iter().map(|it| it.remark));
        } else if !is_own && other.is_approved() {
            remarks.extend(minors_touched(new, other, builds_on.iter().any(|it| it.unit == other.id)));
        }
        // It takes over another's finding once, and its own again whenever that has been closed.
        let is_had = |remark: &Remark, own: &Change| {
            let is_open = own.history.current_findings(Subject::Code).iter().any(|it| it.remark == *remark);
            is_open || (!is_own && own.history.inherited.contains(remark))
        };
        remarks.retain(|remark| !found.contains(remark) && !own.is_some_and(|own| is_had(remark, own)));
        found.extend(remarks);
    }
    Ok(found)
}

/// The minor findings of signed work that the new work edits further.
fn minors_touched(new: &Newcomer, signed: &Change, is_built_on: bool) -> Vec<Remark> {
    let earlier = signed.delta().map_or(&[][..], |delta| new.past.edits(delta));
    let follows = |old: &&Edit| new.edits.iter().any(|it| it.path == old.path && (is_built_on || it.old == old.new));
    let touched: Vec<String> = earlier.iter().filter(follows).map(Edit::shown_path).collect();
    let minors = signed.history.open_minors(Subject::Code).into_iter().map(|finding| finding.remark);
    minors.filter(|it| touched.iter().any(|path| it.may_be_about(path))).collect()
}

/// The blockers that an edit has resolved, where the new work has undone that edit.
fn back_again(new: &Newcomer, change: &Change) -> Result<Vec<Remark>> {
    let mut remarks = Vec::new();
    let mut passed = None;
    for signed in change.history.reviews.iter().rev() {
        let Some(edits) = signed.delta.as_ref().map(|delta| new.past.edits(delta)) else { continue };
        let (Verdict::Fail, Some(passed)) = (signed.review.verdict, passed) else {
            passed = passed.or((signed.review.verdict == Verdict::Pass).then_some(edits));
            continue;
        };
        let blockers = signed.findings.iter().map(|it| &it.remark).filter(|it| it.is_blocker());
        let is_blamed = |edit: &&Edit| blockers.clone().any(|it| it.may_be_about(&edit.shown_path()));
        let unmended = |rejected: &Edit| {
            let old = passed.iter().find(|it| it.path == rejected.path).map_or(&rejected.old, |it| &it.new).clone();
            (old != rejected.new).then(|| Edit { old, ..rejected.clone() })
        };
        let undoing: Vec<Edit> = edits.iter().filter(is_blamed).filter_map(unmended).collect();
        let overlaps = new.git.overlap(&undoing, new.edits)?;
        let has_lines_back =
            |blocker: &Remark| overlaps.iter().any(|it| it.is_held() && blocker.may_be_about(&it.path));
        let is_all_back = is_as_rejected(new.edits, edits, passed);
        remarks.extend(blockers.clone().filter(|it| is_all_back || has_lines_back(it)).cloned());
    }
    Ok(remarks)
}

/// In every file that the mend touched, which need not be the one that was blamed.
fn is_as_rejected(now: &[Edit], rejected: &[Edit], passed: &[Edit]) -> bool {
    let [now, rejected, passed] =
        [now, rejected, passed].map(|edits| edits.iter().map(|it| (&it.path, &it.new)).collect::<HashMap<_, _>>());
    let mut mend = rejected.keys().chain(passed.keys()).filter(|it| rejected.get(*it) != passed.get(*it)).peekable();
    let is_back = rejected.iter().any(|(path, version)| now.get(path) == Some(version));
    is_back && mend.peek().is_some() && mend.all(|path| now.get(path) == rejected.get(path))
}

/// The signed trees that gave `work` a blocker's line, or all of its file, unless the target has that already.
pub fn contested_by(workspace: &Workspace<impl Changes>, work: &Work, remarks: &[Remark]) -> Result<Vec<TreeId>> {
    let files: Vec<&String> = remarks.iter().filter(|it| it.is_blocker()).filter_map(|it| it.file.as_ref()).collect();
    if files.is_empty() {
        return Ok(Vec::new());
    }
    let mut records = Past::read(workspace)?.records;
    records.retain(|it| {
        it.sign_off.delta.tree != work.delta.tree && it.edits.iter().any(|edit| files.contains(&&edit.path))
    });
    if records.is_empty() {
        return Ok(Vec::new());
    }
    let git = workspace.git();
    let versions = |tree: &str| git.versions_at(tree, &files.iter().map(|file| file.as_str()).collect());
    let copy = workspace.target()?.and_then(|target| target.copies_for(work.branch.as_ref()).into_iter().next());
    let (now, merged) = (versions(work.delta.tree.as_str())?, copy.map(|it| versions(it.as_str())).transpose()?);
    let gave = |edit: &Edit| -> Result<bool> {
        let Some(version) = now.get(&edit.path) else { return Ok(false) };
        let theirs = merged.as_ref().map_or(edit.old.as_ref(), |merged| merged.get(&edit.path));
        if Some(version) == edit.new.as_ref() {
            return Ok(theirs != Some(version));
        }
        let unmerged = Edit { path: edit.path.clone(), old: theirs.cloned(), new: Some(version.clone()) };
        let lines = remarks.iter().filter(|it| it.is_blocker() && it.may_be_about(&edit.path)).filter_map(|it| it.line);
        git.gave_any_of(edit, &unmerged, &lines.collect::<Vec<_>>())
    };
    let mut contested = Vec::new();
    for record in &records {
        for edit in &record.edits {
            if gave(edit)? {
                contested.push(record.sign_off.delta.tree.clone());
                break;
            }
        }
    }
    Ok(contested)
}
