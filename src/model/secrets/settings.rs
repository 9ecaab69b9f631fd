//! The secrets in a file of credentials or settings, whichever of the usual syntaxes it has.

use super::Secret;
use super::files::{is_credential_file, is_data_file};
use super::names::{is_secret, is_surely_secret};
use super::shapes::{self, Pattern, Spot, is_stand_in, looks_random, pattern, text_at, value_of};

/// dotenv, a shell script, JSON, YAML, TOML and INI.
static PAIR: Pattern = pattern!(r#"([\w.-]+)["']?[ \t]*[:=][ \t]*(?:"([^"\n]+)"|'([^'\n]+)'|([^\s"'=]\S*))"#);
/// `.netrc`, and `.pgpass`.
static PASSWORD: Pattern = pattern!(r"(?mR)\bpassword[ \t]+([^\s:=]\S*)|^(?:[^\s:]+:){4}(\S+)$");
static WORD: Pattern = pattern!(r"[\w/.-][\w+/.-]{19,}=*");

/// A file of settings holds much else, so its names must leave no doubt.
fn is_secret_pair(is_credential: bool, name: &str, value: &str) -> bool {
    let is_version = value.starts_with(['^', '~', '>']) || value.chars().all(|c| c.is_ascii_digit() || c == '.');
    let is_prose = value.contains(' ');
    if is_credential { is_secret(name) } else { is_surely_secret(name) && !is_version && !is_prose }
}

pub(super) fn spots(path: &str, text: &[u8]) -> Vec<Spot> {
    let is_credential = is_credential_file(path);
    let mut spots = shapes::in_text(text);
    for found in PAIR.captures(text) {
        let name = found.get(1).map_or("", |name| text_at(text, name.range()));
        let range = value_of(&found);
        let value = text_at(text, range.clone());
        let is_code = found.get(4).is_some() && !is_credential && !is_data_file(path);
        if !is_code && !is_stand_in(value) && is_secret_pair(is_credential, name, value) {
            spots.push(Spot { range, name: name.into() });
        }
    }
    if is_credential {
        // A token may stand alone, or under a name that says nothing.
        let tokens = WORD.ranges(text).filter(|range| looks_random(text_at(text, range.clone())));
        let unnamed = PASSWORD.captures(text).map(|found| value_of(&found)).chain(tokens);
        spots.extend(unnamed.map(|range| Spot { range, name: path.into() }));
    }
    spots
}

pub fn secrets_in_file(path: &str, text: &str) -> Vec<Secret> {
    let secret = |spot: Spot| Some(Secret::new(&spot.name, text.get(spot.range)?));
    spots(path, text.as_bytes()).into_iter().filter_map(secret).collect()
}
