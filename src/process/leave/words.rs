//! The refusal where nobody has said yes.

use super::trust::Unallowed;
use crate::text::{excerpt, list_by, some_of};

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
