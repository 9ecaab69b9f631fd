//! The command line's grammar. The doc comments on these types are the text of `--help`.

use clap::error::{ContextKind, ContextValue};
use clap::{Arg, ArgAction, Args, CommandFactory, Parser, Subcommand};
use strum::VariantArray;

use crate::app::plugin::Host;
use crate::policy::settings::Settings;
use crate::policy::settings::reviewer::{HostName, ReviewerChoice};
use crate::text::{excerpt, list};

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
    /// Run the project's checks on your work, and have it reviewed
    Submit(SubmitOptions),
    /// Show a change with its findings
    Diff {
        /// A unit that `status` lists. Default: the current branch's work
        unit: Option<String>,
    },
    /// Approve a change yourself, over any blocker. It needs a terminal
    Approve(Ruled),
    /// Reject a change yourself. It needs a terminal
    Reject(Ruled),
    /// Let one check fail for the open change. It needs a terminal
    Waive {
        /// The check's name
        check: String,
        /// Why, for the record
        #[arg(required = true)]
        reason: Vec<String>,
    },
    /// Give a change up. Files and commits stay. It needs a terminal
    Abort(Ruled),
    /// Check that all that the head adds to the target is signed or exempt
    Verify(VerifyOptions),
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
    /// Check the set-up
    Doctor(ReviewerOptions),
    /// Install, remove or run the pre-push hook
    #[command(subcommand)]
    Hook(HookCommand),
    /// Prepare Claude Code or Codex, once you agree
    Setup(SetupOptions),
    /// Serve the submit tool over MCP, on standard input and output
    Mcp,
}

#[derive(Debug, PartialEq, Args)]
pub struct SetupOptions {
    #[arg(ignore_case = true)]
    pub host: Host,
    /// Undo it
    #[arg(long)]
    pub remove: bool,
    /// Do it without asking
    #[arg(short, long)]
    pub yes: bool,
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
pub struct SubmitOptions {
    /// Take only these uncommitted files, as git pathspecs. Default: all
    #[arg(value_name = "PATH", conflicts_with = "head")]
    pub paths: Vec<String>,
    /// What the change is for. Default: the subjects of its commits
    #[arg(short = 'm', long, value_name = "TEXT")]
    pub summary: Option<String>,
    /// Design choices, or answers to findings
    #[arg(long, value_name = "TEXT")]
    pub note: Option<String>,
    /// Runs the suite, if no policy does
    #[arg(long, value_name = "COMMAND")]
    pub test: Option<String>,
    /// Runs only the new or changed tests
    #[arg(long, value_name = "COMMAND")]
    pub focus: Option<String>,
    /// The commit before the work. Default: the newest signed point, or the target
    #[arg(long, value_name = "REF")]
    pub base: Option<String>,
    /// Sign this branch instead. Its checks run in a private checkout, with no credentials
    #[arg(long, value_name = "REF")]
    pub head: Option<String>,
    #[command(flatten)]
    pub who: ReviewerOptions,
}

#[derive(Debug, PartialEq, Args)]
pub struct ReviewerOptions {
    /// Which agent reviews: pi, claude or codex. Default: the setting reviewer, or the only one installed
    #[arg(long, value_name = "NAME", value_parser = host_name)]
    pub reviewer: Option<HostName>,
    /// Its model. Default: the setting reviewerModel, or that agent's own
    #[arg(long)]
    pub model: Option<String>,
}

impl SubmitOptions {
    /// Those that a change does not remember.
    pub fn again(&self) -> Vec<String> {
        let reviewer = self.who.reviewer.map(|host| host.to_string());
        let named = [("--head", self.head.clone()), ("--reviewer", reviewer), ("--model", self.who.model.clone())];
        let named = named.into_iter().filter_map(|(name, value)| Some([name.to_owned(), value?]));
        self.paths.iter().cloned().chain(named.flatten()).collect()
    }
}

impl ReviewerOptions {
    pub fn apply_to(&self, settings: &mut Settings) {
        if let Some(choice) = self.reviewer.map(ReviewerChoice::Host) {
            // The model in the settings is for the reviewer in the settings.
            settings.reviewer_model.take_if(|_| settings.reviewer.as_ref().is_some_and(|set| *set != choice));
            settings.reviewer = Some(choice);
        }
        settings.reviewer_model = self.model.clone().or(settings.reviewer_model.take());
    }
}

fn host_name(typed: &str) -> Result<HostName, String> {
    typed
        .trim()
        .parse()
        .map_err(|_| format!("give {}. A command goes into your own settings", list(HostName::VARIANTS)))
}

#[derive(Debug, PartialEq, Args)]
pub struct Ruled {
    /// A unit that `status` lists. Default: the only open one
    pub unit: Option<String>,
    /// Why, for the record
    pub reason: Vec<String>,
}

#[derive(Debug, PartialEq, Args)]
pub struct VerifyOptions {
    #[command(flatten)]
    pub range: Range,
    /// Have what no sign-off covers reviewed now, or with =all everything. No check runs
    #[arg(long, value_name = "WHAT", num_args = 0..=1, require_equals = true, default_missing_value = "unsigned")]
    pub review: Option<Reviewed>,
    #[command(flatten)]
    pub who: ReviewerOptions,
    /// In GitHub Actions: also write annotations, and the summary on the job's page
    #[arg(long, conflicts_with = "json")]
    pub github: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Reviewed {
    Unsigned,
    All,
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
    command
        .get_arguments()
        .any(|arg| arg.get_long() == Some(name) && arg.get_action().takes_values() && !arg.is_require_equals_set())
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
        let expected = Cli { command: Command::Summary(Range { target: target("status"), head: None }), json: true };
        for line in [
            "summary --base status --json",
            "--base status --json summary",
            "--base=status summary --json",
            "--json --base other summary --base=status --json",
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
    fn review_takes_a_value_only_with_an_equals_sign() {
        for (line, expected) in [("--review verify", Reviewed::Unsigned), ("verify --review=all", Reviewed::All)] {
            assert!(
                matches!(parsed(line).unwrap().command, Command::Verify(it) if it.review == Some(expected)),
                "{line}"
            );
        }
        assert!(parsed("verify --review all").is_err());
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
            "approve --yes",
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
