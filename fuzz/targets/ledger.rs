//! Events of both versions in any order, among stray bytes and cuts. Then every report on the result.
#![no_main]

mod support;

use std::fs::{self, File};
use std::io::Write;
use std::sync::{Arc, LazyLock};

use libfuzzer_sys::arbitrary::{Result, Unstructured};
use pi_countersign::app::reply::Worded;
use pi_countersign::app::{board, decide, footer};
use pi_countersign::change::dossier::Docket;
use pi_countersign::change::person::Decision;
use pi_countersign::change::workspace::Workspace;
use pi_countersign::failure::{Audience, Code};
use pi_countersign::ids::{UnitId, sha256};
use pi_countersign::review::dossier::words::pages;
use pi_countersign::review::reading::Case;
use pi_countersign::review::recipient::Recipient;
use pi_countersign::store::event::Event;
use pi_countersign::store::failure::LedgerFlaw;
use pi_countersign::store::ledger::{Health, Ledger};
use pi_countersign::store::line::decode;
use pi_countersign::waves::call::Call;
use pi_countersign::waves::roles::{Action, Role};
use pi_countersign::waves::state::{Item, State};
use serde_json::{Value, json};
use support::{SCENE, vary, word};

const IDS: &[&str] = &["a", "b", "c"];
const WORDS: &[&str] =
    &["a", "b", "c", "wave", "slice", "epic", "change", "y", "cw1", "fail", "code", "person", "outside", "\x1b[2J"];

static VERSION_1: LazyLock<[Value; 12]> = LazyLock::new(|| {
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

static VERSION_2: LazyLock<Vec<Value>> = LazyLock::new(|| {
    let work = json!({
        "commit": "x", "isSnapshot": true, "head": "h", "change": { "base": "b", "baseTree": "s", "tree": "t" },
        "bases": ["b"], "branch": { "named": "main" }, "origin": "target",
    });
    let run = json!({
        "name": "test", "command": "x", "cwd": ".", "passed": true, "ending": { "kind": "exited", "code": 0 },
        "durationMs": 1, "output": "x", "log": "x",
    });
    let red = json!({ "outcome": "fails", "reason": { "kind": "testsFail" }, "restored": ["x"], "durationMs": 1 });
    let blocker = json!({ "severity": "blocker", "file": "x", "line": 1, "text": "x" });
    let review = |action, verdict| json!({ "action": action, "verdict": verdict, "comment": "x", "seen": true });
    let with = |mut event: Value, key: &str, value: Value| {
        event[key] = value;
        event
    };
    let mut events = vec![
        json!({ "action": "create", "layer": "change", "engine": "builtin", "objective": "x" }),
        json!({ "action": "design", "design": { "summary": "x" }, "head": "h", "branch": { "named": "main" } }),
        json!({ "action": "execute", "work": work, "replayed": false, "summary": "x", "testCommand": "x" }),
        json!({ "action": "pin", "work": work }),
        json!({ "action": "test", "passed": true, "runs": [run], "red": red, "policy": "x", "untrackedCount": 1 }),
        review("design-review", "pass"),
        with(review("exec-review", "fail"), "findings", json!([blocker])),
        with(review("exec-review", "fail"), "resolved", json!([1])),
        with(review("exec-review", "pass"), "notShown", json!(["x"])),
        with(review("exec-review", "pass"), "accepted", work),
        json!({ "action": "attempt", "subject": "code", "ending": "verdict", "tokens": 1, "cost": 0.5, "durationMs": 1 }),
    ];
    let has_same_form =
        |event: &&Value| !["design-review", "test", "exec-review"].iter().any(|it| event["action"] == *it);
    events.extend(VERSION_1.iter().filter(has_same_form).cloned());
    events
});

/// A line that would follow the last one in `ledger`.
fn line(data: &mut Unstructured, ledger: &Ledger<State>) -> Result<String> {
    let (version, samples) = *data.choose(&[(1, &VERSION_1[..]), (2, &VERSION_2[..])])?;
    let (mut event, unit) = (data.choose(samples)?.clone(), word(data, IDS)?);
    let common = json!({
        "v": version, "time": "2026-01-01T00:00:00.000Z", "unit": unit, "by": "agent", "session": "s", "model": "p/m",
        "hash": "x", "prev": "",
    });
    event.as_object_mut().unwrap().extend(common.as_object().unwrap().clone());
    assert!(decode(event.to_string().as_bytes()).is_ok(), "the sample is out of date: {event}");

    let bytes = fs::read(ledger.path()).unwrap();
    let last = bytes.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii).rfind(|line| !line.is_empty());
    event["prev"] = last.map(sha256).unwrap_or_default().into();
    Ok(if data.arbitrary()? { vary(data, &event, WORDS)? } else { event }.to_string())
}

/// Writes the line as it is, which keeps its version. One that would damage the ledger is taken back.
fn write_line(ledger: &Ledger<State>, mut file: &File, line: &str) {
    let length = file.metadata().unwrap().len();
    writeln!(file, "{line}").unwrap();
    if view(ledger).0.flaw.is_some() {
        file.set_len(length).unwrap();
    }
}

fn view(ledger: &Ledger<State>) -> (Health, Vec<Item>) {
    let cancel = &SCENE.context.cancel;
    (ledger.health(cancel).unwrap(), ledger.read(cancel, |state| state.items().cloned().collect()).unwrap())
}

fn append(ledger: &Ledger<State>, event: Event) {
    let (Health { events, flaw }, bytes) = (view(ledger).0, fs::read(ledger.path()).unwrap());
    let is_damaged = matches!(flaw, Some(LedgerFlaw::Damaged { .. }));
    match ledger.append(&SCENE.context.cancel, |_| Ok(event)) {
        Ok(()) => assert_eq!((view(ledger).0, is_damaged), (Health { events: events + 1, flaw: None }, false)),
        Err(failure) => {
            assert_eq!(failure.code(), if is_damaged { Code::LedgerDamaged } else { Code::BadInput });
            assert_eq!(fs::read(ledger.path()).unwrap(), bytes);
        }
    }
}

fn is_printable(text: &str) {
    assert!(!text.contains(|c: char| c.is_control() && c != '\n'), "{text:?}");
}

fn report_on_unit(workspace: &Workspace<State>, id: &UnitId) {
    is_printable(&board::log::log(&board::log(workspace, id).unwrap()).to_text());
    for action in [Action::Status, Action::Handoff, Action::Tree, Action::Frontier] {
        workspace.builtin().read(&Call::bare(Role::Wave, action, id)).unwrap().outcome(Audience::Agent);
    }
    // One with work needs git.
    if let Ok(dossier) = Docket::new(workspace, id).dossier(false, 1000) {
        assert!(!pages(&dossier, Recipient::ByHand, true).is_empty());
    }
    for decision in [Decision::Approve, Decision::Reject, Decision::Abort] {
        if let Ok(question) = decide::propose(workspace, decision, id) {
            let dialog = decide::words::dialog(&question);
            is_printable(&dialog.title);
            is_printable(&dialog.facts);
        }
    }
}

fn report(ledger: Ledger<State>) {
    let items = view(&ledger).1;
    let workspace = &Workspace {
        context: &SCENE.context,
        settings: &Default::default(),
        repo: SCENE.repo.clone(),
        ledger: Arc::new(ledger),
        readings: &Default::default(),
        given_commands: &Default::default(),
        knows_secrets: true.into(),
        in_force_at_head: Default::default(),
    };
    is_printable(&board::words::board(&board::board(workspace).unwrap()).to_text());
    is_printable(&footer::footer(workspace, 1).unwrap().unwrap());
    items.iter().for_each(|item| report_on_unit(workspace, &item.change().id));
    let in_trees = workspace.read_state(|state| Ok(state.roots().flat_map(|root| state.subtree(root)).count()));
    assert_eq!(in_trees.unwrap(), items.len(), "each is in one tree");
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
            13 => file.write_all(line(data, &ledger)?.as_bytes()).unwrap(),
            12 => file.set_len(file.metadata().unwrap().len().saturating_sub(data.int_in_range(1..=255)?)).unwrap(),
            6..=11 => write_line(&ledger, &file, &line(data, &ledger)?),
            _ => decode(line(data, &ledger)?.as_bytes()).into_iter().for_each(|entry| append(&ledger, entry.event)),
        }
        ledger.health(&SCENE.context.cancel).unwrap();
    }
    assert_eq!(view(&ledger), view(&open()), "reading on gives what reading afresh gives");
    report(ledger);
    Ok(())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| check(&mut Unstructured::new(bytes)).unwrap_or_default());
