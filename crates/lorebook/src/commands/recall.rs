use std::process::ExitCode;

use lorebook_api::{Api, Code, Error, Kind, Load, Match, Recall, Result, build};
use lorebook_core::search::best_passage;
use lorebook_core::text::one_line;
use lorebook_core::time;
use lorebook_formats::jsonl;

use crate::app::App;
use crate::cli::word;
use crate::input;
use crate::output::{CAUTION, GOOD, NAME, PLAIN, QUIET, Text, memories, print_json};

/// The most of a result's text that is shown to a person.
const PASSAGE_CHARS: usize = 400;

/// Find the memories that best answer a question
#[derive(clap::Args)]
#[command(
    after_help = r#"A time is a date, an RFC 3339 instant, `yesterday`, or a span back from now such as 3d or "2 weeks".

Examples:
  lorebook recall "how do we deploy?"
  lorebook recall "lockfile" --kind error --since 30d
  lorebook recall "which package manager?" --as-of 2026-03-01
  echo '{"query": "deploy"}' | lorebook recall --batch"#
)]
pub struct Args {
    /// Any text. It has no syntax
    #[arg(required_unless_present_any = ["batch", "file"], conflicts_with = "batch", allow_hyphen_values = true)]
    query: Option<String>,
    /// Only what is about this file: its memories, and the sessions, reasons and commits behind it
    #[arg(long, value_name = "PATH")]
    file: Option<String>,
    /// How many results
    #[arg(short, long = "limit", value_name = "N", default_value = "10")]
    k: usize,
    /// Only memories of this kind; repeat to allow several
    #[arg(long = "kind", value_name = "KIND", ignore_case = true, value_parser = word::<Kind>(Kind::WORDS))]
    kinds: Vec<Kind>,
    /// Only memories in this tier
    #[arg(long, ignore_case = true, value_parser = word::<Load>(Load::WORDS))]
    load: Option<Load>,
    /// Only memories in this block
    #[arg(long)]
    block: Option<String>,
    /// Only memories with this tag; repeat to require several
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// Only memories whose metadata has all that this JSON object has
    #[arg(long, value_name = "JSON")]
    metadata: Option<String>,
    /// Only what happened from this time on
    #[arg(long, value_name = "TIME")]
    since: Option<String>,
    /// Only what happened up to this time
    #[arg(long, value_name = "TIME")]
    until: Option<String>,
    /// Answer from what was current at this time
    #[arg(long, value_name = "TIME")]
    as_of: Option<String>,
    /// The most characters of text in all
    #[arg(long, value_name = "CHARS")]
    budget: Option<usize>,
    /// Only results that are sure enough to be sent to a model unprompted
    #[arg(long)]
    confident: bool,
    /// Read the best 30 again with a second model: slower, and a better order
    #[arg(long)]
    deep: bool,
    /// Show each signal's part in the score
    #[arg(long)]
    explain: bool,
    /// Count no use
    #[arg(long)]
    peek: bool,
    /// Ask as this session's agent: its mutes apply
    #[arg(long)]
    session: Option<String>,
    /// Read one {"query": ...} a line from standard input, and print one JSON answer a line
    #[arg(long)]
    batch: bool,
}

pub fn run(args: Args, app: &App) -> Result<ExitCode> {
    let (api, scope) = (app.api()?, app.scope()?);
    let request = build!(Recall {
        outdated: app.outdated(scope.as_deref())?,
        scope,
        all: app.flags.all,
        query: args.query.unwrap_or_default(),
        file: args.file.map(super::session::in_checkout),
        k: Some(args.k),
        kinds: args.kinds,
        load: args.load,
        block: args.block,
        tags: args.tags,
        metadata: input::metadata(args.metadata)?.unwrap_or_default(),
        since: app.period("--since", args.since.as_deref())?.map(|period| period.start),
        until: app.period("--until", args.until.as_deref())?.map(|period| period.end),
        as_of: app.period("--as-of", args.as_of.as_deref())?.map(|period| period.end),
        budget: args.budget,
        confident: args.confident,
        deep: args.deep,
        explain: args.explain,
        peek: args.peek,
        session: args.session,
    });
    if args.batch {
        return batch(api, &request, app);
    }
    let recalled = api.recall(request.clone())?;
    app.output.warn(&recalled.warnings);
    app.output.show(&recalled, |text| {
        recalled.sessions.iter().for_each(|session| super::session::tell(text, session));
        if recalled.results.is_empty() && recalled.sessions.is_empty() {
            text.line(QUIET, "Nothing found.");
        }
        (1..).zip(&recalled.results).for_each(|(rank, result)| describe(text, rank, result, &request.query));
    })
}

/// A bad line is answered with its error, so that answers stay in step with questions.
fn batch(api: &dyn Api, request: &Recall, app: &App) -> Result<ExitCode> {
    let mut status = ExitCode::SUCCESS;
    for parsed in jsonl::read(lorebook_formats::decoded(std::io::stdin(), app.flags.encoding)) {
        let parsed = parsed?;
        let answer = parsed.record.and_then(|line| {
            let no_query =
                || Error::new(Code::InvalidInput, "The line has no query.", r#"Write it as {"query": "..."}."#);
            let mut request = request.clone();
            request.query = line["query"].as_str().ok_or_else(no_query)?.to_owned();
            api.recall(request)
        });
        match answer {
            Ok(recalled) => print_json(&recalled, false),
            Err(error) => {
                print_json(&error.within(&format!("line {}", parsed.line)), false);
                status = ExitCode::FAILURE;
            }
        }
    }
    Ok(status)
}

fn describe(text: &mut Text, rank: usize, result: &Match, query: &str) {
    let memory = &result.memory;
    let speaker = memory.author.as_ref().or(memory.role.as_ref()).map(|speaker| format!(" by {}", one_line(speaker)));
    text.add(QUIET, format!("{rank:>2}. ")).add(NAME, memory.label());
    text.add(
        QUIET,
        format!("  {} · {}{} · {}", memory.scope, memory.kind, speaker.unwrap_or_default(), time::date(memory.at)),
    );
    text.add(QUIET, format!(" · {:.1}", result.score)).add(GOOD, if result.confident { " confident" } else { "" });
    text.line(CAUTION, format!(" {}", memories::marks(memory)).trim_end());
    match (result.outdated, &result.newer) {
        (true, Some(successor)) => _ = text.line(CAUTION, format!("    outdated: replaced by {successor}")),
        (true, None) => _ = text.line(CAUTION, "    outdated: it states a fact that was forgotten or has expired"),
        (false, Some(newer)) => _ = text.line(QUIET, format!("    older than {newer}")),
        (false, None) => {}
    }
    text.line(PLAIN, format!("    {}", one_line(best_passage(query, &memory.content, PASSAGE_CHARS))));
    if let Some(signals) = &result.signals {
        let mut signals: Vec<_> = signals.iter().filter(|(_, value)| value.abs() >= 0.005).collect();
        signals.sort_by(|a, b| b.1.total_cmp(a.1));
        let signals: Vec<String> = signals.into_iter().map(|(name, value)| format!("{name} {value:+.2}")).collect();
        text.line(QUIET, format!("    {}", signals.join(", ")));
    }
}
