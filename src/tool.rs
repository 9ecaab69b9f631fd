//! A tool as a model sees it.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::Serialize;
use serde_json::{Value, json};

#[derive(Serialize)]
pub struct Tool {
    pub name: &'static str,
    pub description: &'static str,
    pub parameters: Value,
    /// Whether a provider that can should hold the model to the schema. Anthropic takes only 16 optional fields in all
    /// such tools together.
    pub strict: bool,
}

impl Tool {
    pub fn new(name: &'static str, description: &'static str, parameters: Value) -> Self {
        Self { name, description, parameters, strict: false }
    }
}

/// The schema of a tool's arguments, with only what a model needs: it goes with every request.
///
/// A field's doc comment becomes its description. Give `T` serde's `deny_unknown_fields`, which closes the schema.
pub fn parameters<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft07().with_transform(RecursiveTransform(shorten)).with(|settings| {
        settings.meta_schema = None;
        settings.inline_subschemas = true;
    });
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    schema.remove("description");
    schema.ensure_object().entry("required").or_insert(json!([]));
    schema.to_value()
}

fn shorten(schema: &mut Schema) {
    for keyword in ["title", "format", "minimum", "default"] {
        schema.remove(keyword);
    }
    // An `Option` may be left out, so it need not offer null as well.
    if let Some(Value::Array(words)) = schema.get_mut("enum") {
        words.retain(|word| !word.is_null());
    }
    if let Some(kind) = schema.get("type").and_then(|kinds| kinds.get(0)).cloned() {
        schema.insert("type".into(), kind);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Not for the model.
    #[derive(JsonSchema)]
    #[serde(deny_unknown_fields)]
    #[expect(dead_code, reason = "only its schema is used")]
    struct Arguments {
        /// For the model
        title: String,
        count: Option<u32>,
        #[serde(default)]
        whole: bool,
        side: Option<Side>,
    }

    #[derive(JsonSchema)]
    #[expect(dead_code, reason = "only its schema is used")]
    enum Side {
        Left,
        Right,
    }

    #[test]
    fn a_schema_holds_only_types_words_and_descriptions() {
        let properties = json!({
            "title": { "type": "string", "description": "For the model" },
            "count": { "type": "integer" },
            "whole": { "type": "boolean" },
            "side": { "type": "string", "enum": ["Left", "Right"] },
        });
        assert_eq!(
            parameters::<Arguments>(),
            json!({ "type": "object", "properties": properties, "required": ["title"], "additionalProperties": false })
        );
    }
}
