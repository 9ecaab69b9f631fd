//! A check's `focus`, as a command for one change.

use super::probe::is_source_file;
use crate::policy::check::{Check, FILES, with_files};

/// None if the check has no focus, or if that wants files and none of the `tests` is one that it could run.
pub fn of_check(check: &Check, tests: &[String]) -> Option<Check> {
    let focus = check.focus.as_ref()?;
    let folder = check.cwd.as_ref().map(|cwd| format!("{cwd}/")).unwrap_or_default();
    let runnable = tests.iter().filter(|path| is_source_file(path) && check.applies_to(path));
    let inside: Vec<&str> = runnable.filter_map(|path| path.strip_prefix(&folder)).collect();
    (!inside.is_empty() || !focus.contains(FILES)).then(|| Check { run: with_files(focus, &inside), ..check.clone() })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn command(focus: &str, tests: &[&str]) -> Option<String> {
        let check = Check { cwd: Some("web".into()), focus: Some(focus.into()), ..Check::new("test", "all") };
        of_check(&check, &tests.iter().map(|path| (*path).into()).collect::<Vec<_>>()).map(|check| check.run)
    }

    #[test]
    fn files_are_the_runnable_tests_in_its_folder_and_stay_words() {
        let tests = ["web/it's $(x).js", "web/-a.js", "web/a.snap", "api/b.js"];
        for focus in ["run {files}", "run \"{files}\"", "run '{files}'"] {
            assert_eq!(command(focus, &tests).unwrap(), r"run 'it'\''s $(x).js' './-a.js'");
        }
        assert_eq!([command("run {files}", &tests[2..]), command("run", &[])], [None, Some("run".into())]);
    }
}
