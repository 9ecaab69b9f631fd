//! Finding `cw`, and making sure that it is the cw that we mean.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, TryLockError};
use std::time::{Duration, SystemTime};

use super::Cw;
use crate::context::Context;
use crate::failure::{Code, Failure, Result};
use crate::ledger::EngineKind;
use crate::process::{Environment, Spawn};
use crate::text::excerpt;

pub const INSTALL: &str = "npm install -g @zhushanwen/coding-workflow";

/// Lies beside our stand-in, so that neither we nor another stand-in take that for cw.
pub const STAND_IN_MARKER: &str = ".countersign-stand-in";

/// cw starts in about a second. Another program of that name may wait for ever.
const PROBE_TIMEOUT: Duration = Duration::from_secs(20);

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
enum Unusable {
    #[error("is another program (its version is \"{0}\"). Put coding-workflow's cw first on PATH: {INSTALL}")]
    Foreign(String),
    #[error("is version {0}, and pi-countersign knows only 1.x and 2.x. Update pi-countersign, or run: {INSTALL}@2")]
    UnknownMajor(String),
    #[error(
        "crashes at start, because cw 1.x needs a package that it does not declare. Run: npm install -g typescript@5"
    )]
    LacksTypescript,
    #[error("does not answer --version ({0}). If it is coding-workflow's cw, reinstall it: {INSTALL}")]
    Broken(String),
}

/// A file, as long as nobody replaces it.
#[derive(PartialEq)]
struct Binary {
    path: PathBuf,
    length: u64,
    modified: SystemTime,
}

impl Binary {
    fn at(path: &Path) -> Option<Self> {
        let metadata = fs::metadata(path).ok()?;
        Some(Self { path: fs::canonicalize(path).ok()?, length: metadata.len(), modified: metadata.modified().ok()? })
    }
}

type Identity = Result<(String, EngineKind), Unusable>;

/// Starting cw takes most of a second, so each binary is asked once. This says nothing about any caller.
static KNOWN: Mutex<Vec<(Binary, Identity)>> = Mutex::new(Vec::new());

/// Every program called `cw` on PATH, but for our stand-in.
pub fn candidates(env: &Environment) -> impl Iterator<Item = PathBuf> {
    env.programs("cw").filter(|path| !path.with_file_name(STAND_IN_MARKER).exists())
}

impl Cw {
    /// The first `cw` on PATH that is recognised.
    pub fn resolve(context: &Context) -> Result<Self> {
        let mut first_problem: Option<Failure> = None;
        for path in candidates(&context.env) {
            match identify(context, &path)? {
                Ok((version, kind)) => return Ok(Self { path, version, kind }),
                Err(problem) => {
                    first_problem.get_or_insert(Code::CwUnusable.because(format!("{} {problem}", path.display())))
                }
            };
        }
        Err(first_problem
            .unwrap_or_else(|| Code::CwMissing.because(format!("cw is not on PATH. Install it: {INSTALL}"))))
    }
}

fn identify(context: &Context, path: &Path) -> Result<Identity> {
    let mut known =
        context.cancel.wait_for("the check of cw's version", PROBE_TIMEOUT * 3, || match KNOWN.try_lock() {
            Ok(known) => Some(known),
            Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
            Err(TryLockError::WouldBlock) => None,
        })?;
    let binary = Binary::at(path);
    if let Some((_, identity)) = known.iter().find(|(own, _)| Some(own) == binary.as_ref()) {
        return Ok(identity.clone());
    }
    let identity = probe(context, path);
    context.cancel.check()?;
    // A crash can be mended without touching the binary, so that is never remembered.
    if !matches!(identity, Err(Unusable::LacksTypescript | Unusable::Broken(_))) {
        known.extend(binary.map(|binary| (binary, identity.clone())));
    }
    Ok(identity)
}

fn probe(context: &Context, path: &Path) -> Identity {
    let ask = |question: &str| {
        let broken = |failure: Failure| Unusable::Broken(excerpt(&failure.message));
        let finished = Spawn::new(context, path).args([question]).timeout(PROBE_TIMEOUT).run().map_err(broken)?;
        match finished.status("It").map_err(broken)? {
            status if status.success() => Ok(finished.stdout),
            _ if finished.stderr.contains("Cannot find package 'typescript'") => Err(Unusable::LacksTypescript),
            status => Err(Unusable::Broken(format!("{status}: {}", excerpt(&finished.stderr)))),
        }
    };
    let answer = ask("--version")?;
    let (version, kind) = parse_version(&answer)?;
    // Other programs called cw print versions like these, but none has cw's review command.
    let command = if kind == EngineKind::Cw1 { "design-review" } else { "review submit" };
    if ask("--help")?.contains(command) { Ok((version, kind)) } else { Err(Unusable::Foreign(excerpt(&answer))) }
}

/// 1.x prints `cw 1.6.4`, and 2.x prints `2.0.2`.
fn parse_version(answer: &str) -> Identity {
    let version = answer.trim().trim_start_matches("cw ");
    let numbers: Vec<Option<u32>> = version.split(['.', '-', '+']).take(3).map(|part| part.parse().ok()).collect();
    match numbers[..] {
        _ if version.contains(char::is_whitespace) => Err(Unusable::Foreign(excerpt(answer))),
        [Some(1), Some(_), Some(_)] => Ok((excerpt(version), EngineKind::Cw1)),
        [Some(2), Some(_), Some(_)] => Ok((excerpt(version), EngineKind::Cw2)),
        [Some(_), Some(_), Some(_)] => Err(Unusable::UnknownMajor(excerpt(version))),
        _ => Err(Unusable::Foreign(excerpt(answer))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_told_apart() {
        assert_eq!(parse_version("cw 1.6.4\n"), Ok(("1.6.4".into(), EngineKind::Cw1)));
        assert_eq!(parse_version("2.1.0-beta.1\r\n"), Ok(("2.1.0-beta.1".into(), EngineKind::Cw2)));
        assert_eq!(parse_version("3.0.0\n"), Err(Unusable::UnknownMajor("3.0.0".into())));
        assert_eq!(parse_version("cw version 3.6.0"), Err(Unusable::Foreign("cw version 3.6.0".into())));
        assert_eq!(parse_version(""), Err(Unusable::Foreign(String::new())));
    }
}
