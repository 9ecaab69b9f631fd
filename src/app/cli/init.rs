//! The questions of `init`: whether to share, whether to try the commands, and whether to write.

use serde_json::json;

use super::Request;
use super::args::InitOptions;
use super::printout::Printout;
use crate::app::init::{self, Trial};
use crate::change::workspace::Workspace;
use crate::evidence::on_bench::Ran;
use crate::failure::{Audience, Result};
use crate::policy::words::{proposal as proposal_words, written};
use crate::text::{excerpt, last_lines, some_files};
use crate::view::{Mark, View, plain};
use crate::waves::state::State;

const SHARE: &str = "Will a team verify the sign-offs in CI? Each then goes into a file to commit.";
const TRY: &str = "Try each command once, in a private checkout?";
const WRITE: &str = "Write this policy?";
const NOT_WRITTEN: &str = "Nothing was written. `countersign init --yes` writes it without asking.";

pub fn run(workspace: &Workspace<State>, options: &InitOptions, request: &Request) -> Result<Printout> {
    let mut proposal = init::propose(workspace)?;
    let done = |view, text: &str, is_written| Printout::done(view, json!({ "policy": text, "written": is_written }));
    match request.answer_to(WRITE) {
        Some(answer) if answer.is_yes => {
            return init::write(workspace, &answer.memo).map(|()| done(plain(&written()), &answer.memo, true));
        }
        Some(answer) => return Ok(done(plain(NOT_WRITTEN), &answer.memo, false)),
        None => {}
    }
    let asks = request.can_ask && !options.yes;
    let is_wanted = |question| request.answer_to(question).map(|answer| answer.is_yes).or((!asks).then_some(false));
    let Some(share) = options.share.then_some(true).or(is_wanted(SHARE)) else {
        return Ok(done(View::default(), "", false).asking(SHARE, String::new()));
    };
    proposal.share = share;
    let Some(tries) = options.tries.then_some(true).or(is_wanted(TRY)).or(proposal.checks.is_empty().then_some(false))
    else {
        return Ok(done(plain(&proposal_words(&proposal, false)), "", false).asking(TRY, String::new()));
    };
    let mut view = if tries { trials(&init::try_each(workspace, &mut proposal)?) } else { View::default() };
    let text = proposal.text();
    view.line(0, &proposal_words(&proposal, tries));
    if asks {
        return Ok(done(view, &text, false).asking(WRITE, text));
    }
    if options.yes {
        init::write(workspace, &text)?;
    }
    view.line(0, &if options.yes { written() } else { NOT_WRITTEN.into() });
    Ok(done(view, &text, options.yes))
}

fn trials(trials: &[Trial]) -> View {
    let mut view = View::default();
    for Trial { command, outcome, is_dropped } in trials {
        let command = excerpt(command);
        match outcome.as_ref().map(|Ran { runs, touched, .. }| (runs.first(), touched)) {
            Ok((Some(run), _)) if !run.passed => {
                let fate = if *is_dropped {
                    "cannot run here, and is left out"
                } else {
                    "fails. Mend that, or edit the policy"
                };
                view.marked(0, Mark::Attention, &format!("`{command}` {fate}."));
                view.line(4, &last_lines(&run.output, 5));
                run.log.iter().for_each(|log| view.line(4, &format!("The whole log: {}", log.display())));
            }
            Ok((_, touched)) if *is_dropped => {
                view.marked(
                    0,
                    Mark::Attention,
                    &format!("`{command}` rewrites {}, and is left out.", some_files(touched)),
                );
            }
            Ok((run, _)) => {
                let seconds = run.map_or(0, |run| run.duration_ms) as f64 / 1000.0;
                view.marked(0, Mark::Done, &format!("`{command}` passed in {seconds:.1} s."));
            }
            Err(cause) => {
                view.marked(0, Mark::Open, &format!("`{command}` was not tried: {}", cause.words(Audience::Person)))
            }
        }
    }
    view.blank();
    view
}
