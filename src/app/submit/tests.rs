//! Whole submits on real git, with a scripted reviewer and no Node.

use std::collections::HashSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::sync::Mutex;
use std::thread;
use std::time::{Duration, SystemTime};

use serde_json::Value;

use super::*;
use crate::actor::Actor;
use crate::change::session::{Span, Watch};
use crate::change::workspace::Workflow;
use crate::evidence::fixture::Project;
use crate::failure::Code;
use crate::ids::SessionId;
use crate::policy::POLICY_FILE;
use crate::policy::settings::Settings;
use crate::process::Cancel;
use crate::review::session::{Farewell, Line, Opening, TurnEnd, Usage};
use crate::verify::branch::verify;

const POLICY: &str =
    r#"{"checks":[{"name":"value","run":"git --version checked; grep -q good value.txt"}],"share":true}"#;

const ALL_ALONG: Span = Span { start: SystemTime::UNIX_EPOCH, end: None, command: None, files: None };

type Script = fn(&Line);

/// Plays `script` on a thread of its own, as a host would, and keeps the first message.
struct Scripted {
    script: Script,
    prompt: Mutex<String>,
}

impl Driver for Scripted {
    fn window_tokens(&self) -> Option<u64> {
        None
    }

    fn start(&self, opening: Opening, line: Line) {
        *self.prompt.lock().unwrap() = opening.prompt;
        let script = self.script;
        thread::spawn(move || {
            line.begin(SessionId::new("reviewer"));
            script(&line);
            line.hang_up(Farewell::default());
        });
    }
}

fn judge(line: &Line, verdict: Value) {
    line.note_turn("scripted/model".into(), TurnEnd::Calls);
    let answer = line.call("verdict", verdict);
    assert!(!answer.is_error && line.is_over(), "{answer:?}");
}

fn passes(line: &Line) {
    judge(line, json!({ "verdict": "pass" }));
}

/// A branch with a commit, an uncommitted edit and a new file.
fn project() -> Project {
    let project = Project::new();
    project.sh("git checkout -q -b main");
    project.commit(&[(POLICY_FILE, POLICY), ("value.txt", "bad\n"), ("AGENTS.md", "Be brief.\n")]);
    project.sh("git switch -q -c fix");
    project.commit(&[("first.txt", "one\n")]);
    project.write(&[("value.txt", "good\n"), ("new.txt", "new\n")]);
    project
}

fn submit_by(project: &Project, settings: Settings, driver: &dyn Driver) -> Result<Submitted> {
    let arguments = SubmitArguments { summary: Some("Make it good".into()), ..SubmitArguments::default() };
    let prompts = ["Please make it good".into()];
    let reviewer = Reviewer::new(driver, &prompts);
    let author = Actor::fresh(SessionId::new("author"));
    submit(
        &Workflow::new(settings).open(&project.context).unwrap(),
        Caller::Agent(&author),
        &arguments,
        &SessionWork::default(),
        Some(reviewer),
    )
}

/// The reply, and the dossier that the reviewer got.
fn submit_with(project: &Project, settings: Settings, script: Script) -> (Result<Submitted>, String) {
    let driver = Scripted { script, prompt: Mutex::default() };
    (submit_by(project, settings, &driver), driver.prompt.into_inner().unwrap())
}

fn first_line(submitted: Result<Submitted>) -> String {
    submitted.map_or_else(|failure| failure.to_string(), |it| it.text()).lines().next().unwrap().into()
}

#[test]
fn a_change_is_rejected_mended_signed_and_verified() {
    let project = project();
    let (rejected, dossier) = submit_with(&project, Settings::default(), |line| {
        assert_eq!(line.call("read", json!({ "path": "new.txt" })).text, "1:new");
        judge(
            line,
            json!({ "verdict": "fail", "findings": [{ "severity": "blocker", "file": "new.txt", "text": "Too short" }] }),
        );
    });
    assert_eq!(first_line(rejected), "Not signed: change:fix was rejected by reviewer (model), with 1 blocker.");
    assert!(
        ["> Please make it good", "Be brief.", "+one", "+good"].iter().all(|part| dossier.contains(part)),
        "{dossier}"
    );

    project.write(&[("new.txt", "new\nand longer\n")]);
    let (signed, dossier) = submit_with(&project, Settings::default(), passes);
    assert_eq!(first_line(signed), "Signed: change:fix passed its review by reviewer (model).");
    assert!(dossier.contains("F1 blocker new.txt: Too short") && !dossier.contains("+good"), "{dossier}");

    project.commit(&[]);
    project.sh("rm -r .git/countersign");
    let workflow = Workflow::<State>::new(Settings::default());
    let verification = verify(&workflow.open(&project.context).unwrap(), None, None).unwrap();
    assert_eq!((verification.is_signed(), verification.changed.len()), (true, 3));
}

#[test]
fn a_review_with_no_verdict_says_how_it_ended_and_signs_nothing() {
    let ends: [(Script, &str); 4] = [
        (|line| while line.remind("Fine.".into()).is_some() {}, "It answered in prose"),
        (|line| line.note_trouble(Some("No such model".into())), "It failed."),
        (Line::wait_until_over, "It timed out after"),
        (
            |line| {
                line.note_usage(&Usage { input: 100, ..Usage::default() });
                assert!(!line.may_request());
                assert!(line.call("verdict", json!({ "verdict": "pass" })).is_error);
            },
            "It ran out of tokens.",
        ),
    ];
    let project = project();
    for (script, words) in ends {
        let review_timeout_seconds = if words.contains("timed out") { 0.05 } else { 600.0 };
        let settings = Settings { review_timeout_seconds, max_review_tokens: Some(100), ..Settings::default() };
        let said = first_line(submit_with(&project, settings, script).0);
        assert!(said.contains("recorded no verdict, so change:fix is unchanged") && said.contains(words), "{said}");
    }
    assert!(!project.root.join(".countersign/signoffs").exists());
}

/// Puts a `git` first on PATH that runs `before`, and then the real one.
fn wrap_git(project: &mut Project, before: &str) {
    let real = project.context.env.programs("git").next().unwrap();
    let dir = project.outer.path().join("bin");
    fs::create_dir(&dir).unwrap();
    fs::write(dir.join("git"), format!("#!/bin/sh\n{before}\nexec {} \"$@\"\n", real.display())).unwrap();
    fs::set_permissions(dir.join("git"), PermissionsExt::from_mode(0o755)).unwrap();
    project.context.env.prepend_path(&dir);
}

/// Notes each question to git, with what it is given on its input. Gives the file of notes.
fn note_questions(project: &mut Project) -> PathBuf {
    let log = project.outer.path().join("questions");
    let note = r#"echo "$* <$(tr '\n\0' '  ' <$input)" | sed 's/^--no-optional-locks.*UTF-8 //'"#;
    wrap_git(project, &format!("input=$(mktemp); cat >$input; exec <$input\n{note} >>{}\nrm $input", log.display()));
    log
}

fn repeated<'a>(questions: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut asked = HashSet::new();
    questions.filter(|question| !asked.insert(*question)).collect()
}

#[test]
fn a_submit_reads_the_policy_at_most_twice_and_asks_git_each_thing_once() {
    let mut project = project();
    let log = note_questions(&mut project);
    let rounds: [&dyn Fn(); 3] = [&|| (), &|| project.write(&[("new.txt", "more\n")]), &|| {
        drop(project.sh("git add -A; git commit -qm Work; git switch -q main; echo x >x; git add x; git commit -qm X; git rebase -q main fix"))
    }];
    for prepare in rounds {
        prepare();
        fs::write(&log, "").unwrap();
        assert!(first_line(submit_with(&project, Settings::default(), passes).0).starts_with("Signed: "));
        // What that one is asked lies in files.
        let questions = fs::read_to_string(&log).unwrap().replace("hash-object -t commit -w base onto tree <\n", "");
        assert!(
            questions.lines().filter(|line| line.starts_with("cat-file") && line.contains(POLICY_FILE)).count() <= 2,
            "{questions}"
        );
        // The worktree and the branches are looked at again after the checks, and no object twice.
        let (before, after) = questions.split_once("--version checked").unwrap();
        let may_change = ["status ", "ls-files ", "update-index ", "write-tree ", "for-each-ref ", "worktree list"];
        let about_objects = questions.lines().filter(|line| !may_change.iter().any(|start| line.starts_with(start)));
        let twice = [repeated(before.lines()), repeated(after.lines()), repeated(about_objects)].concat();
        assert_eq!(twice, [""; 0]);
    }
}

#[test]
fn sign_offs_that_the_base_has_taken_in_cost_no_merge() {
    let mut project = project();
    project.sh("git switch -q main");
    let log = note_questions(&mut project);
    for number in 0..4 {
        project.sh("git add -A; git commit -q --allow-empty -m Task");
        project.write(&[("new.txt", &format!("value {number}\n"))]);
        assert!(first_line(submit_with(&project, Settings::default(), passes).0).starts_with("Signed: "));
    }
    assert!(!fs::read_to_string(&log).unwrap().contains("--merge-base"));
}

/// Who takes the work for signed: the footer, `verify`, and a submit that may start no reviewer.
fn opinions(project: &Project, watch: &mut Watch) -> [bool; 3] {
    let workflow = Workflow::<State>::new(Settings::default());
    let workspace = workflow.open(&project.context).unwrap();
    let footer = watch.update(&workspace, &[ALL_ALONG]).unwrap().is_empty();
    let verified = verify(&workspace, None, None).unwrap().is_signed();
    let (submitted, dossier) = submit_with(project, Settings::default(), |_| ());
    [footer, verified, dossier.is_empty() && first_line(submitted).starts_with("Signed")]
}

fn watching(project: &Project) -> Watch {
    let (mut watch, workflow) = (Watch::default(), Workflow::<State>::new(Settings::default()));
    watch
        .begin_run(
            &workflow.open(&project.context).unwrap(),
            &SessionId::new("author"),
            SystemTime::now() - Duration::from_secs(60),
        )
        .unwrap();
    watch
}

#[test]
fn the_footer_verify_and_a_submit_agree_on_what_is_signed() {
    let commit_long_ago = "git add -A; GIT_COMMITTER_DATE=2020-01-01T00:00:00 git commit -qm Old";
    let on_main = |script: &str| format!("git switch -q main; {script}; {commit_long_ago}; git rebase -q main fix");
    let cases = [
        ("git commit -q --amend -m Reworded".into(), true),
        // The target changes another part of a signed file.
        (on_main("sed -i.old 1s/1/one/ long.txt; rm *.old"), true),
        ("echo more >>new.txt; git commit -qam More".into(), false),
        // The target no longer excuses a file that the reviewer was not shown.
        (on_main(&format!("echo '{{}}' >{POLICY_FILE}")), false),
    ];
    for (script, is_signed) in cases {
        let project = Project::new();
        project.write(&[(POLICY_FILE, r#"{"generated":["*.gen"]}"#)]);
        project.sh(&format!("git checkout -q -b main; seq 20 >long.txt; {commit_long_ago}; git switch -q -c fix"));
        let mut watch = watching(&project);
        project.sh("echo end >>long.txt");
        project.commit(&[("new.txt", "new\n"), ("table.gen", "1\n")]);
        assert!(first_line(submit_with(&project, Settings::default(), passes).0).starts_with("Signed: "));
        project.sh(&script);
        assert_eq!(opinions(&project, &mut watch), [is_signed; 3], "{script}");
    }
}

#[test]
fn a_git_that_fails_is_not_taken_for_one_that_has_collected_the_earlier_work() {
    let mut project = project();
    project.commit(&[]);
    assert!(first_line(submit_with(&project, Settings::default(), passes).0).starts_with("Signed: "));
    project.sh("git switch -q main; echo x >x; git add x; git commit -qm X; git rebase -q main fix");
    wrap_git(&mut project, r#"case "$*" in *merge-tree*) echo 'fatal: No space left on device' >&2; exit 128; esac"#);
    let (submitted, dossier) = submit_with(&project, Settings::default(), passes);
    assert_eq!(
        (first_line(submitted).as_str(), dossier.as_str()),
        ("git merge-tree failed: fatal: No space left on device", "")
    );
}

#[test]
fn the_footer_keeps_the_sign_off_of_a_change_that_brought_the_policy() {
    let project = Project::new();
    project.sh("git checkout -q -b main; GIT_COMMITTER_DATE=2020-01-01T00:00:00 git commit -q --allow-empty -m Old");
    let mut watch = watching(&project);
    project.write(&[(POLICY_FILE, POLICY), ("value.txt", "good\n")]);
    assert!(first_line(submit_with(&project, Settings::default(), passes).0).starts_with("Signed: "));
    project.commit(&[]);
    let workflow = Workflow::<State>::new(Settings::default());
    assert_eq!(watch.update(&workflow.open(&project.context).unwrap(), &[ALL_ALONG]).unwrap(), [""; 0]);
}

#[test]
fn an_abort_after_the_verdict_still_seals_the_change() {
    struct AbortsLate(Cancel);
    impl Driver for AbortsLate {
        fn window_tokens(&self) -> Option<u64> {
            None
        }

        fn start(&self, _: Opening, line: Line) {
            let cancel = self.0.clone();
            thread::spawn(move || {
                line.begin(SessionId::new("reviewer"));
                passes(&line);
                cancel.set();
                line.hang_up(Farewell::default());
            });
        }
    }
    let project = project();
    let submitted = submit_by(&project, Settings::default(), &AbortsLate(project.context.cancel.clone()));
    assert!(first_line(submitted).starts_with("Signed: "));
    assert_eq!(fs::read_dir(project.root.join(".countersign/signoffs")).unwrap().count(), 1);
}

#[test]
fn the_footer_does_not_take_a_policy_that_git_cannot_read_for_none() {
    let project = Project::new();
    project.write(&[(POLICY_FILE, "{}")]);
    project.sh("git checkout -q -b main; git add -A; GIT_COMMITTER_DATE=2020-01-01T00:00:00 git commit -qm Old");
    let mut watch = watching(&project);
    project.write(&[(POLICY_FILE, POLICY), ("value.txt", "good\n")]);
    assert!(first_line(submit_with(&project, Settings::default(), passes).0).starts_with("Signed: "));
    project.commit(&[]);
    project.sh(&format!("rm -f .git/objects/$(git rev-parse HEAD~:{POLICY_FILE} | sed 's|..|&/|')"));
    let workflow = Workflow::<State>::new(Settings::default());
    assert_eq!(
        watch.update(&workflow.open(&project.context).unwrap(), &[ALL_ALONG]).unwrap_err().code(),
        Code::GitFailed
    );
}
