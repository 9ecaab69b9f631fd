//! The inputs that are the same on every engine.

use serde::Deserialize;

use super::call::Call;
use super::failure::BadCall;
use crate::failure::Result;
use crate::ids::UnitId;
use crate::input::{self, Object, Text, must_be};
use crate::store::event::Layer;

#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct Slug(pub String);

impl TryFrom<String> for Slug {
    type Error = String;

    fn try_from(slug: String) -> Result<Self, String> {
        let is_slug = slug.starts_with(char::is_alphabetic)
            && slug.chars().count() <= 64
            && slug.chars().all(|c| c.is_alphanumeric() || c == '-' || c == '_');
        let expected = "a name of at most 64 letters, digits, '-' and '_' that starts with a letter";
        if is_slug { Ok(Self(slug)) } else { Err(must_be(expected, slug)) }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct NewUnit {
    pub layer: Layer,
    pub slug: String,
    pub objective: String,
    /// Only some engines create a child this way.
    pub parent: Option<UnitId>,
}

impl NewUnit {
    pub fn parse(input: &Object) -> Result<Self> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Input {
            layer: Layer,
            slug: Slug,
            objective: Text,
            parent: Option<Text>,
        }
        let Input { layer, slug, objective, parent } = input::read(input)?;
        let parent = parent.map(|id| UnitId::new(id.0));
        Ok(Self { layer, slug: slug.0, objective: objective.0, parent })
    }

    /// Such as `wave:add`, for an engine on which children come only from a split.
    pub fn plain_id(&self) -> Result<UnitId> {
        match self.parent {
            None => Ok(UnitId::new(format!("{}:{}", self.layer, self.slug))),
            Some(_) => Err(BadCall::TakesNoParent.into()),
        }
    }
}

/// The `base` in the input of `execute`, and the call without it.
pub fn take_base(call: &Call) -> Result<(Option<String>, Call)> {
    #[derive(Deserialize)]
    struct Input {
        base: Option<Text>,
    }
    let (ours, rest) = input::partition(&call.input, &["base"]);
    let Input { base } = input::read(&ours)?;
    Ok((base.map(String::from), Call { input: rest, ..call.clone() }))
}

pub fn retrospect_note(input: &Object) -> Result<String> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Input {
        note: Text,
    }
    Ok(input::read::<Input>(input)?.note.0)
}

pub fn abort_reason(input: &Object) -> Result<String> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Input {
        reason: Text,
    }
    Ok(input::read::<Input>(input)?.reason.0)
}
