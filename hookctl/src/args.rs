//! The grammar of the command line. Doc comments here are its help text.

use std::{ffi::OsString, path::PathBuf, str::FromStr};

use clap::{
    Args, CommandFactory, Parser, Subcommand, ValueEnum,
    builder::{PossibleValuesParser, TypedValueParser},
    error::ErrorKind,
};
use hookctl_capture::record::{EntryKind, Status};
use hookctl_setup::{clients::Client, service::Manager};
use hookctl_wire::op::{EntryState, Search};
use serde_json::{Map, Value};

/// Instant git answers and a shared memory for coding agents
#[derive(Parser)]
#[command(name = "hookctl", version, max_term_width = 110)]
#[command(after_help = "Examples:
  hookctl setup                 Register this repository, and connect your agents
  hookctl run -- cargo test     Remember what fails, and what fixes it
  hookctl recall                Where did we leave off?")]
pub struct Cli {
    /// A path inside the repository [default: the current folder]
    #[arg(long, global = true, value_name = "PATH", help_heading = "Global options")]
    pub repo: Option<PathBuf>,
    /// Report as JSON
    #[arg(long, global = true, help_heading = "Global options")]
    pub json: bool,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Install here, then offer to connect each agent on this machine and import its conversations
    #[command(after_help = "Examples:\n  hookctl setup\n  hookctl setup --yes --repo ~/src/app")]
    Setup {
        /// Connect and import without asking
        #[arg(short, long)]
        yes: bool,
    },
    /// Register this repository, add its git hooks and index its history
    #[command(
        visible_alias = "init",
        after_help = "Examples:\n  hookctl install\n  hookctl install --repo ~/src/app --no-wait"
    )]
    Install {
        /// Leave git's hooks alone; commits are still indexed
        #[arg(long)]
        no_hooks: bool,
        /// Return at once, and index in the background
        #[arg(long)]
        no_wait: bool,
    },
    /// Restore the git hooks and unregister this repository
    #[command(after_help = "Examples:\n  hookctl uninstall\n  hookctl uninstall --purge --repo ~/src/deleted")]
    Uninstall {
        /// Also erase its memory, which otherwise waits for another install
        #[arg(long)]
        purge: bool,
    },
    /// Add hookctl to an agent's settings
    #[command(after_help = "Examples:\n  hookctl connect claude-code\n  hookctl connect cursor --project --print")]
    Connect(Connect),
    /// Take hookctl out of an agent's settings
    #[command(after_help = "Example:\n  hookctl disconnect codex")]
    Disconnect(Connect),
    /// Show the daemon, repositories, hooks and spool; starts nothing
    #[command(after_help = "Example:\n  hookctl status --json")]
    Status,
    /// Check the whole chain, and name a remedy for each fault
    #[command(after_help = "Example:\n  hookctl doctor --repo ~/src/app")]
    Doctor,

    /// Run a command as usual, and remember how it went
    #[command(after_help = "Examples:\n  hookctl run -- pytest -x\n  hookctl run --quiet -- make check")]
    Run {
        /// Don't add a line on whether the failures are new, inherited or flaky
        #[arg(short, long)]
        quiet: bool,
        /// Who runs it [default: what the environment reveals, else user]
        #[arg(long, value_name = "NAME")]
        agent: Option<String>,
        /// The program and its arguments
        #[arg(required = true, trailing_var_arg = true, value_hint = clap::ValueHint::CommandWithArguments)]
        command: Vec<OsString>,
    },
    /// Remember a decision, a note, a log or the present change
    #[command(after_help = "Examples:
  hookctl capture decision --message 'Keep two signing keys' --files src/auth.ts:10-40 --tags auth
  hookctl capture test --from junit.xml
  make 2>&1 | hookctl capture terminal --command make")]
    Capture(Capture),
    /// What is known about a file, lines, definition or folder; with no path, where work left off
    #[command(
        after_help = "Examples:\n  hookctl recall\n  hookctl recall src/auth.ts:10-40 --depth 10\n  hookctl recall shop/cart.py::Cart.discount"
    )]
    Recall {
        #[arg(value_name = "PATH[:A-B|::NAME]", value_hint = clap::ValueHint::AnyPath)]
        path: Option<String>,
        /// At most this many failures, notes, commits and related files
        #[arg(long, value_name = "N")]
        depth: Option<usize>,
        /// Only from agents whose name starts with this
        #[arg(long, value_name = "NAME")]
        agent: Option<String>,
    },
    /// Why lines are as they are: their commits, the requests behind those, notes, and failures fixed
    #[command(after_help = "Examples:\n  hookctl why src/auth.ts:42\n  hookctl why src/auth.ts:10-40")]
    Why {
        #[arg(value_name = "PATH[:A-B|::NAME]", value_hint = clap::ValueHint::FilePath)]
        place: String,
        /// At most this many commits, notes and failures
        #[arg(long, value_name = "N")]
        depth: Option<usize>,
    },
    /// List agents' newest conversations, import past ones, or stop recording them
    #[command(after_help = "Examples:\n  hookctl conversations --limit 3\n  hookctl conversations import")]
    Conversations {
        /// At most this many
        #[arg(long, value_name = "N")]
        limit: Option<usize>,
        #[command(subcommand)]
        action: Option<ConversationsAction>,
    },
    /// Search entries, conversations and commit messages; with no query, list the newest
    #[command(
        after_help = "Examples:\n  hookctl search key rotation\n  hookctl search --type decision --since 2.weeks"
    )]
    Search(Filter),
    /// List open and flaky failures
    #[command(after_help = "Examples:\n  hookctl failures\n  hookctl failures test_total --all")]
    Failures {
        /// Only tests whose name holds this
        test: Option<String>,
        /// Include fixed ones, and list those of other branches
        #[arg(long)]
        all: bool,
    },
    /// Show each command's latest result here, and whether it is for exactly this content
    #[command(after_help = "Examples:\n  hookctl tested\n  hookctl tested -- pytest || hookctl run -- pytest")]
    Tested {
        /// Only this one; exit with 0 only if it passed on exactly this content
        #[arg(trailing_var_arg = true, allow_hyphen_values = true, value_hint = clap::ValueHint::CommandWithArguments)]
        command: Vec<OsString>,
    },
    /// Mark a failure as fixed
    #[command(after_help = "Example:\n  hookctl resolve 3fa85f64 --message 'The test was wrong'")]
    Resolve {
        id: String,
        /// What fixed it
        #[arg(short, long, value_name = "TEXT", allow_hyphen_values = true)]
        message: Option<String>,
    },
    /// List the files that change with this one
    #[command(after_help = "Example:\n  hookctl related src/auth.ts --limit 5")]
    Related {
        #[arg(value_hint = clap::ValueHint::AnyPath)]
        path: String,
        /// At most this many files
        #[arg(long, value_name = "N")]
        limit: Option<usize>,
    },
    /// List the files and definitions that a task will probably touch
    #[command(after_help = "Examples:\n  hookctl locate 'retry failed uploads'\n  hookctl locate - < report.md")]
    Locate {
        /// The task, in a sentence or as a whole bug report; - reads stdin
        #[arg(required = true)]
        text: Vec<String>,
        /// At most this many files, and as many definitions
        #[arg(long, value_name = "N")]
        limit: Option<usize>,
    },
    /// Open a page to browse and correct the memory
    #[command(after_help = "Examples:\n  hookctl ui\n  hookctl ui --no-open --port 7420")]
    Ui {
        /// Only print its address
        #[arg(long)]
        no_open: bool,
        /// Listen on this port of 127.0.0.1 [default: any free one]
        #[arg(long, value_name = "N")]
        port: Option<u16>,
    },
    /// Show one entry or failure whole
    #[command(after_help = "Example:\n  hookctl show 3fa85f64")]
    Show { id: String },
    /// Erase entries from disk for good
    #[command(after_help = "Example:\n  hookctl forget 3fa85f64 9c1b07e2")]
    Forget(Ids),
    /// Bring back what an agent hid or marked as fixed
    #[command(after_help = "Example:\n  hookctl restore 3fa85f64")]
    Restore(Ids),
    /// Make entries standing rules, which lead every briefing
    #[command(after_help = "Example:\n  hookctl pin 3fa85f64")]
    Pin(Ids),
    /// Make standing rules ordinary entries again
    #[command(after_help = "Example:\n  hookctl unpin 3fa85f64")]
    Unpin(Ids),
    /// Count entries by type and agent
    #[command(after_help = "Example:\n  hookctl stats --json")]
    Stats,

    /// Exchange notes and test results with the team, through the git remote
    #[command(after_help = "Examples:\n  hookctl sync --dry-run\n  hookctl sync --auto")]
    Sync(SyncOptions),
    /// Write out what git can't rebuild
    #[command(
        after_help = "Examples:\n  hookctl export --output memory.json\n  hookctl export --format markdown --type decision"
    )]
    Export {
        /// [default: what the output's extension suggests, else json]
        #[arg(long)]
        format: Option<FileFormat>,
        /// [default: stdout]
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
        #[command(flatten)]
        filter: Filter,
    },
    /// Read a JSON or SQLite export; doing so twice changes nothing
    #[command(after_help = "Example:\n  hookctl import memory.json --type decision")]
    Import {
        file: PathBuf,
        #[command(flatten)]
        filter: Filter,
    },
    /// Remove old runs, diffs, fixed failures, and conversations without a commit
    #[command(after_help = "Example:\n  hookctl prune --older-than 30d --dry-run")]
    Prune {
        /// An age or a date: 30d, 2.weeks, 2026-06-01
        #[arg(long, value_name = "WHEN")]
        older_than: String,
        /// Only say what would go
        #[arg(long)]
        dry_run: bool,
    },
    /// Add or remove the model for search by meaning
    #[command(subcommand, after_help = "Examples:\n  hookctl model install\n  hookctl model install multilingual")]
    Model(ModelAction),

    /// Control the daemon, which otherwise starts on demand
    #[command(subcommand, after_help = "Examples:\n  hookctl daemon restart\n  hookctl daemon logs --follow")]
    Daemon(DaemonAction),
    /// Start the daemon at login
    #[command(after_help = "Examples:\n  hookctl service install\n  hookctl service print launchd")]
    Service {
        action: ServiceAction,
        /// [default: this platform's]
        #[arg(value_parser = one_of::<Manager>(["systemd", "launchd"]))]
        manager: Option<Manager>,
    },
    /// Serve MCP on stdin and stdout, as hookctl-mcp does
    #[command(after_help = "Example:\n  hookctl serve --repo ~/src/app")]
    Serve,
    /// Print exactly what an agent would get from an MCP tool
    #[command(
        after_help = "Examples:\n  hookctl call git_status\n  hookctl call git_log '{\"path\": \"src\", \"max_count\": 5}'"
    )]
    Call {
        tool: String,
        /// The tool's arguments, as an object
        #[arg(value_name = "JSON", value_parser = |text: &str| serde_json::from_str::<Map<String, Value>>(text))]
        arguments: Option<Map<String, Value>>,
    },
    /// What an agent's lifecycle hooks call, with the event on stdin; always exits 0
    #[command(after_help = "Example:\n  hookctl agent-hook claude-code < event.json")]
    AgentHook { client: String },
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  hookctl completions fish > ~/.config/fish/completions/hookctl.fish")]
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct SyncOptions {
    /// Agree to share with this remote, without being asked
    #[arg(short, long)]
    pub yes: bool,
    /// Only list what would leave
    #[arg(long, conflicts_with_all = ["auto", "no_auto"])]
    pub dry_run: bool,
    /// From now on, also sync in the background after each push or fetch
    #[arg(long, overrides_with = "no_auto")]
    pub auto: bool,
    /// Stop that, and don't sync now
    #[arg(long)]
    pub no_auto: bool,
    /// The daemon has started it
    #[arg(long, hide = true)]
    pub background: bool,
}

#[derive(Args)]
pub struct Ids {
    #[arg(required = true, value_name = "ID")]
    pub ids: Vec<String>,
}

#[derive(Args)]
pub struct Connect {
    #[arg(ignore_case = true, value_parser = one_of::<Client>(Client::ALL.map(Client::name)))]
    pub client: Client,
    /// Change this repository's settings instead of the user's
    #[arg(long)]
    pub project: bool,
    /// Only print hookctl's settings
    #[arg(long)]
    pub print: bool,
    /// Leave the client's lifecycle hooks as they are
    #[arg(long)]
    pub no_hooks: bool,
}

#[derive(Args)]
pub struct Capture {
    #[arg(value_name = "TYPE", value_parser = one_of::<EntryKind>(EntryKind::CAPTURED.map(EntryKind::name)))]
    pub kind: EntryKind,
    /// What to remember, and why
    #[arg(short, long, value_name = "TEXT", allow_hyphen_values = true)]
    pub message: Option<String>,
    /// Who says so [default: what the environment reveals, else user]
    #[arg(long, value_name = "NAME")]
    pub agent: Option<String>,
    /// The files, lines or definitions that it is about
    #[arg(long, num_args = 0.., value_name = "PATH[:A-B|::NAME]", value_hint = clap::ValueHint::AnyPath)]
    pub files: Vec<String>,
    /// Words to find it by
    #[arg(long, num_args = 0.., value_name = "TAG")]
    pub tags: Vec<String>,
    /// The entry that this one replaces
    #[arg(long, value_name = "ID")]
    pub supersedes: Option<String>,
    /// Make it a standing rule, which leads every briefing
    #[arg(long)]
    pub pin: bool,
    /// Keep it out of `hookctl sync`
    #[arg(long)]
    pub private: bool,
    #[command(flatten)]
    pub run: RunDetails,
}

#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "For test and terminal")]
pub struct RunDetails {
    /// What the command printed [default without --message: stdin]
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, conflicts_with = "from")]
    pub output: Option<OsString>,
    /// A log, or a JUnit, TRX, NUnit or xUnit report; - is stdin
    #[arg(long, value_name = "FILE")]
    pub from: Option<PathBuf>,
    /// How it ended, where the output doesn't say
    #[arg(long, value_parser = PossibleValuesParser::new(["pass", "fail"]).map(|word| if word == "pass" { Status::Pass } else { Status::Fail }))]
    pub status: Option<Status>,
    /// Its exit status
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    pub exit_code: Option<i32>,
    /// Its command line
    #[arg(long, value_name = "TEXT")]
    pub command: Option<String>,
    /// The log is from a clean checkout of this commit, as in CI
    #[arg(long, value_name = "REV")]
    pub commit: Option<String>,
}

#[derive(Args)]
pub struct Filter {
    /// Words to look for
    query: Vec<String>,
    /// Only decision, message, test, terminal, git-diff, git-commit or conversation
    #[arg(long = "type", value_name = "TYPE", value_parser = |text: &str| text.parse::<EntryKind>())]
    kind: Option<EntryKind>,
    /// Only from agents whose name starts with this
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// Only from people whose name holds this
    #[arg(long, value_name = "NAME")]
    author: Option<String>,
    /// Only with these tags
    #[arg(long, num_args = 0.., value_name = "TAG")]
    tags: Vec<String>,
    /// Only about this file or folder
    #[arg(long = "file", value_name = "PATH[:A-B|::NAME]", value_hint = clap::ValueHint::AnyPath)]
    about: Option<String>,
    /// Only since: 2026-06-01, 30d, "2 weeks ago"
    #[arg(long, value_name = "WHEN")]
    since: Option<String>,
    /// Only notes whose code has changed or whose file is gone, or only hidden or pinned entries
    #[arg(long, value_name = "STATE")]
    state: Option<State>,
    /// At most this many
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
}

#[derive(Clone, Copy, ValueEnum)]
enum State {
    Changed,
    Gone,
    Hidden,
    Pinned,
}

impl From<Filter> for Search {
    fn from(Filter { query, kind, agent, author, tags, about, since, state, limit }: Filter) -> Self {
        let state = state.map(|state| match state {
            State::Changed => EntryState::Changed,
            State::Gone => EntryState::Gone,
            State::Hidden => EntryState::Hidden,
            State::Pinned => EntryState::Pinned,
        });
        let query = Some(query.join(" ")).filter(|query| !query.trim().is_empty());
        Self { query, kind: kind.map(|kind| kind.to_string()), agent, author, tags, file: about, since, state, limit }
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub enum FileFormat {
    Json,
    Sqlite,
    #[value(alias = "md")]
    Markdown,
}

#[derive(Subcommand)]
pub enum ConversationsAction {
    /// Read this repository's past ones from Claude Code, Codex, Gemini CLI and opencode
    Import {
        /// Only count those that are not here yet
        #[arg(long)]
        dry_run: bool,
    },
    /// Stop recording them in this repository
    Off,
    /// Record them again
    On,
}

#[derive(Subcommand)]
pub enum ModelAction {
    /// Download or copy a model
    Install {
        /// A Hugging Face id, `multilingual`, or a folder [default: all-MiniLM-L6-v2]
        #[arg(value_name = "NAME|DIR")]
        source: Option<String>,
    },
    /// Delete the model; search goes by words again
    Remove,
}

#[derive(Subcommand)]
pub enum DaemonAction {
    /// Start it, unless it is running
    Start,
    /// Stop it, and return once it has exited
    Stop,
    /// Replace it, even if it no longer answers
    Restart,
    /// Print the end of its log
    Logs {
        /// How many lines
        #[arg(short = 'n', long, value_name = "N", default_value_t = 200)]
        lines: usize,
        /// Keep printing new lines
        #[arg(short, long)]
        follow: bool,
    },
}

#[derive(Clone, Copy, ValueEnum)]
pub enum ServiceAction {
    /// Write the unit, enable it and start it
    Install,
    /// Stop it and remove the unit
    Uninstall,
    /// Only print the unit
    Print,
}

/// Exits with status 2 on wrong usage.
pub fn parse() -> Cli {
    let cli = Cli::parse();
    if let Command::Capture(capture) = &cli.command
        && !capture.kind.is_run()
        && capture.run != RunDetails::default()
    {
        let message =
            "--output, --from, --status, --exit-code, --command and --commit are for test and terminal; use --message";
        let mut capture = Capture::augment_args(clap::Command::new("hookctl capture"));
        capture.error(ErrorKind::ArgumentConflict, message).exit();
    }
    cli
}

pub fn completions(shell: clap_complete::Shell) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "hookctl", &mut script);
    String::from_utf8_lossy(&script).into_owned()
}

/// Lists another crate's names in help and completions, and parses them its way.
fn one_of<T>(names: impl Into<PossibleValuesParser>) -> impl TypedValueParser<Value = T>
where
    T: FromStr<Err = hookctl_wire::Error> + Clone + Send + Sync + 'static,
{
    names.into().try_map(|name| name.parse())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_grammar_is_consistent() {
        Cli::command().debug_assert();
    }

    #[test]
    fn flags_after_the_program_are_its_own() {
        let cli = Cli::parse_from(["hookctl", "run", "--", "jest", "--json", "--", "-q"]);
        assert!(!cli.json);
        assert!(matches!(cli.command, Command::Run { command, quiet: false, .. } if command.len() == 4));
    }

    #[test]
    fn lists_may_be_empty_and_output_may_look_like_a_flag() {
        let cli = Cli::parse_from(["hookctl", "capture", "test", "--files", "--output", "--- FAIL", "--tags"]);
        assert!(matches!(cli.command, Command::Capture(it) if it.files.is_empty() && it.run.output.is_some()));
    }
}
