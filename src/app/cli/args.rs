//! The command line's grammar. The doc comments on these types are the text of `--help`.

use clap::error::{ContextKind, ContextValue};
use clap::{Arg, ArgAction, Args, CommandFactory, Parser, Subcommand};

use crate::text::excerpt;

#[derive(Debug, PartialEq, Parser)]
#[command(
    name = "countersign",
    bin_name = "countersign",
    version,
    after_help = "Exit codes: 0 signed or done, 1 not signed, 2 cannot tell or cannot do it.",
    no_binary_name = true,
    // An option may be given twice, and the later one holds.
    args_override_self = true,
    // `command_first` reads `help` as `--help`, so that it takes `--json` too.
    disable_help_subcommand = true,
    // clap's own is `-V`. No command takes ours, or `verify -v` would exit with 0 and verify nothing.
    disable_version_flag = true,
    arg = Arg::new("version").short('v').long("version").action(ArgAction::Version).help("Print the version"),
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// Print the result as JSON
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Debug, PartialEq, Subcommand)]
pub enum Command {
    /// Check that all that the head adds to the target is signed or exempt
    Verify(Range),
    /// Show the sign-offs as Markdown for a pull request
    Summary(Range),
    /// List the units in this clone's ledger
    Status,
    /// Show one unit's history
    Log {
        /// A unit that `status` lists. Default: the only open one
        unit: Option<String>,
    },
    /// Propose .countersign/policy.json, and write it once you agree
    Init(InitOptions),
    /// Write the records that cover the working tree, or one unit's
    Export {
        /// Write only this unit's record
        unit: Option<String>,
        #[command(flatten)]
        target: BaseOption,
    },
    /// Remove the records that the target already holds
    Prune(BaseOption),
    /// Remove the benches, the private checkouts in your cache folder
    Clean,
    /// Install, remove or run the pre-push hook
    #[command(subcommand)]
    Hook(HookCommand),
}

#[derive(Debug, PartialEq, Subcommand)]
pub enum HookCommand {
    /// Verify before each push
    Install,
    /// Stop verifying before each push
    Remove,
    /// Verify the refs on standard input, or else HEAD, for a hook of your own
    Run {
        #[command(flatten)]
        target: BaseOption,
        /// Ignored. Hook managers pass on the remote's name and its address
        git_args: Vec<String>,
    },
}

#[derive(Debug, Default, PartialEq, Args)]
pub struct InitOptions {
    /// Write it without asking
    #[arg(short, long)]
    pub yes: bool,
    /// Run each command once first, in a private checkout
    #[arg(long = "try")]
    pub tries: bool,
    /// Have each pass write its record, for a team that verifies in CI
    #[arg(long)]
    pub share: bool,
}

#[derive(Debug, PartialEq, Args)]
pub struct BaseOption {
    /// The target. Default: the setting targetBranch, the remote's default, main, master or trunk
    #[arg(long, value_name = "REF")]
    pub base: Option<String>,
}

#[derive(Debug, PartialEq, Args)]
pub struct Range {
    #[command(flatten)]
    pub target: BaseOption,
    /// The commit to verify. Default: HEAD
    #[arg(long, value_name = "REF")]
    pub head: Option<String>,
}

/// clap gives the help and the version as errors too. It neither prints nor exits.
pub fn parse(args: &[String]) -> Result<Cli, clap::Error> {
    Cli::try_parse_from(command_first(args)).map_err(fit_to_show)
}

/// For a line that did not parse, whose reply is still to be JSON.
pub fn mention_json(args: &[String]) -> bool {
    args.iter().any(|arg| arg == "--json")
}

/// Turns `--base main verify` into `verify --base main`: clap takes a command's options only after its name.
fn command_first(args: &[String]) -> Vec<&str> {
    let root = Cli::command();
    let mut command = &root;
    let mut rest = args.iter().map(String::as_str);
    let (mut names, mut options) = (Vec::new(), Vec::new());
    while command.has_subcommands()
        && let Some(arg) = rest.next()
    {
        if arg == "help" {
            options.push("--help");
        } else if arg.starts_with('-') {
            options.push(arg);
            if takes_value(&root, arg) {
                options.extend(rest.next());
            }
        } else {
            names.push(arg);
            let Some(subcommand) = command.find_subcommand(arg) else { break };
            command = subcommand;
        }
    }
    names.into_iter().chain(options).chain(rest).collect()
}

/// Whether `option` is followed by its value, in this command or in one below it.
fn takes_value(command: &clap::Command, option: &str) -> bool {
    let Some(name) = option.strip_prefix("--") else { return false };
    command.get_arguments().any(|arg| arg.get_long() == Some(name) && arg.get_action().takes_values())
        || command.get_subcommands().any(|subcommand| takes_value(subcommand, option))
}

/// clap quotes what was typed, however long it is and whatever it would do to a terminal.
fn fit_to_show(mut error: clap::Error) -> clap::Error {
    for kind in [ContextKind::InvalidArg, ContextKind::InvalidSubcommand, ContextKind::InvalidValue] {
        if let Some(ContextValue::String(typed)) = error.get(kind) {
            error.insert(kind, ContextValue::String(excerpt(typed)));
        }
    }
    // Its tips quote it again, inside finished sentences.
    error.remove(ContextKind::Suggested);
    error
}

#[cfg(test)]
mod tests {
    use clap::error::ErrorKind;

    use super::*;

    fn parsed(line: &str) -> Result<Cli, clap::Error> {
        parse(&line.split(' ').map(String::from).collect::<Vec<_>>())
    }

    fn target(base: &str) -> BaseOption {
        BaseOption { base: Some(base.into()) }
    }

    #[test]
    fn the_grammar_is_consistent() {
        Cli::command().debug_assert();
    }

    #[test]
    fn options_stand_before_or_after_their_command() {
        let expected = Cli { command: Command::Verify(Range { target: target("status"), head: None }), json: true };
        for line in [
            "verify --base status --json",
            "--base status --json verify",
            "--base=status verify --json",
            "--json --base other verify --base=status --json",
        ] {
            assert_eq!(parsed(line).unwrap(), expected, "{line}");
        }
        assert_eq!(
            parsed("-y init").unwrap().command,
            Command::Init(InitOptions { yes: true, ..InitOptions::default() })
        );
    }

    #[test]
    fn a_value_may_be_empty_or_the_word_help() {
        assert_eq!(parsed("prune --base=").unwrap().command, Command::Prune(target("")));
        assert_eq!(parsed("--base help prune").unwrap().command, Command::Prune(target("help")));
        assert_eq!(parsed("log help").unwrap().command, Command::Log { unit: Some("help".into()) });
    }

    #[test]
    fn the_hook_takes_what_git_passes_on() {
        let expected =
            Command::Hook(HookCommand::Run { target: target("x"), git_args: vec!["origin".into(), "url".into()] });
        for line in ["hook run origin url --base x", "hook --base x run origin url", "--base x hook run origin url"] {
            assert_eq!(parsed(line).unwrap().command, expected, "{line}");
        }
    }

    #[test]
    fn what_a_command_does_not_take_is_refused() {
        for line in [
            "verify -v",
            "-v verify",
            "-v verfy",
            "--head x prune",
            "status --base=x",
            "verify --yes",
            "hook install --base x",
            "hook install origin",
            "hook run --head x",
            "unit export",
        ] {
            let kind = parsed(line).unwrap_err().kind();
            assert!(matches!(kind, ErrorKind::UnknownArgument | ErrorKind::InvalidSubcommand), "{line}: {kind:?}");
        }
    }

    #[test]
    fn each_command_has_its_own_help() {
        for (line, usage) in [
            ("help", "countersign [OPTIONS] <COMMAND>"),
            ("-h", "countersign [OPTIONS] <COMMAND>"),
            ("help --json", "countersign [OPTIONS] <COMMAND>"),
            ("help log", "countersign log [OPTIONS] [UNIT]"),
            ("-h verify", "countersign verify [OPTIONS]"),
            ("hook install --help", "countersign hook install [OPTIONS]"),
        ] {
            let help = parsed(line).unwrap_err();
            assert_eq!(help.kind(), ErrorKind::DisplayHelp, "{line}");
            assert!(help.to_string().contains(&format!("Usage: {usage}\n")), "{line}: {help}");
        }
    }

    #[test]
    fn an_error_quotes_only_a_printable_excerpt() {
        let typed = format!("a\x1b[2J\u{202e}\n{}", "b".repeat(10_000));
        for start in ["", "--", "verify ", "log --", "hook ", "init --yes="] {
            let message = parsed(&format!("{start}{typed}")).unwrap_err().to_string();
            assert!(message.contains("a bbb") && message.len() < 400, "{start}: {message}");
        }
    }
}
