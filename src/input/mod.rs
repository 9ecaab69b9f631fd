//! JSON that a model or a person wrote: [`parse_object`] takes its text, and [`read`] gives it a serde type.
//!
//! A rule for one value is a newtype with `try_from`, such as [`Text`]. A rule across values gives a [`Mistake`].

pub mod arguments;
pub mod failure;
mod forgiving;
mod json;
mod unique;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::text::excerpt;
pub use failure::Mistake;
use forgiving::Forgiving;
pub use forgiving::word;
pub use json::parse_object;

pub type Object = Map<String, Value>;

/// Reads an input as a `T`, and stops at its first mistake.
pub fn read<T: DeserializeOwned>(input: &Object) -> Result<T, Mistake> {
    serde_path_to_error::deserialize(Forgiving(&input.clone().into())).map_err(Mistake::from)
}

/// The entries that have one of these keys, and the others.
pub fn partition(input: &Object, keys: &[&str]) -> (Object, Object) {
    input.clone().into_iter().partition(|(given, _)| is_among(given, keys))
}

fn is_among(given: &str, keys: &[&str]) -> bool {
    keys.iter().any(|key| key.eq_ignore_ascii_case(given))
}

/// The error of a newtype's `try_from`.
pub fn must_be(expected: &str, given: impl Serialize) -> String {
    format!("must be {expected}, not {}", excerpt(&json!(given).to_string()))
}

/// Text that is not blank.
#[derive(Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Text(pub String);

impl TryFrom<String> for Text {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        if text.is_empty() { Err("must not be blank".into()) } else { Ok(Self(text)) }
    }
}

impl From<Text> for String {
    fn from(Text(text): Text) -> Self {
        text
    }
}

/// A whole number from `MIN` to `MAX`.
#[derive(Serialize, Deserialize)]
#[serde(try_from = "i128", bound(deserialize = "T: TryFrom<i128>"))]
pub struct Whole<T, const MIN: i128, const MAX: i128 = { i128::MAX }>(pub T);

impl<T: TryFrom<i128>, const MIN: i128, const MAX: i128> TryFrom<i128> for Whole<T, MIN, MAX> {
    type Error = String;

    fn try_from(number: i128) -> Result<Self, String> {
        match T::try_from(number) {
            Ok(fitting) if (MIN..=MAX).contains(&number) => Ok(Self(fitting)),
            _ if MAX == i128::MAX => Err(format!("must be a whole number from {MIN}, not {number}")),
            _ => Err(format!("must be a whole number from {MIN} to {MAX}, not {number}")),
        }
    }
}

#[cfg(test)]
mod tests;
