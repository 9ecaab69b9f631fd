//! An answer as callers get it: JSON or text, with the words around it.

use serde_json::{Value, json};

use crate::actor::who;
use crate::change::content::Content;
use crate::change::words::submit;
use crate::evidence::data::{checks_json, red_json};
use crate::failure::Audience;
use crate::ids::UnitId;
use crate::review::verdict::SignedReview;
use crate::store::event::Step;
use crate::text::{excerpt, list_by};
use crate::waves::answer::{Answer, Body, Supplement};
use crate::waves::next::Wait;
use crate::waves::unit::Status;
use crate::waves::views::{Briefing, Position, Summary};
use crate::waves::words::{briefing, next};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outcome {
    pub unit_id: Option<UnitId>,
    pub stdout: String,
    /// `stdout`, if that is JSON.
    pub data: Option<Value>,
    pub brief: Brief,
    pub warnings: Vec<String>,
    pub status: Option<Status>,
    /// What comes next, and who does it.
    pub next: Option<String>,
    /// For a reviewer: all that there is to judge.
    pub dossier: Option<String>,
    pub about: Option<String>,
}

/// What a model reads where `stdout` would say too much, or say it twice.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Brief {
    #[default]
    None,
    /// In place of `stdout`.
    Instead(String),
    /// In place of `stdout` and of `next`.
    Alone(String),
}

pub fn outcome(answer: Answer, audience: Audience) -> Outcome {
    let position = answer.position.as_deref();
    let status = position.map(|position| position.unit.status());
    let next = guidance(&answer);
    let mut brief = brief(&answer);
    let as_json = |data: Value| (data.to_string(), Some(data));
    let (stdout, data) = match answer.body {
        Body::Silent => (String::new(), None),
        Body::Printed(printed) => (printed.stdout, printed.data),
        Body::Recorded(step) => as_json(recorded(position, &step)),
        Body::Status(briefing) => as_json(unit_status(&briefing)),
        Body::Handoff(handoff) => (briefing::handoff(&handoff), None),
        Body::Tree(units) => (tree(&units), None),
        Body::List(units) => as_json(json!({ "units": units.iter().map(summary).collect::<Vec<_>>() })),
        Body::Reviewed(signed, usage) => as_json(reviewed(answer.unit_id.as_ref(), &signed, &usage)),
        Body::Submitted(submitted) => {
            let (text, data) = submit::reply(&submitted, position, &answer.new_files, &answer.left_out);
            brief = Brief::Alone(text);
            as_json(data)
        }
    };
    Outcome {
        unit_id: answer.unit_id,
        stdout,
        data,
        brief,
        warnings: answer.warnings.iter().map(|warning| warning.words(audience)).collect(),
        status,
        next,
        dossier: answer.dossier.map(|page| page.text),
        about: answer.about.map(|content| content.as_str().to_owned()),
    }
}

/// Only our own answers are shortened. An engine's stay as it gave them.
fn brief(answer: &Answer) -> Brief {
    match (&answer.body, answer.position.as_deref()) {
        (Body::Status(_), _) if answer.dossier.is_some() => Brief::Instead(String::new()),
        (Body::Recorded(step), _) => match &**step {
            Step::Checks(tested) => Brief::Instead(crate::evidence::words::lines(tested).join("\n")),
            _ => Brief::None,
        },
        (Body::Reviewed(signed, _), Some(position)) => {
            let subject = signed.review.about.subject();
            let by = who(&signed.signature);
            let lines = [
                Some(format!("The {subject} review of {}, by {by}: {}.", position.unit.id, signed.review.verdict)),
                crate::review::finding::words::comment(signed).map(str::to_owned),
                Some(crate::review::finding::words::list(&position.unit.current_findings(subject)))
                    .filter(|list| !list.is_empty()),
            ];
            Brief::Instead(list_by(lines.into_iter().flatten(), "\n"))
        }
        _ => Brief::None,
    }
}

fn guidance(answer: &Answer) -> Option<String> {
    let position = answer.position.as_ref()?;
    let supplement = answer.supplement.as_ref().and_then(|supplement| match supplement {
        Supplement::OpenFindings => briefing::open_findings(&position.unit),
        Supplement::Record(record) => Some(briefing::record(record)),
    });
    Some(list_by(supplement.into_iter().chain([next::guidance(position, answer.dossier.is_none())]), "\n\n"))
}

fn recorded(position: Option<&Position>, step: &Step) -> Value {
    let Some(Position { unit, .. }) = position else { return Value::Null };
    let mut data = json!({ "ok": true, "unitId": unit.id, "status": unit.status() });
    match step {
        Step::Checks(tested) => {
            data["checks"] = checks_json(&tested.runs);
            data["red"] = red_json(tested.red.as_deref());
        }
        Step::Review(review) => data["verdict"] = json!(review.verdict),
        Step::Work(execution) if !execution.children.is_empty() => data["children"] = json!(execution.children),
        Step::Work(_) => {
            data["commit"] = json!(unit.commit);
            data["base"] = json!(unit.delta().map(|delta| &delta.base));
        }
        Step::Design(plan) if !plan.dropped.is_empty() => data["aborted"] = json!(plan.dropped),
        _ => {}
    }
    data
}

fn reviewed(id: Option<&UnitId>, signed: &SignedReview, usage: &Value) -> Value {
    let SignedReview { review, signature, .. } = signed;
    json!({
        "unitId": id,
        "review": review.about.subject().action(),
        "verdict": review.verdict,
        "findings": crate::review::finding::words::as_json(&signed.findings),
        "model": signature.model,

        "usage": usage,
    })
}

fn summary(unit: &Summary) -> Value {
    let is_open = unit.next.wait != Wait::Nothing;
    json!({
        "unitId": unit.id,
        "layer": unit.layer,
        "status": unit.status,
        "objective": unit.objective,
        "parent": unit.parent,
        "dependsOn": unit.depends_on,
        "nextAction": unit.next.action,
        "blocked": is_open && unit.next.action.is_none(),
        "waitsFor": is_open.then(|| next::waits_for(&unit.next)),
    })
}

fn review(SignedReview { review, signature, findings, .. }: &SignedReview) -> Value {
    let mut data = json!(signature);
    data["subject"] = json!(review.about.subject());
    data["verdict"] = json!(review.verdict);
    data["comment"] = json!(review.comment);
    data["hash"] = json!(review.about);
    data["seen"] = json!(review.is_seen);
    data["findings"] = crate::review::finding::words::as_json(findings);
    data
}

fn unit_status(briefing: &Briefing) -> Value {
    let unit = &briefing.unit;
    let mut data = summary(&briefing.summary);
    data["children"] =
        briefing.children.iter().map(|child| json!({ "unitId": child.id, "status": child.status })).collect();
    data["design"] = unit.design_value();
    data["designHash"] = json!(unit.design.as_ref().map(|design| &design.hash));
    data["commit"] = json!(unit.commit);
    data["checks"] = checks_json(unit.test.as_ref().map_or(&[], |tested| &tested.runs));
    data["red"] = red_json(unit.red.as_deref());
    data["about"] = json!(Content::of(unit).as_str());
    data["base"] = json!(unit.delta().map(|delta| &delta.base));
    data["tree"] = json!(unit.delta().map(|delta| &delta.tree));
    data["reviews"] = unit.reviews.iter().map(review).collect();
    data
}

fn tree(units: &[(usize, Summary)]) -> String {
    if units.is_empty() {
        return "There are no units.".into();
    }
    let line = |(depth, unit): &(usize, Summary)| {
        format!("{}{} [{}] {}", "  ".repeat(*depth), unit.id, unit.status, excerpt(&unit.objective))
    };
    list_by(units.iter().map(line), "\n")
}
