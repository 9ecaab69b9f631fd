//! What a review needs beyond the rules: the diff to deliver, who has been shown what, and a started reviewer's tools.

pub mod diff;
pub mod lock_file;
mod places;
mod shown;
pub mod special;
mod transcript;
pub mod tree_tools;

pub use places::require_places;
pub use shown::Readings;
pub use transcript::{save_transcript, transcripts_dir};
pub use tree_tools::{Browsed, browse};
