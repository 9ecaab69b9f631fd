//! Where a task starts: at the newest point up to which the history is signed.
//!
//! That is a commit, or else the files as an earlier task was signed, which nobody need have committed.

use std::collections::{HashMap, HashSet};

use super::changes::Changes;
use super::workspace::Workspace;
use crate::candidate::in_force::InForce;
use crate::failure::Result;
use crate::git::file::Edit;
use crate::git::work::{Delta, Work};
use crate::git::{Fork, Git, Target};
use crate::ids::{CommitId, TreeId};
use crate::policy::Policy;
use crate::verify::folder;
use crate::verify::likely::likely;
use crate::verify::record::Record;
use crate::verify::sign_off::SignOff;
use crate::verify::signed::{Claim, signed};
use crate::verify::weigh::{Evidence, Source};

/// How many of the newest sign-offs are tried as an uncommitted base.
const MAX_UNCOMMITTED_TRIED: usize = 4;

pub struct Task {
    pub work: Work,
    /// Those that cover all before its base.
    pub builds_on: Vec<SignOff>,
    /// Those that cover all of the history, the task included, if any do.
    pub signed_by: Vec<SignOff>,
}

impl Task {
    pub fn whole(work: Work) -> Self {
        Self { work, builds_on: Vec::new(), signed_by: Vec::new() }
    }

    /// Those that cover the task itself.
    pub fn own_sign_offs(&self) -> impl Iterator<Item = &SignOff> {
        self.signed_by.iter().filter(|it| !self.builds_on.contains(it))
    }
}

struct Search<'a> {
    git: Git<'a>,
    /// From where it left the target.
    whole: &'a Work,
    edits: Vec<Edit>,
    policy: Policy,
    offered: Vec<Evidence>,
}

/// `whole` without what is signed. `local` are the ledger's sign-offs, newest first, and only those that `count` do.
pub fn narrow(
    workspace: &Workspace<impl Changes>,
    whole: &Work,
    target: Option<&Target>,
    local: &[Record],
    counts: &dyn Fn(&SignOff) -> bool,
) -> Result<Task> {
    let git = workspace.git();
    let edits = git.edits(whole.delta.base_tree.as_str(), whole.delta.tree.as_str())?;
    let mut offered: Vec<Evidence> = local.iter().map(|it| Evidence::new(it.clone(), Source::Ledger, None)).collect();
    for record in committed(&git, whole)? {
        match offered.iter_mut().find(|own| own.record.sign_off.delta == record.sign_off.delta) {
            Some(own) => own.record.carried = record.carried,
            None => {
                let refutation = workspace.read_state(|state| Ok(state.refutation(&record.sign_off)))?;
                offered.push(Evidence::new(record, Source::Record, refutation));
            }
        }
    }
    offered.retain(|it| it.is_sound() && counts(&it.record.sign_off));
    let offered = bearing_on(&edits, offered);
    if offered.is_empty() {
        return Ok(Task::whole(whole.clone()));
    }
    let paths = edits.iter().map(Edit::shown_path).collect();
    let policy = InForce::for_change(&git, git.policy_commit(target, whole)?, &whole.commit, paths)?.policy;
    let search = Search { git, whole, edits, policy, offered };
    let signed_by = search.covering(&search.edits)?;
    let mut task = Task { signed_by, ..search.newest_signed_commit()? };
    let is_wanted = |it: &&Record| {
        let is_free = task.signed_by.is_empty() || task.signed_by.contains(&it.sign_off);
        is_free && counts(&it.sign_off) && !task.builds_on.contains(&it.sign_off) && search.may_hold(it)
    };
    let wanted: Vec<&Record> = local.iter().filter(is_wanted).take(MAX_UNCOMMITTED_TRIED).collect();
    for record in wanted {
        let earlier =
            workspace.read_state(|state| Ok(state.find(&record.sign_off.unit).and_then(|it| it.work()).cloned()))?;
        let Some(earlier) = earlier.filter(|work| work.delta == record.sign_off.delta) else { continue };
        let found = search.git.unless_collected(&earlier.objects(), search.on_top_of(&task.work, &earlier))?;
        if let Some((tree, builds_on)) = found.flatten() {
            (task.work.delta.base, task.work.delta.base_tree) = (Some(earlier.commit), tree);
            return Ok(Task { builds_on, ..task });
        }
    }
    Ok(task)
}

/// The records that the work's commits add.
fn committed(git: &Git, whole: &Work) -> Result<Vec<Record>> {
    let Some(head) = whole.head.as_ref().filter(|head| !whole.bases.contains(head)) else { return Ok(Vec::new()) };
    let from = whole.delta.base.as_ref().map_or(whole.delta.base_tree.as_str(), CommitId::as_str);
    let read = || Ok(folder::read_added(git, &git.edits(from, head.as_str())?)?.records);
    let mut records: Vec<Record> = git.once(format!("records {from} {head}"), read)?;
    records.retain(|record| record.sign_off.delta.tree.as_str().len() == head.as_str().len());
    Ok(records)
}

/// Those that name one of the files, or a file of one that does.
fn bearing_on(edits: &[Edit], mut offered: Vec<Evidence>) -> Vec<Evidence> {
    let mut paths: HashSet<String> = edits.iter().map(|edit| edit.path.clone()).collect();
    let bears = |it: &Evidence, paths: &HashSet<String>| it.record.edits.iter().any(|edit| paths.contains(&edit.path));
    let near: Vec<&Evidence> = offered.iter().filter(|it| bears(it, &paths)).collect();
    paths.extend(near.iter().flat_map(|it| &it.record.edits).map(|edit| edit.path.clone()));
    offered.retain(|it| bears(it, &paths));
    offered
}

impl Search<'_> {
    /// The sign-offs that cover all of `edits`, or none.
    fn covering(&self, edits: &[Edit]) -> Result<Vec<SignOff>> {
        let named: HashSet<&str> = self.offered.iter().flat_map(|it| it.record.paths()).collect();
        if edits.is_empty() || !edits.iter().all(|it| named.contains(&*it.path) || self.policy.is_exempt(&it.path)) {
            return Ok(Vec::new());
        }
        let claim = &Claim {
            from: &Fork::Made(self.whole.delta.base_tree.clone()),
            edits,
            policy: &self.policy,
            history: None,
        };
        let is_likely = likely(&self.git, edits, &Vec::from_iter(self.offered.iter().map(|it| &it.record)))?;
        // A clone may lack the files that would tell about a committed record.
        let offered =
            self.offered.iter().zip(is_likely).filter(|(it, is_likely)| *is_likely || it.source == Source::Record);
        let coverage = signed(&self.git, claim, offered.map(|(it, _)| it.clone()).collect())?;
        let used = coverage.used.into_iter().filter(|_| coverage.uncovered.is_empty());
        Ok(used.map(|evidence| evidence.record.sign_off).collect())
    }

    /// The work's own end is none, since there would be no task.
    fn newest_signed_commit(&self) -> Result<Task> {
        let points = self.git.points(self.whole)?;
        // It is nearly always one of the first two.
        for batch in <[_; 2]>::from(points.split_at(points.len().min(2))) {
            let trees: Vec<&TreeId> = batch.iter().map(|(_, tree)| tree).collect();
            for ((commit, _), edits) in batch.iter().zip(self.git.edits_to(&self.whole.delta.base_tree, &trees)?) {
                let builds_on = if edits == self.edits { Vec::new() } else { self.covering(&edits)? };
                if !builds_on.is_empty() {
                    let (base, base_tree) = (Some(commit.clone()), self.git.stripped_tree(commit)?);
                    let delta = Delta { base, base_tree, ..self.whole.delta.clone() };
                    let work = Work { delta, bases: vec![commit.clone()], ..self.whole.clone() };
                    return Ok(Task { builds_on, ..Task::whole(work) });
                }
            }
        }
        Ok(Task::whole(self.whole.clone()))
    }

    /// By its files' names and hashes alone.
    fn may_hold(&self, record: &Record) -> bool {
        let now: HashMap<&String, &Edit> = self.edits.iter().map(|edit| (&edit.path, edit)).collect();
        record.edits.iter().all(|edit| now.get(&edit.path).is_none_or(|now| now.new != edit.old))
            && record.edits.iter().any(|edit| now.contains_key(&edit.path))
    }

    /// The tree that `earlier` gives on the base of `work`, if that is signed and `work` goes on from it.
    fn on_top_of(&self, work: &Work, earlier: &Work) -> Result<Option<(TreeId, Vec<SignOff>)>> {
        let (git, Delta { base_tree, tree, .. }) = (&self.git, &work.delta);
        let Some(between) = git.on_base_of(work, earlier)?.filter(|it| it != tree && it != base_tree) else {
            return Ok(None);
        };
        let own = git.edits(base_tree.as_str(), tree.as_str())?;
        let own: HashMap<&String, &Edit> = own.iter().map(|edit| (&edit.path, edit)).collect();
        let signed = git.edits(base_tree.as_str(), between.as_str())?;
        if !signed.iter().all(|edit| own.contains_key(&edit.path)) {
            return Ok(None);
        }
        // Other work on the same files is farther from it than from the base. A line that is written anew is as far.
        if !signed.iter().all(|edit| own.get(&edit.path) == Some(&edit)) {
            let is_here = u64::from(work.branch == earlier.branch);
            if git.distance(&between, tree)? >= git.distance(base_tree, tree)? + is_here {
                return Ok(None);
            }
        }
        let builds_on = self.covering(&git.edits(self.whole.delta.base_tree.as_str(), between.as_str())?)?;
        Ok((!builds_on.is_empty()).then_some((between, builds_on)))
    }
}
