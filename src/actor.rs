//! Who takes a step.

use serde::Serialize;

use crate::ids::SessionId;
use crate::text::excerpt;

/// An agent's session as its host reports it, never as a model describes it.
#[derive(Clone, Debug)]
pub struct Actor {
    pub session: SessionId,
    pub model: Option<String>,
    /// The sessions that this one was forked or cloned from.
    pub ancestors: Vec<SessionId>,
    /// A tool call of this session or of those that could have shaped the work.
    pub shaping_call: Option<String>,
    /// Counts a model's answers. A model reads a dossier in pages; a program has no turns, and gets it at once.
    pub turn: Option<u32>,
}

impl Actor {
    /// Stands in for a reviewer that is yet to be started.
    pub fn stranger() -> Self {
        Self::fresh(SessionId::new("not-started"))
    }

    /// A session with no past.
    pub fn fresh(session: SessionId) -> Self {
        Self { session, model: None, ancestors: Vec::new(), shaping_call: None, turn: None }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Caller<'a> {
    Agent(&'a Actor),
    Person,
}

impl Caller<'_> {
    pub fn is_person(self) -> bool {
        matches!(self, Self::Person)
    }

    pub fn turn(self) -> Option<u32> {
        match self {
            Self::Agent(actor) => actor.turn,
            Self::Person => None,
        }
    }

    pub fn signature(self) -> Signature {
        match self {
            Self::Agent(actor) => {
                Signature { by: By::Agent, session: Some(actor.session.clone()), model: actor.model.clone() }
            }
            Self::Person => Signature { by: By::Person, session: None, model: None },
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum By {
    Agent,
    Person,
    /// Found in an engine's own store, where it was done without our tools, or found in git.
    Outside,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Signature {
    pub by: By,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session: Option<SessionId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
}

impl Signature {
    pub const OUTSIDE: Self = Self { by: By::Outside, session: None, model: None };
}

/// Who did something. Pi's session ids start with a timestamp, so it is their end that tells them apart.
pub fn who(signature: &Signature) -> String {
    let session: Vec<char> = signature.session.iter().flat_map(|session| session.as_str().chars()).collect();
    let kept = if session.len() > 20 { 6 } else { session.len() };
    let end: String = session[session.len() - kept..].iter().collect();
    match (signature.by, signature.model.as_deref()) {
        (By::Person, _) => "a person".into(),
        (By::Outside, _) => "cw directly".into(),
        (By::Agent, Some(model)) => excerpt(&format!("{end} ({})", model.rsplit('/').next().unwrap_or(model))),
        (By::Agent, None) => excerpt(&end),
    }
}
