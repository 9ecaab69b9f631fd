//! An action's input or a settings file: it is refused in a few words, or read in a way that can be read again.
#![no_main]

mod support;

use std::collections::HashSet;
use std::sync::LazyLock;

use libfuzzer_sys::arbitrary::{Result, Unstructured};
use pi_countersign::failure::{Code, Failure};
use pi_countersign::input::Object;
use pi_countersign::policy::settings::Settings;
use pi_countersign::review::judgment::Judgment;
use pi_countersign::review::page_request::PageRequest;
use pi_countersign::review::verdict::Verdict;
use pi_countersign::store::event::Plan;
use pi_countersign::waves::admit::admit;
use pi_countersign::waves::call::{Arguments, Call};
use pi_countersign::waves::design;
use pi_countersign::waves::inputs::{NewUnit, abort_reason};
use pi_countersign::waves::roles::Role;
use pi_countersign::waves::unit::Unit;
use serde_json::{Value, json};
use support::{SCENE, vary, word};

const WORDS: &[&str] =
    &["a", "b", "c", " ", "wave", "Slice", "epic", "pass", "FAIL", "NaN", "1e-320", "reason", "SLUG", "../a", "minor"];

static SAMPLES: LazyLock<[Value; 8]> = LazyLock::new(|| {
    let entry = |slug, after: &[&str]| json!({ "slug": slug, "objective": "x", "dependsOn": after, "layer": "wave" });
    [
        json!({ "layer": "wave", "slug": "a", "objective": "x", "parent": "b" }),
        json!({ "verdict": "fail", "comment": "x", "designReviewJudgment": {} }),
        json!({
            "verdict": "fail", "resolved": ["F1"], "about": "x",
            "findings": [{ "severity": "blocker", "file": "a/b", "line": 1, "text": "x" }],
        }),
        json!({ "page": 2, "whole": true }),
        json!({ "reason": "x" }),
        json!({ "summary": "x", "acceptance": ["x"], "testCommand": "x", "testCwd": "a" }),
        json!({ "summary": "x", "split": [entry("a", &[]), entry("b", &["a"]), entry("c", &["a", "b"])] }),
        json!(Settings::default()),
    ]
});

/// The value, or nothing if it was refused as it should be.
fn accepted<T>(result: Result<T, Failure>) -> Option<T> {
    let check = |failure: Failure| {
        let (code, message) = (failure.code(), failure.to_string());
        assert!(matches!(code, Code::BadInput | Code::NotAllowed), "{code:?}: {message}");
        assert!(message.len() < 20_000 && !message.contains(|c: char| c.is_control() && c != '\n'), "{message:?}");
    };
    result.map_err(check).ok()
}

fn settings(layer: &Object) {
    let (mut settings, mut again) = (Settings::default(), Settings::default());
    settings.apply(layer);
    assert!(settings.timeout().as_secs() <= 86_400 && settings.max_review_rounds > 0);
    assert_eq!(again.apply(json!(settings).as_object().unwrap()), [""; 0]);
    assert_eq!(json!(again), json!(settings));
}

fn design(call: &Call, unit: &Unit) {
    let parse = |call| accepted(design::parse(&SCENE.state, unit, call));
    let Some(Plan { design, reason, .. }) = parse(call) else { return };
    let mut input = design.as_object().unwrap().clone();
    input.extend(reason.map(|reason| ("reason".into(), reason.into())));
    assert_eq!(parse(&Call { input, ..call.clone() }).unwrap().design, design);

    let (split, mut closed) = (design["split"].as_array().map_or(&[][..], Vec::as_slice), HashSet::new());
    for _ in split {
        let is_ready = |entry: &&Value| {
            !closed.contains(&entry["slug"])
                && entry["dependsOn"].as_array().unwrap().iter().all(|s| closed.contains(s))
        };
        closed.insert(&split.iter().find(is_ready).expect("every child can start in its turn")["slug"]);
    }
}

fn check(data: &mut Unstructured) -> Result<()> {
    let sample = data.choose(&*SAMPLES)?;
    let arguments = Arguments {
        action: word(data, &["design", "replan"])?,
        unit_id: Some(word(data, &["wave:a"])?),
        commit_hash: Some(word(data, &[""])?),
        input: Some(if data.ratio(7, 8)? { vary(data, sample, WORDS)?.to_string() } else { data.arbitrary()? }),
        input_file: None,
    };
    let Some(call) = accepted(admit(Role::Planning, &arguments, &SCENE.context.cwd)) else { return Ok(()) };

    if let Some(new) = accepted(NewUnit::parse(&call.input)) {
        assert!(!new.slug.is_empty() && !new.slug.contains([':', '/', '.', ' ']) && !new.objective.is_empty());
    }
    for extra_key in [None, Some("designReviewJudgment")] {
        if let Some(judgment) = accepted(Judgment::parse(&call.input, extra_key)) {
            if accepted(judgment.require_consistent(&[])).is_some() {
                assert!(judgment.verdict == Verdict::Pass || !judgment.all_text().is_empty(), "a fail says why");
            }
            let mut files = judgment.remarks.iter().filter_map(|remark| remark.file.as_ref());
            assert!(files.all(|file| file.split('/').all(|part| !part.is_empty() && part != "..")));
            let says_fail = call.input.get("verdict").is_some_and(|verdict| verdict == "fail");
            assert!(!says_fail || judgment.verdict == Verdict::Fail);
        }
    }
    assert_ne!(accepted(abort_reason(&call.input)).as_deref(), Some(""));
    assert!(accepted(PageRequest::parse(&call.input, true)).is_none_or(|request| request.page > 0));
    SCENE.state.items().filter_map(|item| item.unit()).for_each(|unit| design(&call, unit));
    settings(&call.input);
    Ok(())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| check(&mut Unstructured::new(bytes)).unwrap_or_default());
