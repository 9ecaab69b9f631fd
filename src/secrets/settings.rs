//! The secrets in a file of credentials or settings, whichever of the usual syntaxes it has.

use std::ops::Range;

use super::Secret;
use super::files::{Secrecy, has_bare_values, has_unnamed_tokens};
use super::names::{chooses_database, is_secret, is_surely_secret};
use super::shapes::{self, Pattern, Spot, is_stand_in, looks_random, pattern, text_at, value_of};

/// dotenv, a shell script, JSON, YAML, TOML and INI.
static PAIR: Pattern = pattern!(r#"([\w.-]+)["']?[ \t]*(?:=>|[:=])[ \t]*(?:"([^"\n]+)"|'([^'\n]+)'|([^\s"'={]\S*))"#);
/// XML, and PHP's constants.
static ENCLOSED: Pattern = pattern!(r#"(?:<|define\( *["'])(\w+)(?:>|["'], *["'])([^<"'\n]+)"#);
/// The further words of a value without quotes, up to a comment.
static MORE_WORDS: Pattern = pattern!(r"^(?: +[^\s#]\S*)+");
/// A version, or words for people, as in `"password": "Your password"`.
static NO_SECRET: Pattern = pattern!(r"^(?:[\^~>]|[\d.]+$|[A-Z][a-z]+\W*$)| |[\x80-\xff]");
/// `.netrc`, and `.pgpass`.
static PASSWORD: Pattern = pattern!(r"(?mR)\bpassword[ \t]+([^\s:=]\S*)|^(?:[^\s:]+:){4}(\S+)$");
static WORD: Pattern = pattern!(r"[\w/.-][\w+/.-]{19,}=*");

struct Pair<'t> {
    name: &'t str,
    value: &'t str,
    range: Range<usize>,
    is_quoted: bool,
}

fn pairs(text: &[u8]) -> impl Iterator<Item = Pair<'_>> {
    PAIR.captures(text).chain(ENCLOSED.captures(text)).map(|found| {
        let (name, range) = (found.get(1).map_or("", |name| text_at(text, name.range())), value_of(&found));
        Pair { name, value: text_at(text, range.clone()), range, is_quoted: found.get(4).is_none() }
    })
}

pub(super) fn spots(path: &str, text: &[u8]) -> Vec<Spot> {
    let (kind, has_bare_values) = (Secrecy::of(path), has_bare_values(path));
    let mut spots = shapes::in_text(text);
    for Pair { name, value, range, is_quoted } in pairs(text).filter(|pair| !is_stand_in(pair.value)) {
        let mut ends = Vec::new();
        if kind == Secrecy::Credential && is_secret(name) {
            let more = MORE_WORDS.ranges(&text[range.end..]).filter(|_| !is_quoted);
            ends.extend([range.end].into_iter().chain(more.map(|words| range.end + words.end)));
        } else if (is_quoted || has_bare_values) && is_surely_secret(name) && !NO_SECRET.is_in(value) {
            // Any other file holds much else, so there must be no doubt.
            ends.push(range.end);
        }
        spots.extend(ends.into_iter().map(|end| Spot { range: range.start..end, name: name.into() }));
    }
    let unnamed = |range| Spot { range, name: path.into() };
    let tokens = || WORD.ranges(text).filter(|range| looks_random(text_at(text, range.clone())));
    if kind == Secrecy::Credential {
        spots.extend(PASSWORD.captures(text).map(|found| value_of(&found)).chain(tokens()).map(unnamed));
    } else if kind == Secrecy::Suspect && has_unnamed_tokens(path) {
        // A contract's `Token.json` is full of code and addresses.
        let is_contract = |range: &Range<usize>| path.ends_with(".json") && text[range.clone()].starts_with(b"0x");
        spots.extend(tokens().filter(|range| !is_contract(range)).map(unnamed));
    }
    spots
}

/// The settings that say which database to use, each as it is written.
pub fn databases_in_file(text: &str) -> Vec<String> {
    let choices = pairs(text.as_bytes()).filter(|pair| chooses_database(pair.name, pair.value));
    choices.map(|Pair { name, value, .. }| format!("{name}={value}")).collect()
}

pub fn secrets_in_file(path: &str, text: &str) -> Vec<Secret> {
    let secret = |spot: Spot| Some(Secret::new(&spot.name, text.get(spot.range)?));
    spots(path, text.as_bytes()).into_iter().filter_map(secret).collect()
}
