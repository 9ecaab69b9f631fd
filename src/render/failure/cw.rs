//! What went wrong with cw.

use crate::model::failure::{CwFailure, CwLacks, Unusable};
use crate::text::excerpt;
use crate::waves::cw::words::{INSTALL_CW, engine_name};

pub fn describe(failure: &CwFailure) -> String {
    match failure {
        CwFailure::Missing => format!("cw is not on PATH. Install it: {INSTALL_CW}"),
        CwFailure::Unusable { path, why } => format!("{} {}", path.display(), unusable(why)),
        CwFailure::OtherVersion { found, unit, wanted } => {
            let wanted = engine_name(*wanted);
            format!(
                "The cw on PATH is {found}. {unit} was created on {wanted} and stays there. Put {wanted} first on \
                 PATH, or abort the unit."
            )
        }
        CwFailure::Exited { status, said } => format!("cw ended with {status}.\n{said}"),
        CwFailure::Unreadable { said } => {
            format!("cw exited with 0 but its answer cannot be read. Run /countersign doctor.\n{said}")
        }
        CwFailure::Gate { said } => format!("cw's gate said no: {said}"),
        CwFailure::WroteToStderr(notice) => format!(
            "cw wrote to stderr, and failOnStderr is on. The call itself took effect: read status before you repeat \
             it.\n{notice}"
        ),
        CwFailure::NoSuchUnit { said } => format!("cw has no such unit; list shows the ids.\n{said}"),
        CwFailure::NoUnitNamed(id) => format!("cw has no unit {id}; list shows the ids."),
        CwFailure::LostUnit(id) => format!(
            "The ledger holds {id}, but cw does not. cw keeps its units in your home directory, by the repository's \
             path: if either has changed, change it back. Otherwise abort the unit, and create one with a new slug."
        ),
        CwFailure::UnitExists(id) => format!("{id} already exists in cw. Carry on with it, or choose a new slug."),
        CwFailure::UnitHasEnded(id, status) => format!("{id} is {status} in cw. Create a new unit for more work."),
        CwFailure::ParentNotExecuted { unit, parent } => {
            format!("{unit} starts once cw_planning has executed {parent}.")
        }
        CwFailure::NotInSplit { unit, parent } => {
            format!("{unit} is not in the split of {parent}. A replan of that can add it.")
        }
        CwFailure::IllegalId(id) => {
            format!("\"{}\" is no id on cw 2.x. Use a-z, digits and '-', and start with a letter.", excerpt(id))
        }
        CwFailure::ChildNeedsObjective(id) => format!("The split's \"{id}\" is new, so it needs an \"objective\"."),
        CwFailure::NeedsRetrospective => "cw 1.x closes a unit only after retrospect. Call that first.".into(),
        CwFailure::NeedsPassingRun => "a code review needs a passing test run. Use cw_dev test first.".into(),
        CwFailure::Lacks(what) => lacks(what),
    }
}

fn unusable(why: &Unusable) -> String {
    let broken = |cause: String| {
        format!("does not answer --version ({cause}). If it is coding-workflow's cw, reinstall it: {INSTALL_CW}")
    };
    match why {
        Unusable::Foreign { version } => format!(
            "is another program (its version is \"{version}\"). Put coding-workflow's cw first on PATH: {INSTALL_CW}"
        ),
        Unusable::UnknownMajor(version) => format!(
            "is version {version}, and pi-countersign knows only 1.x and 2.x. Update pi-countersign, or run: \
             {INSTALL_CW}@2"
        ),
        Unusable::LacksTypescript => "crashes at start, because cw 1.x needs a package that it does not declare. Run: \
                                      npm install -g typescript@5"
            .into(),
        Unusable::LacksSha256 => "is cw 2.x, which cannot record a commit of a SHA-256 repository.".into(),
        Unusable::Crashes { status, said } => broken(format!("{status}: {}", excerpt(said))),
        Unusable::DoesNotRun(failure) => broken(excerpt(&super::failure(failure))),
    }
}

fn lacks(what: &CwLacks) -> String {
    match what {
        CwLacks::Reject => "cw 1.x cannot record a reject. A Workflow keeps it in the ledger.".into(),
        CwLacks::DesignAfterExecute => {
            "After execute, cw 1.x can only abandon items or change testCommand and testCwd, with replan. For \
             more than that, abort the unit and create another."
                .into()
        }
        CwLacks::ThirdLevel => "cw 2.x has two levels, so a child's layer must be wave.".into(),
        CwLacks::ExecuteWithoutCommit => {
            "cw 2.x has no execute: a wave needs commitHash, and a parent's children were created with its design."
                .into()
        }
        CwLacks::Step(action) => format!("cw 2.x has no {action}: only a Workflow can keep that step, in its ledger."),
        CwLacks::Closeout { status } => {
            format!("cw 2.x has no closeout: a unit closes by its code review, and this one is {status}.")
        }
    }
}
