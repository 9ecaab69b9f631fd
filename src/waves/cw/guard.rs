//! Rule 8: the shell is no short cut.
//!
//! A stand-in `cw`, first on PATH, refuses the review commands. It needs no shell parser.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::resolve::{STAND_IN_MARKER, candidates};
use crate::failure::{Failure, Result};
use crate::process::{Context, shell_word};
use crate::store::ledger::Ledger;
use crate::waves::state::State;

const SCRIPT: &str = include_str!("stand-in.sh");

/// Tells the stand-in that a test command called it. cw 2.x runs those in a clone, which is another repository.
const TESTING_VARIABLE: &str = "PI_COUNTERSIGN_TESTING";

fn install(dir: &Path) -> io::Result<()> {
    // The directory goes first on PATH, and without git it lies among files that came with the project.
    let mut names = fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.file_name());
    if let Some(name) = names.find(|name| name != "cw" && !name.as_encoded_bytes().starts_with(b".")) {
        return Err(io::Error::other(format!("it holds {}, which must be moved away", name.display())));
    }
    let script = dir.join("cw");
    if dir.join(STAND_IN_MARKER).exists() && fs::read_to_string(&script).is_ok_and(|text| text == SCRIPT) {
        return Ok(());
    }
    fs::create_dir_all(dir)?;
    fs::write(dir.join(STAND_IN_MARKER), "")?;
    let mut file = tempfile::NamedTempFile::new_in(dir)?;
    file.write_all(SCRIPT.as_bytes())?;
    #[cfg(unix)]
    file.as_file().set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
    Ok(file.into_temp_path().persist(script)?)
}

/// The stand-in's directory, if there is a `cw` to stand in for and an open unit to protect.
fn stand_in(context: &Context, ledger: &Ledger<State>) -> Result<Option<PathBuf>> {
    if candidates(&context.env).next().is_none()
        || !ledger.read(&context.cancel, |state| state.open().next().is_some())?
    {
        return Ok(None);
    }
    let dir = ledger.dir().join("bin");
    install(&dir).map_err(|error| Failure::io(&format!("write the cw stand-in in {}", dir.display()), error))?;
    Ok(Some(dir))
}

pub fn for_tests(mut context: Context, ledger: &Ledger<State>) -> Result<Context> {
    if let Some(dir) = stand_in(&context, ledger)? {
        context.env.prepend_path(&dir);
        context.env.set(TESTING_VARIABLE, "1".into());
    }
    Ok(context)
}

/// What to put before a command of the agent's POSIX shell, on the same line.
pub fn shell_prefix(context: &Context, ledger: &Ledger<State>) -> Result<Option<String>> {
    let Some(dir) = stand_in(context, ledger)? else { return Ok(None) };
    let quoted = shell_word(&dir.to_string_lossy());
    // Git Bash wants its own form of a Windows path, without the colon.
    let entry = if cfg!(windows) { format!("\"$(cd {quoted} && pwd)\"") } else { quoted };
    Ok(Some(format!("export PATH={entry}:\"$PATH\"; ")))
}
