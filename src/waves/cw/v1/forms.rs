//! The forms that cw 1.x wants filled in.

use serde_json::{Value, json};

use crate::input::Object;
use crate::review::judgment::Judgment;
use crate::review::verdict::Subject;
use crate::store::event::Layer;

const NOT_ASSESSED: &str = "Not assessed separately: see the verdict in the countersign ledger.";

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
    let blank = NOT_ASSESSED;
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

/// What cw is sent with a test run that has no input of its own. It must name the design review's trade-offs and risks.
pub fn test(design_review: &Value) -> Object {
    let ids = |list: &str, default: &str| -> Vec<Value> {
        let entries = design_review[list].as_array();
        entries
            .map_or_else(|| vec![json!(default)], |entries| entries.iter().map(|entry| entry["id"].clone()).collect())
    };
    let tradeoff = |id| json!({ "tradeoffRef": id, "costRealized": false, "note": NOT_ASSESSED });
    let risk = |id| json!({ "riskRef": id, "outcome": "not-materialized", "note": NOT_ASSESSED });
    let form = json!({
        "necessityMet": NOT_ASSESSED,
        "sufficiencyMet": { "gapsConfirmed": [], "gapsNewlyFound": [], "overlapsConfirmed": [] },
        "alternativesReconsidered": NOT_ASSESSED,
        "tradeoffCostRealized": ids("tradeoffs", "T1").into_iter().map(tradeoff).collect::<Value>(),
        "riskOutcome": ids("risks", "R1").into_iter().map(risk).collect::<Value>(),
    });
    Object::from_iter([("testJudgment".into(), form)])
}
