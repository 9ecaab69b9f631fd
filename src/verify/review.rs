//! Having what no sign-off covers reviewed on the spot. Nothing from the change runs, and nothing is stored.
//!
//! The policy and the guidelines are the target's, and the reviewer's tools read only git's objects.

use std::collections::{BTreeSet, HashMap};

use super::branch::Verification;
use super::failure::SignOffFailure;
use crate::actor::{Caller, Signature};
use crate::failure::{Failure, Result, Warning};
use crate::git::Git;
use crate::git::work::{BaseOrigin, Delta, Work};
use crate::ids::UnitId;
use crate::policy::guidelines::load_guidelines;
use crate::policy::settings::Settings;
use crate::review::content::Content;
use crate::review::dossier::{Dossier, Material, Task};
use crate::review::failure::ReviewFailure;
use crate::review::finding::Remark;
use crate::review::places::require_places;
use crate::review::reading::Case;
use crate::review::session::{Allowance, Driver, ReviewSession};
use crate::review::verdict::{Subject, Verdict};

const EVIDENCE: &str = "No check ran, and there is no red evidence. Judge the tests by reading them.";
const PURPOSE: &str = "Nobody has said what this is for, but for the commit messages. Whoever wrote it may be a stranger. \
    If the commits change more than is shown, that has been reviewed already, or needs no review.";

/// A verdict that holds for this run alone.
pub struct SpotReview {
    pub files: Vec<String>,
    pub reviewer: Signature,
    pub verdict: Verdict,
    pub comment: String,
    pub remarks: Vec<Remark>,
    pub not_shown: Vec<String>,
    pub tokens: u64,
    pub warning: Option<Warning>,
}

/// `find` is asked for a reviewer only if one is needed, so signed work passes where there is no key.
pub fn review_rest(
    git: &Git,
    settings: &Settings,
    mut it: Verification,
    find: impl FnOnce() -> Result<Box<dyn Driver>>,
) -> Result<Verification> {
    // No review excuses damage, and a blocker in this clone is answered by a submit.
    if it.uncovered.is_empty() || !it.damaged.is_empty() || it.bad_policy.is_some() || !it.rejected.is_empty() {
        return Ok(it);
    }
    // A sign-off holds for its files together, so one that is edited or dropped takes the others with it.
    let mut files: BTreeSet<String> = it.uncovered.drain(..).collect();
    while let Some(place) = it.used.iter().position(|used| used.record.paths().iter().any(|path| files.contains(*path)))
    {
        files.extend(it.used.remove(place).record.edits.into_iter().map(|edit| edit.path));
    }
    let still_signed: BTreeSet<&str> = it.used.iter().flat_map(|used| used.record.paths()).collect();
    let mut files: Vec<String> =
        it.changed.iter().filter(|path| !still_signed.contains(path.as_str())).cloned().collect();
    // Something is amiss that no one file shows.
    if files.is_empty() {
        it.used.clear();
        files.clone_from(&it.changed);
    }
    let case = Unsigned { git, id: UnitId::new(it.head.short()), work: work_on(git, &it, &files)?, verification: &it };
    let review = case.judge(&*find()?, Allowance::new(settings, settings.max_review_tokens), files)?;
    if review.verdict == Verdict::Fail {
        it.uncovered.clone_from(&review.files);
    }
    Ok(Verification { review: Some(review), ..it })
}

/// The head, on a base in which only `files` are as the target had them.
fn work_on(git: &Git, it: &Verification, files: &[String]) -> Result<Work> {
    let (before, tree) = (git.tree_at(&it.fork)?, git.stripped_tree(&it.head)?);
    let edits = git.edits(before.as_str(), tree.as_str())?;
    let mut versions: HashMap<_, _> = edits.into_iter().map(|edit| (edit.path, edit.old)).collect();
    let put_back = files.iter().filter_map(|path| versions.remove_entry(path)).collect();
    Ok(Work {
        commit: it.head.clone(),
        is_snapshot: false,
        head: Some(it.head.clone()),
        delta: Delta { base: it.fork.commit().cloned(), base_tree: git.mixed_tree(&before, &tree, &put_back)?, tree },
        bases: vec![it.target.commit.clone()],
        branch: None,
        origin: BaseOrigin::Target,
    })
}

struct Unsigned<'a> {
    git: &'a Git<'a>,
    id: UnitId,
    work: Work,
    verification: &'a Verification,
}

impl Unsigned<'_> {
    fn judge(&self, driver: &dyn Driver, allowance: Allowance, files: Vec<String>) -> Result<SpotReview> {
        let (git, delta) = (Git { ..*self.git }, &self.work.delta);
        let (tree, base_tree) = (Ok(delta.tree.clone()), Some(delta.base_tree.clone()));
        let session =
            ReviewSession { git, case: self, tree, base_tree, is_foreign: true, late_news: &|| Ok(None), allowance };
        let mut given = None;
        let held = session.run(driver, &mut |reviewer, judgment, reading| {
            judgment.require_consistent(&[])?;
            require_places(self.git, Some(delta), &judgment.remarks)?;
            if judgment.verdict == Verdict::Pass {
                reading.require_complete(self, reviewer.turn)?;
            }
            given = Some((Caller::Agent(reviewer).signature(), judgment.clone(), reading.not_shown.clone()));
            Ok(())
        });
        let (round, warning) = held.map_err(in_our_words)?;
        let Some((reviewer, judgment, not_shown)) = given else { return Err(SignOffFailure::no_verdict(round).into()) };
        let masker = self.git.context.masker();
        let remarks = judgment.remarks.into_iter().map(|it| Remark { text: masker.text(&it.text), ..it }).collect();
        let (verdict, comment, tokens) = (judgment.verdict, masker.text(&judgment.comment), round.usage.total_tokens);
        Ok(SpotReview { files, reviewer, verdict, comment, remarks, not_shown, tokens, warning })
    }
}

/// Their own remedies name a unit, which this is not.
fn in_our_words(failure: Failure) -> Failure {
    match failure.problem() {
        Some(ReviewFailure::TooLarge { .. } | ReviewFailure::PastWindow { .. }) => {
            SignOffFailure::TooLargeToReview.into()
        }
        _ => failure,
    }
}

impl Case for Unsigned<'_> {
    fn id(&self) -> &UnitId {
        &self.id
    }

    fn content(&self) -> Result<Content> {
        Ok(Content::new("", self.work.commit.as_str()))
    }

    fn dossier(&self, _: bool, guideline_bytes: usize) -> Result<Dossier> {
        let (git, in_force, masker) = (self.git, &self.verification.in_force, self.git.context.masker());
        let guidelines =
            load_guidelines(git, in_force.commit.as_ref(), &in_force.policy, &in_force.paths, guideline_bytes)?;
        Ok(Dossier {
            id: self.id.clone(),
            status: "unsigned".into(),
            about: self.content()?,
            task: Task::Judge(Subject::Code),
            prompts: Vec::new(),
            background: vec![("What it is for", PURPOSE.into())],
            code: Some(Material::of(git, &self.work, (&in_force.policy, &guidelines), None, &masker)?),
            guidelines,
            evidence: EVIDENCE.into(),
            open_blockers: Vec::new(),
            open_minors: Vec::new(),
            masker,
        })
    }
}
