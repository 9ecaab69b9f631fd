//! Opening a started review, and answering each call of its tools.

use serde_json::{Value, json};

use super::conversation::{Allowance, Round, Served, converse};
use super::driver::{Driver, Manner, Opening};
use super::specs::{self, BASE, DOSSIER, DossierArguments, VERDICT};
use super::stall::DOSSIER_FIRST;
use crate::actor::Actor;
use crate::failure::{Audience, Failure, Result, Warning};
use crate::git::Git;
use crate::ids::TreeId;
use crate::review::dossier::words::brief;
use crate::review::failure::{ReviewFailure, guidelines_cut, masked_words};
use crate::review::judgment::Judgment;
use crate::review::page_request::PageRequest;
use crate::review::reading::{Case, Reading};
use crate::review::recipient::{Recipient, Window};
use crate::review::tree_tools;
use crate::review::verdict::Verdict;

/// Page 1 is in the reviewer's first message.
const BEFORE_FIRST_TURN: u32 = 0;

const IN_THE_BASE: &str = "[This is the tree before the change.]";

/// Records a reviewer's verdict, or says why it cannot be taken.
pub type TakeVerdict<'a> = dyn FnMut(&Actor, &Judgment, &mut Reading) -> Result<()> + 'a;

pub struct ReviewSession<'a> {
    pub git: Git<'a>,
    pub case: &'a dyn Case,
    /// What the tools that look around see.
    pub tree: Result<TreeId>,
    /// What they see with `base`. A design has changed nothing yet.
    pub base_tree: Option<TreeId>,
    /// The change may be a stranger's.
    pub is_foreign: bool,
    /// Waits for evidence that is still being gathered. It gives, once, what a reviewer must hear before its pass counts.
    pub late_news: &'a dyn Fn() -> Result<Option<String>>,
    pub allowance: Allowance,
}

impl ReviewSession<'_> {
    /// Fails only before a model has been paid.
    pub fn run(&self, driver: &dyn Driver, take_verdict: &mut TakeVerdict) -> Result<(Round, Option<Warning>)> {
        let manner = driver.manner();
        let prints = manner == Manner::Printing;
        let (brief, tools) = (brief(prints), specs::all());
        let fixed_bytes = brief.len() + json!(tools).to_string().len();
        let window = driver.window_tokens().map(|tokens| Window { tokens, fixed_bytes });
        let recipient = if prints { Recipient::Command } else { Recipient::Started(window) };
        let mut reading = Reading::by(recipient);
        let is_paged = manner == Manner::Paged;
        let first = reading.page(
            self.case,
            PageRequest { page: 1, is_whole: prints },
            is_paged.then_some(BEFORE_FIRST_TURN),
        )?;
        reading.require_deliverable(self.case.id())?;
        self.git.context.cancel.check()?;
        let cut = Some(&reading.cut_guidelines).filter(|cut| !cut.is_empty()).map(|cut| guidelines_cut(cut));

        let opening = Opening {
            brief,
            prompt: first.text,
            pages: first.of,
            cwd: self.git.repo.root.clone(),
            tree: self.tree.clone().ok(),
            is_foreign: self.is_foreign,
            window,
            tools,
        };
        let mut browsed_bytes = 0;
        let round =
            converse(self.git.context, driver, opening, self.allowance, |reviewer, tool, arguments| match tool {
                DOSSIER => self.served(self.page(reviewer, arguments, &mut reading)),
                VERDICT => self.judge(reviewer, arguments, &mut reading, take_verdict),
                _ => match self.browse(tool, arguments, recipient.page_bytes()) {
                    Ok(text) if reading.is_crowded_by(browsed_bytes + text.len()) => {
                        Served::Refused(DOSSIER_FIRST.into())
                    }
                    answer => self.served(answer.inspect(|text| browsed_bytes += text.len())),
                },
            });
        Ok((round, cut))
    }

    fn served(&self, answer: Result<String>) -> Served {
        answer.map_or_else(|failure| Served::Refused(self.words(&failure)), Served::Text)
    }

    fn words(&self, failure: &Failure) -> String {
        masked_words(failure, Audience::Agent, &self.git.context.masker())
    }

    fn browse(&self, tool: &str, arguments: &Value, page_bytes: usize) -> Result<String> {
        let mut arguments = arguments.clone();
        let wants_base = arguments.as_object_mut().and_then(|fields| fields.remove(BASE)) == Some(true.into());
        let look =
            |tree| Ok(tree_tools::words::text(&tree_tools::browse(&self.git, tree, tool, &arguments, page_bytes)?));
        match self.base_tree.as_ref().filter(|_| wants_base) {
            Some(base) => {
                look(base).map(|text| format!("{IN_THE_BASE}\n{text}")).map_err(|it: Failure| it.advise(IN_THE_BASE))
            }
            None => look(self.tree.as_ref().map_err(Clone::clone)?),
        }
    }

    fn page(&self, reviewer: &Actor, arguments: &Value, reading: &mut Reading) -> Result<String> {
        let DossierArguments { page, whole } = tree_tools::parse(arguments)?;
        let request = PageRequest { page: page.unwrap_or(1).max(1), is_whole: whole == Some(true) };
        Ok(reading.page(self.case, request, reviewer.turn)?.text)
    }

    fn judge(
        &self,
        reviewer: &Actor,
        arguments: &Value,
        reading: &mut Reading,
        take_verdict: &mut TakeVerdict,
    ) -> Served {
        let judgment = match Judgment::plain(&arguments.as_object().cloned().unwrap_or_default()) {
            Ok(judgment) => judgment,
            Err(mistake) => return Served::Refused(self.words(&mistake)),
        };
        if judgment.verdict == Verdict::Pass && reading.is_complete(reviewer.turn) {
            match (self.late_news)() {
                Ok(Some(news)) => return Served::Text(reading.add_late(news, reviewer.turn)),
                Ok(None) => {}
                Err(failure) if self.git.context.cancel.is_set() => return Served::Refused(self.words(&failure)),
                Err(failure) => return Served::Overtaken(failure),
            }
        }
        if let Some(news) = reading.unread_late(reviewer.turn) {
            return Served::Text(news.into());
        }
        let Err(failure) = take_verdict(reviewer, &judgment, reading) else { return Served::Verdict };
        match failure.problem() {
            Some(ReviewFailure::Undelivered(_)) => Served::Text(self.words(&failure)),
            Some(_) => Served::Refused(self.words(&failure)),
            // The rules or the engine said no, which nothing that a reviewer does can mend.
            None => Served::Overtaken(failure),
        }
    }
}
