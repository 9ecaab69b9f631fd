//! The answer of a role's tool as callers get it: JSON or text, with the words around it.

use serde_json::{Value, json};

use super::reply::{Brief, Outcome, Worded};
use crate::change::next::{Position, Wait};
use crate::evidence::data::{checks_json, red_json};
use crate::evidence::words as evidence_words;
use crate::failure::Audience;
use crate::review::finding::words as finding_words;
use crate::review::verdict::SignedReview;
use crate::store::event::Step;
use crate::text::{excerpt, list_by};
use crate::waves::answer::{Answer, Body, Printed, Supplement};
use crate::waves::unit::Design;
use crate::waves::views::{Briefing, Summary};
use crate::waves::words::briefing;

impl Worded for Answer {
    fn outcome(self, audience: Audience) -> Outcome {
        let position = self.position.as_deref();
        let mut outcome = Outcome::new(position, &self.warnings, audience);
        let supplement = self.supplement.as_ref().zip(position).and_then(|(supplement, position)| match supplement {
            Supplement::OpenFindings => briefing::open_findings(position),
            Supplement::Record(record) => Some(briefing::record(record)),
        });
        outcome.next = outcome.next.map(|next| list_by(supplement.into_iter().chain([next]), "\n\n"));
        // Only our own answers are shortened. An engine's stay as it gave them.
        outcome.brief = match &self.body {
            Body::Status(_) if self.dossier.is_some() => Brief::Instead(String::new()),
            Body::Recorded(step) => match &**step {
                Step::Checks(tested) => Brief::Instead(
                    evidence_words::lines(&tested.runs, position.and_then(|it| it.change.red.as_deref())).join("\n"),
                ),
                _ => Brief::None,
            },
            _ => Brief::None,
        };
        outcome.unit_id = self.unit_id;
        outcome.dossier = self.dossier.map(|page| page.text);
        outcome.about = self.about.map(|content| content.as_str().to_owned());
        match self.body {
            Body::Silent => outcome,
            Body::Printed(Printed { stdout, data, .. }) => Outcome { stdout, data, ..outcome },
            Body::Recorded(step) => outcome.with_data(recorded(position, &step)),
            Body::Status(briefing) => outcome.with_data(unit_status(&briefing)),
            Body::Handoff(handoff) => Outcome { stdout: briefing::handoff(&handoff), ..outcome },
            Body::Tree(units) => Outcome { stdout: tree(&units), ..outcome },
            Body::List(units) => outcome.with_data(json!({ "units": units.iter().map(summary).collect::<Vec<_>>() })),
        }
    }
}

fn recorded(position: Option<&Position>, step: &Step) -> Value {
    let Some(Position { change, status, .. }) = position else { return Value::Null };
    let mut data = json!({ "ok": true, "unitId": change.id, "status": status });
    match step {
        Step::Checks(tested) => {
            data["checks"] = checks_json(&tested.runs);
            data["red"] = red_json(change.red.as_deref().filter(|_| tested.passed()));
        }
        Step::Review(review) => data["verdict"] = json!(review.verdict),
        Step::Work(execution) if !execution.children.is_empty() => data["children"] = json!(execution.children),
        Step::Work(_) => {
            data["commit"] = json!(change.commit);
            data["base"] = json!(change.delta().map(|delta| &delta.base));
        }
        Step::Design(plan) if !plan.dropped.is_empty() => data["aborted"] = json!(plan.dropped),
        _ => {}
    }
    data
}

fn summary(unit: &Summary) -> Value {
    let is_open = unit.next.wait != Wait::Nothing;
    json!({
        "unitId": unit.id,
        "layer": unit.layer.map_or("change".into(), |layer| layer.to_string()),
        "status": unit.status,
        "objective": unit.objective,
        "parent": unit.parent,
        "dependsOn": unit.depends_on,
        "nextAction": unit.action,
        "blocked": is_open && unit.action.is_none(),
        "waitsFor": is_open.then_some(&unit.next.waits_for),
    })
}

fn review(SignedReview { review, signature, findings, .. }: &SignedReview) -> Value {
    let mut data = json!(signature);
    data["subject"] = json!(review.about.subject());
    data["verdict"] = json!(review.verdict);
    data["comment"] = json!(review.comment);
    data["hash"] = json!(review.about);
    data["seen"] = json!(review.is_seen);
    data["findings"] = finding_words::as_json(findings);
    data
}

fn unit_status(briefing: &Briefing) -> Value {
    let Briefing { change, design, .. } = briefing;
    let mut data = summary(&briefing.summary);
    data["children"] =
        briefing.children.iter().map(|child| json!({ "unitId": child.id, "status": child.status })).collect();
    data["design"] = design.as_ref().map(Design::value).unwrap_or_default();
    data["designHash"] = json!(change.design);
    data["commit"] = json!(change.commit);
    data["checks"] = checks_json(change.current_runs());
    data["red"] = red_json(change.red.as_deref());
    data["about"] = json!(change.content().as_str());
    data["base"] = json!(change.delta().map(|delta| &delta.base));
    data["tree"] = json!(change.delta().map(|delta| &delta.tree));
    data["reviews"] = change.history.reviews.iter().map(review).collect();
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
