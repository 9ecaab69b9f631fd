//! A finding points at a file and a line that exist.

use super::failure::ReviewFailure;
use super::finding::Remark;
use crate::failure::Result;
use crate::git::Git;
use crate::git::work::Delta;
use crate::process::read_file;

/// For code, a place is in the change or, since a finding may be about what was removed, in its base. For a design it
/// is a file of the working tree.
pub fn require_places(git: &Git, delta: Option<&Delta>, remarks: &[Remark]) -> Result<()> {
    let places: Vec<(&str, Option<u32>)> =
        remarks.iter().filter_map(|remark| Some((remark.file.as_deref()?, remark.line))).collect();
    if places.is_empty() {
        return Ok(());
    }
    let files: Vec<&str> = places.iter().map(|(file, _)| *file).collect();
    let line_counts: Vec<Option<u64>> = match delta {
        Some(delta) => {
            let after = git.line_counts(&delta.tree, &files)?;
            let before = git.line_counts(&delta.base_tree, &files)?;
            after.into_iter().zip(before).map(|(after, before)| after.max(before)).collect()
        }
        None => files.iter().map(|file| lines_on_disk(git, file)).collect(),
    };
    for ((file, line), lines) in places.into_iter().zip(line_counts) {
        if lines.is_none_or(|lines| u64::from(line.unwrap_or(0)) > lines) {
            return Err(ReviewFailure::NoSuchPlace { file: file.into(), line, lines }.into());
        }
    }
    Ok(())
}

fn lines_on_disk(git: &Git, file: &str) -> Option<u64> {
    let path = git.repo.root.join(file);
    let lines = read_file(&path).map_or(0, |text| text.lines().count() as u64);
    path.exists().then_some(lines)
}
