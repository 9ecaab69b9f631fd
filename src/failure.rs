//! How a call fails. Each feature has its own problems, as data, and words them in its `failure.rs`.

use std::any::Any;
use std::fmt::{self, Debug, Display};
use std::sync::Arc;

use strum::{IntoStaticStr, VariantArray};

use crate::ids::UnitId;

/// Why a call failed. Callers branch on this, never on the wording.
#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Code {
    NotAllowed,
    NotIndependent,
    ContentChanged,
    Unproven,
    UnsignedReview,
    NeedsPerson,
    NeedsLeave,
    OutOfOrder,
    BadInput,
    UnknownUnit,
    TestsFailed,
    NoVerdict,
    GateFailed,
    CwFailed,
    CwMissing,
    CwUnusable,
    Stderr,
    Unsupported,
    SpawnFailed,
    Timeout,
    Aborted,
    GitFailed,
    LedgerDamaged,
    Io,
}

/// Who reads a failure, and so which remedies it can name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Audience {
    /// A model or a program, which has tools.
    Agent,
    /// A person, who has commands.
    Person,
    /// A person who has asked for a review.
    Submitter,
}

/// How a [`Audience::Submitter`] tries again.
pub const SUBMIT_AGAIN: &str = "run /countersign review again";

pub trait Problem: Any + Debug + Send + Sync {
    fn code(&self) -> Code;

    /// What failed, on what, and what to do instead.
    fn describe(&self, audience: Audience) -> String;
}

/// Any feature's problem.
#[derive(Clone, Debug)]
pub struct Failure {
    problem: Arc<dyn Problem>,
    /// What outer steps know about it, a line each.
    advice: Vec<String>,
    /// The unit that the call had found or begun.
    pub unit: Option<UnitId>,
}

pub type Result<T, E = Failure> = std::result::Result<T, E>;

impl<P: Problem> From<P> for Failure {
    fn from(problem: P) -> Self {
        Self { problem: Arc::new(problem), advice: Vec::new(), unit: None }
    }
}

impl Failure {
    /// `operation` is such as `create a temporary file`.
    pub fn io(operation: &str, cause: impl Display) -> Self {
        FileFailure { operation: operation.to_owned(), cause: cause.to_string() }.into()
    }

    pub fn code(&self) -> Code {
        self.problem.code()
    }

    /// The problem, if it is of that kind.
    pub fn problem<P: Problem>(&self) -> Option<&P> {
        (&*self.problem as &dyn Any).downcast_ref()
    }

    pub fn is<P: Problem + PartialEq>(&self, problem: &P) -> bool {
        self.problem() == Some(problem)
    }

    pub fn about(self, unit: &UnitId) -> Self {
        Self { unit: Some(unit.clone()), ..self }
    }

    pub fn advise(mut self, advice: impl Into<String>) -> Self {
        self.advice.push(advice.into());
        self
    }

    /// For an agent, a refusal also names its rule. That number means nothing to someone who reads a CI log.
    pub fn words(&self, audience: Audience) -> String {
        let add_line = |text: String, advice| format!("{}\n{advice}", text.trim_end());
        let text = self.advice.iter().fold(self.problem.describe(audience), add_line);
        match rule(self.code()).filter(|_| audience == Audience::Agent) {
            Some((number, name)) => format!("Refused by rule {number} ({name}): {text}"),
            None => text,
        }
    }
}

impl Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.words(Audience::Agent))
    }
}

impl PartialEq for Failure {
    fn eq(&self, other: &Self) -> bool {
        self.code() == other.code() && self.to_string() == other.to_string()
    }
}

/// The number and name of the countersign rule that refuses with this code.
fn rule(code: Code) -> Option<(u8, &'static str)> {
    match code {
        Code::NotAllowed => Some((1, "each role keeps to its actions")),
        Code::NotIndependent => Some((2, "a reviewer has a clean record")),
        Code::ContentChanged => Some((3, "a verdict is about exact content")),
        Code::Unproven => Some((4, "no step rests on a claim")),
        Code::UnsignedReview => Some((5, "unsigned reviews do not count")),
        Code::NeedsPerson => Some((6, "loops end")),
        _ => None,
    }
}

#[derive(Debug)]
struct FileFailure {
    operation: String,
    cause: String,
}

impl Problem for FileFailure {
    fn code(&self) -> Code {
        Code::Io
    }

    fn describe(&self, _: Audience) -> String {
        format!("Could not {}: {}. Check permissions and free space, then try again.", self.operation, self.cause)
    }
}

/// What is worth knowing about a call that went on.
#[derive(Clone, Debug, PartialEq)]
pub struct Warning {
    text: String,
    cause: Option<Failure>,
    /// Nothing is amiss.
    pub is_news: bool,
}

impl Warning {
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), cause: None, is_news: false }
    }

    pub fn news(text: impl Into<String>) -> Self {
        Self { is_news: true, ..Self::new(text) }
    }

    /// As a line of a reply.
    pub fn line(&self, audience: Audience) -> String {
        format!("{}{}", if self.is_news { "" } else { "Warning: " }, self.words(audience))
    }

    /// The cause's own words follow the text.
    pub fn because(text: &str, cause: Failure) -> Self {
        Self { cause: Some(cause), ..Self::new(format!("{text} ")) }
    }

    pub fn words(&self, audience: Audience) -> String {
        format!("{}{}", self.text, self.cause.as_ref().map(|cause| cause.words(audience)).unwrap_or_default())
    }
}

/// A side task failed.
impl From<Failure> for Warning {
    fn from(cause: Failure) -> Self {
        Self { cause: Some(cause), ..Self::new("") }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_code_is_typed_and_documented() {
        let (types, manual) = (include_str!("../index.d.ts"), include_str!("../docs/reference.md"));
        for code in Code::VARIANTS.iter().map(<&str>::from) {
            assert!(types.contains(&format!("'{code}'")), "{code} is missing from index.d.ts");
            assert!(manual.contains(&format!("`{code}`")), "{code} is missing from docs/reference.md");
        }
    }
}
