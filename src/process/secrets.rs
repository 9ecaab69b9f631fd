//! Masking the values of environment variables whose names mark them as secrets.

use std::cmp::Reverse;

use crate::model::text::printable;
use crate::process::Environment;

const MASK: &[u8] = b"***";

/// Shorter values, such as `1` or `false`, are switches, and masking them would garble the output.
const MIN_BYTES: usize = 6;

fn is_secret(name: &str) -> bool {
    const ANY_WORD: [&str; 7] = ["TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "APIKEY", "CREDENTIALS"];
    const LAST_WORD: [&str; 6] = ["KEY", "PASS", "PWD", "PAT", "AUTH", "DSN"];
    const PLACES: [&str; 3] = ["FILE", "PATH", "DIR"];
    let name = name.to_ascii_uppercase();
    let words: Vec<&str> = name.split(['_', '-']).collect();
    match words[..] {
        ["PWD"] => false,
        [.., last] if PLACES.contains(&last) => false,
        [.., last] if LAST_WORD.contains(&last) => true,
        _ => words.iter().any(|word| ANY_WORD.iter().any(|mark| word.ends_with(mark))),
    }
}

/// Masks a stream, wherever its chunks happen to end.
pub struct Masker {
    /// Longest first, so that a secret that starts with another is masked whole.
    secrets: Vec<Vec<u8>>,
    is_first_byte: [bool; 256],
    /// The end of the stream so far, while it may still turn out to be a secret.
    held: Vec<u8>,
}

impl Masker {
    pub fn new(env: &Environment) -> Self {
        // Line by line, because a value of several lines is often printed indented or with other line ends.
        let lines = env.iter().filter(|(name, _)| is_secret(name)).flat_map(|(_, value)| value.lines());
        let mut secrets: Vec<Vec<u8>> = lines.map(|line| line.trim().into()).collect();
        secrets.retain(|secret| secret.len() >= MIN_BYTES);
        secrets.sort_by_key(|secret| Reverse(secret.len()));
        let mut is_first_byte = [false; 256];
        for secret in &secrets {
            is_first_byte[usize::from(secret[0])] = true;
        }
        Self { secrets, is_first_byte, held: Vec::new() }
    }

    /// Takes the next chunk, and gives what is safe to pass on.
    pub fn push(&mut self, chunk: &[u8]) -> Vec<u8> {
        self.held.extend_from_slice(chunk);
        let (masked, used) = self.mask(&self.held, true);
        self.held.drain(..used);
        masked
    }

    /// What was held back, for when the stream has ended.
    pub fn rest(&self) -> Vec<u8> {
        self.mask(&self.held, false).0
    }

    /// Output as text to show. It is masked again, because colour codes may have stood inside a secret.
    pub fn printable(&self, output: &[u8]) -> String {
        let text = printable(&String::from_utf8_lossy(output));
        String::from_utf8_lossy(&self.mask(text.as_bytes(), false).0).into_owned()
    }

    /// The masked bytes, and how much of the input they stand for.
    fn mask(&self, input: &[u8], may_continue: bool) -> (Vec<u8>, usize) {
        let mut masked = Vec::with_capacity(input.len());
        let mut rest = input;
        while let Some(&byte) = rest.first() {
            let candidates = if self.is_first_byte[usize::from(byte)] { &self.secrets[..] } else { &[] };
            let fits = |secret: &&Vec<u8>| rest.starts_with(secret) || (may_continue && secret.starts_with(rest));
            match candidates.iter().find(fits) {
                Some(secret) if secret.len() > rest.len() => break,
                Some(secret) => {
                    masked.extend_from_slice(MASK);
                    rest = &rest[secret.len()..];
                }
                None => {
                    masked.push(byte);
                    rest = &rest[1..];
                }
            }
        }
        (masked, input.len() - rest.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn masker() -> Masker {
        let variables = [("A_TOKEN", "abcdef"), ("B_KEY", "abcdefgh"), ("PEM_SECRET", "line one\r\nline two\n")];
        Masker::new(&variables.into_iter().map(|(name, value)| (name.into(), value.into())).collect())
    }

    #[test]
    fn names_tell_secrets_from_their_near_misses() {
        for name in ["SERVICE_API_TOKEN", "PGPASSWORD", "OPENAI_API_KEY", "npm_config__authToken", "SECRET_KEY_BASE"] {
            assert!(is_secret(name), "{name}");
        }
        for name in ["PWD", "OLDPWD", "PATH", "SSH_AUTH_SOCK", "GIT_AUTHOR_NAME", "MAX_TOKENS", "TOKEN_FILE", "MONKEY"]
        {
            assert!(!is_secret(name), "{name}");
        }
    }

    #[test]
    fn the_size_of_the_chunks_makes_no_difference() {
        let output = b"aabcdefgh abcdefg\n  line two abc abcdef";
        for size in 1..=output.len() {
            let mut masker = masker();
            let mut masked: Vec<u8> = output.chunks(size).flat_map(|chunk| masker.push(chunk)).collect();
            masked.extend(masker.rest());
            assert_eq!(String::from_utf8(masked).unwrap(), "a*** ***g\n  *** abc ***");
        }
    }

    #[test]
    fn colour_inside_a_secret_does_not_reveal_it() {
        assert_eq!(masker().printable(b"ab\x1b[31mcd\x1b[0mef!"), "***!");
    }
}
