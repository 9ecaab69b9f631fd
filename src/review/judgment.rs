//! A reviewer's input.

use serde::Deserialize;
use serde_json::Value;

use super::failure::ReviewFailure;
use super::finding::{Finding, FindingId, Remark, Severity};
use super::verdict::Verdict;
use crate::failure::Result;
use crate::input::{self, Mistake, Object, Text, Whole, must_be};
use crate::policy::check::InnerPath;
use crate::text::list_by;

/// More than this in one round is no longer a review that anyone can act on.
const MAX_FINDINGS: usize = 100;

pub const EXAMPLE: &str = r#"{"verdict":"fail","comment":"What is wrong, and where"}"#;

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
        let (ours, extra) = if has_extra { input::partition(input, &KEYS) } else { (input.clone(), Object::new()) };
        let JudgmentInput { verdict, findings, resolved, comment, about } = input::read(&ours)?;
        let verdict = verdict.or(has_extra.then_some(Verdict::Pass));
        let verdict = verdict.ok_or_else(|| Mistake::new("verdict", "is missing: give pass or fail"))?;
        if verdict == Verdict::Fail && findings.is_empty() && resolved.is_none() && comment.is_empty() {
            return Err(Mistake::new("comment", "is missing: give the findings, as text").into());
        }
        if findings.len() > MAX_FINDINGS {
            let problem = format!("holds more than {MAX_FINDINGS}: keep those that matter most");
            return Err(Mistake::new("findings", problem).into());
        }
        let remarks = findings.into_iter().map(|finding| finding.0).collect();
        let resolved = resolved.into_iter().flatten().filter_map(|id| id.0).collect();
        Ok(Self { verdict, comment, remarks, resolved, about: about.map(String::from), extra })
    }

    /// A review fails if and only if a blocker is open after it.
    pub fn require_consistent(&self, open: &[Finding]) -> Result<()> {
        let is_open = |id: &FindingId| open.iter().any(|finding| finding.id == *id);
        let unknown: Vec<FindingId> = self.resolved.iter().copied().filter(|id| !is_open(id)).collect();
        let adds_blocker = self.remarks.iter().any(Remark::is_blocker);
        let is_plain_fail = self.remarks.is_empty() && !self.comment.is_empty();
        let leaves_blocker = open.iter().any(|it| it.remark.is_blocker() && !self.resolved.contains(&it.id));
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

/// Those of [`JudgmentInput`].
const KEYS: [&str; 5] = ["verdict", "findings", "resolved", "comment", "about"];

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct JudgmentInput {
    verdict: Option<Verdict>,
    findings: Vec<CheckedRemark>,
    resolved: Option<Vec<ResolvedId>>,
    comment: String,
    about: Option<Text>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RemarkInput {
    severity: Severity,
    file: Option<InnerPath>,
    /// 0 is none.
    line: Option<Whole<u32, 0>>,
    text: Text,
}

#[derive(Deserialize)]
#[serde(try_from = "RemarkInput")]
struct CheckedRemark(Remark);

impl TryFrom<RemarkInput> for CheckedRemark {
    type Error = &'static str;

    fn try_from(RemarkInput { severity, file, line, text }: RemarkInput) -> Result<Self, Self::Error> {
        match (file.and_then(InnerPath::below_top), line.map(|line| line.0).filter(|line| *line > 0)) {
            (None, Some(_)) => Err("has a \"line\", which needs a \"file\""),
            (file, line) => Ok(Self(Remark { severity, file, line, text: text.0 })),
        }
    }
}

/// `"F1"`, or just `1`. A blank is none.
#[derive(Deserialize)]
#[serde(try_from = "Value")]
struct ResolvedId(Option<FindingId>);

impl TryFrom<Value> for ResolvedId {
    type Error = String;

    fn try_from(id: Value) -> Result<Self, String> {
        let word = Some(input::word(&id)).filter(|word| !word.is_empty());
        word.map(|word| word.parse()).transpose().map(Self).map_err(|_| must_be("a finding's id, such as \"F1\"", id))
    }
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
    fn an_engines_keys_are_handed_on_as_written() {
        let input = json!({
            "form": { "A": " b" }, "Other": null, "COMMENT": " c ", "About": "d", "Resolved": [1, "f2"],
            "Findings": [{ "Severity": "MINOR", "file": "./a", "line": "3", "text": " e" }], "Verdict": null,
        });
        let expected = Judgment {
            verdict: Verdict::Pass,
            comment: "c".into(),
            remarks: vec![Remark {
                severity: Severity::Minor,
                file: Some("a".into()),
                line: Some(3),
                text: "e".into(),
            }],
            resolved: vec![FindingId(1), FindingId(2)],
            about: Some("d".into()),
            extra: json!({ "form": { "A": " b" }, "Other": null }).as_object().unwrap().clone(),
        };
        assert_eq!(Judgment::parse(input.as_object().unwrap(), Some("form")), Ok(expected));
    }

    #[test]
    fn a_line_needs_a_file() {
        let finding = json!({ "severity": "minor", "file": " ", "line": 1, "text": "x" });
        assert!(!is_taken(json!({ "verdict": "pass", "findings": [finding] })));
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
