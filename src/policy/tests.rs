use serde_json::{Value, json};

use super::*;

const EXAMPLE: &str = r#"{ "$schema": "x",
  "checks": [{ "name": "test", "run": "npm test", "tests": true },
    { "name": "api", "run": "pytest", "cwd": "./api/", "paths": ["api/**"], "timeoutSeconds": 600, "tests": true }],
  "generated": ["dist", "*.json"], "exempt": ["docs/**", "*.md", "*.json"], "redSeconds": 0, "share": true }"#;

fn example() -> Policy {
    Policy::parse(EXAMPLE).unwrap()
}

fn problems(policy: Value) -> Vec<String> {
    Policy::parse(&policy.to_string()).unwrap_err()
}

#[test]
fn an_empty_policy_is_the_default() {
    assert_eq!(Policy::parse("{}"), Ok(Policy::default()));
    assert_eq!(Policy::parse(r#"{"checks":[]}"#).unwrap().checks, []);
}

#[test]
fn a_file_reads_and_hashes_the_same_however_it_was_saved() {
    let saved = format!("\u{feff}\r\n{}\r\n", EXAMPLE.replace('\n', "\r\n\t"));
    let saved = saved.replace("\"run\"", "\"Run\"").replace("redSeconds", "redseconds").replace("\"x\"", "\"y\"");
    assert_eq!(Policy::parse(&saved), Ok(example()));
    assert_ne!(Policy::parse(&EXAMPLE.replace("pytest", "true")).unwrap().hash(), example().hash());
}

#[test]
fn a_policy_of_release_a4c5bf1_opens_whole_with_the_hash_that_it_had() {
    let globs = |pattern: &str| Globs::new(vec![pattern.into()]).unwrap();
    let unit = Check { timeout_seconds: Some(60), tests: true, ..Check::new("unit", "npm test") };
    let api = Check {
        cwd: Some("api".into()),
        paths: globs("api/**"),
        timeout_seconds: Some(600),
        ..Check::new("api", "pytest")
    };
    let expected = Policy {
        checks: vec![unit, api],
        format: Vec::new(),
        guidelines: vec!["docs/style.md".into()],
        test_files: globs("checks/**"),
        generated: globs("dist"),
        exempt: globs("*.md"),
        red_seconds: 30,
        lend: Globs::default(),
        share: true,
        hash: "e1925fb814d74f1929c20c0d82495c9a9d1aaed40971945ecfffca81f92d8f76".into(),
    };
    assert_eq!(Policy::parse(include_str!("../../__test__/fixtures/policy-a4c5bf1.json")), Ok(expected));
}

#[test]
fn written_checks_read_back_the_same() {
    let checks = example().checks;
    assert_eq!(Policy::parse(&file::text_of(&checks, &[], false)).unwrap().checks, checks);
}

#[test]
fn a_wrong_key_or_value_is_named() {
    let cases = [
        (
            json!({"checks":[{"name":"a","run":"x","cwd":"a/../.."}]}),
            r#""checks[0].cwd" must be a path inside the repository, from its top, not "a/../..""#,
        ),
        (json!({"checks":[{"name":"a"}]}), r#""checks[0].run" is missing"#),
        (json!({"checks":[{"name":"a","run":"\0"}]}), r#""checks[0].run" must be a shell command, not "\u0000""#),
        (
            json!({"checks":[{"name":"a","run":"x"}, {"name":"A","run":"x"}]}),
            r#""checks[1].name" repeats "A": give each check its own"#,
        ),
        (json!({"redSeconds":-1}), r#""redSeconds" must be a whole number from 0 to 86400, not -1"#),
        (
            json!({"model":"m"}),
            "\"model\" is not a known key (known: checks, format, guidelines, testFiles, generated, exempt, redSeconds, \
             lend, share, $schema)",
        ),
    ];
    for (policy, problem) in cases {
        assert_eq!(problems(policy), [problem]);
    }
}

#[test]
fn paths_and_globs_that_cannot_work_are_refused() {
    for path in ["/etc", "C:\\x", "..\\x", "~/x", "a\nb", " "] {
        assert_eq!(problems(json!({"guidelines":[path]})).len(), 1, "{path}");
    }
    for glob in ["a[", "{a", "!docs", "docs\\**", "../x", "/", &"{".repeat(5000)] {
        assert!(problems(json!({"exempt":[glob]}))[0].starts_with("\"exempt\" has a wrong glob"), "{glob}");
    }
}

#[test]
fn a_change_gets_the_checks_whose_paths_it_touches() {
    let policy = example();
    let names = |paths: &[&str]| policy.checks_for(paths).iter().map(|check| check.name.clone()).collect::<Vec<_>>();
    assert_eq!(names(&["web/api/a.js"]), ["test"]);
    assert_eq!(names(&["b.js", "api/deep/a.py"]), ["test", "api"]);
    assert_eq!(policy.checks[1].dir(), "api");
    assert_eq!(policy.tests_for(&["a.test.js"]), policy.checks.first());
}

#[test]
fn our_own_folder_is_never_exempt_or_generated() {
    let policy = example();
    for path in [POLICY_FILE, ".Countersign/signoffs/a.json"] {
        assert_eq!((policy.is_exempt(path), policy.is_generated(path)), (false, false));
    }
    assert_eq!(["docs/a/b.png", "a/b.md", "src/docs/a.js"].map(|path| policy.is_exempt(path)), [true, true, false]);
    assert_eq!(["dist/a.js", "a/dist/b/c", "distant.js"].map(|path| policy.is_generated(path)), [true, true, false]);
}

#[test]
fn tests_and_lock_files_are_told_from_their_near_misses() {
    let policy = Policy::default();
    for path in ["test/a.js", "a/tests/b/c.txt", "a.spec.ts", "a/b_test.go", "test_a.py", "src/tests.rs", "ATest.java"]
    {
        assert!(policy.is_test_file(path), "{path}");
    }
    for path in ["src/latest.js", "contest/a.py", "src/test_run.rs", "attest.go"] {
        assert!(!policy.is_test_file(path), "{path}");
    }
    assert!(!is_lock_file(".countersign/yarn.lock"));
    assert_eq!(["a/Cargo.lock", "yarn.lock", "src/file.lock"].map(is_lock_file), [true, true, false]);
}

/// `UPDATE_SCHEMA=1 cargo test schema` writes the file, and `npm run format` lays it out.
#[test]
fn the_shipped_schema_is_current() {
    let generator = schemars::generate::SchemaSettings::draft07().into_generator();
    let schema = generator.into_root_schema_for::<PolicyFile>().to_value();
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/policy.schema.json");
    if std::env::var_os("UPDATE_SCHEMA").is_some() {
        std::fs::write(file, format!("{schema:#}\n")).unwrap();
    }
    assert_eq!(serde_json::from_slice::<Value>(&std::fs::read(file).unwrap()).unwrap(), schema);
}
