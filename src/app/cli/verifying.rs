//! `verify` and `summary`.

use std::fs::File;
use std::io::Write;

use serde_json::json;

use super::Request;
use super::args::{Range, Reviewed, VerifyOptions};
use super::printout::{Exit, Printout};
use crate::app::verify::{Unverified, Verified};
use crate::change::workspace::Workspace;
use crate::failure::Result;
use crate::ids::sha256;
use crate::process::Context;
use crate::review::hosts;
use crate::verify::branch::{self, Believed, Verification};
use crate::verify::{github, review, words};
use crate::view::{View, plain};
use crate::waves::state::State;

pub fn verify(workspace: &Workspace<State>, options: &VerifyOptions, request: &Request) -> Result<Printout> {
    let verification = verification(workspace, options, request)?;
    let (reply, mut view) = (Verified::from(&verification), words::report(&verification));
    if options.github {
        view = for_github(view, &github::annotations(&verification), &reply.markdown, workspace.context);
    }
    Ok(Printout::judged(reply.ok, view, json!(reply)))
}

fn verification(workspace: &Workspace<State>, options: &VerifyOptions, request: &Request) -> Result<Verification> {
    let (base, head) = (options.range.target.base.as_deref(), options.range.head.as_deref());
    let Some(reviewed) = options.review else { return branch::verify(workspace, base, head) };
    let (target, head) = branch::ends(workspace, base, head)?;
    let believed = if reviewed == Reviewed::All { Believed::None } else { Believed::All };
    let (git, settings) = (&workspace.git(), workspace.settings);
    let reviewer = || Ok(hosts::find(git, settings, &request.program)?.driver);
    let so_far = branch::examine(workspace, target, head, believed)?;
    if !so_far.uncovered.is_empty() {
        crate::change::secrets::learn(workspace)?;
    }
    Ok(review::review_rest(git, settings, so_far, reviewer)?.masked(&git.context.masker()))
}

pub fn cannot_tell(options: &VerifyOptions, reply: &Unverified, context: &Context) -> Printout {
    match options.github {
        true => {
            Printout::new(Exit::Cannot, for_github(plain(&reply.error), &[], &reply.markdown, context), json!(reply))
        }
        false => Printout::error(&reply.error, json!(reply)),
    }
}

pub fn summary(workspace: &Workspace<State>, range: &Range) -> Result<Printout> {
    let reply = Verified::from(&branch::verify(workspace, range.target.base.as_deref(), range.head.as_deref())?);
    Ok(Printout::done(plain(&reply.markdown), json!(reply)))
}

/// Also adds the summary to the job's page.
fn for_github(mut report: View, annotations: &[String], markdown: &str, context: &Context) -> View {
    let page = context.env.get("GITHUB_STEP_SUMMARY").map(|page| File::options().create(true).append(true).open(page));
    if let Some(Err(error)) = page.map(|page| writeln!(page?, "{markdown}")) {
        report.remark(false, &format!("The summary could not be put on the job's page: {error}."));
    }
    // The report quotes the change, which must not give the runner commands. No text can hold its own hash.
    let token = sha256(report.to_text().as_bytes());
    let mut view = plain(&format!("::stop-commands::{token}"));
    view.rows.extend(report.rows);
    [format!("::{token}::")].iter().chain(annotations).for_each(|command| view.line(0, command));
    view
}
