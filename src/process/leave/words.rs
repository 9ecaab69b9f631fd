//! The question before a command runs, and the refusal where nobody has said yes.

use super::trust::Unallowed;
use crate::policy::POLICY_FILE;
use crate::text::{excerpt, list_by, some_of, visible};
use crate::view::Dialog;

/// Each command stands whole, with nothing in it that a terminal could hide.
pub fn dialog(commands: &[Unallowed]) -> Dialog {
    let group = |is_policys: bool, heading: String| {
        let own = commands.iter().filter(|it| it.is_policys == is_policys);
        let lines = list_by(own.map(|it| format!("  $ {}", visible(&it.command).replace('\n', "\n    "))), "\n");
        (!lines.is_empty()).then(|| format!("{heading}\n{lines}"))
    };
    let groups = [
        group(true, format!("From {POLICY_FILE}, in a project that Pi does not trust:")),
        group(false, "From the agent, which has no shell of its own:".into()),
        Some("They run with your rights, and may run the project's own code. A yes holds for this session.".into()),
    ];
    Dialog { title: "Run these checks?".into(), facts: list_by(groups.into_iter().flatten(), "\n") }
}

pub fn refusal(commands: &[Unallowed], was_asked: bool) -> String {
    let listed = some_of(&commands.iter().map(|it| format!("`{}`", excerpt(&it.command))).collect::<Vec<_>>());
    if was_asked {
        return format!("Nothing was run, because a person said no to {listed}. Try again only if they want it.");
    }
    let ways = [(true, "with --approve, which trusts the project"), (false, "with the bash tool")];
    let ways = ways.iter().filter(|(is_policys, _)| commands.iter().any(|it| it.is_policys == *is_policys));
    format!(
        "Nothing was run: {listed} needs a person's leave, and there is nobody to ask. The user can submit from an \
         interactive Pi, or start Pi {}.",
        list_by(ways.map(|(_, way)| way), ", and ")
    )
}
