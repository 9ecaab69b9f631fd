//! The runs of red evidence.
//!
//! The tests must pass with the change. Without it they must fail, or else pass on a clean bench and be shown to load
//! the changed code from there. Anything else is inconclusive.

use std::time::{Duration, Instant};

use super::outcome::{Red, RedCommand, RedReason};
use super::probe;
use super::split::{PutBack, Split};
use crate::evidence::bench::{Bench, Inconclusive, Site, was_killed};
use crate::evidence::outcome::{CheckRun, milliseconds};
use crate::evidence::signs::{self, TestsRun};
use crate::failure::Result;
use crate::ids::TreeId;
use crate::policy::check::Check;
use crate::process::read_file;

/// A red run is repeated if the tests take no longer than this, or if it was the first on its bench, where some
/// tests fail until they have written a baseline.
const QUICK: Duration = Duration::from_secs(10);

pub struct Experiment {
    pub site: Site,
    pub command: RedCommand,
    pub(super) base_tree: TreeId,
    pub(super) check: Check,
    pub(super) split: Split,
    /// What the check printed in the worktree.
    pub(super) usual_output: String,
}

struct Trial {
    run: CheckRun,
    has_build_error: bool,
    has_probe_message: bool,
    tests_run: TestsRun,
}

impl Trial {
    fn took(&self) -> Duration {
        Duration::from_millis(self.run.duration_ms)
    }
}

/// What was found, and the output that shows it.
type Finding = Result<(RedReason, String), Inconclusive>;

impl Experiment {
    /// What stands for it until it has ended.
    pub fn unfinished(&self) -> Red {
        Red { command: Some(self.command.clone()), ..RedReason::Unfinished.into() }
    }

    /// The only error is an abort.
    pub fn run(&self) -> Result<Red> {
        let started = Instant::now();
        let found = Bench::with(&self.site, |bench| self.find(bench));
        let (reason, output) = found.unwrap_or_else(|doubt| (doubt.reason, doubt.output));
        self.site.context.cancel.check()?;
        let (restored, command) = (self.split.restored(), Some(self.command.clone()));
        Ok(Red { restored, command, output, duration_ms: milliseconds(started.elapsed()), ..reason.into() })
    }

    fn find(&self, bench: &mut Bench) -> Finding {
        let (with_change, without_source) = (&self.site.tree, &self.tree_without(&[])?);
        let is_first_use = !bench.memory.has_output;
        let mut without = self.trial(bench, "without the change", without_source, &[])?;
        let mut control = self.trial(bench, "with the change", with_change, &[])?;
        if !control.run.passed {
            // What the run before it left may be the cause.
            control = self.clean_control(bench)?;
            if !control.run.passed {
                return Ok((self.why_control_failed(bench, &control), control.run.output));
            }
            without = self.trial(bench, "without the change, on a clean bench", without_source, &[])?;
        }
        if without.run.passed {
            return self.confirm_pass(bench, &control);
        }
        self.confirm_failure(
            bench,
            without,
            without_source,
            (is_first_use || control.took() <= QUICK).then_some(&control),
        )
    }

    /// It is run again if there is a run `to_time` that by, and time for it.
    fn confirm_failure(&self, bench: &mut Bench, red: Trial, tree: &TreeId, to_time: Option<&Trial>) -> Finding {
        let is_repeated = to_time.is_some_and(|trial| trial.took() * 2 < bench.clock.left());
        let suspects = if red.has_build_error { self.split.build_files() } else { self.split.locks() };
        let reason = if was_killed(&red.run) || red.run.broken.is_some() {
            RedReason::DidNotRun
        } else if !suspects.is_empty() {
            RedReason::Manifest { paths: suspects }
        } else if is_repeated && !self.fails_again(bench, tree)? {
            RedReason::Flaky
        } else if red.has_build_error {
            RedReason::DoesNotBuild
        } else {
            RedReason::TestsFail
        };
        Ok((reason, red.run.output))
    }

    /// What the run with the change has built may be why it does not. On a clean bench it must then fail twice,
    /// where the change passes.
    fn fails_again(&self, bench: &mut Bench, tree: &TreeId) -> Result<bool, Inconclusive> {
        let fails = |bench: &mut Bench| self.trial(bench, "again without it", tree, &[]).map(|it| !it.run.passed);
        if fails(bench)? {
            return Ok(true);
        }
        let was_clean = std::mem::replace(&mut bench.is_kept_clean, true);
        Ok(!was_clean && fails(bench)? && fails(bench)? && self.clean_control(bench)?.run.passed)
    }

    fn confirm_pass(&self, bench: &mut Bench, control: &Trial) -> Finding {
        if let Some(reason) = self.doubt_of_a_pass(bench, control) {
            return Ok((reason, String::new()));
        }
        // Old output may have stood in for the source, and so may a file that was not put back.
        let was_kept_clean = std::mem::replace(&mut bench.is_kept_clean, true);
        let tree = &self.tree_without(&self.split.doubtful)?;
        let clean = self.trial(bench, "without the change, on a clean bench", tree, &[])?;
        bench.is_kept_clean = was_kept_clean;
        if !clean.run.passed && !self.split.doubtful.is_empty() {
            let paths = self.split.doubtful.iter().map(|(path, _)| path.clone()).collect();
            return Ok((RedReason::NotSource { paths }, clean.run.output));
        }
        if !clean.run.passed {
            let control = self.clean_control(bench)?;
            if !control.run.passed {
                return Ok((self.why_control_failed(bench, &control), control.run.output));
            }
            return self.confirm_failure(bench, clean, tree, (control.took() <= QUICK).then_some(&control));
        }
        Ok((self.probe(bench)?, String::new()))
    }

    fn doubt_of_a_pass(&self, bench: &Bench, control: &Trial) -> Option<RedReason> {
        let Split { lost_tests, manifests, .. } = &self.split;
        if !lost_tests.is_empty() {
            Some(RedReason::InlineTests { paths: lost_tests.clone() })
        } else if !manifests.is_empty() {
            Some(RedReason::Manifest { paths: manifests.clone() })
        } else if self.may_have_skipped(bench, &control.run.output) {
            Some(RedReason::ControlFailed { withheld: bench.withholding.names() })
        } else {
            (control.tests_run == TestsRun::Zero).then_some(RedReason::RanNoTest)
        }
    }

    /// Tests that lack a credential often skip themselves, and would then pass with any code.
    fn may_have_skipped(&self, Bench { withholding, .. }: &Bench, output: &str) -> bool {
        let worktree = &self.site.repo.root;
        let skips_more = !withholding.names().is_empty() && signs::skipped(output) > signs::skipped(&self.usual_output);
        let mut sources = self.split.tests.iter().filter_map(|path| read_file(&worktree.join(path)).ok());
        skips_more || sources.any(|source| withholding.is_named_in(worktree, &source))
    }

    /// A pass counts only if the tests load the changed code from the bench, and not from the user's checkout.
    fn probe(&self, bench: &mut Bench) -> Result<RedReason, Inconclusive> {
        let restored = self.split.restored();
        let groups = probe::groups(&self.site.repo.root, &restored);
        if groups.is_empty() {
            return Ok(RedReason::NotLoaded { paths: restored });
        }
        for paths in groups {
            let trial = self.trial(bench, "with spoiled files", &self.site.tree, &paths)?;
            let is_loaded = if probe::announces_itself(&paths) { trial.has_probe_message } else { !trial.run.passed };
            if !is_loaded {
                return Ok(RedReason::NotLoaded { paths });
            }
            if trial.run.passed {
                return Ok(RedReason::IgnoresFailures);
            }
        }
        Ok(RedReason::TestsPass)
    }

    fn why_control_failed(&self, bench: &Bench, control: &Trial) -> RedReason {
        let said = format!("{}\n{}", self.check.run, control.run.output);
        let words: Vec<&str> = said.split(|c: char| !c.is_alphanumeric() && !"._-".contains(c)).collect();
        let name = |path: &str| path.rsplit('/').next().unwrap_or_default().to_owned();
        let is_output = |path: &String| !name(path).starts_with(['.', '_']);
        let (named, others): (Vec<_>, Vec<_>) = bench.lacking().into_iter().partition(|it| words.contains(&&*name(it)));
        let paths = if named.is_empty() && control.has_build_error {
            others.into_iter().filter(is_output).collect()
        } else {
            named
        };
        if paths.is_empty() {
            RedReason::ControlFailed { withheld: bench.withholding.names() }
        } else {
            RedReason::NeedsOutput { paths }
        }
    }

    /// Runs the tests with the change and without any build output. Later runs then have none either.
    fn clean_control(&self, bench: &mut Bench) -> Result<Trial, Inconclusive> {
        bench.is_kept_clean = true;
        self.trial(bench, "with the change, on a clean bench", &self.site.tree, &[])
    }

    /// The change with its source put back, and `also`.
    fn tree_without(&self, also: &[PutBack]) -> Result<TreeId> {
        let versions = self.split.source.iter().chain(also).cloned().collect();
        self.site.git().mixed_tree(&self.base_tree, &self.site.tree, &versions)
    }

    /// Runs the tests on `tree`, with the files `spoiled` made to fail when they are loaded.
    fn trial(&self, bench: &mut Bench, label: &str, tree: &TreeId, spoiled: &[String]) -> Result<Trial, Inconclusive> {
        bench.hold(tree)?;
        spoiled.iter().try_for_each(|path| probe::spoil(&bench.dir().join(path)))?;
        let (mut has_build_error, mut has_probe_message, mut tests_run) = (false, false, TestsRun::Untold);
        let run = bench.run(&format!("red evidence, {label}"), &self.check, |line| {
            has_build_error |= signs::is_build_error(line);
            has_probe_message |= line.contains(probe::MESSAGE);
            tests_run = tests_run.max(signs::tests_run(line));
        })?;
        Ok(Trial { run, has_build_error, has_probe_message, tests_run })
    }
}
