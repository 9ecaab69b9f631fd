//! Settings, read in layers. A wrong key or value is named and the layer below it stands.

use std::io::ErrorKind;
use std::path::Path;
use std::time::Duration;

use serde::Serialize;
use serde_json::Value;
use strum::{Display, EnumString};

use crate::input::{self, Fields, Object};
use crate::process::Environment;
use crate::text;

const FILE: &str = "countersign.json";
const BOOTSTRAP_VARIABLE: &str = "PI_COUNTERSIGN_BOOTSTRAP";

/// Hands the caller's settings to a reviewer that we start, which does not read the project's own.
pub const REVIEWER_VARIABLE: &str = "PI_COUNTERSIGN_REVIEWER";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, Serialize)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum BootstrapMode {
    Always,
    Once,
    Off,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, Serialize)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum EngineChoice {
    Auto,
    Cw,
    Builtin,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Settings {
    pub bootstrap: BootstrapMode,
    pub engine: EngineChoice,
    pub timeout_seconds: f64,
    pub max_review_rounds: u32,
    pub reviewer_model: Option<String>,
    pub fail_on_stderr: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            bootstrap: BootstrapMode::Always,
            engine: EngineChoice::Auto,
            timeout_seconds: 300.0,
            max_review_rounds: 5,
            reviewer_model: None,
            fail_on_stderr: false,
        }
    }
}

/// The layers, lowest first.
pub struct Sources<'a> {
    pub agent_dir: &'a Path,
    /// The project's directory, if it is trusted.
    pub project: Option<&'a Path>,
    pub env: &'a Environment,
    pub flag: Option<&'a str>,
}

impl Settings {
    pub fn timeout(&self) -> Duration {
        Duration::from_secs_f64(self.timeout_seconds)
    }

    /// Takes every right value from `layer`, and says what is wrong with the others.
    pub fn apply(&mut self, layer: &Object) -> Vec<String> {
        fn set<T>(setting: &mut T, value: Option<T>) {
            if let Some(value) = value {
                *setting = value;
            }
        }
        let seconds = |value: &Value| input::word(value).filter(|seconds| *seconds > 0.0 && *seconds <= 86_400.0);
        let rounds = |value: &Value| input::word(value).filter(|rounds| *rounds > 0);
        let model = |value: &Value| value.is_string().then(|| input::text(value));
        let mut fields = Fields::new(layer);
        set(&mut self.bootstrap, fields.optional("bootstrap", "always, once or off", input::word));
        set(&mut self.engine, fields.optional("engine", "auto, cw or builtin", input::word));
        set(&mut self.timeout_seconds, fields.optional("timeoutSeconds", "a number above 0, up to 86400", seconds));
        set(&mut self.max_review_rounds, fields.optional("maxReviewRounds", "a whole number from 1", rounds));
        set(&mut self.reviewer_model, fields.optional("reviewerModel", "a model as provider/id", model));
        set(&mut self.fail_on_stderr, fields.optional("failOnStderr", "true or false", input::word));
        fields.problems()
    }

    /// The settings in force, and each problem with the place to mend it.
    pub fn load(sources: &Sources) -> (Self, Vec<String>) {
        let files = [Some(sources.agent_dir.join(FILE)), sources.project.map(|dir| dir.join(".pi").join(FILE))];
        let mut layers: Vec<_> =
            files.into_iter().flatten().map(|path| (path.display().to_string(), read_layer(&path))).collect();
        let overrides =
            [(BOOTSTRAP_VARIABLE, sources.env.get(BOOTSTRAP_VARIABLE)), ("--countersign-bootstrap", sources.flag)];
        for (place, mode) in overrides {
            if let Some(mode) = mode.filter(|mode| !mode.is_empty()) {
                layers.push((place.into(), Ok(Object::from_iter([("bootstrap".into(), mode.into())]))));
            }
        }
        layers
            .extend(sources.env.get(REVIEWER_VARIABLE).map(|all| (REVIEWER_VARIABLE.into(), input::parse_object(all))));

        let (mut settings, mut problems) = (Self::default(), Vec::new());
        for (place, layer) in layers {
            match layer {
                Ok(layer) => {
                    problems.extend(settings.apply(&layer).iter().map(|problem| format!("{place}: {problem}.")))
                }
                Err(problem) => problems.push(format!("{place} {problem}. It is ignored until you mend it.")),
            }
        }
        (settings, problems)
    }
}

fn read_layer(path: &Path) -> Result<Object, String> {
    match text::read_file(path) {
        Ok(text) if text.trim().is_empty() => Ok(Object::new()),
        Ok(text) => input::parse_object(&text),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(Object::new()),
        Err(error) => Err(format!("cannot be read: {error}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::fs;

    fn load(user: &[u8], project: &str, variable: &str, flag: Option<&str>) -> (Settings, Vec<String>) {
        let dir = tempfile::tempdir().unwrap();
        fs::create_dir(dir.path().join(".pi")).unwrap();
        fs::write(dir.path().join(FILE), user).unwrap();
        fs::write(dir.path().join(".pi").join(FILE), project).unwrap();
        let env = Environment::from_iter([(BOOTSTRAP_VARIABLE.into(), variable.into())]);
        let (settings, problems) =
            Settings::load(&Sources { agent_dir: dir.path(), project: Some(dir.path()), env: &env, flag });
        let place = dir.path().join("").display().to_string();
        (settings, problems.iter().map(|problem| problem.replace(&place, "")).collect())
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
    fn a_typo_is_named_and_the_rest_holds() {
        let (settings, problems) = load(br#"{"engin":"cw","bootstrap":"never","failOnStderr":true}"#, "", "", None);
        assert_eq!(settings, Settings { fail_on_stderr: true, ..Settings::default() });
        assert_eq!(
            problems,
            [
                r#"countersign.json: "bootstrap" must be always, once or off, not "never"."#,
                "countersign.json: \"engin\" is not a known key (known: bootstrap, engine, timeoutSeconds, \
                 maxReviewRounds, reviewerModel, failOnStderr).",
            ]
        );
    }
}
