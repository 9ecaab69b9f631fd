//! Why a verdict is not taken, or a page not given.

use super::dossier::words::too_large;
use super::finding::FindingId;
use super::reading::Page;
use super::recipient::Window;
use crate::failure::{Audience, Code, Failure, Problem, Warning};
use crate::git::file::ChangedFile;
use crate::ids::UnitId;
use crate::secrets::Masker;
use crate::text::{excerpt, list, some_files};

#[derive(Clone, Debug, PartialEq)]
pub enum ReviewFailure {
    PassWithBlocker,
    FailWithoutBlocker,
    NotOpenBlockers(Vec<FindingId>),
    /// `lines` is how many the file has, if it exists.
    NoSuchPlace {
        file: String,
        line: Option<u32>,
        lines: Option<u64>,
    },
    NoSuchPage {
        page: usize,
        of: usize,
    },
    /// The dossier is more than the reviewer's model can hold. With `is_whole`, its increment was not.
    PastWindow {
        id: UnitId,
        bytes: usize,
        window: Window,
        is_whole: bool,
    },
    /// A pass came before the whole dossier. A model gets the next page with the refusal.
    Undelivered(Option<Page>),
    TooLarge {
        id: UnitId,
        largest: Vec<ChangedFile>,
    },
}

impl Problem for ReviewFailure {
    fn code(&self) -> Code {
        match self {
            Self::Undelivered(_) | Self::TooLarge { .. } | Self::PastWindow { .. } => Code::Unproven,
            _ => Code::BadInput,
        }
    }

    fn describe(&self, audience: Audience) -> String {
        match self {
            Self::PassWithBlocker => {
                "A pass cannot have a blocker. Fail the review, or make that finding minor.".into()
            }
            Self::FailWithoutBlocker => {
                "Only a blocker fails a review, and none would be open. Name one, or pass with your minor findings."
                    .into()
            }
            Self::NotOpenBlockers(ids) => format!("\"resolved\" names {}, which is no open blocker.", list(ids)),
            Self::NoSuchPlace { file, line, lines } => match lines.zip(*line) {
                Some((lines, line)) => {
                    format!(
                        "A finding names line {line} of {}, which has {lines}. Correct it, or leave it out.",
                        excerpt(file)
                    )
                }
                None => format!(
                    "A finding names {}, which does not exist. Give a path from the top of the repository, or none.",
                    excerpt(file)
                ),
            },
            Self::NoSuchPage { page, of } => format!("There is no page {page}. The dossier has {of}."),
            Self::PastWindow { is_whole: true, .. } => {
                "The whole diff does not fit your context. Judge the pages that you have, and read what you doubt."
                    .into()
            }
            Self::PastWindow { id, bytes, window, .. } => {
                let decide = match audience {
                    Audience::Submitter => decide_yourself(id),
                    _ => format!("ask a person to decide with /countersign approve {id}"),
                };
                if window.is_too_small_for_any() {
                    return format!(
                        "The reviewer's model has a window of {} tokens, which holds no review. Raise its \
                         contextWindow in Pi if it has more, set reviewerModel to another, or {decide}.",
                        window.tokens
                    );
                }
                format!(
                    "{id} is too large for the reviewer's model, so none was started. Its dossier has {} KB, and a \
                     window of {} tokens holds {} KB. Split the work, set reviewerModel to a model with a larger \
                     window, or {decide}.",
                    bytes.div_ceil(1000),
                    window.tokens,
                    window.room() / 1000,
                )
            }
            Self::Undelivered(None) => {
                "a pass counts only once its reviewer has had the dossier, so nothing was recorded. \
            Call status as that reviewer, on this same Workflow, have its dossier judged, and give the verdict again."
                    .into()
            }
            Self::Undelivered(Some(Page { number, of, text })) => {
                format!(
                    "a pass counts only once you have read the whole dossier, so nothing was recorded. Page {number} of {of} \
                 follows. Read on to the end, then give your verdict again.\n\n{text}"
                )
            }
            Self::TooLarge { id, largest } if audience == Audience::Submitter => {
                format!("The diff of {id} {} Otherwise split the work, or {}.", too_large(largest), decide_yourself(id))
            }
            Self::TooLarge { id, largest } => format!(
                "the diff of {id} {} Otherwise split the work, or ask a person to decide with /countersign approve {id}.",
                too_large(largest)
            ),
        }
    }
}

pub fn decide_yourself(id: &UnitId) -> String {
    format!("decide yourself with /countersign approve|reject|abort {id}")
}

/// For a session that cannot review.
pub const ASK_ANOTHER: &str = "Call cw_request_review, or ask a fresh session or a person to review it.";

/// For a submit that starts no reviewer.
pub const REVIEW_BY_HAND: &str = "Next: a session with no hand in the work uses cw_review.";

/// Any failure, fit to leave. A page of a dossier is masked already, and as code.
pub fn masked_words(failure: &Failure, audience: Audience, masker: &Masker) -> String {
    let words = failure.words(audience);
    if matches!(failure.problem(), Some(ReviewFailure::Undelivered(_))) { words } else { masker.text(&words) }
}

pub fn guidelines_cut(paths: &[String]) -> Warning {
    Warning::new(format!(
        "The reviewer got only the start of {}, for lack of room. Shorten the project's guidelines, or set \
         reviewerModel to a model with a larger window.",
        some_files(paths)
    ))
}
