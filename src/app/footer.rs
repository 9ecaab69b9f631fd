//! The footer, and the reminder that sends an agent back.

use super::board::Footer;
use crate::store::event::Layer;
use crate::text::{count, excerpt, list_by, some_files};
use crate::waves::roles::SUBMIT;
use crate::waves::words::next;

/// Nothing when all is signed and no unit is open. The end is what a narrow terminal cuts.
pub fn footer(unsigned_files: usize, open: Option<&Footer>) -> Option<String> {
    let mut parts = Vec::from_iter((unsigned_files > 0).then(|| format!("{} unsigned", count(unsigned_files, "file"))));
    if let Some(Footer { open, next }) = open {
        // A change's name is long, and says nothing while it is the only one.
        let is_lone_change = *open == 1 && next.layer == Layer::Change;
        let unit = if is_lone_change { "a change".into() } else { format!("{open} open · {}", next.unit) };
        parts.push(format!("{unit} waits for {}", next::waits_for(next)));
    }
    (!parts.is_empty()).then(|| excerpt(&format!("countersign: {}", list_by(parts, " · "))))
}

/// `pi -p` prints only the last answer, so this asks for a whole one.
pub fn reminder(files: &[String]) -> String {
    format!(
        "You changed files that no reviewer has signed: {}. If the work is ready, call {SUBMIT}. Otherwise tell the \
         user plainly that it is unsigned, and why. Either way, end with your full answer.",
        some_files(files)
    )
}
