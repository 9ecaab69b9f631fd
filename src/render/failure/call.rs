//! What is wrong with a call itself.

use strum::VariantArray;

use crate::ids::UnitId;
use crate::model::failure::BadCall;
use crate::secrets::MASK;
use crate::text::{excerpt, list, list_by, some_of};
use crate::waves::roles::Role;
use crate::waves::unit::Status;

pub fn describe(failure: &BadCall) -> String {
    match failure {
        BadCall::NotOnWhitelist { role, action } => not_on_whitelist(*role, action),
        BadCall::WrongExecutor { role, unit, is_wave } => wrong_executor(*role, unit, *is_wave),
        BadCall::NotOneLine { parameter, given, max_bytes } => {
            format!("{parameter} must be one line of at most {max_bytes} bytes: \"{}\".", excerpt(given))
        }
        BadCall::TooLong { parameter, max_bytes } => {
            format!("{parameter} is longer than the limit of {max_bytes} bytes. Shorten it.")
        }
        BadCall::NoSummary => "Give a summary: what the change is for, as the user asked.".into(),
        BadCall::EmptyChange { left_out } => {
            let text = "There is nothing to submit: the work does not differ from its base. If it is committed \
                already, give base: the commit before it.";
            format!("{text}\n{}", crate::git::words::left_out(left_out)).trim_end().into()
        }
        BadCall::MaskedCommand(command) => format!(
            "The test command `{}` has {MASK} in place of a secret, so it is not run. Submit with the real one as \
             testCommand.",
            excerpt(command)
        ),
        BadCall::SecretInDesign => "A design is stored, so its testCommand must hold no secret. Have the command \
            take that from the environment, as in PGPASSWORD=\"$DB_PASSWORD\" npm test."
            .into(),
        BadCall::PassWithBlocker => "A pass cannot have a blocker. Fail the review, or make that finding minor.".into(),
        BadCall::FailWithoutBlocker => {
            "Only a blocker fails a review, and none would be open. Name one, or pass with your minor findings.".into()
        }
        BadCall::NotOpenBlockers(ids) => format!("\"resolved\" names {}, which is no open blocker.", list(ids)),
        BadCall::NoSuchPlace { file, line, lines } => match lines.zip(*line) {
            Some((lines, line)) => {
                format!(
                    "A finding names line {line} of {}, which has {lines}. Correct it, or leave it out.",
                    excerpt(file)
                )
            }
            None => format!(
                "A finding names {}, which does not exist. Give a path from the top of the repository, or none.",
                excerpt(file)
            ),
        },
        BadCall::NoSuchPage { page, of } => format!("There is no page {page}. The dossier has {of}."),
        BadCall::NotAssigned(id) => format!("Your review is of {id}. Leave unitId out."),
        BadCall::TwoInputs => "Give input or inputFile, not both.".into(),
        BadCall::InputTooLarge => "input is larger than the limit of 10 MB.".into(),
        BadCall::Unparsable { file: None, problem } => format!("input {problem}."),
        BadCall::Unparsable { file: Some(file), problem } => format!("inputFile {} {problem}.", excerpt(file)),
        BadCall::UnreadableFile { file, cause } => format!("inputFile {} cannot be read: {cause}.", excerpt(file)),
        BadCall::Fields(problems) => format!("The input is not right:\n- {}", list_by(problems, "\n- ")),
        BadCall::TakesNoCommit(action) => format!("{action} takes no commitHash. Only execute records one."),
        BadCall::ParentTakesNoCommit(id) => {
            format!("{id} is a parent: execute creates its children and takes no commitHash.")
        }
        BadCall::TakesNoParent => "\"parent\" is not needed: children come from a parent's split.".into(),
        BadCall::NoUnitId(action) => format!("{action} needs unitId: the id that create gave, such as wave:add."),
        BadCall::WhichUnit { action, open } => format!("{action} needs unitId. {}", open_units(open)),
        BadCall::UnknownUnit { id, open } => {
            format!("There is no unit \"{}\". {}", excerpt(id.as_str()), open_units(open))
        }
        BadCall::AmbiguousUnit { name, fitting } => {
            format!("\"{}\" fits {} units: {}. Name one.", excerpt(name), fitting.len(), some_of(fitting))
        }
        BadCall::UnitExists { id, status } => {
            let has_ended = matches!(status, Status::Closed | Status::Aborted);
            let advice = if has_ended { "Choose" } else { "Carry on with it, or choose" };
            format!("{id} already exists and is {status}. {advice} a new slug.")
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

pub fn wrong_executor(role: Role, unit: &UnitId, is_wave: bool) -> String {
    let kind = if is_wave { "a wave" } else { "a parent" };
    format!(
        "{} cannot execute {unit}, which is {kind}. Use {}.",
        role.whitelist().tool,
        Role::executing(is_wave).whitelist().tool
    )
}

#[cfg(test)]
mod tests {
    use crate::render::failure;
    use crate::waves::roles::Role;
    use crate::waves::rules::whitelist;

    #[test]
    fn a_refusal_names_the_rule_and_the_right_tool() {
        assert_eq!(
            failure(&whitelist::allow(Role::Dev, "exec-review").unwrap_err()),
            "Refused by rule 1 (each role keeps to its actions): cw_dev cannot \"exec-review\". \
             It can: execute, test, status, handoff. That action belongs to cw_review."
        );
    }
}
