//! A review: the dossier, its delivery, the started reviewer's tools, and the verdict.

pub mod content;
pub mod diff;
pub mod dossier;
pub mod failure;
pub mod finding;
pub mod history;
pub mod hosts;
pub mod judgment;
pub mod lock_file;
pub mod outline;
pub mod page_request;
pub mod places;
pub mod reading;
pub mod recipient;
pub mod session;
pub mod special;
mod transcript;
pub mod tree_tools;
pub mod verdict;

pub use places::require_places;
pub use transcript::{Transcripts, save_transcript, transcripts_dir};
pub use tree_tools::{Browsed, browse};
