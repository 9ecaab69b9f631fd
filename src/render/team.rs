//! The `countersign` command's help, and its words about records, the policy and the hook.

use super::verify;
use crate::signoff::hook::{Installed, Reach};
use crate::text::{count, excerpt, some_of};
use crate::usecases::hook::Pushed;
use crate::usecases::share::{Export, Pruned};
use crate::view::{Mark, View, plain};

pub const HELP: &str = "Usage: countersign <command> [options]

  verify         Is all that the head adds to the target signed or exempt?
  summary        The same, as Markdown for a pull request
  status         The units in this clone's ledger
  log <unit>     One unit's history
  init           Propose .countersign/policy.json, and write it once you agree
  export [unit]  Write the records that cover the working tree, or one unit's
  prune          Remove the records that the target already holds
  hook install   Verify before each push
  hook remove    Stop doing so
  hook run       Verify the refs on standard input, or else HEAD, for a hook of your own

  --base <ref>   The target. Default: the setting targetBranch, the remote's default, main, master or trunk
  --head <ref>   For verify and summary. Default: HEAD
  --yes          For init: write without asking
  --json         Print the result as JSON
  --help, --version

Exit codes: 0 signed or done, 1 not signed, 2 cannot tell or cannot do it.";

/// A command line that cannot be followed.
pub enum Misuse {
    Unparsed(String),
    UnknownCommand(String),
    NeedsUnit,
    NeedsHookAction,
    NotTaken { command: String, option: &'static str },
}

pub fn misuse(misuse: &Misuse) -> String {
    let problem = match misuse {
        Misuse::Unparsed(problem) => format!("{}.", excerpt(problem.split(". ").next().unwrap_or_default())),
        Misuse::UnknownCommand(words) => format!("There is no command \"{}\".", excerpt(words)),
        Misuse::NeedsUnit => "Name the unit: countersign log <unit>.".into(),
        Misuse::NeedsHookAction => "Say which: hook install, or hook remove.".into(),
        Misuse::NotTaken { command, option } => format!("{} takes no {option}.", excerpt(command)),
    };
    format!("{problem} `countersign --help` lists the commands and their options.")
}

pub const CONFIRM_POLICY: &str = "Write this policy?";
pub const NOT_CONFIRMED: &str = "Nothing was written. `countersign init --yes` writes it without asking.";

pub fn written(paths: &[String]) -> View {
    let mut view = View::default();
    for path in paths {
        view.marked(0, Mark::Done, &format!("Wrote {path}"));
    }
    view.line(0, "Commit the records with the work.");
    view
}

pub fn export(Export { written: paths, verification }: &Export) -> View {
    let mut view = match (paths.is_empty(), verification.is_signed()) {
        (false, _) => written(paths),
        (true, true) => plain("Nothing to write: the working tree has every record that it needs."),
        (true, false) => plain("Nothing to write: the ledger has no sign-off that would help."),
    };
    if !verification.is_signed() {
        view.blank();
        view.rows.extend(verify::report(verification).rows);
    }
    view
}

pub fn pruned(Pruned { target, removed }: &Pruned) -> View {
    let target = excerpt(&target.name);
    plain(&match removed.len() {
        0 => format!("Nothing to remove: no record here is on {target} already."),
        number => {
            format!("Removed {} that {target} holds. Commit that: it needs no sign-off.", count(number, "record"))
        }
    })
}

pub fn hook_installed(Installed { hook, chained, reach }: &Installed) -> View {
    let place = if reach.is_per_worktree { "worktree" } else { "clone" };
    let mut view = plain(&format!("{} now verifies each push from this {place}.", hook.display()));
    if reach.is_per_worktree {
        view.line(
            0,
            "core.hooksPath is relative, so each worktree has its own hooks. A push from a new one is not verified \
        until you have run `countersign hook install` there too.",
        );
    }
    if let Some(problem) = inactive_hook(reach) {
        view.marked(0, Mark::Attention, &problem);
    }
    if let Some(chained) = chained {
        view.line(0, &format!("The hook that was there is now {}, and runs afterwards.", chained.display()));
    }
    view.line(0, "`git push --no-verify` gets past it.");
    view
}

pub fn inactive_hook(Reach { inactive, .. }: &Reach) -> Option<String> {
    let dirs: Vec<_> = inactive.iter().map(|dir| dir.display()).collect();
    let remedy = "Run `countersign hook install` there, after any hook manager has set up its own hooks.";
    (!dirs.is_empty())
        .then(|| format!("The hook is inactive in {}, so a push from there is not verified. {remedy}", some_of(&dirs)))
}

pub fn hook_removed(was_installed: bool) -> View {
    plain(if was_installed { "Pushes from this clone are no longer verified." } else { "The hook was not installed." })
}

/// It does not name `--no-verify`: an agent reads this too, and getting past the hook is for a person to choose.
pub fn pushed(pushed: &[Pushed]) -> View {
    let mut view = View::default();
    for Pushed { branch, verification, is_assumed } in pushed {
        let branch = excerpt(branch);
        if *is_assumed {
            view.line(0, "countersign: no refs came on standard input, so HEAD is verified, which may not be what is pushed. Unless \
            there was nothing to push, have your hook pass on git's input (in lefthook, use_stdin: true).");
        }
        match verification {
            None => {
                view.line(0, &format!("countersign: {branch} is the target and is new there, so it is not verified."))
            }
            Some(verification) => {
                let result = if verification.is_signed() { "may be pushed" } else { "may not be pushed" };
                view.line(0, &format!("countersign: {branch} {result}."));
                view.rows.extend(verify::report(verification).rows);
            }
        }
    }
    view
}
