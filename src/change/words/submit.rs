//! The reply to a submit: the verdict, the findings and what to do, in a few lines.

use serde_json::{Value, json};

use crate::actor::who;
use crate::change::rounds;
use crate::evidence::data::{checks_json, red_json};
use crate::evidence::outcome::CheckRun;
use crate::evidence::red::RedOutcome;
use crate::evidence::words::run_line;
use crate::git::work::{Delta, LeftOut};
use crate::review::verdict::{Subject, Verdict};
use crate::text::count;
use crate::verify::sign_off::{CheckResult, SignOff};
use crate::waves::answer::{Settled, Submitted};
use crate::waves::next::Wait;
use crate::waves::unit::Unit;
use crate::waves::views::Position;
use crate::waves::words::next;

/// The text and the data.
pub fn reply(
    submitted: &Submitted,
    position: Option<&Position>,
    new_files: &[String],
    left_out: &[LeftOut],
) -> (String, Value) {
    let (text, mut data) = match (submitted, position) {
        (Submitted::Settled(why, run), _) => settled(why, run.as_deref()),
        (Submitted::Unit { tokens }, Some(position)) => (text(position, new_files), data(&position.unit, *tokens)),
        (Submitted::Unit { .. }, None) => (String::new(), bare_data(None)),
    };
    data["files"] = json!(new_files);
    data["leftOut"] = left_out.iter().map(|file| file.path.as_str()).collect();
    (text, data)
}

fn bare_data(delta: Option<&Delta>) -> Value {
    json!({
        "unitId": null,
        "signed": false,
        "verdict": null,
        "findings": [],
        "checks": [],
        "red": red_json(None),
        "base": delta.and_then(|delta| delta.base.as_ref()),
        "tree": delta.map(|delta| &delta.tree),
        "tokens": 0,
    })
}

fn settled(why: &Settled, run: Option<&CheckRun>) -> (String, Value) {
    let (text, mut data) = match why {
        Settled::Exempt(delta) => {
            let mut data = bare_data(Some(delta));
            data["exempt"] = json!(true);
            ("No sign-off is needed: the policy exempts every file that this change touches.".into(), data)
        }
        Settled::Signed(sign_off) => signed_before(sign_off),
    };
    let Some(run) = run else { return (format!("{text} Nothing was run."), data) };
    data["checks"] = checks_json(std::slice::from_ref(run));
    (format!("{text}\n{}", run_line(run)), data)
}

fn signed_before(sign_off: &SignOff) -> (String, Value) {
    let check =
        |it: &CheckResult| json!({ "name": it.name, "command": it.command, "cwd": it.cwd, "passed": it.passed });
    let mut data = bare_data(Some(&sign_off.delta));
    data["unitId"] = json!(sign_off.unit);
    data["signed"] = json!(true);
    data["verdict"] = json!(sign_off.review.verdict);
    data["checks"] = sign_off.checks.iter().map(check).collect();
    data["red"] = json!({ "outcome": sign_off.red });
    let by = who(&sign_off.review.signature);
    (format!("Signed already: this very change is {}, passed by {by}.", sign_off.unit), data)
}

fn verdict(unit: &Unit) -> Option<Verdict> {
    rounds::concluding_review(unit).map(|signed| signed.review.verdict)
}

fn data(unit: &Unit, tokens: u64) -> Value {
    let mut data = bare_data(unit.delta());
    data["unitId"] = json!(unit.id);
    data["signed"] = json!(verdict(unit) == Some(Verdict::Pass));
    data["verdict"] = json!(verdict(unit));
    data["findings"] = crate::review::finding::words::as_json(&unit.current_findings(Subject::Code));
    data["checks"] = checks_json(unit.test.as_ref().map_or(&[], |tested| &tested.runs));
    data["red"] = red_json(unit.red.as_deref());
    data["tokens"] = json!(tokens);
    data
}

fn text(position: &Position, new_files: &[String]) -> String {
    let unit = &position.unit;
    let id = &position.unit.id;
    let review = rounds::concluding_review(unit);
    let by = review.map(|signed| who(&signed.signature)).unwrap_or_default();
    let blockers = count(unit.open_blockers(Subject::Code).len(), "blocker");
    let mut lines = vec![match verdict(unit) {
        Some(Verdict::Pass) => format!("Signed: {id} passed its review by {by}."),
        Some(Verdict::Fail) => format!("Not signed: {id} was rejected by {by}, with {blockers}."),
        None => format!("Not signed yet: {id} has passed its checks, and waits for a review."),
    }];
    lines.extend(review.and_then(crate::review::finding::words::comment).map(str::to_owned));
    lines.push(crate::review::finding::words::list(&unit.current_findings(Subject::Code)));
    lines.extend(unit.test.iter().flat_map(|tested| crate::evidence::words::lines(tested)));
    lines.extend(crate::git::words::new_files(new_files));
    lines.extend(review.and_then(crate::review::finding::words::not_shown));
    lines.push(what_to_do(position));
    lines.retain(|line| !line.is_empty());
    lines.join("\n")
}

fn what_to_do(Position { unit, next }: &Position) -> String {
    let tests_prove_nothing = unit.red.as_ref().is_some_and(|red| red.outcome == RedOutcome::Passes);
    match next.wait {
        Wait::Nothing if tests_prove_nothing => {
            "Tell the user that the tests also pass without the change. Any further edit needs another submit.".into()
        }
        Wait::Nothing => "Committing it keeps the sign-off. Any further edit needs another submit.".into(),
        Wait::Rework(Subject::Code) if verdict(unit).is_some() => next::RESUBMIT.into(),
        _ if verdict(unit).is_none() => "Next: a session with no hand in the work uses cw_review.".into(),
        _ => next::advice(next),
    }
}
