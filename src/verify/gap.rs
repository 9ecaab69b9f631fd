//! Comparing signed edits with a branch's real ones, file by file and by their hashes alone.

use std::collections::{BTreeMap, HashMap};

use super::peel::Versions;
use super::record::Carried;
use crate::git::file::{Edit, FileVersion};

/// A file going from one version to another. None is no file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Hop<'a> {
    pub old: Option<&'a FileVersion>,
    pub new: Option<&'a FileVersion>,
}

impl<'a> From<&'a Edit> for Hop<'a> {
    fn from(edit: &'a Edit) -> Self {
        Self { old: edit.old.as_ref(), new: edit.new.as_ref() }
    }
}

/// A file whose real step is not what its signed steps add up to. Only a replay can still show that they agree.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Gap<'a> {
    pub path: &'a str,
    pub real: Hop<'a>,
    pub signed: Vec<Hop<'a>>,
}

impl Gap<'_> {
    /// For one that a replay has closed.
    pub fn carried(&self) -> Carried {
        let edit = |step: &Hop| Edit { path: self.path.into(), old: step.old.cloned(), new: step.new.cloned() };
        Carried { edit: edit(&self.real), from: self.signed.iter().map(edit).collect() }
    }

    /// Whether it was signed as the target has it, or not at all. A replay would then change nothing.
    pub fn has_same_base(&self) -> bool {
        self.signed.len() <= 1 && self.signed.iter().all(|step| step.old == self.real.old)
    }

    /// Whether the file is there throughout, so that it cannot be one end of a move.
    pub fn stays_in_place(&self) -> bool {
        let is_in_place = |step: &Hop| step.old.is_some() && step.new.is_some();
        !self.signed.is_empty() && self.signed.iter().all(is_in_place) && is_in_place(&self.real)
    }

    /// A rough measure of how far apart the two are, which puts the likeliest sets of records first.
    pub fn width(&self) -> usize {
        match self.signed[..] {
            [] => 3,
            [step] => usize::from(step.old != self.real.old) + usize::from(step.new != self.real.new),
            ref steps => 2 * steps.len(),
        }
    }
}

/// What a branch really does.
pub struct Real<'a> {
    pub edits: &'a [&'a Edit],
    /// The files that some record names and the branch leaves alone.
    pub unchanged: &'a HashMap<String, Option<FileVersion>>,
}

impl<'a> Real<'a> {
    /// The files before and after.
    pub fn versions(&self) -> [Versions<'a>; 2] {
        let unchanged = self.unchanged.iter().map(|(path, version)| (path.as_str(), version.as_ref()));
        let with = |side: fn(&'a Edit) -> &'a Option<FileVersion>| {
            unchanged.clone().chain(self.edits.iter().map(|edit| (edit.path.as_str(), side(edit).as_ref()))).collect()
        };
        [with(|edit| &edit.old), with(|edit| &edit.new)]
    }

    /// Each file's real step beside its signed ones, whether or not they agree.
    pub fn steps(&self, signed: impl Iterator<Item = &'a Edit>, mut carried: Vec<&'a Carried>) -> Vec<Gap<'a>> {
        let mut gaps: BTreeMap<&str, Gap> = BTreeMap::new();
        for &edit in self.edits {
            gaps.insert(&edit.path, Gap { path: &edit.path, real: edit.into(), signed: Vec::new() });
        }
        for edit in signed {
            let gap = gaps.entry(&edit.path).or_insert_with(|| {
                let version = self.unchanged.get(&edit.path).and_then(Option::as_ref);
                Gap { path: &edit.path, real: Hop { old: version, new: version }, signed: Vec::new() }
            });
            join(&mut gap.signed, edit.into());
        }
        // One may build on another, in any order.
        while let Some(place) =
            carried.iter().position(|it| gaps.get_mut(&*it.edit.path).is_some_and(|gap| carry(&mut gap.signed, it)))
        {
            carried.swap_remove(place);
        }
        gaps.into_values().collect()
    }
}

/// Adds a step, made one with any that ends where it starts or starts where it ends.
fn join<'a>(steps: &mut Vec<Hop<'a>>, mut step: Hop<'a>) {
    if let Some(before) = steps.iter().position(|other| other.new == step.old) {
        step.old = steps.remove(before).old;
    }
    if let Some(after) = steps.iter().position(|other| other.old == step.new) {
        step.new = steps.remove(after).new;
    }
    if step.old != step.new {
        steps.push(step);
    }
}

/// Puts the carried step in place of those that it comes from, if they are all there.
fn carry<'a>(steps: &mut Vec<Hop<'a>>, Carried { edit, from }: &'a Carried) -> bool {
    let from: Vec<Hop> = from.iter().map(Hop::from).collect();
    let fits = !from.is_empty() && from.iter().all(|step| steps.contains(step));
    if fits {
        steps.retain(|step| !from.contains(step));
        join(steps, edit.into());
    }
    fits
}

/// Takes away the signed steps that fit either end of the real one. None if nothing is left to explain.
pub fn narrow(Gap { path, mut real, mut signed }: Gap) -> Option<Gap> {
    if signed.len() > 1
        && let Some(last) = signed.iter().position(|step| step.new == real.new)
    {
        real.new = signed.remove(last).old;
    }
    if signed.len() > 1
        && let Some(first) = signed.iter().position(|step| step.old == real.old)
    {
        real.old = signed.remove(first).new;
    }
    let is_explained = if signed.is_empty() { real.old == real.new } else { signed == [real] };
    (!is_explained).then_some(Gap { path, real, signed })
}
