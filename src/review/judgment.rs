//! A reviewer's input.

use serde_json::Value;

use super::failure::ReviewFailure;
use super::finding::{Finding, FindingId, Remark, Severity};
use super::verdict::Verdict;
use crate::failure::Result;
use crate::input::{self, Fields, Object};
use crate::policy::check::inner_path;
use crate::text::list_by;

/// More than this in one round is no longer a review that anyone can act on.
const MAX_FINDINGS: usize = 100;

#[derive(Clone, Debug, PartialEq)]
pub struct Judgment {
    pub verdict: Verdict,
    pub comment: String,
    pub remarks: Vec<Remark>,
    pub resolved: Vec<FindingId>,
    /// The content that the reviewer says it judged.
    pub about: Option<String>,
    /// Keys of the engine's own.
    pub extra: Object,
}

impl Judgment {
    pub fn plain(input: &Object) -> Result<Self> {
        Self::parse(input, None)
    }

    /// Where `extra_key` is present, the other keys are the engine's own and a missing verdict means pass.
    pub fn parse(input: &Object, extra_key: Option<&str>) -> Result<Self> {
        let has_extra = extra_key.is_some_and(|key| input.contains_key(key));
        let mut fields = Fields::new(input);
        let expected = "\"pass\" or \"fail\"";
        let verdict = match has_extra {
            true => fields.optional("verdict", expected, input::word),
            false => fields.required("verdict", expected, input::word),
        };
        let remarks = fields.each_if_any("findings", remark);
        let ids = |value: &Value| value.as_array()?.iter().map(input::word).collect::<Option<Vec<FindingId>>>();
        let resolved = fields.optional("resolved", "a list of findings' ids, such as [\"F1\"]", ids);
        let comment = match verdict {
            Some(Verdict::Fail) if remarks.is_empty() && resolved.is_none() => {
                fields.required("comment", "the findings, as text", input::text)
            }
            _ => fields.optional("comment", "text", |value| value.as_str().map(|text| text.trim().to_owned())),
        };
        let about = fields.optional("about", "the text that status gave", input::text);
        if remarks.len() > MAX_FINDINGS {
            fields.problem("findings", format!("holds more than {MAX_FINDINGS}: keep those that matter most"));
        }
        let extra = if has_extra { fields.rest() } else { Object::new() };
        fields.finish()?;
        Ok(Self {
            verdict: verdict.unwrap_or(Verdict::Pass),
            comment: comment.unwrap_or_default(),
            remarks,
            resolved: resolved.unwrap_or_default(),
            about,
            extra,
        })
    }

    /// A review fails if and only if a blocker is open after it.
    pub fn require_consistent(&self, open: &[Finding]) -> Result<()> {
        let is_open = |id: &FindingId| open.iter().any(|finding| finding.id == *id);
        let unknown: Vec<FindingId> = self.resolved.iter().copied().filter(|id| !is_open(id)).collect();
        let adds_blocker = self.remarks.iter().any(Remark::is_blocker);
        let is_plain_fail = self.remarks.is_empty() && !self.comment.is_empty();
        let leaves_blocker = open.iter().any(|finding| !self.resolved.contains(&finding.id));
        match self.verdict {
            Verdict::Pass if adds_blocker => Err(ReviewFailure::PassWithBlocker.into()),
            Verdict::Pass => Ok(()),
            Verdict::Fail if !unknown.is_empty() => Err(ReviewFailure::NotOpenBlockers(unknown).into()),
            Verdict::Fail if adds_blocker || is_plain_fail || leaves_blocker => Ok(()),
            Verdict::Fail => Err(ReviewFailure::FailWithoutBlocker.into()),
        }
    }

    /// The comment and the findings as one text, for an engine that keeps no findings.
    pub fn all_text(&self) -> String {
        let texts = [&self.comment].into_iter().chain(self.remarks.iter().map(|remark| &remark.text));
        list_by(texts.filter(|text| !text.is_empty()), "\n")
    }
}

fn remark(fields: &mut Fields) -> Remark {
    let severity = fields.required("severity", "\"blocker\" or \"minor\"", input::word);
    let path = |value: &Value| inner_path(value.as_str()?.trim());
    let file = fields.optional("file", "a path from the top of the repository", path).filter(|path| path != ".");
    let line = fields.optional("line", "a line's number", |value| input::word(value).filter(|line| *line > 0));
    if line.is_some() && file.is_none() {
        fields.problem("line", "needs a \"file\"");
    }
    Remark { severity: severity.unwrap_or(Severity::Minor), file, line, text: fields.text("text") }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::review::verdict::Subject;
    use serde_json::json;

    /// With F1 open.
    fn is_taken(input: Value) -> bool {
        let remark = Remark { severity: Severity::Blocker, file: None, line: None, text: "x".into() };
        let open = [Finding { id: FindingId(1), subject: Subject::Code, remark }];
        Judgment::plain(input.as_object().unwrap()).and_then(|judgment| judgment.require_consistent(&open)).is_ok()
    }

    #[test]
    fn a_review_fails_exactly_when_a_blocker_is_open() {
        let (blocker, minor) =
            (json!({ "severity": "Blocker", "text": "x" }), json!({ "severity": "minor", "text": "x" }));
        assert!(is_taken(json!({ "verdict": "pass", "findings": [minor] })));
        assert!(!is_taken(json!({ "verdict": "pass", "findings": [blocker] })));
        assert!(is_taken(json!({ "verdict": "fail", "findings": [blocker], "resolved": ["f1"] })));
        assert!(is_taken(json!({ "verdict": "fail", "findings": [minor] })));
        assert!(is_taken(json!({ "verdict": "fail", "findings": [], "resolved": [] })));
        assert!(!is_taken(json!({ "verdict": "fail", "findings": [minor], "resolved": ["F1"] })));
        assert!(!is_taken(json!({ "verdict": "fail", "comment": "x", "resolved": ["F2"] })));
        assert!(!is_taken(json!({ "verdict": "fail" })));
    }
}
