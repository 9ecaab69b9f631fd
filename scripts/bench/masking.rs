//! Times a unit's dossier three ways, and prints the medians as JSON: with the worktree's secrets still to find, with
//! them known, and with no masking. No setting turns masking off, so the last is the second less the time to mask the
//! diff. Takes the project's folder and the unit.

use std::env;
use std::hint::black_box;
use std::io::{self, Write};
use std::time::Instant;

use pi_countersign::app::diff;
use pi_countersign::change::dossier::Docket;
use pi_countersign::change::workspace::{Workflow, Workspace};
use pi_countersign::failure::{Failure, Result};
use pi_countersign::ids::UnitId;
use pi_countersign::policy::settings::Settings;
use pi_countersign::process::Context;
use pi_countersign::review::dossier::words::pages;
use pi_countersign::review::reading::Case;
use pi_countersign::review::recipient::Recipient;
use pi_countersign::waves::state::State;

const ROUNDS: usize = 101;

fn milliseconds<T>(work: impl FnOnce() -> Result<T>) -> Result<f64> {
    let started = Instant::now();
    black_box(work()?);
    Ok(started.elapsed().as_secs_f64() * 1000.0)
}

fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

fn main() -> Result<()> {
    let [cwd, unit] = [1, 2].map(|place| env::args().nth(place).unwrap_or_default());
    let context = &Context::new(cwd.into(), env::vars().collect(), Settings::default().timeout());
    let workflow = Workflow::<State>::new(Settings::default());
    let open = |workspace: &Workspace<State>| {
        Ok(pages(&Docket::new(workspace, &UnitId::new(&*unit)).dossier(false, 0)?, Recipient::ByHand, true))
    };
    let diff = diff::viewed(&workflow.open(context)?, Some(&unit))?.shown.map(|shown| shown.diff);
    let (mut fresh, mut masked, mut plain) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        let (workspace, diff) = (&workflow.open(context)?, diff.clone());
        fresh.push(milliseconds(|| open(workspace))?);
        let whole = milliseconds(|| open(workspace))?;
        masked.push(whole);
        plain.push(whole - milliseconds(|| Ok(diff.map(|diff| diff.masked(&context.masker()))))?);
    }
    writeln!(io::stdout(), "{:?}", [fresh, masked, plain].map(median)).map_err(|error| Failure::io("print", error))
}
