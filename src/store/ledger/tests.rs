use crate::change::changes::Changes;
use tempfile::TempDir;

use super::*;
use crate::actor::Signature;
use crate::failure::Code;
use crate::store::event::{EngineKind, Layer, Step};
use crate::store::{v1, v2};
use crate::waves::state::State;

/// Written by version 1 of the format. It must open, whole, in every later release: never regenerate it.
const SAMPLE_V1: &str = include_str!("../../../__test__/fixtures/ledger-v1.jsonl");

/// Version 2 lines after some of version 1. Never regenerate this one either.
const SAMPLE_V2: &str = include_str!("../../../__test__/fixtures/ledger-v2.jsonl");

/// Made up, so that it holds every value that a line of version 2 can.
const SAMPLE_VALUES: &str = include_str!("../../../__test__/fixtures/ledger-v2-values.jsonl");

/// The same, for what version 3 adds.
const SAMPLE_V3: &str = include_str!("../../../__test__/fixtures/ledger-v3.jsonl");

fn holding(text: &str) -> (TempDir, Ledger<State>) {
    let dir = tempfile::tempdir().unwrap();
    let ledger = Ledger::in_dir(dir.path().to_owned());
    fs::write(ledger.path(), text).unwrap();
    (dir, ledger)
}

fn create(ledger: &Ledger<State>, id: &str) -> Result<()> {
    let step = Step::Create { layer: Layer::Wave, engine: EngineKind::Builtin, objective: "x".into(), parent: None };
    ledger.append(&Cancel::default(), |_| Ok(Event::new(&UnitId::new(id), step, Signature::OUTSIDE)))
}

fn health(ledger: &Ledger<State>) -> Health {
    ledger.health(&Cancel::default()).unwrap()
}

fn sound(extra: usize) -> Health {
    Health { events: SAMPLE_V1.lines().count() + extra, flaw: None }
}

fn statuses(ledger: &Ledger<State>) -> Vec<String> {
    let all = |state: &State| state.items().map(|item| format!("{} {}", item.change().id, item.status())).collect();
    ledger.read(&Cancel::default(), all).unwrap()
}

#[test]
fn the_version_1_sample_opens_whole() {
    let (_dir, ledger) = holding(SAMPLE_V1);
    assert_eq!(health(&ledger), sound(0));
    let expected = [
        "slice:calc closed",
        "wave:calc::add closed",
        "wave:calc::sub aborted",
        "wave:shell designing",
        "two aborted",
        "wave:late closed",
    ];
    assert_eq!(statuses(&ledger), expected);
    for line in SAMPLE_V1.lines() {
        let kept = serde_json::json!(serde_json::from_str::<v1::StoredLine>(line).unwrap());
        assert_eq!(kept, serde_json::from_str::<serde_json::Value>(line).unwrap());
    }
}

#[test]
fn the_version_2_sample_opens_whole() {
    let (_dir, ledger) = holding(SAMPLE_V2);
    assert_eq!(health(&ledger), Health { events: SAMPLE_V2.lines().count(), flaw: None });
    let expected = ["wave:old closed", "change:sum closed", "slice:calc aborted", "wave:calc::add aborted"];
    assert_eq!(statuses(&ledger), expected);
    let sign_offs = ledger.read(&Cancel::default(), |state| state.sign_offs(|_| true)).unwrap();
    assert_eq!(
        sign_offs.iter().map(|it| it.unit.as_str()).collect::<Vec<_>>(),
        ["wave:old", "change:sum", "change:sum"]
    );
}

#[test]
fn every_value_from_version_2_on_is_written_back_as_it_was_read() {
    for sample in [SAMPLE_VALUES, SAMPLE_V3] {
        assert_eq!(health(&holding(sample).1), Health { events: sample.lines().count(), flaw: None });
    }
    let lines = [SAMPLE_V2, SAMPLE_VALUES, SAMPLE_V3].into_iter().flat_map(str::lines);
    for line in lines.filter(|line| !line.starts_with(r#"{"v":1"#)) {
        let Entry { event, time, prev, .. } = decode(line.as_bytes()).unwrap();
        let kept = serde_json::json!(v2::StoredLine::from_event(event, time, prev));
        assert_eq!(kept, serde_json::from_str::<serde_json::Value>(line).unwrap());
    }
}

#[test]
fn a_ledger_that_an_editor_saved_reads_the_same_and_takes_more() {
    let expected = statuses(&holding(SAMPLE_V1).1);
    let saved = [
        SAMPLE_V1.replace('\n', "\r\n"),
        format!("\u{feff}{SAMPLE_V1}"),
        SAMPLE_V1.replace('\n', "\n\n"),
        SAMPLE_V1.trim().into(),
    ];
    for text in saved {
        let (_dir, ledger) = holding(&text);
        assert_eq!(statuses(&ledger), expected);
        create(&ledger, "new").unwrap();
        assert_eq!(health(&ledger), sound(1));
    }
}

#[test]
fn a_write_that_was_cut_at_any_byte_loses_only_itself() {
    let (_dir, ledger) = holding(SAMPLE_V1);
    create(&ledger, "加").unwrap();
    let whole = fs::read(ledger.path()).unwrap();
    for length in SAMPLE_V1.len() + 1..whole.len() - 1 {
        fs::write(ledger.path(), &whole[..length]).unwrap();
        assert_eq!(
            health(&ledger),
            Health { flaw: Some(LedgerFlaw::Torn { path: ledger.path().into(), line: sound(1).events }), ..sound(0) }
        );
    }
    create(&ledger, "a").unwrap();
    assert_eq!(health(&Ledger::in_dir(ledger.dir().into())), sound(1));
}

#[test]
fn a_history_is_not_read_while_a_writer_holds_the_lock() {
    let (_dir, ledger) = holding(SAMPLE_V1);
    assert_eq!(health(&ledger), sound(0));
    let writer = File::open(ledger.path()).unwrap();
    writer.lock().unwrap();
    // A call that is already aborted fails only if it has to wait.
    let (aborted, id) = (Cancel::default(), UnitId::new("slice:calc"));
    aborted.set();
    assert_eq!(ledger.history(&aborted, &id).err().map(|failure| failure.code()), Some(Code::Aborted));
    writer.unlock().unwrap();
    assert!(!ledger.history(&aborted, &id).unwrap().is_empty());
}

#[test]
fn damage_names_its_line_blocks_writes_and_deletes_nothing() {
    let with_line_2 = |change: fn(&str) -> String| {
        let lines =
            SAMPLE_V1.lines().enumerate().map(|(index, line)| if index == 1 { change(line) } else { line.into() });
        lines.map(|line| line + "\n").collect::<String>()
    };
    let cases = [
        (with_line_2(|line| line[..40].into()), "line 2 of", "is not an event"),
        (with_line_2(|_| String::new()), "line 3 of", "does not follow"),
        (with_line_2(|line| line.replace("\"session\":\"", "\"session\":\"x")), "line 3 of", "move line 2 and"),
        (with_line_2(|_| r#"{"v":4}"#.into()), "line 2 of", "needs a newer pi-countersign"),
    ];
    for (text, line, problem) in cases {
        // A ledger that was open before the damage notices it too.
        let (_dir, ledger) = holding(SAMPLE_V1);
        assert_eq!(health(&ledger), sound(0));
        fs::write(ledger.path(), &text).unwrap();
        let failure = create(&ledger, "new").unwrap_err();
        let (code, message) = (failure.code(), failure.to_string());
        assert!(code == Code::LedgerDamaged && message.contains(line) && message.contains(problem), "{message}");
        assert_eq!(fs::read_to_string(ledger.path()).unwrap(), text);
        fs::write(ledger.path(), SAMPLE_V1).unwrap();
        assert_eq!(create(&ledger, "new"), Ok(()));
    }
}

#[test]
fn an_event_that_makes_no_sense_is_never_written() {
    let (_dir, ledger) = holding(SAMPLE_V1);
    assert_eq!(
        create(&ledger, "slice:calc").unwrap_err().to_string(),
        "This step creates slice:calc, which already exists."
    );
    assert_eq!(fs::read_to_string(ledger.path()).unwrap(), SAMPLE_V1);
}
