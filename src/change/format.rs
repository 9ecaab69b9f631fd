//! The policy's `format`, which runs before the snapshot that counts.

use super::changes::Changes;
use super::workspace::Workspace;
use crate::candidate::Candidate;
use crate::evidence;
use crate::evidence::words::with_output;
use crate::failure::{Result, Warning};
use crate::git::file::{Edit, FileVersion};
use crate::policy::Policy;
use crate::policy::check::{Check, FILES, with_files};

/// Linux gives one argument, here the whole command, 128 KB. Windows gives all of them 32 KB.
const FILES_A_RUN: usize = 200;

pub fn own_files(candidate: &Candidate) -> Vec<String> {
    let files = candidate.edits_on_disk().filter(|edit| edit.new.as_ref().is_some_and(FileVersion::is_plain_file));
    files.map(Edit::shown_path).collect()
}

/// None if there was nothing to run. A formatter that fails is only told of: the checks decide.
pub fn run(workspace: &Workspace<impl Changes>, policy: &Policy, files: &[String]) -> Result<Option<Vec<Warning>>> {
    let (mut commands, mut due) = (Vec::new(), Vec::new());
    for format in &policy.format {
        let own: Vec<&str> = files.iter().map(String::as_str).filter(|path| format.applies_to(path)).collect();
        commands.extend((!own.is_empty()).then(|| format.run.clone()));
        let batches = own.chunks(if format.run.contains(FILES) { FILES_A_RUN } else { usize::MAX });
        due.extend(batches.map(|batch| Check { run: with_files(&format.run, batch), ..format.clone() }));
    }
    if due.is_empty() {
        return Ok(None);
    }
    let Workspace { context, repo, ledger, .. } = workspace;
    ledger.require_writable()?;
    context.leave.require(&context.cancel, &commands, &[])?;
    let mut warnings = Vec::new();
    for format in &due {
        let run = evidence::run(context, &repo.root, format, &ledger.dir().join("logs"))?;
        warnings.extend((!run.passed).then(|| Warning::new(with_output(&run))));
    }
    Ok(Some(warnings))
}
