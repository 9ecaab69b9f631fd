use super::*;
use crate::evidence::red::RedCommand;
use crate::review::finding::Fate;
use crate::review::verdict::Verdict;
use crate::secrets::Masker;
use crate::verify::sign_off::RedRun;

/// Written by a real pass. Every later release must open it.
const NAME: &str = "a2e1184670440e26b4ad782db34b1aaeb7617b69877479bab1a5d7d1f994f663.json";
const SAMPLE: &str = include_str!(concat!(
    "../../../__test__/fixtures/signoffs/",
    "a2e1184670440e26b4ad782db34b1aaeb7617b69877479bab1a5d7d1f994f663.json"
));

#[test]
fn the_sample_opens_is_written_back_as_it_was_and_is_the_one_in_the_manual() {
    let record = Record::open(NAME, SAMPLE.as_bytes()).unwrap();
    assert_eq!(record.to_text(), SAMPLE);
    assert_eq!(record.paths(), ["index.js"]);
    assert_eq!(record.sign_off.review.verdict, Verdict::Pass);

    let manual = include_str!("../../../docs/sign-offs.md");
    let (shown, _) = manual.split_once("```json").unwrap().1.split_once("```").unwrap();
    assert_eq!(Record::open(NAME, shown.as_bytes()), Ok(record));
}

#[test]
fn a_record_reads_the_same_however_it_was_saved() {
    let sorted = serde_json::from_str::<serde_json::Value>(SAMPLE).unwrap().to_string();
    for text in [format!("\u{feff}\r\n{}\r\n", SAMPLE.replace('\n', "\r\n")), sorted] {
        assert_eq!(Record::open(NAME, text.as_bytes()), Record::parse(SAMPLE.as_bytes()));
    }
}

#[test]
fn no_change_to_a_letter_or_digit_goes_unnoticed() {
    for (place, byte) in SAMPLE.bytes().enumerate().filter(|(_, byte)| byte.is_ascii_alphanumeric()) {
        let mut bytes = SAMPLE.as_bytes().to_vec();
        bytes[place] = if byte == b'1' { b'2' } else { b'1' };
        assert!(Record::open(NAME, &bytes).is_err(), "at byte {place}");
    }
}

#[test]
fn only_modes_and_full_hashes_can_reach_git() {
    for (right, wrong) in [("\"tree\": \"", "\"tree\": \"--"), ("100644 ", "040000 "), ("100644 ", "100644 HEAD\\n")] {
        let result = Record::parse(SAMPLE.replace(right, wrong).as_bytes());
        assert!(matches!(result, Err(Damage::Malformed(_))), "{wrong}: {result:?}");
    }
}

#[test]
fn a_newer_version_is_told_from_damage() {
    assert_eq!(Record::parse(br#"{"version":3,"other":[]}"#), Err(Damage::Newer(3)));
}

#[test]
fn the_command_of_a_strangers_red_evidence_is_masked_when_it_is_shown() {
    let mut sign_off = Record::parse(SAMPLE.as_bytes()).unwrap().sign_off;
    let command = RedCommand { text: "PGPASSWORD=hunter2 npm test".into(), is_focused: true };
    sign_off.red_run = Some(RedRun { command, only_build_failed: false });
    sign_off.mask(&Masker::new([]));
    assert_eq!(sign_off.red_run.unwrap().command.text, "PGPASSWORD=*** npm test");
}

/// Written by a real approval. Every later release must open it too.
#[test]
fn the_sample_of_version_2_opens_and_is_written_back_as_it_was() {
    const NAME: &str = "627ea933a230bdf1a692d9933d4c024b46a7838db162eba6ad987178d6189f00.json";
    let sample = include_str!(concat!(
        "../../../__test__/fixtures/signoffs/",
        "627ea933a230bdf1a692d9933d4c024b46a7838db162eba6ad987178d6189f00.json"
    ));
    let record = Record::open(NAME, sample.as_bytes()).unwrap();
    assert_eq!(record.to_text(), sample);
    let SignOff { rounds, findings, person, .. } = record.sign_off;
    assert_eq!((rounds, person.as_deref()), (2, Some("Scratch")));
    assert_eq!((findings[0].fate, findings[0].reason.as_deref()), (Fate::Overruled, Some("There are ten keys")));
}
