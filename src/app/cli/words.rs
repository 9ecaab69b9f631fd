//! The `countersign` command's help, and its words about records, the policy and the hook.

use crate::change::share::{Export, Pruned};
use crate::text::{count, excerpt};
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
        view.rows.extend(crate::verify::words::report(verification).rows);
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
