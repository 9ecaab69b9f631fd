//! The ledger, and each stored format as frozen types of its own.

pub mod event;
pub mod excerpt;
pub mod failure;
pub mod ledger;
pub mod line;
pub mod migrate;
pub mod pin;
mod reader;
pub mod record;
mod v1;
mod v2;
pub mod values;

pub use reader::Fold;
