//! What a reviewer needs of a run with many failures: the first, its cause and their count.

use super::signs::{Alarm, alarm, is_tally};
use crate::text::list_by;

/// Output up to this long is shown as it is.
const SHORT_LINES: usize = 24;
const FAILURE_LINES: usize = 16;
/// An error's own line, and those that say more about it.
const CAUSE_LINES: usize = 4;

/// `output` is an excerpt, so without a runner's own count, ours is only a floor.
pub fn gist(output: &str) -> String {
    let lines: Vec<&str> = output.lines().filter(|line| !line.trim().is_empty()).collect();
    let places = |wanted: Alarm| (0..lines.len()).filter(|at| alarm(lines[*at]) == wanted).collect::<Vec<_>>();
    let (failures, errors) = (places(Alarm::FailedTest), places(Alarm::Error));
    let [first, second, ..] = failures[..] else { return output.into() };
    if lines.len() <= SHORT_LINES {
        return output.into();
    }
    let end = second.min(first + FAILURE_LINES);
    // Some runners print a test's output, or the error that kept it from loading, before they name it.
    let lead = first.saturating_sub(CAUSE_LINES);
    let mut shown = Vec::new();
    if let Some(&cause) = errors.first().filter(|at| **at < lead) {
        shown.extend(&lines[cause..lead.min(cause + CAUSE_LINES)]);
    }
    shown.extend((lead > 0).then_some("[…]"));
    shown.extend(&lines[lead..end]);
    if let Some(&cause) = errors.iter().find(|at| **at >= first).filter(|at| **at >= end) {
        let next_failure = failures.iter().find(|at| **at > cause).copied().unwrap_or(lines.len());
        shown.extend(["[…]"].iter().chain(&lines[cause..next_failure.min(cause + CAUSE_LINES)]));
    }
    let count = match lines.iter().rfind(|line| is_tally(line)) {
        Some(tally) => format!("[The other failures are cut. The runner's count:] {}", tally.trim()),
        None => format!("[The rest is cut, with {} or more lines that report a failure.]", failures.len() - 1),
    };
    format!("{}\n{count}", list_by(shown, "\n"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::evidence::excerpt::Excerpt;

    fn gist_of(parts: &[String]) -> String {
        let mut excerpt = Excerpt::default();
        parts.concat().lines().for_each(|line| excerpt.push(line));
        gist(&excerpt.finish())
    }

    fn each(line: impl Fn(u32) -> String) -> String {
        (1..=47).map(line).collect()
    }

    #[test]
    fn of_many_failures_come_the_first_its_cause_and_the_runners_count() {
        let cause = "  TypeError: clamp is not a function\n";
        let details =
            each(|test| format!("✖ case {test} (1ms)\n{cause}{}", "      at Test.run (node:test:1:1)\n".repeat(8)));
        let shown = gist_of(&[each(|test| format!("✖ case {test} (1ms)\n")), "ℹ pass 0\nℹ fail 47\n".into(), details]);
        assert!(shown.starts_with(&format!("✖ case 1 (1ms)\n[…]\n{cause}")) && shown.ends_with("ℹ fail 47"), "{shown}");
        assert_eq!(shown.lines().count(), 7);
    }

    #[test]
    fn without_a_count_it_gives_a_floor() {
        let shown = gist_of(&[each(|test| format!("--- FAIL: Test{test}\n    a_test.go:9: got 0\n"))]);
        assert_eq!(
            shown,
            "--- FAIL: Test1\n    a_test.go:9: got 0\n[The rest is cut, with 46 or more lines that report a failure.]"
        );
    }

    #[test]
    fn a_cause_before_the_first_failure_is_kept() {
        let output = format!("SyntaxError: no export\n{}✖ a.js\n✖ failing tests:", "  at load\n".repeat(30));
        assert!(gist(&output).starts_with("SyntaxError: no export\n"));
    }

    #[test]
    fn a_green_count_is_no_count_of_failures() {
        let lines =
            ["ok. 3 passed; 0 failed; 1 ignored", "Tests run: 5, Failures: 0", "3 passed; 2 failed", "ℹ fail 4"];
        assert_eq!(lines.map(is_tally), [false, false, true, true]);
    }

    #[test]
    fn a_short_run_is_whole() {
        let output = "not ok 1 a\n  got 1\nnot ok 2 b\n  got 2";
        assert_eq!(gist(output), output);
    }
}
