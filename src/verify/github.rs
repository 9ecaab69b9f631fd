//! What `verify` found, as commands for GitHub's runner.

use super::branch::Verification;
use crate::review::finding::{Remark, Severity};
use crate::text::printable;

/// GitHub shows no more of one level for a step.
const MAX_FILES: usize = 10;

/// The findings of a review on the spot, or else the files that are not signed.
pub fn annotations(it: &Verification) -> Vec<String> {
    let blocker = |file, text: &str| Remark { severity: Severity::Blocker, file, line: None, text: text.into() };
    let remarks = match &it.review {
        Some(review) if review.remarks.is_empty() && !it.is_signed() => vec![blocker(None, &review.comment)],
        Some(review) => review.remarks.clone(),
        None => it
            .uncovered
            .iter()
            .take(MAX_FILES)
            .map(|file| blocker(Some(file.clone()), "No sign-off covers this file."))
            .collect(),
    };
    remarks.iter().map(annotation).collect()
}

fn annotation(Remark { severity, file, line, text }: &Remark) -> String {
    let message = |text: &str| printable(text).replace('%', "%25").replace('\n', "%0A");
    let level = if *severity == Severity::Blocker { "error" } else { "warning" };
    let file = file.as_ref().map(|file| format!(",file={}", message(file).replace(':', "%3A").replace(',', "%2C")));
    let line = line.map(|line| format!(",line={line}"));
    format!("::{level} title=Countersign{}{}::{}", file.unwrap_or_default(), line.unwrap_or_default(), message(text))
}
