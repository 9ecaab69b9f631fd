//! The inputs that are the same on every engine.

use serde_json::Value;

use super::call::Call;
use super::failure::BadCall;
use crate::failure::Result;
use crate::ids::UnitId;
use crate::input::{self, Fields, Object};
use crate::store::event::Layer;

pub const LAYERS: &str = "wave, slice, feature or epic";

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
        let mut fields = Fields::new(input);
        let new = Self {
            layer: fields.required("layer", LAYERS, layer).unwrap_or(Layer::Wave),
            slug: fields.required("slug", input::SLUG, input::slug).unwrap_or_default(),
            objective: fields.text("objective"),
            parent: fields.optional("parent", "a unit's id", input::text).map(UnitId::new),
        };
        fields.finish().map(|()| new)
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
    let mut fields = Fields::new(&call.input);
    let base = fields.optional("base", "a commit", input::text);
    let input = fields.rest();
    fields.finish().map(|()| (base, Call { input, ..call.clone() }))
}

/// A layer that a unit can be created on.
pub fn layer(value: &Value) -> Option<Layer> {
    input::word(value).filter(|layer| *layer != Layer::Change)
}

pub fn only_text(input: &Object, key: &'static str) -> Result<String> {
    let mut fields = Fields::new(input);
    let text = fields.text(key);
    fields.finish().map(|()| text)
}

pub fn abort_reason(input: &Object) -> Result<String> {
    only_text(input, "reason")
}
