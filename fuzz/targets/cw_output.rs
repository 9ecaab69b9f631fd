//! Any answer to `status`, read as cw 1.x's and as cw 2.x's, and the facts that are taken from it.
#![no_main]

mod support;

use std::sync::LazyLock;

use libfuzzer_sys::arbitrary::{Result, Unstructured};
use pi_countersign::change::state::Status;
use pi_countersign::ids::UnitId;
use pi_countersign::store::event::Layer;
use pi_countersign::waves::cw::{v1, v2};
use serde_json::{Value, json};
use support::{SCENE, vary};

const WORDS: &[&str] =
    &["wave", "epic", "designing", "tested", "retrospected", "closed", "exec-review", "spec-review", "12e4", "-x"];

static SAMPLES: LazyLock<[Value; 2]> = LazyLock::new(|| {
    [
        json!({
            "scope": "slice", "slug": "a", "status": "executing", "objective": "x", "parentUnitId": "epic:b",
            "statusHistory": [{ "action": "design", "from": "created" }, { "action": "design-review", "from": "designing" }],
            "plan": { "split": [{ "slug": "c", "description": "x", "dependsOn": ["d"] }] },
            "clarifications": [],
        }),
        json!({
            "unitId": "a", "parentId": "b", "status": "verified", "briefRef": "a.md",
            "specs": [{ "acceptance": [{ "id": "A1" }], "contracts": [], "split": [{ "unitId": "c" }] }],
            "verdicts": [{ "verdictKind": "spec-review" }, { "verdictKind": "exec-review" }],
            "evidences": [{ "runId": "build" }], "verifyRuns": [{ "runId": "verify" }],
        }),
    ]
});

fn length(list: &Value) -> usize {
    list.as_array().map_or(0, Vec::len)
}

fn read_as_cw1(answer: &Value, id: &UnitId) {
    let Ok(record) = serde_json::from_value::<v1::CwRecord>(answer.clone()) else { return };
    let observed = record.observed(id);
    assert!(observed.end != Some(Status::Closed) || answer["status"].to_string().contains("closed"));
    assert!(observed.reviews.iter().sum::<usize>() <= length(&answer["statusHistory"]));
    assert!(observed.design.is_none_or(|design| design["plan"] == answer["plan"]), "the whole plan is the design");
    if let Some(plan) = record.plan().filter(|_| answer["plan"].is_object()) {
        assert_eq!(record.children(plan).len(), length(&answer["plan"]["split"]), "no child is dropped");
    }
}

fn read_as_cw2(answer: &Value, id: &UnitId) {
    let Ok(record) = serde_json::from_value::<v2::CwRecord>(answer.clone()) else { return };
    let observed = record.observed(id, &SCENE.repo.main);
    assert_eq!(observed.end.is_some(), answer["status"] == "closed");
    assert!(observed.reviews.iter().sum::<usize>() <= length(&answer["verdicts"]));
    assert!(record.newest_run_id().is_none() || length(&answer["verifyRuns"]) + length(&answer["evidences"]) > 0);
    let has_children = observed.design.is_some_and(|design| v2::Spec::of(&design).children().next().is_some());
    assert!(!has_children || observed.layer != Layer::Wave, "a wave has no children");
}

fn check(data: &mut Unstructured) -> Result<()> {
    let sample = data.choose(&*SAMPLES)?;
    let (answer, id) = (vary(data, sample, WORDS)?, UnitId::new("a"));
    read_as_cw1(&answer, &id);
    read_as_cw2(&answer, &id);
    Ok(())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| check(&mut Unstructured::new(bytes)).unwrap_or_default());
