//! Any answer to `status`, read as cw 1.x's and as cw 2.x's, and the steps that take their facts from it.
#![no_main]

mod support;

use std::sync::LazyLock;

use libfuzzer_sys::arbitrary::{Result, Unstructured};
use pi_countersign::call::{Call, Outcome};
use pi_countersign::engine::{Judgment, Step, cw::Cw};
use pi_countersign::failure::Code;
use pi_countersign::ledger::{EngineKind, Subject, Verdict};
use pi_countersign::roles::{Action, Role};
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

fn check(data: &mut Unstructured) -> Result<()> {
    let (sample, unit) = (data.choose(&*SAMPLES)?, data.choose(&SCENE.units)?);
    let record = vary(data, sample, WORDS)?;
    for (kind, reviews) in [(EngineKind::Cw1, "statusHistory"), (EngineKind::Cw2, "verdicts")] {
        let cw = Cw { path: SCENE.repo.root.join("cw"), version: String::new(), kind };
        let engine = cw.engine(&SCENE.context, &SCENE.repo);
        let Some(observed) = engine.interpret(&Outcome::json(record.clone())) else { continue };
        assert_eq!(record["status"], observed.status);
        assert!(observed.reviews.iter().sum::<usize>() <= record[reviews].as_array().map_or(0, Vec::len));

        let call = Call::bare(Role::executing(unit.is_wave()), Action::Execute, &unit.id);
        let step = Step { call: &call, unit, observed: Some(&observed) };
        let mut steps = vec![engine.execute(&step).map(drop), engine.closeout(&step).map(drop)];
        steps.push(engine.abort(&step, &observed.objective).map(drop));
        for (subject, verdict) in Subject::BOTH.into_iter().flat_map(|s| [(s, Verdict::Pass), (s, Verdict::Fail)]) {
            let judgment = Judgment { verdict, comment: observed.objective.clone(), extra: Default::default() };
            steps.push(engine.review(&step, subject, &judgment).map(drop));
        }
        for failure in steps.into_iter().filter_map(Result::err) {
            assert!(matches!(failure.code, Code::Aborted | Code::OutOfOrder), "{failure:?}");
        }
    }
    Ok(())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| check(&mut Unstructured::new(bytes)).unwrap_or_default());
