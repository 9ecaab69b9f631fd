//! The files that a guideline takes in with `@path`, as in a `CLAUDE.md`.

use super::check::inner_path;

/// The paths in the repository that `text`, a file in `folder`, names after an `@`. Code is no import.
pub fn imports(folder: &str, text: &str) -> Vec<String> {
    let mut open: Option<&str> = None;
    let prose = text.lines().filter(|line| {
        let was_open = open.is_some();
        open = match open {
            Some(opening) if fence(line).is_some_and(|closing| closing.starts_with(opening)) => None,
            open => open.or(fence(line)),
        };
        !was_open && open.is_none()
    });
    let words = prose.flat_map(|line| line.split('`').step_by(2)).flat_map(str::split_whitespace);
    let named = words.filter_map(|word| word.trim_start_matches(['(', '[', '*', '"', '\'']).strip_prefix('@'));
    let paths = named.filter_map(|path| path.split(['#', ']', '"']).next());
    paths.filter_map(|path| resolve(folder, path.trim_end_matches(['.', ',', ';', ':', ')', '*', '\'']))).collect()
}

/// The marks with which the line opens or closes a block of code.
fn fence(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let rest = line.trim_start_matches(line.chars().next().filter(|mark| matches!(mark, '`' | '~'))?);
    Some(&line[..line.len() - rest.len()]).filter(|marks| marks.len() >= 3 && !rest.contains('`'))
}

fn resolve(folder: &str, path: &str) -> Option<String> {
    if path.is_empty() || path.starts_with(['/', '~']) {
        return None;
    }
    let mut parts = Vec::new();
    for part in folder.split('/').chain(path.split(['/', '\\'])) {
        match part {
            "" | "." => {}
            ".." => parts.truncate(parts.len().checked_sub(1)?),
            name => parts.push(name),
        }
    }
    inner_path(&parts.join("/")).filter(|path| path != ".")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_import_is_a_word_of_prose_that_stays_in_the_repository() {
        let text =
            "@a.md\nSee @../b.md, (@./c/d.md) and me@e.md or `@f.md`.\n```\n@g.md\n```\n- @h.md.\n@~/i @/j @../../k @";
        assert_eq!(imports("web", text), ["web/a.md", "b.md", "web/c/d.md", "web/h.md"]);
    }

    #[test]
    fn only_its_own_marks_close_a_block_and_a_link_or_quotes_hide_no_import() {
        let text = "```a``` @a#top\n````\n~~~\n```\n@no\n````\n\"@b\" [@c](c)";
        assert_eq!(imports("", text), ["a", "b", "c"]);
    }
}
