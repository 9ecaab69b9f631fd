//! Sentences about a change and its base.

use super::work::{Branch, LeftOut, MAX_UNTRACKED_BYTES, Unasked, Widening, WorkNote};
use crate::ids::CommitId;
use crate::text::{count, excerpt, list_by, printable, some_files, some_of};

pub const TAKE_OVERLOOKED: &str =
    "git update-index --no-skip-worktree, or --no-assume-unchanged, takes such an edit in.";

pub fn branch(branch: &Branch) -> String {
    match branch {
        Branch::Named(name) => format!("branch {}", excerpt(name)),
        Branch::Detached(dir) => format!("the detached HEAD of {}", printable(dir)),
    }
}

pub fn commit_list(commits: &[(CommitId, String)]) -> String {
    some_of(&commits.iter().map(|(id, subject)| format!("{} {}", id.short(), excerpt(subject))).collect::<Vec<_>>())
}

pub fn note(note: &WorkNote) -> String {
    match note {
        WorkNote::OlderThanDesign { commit } => format!(
            "Commit {} was there before the design. If the work is in another commit or worktree, execute again with \
             its hash.",
            commit.short()
        ),
        WorkNote::OnlyLastCommit { commit } => format!(
            "The diff holds commit {} alone. If the work starts earlier, give the commit before it as base.",
            commit.short()
        ),
        WorkNote::DesignedElsewhere { designed_on, made_on } => {
            format!("The design was made on {}, but the work is on {}.", branch(designed_on), branch(made_on))
        }
        WorkNote::BeforeBase { commits } => {
            format!(
                "The branch also has {} before the base, unsigned and not in this diff: {}.",
                count(commits.len(), "commit"),
                commit_list(commits)
            )
        }
        WorkNote::Widened(why) => {
            let reason = match why {
                Widening::StartRewritten => "the commit that it started from is no longer in its history",
                Widening::NoCommonAncestor => "it shares no history with its start or with the target",
                Widening::BasesConflict => "its start and the merged target could not be combined",
            };
            format!("The diff may hold more than this work, because {reason}. Give base to narrow it.")
        }
        WorkNote::GivenBaseDiverged { given, used } => format!(
            "Base {} is not in the work's history, so the diff starts at {}, where the two part.",
            given.short(),
            used.short()
        ),
        WorkNote::LeftOut(files) => left_out(files),
        WorkNote::NoTarget => "No target branch was found, so commits made earlier are not in the diff. Set \
                               targetBranch, or give base."
            .into(),
    }
}

/// It does not advise adding a credential, because an agent would.
pub fn left_out(left_out: &[LeftOut]) -> String {
    let megabytes = MAX_UNTRACKED_BYTES / (1024 * 1024);
    let kinds = [
        (
            Unasked::Credential,
            "it looks like a credential".into(),
            "Do not commit it, unless it is no secret: git add takes it in.",
        ),
        (
            Unasked::Large,
            format!("it is untracked and over {megabytes} MB"),
            "If it is part of the work, git add takes it in.",
        ),
        (Unasked::Overlooked, "git is told to overlook its edit".into(), TAKE_OVERLOOKED),
    ];
    let lines = kinds.into_iter().filter_map(|(why, kind, way_in): (_, String, _)| {
        let paths: Vec<String> = left_out.iter().filter(|file| file.why == why).map(|file| file.path.clone()).collect();
        (!paths.is_empty()).then(|| format!("Left out of the change, because {kind}: {}. {way_in}", some_files(&paths)))
    });
    list_by(lines, "\n")
}

/// The files that are not the task's. That is no cause for a warning.
pub fn others(left_out: &[LeftOut]) -> Option<String> {
    let others = left_out.iter().filter(|file| matches!(file.why, Unasked::OtherEdit | Unasked::OtherFile));
    let paths: Vec<String> = others.map(|file| file.path.clone()).collect();
    let advice = "Leave them be, and commit only the task's files. If one belongs to it, give paths.";
    (!paths.is_empty()).then(|| format!("Left out, as no part of this task: {}. {advice}", some_files(&paths)))
}

pub fn new_files(paths: &[String]) -> Option<String> {
    (!paths.is_empty()).then(|| format!("New in the change: {}.", some_files(paths)))
}
