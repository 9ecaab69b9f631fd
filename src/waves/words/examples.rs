//! A right input for each action, on each engine.

use serde_json::{Value, json};

use crate::review::judgment::EXAMPLE;
use crate::store::event::{EngineKind, Layer};
use crate::waves::roles::Action;

/// Nothing, if the action takes no input.
pub fn input(engine: EngineKind, action: Action, layer: Layer) -> Option<String> {
    let own = match engine {
        EngineKind::Builtin => builtin(action, layer),
        EngineKind::Cw1 => cw1(action, layer),
        EngineKind::Cw2 => cw2(action, layer),
    };
    own.or_else(|| on_every_engine(action).map(str::to_owned))
}

fn on_every_engine(action: Action) -> Option<&'static str> {
    Some(match action {
        Action::Create => r#"{"layer":"wave","slug":"add","objective":"Add two numbers"}"#,
        Action::DesignReview | Action::ExecReview => EXAMPLE,
        Action::Retrospect => r#"{"note":"What to do differently next time"}"#,
        Action::Abort => r#"{"reason":"No longer needed"}"#,
        _ => return None,
    })
}

fn builtin(action: Action, layer: Layer) -> Option<String> {
    let reason = match action {
        Action::Design => "",
        Action::Replan => r#""reason":"Why the design changes","#,
        _ => return None,
    };
    let body = match layer {
        Layer::Wave => r#""acceptance":["add(2, 3) gives 5"],"testCommand":"npm test""#,
        _ => r#""split":[{"slug":"a","objective":"…","dependsOn":[]},{"slug":"b","objective":"…","dependsOn":["a"]}]"#,
    };
    Some(format!(r#"{{{reason}"summary":"What changes, and how",{body}}}"#))
}

fn cw2(action: Action, layer: Layer) -> Option<String> {
    if !matches!(action, Action::Design | Action::Replan) {
        return None;
    }
    let item = r#"{"id":"A1","core":false,"title":"…","type":"unit","runner":"e2e-sh","command":"sh check.sh"}"#;
    let split = if layer == Layer::Wave { "" } else { r#"{"unitId":"a","objective":"…","dependsOn":[]}"# };
    Some(format!(
        "{{\"acceptance\":[{item}],\"contracts\":[],\"split\":[{split}]}}\nEach command runs in a fresh clone, and must \
         pass on the commit and fail on its parent. The runner e2e-sh wants a line \"A1 PASS\" or \"A1 FAIL\"; \
         vitest, pytest and playwright want the id in a test's name."
    ))
}

/// Its own guidance gives these in Chinese, and it reports one error at a time.
fn cw1(action: Action, layer: Layer) -> Option<String> {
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
        (Action::Retrospect, _) => cw1_retrospect(layer),
        _ => return None,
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

fn cw1_retrospect(layer: Layer) -> Value {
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
