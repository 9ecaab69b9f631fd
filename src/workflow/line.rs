//! A unit's line of work: the branch or worktree where its commit was made, and what has come after it there.

use super::job::Job;
use crate::context::Context;
use crate::failure::{Code, Result};
use crate::ledger::{Line, Unit};
use crate::repo::git::Checkout;
use crate::text::short;

fn line(checkout: &Checkout) -> Line {
    checkout.branch.clone().map_or_else(|| Line::Worktree(checkout.dir.to_string_lossy().into_owned()), Line::Branch)
}

impl Job<'_> {
    /// Where `commit` was made: in the worktree that is at it, or else in the caller's if that has gone on from it.
    pub fn line_of(&self, commit: &str) -> Result<Option<Line>> {
        let all = self.git().checkouts()?;
        let there: Vec<&Checkout> = all.iter().filter(|checkout| checkout.head == commit).collect();
        // Others may have been branched from it or fast-forwarded to it since.
        let is_origin = |it: &&&Checkout| there.len() > 1 && self.git().last_moved_by_commit(it);
        Ok(match (there.iter().find(is_origin).or(there.first()), all.first()) {
            (Some(checkout), _) => Some(line(checkout)),
            (_, Some(own)) if self.git().precedes(commit, &own.head)? => Some(line(own)),
            _ => None,
        })
    }

    /// The caller's context, moved to a worktree that has the unit's commit if the caller's own does not.
    /// A Pi session cannot change its directory, but its shell can commit anywhere.
    pub fn context_at_commit(&self, id: &str) -> Result<Context> {
        let mut context = self.context.clone();
        let recorded =
            self.look(|state| state.get(id).and_then(|unit| Some((unit.commit.clone()?, unit.line.clone()))))?;
        if let Some((commit, own_line)) = recorded.filter(|(commit, _)| self.base().as_ref() != Some(commit)) {
            let candidates = self.git().checkouts()?.into_iter().filter(|checkout| checkout.head == commit);
            let best = candidates.min_by_key(|checkout| Some(line(checkout)) != own_line);
            context.cwd = best.map_or(context.cwd, |checkout| checkout.dir);
        }
        Ok(context)
    }

    /// Where the unit's line of work ends now, if it is still there.
    pub fn tip(&self, unit: &Unit) -> Result<Option<String>> {
        let tested_on = || unit.test.as_ref()?.branch.clone().map(Line::Branch);
        match unit.line.clone().or_else(tested_on) {
            None => Ok(None),
            Some(Line::Branch(branch)) => self.git().find(&format!("refs/heads/{branch}")),
            own => Ok(self.git().checkouts()?.into_iter().find(|it| Some(line(it)) == own).map(|it| it.head)),
        }
    }

    /// The later commits on the unit's line that are in no other unit's diff, and that no person has accepted.
    pub fn unreviewed(&self, unit: &Unit) -> Result<Vec<String>> {
        let Some(tip) = self.tip(unit)? else { return Ok(Vec::new()) };
        let known: Vec<&str> = unit.commit.iter().chain(&unit.accepted_tip).map(String::as_str).collect();
        let mut newer = self.git().newer(&tip, &known)?;
        for (_, span) in self.units_at(&newer, unit)? {
            let covered = self.git().commits(&span)?;
            newer.retain(|commit| !covered.contains(commit));
        }
        Ok(newer)
    }

    /// A later commit would be merged without a review.
    pub fn require_newest_commit(&self, unit: &Unit) -> Result<()> {
        let (Some(commit), id) = (&unit.commit, &unit.id) else { return Ok(()) };
        self.git().require(commit)?;
        let Some(newer) = self.unreviewed(unit)?.into_iter().next() else { return Ok(()) };
        let place = match &unit.line {
            Some(Line::Branch(name) | Line::Worktree(name)) => name,
            None => "its branch",
        };
        Err(Code::ContentChanged.because(format!(
            "{id} was approved at {}, but {place} has a newer commit, {}, that no reviewer would see. If that is part of \
             this unit or another, record it there with cw_dev execute. If not, ask a person to accept it with \
             /countersign approve {id}.",
            short(commit),
            short(&newer)
        )))
    }
}
