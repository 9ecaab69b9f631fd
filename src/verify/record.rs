//! A sign-off as a file. `store/record.rs` has the format.

mod convert;
mod private;

use serde::Deserialize;

use super::sign_off::SignOff;
use crate::git::file::Edit;
use crate::ids::TreeId;
use crate::store::record::{self, Stored};

/// Room for a change of about 10,000 files.
pub const MAX_RECORD_BYTES: u64 = 2 * 1024 * 1024;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    pub sign_off: SignOff,
    /// After a rebase or a squash, a clone has none of the signed commits or trees. These still say what was signed.
    pub edits: Vec<Edit>,
    pub carried: Vec<Carried>,
}

/// A file that earlier tasks signed, as a rebase has made it before this one. A squash then takes away the versions
/// with which a clone could replay that for itself.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Carried {
    pub edit: Edit,
    /// The signed steps that it comes from. It counts only where other records still give these.
    pub from: Vec<Edit>,
}

/// Why a file in the folder of sign-offs is no record.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Damage {
    /// A link, a submodule, or a file that is not named as a record is.
    Stray,
    TooLarge,
    Malformed(String),
    /// Its content does not give its name.
    Edited,
    Newer(u64),
}

pub fn is_record_name(name: &str) -> bool {
    name.strip_suffix(".json").is_some_and(|hash| hash.len() == 64 && TreeId::parse(hash).is_some())
}

impl Record {
    pub fn new(sign_off: SignOff, edits: Vec<Edit>) -> Self {
        Self { sign_off, edits, carried: Vec::new() }
    }

    /// The hash of what it says, so line ends and layout do not change it.
    pub fn file_name(&self) -> String {
        Stored::from(self).file_name()
    }

    pub fn to_text(&self) -> String {
        serde_json::to_string_pretty(&Stored::from(self)).unwrap_or_default() + "\n"
    }

    /// Reads the file `name`, which must be the one that its content gives.
    pub fn open(name: &str, bytes: &[u8]) -> Result<Self, Damage> {
        let record = Self::parse(bytes)?;
        if record.file_name() == name { Ok(record) } else { Err(Damage::Edited) }
    }

    pub fn parse(bytes: &[u8]) -> Result<Self, Damage> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u64,
        }
        let malformed = |error: serde_json::Error| Damage::Malformed(error.to_string());
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        match serde_json::from_slice::<Versioned>(bytes).map_err(malformed)?.version {
            1..=record::NEWEST_VERSION => serde_json::from_slice::<Stored>(bytes).map_err(malformed)?.into_record(),
            0 => Err(Damage::Malformed("there is no version 0".into())),
            newer => Err(Damage::Newer(newer)),
        }
    }

    pub fn paths(&self) -> Vec<&str> {
        self.edits.iter().map(|edit| edit.path.as_str()).collect()
    }
}

#[cfg(test)]
mod tests;
