//! The inputs that are the same on every engine.

use crate::failure::Result;
use crate::input::{self, Fields, Object};
use crate::ledger::{Layer, Verdict};
use crate::roles::Action;

pub const LAYERS: &str = "wave, slice, feature or epic";

pub fn example(action: Action) -> Option<String> {
    let example = match action {
        Action::Create => r#"{"layer":"wave","slug":"add","objective":"Add two numbers"}"#,
        Action::DesignReview | Action::ExecReview => r#"{"verdict":"fail","comment":"What is wrong, and where"}"#,
        Action::Retrospect => r#"{"note":"What to do differently next time"}"#,
        Action::Abort => r#"{"reason":"No longer needed"}"#,
        _ => return None,
    };
    Some(example.into())
}

#[derive(Clone, Debug, PartialEq)]
pub struct NewUnit {
    pub layer: Layer,
    pub slug: String,
    pub objective: String,
    /// Only cw 2.x creates a child this way.
    pub parent: Option<String>,
}

impl NewUnit {
    pub fn parse(input: &Object) -> Result<Self> {
        let mut fields = Fields::new(input);
        let new = Self {
            layer: fields.required("layer", LAYERS, input::word).unwrap_or(Layer::Wave),
            slug: fields.required("slug", input::SLUG, input::slug).unwrap_or_default(),
            objective: fields.text("objective"),
            parent: fields.optional("parent", "a unit's id", input::text),
        };
        fields.finish().map(|()| new)
    }
}

/// A reviewer's input.
#[derive(Clone, Debug, PartialEq)]
pub struct Judgment {
    pub verdict: Verdict,
    pub comment: String,
    /// The judgment keys of cw 1.x.
    pub extra: Object,
}

impl Judgment {
    pub fn plain(input: &Object) -> Result<Self> {
        Self::parse(input, None)
    }

    /// Where `extra_key` is present, the other keys are the engine's own and a missing verdict means pass.
    pub fn parse(input: &Object, extra_key: Option<&str>) -> Result<Self> {
        let has_extra = extra_key.is_some_and(|key| input.contains_key(key));
        let mut fields = Fields::new(input);
        let expected = "\"pass\" or \"fail\"";
        let verdict = match has_extra {
            true => fields.optional("verdict", expected, input::word),
            false => fields.required("verdict", expected, input::word),
        };
        let comment = match verdict {
            Some(Verdict::Fail) => fields.required("comment", "the findings, as text", input::text),
            _ => fields.optional("comment", "text", |value| value.as_str().map(|text| text.trim().to_owned())),
        };
        let extra = if has_extra { fields.rest() } else { Object::new() };
        fields.finish()?;
        Ok(Self { verdict: verdict.unwrap_or(Verdict::Pass), comment: comment.unwrap_or_default(), extra })
    }
}

pub fn only_text(input: &Object, key: &'static str) -> Result<String> {
    let mut fields = Fields::new(input);
    let text = fields.text(key);
    fields.finish().map(|()| text)
}

pub fn abort_reason(input: &Object) -> Result<String> {
    only_text(input, "reason")
}
