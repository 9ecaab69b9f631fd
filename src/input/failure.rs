//! An argument or an input that cannot be read.

use std::fmt::Display;

use crate::failure::{Audience, Code, Problem};
use crate::text::{excerpt, list};

#[derive(Clone, Debug, PartialEq)]
pub enum InputFailure {
    NotOneLine {
        parameter: &'static str,
        given: String,
        max_bytes: usize,
    },
    TooLong {
        parameter: &'static str,
        max_bytes: usize,
    },
    TwoInputs,
    InputTooLarge,
    /// The parser's complaint, about the input itself or about this file.
    Unparsable {
        file: Option<String>,
        problem: String,
    },
    UnreadableFile {
        file: String,
        cause: String,
    },
}

impl Problem for InputFailure {
    fn code(&self) -> Code {
        Code::BadInput
    }

    fn describe(&self, _: Audience) -> String {
        match self {
            Self::NotOneLine { parameter, given, max_bytes } => {
                format!("{parameter} must be one line of at most {max_bytes} bytes: \"{}\".", excerpt(given))
            }
            Self::TooLong { parameter, max_bytes } => {
                format!("{parameter} is longer than the limit of {max_bytes} bytes. Shorten it.")
            }
            Self::TwoInputs => "Give input or inputFile, not both.".into(),
            Self::InputTooLarge => "input is larger than the limit of 10 MB.".into(),
            Self::Unparsable { file: None, problem } => format!("input {problem}."),
            Self::Unparsable { file: Some(file), problem } => format!("inputFile {} {problem}.", excerpt(file)),
            Self::UnreadableFile { file, cause } => format!("inputFile {} cannot be read: {cause}.", excerpt(file)),
        }
    }
}

/// What is wrong with one key of an input.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("\"{}\" {problem}", excerpt(key))]
pub struct Mistake {
    /// The way to it, such as `checks[1].name`.
    key: String,
    /// Completes a sentence about the key.
    problem: String,
}

impl Mistake {
    pub fn new(key: impl Into<String>, problem: impl Display) -> Self {
        Self { key: key.into(), problem: problem.to_string() }
    }
}

/// Serde's complaints, in our words. The path leads to a wrong or unknown key, but only to the object of any other.
impl serde::de::Error for Mistake {
    fn custom<T: Display>(problem: T) -> Self {
        Self::new("", problem)
    }

    fn unknown_field(_: &str, known: &[&str]) -> Self {
        Self::custom(format!("is not a known key (known: {})", list(known)))
    }

    fn missing_field(key: &str) -> Self {
        Self::new(key, "is missing")
    }

    fn duplicate_field(key: &str) -> Self {
        Self::new(key, "is given more than once: keep one")
    }
}

impl From<serde_path_to_error::Error<Self>> for Mistake {
    fn from(error: serde_path_to_error::Error<Self>) -> Self {
        let (path, Self { key, problem }) = (error.path(), error.inner());
        Self::new(format!("{path}.{key}").trim_matches('.'), problem)
    }
}

impl Problem for Mistake {
    fn code(&self) -> Code {
        Code::BadInput
    }

    fn describe(&self, _: Audience) -> String {
        format!("The input is not right: {self}.")
    }
}
