//! All that is forgiven in an input:
//!
//! - Keys and an enum's words may be in any letter case.
//! - Numbers and booleans may be quoted, and `3.0` is `3`.
//! - A key that holds `null` is absent.
//! - Text is trimmed.
//!
//! A field of type [`Value`] gets what was written. So would one under `flatten` or `untagged`: avoid those.
//! For a whole number use [`super::Whole`]: a bare `u32` is read strictly.

use std::str::FromStr;

use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{Deserializer, Error, IntoDeserializer, Visitor};
use serde_json::Value;

use super::{Mistake, Object, must_be};
use crate::text::list;

type Names = &'static [&'static str];

pub struct Forgiving<'de>(pub &'de Value);

/// A word, a number or a boolean, without quotes and in lower case.
pub fn word(value: &Value) -> String {
    match value {
        Value::String(text) => text.trim().to_lowercase(),
        // As a float, 3.0 prints as 3. A large integer would be rounded.
        _ => value.as_f64().filter(|_| value.is_f64()).map_or_else(|| value.to_string(), |number| number.to_string()),
    }
}

/// An object's entries, with each known key spelled as in `keys`. Serde refuses a key that is still there twice.
fn entries<'de>(object: &'de Object, keys: Names) -> Vec<(&'de str, Forgiving<'de>)> {
    let mut entries = Vec::new();
    for &key in keys {
        let spellings = object.iter().filter(|(given, _)| given.eq_ignore_ascii_case(key));
        let mut values: Vec<&Value> = spellings.map(|(_, value)| value).collect();
        values.dedup();
        if values != [&Value::Null] {
            entries.extend(values.into_iter().map(|value| (key, Forgiving(value))));
        }
    }
    let unknown = object.iter().filter(|(given, _)| !super::is_among(given, keys));
    entries.extend(unknown.map(|(given, value)| (given.as_str(), Forgiving(value))));
    entries
}

impl Forgiving<'_> {
    fn is_not(&self, expected: &str) -> Mistake {
        Mistake::custom(must_be(expected, self.0))
    }

    fn parse<T: FromStr>(&self, expected: &str) -> Result<T, Mistake> {
        word(self.0).parse().map_err(|_| self.is_not(expected))
    }
}

impl<'de> Deserializer<'de> for Forgiving<'de> {
    type Error = Mistake;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mistake> {
        self.0.deserialize_any(visitor).map_err(Mistake::custom)
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mistake> {
        visitor.visit_bool(self.parse("true or false")?)
    }

    /// [`super::Whole`] reads every whole number this way, and then checks its range.
    fn deserialize_i128<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mistake> {
        visitor.visit_i128(self.parse("a whole number")?)
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mistake> {
        visitor.visit_f64(self.parse("a number")?)
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mistake> {
        visitor.visit_str(self.0.as_str().ok_or_else(|| self.is_not("text"))?.trim())
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mistake> {
        if self.0.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Mistake> {
        let items = self.0.as_array().ok_or_else(|| self.is_not("a list"))?;
        visitor.visit_seq(SeqDeserializer::new(items.iter().map(Forgiving)))
    }

    fn deserialize_struct<V: Visitor<'de>>(self, _: &str, keys: Names, visitor: V) -> Result<V::Value, Mistake> {
        let object = self.0.as_object().ok_or_else(|| self.is_not("an object"))?;
        visitor.visit_map(MapDeserializer::new(entries(object, keys).into_iter()))
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, words: Names, visitor: V) -> Result<V::Value, Mistake> {
        let given = word(self.0);
        let known = words.iter().find(|known| known.eq_ignore_ascii_case(&given));
        visitor.visit_enum(known.ok_or_else(|| self.is_not(&one_of(words)))?.into_deserializer())
    }

    serde::forward_to_deserialize_any! {
        i8 i16 i32 i64 u8 u16 u32 u64 u128 f32 char str bytes byte_buf unit unit_struct newtype_struct
        tuple tuple_struct map identifier ignored_any
    }
}

impl<'de> IntoDeserializer<'de, Mistake> for Forgiving<'de> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

/// `a, b or c`.
fn one_of(words: Names) -> String {
    match words {
        [others @ .., last] if !others.is_empty() => format!("{} or {last}", list(others)),
        _ => list(words),
    }
}
