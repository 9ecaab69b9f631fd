//! `/countersign diff`: a change, with each finding under the line that it is about.

use super::{ShownWork, Viewed};
use crate::app::board::words as board_words;
use crate::change::state::Change;
use crate::git::words as git_words;
use crate::review::diff::{Diff, Patch};
use crate::review::finding::Finding;
use crate::review::finding::words as finding_words;
use crate::review::finding::words::list_findings;
use crate::review::outline;
use crate::review::verdict::Subject;
use crate::text::{excerpt, some_of, visible};
use crate::view::{Mark, Tone, View};

/// Past this, the lists would push the diff far down.
const MOST_LISTED: usize = 40;

pub fn view(Viewed { change, shown }: &Viewed) -> View {
    let mut view = View::default();
    let Some(shown) = shown.as_ref().filter(|shown| !shown.work.delta.is_empty()) else {
        let text = match (change, shown) {
            (Some(change), None) => format!("{0} has no code of its own. /countersign log {0} shows more.", change.id),
            _ => "Nothing here differs from its base. /countersign diff <unit> shows earlier work.".into(),
        };
        view.line(0, &text);
        return view;
    };
    heading(&mut view, change.as_ref(), shown);
    let placed = change.as_ref().map(|change| findings_on(change, shown)).unwrap_or_default();
    match &shown.diff {
        Diff::Whole(patches) | Diff::Increment(patches) => {
            patches.iter().for_each(|patch| any_patch(&mut view, patch, &placed));
        }
        Diff::TooLarge(_) => {
            let (from, to) = (shown.work.delta.base_tree.short(), shown.work.delta.tree.short());
            view.blank();
            view.marked(0, Mark::Attention, &format!("The diff is too large to show here. Run git diff {from} {to}"));
        }
    }
    view
}

fn heading(view: &mut View, change: Option<&Change>, ShownWork { work, outline, not_shown, .. }: &ShownWork) {
    let name = match (change, &work.branch) {
        (Some(change), _) => excerpt(change.id.as_str()),
        (None, Some(branch)) => git_words::branch(branch),
        (None, None) => work.commit.short().into(),
    };
    let base = work.delta.base.as_ref().map_or("the start", |base| base.short());
    view.push(String::new(), &format!("{name} · {} since {base}", outline::total(&outline.files)), Tone::Accent);
    match change {
        Some(change) if change.delta().is_none_or(|own| own.is_same_as(&work.delta)) => {
            board_words::signatures(change).iter().for_each(|fact| view.line(2, fact));
        }
        Some(_) => view.line(2, "This is not the change that the unit last recorded."),
        None => view.line(2, "It has not been submitted."),
    }
    for lines in [outline::commits(outline, MOST_LISTED), outline::diffstat(&outline.files, MOST_LISTED)] {
        if !lines.is_empty() {
            view.blank();
            view.line(2, &lines.join("\n"));
        }
    }
    for (file, why) in not_shown {
        let why = outline::why_hidden(*why);
        view.push("  ".into(), &format!("{} is {why}, and is not shown.", excerpt(&file.path)), Tone::Muted);
    }
    let found = change.map(|change| change.history.current_findings(Subject::Code)).unwrap_or_default();
    if !found.is_empty() {
        view.blank();
        list_findings(view, 0, &found);
    }
}

/// The findings whose line numbers are those of this tree. Older ones are only listed.
fn findings_on(change: &Change, shown: &ShownWork) -> Vec<Finding> {
    let is_on_it = |finding: &Finding| {
        let made_in = change.history.reviews.iter().find(|signed| signed.findings.contains(finding));
        made_in.and_then(|signed| signed.delta.as_ref()).is_some_and(|change| change.tree == shown.work.delta.tree)
    };
    change.history.current_findings(Subject::Code).into_iter().filter(is_on_it).collect()
}

fn any_patch(view: &mut View, patch: &Patch, found: &[Finding]) {
    match patch {
        Patch::File(file) => file_patch(view, &file.text, found),
        Patch::Digest { path, digest } => {
            view.blank();
            view.line(0, outline::digest(path, digest).trim_end());
        }
        Patch::Undone(_) => {}
        Patch::Submodule { path, inside } => {
            let note = match inside {
                None => "is not checked out here, or its diff is too large.".into(),
                Some(inside) if inside.not_shown.is_empty() => "holds these changes:".into(),
                Some(inside) => format!("holds these changes, and others to {}:", some_of(&inside.not_shown)),
            };
            view.blank();
            view.line(0, &format!("The submodule {} {note}", excerpt(path)));
            inside.iter().flat_map(|inside| &inside.patches).for_each(|it| file_patch(view, &it.text, &[]));
        }
    }
}

/// The first line of the new file in `@@ -1,2 +3,4 @@`.
fn hunk_start(line: &str) -> Option<u32> {
    line.strip_prefix("@@ ")?.split_once(" +")?.1.split([',', ' ']).next()?.parse().ok()
}

/// A finding whose line is in no hunk follows the file's last one.
fn file_patch(view: &mut View, patch: &str, found: &[Finding]) {
    let patch = visible(patch);
    let mut lines = patch.lines();
    let header = lines.next().unwrap_or_default();
    let is_here = |it: &&Finding| it.remark.file.as_ref().is_some_and(|file| header.ends_with(&format!(" b/{file}")));
    let mut waiting: Vec<&Finding> = found.iter().filter(is_here).collect();
    let place =
        |view: &mut View, it: &Finding| view.push("  ▲ ".into(), &finding_words::line(it), finding_words::tone(it));
    view.blank();
    view.push(String::new(), header, Tone::Accent);
    let mut next_line = None;
    for line in lines {
        let (sign, code) = line.split_at_checked(1).unwrap_or_default();
        match (sign, next_line) {
            ("@", _) => {
                next_line = hunk_start(line);
                view.push(String::new(), line, Tone::Muted);
            }
            ("-", Some(_)) => view.push(sign.into(), code, Tone::Removed),
            ("+" | " ", Some(number)) => {
                view.push(sign.into(), code, if sign == "+" { Tone::Added } else { Tone::Text });
                waiting.extract_if(.., |it| it.remark.line == Some(number)).for_each(|it| place(view, it));
                next_line = Some(number.saturating_add(1));
            }
            _ => view.push(String::new(), line, Tone::Muted),
        }
    }
    waiting.into_iter().for_each(|finding| place(view, finding));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::review::finding::{FindingId, Remark, Severity};

    #[test]
    fn a_finding_stands_under_its_line_of_the_new_file() {
        let at = |id, file: &str, line| Finding {
            id: FindingId(id),
            subject: Subject::Code,
            remark: Remark { severity: Severity::Blocker, file: Some(file.into()), line, text: "No".into() },
        };
        let patch =
            "diff --git a/a.js b/a.js\n--- a/a.js\n+++ b/a.js\n@@ -7,2 +9,3 @@\n one\n--- two\n+++ two\n+three\n";
        let mut view = View::default();
        file_patch(&mut view, patch, &[at(1, "a.js", Some(10)), at(2, "a.js", Some(99)), at(3, "b.js", Some(9))]);
        let rows: Vec<_> = view.rows[5..].iter().map(|row| (format!("{}{}", row.lead, row.text), row.tone)).collect();
        let expected = [
            (" one", Tone::Text),
            ("--- two", Tone::Removed),
            ("+++ two", Tone::Added),
            ("  ▲ F1 blocker a.js:10: No", Tone::Error),
            ("+three", Tone::Added),
            ("  ▲ F2 blocker a.js:99: No", Tone::Error),
        ];
        assert_eq!(rows, expected.map(|(text, tone)| (text.to_owned(), tone)));
    }
}
