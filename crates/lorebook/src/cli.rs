//! The command line's shape.

use std::ffi::OsString;
use std::path::PathBuf;

use anstyle::AnsiColor;
use clap::builder::{NonEmptyStringValueParser, PossibleValuesParser, Styles, TypedValueParser};
use clap::error::ErrorKind;
use clap::{Args, CommandFactory, Parser};

use crate::commands::{Command, hook};

const STYLES: Styles = Styles::styled()
    .header(AnsiColor::Green.on_default().bold())
    .usage(AnsiColor::Green.on_default().bold())
    .literal(AnsiColor::Cyan.on_default().bold())
    .placeholder(AnsiColor::Cyan.on_default());

/// Long-term memory for AI agents
#[derive(Parser)]
#[command(name = "lorebook", version, styles = STYLES, max_term_width = 110, after_help = "\
Examples:
  lorebook demo                                     a tour, in a throwaway home
  lorebook remember \"We install with pnpm\"          save a memory in this repository's project
  lorebook recall \"which package manager?\"          ask
  lorebook context                                  see what a model would be told")]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub global: Global,
}

/// A hook runs on every tool call, so it does not wait for every other command's flags to be set up.
#[derive(Parser)]
struct HookLine {
    #[command(flatten)]
    args: hook::Args,
    #[command(flatten)]
    global: Global,
}

impl Cli {
    /// A memory or a query may start with a dash, so `-k3` is read as a flag only if it cannot be the text.
    pub fn read(arguments: &[OsString]) -> Result<Self, clap::Error> {
        if arguments.get(1).is_some_and(|word| word == "hook")
            && let Ok(HookLine { args, global }) = HookLine::try_parse_from(&arguments[1..])
        {
            return Ok(Self { command: Command::Hook(Box::new(args)), global });
        }
        Self::try_parse_from(arguments).or_else(|problem| match problem.kind() {
            ErrorKind::UnknownArgument => Self::try_parse_from(with_values_apart(arguments)).map_err(|_| problem),
            ErrorKind::DisplayHelp | ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => {
                Err(crate::help::grouped(Self::command()).try_get_matches_from(arguments).err().unwrap_or(problem))
            }
            _ => Err(problem),
        })
    }
}

fn with_values_apart(arguments: &[OsString]) -> Vec<OsString> {
    let (flags, rest) = arguments.split_at(arguments.iter().position(|word| word == "--").unwrap_or(arguments.len()));
    let apart = |word: &OsString| match word.to_str().and_then(|word| word.split_at_checked(2)) {
        Some((flag @ ("-k" | "-p"), value)) if !value.is_empty() && !value.contains(char::is_whitespace) => {
            vec![flag.into(), value.trim_start_matches('=').into()]
        }
        _ => vec![word.clone()],
    };
    flags.iter().flat_map(apart).chain(rest.iter().cloned()).collect()
}

#[derive(Args, Default)]
#[command(next_help_heading = "Global options")]
pub struct Global {
    /// Use this project instead of the one around the working folder: its name, its id, or key:KEY
    #[arg(long, short, global = true, value_name = "NAME")]
    pub project: Option<String>,
    /// Use the scope that every project inherits
    #[arg(long, short, global = true)]
    pub global: bool,
    /// Read every scope
    #[arg(long, global = true)]
    pub all: bool,
    /// Print JSON
    #[arg(long, global = true)]
    pub json: bool,
    /// The folder of the database and config.toml [env: LOREBOOK_HOME]
    #[arg(long, global = true, value_name = "DIR")]
    pub home: Option<PathBuf>,
    /// Use this server instead of the local store, with the token in LOREBOOK_TOKEN [env: LOREBOOK_SERVER]
    #[arg(long, global = true, value_name = "URL")]
    pub server: Option<String>,
    /// After `login`, use the team's server for this command, such as to save a global memory for everyone
    #[arg(long, global = true, conflicts_with = "local")]
    pub team: bool,
    /// After `login`, use this machine's store for this command
    #[arg(long, global = true, conflicts_with = "server")]
    pub local: bool,
    /// Let the token go unencrypted to a server on another machine [env: LOREBOOK_ALLOW_HTTP]
    #[arg(long, global = true)]
    pub allow_http: bool,
    /// Act in this organisation of the store. On a server, the token decides [env: LOREBOOK_ORG]
    #[arg(long, global = true, value_name = "NAME")]
    pub org: Option<String>,
    /// Act as this user of the store. On a server, the token decides [env: LOREBOOK_AS_USER]
    #[arg(long, global = true, value_name = "NAME")]
    pub as_user: Option<String>,
    /// The folder of the downloaded models [env: LOREBOOK_MODELS]
    #[arg(global = true, value_name = "DIR", id = "models_folder", long = "models-dir")]
    pub models: Option<String>,
    /// Use this PostgreSQL database instead of the home's own [env: LOREBOOK_DATABASE]
    #[arg(long, global = true, value_name = "URL", value_parser = NonEmptyStringValueParser::new())]
    pub database: Option<String>,
    /// The encoding of input that is not UTF-8 and has no byte-order mark, such as windows-1252
    #[arg(long, global = true, value_name = "NAME")]
    pub encoding: Option<lorebook_formats::Encoding>,
    /// The command line up to any `--`.
    #[arg(skip)]
    pub typed: Vec<OsString>,
}

impl Global {
    /// The start of a command that reaches the same store, in `org`. A database's URL may hold a password.
    pub fn command_in(&self, org: Option<&str>) -> String {
        let home = self.home.as_ref().map(|home| format!("--home '{}'", home.display()));
        let server = self.server.as_ref().map(|url| format!("--server '{url}'"));
        let database = self.database.as_ref().map(|_| "--database URL".to_owned());
        let words = [Some("lorebook".to_owned()), home, server, database, org.map(|org| format!("--org '{org}'"))];
        words.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }
}

#[derive(Args)]
pub struct Page {
    /// How many to list
    #[arg(long, value_name = "N")]
    pub limit: Option<usize>,
    /// Go on from the page that gave this cursor
    #[arg(long)]
    pub cursor: Option<String>,
}

/// Reads one word of an enum, and lists the words in help and completions. The flag should set `ignore_case`.
pub fn word<T>(words: &[&'static str]) -> impl TypedValueParser<Value = T> + use<T>
where
    T: std::str::FromStr<Err = lorebook_api::Error> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(words).try_map(|word| word.parse::<T>())
}
