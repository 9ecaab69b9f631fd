use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::git::failure::GitFailure;
use crate::git::replay::Likeness;

/// We edit the end of `shared`, and the target edits its start.
const START: &str = "seq 40 >shared; c shared; git switch -qc f";
const WORK: &str = "echo ours >>shared; git commit -qam ours; c a";
const MOVE_MAIN: &str = r#"here=$(git branch --show-current); git switch -q main
    { echo "theirs $n"; cat shared; } >next; mv next shared; git add shared; c "theirs$n"; git switch -q "$here""#;

const REWRITES: [&str; 8] = [
    r#"git commit -q --amend --allow-empty -m "reworded $n""#,
    "git reset -q --soft $(git merge-base HEAD main); git commit -qm squash",
    "MOVE_MAIN",
    "MOVE_MAIN; git rebase -q main",
    "MOVE_MAIN; git merge -q main",
    "git branch -m f$n",
    "signoff s$n",
    "git reflog expire --expire=now --all; git gc -q --prune=now",
];

/// Each with the file that it edits. None undoes another.
const EDITS: [(&str, &str); 6] = [
    ("sed 's/ours/ours /' shared >next; mv next shared", "shared"),
    (r"printf '\r\n' >>a", "a"),
    (r"printf '\0late' >>a", "a"),
    ("chmod +x root", "root"),
    ("touch empty", "empty"),
    ("echo more >>root", "root"),
];

fn step() -> impl Strategy<Value = (&'static str, Option<&'static str>)> {
    prop_oneof![
        4 => select(&REWRITES[..]).prop_map(|script| (script, None)),
        1 => select(&EDITS[..]).prop_map(|(script, path)| (script, Some(path))),
    ]
}

proptest! {
    #![proptest_config(Config { cases: 12, rng_seed: RngSeed::Fixed(11), failure_persistence: None, max_shrink_iters: 20, ..Config::default() })]

    #[test]
    fn a_verdict_stands_only_for_the_same_change_and_the_diff_is_the_units_own(
        steps in proptest::collection::vec(step(), 1..6),
        is_wave: bool,
        follows_previous: bool,
    ) {
        let project = Project::new(START);
        let start = if is_wave { project.design() } else { Start::Target };
        project.sh(WORK);
        let signed = project.work(&start, None);
        project.git().pin("unit", &signed).unwrap();
        let (mut previous, mut edited) = (signed.clone(), std::collections::BTreeSet::new());
        for (number, (script, path)) in steps.into_iter().enumerate() {
            project.sh(&format!("n={number}; {}", script.replace("MOVE_MAIN", MOVE_MAIN)));
            edited.extend(path);
            let now = project.work(&start, follows_previous.then_some(&previous));
            project.git().pin("unit", &now).unwrap();

            let likeness = project.git().compare(&signed.delta, &now.delta).unwrap();
            prop_assert_eq!(likeness == Likeness::Different, !edited.is_empty());
            let own: Vec<_> = (&edited | &["a", "shared"].into()).into_iter().collect();
            prop_assert_eq!(project.paths(&now), own.join(" "));
            prop_assert!(!project.patch(&now).contains("+theirs") && !project.patch(&now).contains("-theirs"));
            let since = project.git().increment(&signed.delta, &now.delta).unwrap().unwrap();
            let increment = project.git().changed_files(&since, &now.delta.tree).unwrap();
            prop_assert!(increment.iter().map(|file| file.path.as_str()).eq(edited.iter().copied()));

            project.sh("git add .; git diff --cached --quiet || git commit -qm edit");
            previous = now;
        }
    }
}

#[test]
fn no_merge_driver_makes_a_conflict_clean() {
    let project = Project::new(
        "echo '* merge=union' | tee .gitattributes >.git/info/attributes; c .gitattributes; git switch -qc f; echo ours >>root; git commit -qam ours",
    );
    let signed = project.submit().delta;
    project.sh("git switch -q main; echo theirs >>root; git commit -qam theirs; git rebase -q main f");
    let now = project.submit().delta;
    assert_eq!(project.git().compare(&signed, &now).unwrap(), Likeness::Different);
    assert_eq!(project.git().increment(&signed, &now).unwrap(), None);
}

#[test]
fn a_rebased_change_replays_backwards_to_the_signed_tree() {
    let project = Project::new(&format!("{START}; {WORK}"));
    let signed = project.submit().delta;
    project.sh(&format!("{MOVE_MAIN}; git rebase -q main"));
    assert_eq!(project.git().replay(&project.submit().delta, &signed.base_tree).unwrap(), Some(signed.tree));
}

#[test]
fn a_git_that_cannot_replay_carries_identical_trees_only() {
    let mut project = Project::new(&format!("{START}; {WORK}"));
    let signed = project.submit().delta;
    project.sh(&format!("{MOVE_MAIN}; git rebase -q main"));
    let now = project.submit().delta;
    project.sh(
        r#"printf '#!/bin/sh\ncase "$*" in *--merge-base=*) exit 129;; esac\nexec %s "$@"' "$(command -v git)" >../git
           chmod +x ../git"#,
    );
    project.context.env.prepend_path(project.temp.path());
    assert_eq!(
        [&now, &signed].map(|it| project.git().compare(it, &now).unwrap()),
        [Likeness::Same, Likeness::GitTooOld]
    );
    assert_refused(project.git().replay(&signed, &now.base_tree), GitFailure::GitTooOld);
}
