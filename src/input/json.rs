//! From text to a JSON object.

use serde::Deserialize;
use serde_json::Value;

use super::Object;
use super::unique::Unique;
use crate::text::{excerpt, head};

const MAX_DEPTH: usize = 128;

/// Asked before parsing: what precedes the deep part can take a hundred times its size once parsed.
fn is_too_deep(text: &str) -> bool {
    let mut bytes = text.bytes();
    let mut depth = 0_usize;
    let mut is_quoted = false;
    while let Some(byte) = bytes.next().filter(|_| depth <= MAX_DEPTH) {
        match (byte, is_quoted) {
            (b'"', _) => is_quoted = !is_quoted,
            (b'\\', true) => _ = bytes.next(),
            (b'[' | b'{', false) => depth += 1,
            (b']' | b'}', false) => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    depth > MAX_DEPTH
}

/// Parses a JSON object. The error completes a sentence about the text.
pub fn parse_object(text: &str) -> Result<Object, String> {
    if is_too_deep(text) {
        return Err(format!("is nested deeper than the limit of {MAX_DEPTH} levels"));
    }
    let mut parser = serde_json::Deserializer::from_str(text.trim_start_matches('\u{feff}'));
    // Its own limit is one level short of ours.
    parser.disable_recursion_limit();
    match Unique::deserialize(&mut parser).and_then(|Unique(value)| parser.end().map(|()| value)) {
        Ok(Value::Object(object)) => Ok(object),
        Ok(_) => Err("must be a JSON object, such as {\"key\":\"value\"}".into()),
        Err(error) if error.is_data() => Err(format!("has the key {error}, and must have it once")),
        Err(_) if text.trim().is_empty() => Err("is empty".into()),
        Err(error) => {
            let line = text.lines().nth(error.line().saturating_sub(1)).unwrap_or_default();
            let rest = &line[head(line, error.column().saturating_sub(1)).len()..];
            let place = if error.is_eof() { String::new() } else { format!(", before: {}", excerpt(rest)) };
            Err(format!("is not valid JSON, which allows no comment, code fence or trailing comma ({error}{place})"))
        }
    }
}
