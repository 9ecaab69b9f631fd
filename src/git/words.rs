//! Sentences about a change and its base.

use super::work::{Branch, LeftOut, MAX_UNTRACKED_BYTES, Unasked, Widening, WorkNote};
use crate::ids::CommitId;
use crate::model::failure::ChangeFailure;
use crate::text::{count, excerpt, last_lines, list_by, printable, some_files, some_of};

const TAKE_OVERLOOKED: &str = "git update-index --no-skip-worktree, or --no-assume-unchanged, takes such an edit in.";

pub fn branch(branch: &Branch) -> String {
    match branch {
        Branch::Named(name) => format!("branch {}", excerpt(name)),
        Branch::Detached(dir) => format!("the detached HEAD of {}", printable(dir)),
    }
}

pub fn commit_list(commits: &[(CommitId, String)]) -> String {
    some_of(&commits.iter().map(|(id, subject)| format!("{} {}", id.short(), excerpt(subject))).collect::<Vec<_>>())
}

fn git_said(stderr: &str) -> String {
    printable(&last_lines(stderr, 10))
}

pub fn failure(failure: &ChangeFailure) -> String {
    use ChangeFailure::*;
    match failure {
        NoRepository { dir } => format!("{} is not in a git repository. Run git init and commit.", dir.display()),
        RepositoryByVariable { git_dir } => format!(
            "This repository is given only by GIT_DIR, and pi-countersign does not follow GIT_DIR or GIT_WORK_TREE. \
             Work in a checkout that has a .git, or put a file named .git at the top of this one, holding: gitdir: {}",
            printable(git_dir)
        ),
        GitMissing => "git is not on PATH. Install it, or start Pi with a PATH that has it.".into(),
        GitFailed { command, stderr } => format!("git {command} failed: {}", git_said(stderr)),
        GitTooOld => "Following a change onto another base needs git 2.40 or later. Upgrade git.".into(),
        TemporaryFile { error } => {
            format!("Could not use a temporary file: {error}. Check permissions and free space, then try again.")
        }
        NotFetched { stderr } => format!(
            "This partial clone lacks files of the change and could not fetch them. Try again when its remote can be \
             reached. git said: {}",
            git_said(stderr)
        ),
        ObjectGone { id } => format!(
            "{} is no longer in the repository. If it was rebased or amended, record its successor.",
            excerpt(id)
        ),
        UnknownTarget { setting } => format!(
            "The setting targetBranch is \"{}\", which names no local or remote branch. Fetch that branch, or correct \
             the setting.",
            excerpt(setting)
        ),
        ShallowHistory => "this shallow clone ends before the start of the work, so the diff could miss some of it. \
                           Give the commit before the work as base, or run git fetch --unshallow."
            .into(),
        MergeUnfinished => "a merge or a conflict is unfinished in the working tree, so the work cannot be told from \
                            what is being merged. Try again once it is finished, or give a commitHash."
            .into(),
        DirtySubmodules { paths } => format!(
            "a reviewer would not see the uncommitted files inside these submodules: {}. If they are your work, commit \
             them in the submodule. If not, leave them and give a commitHash.",
            some_files(paths)
        ),
        NestedRepositories { paths } => format!(
            "a reviewer would not see inside these nested git repositories: {}. If they are your work, make them \
             submodules or plain directories. If not, have git ignore them, or give a commitHash.",
            some_files(paths)
        ),
        LfsAbsent { path } => format!(
            "the change moves {} into Git LFS, and this clone lacks its content, so no reviewer can see it. Run git \
             lfs fetch, or keep the file in git itself.",
            excerpt(path)
        ),
        OverlookedInChange { paths } => format!(
            "the checks would not run on the change, because these of its files have further edits that git is told to \
             overlook: {}. {TAKE_OVERLOOKED} To keep them out, commit the work and run git worktree add --detach <new \
             directory>, so that the checks run there.",
            some_files(paths)
        ),
        NotCheckedOut { dir, commit, is_snapshot: true, differs } => format!(
            "the tests cannot run, because {} has changed since snapshot {} was taken: {}. Submit the work again as it \
             stands.",
            dir.display(),
            commit.short(),
            some_files(differs)
        ),
        NotCheckedOut { dir, commit, is_snapshot: false, differs } => format!(
            "the tests cannot run, because no worktree holds commit {short}. In {}, these files differ from it: {}. If \
             the work has moved on, record its newest commit. Otherwise leave them as they are, and run git worktree \
             add --detach <new directory> {short}.",
            dir.display(),
            some_files(differs),
            short = commit.short()
        ),
        EndNotFound { branch: place, commit } => format!(
            "the work at {} was on {}, whose end cannot be found, and the target does not hold it. Check the work out \
             on a branch and try again.",
            commit.short(),
            place.as_ref().map_or_else(|| "a branch".into(), branch)
        ),
        SeveralEnds { branches, commit } => format!(
            "the work at {} goes on in several places: {}. Record the newest commit of the one that will be merged.",
            commit.short(),
            some_of(&branches.iter().map(branch).collect::<Vec<_>>())
        ),
    }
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

pub fn new_files(paths: &[String]) -> Option<String> {
    (!paths.is_empty()).then(|| format!("New in the change: {}.", some_files(paths)))
}
