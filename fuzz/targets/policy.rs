//! Any text as a project's policy.
#![no_main]

use pi_countersign::policy::{POLICY_FILE, Policy};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let policy = match Policy::parse(text) {
        Ok(policy) => policy,
        Err(problems) => return assert!(!problems.is_empty(), "a refusal names its cause"),
    };
    let saved_on_windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    assert_eq!(Policy::parse(&saved_on_windows).as_ref(), Ok(&policy));

    assert!(!policy.is_exempt(POLICY_FILE) && !policy.is_generated(POLICY_FILE));
    let directories = policy.checks.iter().filter_map(|check| check.cwd.as_ref());
    for path in directories.chain(&policy.guidelines) {
        assert!(path.split('/').all(|part| !part.is_empty() && part != ".."), "{path:?} leaves the repository");
    }
});
