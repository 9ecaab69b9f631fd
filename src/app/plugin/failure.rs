//! What keeps a host from being set up, or from submitting.

use std::path::PathBuf;

use super::{Host, TOOL};
use crate::failure::{Audience, Code, Problem};
use crate::review::hosts::failure::{SETTINGS, install};
use crate::text::{excerpt, list, printable};

pub const TRUST_HOOKS: &str = "Start codex, open /hooks, and trust those that run countersign-hook.js.";

#[derive(Clone, Debug, PartialEq)]
pub enum PluginFailure {
    NoSuchTool(String),
    BadArguments(String),
    /// The one before a submit.
    HookNotRun(Host),
    /// That of a Codex session.
    ProviderUnknown,
    SeveralWorktrees(Vec<PathBuf>),
    NotInstalled(Host),
    /// The package lies in the cache of `npx`.
    Fleeting(Host),
    NoHome,
    /// A file of the host's that is not as it should be, with why.
    Unreadable(PathBuf, String),
    /// Something of the user's has the name that we need.
    InTheWay(String),
    /// A command of the host's, with what it said.
    CommandFailed(String, String),
}

impl Problem for PluginFailure {
    fn code(&self) -> Code {
        match self {
            Self::HookNotRun(_) | Self::ProviderUnknown | Self::NotInstalled(_) | Self::Fleeting(_) => {
                Code::Unsupported
            }
            Self::CommandFailed(..) => Code::SpawnFailed,
            _ => Code::BadInput,
        }
    }

    fn describe(&self, _: Audience) -> String {
        match self {
            Self::NoSuchTool(name) => format!("There is no tool {}. This server has only {TOOL}.", excerpt(name)),
            Self::BadArguments(mistake) => format!("{mistake}."),
            Self::HookNotRun(Host::Claude) => {
                "Nothing was run. No hook has told of this call, so your files cannot be told \
                from the user's. Submit again with paths. The user can check the hooks with countersign doctor."
                    .into()
            }
            Self::HookNotRun(Host::Codex) => format!(
                "Nothing was run. No hook has told of this call, so the checks would lack their environment. Submit once \
                 more, and if that fails too, tell the user: {TRUST_HOOKS} countersign doctor checks them."
            ),
            Self::ProviderUnknown => format!(
                "Nothing was run. This session has no transcript that names its provider, and a review could send the \
                 change to another. The user can start Codex without --ephemeral, or set \"reviewer\" in {SETTINGS}."
            ),
            Self::SeveralWorktrees(roots) => format!(
                "Nothing was run, as you have unsigned work in {}. Commit each, and submit it with its commitHash.",
                printable(&list(roots.iter().map(|root| root.display())))
            ),
            Self::NotInstalled(host) => {
                format!("{host} is not on PATH, so nothing was changed. Install it: {}", install(host.as_reviewer()))
            }
            Self::Fleeting(host) => format!(
                "This copy lies in the cache of npx, where {} could lose it at any time. Nothing was changed. Run:\n  \
                 npm install --global pi-countersign\n  countersign setup {host}",
                host.title()
            ),
            Self::NoHome => "Your home folder is not known. Set HOME, and try again.".into(),
            Self::Unreadable(file, why) => {
                format!(
                    "{} cannot be read, and is left as it is. Mend it, and try again:\n{}",
                    file.display(),
                    printable(why)
                )
            }
            Self::InTheWay(what) => {
                format!("Nothing was changed, as {what} is not ours. Rename or remove it, and try again.")
            }
            Self::CommandFailed(command, said) => {
                format!("`{command}` failed. Mend that, and try again:\n{}", printable(said))
            }
        }
    }
}
