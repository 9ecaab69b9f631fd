//! What a line of output tells about a run. Only the exit code decides whether it passed.

use super::outcome::Broken;

/// How surely a line reports a failure. Passing tests often log errors, so a runner's own report ranks higher.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Alarm {
    #[default]
    None,
    Error,
    FailedTest,
}

const FAILED_TEST_STARTS: [&str; 9] = ["not ok ", "FAIL ", "FAIL:", "FAILED ", "--- FAIL", "✖ ", "✗ ", "× ", "✕ "];
const FAILED_TEST_PARTS: [&str; 4] = ["= FAILURES =", "= ERRORS =", " ... FAILED", " --- FAILED"];
const ERROR_PARTS: [&str; 8] =
    ["error:", "error[", "Error:", "ERROR", " error ", "panicked at", "Traceback (most", "Failures:"];

const NO_SCRIPT: [&str; 9] = [
    "Missing script:",
    "ERR_PNPM_NO_SCRIPT",
    "error Command \"",
    "Couldn't find a script named",
    "Could not read package.json",
    "No rule to make target",
    "could not find `Cargo.toml`",
    "error: no such command",
    "does not contain main module",
];

const BUILD_ERRORS: [&str; 14] = [
    "could not compile",
    "[build failed]",
    "ImportError",
    "ModuleNotFoundError",
    "Cannot find module",
    "does not provide an export named",
    "error TS",
    "COMPILATION ERROR",
    "[setup failed]",
    "Failed to resolve",
    "Cannot find package",
    "undefined reference to",
    "implicit declaration of function",
    "CMake Error",
];

fn has_any(line: &str, parts: &[&str]) -> bool {
    parts.iter().any(|part| line.contains(part))
}

/// A time such as `0.01` stays whole, and so is no count.
fn words_of(text: &str) -> Vec<&str> {
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '.').map(|word| word.trim_matches('.'));
    words.filter(|word| !word.is_empty()).collect()
}

pub fn alarm(line: &str) -> Alarm {
    let line = line.trim_start();
    if line.starts_with("ok ") || has_any(line, &["# TODO", "# SKIP"]) {
        Alarm::None
    } else if FAILED_TEST_STARTS.iter().any(|start| line.starts_with(start)) || has_any(line, &FAILED_TEST_PARTS) {
        Alarm::FailedTest
    } else if has_any(line, &ERROR_PARTS) {
        Alarm::Error
    } else {
        Alarm::None
    }
}

pub fn broken(line: &str) -> Option<Broken> {
    if has_any(line, &["No space left on device", "Disk quota exceeded", "ENOSPC"]) {
        Some(Broken::DiskFull)
    } else if has_any(line, &NO_SCRIPT) {
        Some(Broken::NoScript)
    } else if line.ends_with(": No module named pytest") {
        Some(Broken::NotFound)
    } else if line.contains(": -c: line ") && has_any(line, &["syntax error", "unexpected EOF"]) {
        Some(Broken::Syntax)
    } else {
        None
    }
}

pub fn is_build_error(line: &str) -> bool {
    // A C compiler's `file.c:1:2: error: `.
    let is_at_a_place =
        |(place, _): (&str, &str)| place.ends_with(|c: char| c.is_ascii_digit()) && !place.contains(' ');
    has_any(line, &BUILD_ERRORS)
        || [": error: ", ": fatal error: "].iter().any(|it| line.split_once(it).is_some_and(is_at_a_place))
}

/// How many tests a runner says that it ran. A later kind outranks an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum TestsRun {
    Untold,
    Zero,
    Some,
}

pub fn tests_run(line: &str) -> TestsRun {
    match counted(line, &["pass", "passed", "passing"]) {
        _ if has_any(line, &["no tests to run", "No tests were found", "Ran 0 tests"]) => TestsRun::Zero,
        Some(1..) => TestsRun::Some,
        _ if line.starts_with("ok ") => TestsRun::Some,
        Some(0) => TestsRun::Zero,
        None if line.trim_start().starts_with("Tests ") && skipped(line) > 0 => TestsRun::Zero,
        None => TestsRun::Untold,
    }
}

/// A measure of the skipped tests that grows with their number: a summary's count, as in `3 skipped` or `skipped 3`,
/// and one for each other line that tells of a skip.
pub fn skipped(output: &str) -> usize {
    let in_line = |line: &str| {
        let words = words_of(line);
        let is_skip = |word: &&str| ["skip", "skipped", "ignored", "pending"].contains(&&*word.to_lowercase());
        let Some(at) = words.iter().position(is_skip) else { return 0 };
        let count = |at: Option<usize>| words.get(at?)?.parse::<u32>().ok();
        // In `Tests run: 5, Skipped: 3`, the number before belongs to another word.
        count(at.checked_sub(1)).unwrap_or(1) as usize + count(Some(at + 1)).unwrap_or(0) as usize
    };
    output.lines().map(in_line).sum()
}

/// Whether a runner counts its failures here, as in `47 failed`, `fail 47` or `Failures: 47`.
pub fn is_tally(line: &str) -> bool {
    alarm(line) != Alarm::FailedTest && counted(line, &["fail", "failed", "failing", "failures"]) > Some(0)
}

/// The number that a runner's summary gives beside one of `names`.
fn counted(line: &str, names: &[&str]) -> Option<u32> {
    let is_name = |word: &str| names.iter().any(|name| name.eq_ignore_ascii_case(word));
    let in_clause = |clause: &str| {
        words_of(clause).windows(2).find_map(|pair| match pair {
            [count, name] | [name, count] if is_name(name) => count.parse().ok(),
            _ => None,
        })
    };
    line.split([',', ';', '|']).filter_map(in_clause).max()
}
