use serde_json::json;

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
fn every_wrong_key_and_value_is_named() {
    let checks = json!([{"name":"a","run":"x","cwd":"a/../.."}, {"name":"A","cmd":"x"}]);
    assert_eq!(
        problems(json!({"checks":checks,"redSeconds":-1,"model":"m"})),
        [
            r#""checks[0].cwd" must be a directory inside the repository, not "a/../..""#,
            r#""checks[1].run" is missing: give a shell command"#,
            r#""checks[1].name" repeats "A": give each check its own"#,
            r#""checks[1].cmd" is not a known key (known: name, run, cwd, paths, timeoutSeconds, tests)"#,
            r#""redSeconds" must be a whole number from 0 to 86400, not -1"#,
            "\"model\" is not a known key (known: checks, guidelines, testFiles, generated, exempt, redSeconds, \
             lend, share, $schema)",
        ]
    );
}

#[test]
fn paths_and_globs_that_cannot_work_are_refused() {
    for path in ["/etc", "C:\\x", "..\\x", "~/x", "a\nb"] {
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
    let mut schema =
        schemars::generate::SchemaSettings::draft07().into_generator().into_root_schema_for::<Policy>().to_value();
    schema["properties"]["$schema"] = json!({"type":"string"});
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/policy.schema.json");
    if std::env::var_os("UPDATE_SCHEMA").is_some() {
        std::fs::write(file, format!("{schema:#}\n")).unwrap();
    }
    assert_eq!(serde_json::from_slice::<Value>(&std::fs::read(file).unwrap()).unwrap(), schema);
}
