//! Settings, read in layers. A wrong key or value is named and the layer below it stands.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::Settings;
use super::reviewer::ReviewerChoice;
use crate::git::Repo;
use crate::input::{self, Object};
use crate::process::{Environment, read_file};

const FILE: &str = "countersign.json";
const BOOTSTRAP_VARIABLE: &str = "PI_COUNTERSIGN_BOOTSTRAP";

/// The layers, lowest first.
pub struct Sources<'a> {
    pub agent_dir: &'a Path,
    /// Those of [`project_dirs`] that the user trusts.
    pub project: &'a [PathBuf],
    pub env: &'a Environment,
    pub flag: Option<&'a str>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SettingsProblem {
    /// The file, variable or flag to mend.
    pub place: String,
    pub fault: Fault,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Fault {
    /// The rest of the layer holds.
    Field(String),
    Unparsable(String),
    Unreadable(String),
}

pub fn project_file(dir: &Path) -> PathBuf {
    dir.join(".pi").join(FILE)
}

/// Which of the worktree's top and `cwd` have a settings file, in that order.
pub fn project_dirs(cwd: &Path) -> Vec<PathBuf> {
    let is_below = |top: &PathBuf| dunce::canonicalize(cwd).is_ok_and(|cwd| cwd != *top);
    let top = Repo::around(cwd).ok().map(|repo| repo.root).filter(is_below);
    top.into_iter().chain([cwd.to_owned()]).filter(|dir| project_file(dir).symlink_metadata().is_ok()).collect()
}

pub fn load(sources: &Sources) -> (Settings, Vec<SettingsProblem>) {
    let mut settings = Settings::default();
    let mut problems = Vec::new();
    for (height, (place, layer)) in layers(sources).into_iter().enumerate() {
        let reviewer_below = settings.reviewer.clone();
        let mut faults: Vec<Fault> = match layer {
            Ok(layer) => settings.apply(&layer).into_iter().map(Fault::Field).collect(),
            Err(fault) => vec![fault],
        };
        // A project's file is part of its changes, and could have them all passed by `echo`.
        if height > 0
            && settings.reviewer != reviewer_below
            && matches!(settings.reviewer, Some(ReviewerChoice::Command(_)))
        {
            settings.reviewer = reviewer_below;
            faults.push(Fault::Field("\"reviewer\" can be a command only in your own settings file".into()));
        }
        problems.extend(faults.into_iter().map(|fault| SettingsProblem { place: place.clone(), fault }));
    }
    (settings, problems)
}

fn layers(sources: &Sources) -> Vec<(String, Result<Object, Fault>)> {
    let files = [sources.agent_dir.join(FILE)].into_iter().chain(sources.project.iter().map(|dir| project_file(dir)));
    let mut layers: Vec<_> = files.map(|path| (path.display().to_string(), read_layer(&path))).collect();
    let overrides =
        [(BOOTSTRAP_VARIABLE, sources.env.get(BOOTSTRAP_VARIABLE)), ("--countersign-bootstrap", sources.flag)];
    for (place, mode) in overrides {
        if let Some(mode) = mode.filter(|mode| !mode.is_empty()) {
            layers.push((place.into(), Ok(Object::from_iter([("bootstrap".into(), mode.into())]))));
        }
    }
    layers
}

fn read_layer(path: &Path) -> Result<Object, Fault> {
    match read_file(path) {
        Ok(text) if text.trim().is_empty() => Ok(Object::new()),
        Ok(text) => input::parse_object(&text).map_err(Fault::Unparsable),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(Object::new()),
        Err(error) => Err(Fault::Unreadable(error.to_string())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::policy::settings::{BootstrapMode, EngineChoice, Remind};
    use std::fs;

    fn load(user: &[u8], project: &str, variable: &str, flag: Option<&str>) -> (Settings, Vec<String>) {
        let dir = tempfile::tempdir().unwrap();
        fs::create_dir(dir.path().join(".pi")).unwrap();
        fs::write(dir.path().join(FILE), user).unwrap();
        fs::write(dir.path().join(".pi").join(FILE), project).unwrap();
        let env = Environment::from_iter([(BOOTSTRAP_VARIABLE.into(), variable.into())]);
        let (settings, problems) =
            super::load(&Sources { agent_dir: dir.path(), project: &project_dirs(dir.path()), env: &env, flag });
        let place = dir.path().join("").display().to_string();
        (
            settings,
            problems
                .iter()
                .map(|problem| crate::policy::words::settings_problem(problem).replace(&place, ""))
                .collect(),
        )
    }

    #[test]
    fn each_layer_overrides_the_one_before() {
        let (user, project) = (br#"{"bootstrap":"off","maxReviewRounds":2}"#, r#"{"bootstrap":"once"}"#);
        let with = |bootstrap| (Settings { bootstrap, max_review_rounds: 2, ..Settings::default() }, vec![]);
        assert_eq!(load(user, "", "", None), with(BootstrapMode::Off));
        assert_eq!(load(user, project, "", None), with(BootstrapMode::Once));
        assert_eq!(load(user, project, "always", None), with(BootstrapMode::Always));
        assert_eq!(load(user, project, "always", Some("off")), with(BootstrapMode::Off));
    }

    #[test]
    fn a_file_reads_the_same_however_it_was_saved() {
        let typed = "\u{feff}\r\n{\r\n \"Engine\": \"BUILTIN\",\r\n \"timeoutseconds\": \"20\"\r\n}\r\n";
        let utf16: Vec<u8> = typed.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let expected = Settings { engine: EngineChoice::Builtin, timeout_seconds: 20.0, ..Settings::default() };
        for bytes in [typed.as_bytes(), &utf16] {
            assert_eq!(load(bytes, "", "", None), (expected.clone(), vec![]));
        }
    }

    #[test]
    fn null_keeps_the_layer_below_and_a_blank_name_takes_it_back() {
        let user = br#"{"reviewerModel":"a/b","targetBranch":" dev ","maxReviewTokens":9.0,"remind":false}"#;
        let project = r#"{"reviewerModel":" ","targetBranch":null,"engine":"cw","ENGINE":"builtin"}"#;
        let expected = Settings {
            target_branch: Some("dev".into()),
            max_review_tokens: Some(9),
            remind: Remind::Never,
            ..Settings::default()
        };
        let twice = Path::new(".pi").join("countersign.json: \"engine\" is given more than once: keep one.");
        assert_eq!(load(user, project, "", None), (expected, vec![twice.display().to_string()]));
    }

    #[test]
    fn a_typo_is_named_and_the_rest_holds() {
        let (settings, problems) = load(br#"{"engin":"cw","bootstrap":"never","failOnStderr":true}"#, "", "", None);
        assert_eq!(settings, Settings { fail_on_stderr: true, ..Settings::default() });
        assert_eq!(
            problems,
            [
                r#"countersign.json: "bootstrap" must be always, once or off, not "never"."#,
                "countersign.json: \"engin\" is not a known key (known: bootstrap, engine, timeoutSeconds, \
                 maxReviewRounds, reviewer, reviewerModel, failOnStderr, targetBranch, reviewTimeoutSeconds, \
                 maxReviewTokens, remind).",
            ]
        );
    }
}
