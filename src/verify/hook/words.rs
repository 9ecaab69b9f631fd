//! Installing the hook, and what it found, in words.

use super::{Installed, Reach};
use crate::text::{excerpt, some_of};
use crate::verify::push::Pushed;
use crate::verify::words as verify_words;
use crate::view::{Mark, View, plain};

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
                view.rows.extend(verify_words::report(verification).rows);
            }
        }
    }
    view
}
