//! Any text as a skill file, and on its way to a terminal.
#![no_main]

use pi_countersign::text::{excerpt, markdown_body, printable};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let body = markdown_body(text);
    assert_eq!(body, body.trim());

    let unix = text.replace('\r', "");
    let saved_on_windows = format!("\u{feff}{}", unix.replace('\n', "\r\n"));
    assert_eq!(markdown_body(&saved_on_windows), markdown_body(&unix));
    assert_eq!(markdown_body(&format!("---\nname: x\n---\n{unix}")), unix.trim(), "only the frontmatter goes");

    let shown = printable(text);
    assert!(!shown.contains(|c: char| c.is_control() && c != '\n'), "{shown:?}");
    assert_eq!(printable(&shown), shown);
    assert_eq!(printable(&unix).matches('\n').count(), unix.matches('\n').count(), "no line is swallowed");
    assert!(!excerpt(text).contains(char::is_control));
});
