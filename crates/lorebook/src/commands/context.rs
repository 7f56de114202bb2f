use std::path::{Path, PathBuf};
use std::process::ExitCode;

use lorebook_api::{Code, Context, Error, Event, GetContext, Result, build};
use lorebook_core::text::{chars, count_of, grouped};
use lorebook_workspace::policy::Switch;
use serde_json::Value;

use crate::app::App;
use crate::cli::word;
use crate::input;
use crate::output::{CAUTION, NAME, PLAIN, QUIET, Table, Text};

/// Omissions listed to a person. JSON has them all.
const OMISSIONS_SHOWN: usize = 10;

/// Print what a model should be told now
#[derive(clap::Args)]
#[command(after_help = "\
Without --session this is a preview of the opening block, and records nothing. With one, it prints what is due:
the opening block once, and then only differences. The text goes to standard output, and its account aside.

Examples:
  lorebook context
  lorebook context --model gpt-5 --budget 4000
  lorebook context --session s1 --prompt \"why does checkout time out?\"
  lorebook context --session s1 --messages conversation.json --json")]
pub struct Args {
    /// The conversation that the text is for
    #[arg(long)]
    session: Option<String>,
    /// The moment: a user's turn starts [default], a step mid-turn, or the history has been compacted
    #[arg(long, ignore_case = true, value_parser = word::<Event>(Event::WORDS))]
    event: Option<Event>,
    /// The conversation so far, as Anthropic or OpenAI messages in JSON, or - for standard input
    #[arg(long, value_name = "FILE")]
    messages: Option<PathBuf>,
    /// What the user has just said. Confident matches for it are added
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    prompt: Option<String>,
    /// The model's id, for model notes and overlays
    #[arg(long)]
    model: Option<String>,
    /// Hide this memory from the session; repeat for several
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    mute: Option<Vec<String>>,
    /// Send this memory's whole text; repeat for several
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    preload: Option<Vec<String>>,
    /// The most characters in the opening block
    #[arg(long, value_name = "CHARS", allow_hyphen_values = true)]
    budget: Option<String>,
    /// Ask for a subagent, which gets nothing unless context.subagents is on
    #[arg(long)]
    subagent: bool,
}

pub fn run(args: Args, app: &App) -> Result<ExitCode> {
    let Args { session, event, messages, prompt, model, mute, preload, budget, subagent } = args;
    let budget = budget.as_deref().map(parse_budget).transpose()?;
    let messages = messages.as_deref().map(|path| read_messages(path, app)).transpose()?;
    let location = app.location();
    if let Some(rule) = app.policy()?.rules_against(Switch::Lorebook, &location).next() {
        app.output.note(&format!("Nothing is due, because {rule}."));
        return app.output.show(&Context::default(), |_| {});
    }
    let scope = app.one_scope()?;
    let outdated = app.outdated(scope.as_deref())?;
    let request = build!(GetContext {
        scope,
        session,
        event,
        messages,
        prompt,
        model,
        mute,
        preload,
        budget,
        subagent,
        outdated
    });
    let context = app.api()?.context(request)?;
    let status = app.output.show(&context, |text| {
        if !context.text.is_empty() {
            text.line(PLAIN, &context.text);
        }
    });
    if !app.output.json {
        account(&context).print_aside();
    }
    app.output.warn(&context.warnings);
    status
}

fn parse_budget(written: &str) -> Result<i64> {
    written.trim().parse().map_err(|_| {
        let message = format!("The budget cannot be {written:?}.");
        Error::new(Code::InvalidContextSettings, message, "Use a whole number of characters.")
    })
}

/// A bare list, or a whole request with the list under `messages` or `input`.
fn read_messages(path: &Path, app: &App) -> Result<Vec<Value>> {
    let hint = "Pass a JSON list of messages, or a request that has `messages` or `input`.";
    let list = match input::json(path, Code::InvalidMessages, hint, app)? {
        Value::Object(mut request) => request.remove("messages").or_else(|| request.remove("input")),
        list => Some(list),
    };
    match list {
        Some(Value::Array(messages)) => Ok(messages),
        _ => Err(Error::new(Code::InvalidMessages, "The JSON holds no list of messages.", hint)),
    }
}

fn account(context: &Context) -> Text {
    let mut text = Text::default();
    if context.text.is_empty() {
        text.line(QUIET, format!("Nothing is due in {}.", context.scope));
    } else {
        let (count, inherited) = (count_of(context.included_count, "memory", "memories"), context.inherited_count);
        let (size, budget) = (grouped(chars(&context.text)), grouped(context.settings.budget.value));
        text.line(QUIET, format!("{count} ({inherited} inherited) in {size} characters; the budget is {budget}."));
    }
    let mut table = Table::default();
    for omitted in context.omitted.iter().take(OMISSIONS_SHOWN) {
        table.row([
            (QUIET, "left out"),
            (NAME, omitted.label()),
            (QUIET, &omitted.scope),
            (CAUTION, omitted.reason.as_str()),
        ]);
    }
    table.write_to(&mut text);
    if !context.omitted.is_empty() {
        text.line(
            QUIET,
            format!("{} left out in all. `lorebook why REF` gives the fix for each.", context.omitted.len()),
        );
    }
    text
}
