//! The shapes of cw 1.x's inputs. Its own guidance gives them in Chinese, and it reports one error at a time.

use serde_json::{Value, json};

use crate::engine::{Judgment, inputs};
use crate::input::Object;
use crate::ledger::{Layer, Subject};
use crate::roles::Action;

pub const TEST_GATE: &str = "cw 1.x ran the command and does not show its output. Its gate needs exit code 0, and a last \
                             \"N passed\" in the output that covers the design's test cases, within 120 s. \
                             If the tests are green but slower, or report in another form, replan with another command.";

pub fn judgment_key(subject: Subject) -> &'static str {
    match subject {
        Subject::Design => "designReviewJudgment",
        Subject::Code => "execReviewJudgment",
    }
}

fn layer_notes(layer: Layer) -> &'static [&'static str] {
    match layer {
        Layer::Wave => &["testCaseCoverageNote", "boundaryConditionNote", "mockStrategyNote", "tddRedReadinessNote"],
        Layer::Slice => &[
            "techChoiceRationale",
            "interfaceContractNote",
            "dataModelSoundness",
            "errorCoverage",
            "testabilityNote",
            "crossWaveContractNote",
        ],
        Layer::Feature => &[
            "specMeceNote",
            "sliceSplitRationale",
            "acVerifiabilityNote",
            "consistencyNote",
            "frAcCoverageNote",
            "sliceSpecCoverageNote",
        ],
        Layer::Epic => {
            &["strategicAlignment", "featureSplitRationale", "scopeBoundary", "priorityRationale", "resourceEstimate"]
        }
    }
}

/// What cw is sent for a pass. A plain verdict fills the form with entries that say they were not assessed.
pub fn review(subject: Subject, layer: Layer, judgment: &Judgment) -> Object {
    if !judgment.extra.is_empty() {
        return judgment.extra.clone();
    }
    let blank = "Not assessed separately: see the verdict in the countersign ledger.";
    let form = match subject {
        Subject::Design => json!({
            "necessity": blank,
            "sufficiency": { "gaps": [], "overlaps": [], "meceNote": blank },
            "alternatives": blank,
            "tradeoffs": [{ "id": "T1", "decision": blank, "reason": blank, "cost": blank }],
            "risks": [{ "id": "R1", "item": blank, "severity": "low", "mitigation": blank }],
            "layerSpecific": layer_notes(layer).iter().map(|key| (*key, blank)).collect::<Value>(),
        }),
        Subject::Code => {
            let middle = json!({ "score": 3, "issues": [blank] });
            json!({ "readability": middle, "architecture": middle, "overallVerdict": "pass" })
        }
    };
    Object::from_iter([(judgment_key(subject).into(), form)])
}

pub fn example(action: Action, layer: Layer) -> Option<String> {
    let split = json!([{ "slug": "a", "description": "…", "dependsOn": [] }]);
    let example = match (action, layer) {
        (Action::Design, Layer::Wave) => json!({
            "testCases": [{
                "id": "TC1", "status": "active", "name": "…", "scenario": "…", "input": "…", "expected": "…", "type": "unit",
            }],
            "tasks": [], "files": [], "contracts": [], "testCommand": "npm test",
        }),
        (Action::Design, Layer::Slice) => json!({
            "techChoices": [
                { "id": "C1", "status": "active", "area": "…", "choice": "…", "alternatives": [], "rationale": "…" },
            ],
            "interfaces": [], "dataModels": [], "errorSpecs": [], "split": split,
        }),
        (Action::Design, Layer::Feature) => json!({
            "split": split,
            "spec": {
                "functionalRequirements": [{ "id": "FR1", "status": "active", "title": "…", "detail": "…", "ac": ["AC1"] }],
                "acceptanceCriteria": [{ "id": "AC1", "status": "active", "condition": "…" }],
                "businessCases": [], "decisions": [], "outOfScope": [],
            },
        }),
        (Action::Design, Layer::Epic) => json!({ "split": split }),
        (Action::Replan, Layer::Wave) => json!({ "abandonedIds": [], "note": "…", "testCommand": "npm test" }),
        (Action::Replan, _) => json!({ "abandonedIds": [], "note": "…" }),
        (Action::Test, _) => json!({ "testJudgment": {
            "necessityMet": "…",
            "sufficiencyMet": { "gapsConfirmed": [], "gapsNewlyFound": [], "overlapsConfirmed": [] },
            "alternativesReconsidered": "…",
            "tradeoffCostRealized": [{ "tradeoffRef": "T1", "costRealized": false }],
            "riskOutcome": [{ "riskRef": "R1", "outcome": "not-materialized" }],
        }}),
        (Action::Retrospect, _) => retrospect(layer),
        _ => return inputs::example(action),
    };
    // The example has the ids of a plain verdict's form.
    let ids = match action {
        Action::Test | Action::Retrospect => {
            "\nPut in the ids that status shows: of trade-offs, risks and any children."
        }
        _ => "",
    };
    Some(format!("{example}{ids}"))
}

fn retrospect(layer: Layer) -> Value {
    let mut ids = vec!["necessity", "sufficiency", "alternatives", "T1", "R1"];
    let mut data = json!({ "lessonsLearned": "…" });
    if layer == Layer::Wave {
        ids.extend(["necessityMet", "sufficiencyMet", "alternativesReconsidered", "readability", "architecture"]);
    } else {
        data["deliveryVerdict"] = json!("delivered");
        data["childUnitIdsEvidence"] = json!([{ "childId": "…", "status": "closed" }]);
        data["splitFulfillment"] = json!([{ "splitSlug": "a", "verdict": "delivered" }]);
    }
    data["reviewedItems"] = ids.iter().map(|id| json!({ "itemId": id, "outcome": "fulfilled" })).collect();
    json!({ "retrospectData": data })
}
