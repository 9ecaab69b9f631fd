//! What a reviewer was shown.

use crate::ids::sha256;

/// Names a design and a change at one moment. A verdict may give it as `about`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Content(String);

impl Content {
    pub fn new(design: &str, code: &str) -> Self {
        Self(sha256(format!("{design} {code}").as_bytes())[..16].to_owned())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}
