//! An argument or an input that cannot be read.

use crate::failure::{Audience, Code, Problem};
use crate::text::{excerpt, list_by};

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
    /// A complaint for each field that is wrong.
    Fields(Vec<String>),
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
            Self::Fields(problems) => format!("The input is not right:\n- {}", list_by(problems, "\n- ")),
        }
    }
}
