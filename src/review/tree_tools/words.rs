//! The started reviewer's `read`, `grep`, `find` and `ls`: how they are described, and how they answer.

use super::{Browsed, FileLines, FoundLine, Hit, MAX_FILE_BYTES, Matches, Portion};
use crate::git::browse::{Node, TreeEntry};
use crate::text::{count, list, short};

pub fn text(browsed: &Browsed) -> String {
    match browsed {
        Browsed::File(file) => file_lines(file),
        Browsed::Binary { path, size } => format!("[{} is a binary file of {}.]", name(path), bytes(*size)),
        Browsed::Link { path, target } => {
            format!("[{} is a symbolic link to {}. Links are not followed.]", name(path), name(target))
        }
        Browsed::Unopened(entry) => unopened(entry),
        Browsed::Listing(page) => entries(page, "[The directory is empty.]"),
        Browsed::Found(page) => entries(page, "[No path matches.]"),
        Browsed::Searched(search) => searched(search),
    }
}

fn file_lines(file: &FileLines) -> String {
    let FileLines { lines, total_lines, column, .. } = file;
    let first = lines.offset;
    let mut text: Vec<String> = (first..).zip(&lines.items).map(|(number, line)| format!("{number}:{line}")).collect();
    if *total_lines == 0 {
        text.push("[The file is empty.]".into());
    }
    if file.is_lossy {
        text.push("[Bytes that are not valid text are shown as \u{fffd}.]".into());
    }
    if *column > 1 {
        text.push(format!("[Line {first} is shown from column {column}.]"));
    }
    if let Some(next) = file.next_column {
        text.push(format!("[Line {first} of {total_lines} is cut. Continue with offset={first}, column={next}.]"));
    } else if let Some(next) = lines.next {
        text.push(format!("[Lines {first}-{} of {total_lines}. Continue with offset={next}.]", next - 1));
    }
    text.join("\n")
}

fn unopened(TreeEntry { path, node }: &TreeEntry) -> String {
    let what = match node {
        Node::Submodule { commit } => format!("is a submodule at commit {commit}. Its files are not in this tree"),
        Node::File(blob) => format!("has {}, past the limit of {} MB", bytes(blob.size), MAX_FILE_BYTES >> 20),
        Node::Link(blob) => format!("is a symbolic link with a target of {}, too long to show", bytes(blob.size)),
        Node::Absent => "is in the tree, but this clone does not hold its content".into(),
        Node::Directory(_) => "is a directory".into(),
    };
    format!("[{} {what}.]", name(path))
}

fn entries(page: &Portion<TreeEntry>, if_empty: &str) -> String {
    if page.items.is_empty() {
        return if_empty.into();
    }
    page.items.iter().map(entry).chain(more(page)).collect::<Vec<_>>().join("\n")
}

fn entry(TreeEntry { path, node }: &TreeEntry) -> String {
    let path = name(path);
    match node {
        Node::Directory(_) => format!("{path}/"),
        Node::File(blob) => format!("{path} ({})", bytes(blob.size)),
        Node::Link(_) => format!("{path} (symbolic link)"),
        Node::Submodule { commit } => format!("{path} (submodule at {})", short(commit)),
        Node::Absent => format!("{path} (not in this clone)"),
    }
}

fn more<T>(page: &Portion<T>) -> Option<String> {
    page.next.map(|next| format!("[There are more. Continue with offset={next}.]"))
}

fn searched(search: &Matches) -> String {
    let mut text = Vec::new();
    let mut heading = None;
    let mut has_cut_line = false;
    for hit in &search.hits.items {
        match hit {
            Hit::Binary { path, size } => text.push(format!("{} (binary, {}) matches", name(path), bytes(*size))),
            Hit::Text { path, lines } => {
                if heading.replace(path) != Some(path) {
                    text.push(name(path));
                }
                text.extend(lines.iter().map(found_line));
                has_cut_line |= lines.iter().any(|line| line.column.is_some());
            }
        }
    }
    if text.is_empty() {
        text.push(format!("[No match in {}.]", count(search.file_count, "file")));
    }
    if has_cut_line {
        text.push("[Long lines are cut. For the rest, use read with offset and column.]".into());
    }
    text.extend(more(&search.hits));
    if search.unsearched_count > 0 {
        let others = match search.unsearched_count - search.unsearched.len() {
            0 => String::new(),
            others => format!(" and {others} more, which find shows"),
        };
        text.push(format!("[Not searched: {}{others}.]", list(search.unsearched.iter().map(entry))));
    }
    text.join("\n")
}

fn found_line(FoundLine { number, text, is_match, column }: &FoundLine) -> String {
    let mark = if *is_match { ':' } else { '-' };
    match column {
        Some(column) => format!("{number}{mark}[from column {column}] {text}"),
        None => format!("{number}{mark}{text}"),
    }
}

/// A name with a line break is quoted, so that it cannot pass for two entries.
fn name(path: &str) -> String {
    if path.contains(char::is_control) { serde_json::Value::from(path).to_string() } else { path.to_owned() }
}

fn bytes(size: u64) -> String {
    count(usize::try_from(size).unwrap_or(usize::MAX), "byte")
}
