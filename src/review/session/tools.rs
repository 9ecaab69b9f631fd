//! A started reviewer's tools: four that look at the tree, and one for the dossier's pages and the verdict.

use crate::tool::parameters;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::conversation::{Allowance, Round, Served, converse};
use super::driver::{Driver, Opening};
use crate::actor::Actor;
use crate::failure::{Audience, Result};
use crate::git::Git;
use crate::ids::TreeId;
use crate::input::arguments::{given, json_text};
use crate::review::dossier::words::brief;
use crate::review::failure::{ReviewFailure, masked_words};
use crate::review::judgment::{EXAMPLE, Judgment};
use crate::review::page_request::PageRequest;
use crate::review::reading::{Case, Reading};
use crate::review::tree_tools;
use crate::review::tree_tools::specs::specs;
use crate::review::verdict::Subject;
use crate::text::excerpt;
use crate::tool::Tool;

const REVIEW_TOOL: &str = "cw_review";
/// Page 1 is in the reviewer's first message.
const BEFORE_FIRST_TURN: u32 = 0;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct ReviewArguments {
    action: Asked,
    /// Optional
    unit_id: Option<String>,
    /// JSON
    input: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Asked {
    DesignReview,
    ExecReview,
    Status,
}

/// Records a reviewer's verdict, or says why it cannot be taken.
pub type TakeVerdict<'a> = dyn FnMut(&Actor, &Judgment, &mut Reading) -> Result<()> + 'a;

pub struct ReviewSession<'a> {
    pub git: Git<'a>,
    pub case: &'a dyn Case,
    pub subject: Subject,
    /// What the tools that look around see.
    pub tree: Result<TreeId>,
    /// Without one, the driver chooses.
    pub model: Option<String>,
    pub allowance: Allowance,
}

impl ReviewSession<'_> {
    /// Fails only before a model has been paid.
    pub fn run(&self, driver: &dyn Driver, take_verdict: &mut TakeVerdict) -> Result<Round> {
        let mut reading = Reading::default();
        let first = reading.page(self.case, PageRequest { page: 1, is_whole: false }, Some(BEFORE_FIRST_TURN))?;
        reading.require_deliverable(self.case.id())?;
        self.git.context.cancel.check()?;
        let review_tool = Tool {
            name: REVIEW_TOOL,
            description: "Record your verdict, or get another page of the dossier with status.",
            parameters: parameters::<ReviewArguments>(),
        };
        let tools = specs().into_iter().chain([review_tool]).collect();
        let opening = Opening {
            brief: brief(),
            prompt: first.text,
            cwd: self.git.repo.root.clone(),
            model: self.model.clone(),
            tools,
        };
        Ok(converse(self.git.context, driver, opening, self.allowance, |reviewer, tool, arguments| {
            if tool != REVIEW_TOOL {
                return self
                    .browse(tool, arguments)
                    .map_or_else(|failure| Served::Refused(failure.to_string()), Served::Text);
            }
            self.serve(reviewer, arguments, &mut reading, take_verdict).unwrap_or_else(|failure| {
                let call = excerpt(&format!("{tool} {}", arguments["action"].as_str().unwrap_or_default()));
                Served::Refused(format!(
                    "{call} failed. {}",
                    masked_words(&failure, Audience::Agent, &self.git.context.masker())
                ))
            })
        }))
    }

    fn browse(&self, tool: &str, arguments: &Value) -> Result<String> {
        let tree = self.tree.as_ref().map_err(Clone::clone)?;
        Ok(tree_tools::words::text(&tree_tools::browse(&self.git, tree, tool, arguments)?))
    }

    fn serve(
        &self,
        reviewer: &Actor,
        arguments: &Value,
        reading: &mut Reading,
        take_verdict: &mut TakeVerdict,
    ) -> Result<Served> {
        let ReviewArguments { action, unit_id, input } = tree_tools::parse(arguments)?;
        if given(&unit_id).is_some_and(|named| named != self.case.id().as_str()) {
            return Err(ReviewFailure::NotAssigned(self.case.id().clone()).into());
        }
        let input = json_text(&input)?;
        match (action, self.subject) {
            (Asked::Status, _) => {
                Ok(Served::Text(reading.page(self.case, PageRequest::parse(&input, true)?, reviewer.turn)?.text))
            }
            (Asked::DesignReview, Subject::Design) | (Asked::ExecReview, Subject::Code) => {
                let example = format!("A right input for {}: {EXAMPLE}", self.subject.review_name());
                let judgment = Judgment::plain(&input).map_err(|failure| failure.advise(example))?;
                take_verdict(reviewer, &judgment, reading).map(|()| Served::Verdict)
            }
            _ => Err(ReviewFailure::OtherSubject(self.subject).into()),
        }
    }
}
