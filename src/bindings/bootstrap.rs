//! The bootstrap's exports.

use std::path::Path;

use napi::bindgen_prelude::*;
use napi_derive::napi;

use super::convert::{self, invalid};
use crate::bootstrap::{self, DEFAULT_TOOLS, Placement, Skill, Transcript};

/// The message that `injectBootstrap` adds.
#[napi(object, object_from_js = false)]
pub struct BootstrapMessage {
    #[napi(ts_type = "'user'")]
    pub role: &'static str,
    #[napi(ts_type = "Array<{ type: 'text'; text: string }>")]
    pub content: serde_json::Value,
    /// Always 0, so that the message is the same in every request.
    pub timestamp: u32,
}

#[napi(object, object_to_js = false)]
#[derive(Default)]
pub struct BootstrapOptions<'env> {
    /// The names of the active tools. Default: Pi's `read`, `bash`, `edit` and `write`.
    #[napi(ts_type = "ReadonlyArray<string>")]
    pub tools: Option<Object<'env>>,
    /// A `SKILL.md` to use in place of the shipped `using-superpowers`.
    pub skill_file: Option<String>,
}

fn active(tools: Option<Object>) -> Result<Vec<String>> {
    match tools {
        None => Ok(DEFAULT_TOOLS.map(str::to_owned).into()),
        tools => convert::list("tools", tools),
    }
}

/// The bootstrap's text: the `using-superpowers` skill and the tool mapping. Throws if `skillFile` cannot be read.
#[napi(catch_unwind, strict)]
pub fn build_bootstrap(options: Option<BootstrapOptions>) -> Result<String> {
    let BootstrapOptions { tools, skill_file } = options.unwrap_or_default();
    let skill = skill_file.map_or(Ok(Skill::shipped()), |file| Skill::read(Path::new(&file)));
    Ok(skill.map_err(|error| invalid(error.to_string()))?.unabridged_bootstrap(&active(tools)?))
}

/// The bootstrap's `## Pi tool mapping` section for these active tools. Default: Pi's own four.
#[napi(catch_unwind, strict, ts_args_type = "tools?: ReadonlyArray<string>")]
pub fn tool_mapping(tools: Option<Object>) -> Result<String> {
    Ok(bootstrap::tool_mapping(&active(tools)?))
}

/// A copy of `messages` with the bootstrap after any leading system and compaction-summary messages.
/// Gives `messages` itself if a bootstrap is at its head already. Only the head is looked at.
#[napi(
    catch_unwind,
    strict,
    ts_generic_types = "Message",
    ts_args_type = "messages: Array<Message>, bootstrap: string",
    ts_return_type = "Array<Message | BootstrapMessage>"
)]
pub fn inject_bootstrap(messages: Object, bootstrap: String) -> Result<Object> {
    Ok(inject(messages, bootstrap)?.unwrap_or(messages))
}

/// A copy of `messages` in which the bootstrap has a message of its own.
pub(super) fn inject<'env>(messages: Object<'env>, text: String) -> Result<Option<Object<'env>>> {
    if !messages.is_array()? {
        return Err(invalid("messages must be an array."));
    }
    let index = bootstrap::insertion_point(&Messages(messages));
    index.map(|index| insert_message(messages, index, &text)).transpose()
}

/// A copy of `messages` in which the bootstrap shares a message, where there is one to share.
pub(super) fn inject_shared<'env>(env: &Env, messages: Object<'env>, text: String) -> Result<Option<Object<'env>>> {
    let injected = match bootstrap::shared_placement(&Messages(messages)) {
        None => return Ok(None),
        Some(Placement::OwnMessage(index)) => insert_message(messages, index, &text),
        Some(Placement::StartOfPrompt(index)) => {
            replace_field(env, messages, index, "content", |content| prepend_text(env, &text, content))
        }
        Some(Placement::EndOfSummary(index)) => replace_field(env, messages, index, "summary", |summary| {
            convert::call(summary.coerce_to_object()?, "concat", format!("\n\n{text}"))
        }),
    };
    injected.map(Some)
}

fn insert_message<'env>(messages: Object<'env>, index: usize, text: &str) -> Result<Object<'env>> {
    let content = serde_json::json!([{ "type": "text", "text": text }]);
    let message = BootstrapMessage { role: "user", content, timestamp: 0 };
    convert::call(messages, "toSpliced", FnArgs::from((index as u32, 0, message)))
}

/// A copy of `messages` with a new value in one message. The old value stays in JavaScript, whatever its size.
fn replace_field<'env>(
    env: &Env,
    messages: Object<'env>,
    index: usize,
    name: &str,
    change: impl FnOnce(Unknown<'env>) -> Result<Unknown<'env>>,
) -> Result<Object<'env>> {
    let message: Object = messages.get_element(index as u32)?;
    let object_class: Object = env.get_global()?.get_named_property_unchecked("Object")?;
    let mut copy: Object = convert::call(object_class, "assign", FnArgs::from((Object::new(env)?, message)))?;
    copy.set(name, change(message.get_named_property_unchecked(name)?)?)?;
    convert::call(messages, "with", FnArgs::from((index as u32, copy)))
}

/// A message's content is a string or a list of parts. This gives a list.
fn prepend_text<'env>(env: &Env, text: &str, content: Unknown<'env>) -> Result<Unknown<'env>> {
    let first = Array::from_vec(env, vec![text_part(env, text)?])?.coerce_to_object()?;
    if content.get_type()? == ValueType::String {
        return convert::call(first, "concat", text_part(env, content)?);
    }
    convert::call(first, "concat", content)
}

fn text_part(env: &Env, text: impl ToNapiValue) -> Result<Object<'_>> {
    let mut part = Object::new(env)?;
    part.set("type", "text")?;
    part.set("text", text)?;
    Ok(part)
}

/// Anything that is not shaped like a message counts as an ordinary one.
struct Messages<'env>(Object<'env>);

fn field<T: FromNapiValue + ValidateNapiValue>(value: Unknown, name: &str) -> Option<T> {
    if value.get_type().ok()? != ValueType::Object {
        return None;
    }
    value.coerce_to_object().ok()?.get_named_property(name).ok()
}

impl Transcript for Messages<'_> {
    fn role(&self, index: usize) -> Option<String> {
        field(self.0.get_element(index.try_into().ok()?).ok()?, "role")
    }

    fn text(&self, index: usize) -> Option<String> {
        match field::<Either<String, Array>>(self.0.get_element(index.try_into().ok()?).ok()?, "content")? {
            Either::A(text) => Some(text),
            Either::B(parts) => field(parts.get(0).ok()??, "text"),
        }
    }
}
