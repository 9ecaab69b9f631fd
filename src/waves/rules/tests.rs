//! The rules as tables. A history is a list of words, each one event on the wave `w` or its parent `p`.

use serde_json::json;

use super::*;
use crate::actor::{Actor, Signature};
use crate::change::next::Wait;
use crate::change::state::Status;
use crate::evidence::outcome::{CheckRun, Tested};
use crate::failure::Code as Refused;
use crate::failure::Code::*;
use crate::git::work::{BaseOrigin, Delta, Work};
use crate::ids::{CommitId, SessionId, TreeId, UnitId};
use crate::policy::settings::Settings;
use crate::review::verdict::{Review, Verdict};
use crate::store::Fold;
use crate::store::event::{Child, EngineKind, Event, Layer, NewWork, Plan, Recorded, Step};
use crate::waves::next::next_of;
use crate::waves::roles::Role;

const APPROVED: &str = "design pass";
const TESTED: &str = "design pass commit green";
const SIGNED: &str = "design pass commit green pass";

fn actor(name: &str) -> Actor {
    Actor::fresh(SessionId::new(name))
}

fn step(word: &str, unit: &Unit, serial: usize) -> Step {
    let review = |verdict| {
        Step::Review(Review::plain(unit.change.content_id(unit.subject()).unwrap(), verdict, "x".into(), true))
    };
    let test = |passed| {
        let (commit, runs) =
            (unit.change.commit.clone().unwrap(), vec![CheckRun::reported("x".into(), passed, 0, String::new())]);
        Step::Checks(Tested {
            commit,
            runs,
            red: None,
            policy: None,
            untracked: Vec::new(),
            untracked_count: 0,
            overlooked: Vec::new(),
            voids_review: false,
        })
    };
    let execute = |base: &str, tree: &str, is_replay| {
        let delta = Delta { base: None, base_tree: TreeId::new(base), tree: TreeId::new(tree) };
        let (commit, origin) = (CommitId::new(serial.to_string()), BaseOrigin::Design);
        let work = Work { commit, is_snapshot: false, head: None, delta, bases: Vec::new(), branch: None, origin };
        Step::Work(Recorded { code: Some(NewWork { is_replay, ..NewWork::of(Box::new(work)) }), ..Recorded::default() })
    };
    let tree = unit.change.delta().map_or("", |delta| delta.tree.as_str());
    match word {
        "design" => Step::Design(Plan::of(json!(serial))),
        "pass" | "approve" => review(Verdict::Pass),
        "fail" | "reject" => review(Verdict::Fail),
        "commit" => execute("base", &serial.to_string(), false),
        "reword" => execute("base", tree, false),
        "rebase" => execute("moved", "replayed", true),
        "widen" => execute("older", tree, false),
        "revert" => execute("base", "2", false),
        "revert-to-rebased" => execute("moved", "replayed", false),
        "green" => test(true),
        "red" => test(false),
        "unsigned" => Step::Unsigned { subject: unit.subject() },
        "retrospect" => Step::Retrospect { note: String::new() },
        "close" => Step::Close,
        "split" => {
            let child =
                Child { unit_id: UnitId::new("w"), layer: Layer::Wave, objective: "x".into(), depends_on: vec![] };
            Step::Work(Recorded { children: vec![child], ..Recorded::default() })
        }
        _ => panic!("{word}"),
    }
}

fn play(history: &str) -> State {
    let mut state = State::default();
    let (root, layer) = if history.starts_with("p:") { ("p", Layer::Slice) } else { ("w", Layer::Wave) };
    let engine = if history.starts_with("on-cw1") { EngineKind::Cw1 } else { EngineKind::Builtin };
    let create = Step::Create { layer, engine, objective: "x".into(), parent: None };
    state.apply(Event::new(&UnitId::new(root), create, Signature::OUTSIDE));
    for (serial, word) in history.split_whitespace().filter(|word| *word != "on-cw1").enumerate() {
        let (id, word) = word.split_once(':').unwrap_or(("w", word));
        let signature = match word {
            "approve" | "reject" => Caller::Person.signature(),
            "pass" | "fail" => Caller::Agent(&actor("reviewer")).signature(),
            _ => Caller::Agent(&actor(&format!("author-of-{id}"))).signature(),
        };
        let id = UnitId::new(id);
        state.apply(Event::new(&id, step(word, state.unit(&id).unwrap(), serial), signature));
    }
    state
}

fn facts(state: &State, unit: &Unit) -> Facts {
    state.facts(&unit.change, &Settings { max_review_rounds: 2, ..Settings::default() })
}

/// `attempt` is who, and what: `person reject`, `reviewer exec-review`, `author-of-p p:closeout`.
fn refusal(history: &str, attempt: &str) -> Option<Refused> {
    let (state, (who, what)) = (play(history), attempt.split_once(' ').unwrap());
    let (id, what) = what.split_once(':').unwrap_or(("w", what));
    let (unit, agent) = (state.unit(&UnitId::new(id)).unwrap(), actor(who));
    let caller = if who == "person" { Caller::Person } else { Caller::Agent(&agent) };
    let action = if what == "reject" { Action::reviewing(unit.subject()) } else { what.parse().unwrap() };
    let executor = (action == Action::Execute).then_some((Role::executing(unit.is_wave()), unit.is_wave()));
    let attempt = Attempt { executor, is_veto: what == "reject", ..Attempt::new(caller, &unit.id, action) };
    let result = permit(&state, unit, &facts(&state, unit), attempt);
    result.err().map(|failure| failure.code())
}

#[track_caller]
fn assert_table(rows: &[(&str, &str, &str, Option<Refused>)]) {
    for (start, rest, attempt, expected) in rows {
        assert_eq!(refusal(format!("{start} {rest}").trim(), attempt), *expected, "{start} {rest} → {attempt}");
    }
}

#[test]
fn a_reviewer_has_a_clean_record() {
    assert_table(&[
        ("design", "", "author-of-w design-review", Some(NotIndependent)),
        ("design", "", "stranger design-review", None),
        ("p:design p:pass p:split", "design", "author-of-p design-review", Some(NotIndependent)),
        ("p:design p:pass p:split", "design p:design", "author-of-w p:design-review", None),
        (TESTED, "", "reviewer exec-review", None),
    ]);
}

#[test]
fn a_verdict_is_about_exact_content() {
    assert_table(&[
        (APPROVED, "design", "dev execute", Some(ContentChanged)),
        (APPROVED, "design pass", "dev execute", None),
        (SIGNED, "commit green", "owner closeout", Some(ContentChanged)),
        (SIGNED, "reword", "owner closeout", None),
        (SIGNED, "rebase", "owner closeout", Some(Unproven)),
        (SIGNED, "rebase green", "owner closeout", None),
        (SIGNED, "widen green", "owner closeout", Some(ContentChanged)),
        (SIGNED, "commit green fail revert green", "owner closeout", None),
        (TESTED, "fail commit green pass revert green", "owner closeout", Some(Unproven)),
        (SIGNED, "design pass revert green", "owner closeout", Some(ContentChanged)),
        (SIGNED, "design pass commit green", "owner closeout", Some(ContentChanged)),
    ]);
}

#[test]
fn no_step_rests_on_a_claim() {
    assert_table(&[
        ("", "", "reviewer design-review", Some(OutOfOrder)),
        ("design", "", "dev execute", Some(Unproven)),
        ("design fail", "", "dev execute", Some(Unproven)),
        (APPROVED, "", "dev test", Some(Unproven)),
        (APPROVED, "commit", "reviewer exec-review", Some(Unproven)),
        (APPROVED, "commit red", "reviewer exec-review", Some(Unproven)),
        (APPROVED, "commit red green", "reviewer exec-review", None),
        (TESTED, "", "owner closeout", Some(Unproven)),
        (SIGNED, "red", "owner closeout", Some(Unproven)),
        (SIGNED, "", "owner closeout", None),
        (SIGNED, "close", "dev execute", Some(OutOfOrder)),
        ("p:design p:pass p:split", "", "owner p:closeout", Some(Unproven)),
        ("p:design p:pass p:split", "design pass commit green pass close", "owner p:closeout", None),
        ("p:design p:pass p:split", "design pass p:design p:fail", "dev execute", Some(Unproven)),
        ("p:design p:pass p:split", "design pass p:design", "dev execute", None),
    ]);
}

#[test]
fn unsigned_reviews_do_not_count() {
    assert_table(&[
        ("design unsigned", "", "dev execute", Some(UnsignedReview)),
        ("design unsigned", "pass", "dev execute", None),
        (TESTED, "unsigned", "owner closeout", Some(UnsignedReview)),
    ]);
}

#[test]
fn loops_end() {
    assert_table(&[
        ("design fail", "", "owner design", None),
        ("design fail design fail", "", "owner design", Some(NeedsPerson)),
        ("design fail design fail", "", "owner abort", Some(NeedsPerson)),
        ("design fail design fail", "reject", "owner design", None),
    ]);
}

#[test]
fn a_person_can_always_decide() {
    assert_table(&[
        ("design fail design fail", "", "person design-review", None),
        (APPROVED, "commit red", "person reject", None),
        (APPROVED, "commit red", "person exec-review", Some(Unproven)),
        (TESTED, "reject rebase commit green", "reviewer exec-review", None),
        (TESTED, "reject rebase commit revert-to-rebased green", "reviewer exec-review", Some(OutOfOrder)),
        (TESTED, "reject rebase design pass revert-to-rebased green", "reviewer exec-review", Some(OutOfOrder)),
        (TESTED, "reject rebase green approve commit revert-to-rebased green", "reviewer exec-review", None),
        (TESTED, "fail rebase commit revert-to-rebased green", "reviewer exec-review", None),
        (TESTED, "reject", "reviewer exec-review", Some(OutOfOrder)),
        (TESTED, "reject reword", "reviewer exec-review", Some(OutOfOrder)),
        (TESTED, "reject rebase green", "reviewer exec-review", Some(OutOfOrder)),
        (TESTED, "reject widen green", "reviewer exec-review", Some(OutOfOrder)),
        (TESTED, "reject design pass revert green", "reviewer exec-review", Some(OutOfOrder)),
        (TESTED, "reject widen green approve", "owner closeout", None),
        (TESTED, "reject commit green", "reviewer exec-review", None),
    ]);
}

#[test]
fn the_status_and_the_next_step_follow_the_first_unmet_requirement() {
    let rows = [
        ("", Status::Created, Wait::Step, Action::Design),
        ("design", Status::Designing, Wait::Review(Subject::Design), Action::DesignReview),
        ("design fail", Status::Designing, Wait::Rework(Subject::Design), Action::Design),
        (APPROVED, Status::DesignReviewed, Wait::Step, Action::Execute),
        ("design pass commit", Status::Executing, Wait::Step, Action::Test),
        ("design pass commit red", Status::Executing, Wait::RedChecks, Action::Execute),
        (TESTED, Status::Tested, Wait::Review(Subject::Code), Action::ExecReview),
        ("design pass commit green unsigned", Status::Tested, Wait::Review(Subject::Code), Action::ExecReview),
        (SIGNED, Status::ExecReviewed, Wait::Step, Action::Closeout),
        ("on-cw1 design pass commit green pass", Status::ExecReviewed, Wait::Step, Action::Retrospect),
        ("on-cw1 design pass commit green pass retrospect", Status::Retrospected, Wait::Step, Action::Closeout),
    ];
    for (history, status, wait, action) in rows {
        let state = play(history);
        let unit = state.unit(&UnitId::new("w")).unwrap();
        let (next, due) = next_of(&state, state.item(&unit.id).unwrap(), &facts(&state, unit));
        assert_eq!((unit.status(), next.wait, due), (status, wait, Some(action)), "{history}");
        assert_eq!(refusal(history, &format!("stranger {action}")), None, "the next step after {history} is allowed");
    }
}
