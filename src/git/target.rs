//! The branch that work merges into, and the commit whose policy judges the work.

use super::Git;
use super::failure::GitFailure;
use super::work::{Branch, Work};
use crate::failure::Result;
use crate::ids::CommitId;

/// The branch that work merges into. At least one of its copies exists.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    pub name: String,
    pub local: Option<CommitId>,
    pub remote: Option<CommitId>,
}

impl Target {
    pub fn is(&self, branch: Option<&Branch>) -> bool {
        matches!(branch, Some(Branch::Named(name)) if *name == self.name)
    }

    /// The copy that the team has: the remote one, where there is one.
    pub fn published(&self) -> Option<&CommitId> {
        self.remote.as_ref().or(self.local.as_ref())
    }

    /// The copies that work on `branch` is measured against. Work on the target itself has only the remote one.
    pub fn copies_for(&self, branch: Option<&Branch>) -> Vec<CommitId> {
        let local = self.local.iter().filter(|_| !self.is(branch));
        let mut copies: Vec<CommitId> = self.remote.iter().chain(local).cloned().collect();
        copies.dedup();
        copies
    }
}

const USUAL_NAMES: [&str; 3] = ["main", "master", "trunk"];
const LOCAL: &str = "refs/heads/";
const REMOTE: &str = "refs/remotes/";

struct Ref {
    name: String,
    commit: CommitId,
    points_to: String,
    upstream: String,
    is_checked_out: bool,
}

/// Every local and remote branch, those of `origin` first.
struct Refs(Vec<Ref>);

/// `main`, from `refs/remotes/origin/main`.
fn name_on_remote(full_name: &str) -> Option<&str> {
    Some(full_name.strip_prefix(REMOTE)?.split_once('/')?.1)
}

impl Refs {
    fn get(&self, full_name: &str) -> Option<&Ref> {
        self.0.iter().find(|it| it.name == full_name)
    }

    fn on_any_remote(&self, name: &str) -> Option<&Ref> {
        self.0.iter().find(|it| name_on_remote(&it.name) == Some(name))
    }

    fn remote_default(&self) -> Option<&str> {
        name_on_remote(&self.on_any_remote("HEAD")?.points_to)
    }

    /// From a name such as `main`.
    fn target(&self, name: &str) -> Option<Target> {
        let local = self.get(&format!("{LOCAL}{name}"));
        let upstream = local.and_then(|local| self.get(&local.upstream)).filter(|it| it.name.starts_with(REMOTE));
        let remote = upstream.or_else(|| self.on_any_remote(name));
        local.or(remote)?;
        let tip = |copy: Option<&Ref>| copy.map(|it| it.commit.clone());
        Some(Target { name: name.into(), local: tip(local), remote: tip(remote) })
    }

    /// From a name such as `upstream/main`.
    fn target_on_remote(&self, name: &str) -> Option<Target> {
        let remote = self.get(&format!("{REMOTE}{name}"))?;
        let full_name = if remote.points_to.is_empty() { &remote.name } else { &remote.points_to };
        Some(Target { remote: Some(remote.commit.clone()), ..self.target(name_on_remote(full_name)?)? })
    }
}

impl Git<'_> {
    /// The branch that `setting` names, else the remote's default, else one with a usual name.
    pub fn target(&self, setting: Option<&str>) -> Result<Option<Target>> {
        let refs = self.branch_refs()?;
        let Some(setting) = setting else {
            let usual = refs.remote_default().into_iter().chain(USUAL_NAMES).find_map(|name| refs.target(name));
            return usual.map(|target| self.past_stale_fork(&refs, target)).transpose();
        };
        let name = setting.strip_prefix(LOCAL).or(setting.strip_prefix(REMOTE)).unwrap_or(setting);
        let on_any = refs.target(name).map(|target| self.past_stale_fork(&refs, target)).transpose()?;
        match on_any.or_else(|| refs.target_on_remote(name)) {
            None => Err(GitFailure::UnknownTarget { setting: setting.into() }.into()),
            target => Ok(target),
        }
    }

    /// `origin` may be a fork that lags. The copy that the branch tracks counts if it has more. So does `upstream`'s,
    /// unless the fork has commits of its own, among which its policy may be.
    fn past_stale_fork(&self, refs: &Refs, target: Target) -> Result<Target> {
        let tracked = refs.0.iter().find(|it| it.is_checked_out).and_then(|it| refs.get(&it.upstream));
        let tracked = tracked.filter(|it| name_on_remote(&it.name) == Some(&target.name));
        let Some(remote) = &target.remote else { return Ok(target) };
        let upstream = refs.get(&format!("{REMOTE}upstream/{}", target.name));
        for (other, is_chosen) in [(tracked, true), (upstream, false)] {
            if let Some(Ref { commit, .. }) = other
                && !self.contains(remote, commit)?
                && (is_chosen || self.contains(commit, remote)?)
            {
                return Ok(Target { remote: Some(commit.clone()), ..target });
            }
        }
        Ok(target)
    }

    fn branch_refs(&self) -> Result<Refs> {
        let format = "--format=%(refname) %(objectname) %(symref) %(upstream) %(if)%(HEAD)%(then)*%(end)";
        let parse = |line: &str| {
            let [name, commit, points_to, upstream, mark] = line.split(' ').collect::<Vec<_>>()[..] else {
                return None;
            };
            let commit = CommitId::new(commit);
            Some(Ref {
                name: name.into(),
                commit,
                points_to: points_to.into(),
                upstream: upstream.into(),
                is_checked_out: mark == "*",
            })
        };
        let listed = self.command(&["for-each-ref", format, LOCAL, REMOTE])?.text()?;
        let mut refs: Vec<Ref> = listed.lines().filter_map(parse).collect();
        refs.sort_by_key(|it| !it.name.starts_with("refs/remotes/origin/"));
        Ok(Refs(refs))
    }

    /// The target's newer copy, or the remote one if they have diverged. A copy that already holds some of the work
    /// cannot judge it; failing both, it is the change's base.
    pub fn policy_commit(&self, target: Option<&Target>, work: &Work) -> Result<Option<CommitId>> {
        let mut copies = target.map(|target| target.copies_for(work.branch.as_ref())).unwrap_or_default();
        if let [remote, local] = &copies[..]
            && self.contains(local, remote)?
        {
            copies.reverse();
        }
        for copy in copies {
            if !self.holds_part_of(&copy, work)? {
                return Ok(Some(copy));
            }
        }
        Ok(work.delta.base.clone())
    }

    fn holds_part_of(&self, tip: &CommitId, work: &Work) -> Result<bool> {
        let Some(head) = work.head.as_ref().filter(|_| !work.bases.contains(tip)) else { return Ok(false) };
        let shared = self.shared(head, std::slice::from_ref(tip))?;
        Ok(!self.between(&shared, &work.bases, &["--max-count=1"])?.is_empty())
    }
}
