//! Any bytes as a sign-off's record. Start it from `__test__/fixtures/signoffs`.
#![no_main]

use pi_countersign::ids::TreeId;
use pi_countersign::verify::{Damage, Record};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(record) = Record::parse(bytes) else { return };
    let (name, text) = (record.file_name(), record.to_text());
    assert_eq!(Record::open(&name, bytes).as_ref(), Ok(&record));
    assert_eq!(Record::open("other.json", bytes), Err(Damage::Edited));

    let saved_on_windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    assert_eq!(Record::open(&name, saved_on_windows.as_bytes()).as_ref(), Ok(&record));

    for version in record.edits.iter().flat_map(|edit| edit.old.iter().chain(&edit.new)) {
        assert!(TreeId::parse(&version.id).is_some(), "{version:?} would be given to git");
        assert!(version.mode.len() == 6 && version.mode.bytes().all(|byte| byte.is_ascii_digit()));
    }
});
