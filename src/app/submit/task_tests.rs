//! Tasks as they follow each other in a checkout that people also work in. Real git, and a scripted reviewer.

use std::cell::RefCell;
use std::fs;
use std::thread;
use std::time::{Duration, SystemTime};

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use super::{SubmitArguments, submit};
use crate::actor::{Actor, Caller};
use crate::app::{board, decide};
use crate::change::review::Reviewer;
use crate::change::session::{Span, Watch};
use crate::change::steps;
use crate::change::submit::Submitted;
use crate::change::workspace::{Workflow, Workspace};
use crate::evidence::fixture::Project;
use crate::failure::{Audience, Code, Result};
use crate::ids::{SessionId, UnitId};
use crate::policy::POLICY_FILE;
use crate::policy::settings::Settings;
use crate::review::session::{Driver, Farewell, Line, Opening, TurnEnd};
use crate::verify::branch::{Verification, verify};
use crate::verify::words::report;
use crate::waves::state::State;

/// Gives the verdict that `judge` makes of the dossier, and keeps that.
struct Judging<'a> {
    judge: &'a dyn Fn(&str) -> Value,
    dossier: RefCell<String>,
}

impl Driver for Judging<'_> {
    fn window_tokens(&self) -> Option<u64> {
        None
    }

    fn start(&self, opening: Opening, line: Line) {
        let verdict = (self.judge)(&opening.prompt);
        self.dossier.replace(opening.prompt);
        thread::spawn(move || {
            line.begin(SessionId::new(format!("reviewer-{:?}", thread::current().id())));
            line.note_turn("scripted/model".into(), TurnEnd::Calls);
            let answer = line.call("verdict", verdict);
            assert!(!answer.is_error, "{answer:?}");
            line.hang_up(Farewell::default());
        });
    }
}

struct Desk {
    project: Project,
    watch: Watch,
    spans: Vec<Span>,
    /// That of the last submit, or nothing if it started no reviewer.
    dossier: String,
}

const SHARE: &str = r#"{"share":true}"#;

fn finding(severity: &str, file: &str) -> Value {
    let verdict = if severity == "blocker" { "fail" } else { "pass" };
    json!({ "verdict": verdict, "findings": [{ "severity": severity, "file": file, "text": "Wrong" }] })
}

fn pass() -> Value {
    json!({ "verdict": "pass" })
}

impl Desk {
    /// On main, which has an upstream, and the files `a`, `b` and `long`.
    fn new(policy: &str) -> Self {
        let project = Project::new();
        project.write(&[(POLICY_FILE, policy), ("a", "first a\n"), ("b", "first b\n"), (".gitignore", ".env\n")]);
        project.sh("git checkout -q -b main; seq 200 >long; git add -A; GIT_COMMITTER_DATE=2020-01-01T00:00:00 git commit -qm Old
            git clone -q --bare . ../remote; git remote add origin ../remote; git fetch -q; git branch -qu origin/main");
        Self { project, watch: Watch::default(), spans: Vec::new(), dossier: String::new() }
    }

    fn at<T>(project: &Project, work: impl FnOnce(&Workspace<State>) -> T) -> T {
        work(&Workflow::new(Settings::default()).open(&project.context).unwrap())
    }

    fn user(&self, script: &str) -> String {
        let said = self.project.sh(&format!("set -e; {script}"));
        // Past the slack that a file's time gets.
        thread::sleep(Duration::from_millis(25));
        said
    }

    /// One prompt, in which the agent runs `script`.
    fn agent(&mut self, script: &str) {
        self.agent_beside(script, "true");
    }

    /// The same, while the user runs `meanwhile`.
    fn agent_beside(&mut self, script: &str, meanwhile: &str) {
        let start = SystemTime::now();
        Self::at(&self.project, |it| self.watch.begin_run(it, &SessionId::new("author"), start)).unwrap();
        thread::sleep(Duration::from_millis(10));
        self.project.sh(&format!("set -e; {meanwhile}; {script}"));
        self.spans = vec![Span { start, end: Some(SystemTime::now()), command: Some(script.into()), files: None }];
        Self::at(&self.project, |it| self.watch.update(it, &self.spans)).unwrap();
    }

    fn submit_as(&mut self, arguments: SubmitArguments, judge: &dyn Fn(&str) -> Value) -> Result<Submitted> {
        let (author, driver) = (Actor::fresh(SessionId::new("author")), Judging { judge, dossier: RefCell::default() });
        let submitted = Self::at(&self.project, |workspace| {
            let session = self.watch.work(workspace, &author.session, &self.spans, &arguments.pathspecs())?;
            submit(workspace, Caller::Agent(&author), &arguments, &session, Some(Reviewer::new(&driver, &[])))
        });
        self.dossier = driver.dossier.take();
        submitted
    }

    fn try_submit(&mut self, summary: &str, verdict: Value) -> Result<Submitted> {
        self.submit_as(SubmitArguments { summary: Some(summary.into()), ..Default::default() }, &|_| verdict.clone())
    }

    fn submit(&mut self, summary: &str, verdict: Value) -> Value {
        self.try_submit(summary, verdict).unwrap().data()
    }

    /// The lines that the reviewer saw added or removed.
    fn diff(&self) -> Vec<&str> {
        let diff = self.dossier.split_once("## Diff").map_or("", |(_, diff)| diff).lines();
        diff.filter(|line| line.starts_with(['+', '-']) && !line.starts_with("+++") && !line.starts_with("---"))
            .collect()
    }

    fn verify(&self) -> Verification {
        Self::at(&self.project, |workspace| verify(workspace, None, None)).unwrap()
    }

    fn verify_in_a_clone(&self) -> Verification {
        self.user("rm -rf ../clone; git clone -q --no-local --single-branch . ../clone; git -C ../clone fetch -q ../remote main:target");
        let context =
            &crate::process::Context { cwd: self.project.root.with_file_name("clone"), ..self.project.context.clone() };
        verify(&Workflow::<State>::new(Settings::default()).open(context).unwrap(), Some("target"), None).unwrap()
    }

    fn tree(&self) -> String {
        Self::at(&self.project, |workspace| board::words::board(&board::board(workspace).unwrap()).to_text())
    }

    fn abort(&self, id: &Value) -> Result<()> {
        let (author, id) = (Actor::fresh(SessionId::new("author")), UnitId::new(id.as_str().unwrap_or_default()));
        Self::at(&self.project, |workspace| steps::abort(workspace, Caller::Agent(&author), &id, "Afresh".into()))
    }

    fn records(&self) -> usize {
        fs::read_dir(self.project.root.join(".countersign/signoffs")).unwrap().count()
    }
}

/// A colleague's commit on the upstream, at the top of `long`.
const MOVE_UPSTREAM: &str = "rm -rf ../other; git clone -q ../remote ../other; (cd ../other
    { echo theirs; cat long; } >next; mv next long; git -c user.name=t -c user.email=t@example.com commit -qam Theirs; git push -q); git fetch -q";

#[test]
fn the_users_own_files_stay_out_whenever_they_were_saved() {
    let mut desk = Desk::new(r#"{"checks":[{"name":"clean","run":"! grep -r PRIVATE a b && grep -q TOKEN .env"}]}"#);
    desk.user("echo PRIVATE >>b; echo PRIVATE >note; echo PRIVATE >staged; git add staged; echo API_TOKEN=abcdefghijklmnop >.env");
    desk.agent("git stash -qu; echo fixed >a; git stash pop -q --index");
    desk.user("echo PRIVATE >later");
    let before = desk.user("git status --porcelain; git ls-files -s");
    let data = desk.submit("Fix a", pass());
    assert_eq!((&data["signed"], &data["leftOut"]), (&json!(true), &json!(["b", "staged", "later", "note"])));
    assert_eq!(desk.diff(), ["-first a", "+fixed"]);
    assert!(!desk.dossier.contains("\n+PRIVATE") && desk.user("git status --porcelain; git ls-files -s") == before);
    assert_eq!(desk.user("find $HOME/.cache -name .env -o -name note"), "");

    let paths = Some(vec!["no*".into()]);
    desk.submit_as(SubmitArguments { summary: Some("The note".into()), paths, ..Default::default() }, &|_| pass())
        .unwrap();
    assert_eq!(desk.diff(), ["+PRIVATE"]);
    let wrong = SubmitArguments { summary: Some("x".into()), paths: Some(vec!["nope".into()]), ..Default::default() };
    assert_eq!(desk.submit_as(wrong, &|_| pass()).unwrap_err().code(), Code::BadInput);
}

#[test]
fn a_file_is_the_users_again_once_it_is_committed_and_the_memory_outlasts_a_resume() {
    let mut desk = Desk::new("{}");
    desk.agent("echo one >a");
    desk.submit("One", pass());
    desk.agent("git commit -qam One; echo two >b");
    desk.user("echo debug >>a");
    desk.watch = Watch::resumed(serde_json::from_str(&json!(desk.watch.memory).to_string()).unwrap());
    desk.spans.clear();
    assert_eq!(desk.submit("Two", pass())["leftOut"], json!(["a"]));
    assert_eq!(desk.diff(), ["-first b", "+two"]);
}

#[test]
fn a_file_that_the_user_is_at_work_on_stays_theirs_unless_a_command_names_it() {
    let mut desk = Desk::new("{}");
    desk.user("echo mine >>long; echo PRIVATE >note");
    desk.agent_beside("true", "echo MORE >>note");
    assert_eq!(desk.try_submit("Nothing", pass()).unwrap_err().code(), Code::BadInput);
    desk.agent_beside("echo ours >>long", "echo MORE >>note");
    assert_eq!(desk.submit("Fix", pass())["leftOut"], json!(["note"]));
    assert_eq!(desk.diff(), ["+mine", "+ours"]);
}

#[test]
fn a_folder_that_is_moved_comes_whole_but_for_the_users_files() {
    for way in ["mv old new", "git mv old new"] {
        let mut desk = Desk::new("{}");
        desk.user("mkdir -p old/deep; echo kept >old/deep/c; git add -A; git commit -qm Folder; git push -q");
        desk.user("echo PRIVATE >old/note; echo PRIVATE >c");
        desk.agent(way);
        let data = desk.submit("Move", pass());
        assert_eq!((&data["files"], &data["leftOut"]), (&json!(["new/deep/c"]), &json!(["c", "new/note"])), "{way}");
    }
}

#[test]
fn the_users_return_to_an_older_signed_version_is_their_own_edit() {
    let mut desk = Desk::new("{}");
    for title in ["One", "Two"] {
        desk.agent(&format!("echo {title} >a"));
        desk.submit(title, pass());
        desk.agent("git commit -qam Task");
    }
    desk.user("git checkout -q HEAD~1 -- a");
    desk.agent("echo three >b");
    assert_eq!(desk.submit("Three", pass())["leftOut"], json!(["a"]));
}

#[test]
fn named_paths_hold_for_the_next_round() {
    let mut desk = Desk::new("{}");
    desk.user("echo fix >a; echo PRIVATE >note");
    let fix = || SubmitArguments { summary: Some("Fix".into()), ..Default::default() };
    desk.submit_as(SubmitArguments { paths: Some(vec!["a".into()]), ..fix() }, &|_| finding("blocker", "a")).unwrap();
    let again = desk.submit_as(SubmitArguments { note: Some("F1 is mistaken".into()), ..fix() }, &|_| pass());
    assert_eq!(again.unwrap().data()["leftOut"], json!(["note"]));
}

#[test]
fn what_was_built_with_a_credential_does_not_reach_a_run_that_has_none() {
    let check = "if [ -f .env ]; then mkdir -p out; cp .env out/made; fi; test -e out/made && echo SAW; false";
    let mut desk = Desk::new(&json!({ "checks": [{ "name": "test", "run": check }] }).to_string());
    desk.user(
        "echo out >>.gitignore; git commit -qam Out; git push -q; echo mine >>b; echo API_TOKEN=abcdefghijklmnop >.env",
    );
    desk.agent("echo one >a");
    assert!(desk.try_submit("One", pass()).unwrap_err().to_string().contains("SAW"));
    assert_eq!(desk.user("find $HOME/.cache -name made"), "");
}

#[test]
fn each_task_is_a_change_of_its_own_committed_or_not() {
    for start in ["true", "git switch -qc topic", "git checkout -q --detach", "git remote remove origin"] {
        for commit in ["true", "git add -A; git commit -qm Task"] {
            let mut desk = Desk::new(SHARE);
            desk.user(start);
            for number in 1..=3 {
                desk.agent(&format!("echo line {number} >>a; echo {number} >b"));
                let data = desk.submit(&format!("Task {number}"), pass());
                let name =
                    if number == 1 && start.ends_with("topic") { "topic".into() } else { format!("task-{number}") };
                assert_eq!(data["unitId"], format!("change:{name}"), "{start}; {commit}");
                assert_eq!(desk.diff().len(), 3, "{start}; {commit}: {}", desk.dossier);
                desk.agent(commit);
                assert_eq!(
                    (&desk.submit("Again", pass())["unitId"], &*desk.dossier),
                    (&data["unitId"], ""),
                    "{start}; {commit}"
                );
            }
            desk.user("git add -A; git commit -q --allow-empty -m Rest");
            assert_eq!(desk.verify_in_a_clone().used.len(), 3, "{start}; {commit}");
        }
    }
}

#[test]
fn with_no_upstream_the_sessions_commits_belong_to_the_task() {
    let mut desk = Desk::new("{}");
    desk.user("git remote remove origin; echo mine >c; git add c; git commit -qm Mine");
    desk.agent("echo fixed >a; git commit -qam Fix; echo more >>b");
    desk.submit("Fix", pass());
    assert_eq!(desk.diff(), ["-first a", "+fixed", "+more"]);
}

#[test]
fn a_stack_starts_at_the_signed_branch_below_it_whoever_signed_that() {
    let mut desk = Desk::new(SHARE);
    desk.agent("git switch -qc lower; echo one >a");
    desk.submit("Lower", pass());
    desk.user("git add -A; git commit -qm Lower; rm -r .git/countersign; git switch -qc upper");
    assert_eq!((&desk.submit("Nothing new", pass())["signed"], &*desk.dossier), (&json!(true), ""));
    desk.agent("echo two >>b");
    desk.submit("Upper", pass());
    assert_eq!(desk.diff(), ["+two"]);
}

#[test]
fn other_work_on_a_signed_file_is_not_built_on_it() {
    let mut desk = Desk::new("{}");
    desk.agent("git switch -qc one; echo one >>a");
    desk.submit("One", pass());
    desk.agent("git commit -qam One; git switch -qc two main; echo two >>a");
    assert_eq!(desk.submit("Two", pass())["unitId"], "change:two");
    assert_eq!(desk.diff(), ["+two"]);
}

#[test]
fn a_stale_fork_is_passed_over() {
    let mut desk = Desk::new("{}");
    desk.user(
        "git clone -q --bare ../remote ../fork; git remote set-url origin ../fork; git remote add real ../remote",
    );
    desk.user(&format!("{MOVE_UPSTREAM} real; git switch -qc topic real/main"));
    desk.agent("echo ours >>a");
    desk.submit("Ours", pass());
    assert_eq!(desk.diff(), ["+ours"]);
}

#[test]
fn a_fork_with_commits_of_its_own_keeps_its_policy() {
    let mut desk = Desk::new("{}");
    desk.user(
        "git clone -q --bare ../remote ../fork; git remote set-url origin ../fork; git remote add upstream ../remote",
    );
    desk.project.write(&[(POLICY_FILE, r#"{"checks":[{"name":"ours","run":"true"}]}"#)]);
    desk.user(&format!("git commit -qam Policy; git push -q; {MOVE_UPSTREAM} upstream"));
    desk.agent("echo ours >>a");
    assert_eq!((&desk.submit("Ours", pass())["checks"][0]["name"], desk.diff()), (&json!("ours"), vec!["+ours"]));
}

#[test]
fn thirty_tasks_verify_after_a_squash_and_a_rebase_with_one_record_each() {
    let mut desk = Desk::new(SHARE);
    desk.user("git switch -qc topic");
    for number in 1..=30 {
        desk.project.sh(&format!("echo task {number} >>long; echo {number} >file{}", number % 7));
        desk.submit(&format!("Task {number}"), pass());
        if number % 10 == 0 {
            desk.project.sh(&format!("echo round >>file{}", number % 7));
            desk.submit(&format!("Task {number}"), pass());
            assert_eq!(desk.diff(), ["+round"]);
        }
        desk.project.sh("git add -A; git commit -qm Task");
    }
    desk.user(&format!("git reset -q --soft main; git commit -qm All; {MOVE_UPSTREAM}; git rebase -q origin/main"));
    assert_eq!((&desk.submit("Task 30", pass())["signed"], &*desk.dossier), (&json!(true), ""));
    desk.user("git add -A; git commit -q --amend -m All");
    let verification = desk.verify_in_a_clone();
    assert_eq!((verification.is_signed(), verification.used.len(), desk.records()), (true, 30, 30));
}

#[test]
fn a_commit_that_lacks_a_signed_file_is_told_of_alike() {
    let mut desk = Desk::new(SHARE);
    desk.user("git switch -qc topic; echo fixed >a; echo stray >notes.txt");
    desk.submit("Fix", pass());
    desk.user("git add a .countersign; git commit -qm Fix");
    let said = desk.try_submit("Fix", pass()).unwrap().warnings[0].words(Audience::Agent);
    for text in [said, report(&desk.verify()).to_text()] {
        assert!(text.contains("notes.txt") && text.contains("commitHash HEAD"), "{text}");
    }
    let head = SubmitArguments { summary: Some("Fix".into()), commit_hash: Some("HEAD".into()), ..Default::default() };
    desk.submit_as(head, &|_| pass()).unwrap();
    desk.user("git add .countersign; git commit -qm Record");
    assert!(desk.verify_in_a_clone().is_signed() && desk.records() == 1);
}

#[test]
fn a_blocker_goes_with_its_content_and_no_further() {
    let ways = [
        "git switch -qc g; echo more >>b",
        "git commit -qam Bad; git switch -qc g; echo more >>b",
        "git stash -q; git switch -qc g; git stash pop -q; echo 'mended in full' >a",
        "git mv a c.txt; mv c.txt c",
    ];
    for (way, is_aborted) in ways.iter().flat_map(|way| [(way, false), (way, true)]) {
        let mut desk = Desk::new("{}");
        desk.agent("echo 'this is the line that is wrong' >a");
        let id = desk.submit("Fix a", finding("blocker", "a"))["unitId"].clone();
        is_aborted.then(|| desk.abort(&id).unwrap());
        desk.agent(way);
        assert_eq!(desk.submit("Another title", pass())["unitId"], id, "{way}");
        assert!(desk.dossier.contains("F1 blocker a: Wrong"), "{way}");
    }
    for start in ["true", "git checkout -q --detach"] {
        let mut desk = Desk::new("{}");
        desk.agent(&format!("{start}; echo wrong >>a"));
        desk.submit("Fix a", finding("blocker", "a"));
        desk.agent("git checkout -q a; echo other >>a; echo other >b");
        assert_eq!(desk.submit("Other", pass())["unitId"], "change:other");
        assert!(!desk.dossier.contains("Wrong") && !desk.dossier.contains("Fix a"));
    }
}

#[test]
fn only_a_person_ends_a_change_that_waits_for_one() {
    let mut desk = Desk::new("{}");
    let mut id = Value::Null;
    for round in 1..=5 {
        (round == 3).then(|| desk.abort(&id).unwrap());
        desk.agent(&format!("echo try {round} >>a"));
        id = desk.submit("Fix", finding("blocker", "a"))["unitId"].clone();
    }
    assert_eq!(desk.abort(&id).unwrap_err().code(), Code::NeedsPerson);
    let refusal = desk.try_submit("Afresh", pass()).unwrap_err();
    assert_eq!((refusal.code(), json!(refusal.unit)), (Code::NeedsPerson, id));
    assert!(desk.tree().contains("[needs a person]"));
}

#[test]
fn a_note_lets_unchanged_work_go_back() {
    let mut desk = Desk::new("{}");
    desk.agent("echo right >a");
    desk.submit("Fix", finding("blocker", "a"));
    assert!(desk.tree().contains("[rejected]"));
    assert_eq!(desk.try_submit("Fix", pass()).unwrap_err().code(), Code::OutOfOrder);
    let noted =
        SubmitArguments { summary: Some("Fix".into()), note: Some("F1 is mistaken".into()), ..Default::default() };
    assert_eq!(desk.submit_as(noted, &|_| pass()).unwrap().data()["signed"], true);
    assert!(desk.dossier.contains("## The author's note\nF1 is mistaken"));
}

#[test]
fn a_blocker_in_signed_work_outlasts_the_increment_that_it_was_found_with() {
    for title in ["One", "Two"] {
        let mut desk = Desk::new("{}");
        desk.agent("echo one >a");
        desk.submit("One", pass());
        desk.agent("git commit -qam One; echo two >b");
        desk.submit(title, finding("blocker", "a"));
        desk.agent("git checkout -q b");
        assert!(!desk.verify().is_signed());
        assert_eq!(desk.submit("One", json!({ "verdict": "fail", "resolved": [] }))["findings"][0]["text"], "Wrong");
        desk.agent("echo mended >a");
        assert_eq!(desk.submit("One", pass())["signed"], true);
        desk.agent("git commit -qam Mend");
        assert!(desk.verify().is_signed());
    }
}

#[test]
fn a_mended_blocker_comes_back_with_the_old_content() {
    let mut desk = Desk::new("{}");
    desk.agent("git switch -qc f; echo wrong >a; git commit -qam Wrong");
    desk.submit("Fix", finding("blocker", "a"));
    desk.agent("git switch -qc g; echo guard >>a; git commit -qam Guard");
    assert_eq!(desk.submit("Fix", pass())["signed"], true);
    desk.agent("git switch -q f; echo more >>b");
    desk.submit("More", pass());
    assert!(desk.dossier.contains("blocker a: Wrong"), "{}", desk.dossier);
}

#[test]
fn a_blocker_that_was_stashed_for_one_round_comes_back() {
    let mut desk = Desk::new("{}");
    desk.agent("echo wrong >>a");
    desk.submit("Fix", finding("blocker", "a"));
    desk.agent("git stash -q; echo other >>b");
    assert_eq!(desk.submit("Fix", pass())["signed"], true);
    desk.agent("git stash pop -q; echo more >>a");
    desk.submit("Fix", pass());
    assert!(desk.dossier.contains("blocker a: Wrong"), "{}", desk.dossier);
}

#[test]
fn a_blocker_on_a_signed_line_suspends_its_sign_off_and_one_on_a_new_line_does_not() {
    for (line, stays_signed) in [(2, false), (3, true)] {
        let mut desk = Desk::new("{}");
        desk.agent("echo one >>a");
        desk.submit("One", pass());
        desk.agent("git commit -qam One; echo two >>a");
        let mut verdict = finding("blocker", "a");
        verdict["findings"][0]["line"] = line.into();
        desk.submit("Two", verdict);
        desk.agent("git checkout -q a");
        assert_eq!(desk.verify().is_signed(), stays_signed);
    }
}

#[test]
fn a_minor_finding_stays_until_a_reviewer_resolves_it() {
    for title in ["Fix", "Tidy"] {
        let mut desk = Desk::new("{}");
        desk.agent("echo one >a");
        assert!(desk.try_submit("Fix", finding("minor", "a")).unwrap().text().contains("costs one small review"));
        desk.agent("echo >>a");
        assert_eq!(desk.submit(title, pass())["findings"][0]["text"], "Wrong");
        desk.agent("echo other >b");
        assert_eq!(desk.submit("Other", pass())["findings"], json!([]));
        desk.agent("echo mended >>a");
        assert_eq!(desk.submit("Mend", json!({ "verdict": "pass", "resolved": ["F1"] }))["findings"], json!([]));
        assert!(desk.dossier.contains("F1 minor") && !desk.tree().contains("Wrong"));
    }
}

#[test]
fn formatting_comes_first_and_only_for_the_changes_files() {
    let mut desk = Desk::new(
        r#"{"format":[{"run":"sed -i.old s/ugly/neat/ {files}; rm -- *.old","paths":["*.txt"]},{"run":"exit 3"}]}"#,
    );
    desk.user("echo ugly >mine.txt");
    desk.agent("echo ugly >\"-it's; new.txt\"; echo ugly >a");
    let submitted = desk.try_submit("Add", pass()).unwrap();
    let said: Vec<String> = submitted.warnings.iter().map(|it| it.line(Audience::Agent)).collect();
    assert!(
        said[0].starts_with("Warning: The formatter failed") && said[1] == "Formatted: -it's; new.txt.",
        "{said:?}"
    );
    assert_eq!((desk.diff(), &*desk.user("cat mine.txt")), (vec!["-first a", "+ugly", "+neat"], "ugly"));
}

#[test]
fn what_the_formatter_did_to_a_committed_file_stays_in_the_next_round() {
    let mut desk = Desk::new(r#"{"format":[{"run":"sed -i.old s/ugly/neat/ {files}; rm -- *.old"}]}"#);
    desk.agent("echo ugly >a; git commit -qam Fix");
    thread::sleep(Duration::from_millis(25));
    desk.submit("Fix", finding("blocker", "a"));
    let data = desk.submit("Fix, as it is", pass());
    assert_eq!((&data["signed"], &data["leftOut"]), (&json!(true), &json!([])));
}

#[test]
fn an_edit_since_the_sign_off_is_named_in_the_reply_the_tree_and_verify() {
    let mut desk = Desk::new("{}");
    desk.agent("git switch -qc topic; echo one >>a; echo two >b");
    let file = desk.project.root.join("a");
    let meddles = |_: &str| (fs::write(&file, "first a\none\nhook\n").unwrap(), pass()).1;
    let submitted =
        desk.submit_as(SubmitArguments { summary: Some("Fix".into()), ..Default::default() }, &meddles).unwrap();
    assert!(submitted.text().ends_with("as it now stands: a.\nNext: undo those edits, or submit again."));
    desk.user("git commit -qam Fix");
    assert!(desk.tree().contains("edited since, and not signed: a\n"));
    assert!(report(&desk.verify()).to_text().contains("Edited since change:topic was signed: a."));
    desk.submit("The hook's line", pass());
    assert!(desk.diff() == ["+hook"] && desk.verify().is_signed() && !desk.tree().contains("edited"));
}

#[test]
fn a_waiver_holds_for_one_check_of_one_change() {
    let mut desk = Desk::new(r#"{"share":true,"checks":[{"name":"old suite","run":"echo not ok; false"}]}"#);
    desk.agent("echo one >a");
    let failure = desk.try_submit("One", pass()).unwrap_err();
    assert!(failure.to_string().contains("/countersign waive old suite <reason>"), "{failure}");
    Desk::at(&desk.project, |workspace| {
        assert!(["old suite", "other reason"].iter().all(|typed| decide::propose_waiver(workspace, typed).is_err()));
        let (change, waiver) = decide::propose_waiver(workspace, "Old Suite red on main").unwrap();
        assert_eq!(Some(&change.id), failure.unit.as_ref());
        decide::waive(workspace, &change.id, &waiver.name, &waiver.reason, None).unwrap();
    });
    desk.agent("echo more >>a");
    assert_eq!(desk.submit("One", pass())["checks"][0]["waived"], "red on main");
    desk.user("git add -A; git commit -qm One");
    let verification = desk.verify_in_a_clone();
    assert!(verification.is_signed() && report(&verification).to_text().contains("commits) waived: red on main"));
    assert_eq!(desk.submit("One", pass())["signed"], true);
    desk.agent("echo two >b");
    for title in ["One", "Two"] {
        assert_eq!(desk.try_submit(title, pass()).unwrap_err().code(), Code::TestsFailed);
    }
}

/// `$n` is the step's number. A line with `WRONG` is rejected when it is first seen.
const MOVES: [&str; 11] = [
    "echo \"WRONG thing number $n\" >>a",
    "echo \"WRONG thing number $n\" >new$n",
    "echo \"task $n\" >>b",
    "echo \"task $n\" >>long",
    "for file in $(grep -l WRONG *); do grep -v WRONG $file >next || true; mv next $file; done",
    "git switch -qc branch$n",
    "git add -A; git commit -q --allow-empty -m Step; git switch -q main",
    "git add -A; git commit -q --allow-empty -m Step",
    "git stash -qu; git switch -qc other$n origin/main; git stash pop -q || { git reset -q --hard; git clean -qfd; }",
    "git add -A; git commit -q --allow-empty -m Step; MOVE_UPSTREAM; git rebase -q origin/main",
    "ABORT",
];

proptest! {
    #![proptest_config(Config { cases: 12, rng_seed: RngSeed::Fixed(22), failure_persistence: None, max_shrink_iters: 30, ..Config::default() })]

    /// The reviewer notices a wrong line only once. After that it goes by the blockers that it is shown.
    #[test]
    fn rejected_content_is_never_signed_unanswered_and_all_agree(moves in proptest::collection::vec(select(&MOVES[..]), 3..8)) {
        let mut desk = Desk::new(SHARE);
        let (rejected, mut id) = (RefCell::new(Vec::<String>::new()), Value::Null);
        for (number, script) in [MOVES[0]].into_iter().chain(moves).enumerate() {
            if script == "ABORT" {
                let _ = desk.abort(&id);
                continue;
            }
            desk.agent(&format!("n={number}; {}", script.replace("MOVE_UPSTREAM", MOVE_UPSTREAM)));
            let wrong: Vec<String> = desk.project.sh("grep WRONG * || true").lines().map(Into::into).collect();
            let judge = |dossier: &str| {
                let new: Vec<&String> = wrong.iter().filter(|line| !rejected.borrow().contains(line)).collect();
                rejected.borrow_mut().extend(new.iter().copied().cloned());
                let found = |line: &&String| json!({ "severity": "blocker", "file": line.split(':').next(), "text": line });
                let is_open = dossier.contains("## Open blockers") && wrong.iter().any(|line| dossier.contains(&format!(": {line}")));
                json!({ "verdict": if is_open || !new.is_empty() { "fail" } else { "pass" }, "findings": new.iter().map(found).collect::<Vec<_>>(), "resolved": [] })
            };
            let words = Some(format!("Step {number}"));
            let data = desk.submit_as(SubmitArguments { summary: words, ..Default::default() }, &judge).map(|it| it.data());
            let is_signed = data.as_ref().is_ok_and(|data| data["signed"] == true);
            id = data.as_ref().map_or(id, |data| data["unitId"].clone());
            prop_assert!(!is_signed || wrong.is_empty(), "{wrong:?} was signed at step {number}: {}", desk.dossier);
            if data.as_ref().is_err_and(|failure| failure.code() == Code::BadInput) {
                continue;
            }
            let footer = Desk::at(&desk.project, |it| desk.watch.update(it, &desk.spans).map(|_| desk.watch.unsigned_count())).unwrap();
            let status = desk.tree().lines().any(|line| line.starts_with('✓') && line.contains(&format!("{} [signed]", id.as_str().unwrap_or_default())));
            let head = desk.project.sh("GIT_INDEX_FILE=../index sh -c 'git add -A; git commit-tree -p HEAD -m All $(git write-tree)'");
            let verified = Desk::at(&desk.project, |it| verify(it, Some("origin/main"), Some(&head))).unwrap().is_signed();
            prop_assert_eq!([verified, is_signed && footer == 0, is_signed && status], [is_signed; 3], "step {}: {:?}\n{}", number, data, desk.tree());
        }
    }
}
