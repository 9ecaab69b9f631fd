//! The question of `setup`.

use serde_json::json;

use super::Request;
use super::args::SetupOptions;
use super::printout::Printout;
use crate::app::plugin::setup::{self, Step};
use crate::failure::Result;
use crate::git::Git;
use crate::view::{Mark, View, plain};

const GO_AHEAD: &str = "Make these changes?";

pub fn run(git: &Git, &SetupOptions { host, remove, yes }: &SetupOptions, request: &Request) -> Result<Printout> {
    let steps = setup::plan(host, git, Some(&request.program).filter(|_| !remove))?;
    let planned: Vec<String> = steps.iter().map(Step::describe).collect();
    let done = |view, is_changed| Printout::done(view, json!({ "steps": planned, "changed": is_changed }));
    let (title, memo) = (host.title(), planned.join("\n"));
    if steps.is_empty() {
        let state = if remove { "is not set up" } else { "is set up already. countersign doctor checks it" };
        return Ok(done(plain(&format!("Nothing to change: {title} {state}.")), false));
    }
    // A yes holds for the plan that was shown.
    let answer = request.answers.last().filter(|answer| answer.memo == memo).map(|answer| answer.is_yes);
    let mut view = View::default();
    if answer.is_none() {
        planned.iter().for_each(|step| view.marked(0, if yes { Mark::Done } else { Mark::Open }, step));
    }
    match yes.then_some(true).or(answer) {
        Some(true) => {
            steps.iter().try_for_each(|step| step.take(git.context))?;
            let removed = || format!("countersign is out of {title}. Your sign-offs stay.");
            view.line(0, &if remove { removed() } else { format!("{title} is set up. {}", setup::next_step(host)) });
            Ok(done(view, true))
        }
        None if request.can_ask => Ok(done(view, false).asking(GO_AHEAD, memo)),
        _ => {
            view.line(0, "Nothing was changed. With --yes, it does not ask.");
            Ok(done(view, false))
        }
    }
}
