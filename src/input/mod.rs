//! JSON that a model or a person wrote, checked so that every problem is reported at once.
//!
//! What a field must hold is described where it is read, as a schema would. `render/` frames those complaints.

pub mod failure;
mod unique;

use std::fmt::Display;
use std::str::FromStr;

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::failure::Result;
use crate::text::{excerpt, head, list};
use failure::InputFailure;
use unique::Unique;

pub type Object = Map<String, Value>;

/// More problems than this help nobody.
const MAX_PROBLEMS: usize = 20;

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

/// Takes the fields out of an object, whatever the case of their keys, and collects what is wrong.
pub struct Fields {
    object: Object,
    prefix: String,
    known: Vec<&'static str>,
    problems: Vec<String>,
}

impl Fields {
    pub fn new(object: &Object) -> Self {
        Self::at(String::new(), object.clone())
    }

    fn at(prefix: String, object: Object) -> Self {
        Self { object, prefix, known: Vec::new(), problems: Vec::new() }
    }

    pub fn problem(&mut self, key: &str, problem: impl Display) {
        if self.problems.len() <= MAX_PROBLEMS {
            self.problems.push(format!("\"{}{}\" {problem}", self.prefix, excerpt(key)));
        }
    }

    pub fn take(&mut self, key: &'static str) -> Option<Value> {
        self.known.push(key);
        let spellings: Vec<String> = self.object.keys().filter(|own| own.eq_ignore_ascii_case(key)).cloned().collect();
        let mut values: Vec<Value> = spellings.iter().filter_map(|own| self.object.remove(own)).collect();
        values.dedup();
        if values.len() > 1 {
            self.problem(key, format!("is given more than once, as {}: keep one", excerpt(&list(spellings))));
            return None;
        }
        values.pop().filter(|value| !value.is_null())
    }

    /// An optional field. `read` gives `None` for a value that is not what `expected` describes.
    pub fn optional<T>(&mut self, key: &'static str, expected: &str, read: impl Fn(&Value) -> Option<T>) -> Option<T> {
        let value = self.take(key)?;
        let read = read(&value);
        if read.is_none() {
            self.problem(key, format!("must be {expected}, not {}", excerpt(&value.to_string())));
        }
        read
    }

    pub fn required<T>(&mut self, key: &'static str, expected: &str, read: impl Fn(&Value) -> Option<T>) -> Option<T> {
        let before = self.problems.len();
        let read = self.optional(key, expected, read);
        if read.is_none() && self.problems.len() == before {
            self.problem(key, format!("is missing: give {expected}"));
        }
        read
    }

    pub fn text(&mut self, key: &'static str) -> String {
        self.required(key, "some text", text).unwrap_or_default()
    }

    /// Reads each object in the required list `key`.
    pub fn each<T>(&mut self, key: &'static str, read: impl FnMut(&mut Self) -> T) -> Vec<T> {
        let objects = |value: &Value| -> Option<Vec<Object>> {
            value.as_array().filter(|items| !items.is_empty())?.iter().map(|item| item.as_object().cloned()).collect()
        };
        let objects = self.required(key, "a list of one or more objects", objects).unwrap_or_default();
        self.read_objects(key, objects, read)
    }

    /// The same for a list that may be empty or absent.
    pub fn each_if_any<T>(&mut self, key: &'static str, read: impl FnMut(&mut Self) -> T) -> Vec<T> {
        let objects = |value: &Value| value.as_array()?.iter().map(|item| item.as_object().cloned()).collect();
        let objects = self.optional(key, "a list of objects", objects).unwrap_or_default();
        self.read_objects(key, objects, read)
    }

    fn read_objects<T>(&mut self, key: &str, objects: Vec<Object>, mut read: impl FnMut(&mut Self) -> T) -> Vec<T> {
        let mut items = Vec::new();
        for (index, object) in objects.into_iter().enumerate() {
            if self.problems.len() > MAX_PROBLEMS {
                break;
            }
            let mut inner = Self::at(format!("{}{key}[{index}].", self.prefix), object);
            items.push(read(&mut inner));
            self.problems.extend(inner.problems());
        }
        items
    }

    /// Hands over the fields that nobody took, for an engine that checks them itself.
    pub fn rest(&mut self) -> Object {
        std::mem::take(&mut self.object)
    }

    /// Everything that is wrong, a key that nobody took included.
    pub fn problems(mut self) -> Vec<String> {
        let known = list(&self.known);
        for key in self.rest().keys() {
            self.problem(key, format!("is not a known key (known: {known})"));
        }
        self.problems
    }

    pub fn finish(self) -> Result<()> {
        let mut problems = self.problems();
        if problems.is_empty() {
            return Ok(());
        }
        if problems.len() > MAX_PROBLEMS {
            problems.truncate(MAX_PROBLEMS);
            problems.push("and more".into());
        }
        Err(InputFailure::Fields(problems).into())
    }
}

/// Text that is not blank.
pub fn text(value: &Value) -> Option<String> {
    value.as_str().map(str::trim).filter(|text| !text.is_empty()).map(str::to_owned)
}

pub fn texts(value: &Value) -> Option<Vec<String>> {
    value.as_array()?.iter().map(text).collect()
}

/// A word of an enum, a number or a boolean, quoted or not and in any letter case.
pub fn word<T: FromStr>(value: &Value) -> Option<T> {
    // As a float, 3.0 prints as 3.
    let number = || value.as_f64().map(|number| number.to_string());
    text(value).or_else(number).unwrap_or_else(|| value.to_string()).to_lowercase().parse().ok()
}

pub const SLUG: &str = "a name of at most 64 letters, digits, '-' and '_' that starts with a letter";

pub fn slug(value: &Value) -> Option<String> {
    text(value).filter(|slug| {
        slug.starts_with(char::is_alphabetic)
            && slug.chars().count() <= 64
            && slug.chars().all(|c| c.is_alphanumeric() || c == '-' || c == '_')
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_problem_is_reported_at_once() {
        let mut fields = Fields::new(&parse_object(r#"{"b":7,"list":[{"x":1}],"extra":1}"#).unwrap());
        fields.text("a");
        fields.text("b");
        fields.each("list", |entry| entry.take("y"));
        assert_eq!(
            fields.problems(),
            [
                r#""a" is missing: give some text"#,
                r#""b" must be some text, not 7"#,
                r#""list[0].x" is not a known key (known: y)"#,
                r#""extra" is not a known key (known: a, b, list)"#,
            ]
        );
    }

    #[test]
    fn letter_case_is_ignored_unless_it_makes_a_key_ambiguous() {
        let mut fields = Fields::new(&parse_object(r#"{"NAME":"x","a":"1","A":"2"}"#).unwrap());
        assert_eq!(fields.text("name"), "x");
        assert_eq!(fields.take("a"), None);
        assert_eq!(fields.problems(), [r#""a" is given more than once, as A, a: keep one"#]);
    }

    #[test]
    fn text_that_is_no_json_is_quoted_where_it_goes_wrong() {
        assert_eq!(
            parse_object("{\n  // 加 later\n}").unwrap_err(),
            "is not valid JSON, which allows no comment, code fence or trailing comma \
             (key must be a string at line 2 column 3, before: // 加 later)"
        );
        assert_eq!(parse_object("\r\n").unwrap_err(), "is empty");
    }

    #[test]
    fn a_whole_number_may_have_a_point() {
        assert_eq!([3.0, 3.5].map(|number| word::<u32>(&number.into())), [Some(3), None]);
    }

    #[test]
    fn nesting_is_allowed_up_to_the_limit_and_brackets_in_text_do_not_count() {
        let nested = |depth| parse_object(&format!("{}0{}", r#"{"\"[":"#.repeat(depth), "}".repeat(depth)));
        assert!(nested(128).is_ok());
        assert_eq!(nested(129), Err("is nested deeper than the limit of 128 levels".into()));
    }
}
