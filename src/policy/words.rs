//! The policy and the guidelines, in words.

use super::check::Check;
use super::failure::PolicyFault;
use super::guidelines::{Guideline, GuidelineText};
use super::propose::Proposal;
use super::settings::layers::{Fault, SettingsProblem};
use super::{MAX_POLICY_BYTES, POLICY_FILE, Policy};
use crate::ids::CommitId;
use crate::process::leave::trust::Unallowed;
use crate::text::{excerpt, list_by, printable, some_of, visible};
use crate::view::Dialog;

pub fn problems(fault: &PolicyFault) -> Vec<String> {
    match fault {
        PolicyFault::TooLarge => vec![format!("it is larger than the limit of {} KB", MAX_POLICY_BYTES / 1024)],
        PolicyFault::NotText => vec!["it is not a text file (save it as UTF-8)".into()],
        PolicyFault::Invalid { problems } => problems.clone(),
    }
}

pub fn fault(commit: &CommitId, fault: &PolicyFault) -> String {
    format!(
        "{POLICY_FILE} in commit {} cannot be used:\n- {}\n\
         Nothing else can be signed until that is mended on the target branch. A change that only mends it can be \
         submitted, and is judged under the defaults: beside other edits or loose files, commit the mend alone and \
         give that commitHash.",
        commit.short(),
        list_by(problems(fault), "\n- ")
    )
}

pub fn left_invalid(fault: &PolicyFault) -> String {
    let problems = list_by(problems(fault), "\n- ");
    format!("This change leaves {POLICY_FILE} invalid, which would block all later work. Mend it:\n- {problems}")
}

fn globs(patterns: &[String]) -> String {
    printable(&some_of(patterns))
}

fn check_line(check: &Check) -> String {
    let when = if check.paths.is_empty() { String::new() } else { format!(", for {}", globs(check.paths.patterns())) };
    let focus = check.focus.as_ref().map(|focus| format!(", with the focus `{}`", excerpt(focus))).unwrap_or_default();
    format!("Check \"{}\": `{}` {}{when}{focus}", excerpt(&check.name), excerpt(&check.run), place(check.dir()))
}

/// The policy in force, a fact a line.
pub fn summary(policy: &Policy) -> Vec<String> {
    let mut lines: Vec<String> = policy.checks.iter().map(check_line).collect();
    if lines.is_empty() {
        lines.push("No checks".into());
    }
    lines.extend(policy.format.iter().map(|it| format!("Format: `{}`", excerpt(&it.run))));
    let lists = [
        ("Guidelines", &policy.guidelines[..]),
        ("Generated", policy.generated.patterns()),
        ("Exempt", policy.exempt.patterns()),
        ("Lent to red evidence", policy.lend.patterns()),
    ];
    for (label, items) in lists.into_iter().filter(|(_, items)| !items.is_empty()) {
        lines.push(format!("{label}: {}", globs(items)));
    }
    lines.push(match policy.red_seconds {
        0 => "Red evidence: off".into(),
        seconds => format!("Red evidence: up to {seconds} s"),
    });
    lines.push(format!("Sign-offs: {}", if policy.share { "written on each pass" } else { "written on export" }));
    lines
}

/// For a worktree whose policy file is new, or differs from the target's.
pub fn not_yet_in_force(target: &str) -> String {
    format!("{POLICY_FILE} as it stands here is not on {} yet. It takes effect once it is merged.", excerpt(target))
}

/// What is shown before the confirmation.
pub fn proposal(proposal: &Proposal, was_tried: bool) -> String {
    let found = if proposal.checks.is_empty() {
        "No test command was found. Add one to \"checks\", such as {\"name\":\"test\",\"run\":\"make test\",\"tests\":true}."
    } else if was_tried {
        ""
    } else {
        "These commands were found in the project, and have not been run."
    };
    format!("{POLICY_FILE}\n\n{}\n{found}", proposal.text()).trim_end().into()
}

pub fn written() -> String {
    format!("Wrote {POLICY_FILE}. Commit it: it takes effect once it is on the target branch.")
}

/// One guideline, for a reviewer.
pub fn guideline(Guideline { path, text }: &Guideline) -> String {
    match text {
        GuidelineText::Whole(text) => format!("{path}:\n{}", text.trim_end()),
        GuidelineText::Cut { start, size } => {
            format!("{path}:\n{}\n[Cut: these are the first {} of {size} bytes.]", start.trim_end(), start.len())
        }
        GuidelineText::Unreadable => format!("{path} is named as a guideline, but the target has no such text file."),
    }
}

pub fn place(cwd: &str) -> String {
    if cwd == "." { "at the top of the worktree".into() } else { format!("in {}", excerpt(cwd)) }
}

pub fn settings_problem(SettingsProblem { place, fault }: &SettingsProblem) -> String {
    match fault {
        Fault::Field(problem) => format!("{place}: {problem}."),
        Fault::Unparsable(problem) => format!("{place} {problem}. It is ignored until you mend it."),
        Fault::Unreadable(cause) => format!("{place} cannot be read: {cause}. It is ignored until you mend it."),
    }
}

/// Each command stands whole, with nothing in it that a terminal could hide.
pub fn leave_dialog(commands: &[Unallowed]) -> Dialog {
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
