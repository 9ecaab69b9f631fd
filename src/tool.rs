//! A tool as a model sees it.

use serde::Serialize;
use serde_json::{Value, json};

#[derive(Serialize)]
pub struct Tool {
    pub name: &'static str,
    pub description: &'static str,
    pub parameters: Value,
}

/// Closed, because a `verdict` beside `input` must be an error and not a verdict lost.
pub fn closed_object(properties: Value, required: &[&str]) -> Value {
    json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false })
}
