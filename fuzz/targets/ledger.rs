//! Events in any order, chained by the ledger itself, among stray bytes and cuts. Then every report on the result.
#![no_main]

mod support;

use std::fs::{self, File};
use std::io::Write;
use std::sync::LazyLock;

use libfuzzer_sys::arbitrary::{Result, Unstructured};
use pi_countersign::call::Call;
use pi_countersign::engine::{Builtin, Engine};
use pi_countersign::failure::Code;
use pi_countersign::ledger::{Event, Flaw, Health, Ledger, State, Unit, Verdict};
use pi_countersign::report::{board, briefing};
use pi_countersign::roles::{Action, Role};
use serde_json::{Value, json};
use support::{SCENE, vary, word};

const IDS: &[&str] = &["a", "b", "c"];
const WORDS: &[&str] = &["a", "b", "c", "wave", "slice", "epic", "cw1", "fail", "code", "person", "outside", "\x1b[2J"];

static CHANGES: LazyLock<[Value; 12]> = LazyLock::new(|| {
    let child = |id, after| json!({ "unitId": id, "layer": "wave", "objective": "x", "dependsOn": [after] });
    [
        json!({ "action": "create", "layer": "feature", "engine": "builtin", "objective": "x", "parent": null }),
        json!({ "action": "design", "design": { "summary": "x" }, "base": "x", "layer": null }),
        json!({ "action": "replan", "design": {}, "reason": "x", "dropped": ["b"] }),
        json!({ "action": "design-review", "verdict": "pass", "comment": "x", "engineReviews": 0 }),
        json!({ "action": "execute", "children": [child("b", "a"), child("c", "b")] }),
        json!({ "action": "execute", "commit": "x" }),
        json!({ "action": "test", "command": "x", "passed": true, "durationMs": 1, "output": "x", "untracked": ["x"] }),
        json!({ "action": "exec-review", "verdict": "pass", "comment": "x", "engineReviews": 0 }),
        json!({ "action": "retrospect", "note": "x" }),
        json!({ "action": "closeout" }),
        json!({ "action": "abort", "reason": "x" }),
        json!({ "action": "unsigned", "subject": "design" }),
    ]
});

fn line(data: &mut Unstructured) -> Result<String> {
    let (mut event, unit) = (data.choose(&*CHANGES)?.clone(), word(data, IDS)?);
    let common = json!({
        "v": 1, "time": "2026-01-01T00:00:00.000Z", "unit": unit, "by": "agent", "session": "s", "model": "p/m",
        "hash": "x", "prev": "",
    });
    event.as_object_mut().unwrap().extend(common.as_object().unwrap().clone());
    Ok(if data.arbitrary()? { vary(data, &event, WORDS)? } else { event }.to_string())
}

fn view(ledger: &Ledger) -> (Health, Vec<Unit>) {
    let cancel = &SCENE.context.cancel;
    (ledger.health(cancel).unwrap(), ledger.read(cancel, |state| state.units().cloned().collect()).unwrap())
}

fn append(ledger: &Ledger, event: Event) {
    let (Health { events, flaw }, bytes) = (view(ledger).0, fs::read(ledger.path()).unwrap());
    let is_damaged = matches!(flaw, Some(Flaw::Damaged { .. }));
    match ledger.append(&SCENE.context.cancel, |_| Ok(event)) {
        Ok(()) => assert_eq!((view(ledger).0, is_damaged), (Health { events: events + 1, flaw: None }, false)),
        Err(failure) => {
            assert_eq!(failure.code, if is_damaged { Code::LedgerDamaged } else { Code::BadInput });
            assert_eq!(fs::read(ledger.path()).unwrap(), bytes);
        }
    }
}

fn report(ledger: &Ledger) {
    let (context, units) = (&SCENE.context, view(ledger).1);
    let is_printable = |text: &str| assert!(!text.contains(|c: char| c.is_control() && c != '\n'), "{text:?}");
    is_printable(&board::show(context, ledger, None).unwrap());
    for unit in &units {
        is_printable(&board::show(context, ledger, Some(&unit.id)).unwrap());
        for action in [Action::Status, Action::Handoff, Action::Tree, Action::Frontier] {
            Builtin { context, repo: &SCENE.repo, ledger }.read(&Call::bare(Role::Wave, action, &unit.id)).unwrap();
        }
    }
    let brief = |state: &State| {
        board::footer(state, 2).iter().for_each(|footer| is_printable(footer));
        for unit in state.units() {
            assert!(briefing::dossier(state, unit, 2).contains(&unit.objective));
            for verdict in [None, Some(Verdict::Pass)] {
                is_printable(&briefing::question(state, unit, verdict, &[]));
            }
        }
        assert_eq!(state.roots().flat_map(|root| state.subtree(root)).count(), units.len(), "each is in one tree");
    };
    ledger.read(&context.cancel, brief).unwrap();
}

fn check(data: &mut Unstructured) -> Result<()> {
    let dir = tempfile::tempdir().unwrap();
    let open = || Ledger::in_dir(dir.path().into());
    let ledger = open();
    let mut file = File::options().create(true).append(true).open(ledger.path()).unwrap();
    while !data.is_empty() {
        match data.int_in_range(0..=15)? {
            15 => file.write_all(data.arbitrary()?).unwrap(),
            14 => file.write_all(word(data, &["\n", "\r\n", "\u{feff}", " "])?.as_bytes()).unwrap(),
            13 => file.write_all(line(data)?.as_bytes()).unwrap(),
            12 => file.set_len(file.metadata().unwrap().len().saturating_sub(data.int_in_range(1..=255)?)).unwrap(),
            _ => Event::parse(line(data)?.as_bytes()).into_iter().for_each(|event| append(&ledger, event)),
        }
        ledger.health(&SCENE.context.cancel).unwrap();
    }
    assert_eq!(view(&ledger), view(&open()), "reading on gives what reading afresh gives");
    report(&ledger);
    Ok(())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| check(&mut Unstructured::new(bytes)).unwrap_or_default());
