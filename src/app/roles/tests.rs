//! The promise as a property, with real git and real test runs. The oracle reads the ledger's raw lines.

use std::cell::Cell;
use std::fs;
use std::path::Path;
use std::process::Command;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Value, json};

use super::*;
use crate::change::changes::Changes;
use crate::ids::{SessionId, UnitId};
use crate::policy::settings::EngineChoice;
use crate::waves::next::next_of;

const SLICE: &str = "slice:s";
const UNITS: [&str; 3] = [SLICE, "wave:s::a", "wave:w"];
const STEPS: [Action; 9] = {
    use Action::*;
    [Design, DesignReview, Execute, Test, ExecReview, Replan, Retrospect, Closeout, Closeout]
};

/// A random action by a random actor or, so that units get far enough to be at risk, the one that is due.
#[derive(Clone, Debug)]
struct Move {
    unit: &'static str,
    stray: Option<Action>,
    actor: usize,
    /// A passing verdict, or code that passes its test.
    good: bool,
}

fn moves() -> impl Strategy<Value = Vec<Move>> {
    let stray = prop::option::weighted(0.3, prop::sample::select(&STEPS[..]));
    let one = (prop::sample::select(&UNITS[..]), stray, 0..6usize, prop::bool::weighted(0.8));
    prop::collection::vec(one.prop_map(|(unit, stray, actor, good)| Move { unit, stray, actor, good }), 90)
}

/// s3 is a fork of s0, and s4 has used a shell. s0 to s2 are authors, and anyone may try to review.
fn actor(index: usize) -> Actor {
    Actor {
        session: SessionId::new(format!("s{index}")),
        model: None,
        turn: None,
        ancestors: Vec::from_iter((index == 3).then(|| SessionId::new("s0"))),
        shaping_call: (index == 4).then(|| "bash".into()),
    }
}

fn git(dir: &Path, args: &[&str]) -> String {
    let mut git = Command::new("git");
    git.env_clear().env("PATH", std::env::var("PATH").unwrap()).current_dir(dir);
    let output = git.args(["-c", "user.name=T", "-c", "user.email=t@example.invalid"]).args(args).output().unwrap();
    assert!(output.status.success(), "git {args:?}: {output:?}");
    String::from_utf8(output.stdout).unwrap()
}

fn arguments(dir: &Path, serial: usize, action: Action, step: &Move) -> (Role, Arguments) {
    let is_wave = step.unit != SLICE;
    let mut design = match is_wave {
        true => json!({ "summary": serial.to_string(), "acceptance": ["x"], "testCommand": "grep -q true code" }),
        false => json!({ "summary": serial.to_string(), "split": [{ "slug": "a", "objective": "x" }] }),
    };
    let (role, input) = match action {
        Action::Design => (Role::Planning, design),
        Action::Replan => {
            design["reason"] = json!("x");
            (Role::Planning, design)
        }
        Action::DesignReview | Action::ExecReview => {
            (Role::Review, json!({ "verdict": if step.good { "pass" } else { "fail" }, "comment": "x" }))
        }
        Action::Execute => (Role::executing(is_wave), json!({})),
        Action::Test => (Role::Dev, json!({})),
        Action::Retrospect => (Role::Planning, json!({ "note": "x" })),
        _ => (Role::Planning, json!({})),
    };
    let commit_hash = (action == Action::Execute && is_wave).then(|| {
        fs::write(dir.join("code"), format!("{} {serial}", step.good)).unwrap();
        git(dir, &["commit", "-am", "x"]);
        "HEAD".into()
    });
    let (action, unit_id, input) = (action.to_string(), Some(step.unit.into()), Some(input.to_string()));
    (role, Arguments { action, unit_id, input, commit_hash, input_file: None })
}

fn play(dir: &Path, moves: &[Move]) -> Vec<Value> {
    fs::write(dir.join("code"), "").unwrap();
    for args in [&["init"][..], &["add", "code"], &["commit", "-m", "x"]] {
        git(dir, args);
    }
    let settings = Settings { engine: EngineChoice::Builtin, max_review_rounds: 100, ..Settings::default() };
    let (workflow, context) = (Workflow::<State>::new(settings), Context::for_test(dir));
    for (layer, slug) in [("slice", "s"), ("wave", "w")] {
        let input = Some(json!({ "layer": layer, "slug": slug, "objective": "x" }).to_string());
        run(
            &workflow,
            &context,
            &actor(0),
            Role::Lead,
            &Arguments { action: "create".into(), input, ..Default::default() },
        )
        .unwrap();
    }
    let ledger = workflow.open(&context).unwrap().ledger;
    for (serial, step) in moves.iter().enumerate() {
        let due = ledger.read(&context.cancel, |state| {
            let item = state.item(&UnitId::new(step.unit)).ok()?;
            next_of(state, item, &state.facts(item.change(), &workflow.settings)).1
        });
        let Some(action) = step.stray.or(due.unwrap()) else { continue };
        let (role, arguments) = arguments(dir, serial, action, step);
        let index = if role == Role::Review { step.actor } else { step.actor % 3 };
        if role == Role::Review {
            let status = Arguments { action: "status".into(), input: None, ..arguments.clone() };
            // The unit may not exist yet.
            let _ = run(&workflow, &context, &actor(index), role, &status);
        }
        let result = run(&workflow, &context, &actor(index), role, &arguments);
        // Another wave's commit has moved HEAD, so this one needs a new commit.
        if action == Action::Test && result.is_err() {
            let _ = run(
                &workflow,
                &context,
                &actor(0),
                Role::Dev,
                &self::arguments(dir, serial + 1000, Action::Execute, step).1,
            );
        }
    }
    fs::read_to_string(ledger.path()).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Checks the unit that the last of `events` closes.
fn assert_countersigned(dir: &Path, events: &[Value]) {
    let unit = &events.last().unwrap()["unit"];
    let last = |actions: &[&str]| {
        let is_wanted =
            |event: &Value| event["unit"] == *unit && actions.iter().any(|action| event["action"] == *action);
        events.iter().rposition(is_wanted).unwrap_or_else(|| panic!("{unit} closed with no {actions:?}"))
    };
    let assert_signed = |review: usize, content: usize| {
        let signature = &events[review];
        let hash = if events[content]["work"].is_null() {
            &events[content]["hash"]
        } else {
            &events[content]["work"]["commit"]
        };
        assert!(review > content && signature["verdict"] == "pass" && signature["hash"] == *hash);
        let in_lineage = |event: &&Value| event["unit"] == *unit || *unit == UNITS[1] && event["unit"] == SLICE;
        let mut authorship = events[..review].iter().filter(in_lineage).filter(|event| event["verdict"].is_null());
        let session = &signature["session"];
        assert!(*session != "s4", "a session that had used a shell signed {unit}");
        assert!(!authorship.any(|event| event["session"] == *session || *session == "s3" && event["session"] == "s0"));
    };
    let design = last(&["design", "replan"]);
    assert_signed(last(&["design-review"]), design);
    if *unit == SLICE {
        assert!(events.iter().any(|event| event["unit"] == UNITS[1] && event["action"] == "closeout"));
        return;
    }
    let (execute, test) = (last(&["execute"]), last(&["test"]));
    assert_signed(last(&["exec-review"]), execute);
    let commit = events[execute]["work"]["commit"].as_str().unwrap();
    assert!(design < execute && execute < test && events[test]["hash"] == commit && events[test]["passed"] == true);
    assert!(git(dir, &["show", &format!("{commit}:code")]).starts_with("true"));
}

#[test]
fn no_unit_closes_without_clean_reviews_of_its_last_content_and_a_passing_run() {
    let config = Config {
        cases: 16,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 64,
        ..Config::default()
    };
    let closed = Cell::new(0);
    let result = TestRunner::new(config).run(&moves(), |moves| {
        let dir = tempfile::tempdir().unwrap();
        let events = play(dir.path(), &moves);
        for end in (0..events.len()).filter(|&index| events[index]["action"] == "closeout") {
            assert_countersigned(dir.path(), &events[..=end]);
            closed.set(closed.get() + 1);
        }
        Ok(())
    });
    result.unwrap();
    assert!(closed.get() >= 8, "only {} units closed, which proves too little", closed.get());
}
