//! Reading JavaScript values that napi's own conversions would trust too far.

use std::path::PathBuf;
use std::str::FromStr;

use napi::bindgen_prelude::*;

use crate::policy::settings::Settings;
use crate::process::{Context, Environment};
use crate::text::excerpt;

pub fn invalid(message: impl Into<String>) -> Error {
    Error::new(Status::InvalidArg, message.into())
}

/// One of a few words, which `expected` lists.
pub fn word<T: FromStr>(name: &str, value: &str, expected: &str) -> Result<T> {
    value.parse().map_err(|_| invalid(format!("{name} must be {expected}, not \"{}\".", excerpt(value))))
}

/// napi's `Vec` reserves an array's whole length first, and a sparse array can claim four billion items.
pub fn list<T: FromNapiValue>(name: &str, array: Option<Object>) -> Result<Vec<T>> {
    let Some(array) = array else { return Ok(Vec::new()) };
    if !array.is_array()? {
        return Err(invalid(format!("{name} must be an array.")));
    }
    let item = |index| array.get_element(index).map_err(|error| invalid(format!("{name}[{index}]: {}", error.reason)));
    (0..array.get_array_length()?).map(item).collect()
}

fn process(env: &Env) -> Result<Object<'_>> {
    env.get_global()?.get_named_property("process")
}

/// The given variables, or else this thread's `process.env`.
pub fn environment(env: &Env, given: Option<Object>) -> Result<Environment> {
    let variables = match given {
        Some(given) if given.to_unknown().get_type()? == ValueType::Object && !given.is_array()? => given,
        Some(_) => return Err(invalid("env must be an object, like process.env.")),
        None => process(env)?.get_named_property("env")?,
    };
    let variable = |name: String| {
        let value = variables.get_named_property::<Option<String>>(&name);
        let value = value.map_err(|_| invalid(format!("env.{} must be a string.", excerpt(&name))));
        value.map(|value| value.map(|value| (name, value))).transpose()
    };
    Object::keys(&variables)?.into_iter().filter_map(variable).collect()
}

fn directory(given: Option<String>) -> Result<PathBuf> {
    std::path::absolute(given.as_deref().unwrap_or("."))
        .map_err(|error| invalid(format!("cwd must name a directory: {error}.")))
}

/// `given` holds settings, under the names that they have in a settings file.
pub fn context(
    env: &Env,
    cwd: Option<String>,
    variables: Option<Object>,
    given: serde_json::Value,
) -> Result<(Context, Settings)> {
    let mut settings = Settings::default();
    let problems = given.as_object().map(|given| settings.apply(given)).unwrap_or_default();
    if !problems.is_empty() {
        return Err(invalid(problems.join(". ") + "."));
    }
    Ok((Context::new(directory(cwd)?, environment(env, variables)?, settings.timeout()), settings))
}

/// As text, because JSON would turn NaN into an absent value.
pub fn number(value: Option<f64>) -> Option<String> {
    value.map(|value| value.to_string())
}

/// Calls a method that the object is known to have.
pub fn call<Args: JsValuesTupleIntoVec, Return: FromNapiValue>(
    object: Object,
    name: &str,
    args: Args,
) -> Result<Return> {
    object.get_named_property::<Function<Args, Return>>(name)?.apply(object, args)
}
