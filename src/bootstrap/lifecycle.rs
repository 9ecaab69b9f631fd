//! Which requests carry the bootstrap.

use crate::policy::settings::BootstrapMode;
use crate::process::Environment;

/// The Pi events that can change a request's messages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hook {
    /// Editing here makes Pi merge its system messages, which can cost the provider's cached prefix.
    Context,
    ContextWithSystem,
}

pub struct Lifecycle {
    configured: BootstrapMode,
    pub delegated: bool,
    /// What `/countersign on` or `off` chose for this session.
    switch: Option<bool>,
    /// For `once`: set when a session starts or is compacted, cleared when a run that carried the bootstrap ends.
    armed: bool,
    /// The tools that were active when the bootstrap was first sent since it was armed.
    sent_with: Option<Vec<String>>,
}

impl Lifecycle {
    pub fn new(configured: BootstrapMode, delegated: bool) -> Self {
        Self { configured, delegated, switch: None, armed: true, sent_with: None }
    }

    /// The conversation has a new head, so the bootstrap is due and no cached prefix depends on its mapping.
    pub fn arm(&mut self) {
        self.armed = true;
        self.sent_with = None;
    }

    /// The run has ended, retries included. A compaction at its very end is still owed a bootstrap.
    pub fn settle(&mut self) {
        if self.sent_with.is_some() {
            self.armed = false;
        }
    }

    pub fn switch(&mut self, on: bool) {
        self.switch = Some(on);
        self.armed |= on;
    }

    /// Notes that a request carries the bootstrap, and gives the tools for its mapping. The bootstrap opens the
    /// conversation, so a mapping that followed every change of tools would cost the provider's whole cached prefix.
    pub fn send(&mut self, active_tools: Vec<String>) -> &[String] {
        self.sent_with.get_or_insert(active_tools)
    }

    pub fn mode(&self) -> BootstrapMode {
        match (self.switch, self.configured) {
            _ if self.delegated => BootstrapMode::Off,
            (Some(false), _) => BootstrapMode::Off,
            (Some(true), BootstrapMode::Off) => BootstrapMode::Always,
            (_, configured) => configured,
        }
    }

    pub fn injects_in(&self, hook: Hook) -> bool {
        match self.mode() {
            BootstrapMode::Always => hook == Hook::ContextWithSystem,
            BootstrapMode::Once => hook == Hook::Context && self.armed,
            BootstrapMode::Off => false,
        }
    }
}

/// Whether pi-subagents started this session. A foreground child is marked only in its system prompt.
pub fn is_delegated(system_prompt: &str, env: &Environment) -> bool {
    env.get("PI_SUBAGENT_CHILD") == Some("1")
        || system_prompt.lines().any(|line| line.starts_with("<active_agent name=\"") && line.ends_with("/>"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_switch_beats_the_setting_but_not_delegation() {
        let mode =
            |configured, delegated, on| Lifecycle { switch: Some(on), ..Lifecycle::new(configured, delegated) }.mode();
        assert_eq!(mode(BootstrapMode::Off, false, true), BootstrapMode::Always);
        assert_eq!(mode(BootstrapMode::Once, false, true), BootstrapMode::Once);
        assert_eq!(mode(BootstrapMode::Always, false, false), BootstrapMode::Off);
        assert_eq!(mode(BootstrapMode::Always, true, true), BootstrapMode::Off);
    }

    #[test]
    fn a_mention_of_the_agent_tag_is_no_delegation() {
        let env = Environment::default();
        assert!(is_delegated("Base.\n<active_agent name=\"cw-dev\"/>\n\nBrief.", &env));
        assert!(!is_delegated("Children carry `<active_agent name=\"x\"/>`.", &env));
    }
}
