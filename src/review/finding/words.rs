//! Findings as a list, and as JSON.

use serde_json::{Value, json};

use super::{Finding, Remark};
use crate::review::verdict::SignedReview;
use crate::text::{list_by, some_of};
use crate::view::{Tone, View};

/// `src/a.js:12`, if it has a place.
pub fn place(Remark { file, line, .. }: &Remark) -> Option<String> {
    let file = file.as_ref()?;
    Some(line.map_or_else(|| file.clone(), |line| format!("{file}:{line}")))
}

/// `F1 blocker src/a.js:12: …`
pub fn line(finding: &Finding) -> String {
    let place = place(&finding.remark).map(|place| format!(" {place}")).unwrap_or_default();
    // A plain comment is often a list of its own.
    let text =
        finding.remark.text.strip_prefix("- ").filter(|text| !text.contains('\n')).unwrap_or(&finding.remark.text);
    let gap = if text.starts_with("- ") { "\n" } else { " " };
    format!("{} {}{place}:{gap}{text}", finding.id, finding.remark.severity)
}

/// Later lines of a finding are indented, so that its text cannot pass for another finding.
pub fn list(findings: &[Finding]) -> String {
    list_by(findings.iter().map(|finding| format!("- {}", line(finding).replace('\n', "\n  "))), "\n")
}

/// A review's comment, unless that is its one finding.
pub fn comment(signed: &SignedReview) -> Option<&str> {
    let is_finding = signed.review.remarks.is_empty() && !signed.findings.is_empty();
    Some(signed.review.comment.as_str()).filter(|comment| !comment.is_empty() && !is_finding)
}

pub fn not_shown(signed: &SignedReview) -> Option<String> {
    let files = &signed.review.not_shown;
    (!files.is_empty()).then(|| format!("Not shown to the reviewer: {}.", some_of(files)))
}

/// All that a reviewer wrote, as one text. A plain comment stays as it is.
pub fn as_text(signed: &SignedReview) -> String {
    if signed.review.remarks.is_empty() {
        return signed.review.comment.clone();
    }
    list_by(comment(signed).map(str::to_owned).into_iter().chain([list(&signed.findings)]), "\n")
}

pub fn as_json(findings: &[Finding]) -> Value {
    let one = |finding: &Finding| {
        let mut data = json!(finding.remark);
        data["id"] = json!(finding.id.to_string());
        data
    };
    findings.iter().map(one).collect()
}

pub fn tone(finding: &Finding) -> Tone {
    if finding.remark.is_blocker() { Tone::Error } else { Tone::Warning }
}

pub fn list_findings(view: &mut View, indent: usize, found: &[Finding]) {
    for finding in found {
        view.push(format!("{}- ", " ".repeat(indent)), &line(finding), tone(finding));
    }
}
