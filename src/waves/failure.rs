//! A call of a role's tool that is wrong in itself.

use strum::VariantArray;

use super::roles::{Action, Role};
use crate::change::state::Status;
use crate::failure::{Audience, Code, Problem};
use crate::ids::UnitId;
use crate::text::{excerpt, list, some_of};

#[derive(Clone, Debug, PartialEq)]
pub enum BadCall {
    NotOnWhitelist {
        role: Role,
        action: String,
    },
    /// From a call that reaches cw with no ledger.
    WrongExecutor {
        role: Role,
        unit: UnitId,
        is_wave: bool,
    },
    TakesNoCommit(Action),
    ParentTakesNoCommit(UnitId),
    TakesNoParent,
    SecretInDesign,
    NoUnitId(Action),
    /// A read that could have meant any of these.
    WhichUnit {
        action: Action,
        open: Vec<UnitId>,
    },
    UnknownUnit {
        id: UnitId,
        open: Vec<UnitId>,
    },
    /// A short name that fits each of these.
    AmbiguousUnit {
        name: String,
        fitting: Vec<UnitId>,
    },
    UnitExists {
        id: UnitId,
        status: Status,
    },
}

impl Problem for BadCall {
    fn code(&self) -> Code {
        match self {
            Self::NotOnWhitelist { .. } | Self::WrongExecutor { .. } => Code::NotAllowed,
            Self::UnknownUnit { .. } => Code::UnknownUnit,
            Self::UnitExists { .. } => Code::OutOfOrder,
            _ => Code::BadInput,
        }
    }

    fn describe(&self, audience: Audience) -> String {
        match self {
            Self::UnknownUnit { id, open } if open.is_empty() && audience != Audience::Agent => {
                format!("There is no unit \"{}\", and none is open.", excerpt(id.as_str()))
            }
            Self::NotOnWhitelist { role, action } => not_on_whitelist(*role, action),
            Self::WrongExecutor { role, unit, is_wave } => wrong_executor(*role, unit, *is_wave),
            Self::TakesNoCommit(action) => format!("{action} takes no commitHash. Only execute records one."),
            Self::ParentTakesNoCommit(id) => {
                format!("{id} is a parent: execute creates its children and takes no commitHash.")
            }
            Self::TakesNoParent => "\"parent\" is not needed: children come from a parent's split.".into(),
            Self::SecretInDesign => "A design is stored, so its testCommand must hold no secret. Have the command \
            take that from the environment, as in PGPASSWORD=\"$DB_PASSWORD\" npm test."
                .into(),
            Self::NoUnitId(action) => format!("{action} needs unitId: the id that create gave, such as wave:add."),
            Self::WhichUnit { action, open } => format!("{action} needs unitId. {}", open_units(open)),
            Self::UnknownUnit { id, open } => {
                format!("There is no unit \"{}\". {}", excerpt(id.as_str()), open_units(open))
            }
            Self::AmbiguousUnit { fitting, .. } if fitting.is_empty() => "There is no unit here yet.".into(),
            Self::AmbiguousUnit { name, fitting } if name.is_empty() => {
                format!("Name one of these: {}.", some_of(fitting))
            }
            Self::AmbiguousUnit { name, fitting } => {
                format!("\"{}\" fits {} units: {}. Name one.", excerpt(name), fitting.len(), some_of(fitting))
            }
            Self::UnitExists { id, status } => {
                let has_ended = matches!(status, Status::Closed | Status::Aborted);
                let advice = if has_ended { "Choose" } else { "Carry on with it, or choose" };
                format!("{id} already exists and is {status}. {advice} a new slug.")
            }
        }
    }
}

fn open_units(open: &[UnitId]) -> String {
    match open {
        [] => "No unit is open: start one with cw_lead create.".into(),
        open => format!("Open units: {}.", some_of(open)),
    }
}

fn not_on_whitelist(role: Role, name: &str) -> String {
    let owners = Role::VARIANTS.iter().filter(|role| name.parse().is_ok_and(|action| role.has(action)));
    let route = match list(owners.map(|role| role.whitelist().tool)) {
        owners if owners.is_empty() => String::new(),
        owners => format!(" That action belongs to {owners}."),
    };
    format!("{} cannot \"{}\". It can: {}.{route}", role.whitelist().tool, excerpt(name), list(role.actions()))
}

fn wrong_executor(role: Role, unit: &UnitId, is_wave: bool) -> String {
    let kind = if is_wave { "a wave" } else { "a parent" };
    format!(
        "{} cannot execute {unit}, which is {kind}. Use {}.",
        role.whitelist().tool,
        Role::executing(is_wave).whitelist().tool
    )
}

#[cfg(test)]
mod tests {
    use crate::waves::roles::Role;
    use crate::waves::rules::whitelist;

    #[test]
    fn a_refusal_names_the_rule_and_the_right_tool() {
        assert_eq!(
            whitelist::allow(Role::Dev, "exec-review").unwrap_err().to_string(),
            "Refused by rule 1 (each role keeps to its actions): cw_dev cannot \"exec-review\". \
             It can: execute, test, status, handoff. That action belongs to cw_review."
        );
    }
}
