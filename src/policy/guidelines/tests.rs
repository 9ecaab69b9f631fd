use super::*;
use crate::evidence::fixture::Project;

fn load(project: &Project, policy: &str, changed: &[&str], max_bytes: usize) -> Vec<Guideline> {
    let (commit, policy) = (project.commit(&[]), Policy::parse(policy).unwrap());
    let changed: Vec<String> = changed.iter().map(|path| (*path).to_owned()).collect();
    project.with_git(|git| load_guidelines(git, Some(&commit), &policy, &changed, max_bytes)).unwrap()
}

fn paths(project: &Project, policy: &str, changed: &[&str]) -> Vec<String> {
    load(project, policy, changed, 10_000).into_iter().map(|guideline| guideline.path).collect()
}

#[test]
fn each_folder_above_a_changed_file_gives_the_one_file_that_pi_would_load() {
    let project = Project::new();
    let files = [
        "CLAUDE.md",
        "REVIEW.md",
        "web/AGENTS.md",
        "web/CLAUDE.md",
        "web/[id]/AGENTS.override.md",
        "web/[id]/AGENTS.md",
        "web/other/AGENTS.md",
        "api/AGENTS.md",
        "a b/claude.MD",
        "a b/AGENTS.md/a folder",
    ];
    project.write(&files.map(|path| (path, "A rule")));
    assert_eq!(paths(&project, "{}", &[]), ["CLAUDE.md", "REVIEW.md"]);
    assert_eq!(
        paths(&project, "{}", &["web/[id]/new/page.js", "a b/c", "line\nbreak/d"]),
        ["CLAUDE.md", "a b/claude.MD", "web/AGENTS.md", "web/[id]/AGENTS.override.md", "REVIEW.md"]
    );
    assert_eq!(paths(&project, r#"{"guidelines":["api/AGENTS.md","CLAUDE.md"]}"#, &[]), ["CLAUDE.md", "api/AGENTS.md"]);
    assert_eq!(paths(&project, r#"{"guidelines":[]}"#, &["web/a"]), [""; 0]);
}

#[test]
fn a_change_to_a_thousand_folders_finds_the_rules_of_the_last() {
    let project = Project::new();
    project.write(&[("z/AGENTS.md", "A rule")]);
    let changed: Vec<String> = (0..1000).map(|number| format!("{number}/a")).chain(["z/a".into()]).collect();
    assert_eq!(paths(&project, "{}", &Vec::from_iter(changed.iter().map(String::as_str))), ["z/AGENTS.md"]);
}

#[test]
fn imports_are_followed_once_each_and_only_to_text_in_the_commit() {
    let project = Project::new();
    project.write(&[
        ("CLAUDE.md", "\u{feff}@docs/style.md\r\nAsk @someone about @scope/package, @docs and @logo.png."),
        ("docs/style.md", "See @deep/names.md and @../CLAUDE.md."),
        ("docs/deep/names.md", "@../style.md"),
        ("logo.png", "\0"),
    ]);
    assert_eq!(paths(&project, "{}", &[]), ["CLAUDE.md", "docs/style.md", "docs/deep/names.md"]);
}

#[test]
fn guidelines_follow_links_and_say_what_is_cut_or_missing() {
    let project = Project::new();
    project.sh("ln -s 'long one.md' AGENTS.md");
    project.write(&[("long one.md", &"x".repeat(100_000)), ("short.md", "\u{feff}a\r\n")]);
    let texts =
        |policy, max_bytes| Vec::from_iter(load(&project, policy, &[], max_bytes).into_iter().map(|it| it.text));
    assert_eq!(texts("{}", 100_000), [GuidelineText::Whole("x".repeat(100_000))]);
    assert_eq!(
        texts(r#"{"guidelines":["no blob 7","short.md"]}"#, 1000),
        [
            GuidelineText::Cut { start: "x".repeat(994), size: 100_000 },
            GuidelineText::Unreadable,
            GuidelineText::Whole("a\n".into())
        ]
    );
}

#[test]
fn a_page_in_lower_case_does_not_hide_the_context_file() {
    let project = Project::new();
    project.write(&[("agents.md", "A page about agents"), ("CLAUDE.md", "Rules")]);
    assert_eq!(paths(&project, "{}", &[]), ["CLAUDE.md"]);
}

#[test]
fn an_imported_file_is_masked_as_a_read_of_it_is() {
    let project = Project::new();
    project.write(&[("CLAUDE.md", "Never edit @.env"), (".env", "DB_PASSWORD=correct-horse-battery\n")]);
    let loaded = format!("{:?}", load(&project, "{}", &[], 1000));
    assert!(loaded.contains("DB_PASSWORD") && !loaded.contains("correct-horse"), "{loaded}");
}
