//! What a call that succeeded gives back, before it is put into words.

use serde_json::Value;

use super::cw::failure::CwFailure;
use super::views::{Briefing, Summary};
use crate::change::next::Position;
use crate::failure::{Result, Warning};
use crate::ids::UnitId;
use crate::policy::settings::Settings;
use crate::review::content::Content;
use crate::review::reading::Page;
use crate::store::event::Step;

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
}

impl Answer {
    pub fn of(body: Body) -> Self {
        Self { body, ..Self::default() }
    }

    /// Once `step` is in the ledger. It speaks for an engine that has printed nothing.
    pub fn of_step(mut self, step: Step, position: Position) -> Self {
        if self.printed().is_none_or(|printed| printed.stdout.is_empty()) {
            self.body = Body::Recorded(Box::new(step));
        }
        Self { unit_id: Some(position.change.id.clone()), position: Some(Box::new(position)), ..self }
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
