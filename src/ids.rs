//! The names of things. Each is a type of its own, so that a commit cannot stand where a tree belongs.

use std::borrow::Borrow;
use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::text;

macro_rules! id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(transparent)]
        pub struct $name(Box<str>);

        impl $name {
            pub fn new(id: impl Into<Box<str>>) -> Self {
                Self(id.into())
            }

            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str(&self.0)
            }
        }

        impl Borrow<str> for $name {
            fn borrow(&self) -> &str {
                &self.0
            }
        }
    };
}

macro_rules! hash {
    ($(#[$doc:meta])* $name:ident) => {
        id!($(#[$doc])* $name);

        impl $name {
            /// For text from outside: only a full SHA-1 or SHA-256 hash, in lower case.
            pub fn parse(text: &str) -> Option<Self> {
                let is_hex = text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
                (is_hex && matches!(text.len(), 40 | 64)).then(|| Self::new(text))
            }

            /// At the length that people read.
            pub fn short(&self) -> &str {
                text::short(&self.0)
            }
        }
    };
}

id!(
    /// Such as `wave:calc::add`.
    UnitId
);
id!(
    /// An agent's session, as its host names it.
    SessionId
);
hash!(CommitId);
hash!(TreeId);
hash!(DesignHash);

impl DesignHash {
    /// Keys are sorted, so neither their order nor white space changes the hash.
    pub fn of(design: &Value) -> Self {
        Self::new(sha256(design.to_string().as_bytes()))
    }
}

pub fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}
