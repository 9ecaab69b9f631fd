//! The one shape in which a call fails.

use strum::{IntoStaticStr, VariantArray};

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

impl Code {
    /// The number and name of the countersign rule that refuses with this code.
    fn rule(self) -> Option<(u8, &'static str)> {
        match self {
            Self::NotAllowed => Some((1, "each role keeps to its actions")),
            Self::NotIndependent => Some((2, "a reviewer has a clean record")),
            Self::ContentChanged => Some((3, "a verdict is about exact content")),
            Self::Unproven => Some((4, "no step rests on a claim")),
            Self::UnsignedReview => Some((5, "unsigned reviews do not count")),
            Self::NeedsPerson => Some((6, "loops end")),
            _ => None,
        }
    }

    /// A failure whose message says what failed and what to do instead. A refusal also names its rule.
    pub fn because(self, message: impl Into<String>) -> Failure {
        let message = match self.rule() {
            Some((number, name)) => format!("Refused by rule {number} ({name}): {}", message.into()),
            None => message.into(),
        };
        Failure { code: self, message }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub code: Code,
    pub message: String,
}

impl Failure {
    /// Adds a line of advice.
    pub fn advise(mut self, advice: impl AsRef<str>) -> Self {
        self.message = format!("{}\n{}", self.message.trim_end(), advice.as_ref());
        self
    }

    /// A file operation that failed, such as `create a temporary file`.
    pub fn io(step: &str, error: std::io::Error) -> Self {
        Code::Io.because(format!("Could not {step}: {error}. Check permissions and free space, then try again."))
    }
}

pub type Result<T, E = Failure> = std::result::Result<T, E>;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_code_is_typed_and_documented() {
        let (types, manual) = (include_str!("../index.d.ts"), include_str!("../docs/workflow.md"));
        for code in Code::VARIANTS.iter().map(<&str>::from) {
            assert!(types.contains(&format!("'{code}'")), "{code} is missing from index.d.ts");
            assert!(manual.contains(&format!("`{code}`")), "{code} is missing from docs/workflow.md");
        }
    }
}
