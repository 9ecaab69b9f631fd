//! What a change's checks showed, for its reviewer.

use crate::change::state::Change;
use crate::evidence::exit_code;
use crate::evidence::outcome::CheckRun;
use crate::evidence::red::words::red_for_reviewer;
use crate::evidence::words::{NO_CHECK, run_line};
use crate::failure::Warning;
use crate::text::{count, last_lines, list, some_files};

/// A reviewer needs only the gist of a run.
const SHOWN_LINES: usize = 6;
const SHOWN_CHARS_A_LINE: usize = 400;

fn end_of(run: &CheckRun) -> String {
    let cut = |line: &str| match line.char_indices().nth(SHOWN_CHARS_A_LINE) {
        Some((end, _)) => format!("\n    {}…", &line[..end]),
        None => format!("\n    {line}"),
    };
    last_lines(&run.output, SHOWN_LINES).lines().filter(|line| !line.trim().is_empty()).map(cut).collect()
}

/// A green check is one line, unless its exit code tells nothing.
fn line_of(run: &CheckRun) -> String {
    if run.passed && !exit_code::is_hidden(&run.command) { run_line(run) } else { run_line(run) + &end_of(run) }
}

pub fn for_reviewer(change: &Change) -> Option<String> {
    let commit = change.commit.as_ref()?;
    let Some(tested) = &change.tested else { return Some(format!("Commit {commit} has not been tested.")) };
    let mut parts: Vec<String> = tested.runs.iter().map(line_of).collect();
    if parts.is_empty() {
        parts.push(NO_CHECK.into());
    }
    for run in change.earlier_red_runs() {
        parts.push(format!("An earlier run on this same content: {}{}", run_line(run), end_of(run)));
    }
    if tested.untracked_count > 0 {
        let more = tested.untracked_count.saturating_sub(tested.untracked.len());
        let more = if more > 0 { format!(" and {more} more") } else { String::new() };
        let files = count(tested.untracked_count, "untracked file");
        parts.push(format!(
            "Present during the run, and not in the change: {files} ({}{more}).",
            list(&tested.untracked)
        ));
    }
    if !tested.overlooked.is_empty() {
        let files = list(&tested.overlooked);
        parts.push(format!(
            "The run also had edits that git is told to overlook, which are not in the change: {files}."
        ));
    }
    if tested.untracked_count + tested.overlooked.len() > 0 {
        parts.push("Such files may hold the user's credentials: do not open them.".into());
    }
    parts.extend(change.red.as_deref().map(red_for_reviewer));
    Some(parts.join("\n"))
}

/// For the author. `lacking` is for a run that has failed.
/// `differs` are the worktree's other edits, or None for a stranger's branch.
pub fn on_bench(differs: Option<&[String]>, lacking: &[String]) -> Warning {
    let without = differs.map_or("credentials".into(), |files| format!("the edits to {}", some_files(files)));
    let why = format!("The checks ran in a private checkout, without {without}.");
    let lack =
        format!(" It lacks ignored folders such as {}, so a command must build what it needs.", some_files(lacking));
    Warning::news(if lacking.is_empty() { why } else { why + &lack })
}
