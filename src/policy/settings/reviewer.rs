//! Who reviews.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use strum::{Display, EnumString, VariantArray};

use crate::input::{self, must_be};
use crate::text::list;

/// A coding agent that we can start. Its name is that of its program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, VariantArray, Serialize)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
#[serde(rename_all = "lowercase")]
pub enum HostName {
    Pi,
    Claude,
    Codex,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged, try_from = "Value")]
pub enum ReviewerChoice {
    Host(HostName),
    /// A program and its arguments. No shell reads them.
    Command(Vec<String>),
}

impl TryFrom<Value> for ReviewerChoice {
    type Error = String;

    fn try_from(given: Value) -> Result<Self, String> {
        let choice = match serde_json::from_value::<Vec<String>>(given.clone()) {
            Ok(words) => words.first().is_some_and(|it| !it.trim().is_empty()).then_some(Self::Command(words)),
            Err(_) => input::word(&given).parse().ok().map(Self::Host),
        };
        choice.ok_or_else(|| must_be(&format!("{}, or a command as a list of words", list(HostName::VARIANTS)), given))
    }
}
