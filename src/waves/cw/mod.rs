//! The `cw` command line as an engine, in both of its major versions.
//!
//! cw's own words stop here: its answers are parsed into records, and what was done in it without our tools is turned
//! into events.

pub mod failure;
pub mod guard;
mod output;
mod reconcile;
mod resolve;
pub mod v1;
pub mod v2;
pub mod words;

use std::path::PathBuf;

use super::answer::Answer;
use super::call::Call;
use super::engine::Engine;
use super::state::State;
use crate::failure::{Code, Failure, Result};
use crate::git::Repo;
use crate::ids::{CommitId, UnitId};
use crate::policy::settings::EngineChoice;
use crate::process::Context;
use crate::store::event::EngineKind;
use crate::store::ledger::Ledger;
use failure::{CwFailure, Unusable};
use reconcile::Reconciler;
use words::engine_name;

/// A `cw` that has been recognised.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cw {
    pub path: PathBuf,
    pub version: String,
    pub kind: EngineKind,
}

/// The engine for new work.
pub enum Choice {
    Cw(Cw),
    /// With what was wrong with the `cw` on PATH, if one was passed over.
    Builtin(Option<Failure>),
}

pub fn choose(context: &Context, repo: &Repo, setting: EngineChoice) -> Result<Choice> {
    match setting {
        EngineChoice::Builtin => Ok(Choice::Builtin(None)),
        EngineChoice::Cw => Cw::resolve(context).map(Choice::Cw),
        EngineChoice::Auto => match Cw::resolve(context) {
            Ok(Cw { kind: EngineKind::Cw2, path, .. }) if repo.uses_sha256() => {
                Ok(Choice::Builtin(Some(CwFailure::Unusable { path, why: Unusable::LacksSha256 }.into())))
            }
            Ok(cw) => Ok(Choice::Cw(cw)),
            Err(failure) if failure.code() == Code::CwMissing => Ok(Choice::Builtin(None)),
            Err(failure) if failure.code() == Code::CwUnusable => Ok(Choice::Builtin(Some(failure))),
            Err(failure) => Err(failure),
        },
    }
}

impl Cw {
    /// The cw on PATH, if it is the one that a unit was created on.
    pub fn resolve_for(context: &Context, unit: &UnitId, wanted: EngineKind) -> Result<Self> {
        let stays = format!("{unit} was created on {} and stays there.", engine_name(wanted));
        let cw = Self::resolve(context).map_err(|failure| failure.advise(stays))?;
        if cw.kind != wanted {
            return Err(CwFailure::OtherVersion { found: cw.version, unit: unit.clone(), wanted }.into());
        }
        Ok(cw)
    }

    pub fn engine<'a>(self, context: &'a Context, repo: &'a Repo, ledger: &'a Ledger<State>) -> Box<dyn Engine + 'a> {
        let reconciler = Reconciler::new(context, repo, ledger, self.kind);
        match self.kind {
            EngineKind::Cw2 => Box::new(v2::Adapter::new(v2::Commands { cw: self, context, repo }, reconciler)),
            _ => Box::new(v1::Adapter::new(v1::Commands { cw: self, context }, reconciler)),
        }
    }

    /// One call, with no ledger.
    pub fn send(self, context: &Context, repo: &Repo, call: &Call, commit: Option<&CommitId>) -> Result<Answer> {
        match self.kind {
            EngineKind::Cw2 => v2::Commands { cw: self, context, repo }.send(call, commit),
            _ => v1::Commands { cw: self, context }.send(call, commit),
        }
    }
}
