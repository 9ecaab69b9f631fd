//! What a call that succeeded gives back, before it is put into words.

use serde_json::Value;

use super::cw::failure::CwFailure;
use super::views::{Briefing, Position, Summary};
use crate::change::content::Content;
use crate::evidence::outcome::CheckRun;
use crate::failure::{Result, Warning};
use crate::git::work::{Delta, LeftOut};
use crate::ids::UnitId;
use crate::policy::settings::Settings;
use crate::review::reading::Page;
use crate::review::verdict::SignedReview;
use crate::store::event::Step;
use crate::verify::sign_off::SignOff;

/// What an engine's own program printed.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Printed {
    pub stdout: String,
    /// `stdout`, if that is a JSON object.
    pub data: Option<Value>,
    pub stderr: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Body {
    /// The engine had nothing to say: the step lives in the ledger alone.
    #[default]
    Silent,
    Printed(Printed),
    Recorded(Box<Step>),
    Status(Box<Briefing>),
    Handoff(Box<Briefing>),
    /// Each unit with its depth.
    Tree(Vec<(usize, Summary)>),
    List(Vec<Summary>),
    /// The verdict of a reviewer that we started, and Pi's record of what it used.
    Reviewed(Box<SignedReview>, Value),
    Submitted(Submitted),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Submitted {
    /// With the run of the command that was given, if one was.
    Settled(Settled, Option<Box<CheckRun>>),
    /// The answer's position tells the rest. `tokens` are those of this call's review.
    Unit { tokens: u64 },
}

/// Work that needs no review.
#[derive(Clone, Debug, PartialEq)]
pub enum Settled {
    Exempt(Delta),
    Signed(Box<SignOff>),
}

/// What the ledger adds to an engine's own answer, since that engine does not hold every verdict, commit and run.
#[derive(Clone, Debug, PartialEq)]
pub enum Supplement {
    OpenFindings,
    Record(Box<Briefing>),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Answer {
    pub unit_id: Option<UnitId>,
    pub body: Body,
    pub warnings: Vec<Warning>,
    /// The unit as the ledger has it, which an engine's own status can lag or overstate.
    pub position: Option<Box<Position>>,
    pub supplement: Option<Supplement>,
    /// For a reviewer: a page of the dossier, or all of it.
    pub dossier: Option<Page>,
    /// The content that was shown, which a verdict may name.
    pub about: Option<Content>,
    /// For a submit: the files that its change adds.
    pub new_files: Vec<String>,
    pub left_out: Vec<LeftOut>,
}

impl Answer {
    pub fn of(body: Body) -> Self {
        Self { body, ..Self::default() }
    }

    pub fn warn(mut self, warning: Warning) -> Self {
        self.warnings.push(warning);
        self
    }

    pub fn printed(&self) -> Option<&Printed> {
        match &self.body {
            Body::Printed(printed) => Some(printed),
            _ => None,
        }
    }

    /// cw prints notices on stderr after a write that took effect, so stderr alone fails only on request.
    pub fn accept_stderr(&self, settings: &Settings) -> Result<Option<String>> {
        match self.printed().map_or("", |printed| printed.stderr.trim()) {
            "" => Ok(None),
            notice if settings.fail_on_stderr => Err(CwFailure::WroteToStderr(notice.into()).into()),
            notice => Ok(Some(notice.into())),
        }
    }

    pub fn judge_stderr(mut self, settings: &Settings) -> Result<Self> {
        let notice = self.accept_stderr(settings)?;
        self.warnings.extend(notice.map(Warning::new));
        Ok(self)
    }
}
