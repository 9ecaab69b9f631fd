//! Text made fit to read, to quote and to show in a terminal.

use std::fmt::Display;

/// The most that an input may hold, as text or as a file. cw 1.x has the same limit.
pub const MAX_INPUT_BYTES: usize = 10 * 1024 * 1024;

fn with_lf(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// A Markdown file without its frontmatter, with LF line ends.
pub fn markdown_body(text: &str) -> String {
    let is_fence = |line: &&str| line.trim_end() == "---";
    let text = with_lf(text);
    let lines: Vec<&str> = text.trim_start_matches('\u{feff}').trim().lines().collect();
    let frontmatter = match lines.split_first() {
        Some((first, rest)) if is_fence(first) => rest.iter().position(is_fence).map_or(0, |end| end + 2),
        _ => 0,
    };
    lines[frontmatter..].join("\n").trim().to_owned()
}

/// A control character, or a bidirectional override.
fn can_hide_text(character: char) -> bool {
    character.is_control() || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Text that cannot steer a terminal: no escape sequence, control character or bidirectional override.
pub fn printable(text: &str) -> String {
    let spaced = with_lf(text).replace('\t', "  ");
    // Line by line, so that an unfinished escape sequence cannot swallow the lines after it.
    let lines = spaced.split('\n').map(|line| {
        let mut line = strip_ansi_escapes::strip_str(line);
        line.retain(|c| !can_hide_text(c));
        line
    });
    lines.collect::<Vec<_>>().join("\n")
}

/// Characters that could hide text from a reader are spelled out, and nothing is dropped.
pub fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        let is_layout = matches!(character, '\n' | '\t') || character == '\r' && characters.peek() == Some(&'\n');
        if can_hide_text(character) && !is_layout {
            shown.extend(character.escape_unicode());
        } else {
            shown.push(character);
        }
    }
    shown
}

/// The start of someone's text, on one line and short enough to quote.
pub fn excerpt(text: &str) -> String {
    const MAX_CHARS: usize = 120;
    let start: String = text.chars().take(MAX_CHARS).collect();
    let more = if start.len() < text.len() { "…" } else { "" };
    list_by(printable(&start).split_whitespace(), " ") + more
}

/// The longest start of `text` that fits in `bytes`.
pub fn head(text: &str, bytes: usize) -> &str {
    let end = (0..=bytes.min(text.len())).rev().find(|&end| text.is_char_boundary(end));
    &text[..end.unwrap_or(0)]
}

/// That start, marked if it is less than all.
pub fn shortened(text: &str, bytes: usize) -> String {
    if text.len() > bytes { format!("{}…", head(text, bytes)) } else { text.to_owned() }
}

/// The last `count` lines.
pub fn last_lines(text: &str, count: usize) -> String {
    let lines: Vec<&str> = text.trim_end().lines().collect();
    lines[lines.len().saturating_sub(count)..].join("\n")
}

/// A hash at the length people read.
pub fn short(hash: &str) -> &str {
    head(hash, 10)
}

/// For a version such as `1.8.0-beta`.
pub fn is_older(version: &str, than: &[u32]) -> bool {
    version.split(['.', '-']).filter_map(|part| part.parse::<u32>().ok()).lt(than.iter().copied())
}

pub fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    list_by(items, ", ")
}

pub fn list_by(items: impl IntoIterator<Item = impl Display>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}

/// A list that stays short however many items there are.
pub fn some_of(items: &[impl Display]) -> String {
    const SHOWN: usize = 8;
    match items.len().saturating_sub(SHOWN) {
        0 => list(items),
        more => format!("{} and {more} more", list(&items[..SHOWN])),
    }
}

/// `1 unit`, `2 units`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The first `most` lines, and how many more there are.
pub fn first_of(mut lines: Vec<String>, most: usize) -> Vec<String> {
    if lines.len() > most + 1 {
        let more = lines.split_off(most).len();
        lines.push(format!("and {more} more"));
    }
    lines
}

/// A few paths, each on one line.
pub fn some_files(paths: &[String]) -> String {
    some_of(&paths.iter().map(|path| excerpt(path)).collect::<Vec<_>>())
}

/// The opening, and each section that has something to say.
pub fn sectioned(opening: String, sections: Vec<(&str, String)>) -> String {
    let known = sections.into_iter().filter(|(_, body)| !body.is_empty());
    list_by([opening].into_iter().chain(known.map(|(title, body)| format!("## {title}\n{body}"))), "\n\n")
}

/// The most that one of several texts may take of `total`, so that a long one cannot crowd out a short one.
pub fn fair_share(mut sizes: Vec<usize>, total: usize) -> usize {
    sizes.sort_unstable();
    let mut left = total;
    for (index, size) in sizes.iter().enumerate() {
        let share = left / (sizes.len() - index);
        if *size > share {
            return share;
        }
        left -= size;
    }
    total
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn frontmatter_goes_however_the_file_was_saved() {
        let clean = "---\nname: x\n---\n\nBody\n---\nmore\n";
        let line_ends = ["\n", "\r\n", "\r"].map(|end| clean.replace('\n', end));
        for text in line_ends.into_iter().chain([format!("\u{feff}{clean}"), format!("\n\n{clean}")]) {
            assert_eq!(markdown_body(&text), "Body\n---\nmore");
        }
    }

    #[test]
    fn text_without_closed_frontmatter_is_kept() {
        assert_eq!(markdown_body("---\nno end"), "---\nno end");
        assert_eq!(markdown_body(""), "");
    }

    #[test]
    fn nothing_that_steers_a_terminal_survives() {
        let hostile = "\x1b[31mred\x1b[0m\x1b]0;title\x07 a\x08\u{9b}\u{202e}b\r\n\x1b]open\n\tnext";
        assert_eq!(printable(hostile), "red ab\n\n  next");
    }

    #[test]
    fn a_cut_never_splits_a_character() {
        assert_eq!(head("a加b", 3), "a");
        assert_eq!(head("a加b", 4), "a加");
    }

    #[test]
    fn hidden_characters_are_spelled_out() {
        assert_eq!(visible("a\u{202e}b\0\x1b[8m\rc\r\n\td"), "a\\u{202e}b\\u{0}\\u{1b}[8m\\u{d}c\r\n\td");
    }
}
