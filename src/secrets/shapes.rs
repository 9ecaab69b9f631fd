//! Secrets that show by their shape or by what stands before them, so that we need not know their values.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::{Captures, Regex, RegexBuilder};

use super::names::{is_secret, is_surely_secret};

/// In code, a shorter value is more likely a placeholder, which the reviewer has to see.
pub(super) const MIN_CODE_BYTES: usize = 12;
/// Between the lines of a key there is room for its header fields, quotes, indentation and a logger's prefix.
const MAX_KEY_GAP: usize = 200;
const KEY_END: &[u8] = b"-----END";
/// Four lines of a key: the context of an edit just below it, and the one that git puts in the hunk's heading.
const KEY_TAIL_BYTES: usize = 320;

/// A regex that is compiled on first use. Each has a test, which fails if it does not compile.
pub(super) struct Pattern(LazyLock<Option<Regex>>);

macro_rules! pattern {
    ($source:expr) => {
        Pattern::new(|| $crate::secrets::shapes::compile($source))
    };
}
pub(super) use pattern;

pub(super) fn compile(source: &str) -> Option<Regex> {
    RegexBuilder::new(source).unicode(false).build().ok()
}

impl Pattern {
    pub const fn new(compile: fn() -> Option<Regex>) -> Self {
        Self(LazyLock::new(compile))
    }

    pub fn captures<'t>(&self, text: &'t [u8]) -> impl Iterator<Item = Captures<'t>> {
        self.0.iter().flat_map(move |regex| regex.captures_iter(text))
    }

    pub fn is_in(&self, text: &str) -> bool {
        self.ranges(text.as_bytes()).next().is_some()
    }

    pub fn ranges(&self, text: &[u8]) -> impl Iterator<Item = Range<usize>> {
        self.0.iter().flat_map(move |regex| regex.find_iter(text)).map(|found| found.range())
    }
}

/// A password may hold a slash, unless it could be a port.
static IN_URL: Pattern = pattern!(r#"://(?:[^\s/:@"'<>]*:([^\s/?"'<>]+|\d*[^\d\s/?"'<>][^\s?"'<>]*)|([\w-]{20,}))@"#);
static BEARER: Pattern = pattern!(r"(?:Bearer|Basic) ([\w.~+/=-]{16,})");
static ASSIGNMENT: Pattern = pattern!(
    r#"(?i)([\w?&-]*(?:token|secret|pass|key|credentials|pw|pat|auth|dsn)[\w-]*)=(?:"([^"\n]+)"|'([^'\n]+)'|([^\s"'`;&|=][^\s"'`;&|]*))"#
);
static OPTION: Pattern = pattern!(r#"(--[\w-]+) +(?:"([^"]+)"|'([^']+)'|([^\s"'`;&|<>-][^\s"'`;&|]*))"#);
static HEADER: Pattern = pattern!(r#"(?:-H|--header) *["']([\w-]+): *([^"']+)"#);
/// The clients that take a password under a letter.
static SHORT_OPTION: Pattern = pattern!(
    r#"\b(?:mysql|mariadb)\w* (?:[^;&|]* )?-p["']?([^\s"';&|]+)|\bcurl (?:[^;&|]* )?(?:-u|--user) *["']?[^\s:]+:([^\s"';&|]+)"#
);
/// A variable, or a template's field. A generated password may start as either does.
static FIELD: Pattern = pattern!(
    r#"^(?:\$[A-Z_][A-Z0-9_]*(?:[/:.]|$)|\$[a-z_]+$|\{\{|<%|%\(|%s$|%\w+%$|[{\[]"|\[secret:|[{<\[(](?:.*[}>\])],?)?$)|\$[{(]|`|\*\*\*"#
);
/// It starts at the sign, which is far quicker to search for than a name, and passes over values whose
/// parts are all too short to look random.
static LITERAL: Pattern = pattern!(r#"[:=]>? *["']?[\w+/.-]*[A-Za-z0-9]{12}[\w+/.-]*=*"#);
static KEY_HEADER: Pattern = pattern!(r"-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----");
static KEY_FOOTER: Pattern = pattern!(r"-----END [A-Z0-9 ]*PRIVATE KEY");
/// It never starts with the plus sign of a diff.
static BASE64: Pattern = pattern!(r"[A-Za-z0-9/][A-Za-z0-9+/]{3,}=*");

/// Where a secret stands in a text.
pub(super) struct Spot {
    pub range: Range<usize>,
    pub name: String,
}

pub(super) fn text_at(text: &[u8], range: Range<usize>) -> &str {
    str::from_utf8(&text[range]).unwrap_or_default()
}

/// The place of the last group that took part, which is the value in every pattern here.
pub(super) fn value_of(found: &Captures) -> Range<usize> {
    found.iter().flatten().last().map_or(0..0, |value| value.range())
}

/// A switch, a dummy, a mask, or the name of what will stand there. Hiding one could also hide a command.
pub(super) fn is_stand_in(value: &str) -> bool {
    const WORDS: &str = "true false yes no on off none null test testing dummy fake example";
    let is_count = value.len() < 4 && value.chars().all(|c| c.is_ascii_digit());
    is_count || WORDS.split(' ').any(|word| value.eq_ignore_ascii_case(word)) || FIELD.is_in(value)
}

/// Whether it has a long run of letters and digits together, as no word or name has.
pub(super) fn looks_random(value: &str) -> bool {
    let is_mixed = |run: &str| run.contains(|c: char| c.is_ascii_digit()) && run.contains(char::is_alphabetic);
    value.split(|c: char| !c.is_ascii_alphanumeric()).any(|run| run.len() >= MIN_CODE_BYTES && is_mixed(run))
}

/// The name that is given whatever follows `before`, as in `NAME=` or `"name": `.
fn name_before(before: &[u8]) -> &str {
    let end = before.iter().rposition(|byte| !b" \"':=]".contains(byte)).map_or(0, |last| last + 1);
    let is_in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_-".contains(byte);
    text_at(before, end - before[..end].iter().rev().take(100).take_while(is_in_name).count()..end)
}

/// The same, where a type may stand between, as in `name: &str =`.
fn secret_name_before(before: &[u8]) -> Option<&str> {
    const MAX_TYPE_BYTES: usize = 24;
    let last_bytes = before.iter().enumerate().rev().take(MAX_TYPE_BYTES);
    let colon = last_bytes.take_while(|(_, byte)| !b"\n,;=".contains(byte)).find(|(_, byte)| **byte == b':');
    let ends = [before.len()].into_iter().chain(colon.map(|(place, _)| place));
    ends.map(|end| name_before(&before[..end])).find(|name| is_surely_secret(name))
}

fn url_passwords(text: &[u8]) -> impl Iterator<Item = Spot> {
    IN_URL.captures(text).filter_map(|found| {
        let before = &text[..found.get(0)?.start()];
        let scheme = before.iter().rev().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'+').count();
        let before = &before[..before.len() - scheme];
        let is_assigned = before.iter().rfind(|byte| !b" \"'".contains(byte)).is_some_and(|it| b":=".contains(it));
        let name = if is_assigned { name_before(before) } else { "a URL's password" };
        Some(Spot { range: value_of(&found), name: name.into() })
    })
}

fn bearer_tokens(text: &[u8]) -> impl Iterator<Item = Spot> {
    let values = BEARER.captures(text).map(|found| value_of(&found));
    let tokens = values.filter(|range| looks_random(text_at(text, range.clone())));
    tokens.map(|range| Spot { range, name: "Authorization".into() })
}

/// The values in `pattern`'s matches whose names, the first group, are `wanted`.
fn named(pattern: &Pattern, text: &[u8], wanted: impl Fn(&str) -> bool) -> impl Iterator<Item = Spot> {
    pattern.captures(text).filter_map(move |found| {
        let name = text_at(text, found.get(1)?.range());
        wanted(name).then(|| Spot { range: value_of(&found), name: name.into() })
    })
}

/// A variable, an option, or a part of an address. Test runners print other pairs, such as `token=Comma`.
fn is_secret_assignment(name: &str) -> bool {
    let bare = name.rsplit(['?', '&']).next().unwrap_or(name);
    if !bare.contains(char::is_lowercase) {
        return is_secret(bare);
    }
    is_surely_secret(bare) && !matches!(name, "token" | "secret")
}

/// Each line of the key that follows `start`. A header with no key after it is only code about keys.
fn key_lines(text: &[u8], start: usize) -> Vec<Range<usize>> {
    const FULL_LINE: usize = 40;
    let mut lines: Vec<Range<usize>> = Vec::new();
    let mut short_line = None;
    for run in BASE64.ranges(&text[start..]).map(|run| start + run.start..start + run.end) {
        let reached = lines.last().map_or(start, |line| line.end);
        if run.start > reached + MAX_KEY_GAP || has_key_end(&text[reached..run.start]) {
            break;
        }
        if run.len() >= FULL_LINE {
            lines.push(run);
            short_line = None;
        } else if !lines.is_empty() {
            short_line = Some(run);
        }
    }
    let is_last_line = |line: &Range<usize>| has_key_end(&text[line.end..text.len().min(line.end + MAX_KEY_GAP)]);
    lines.extend(short_line.filter(is_last_line));
    lines
}

fn has_key_end(text: &[u8]) -> bool {
    text.windows(KEY_END.len()).any(|window| window == KEY_END)
}

/// A key whose header is out of sight, as in a diff, is known by its footer.
fn private_keys(text: &[u8]) -> impl Iterator<Item = Spot> {
    let tails = KEY_FOOTER.ranges(text).map(|footer| footer.start.saturating_sub(KEY_TAIL_BYTES));
    let starts = KEY_HEADER.ranges(text).map(|header| header.end).chain(tails);
    starts.flat_map(|start| key_lines(text, start)).map(|range| Spot { range, name: "a private key".into() })
}

pub fn holds_private_key(text: &str) -> bool {
    KEY_HEADER.ranges(text.as_bytes()).any(|header| !key_lines(text.as_bytes(), header.end).is_empty())
}

/// Where a key starts whose end has not come yet.
pub(super) fn unfinished_key(text: &[u8]) -> Option<usize> {
    KEY_HEADER.ranges(text).last().filter(|header| !has_key_end(&text[header.end..])).map(|header| header.start)
}

fn without_stand_ins(text: &[u8], spots: impl Iterator<Item = Spot>) -> impl Iterator<Item = Spot> {
    spots.filter(|spot| !is_stand_in(text_at(text, spot.range.clone())))
}

pub(super) fn in_text(text: &[u8]) -> Vec<Spot> {
    // Every shape has one of these. Most variables and most fields of a reply have none.
    if memchr::memchr3(b'@', b'=', b' ', text).is_none() {
        return Vec::new();
    }
    let spots = url_passwords(text).chain(bearer_tokens(text)).chain(named(&ASSIGNMENT, text, is_secret_assignment));
    without_stand_ins(text, spots).chain(private_keys(text)).collect()
}

/// As in any text, and in options such as `--password x`.
pub(super) fn in_command(text: &[u8]) -> Vec<Spot> {
    let takes_secret = |option: &str| is_surely_secret(option) && !option.starts_with("--no-");
    let short = SHORT_OPTION.captures(text).map(|found| Spot { range: value_of(&found), name: "a password".into() });
    let spots = named(&OPTION, text, takes_secret).chain(named(&HEADER, text, is_surely_secret)).chain(short);
    without_stand_ins(text, spots).chain(in_text(text)).collect()
}

pub(super) fn in_code(text: &[u8]) -> Vec<Spot> {
    let literal = |range: Range<usize>| {
        let found = text_at(text, range.clone());
        let value = found.trim_start_matches([':', '=', '>', ' ', '"', '\'']);
        // After a space, only a value that ends its line is text, as in YAML. Others are names in code.
        let is_text = !found[..found.len() - value.len()].ends_with(' ')
            || matches!(text.get(range.end), None | Some(b'\r' | b'\n'));
        let name = secret_name_before(Some(&text[..range.start]).filter(|_| is_text && looks_random(value))?)?;
        Some(Spot { range: range.end - value.len()..range.end, name: name.into() })
    };
    let spots = url_passwords(text).chain(bearer_tokens(text)).chain(LITERAL.ranges(text).filter_map(literal));
    let long = without_stand_ins(text, spots).filter(|spot| spot.range.len() >= MIN_CODE_BYTES);
    long.chain(private_keys(text)).collect()
}
