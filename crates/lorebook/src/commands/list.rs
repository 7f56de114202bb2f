use std::process::ExitCode;

use lorebook_api::{Kind, List, Load, Result, State, build};

use super::forget::Span;
use crate::app::App;
use crate::cli::{Page, word};
use crate::input;
use crate::output::{QUIET, memories};

/// List a scope's memories, newest first, and then those that it inherits
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  lorebook list --load always
  lorebook list --state trashed
  lorebook list --all --kind decision")]
pub struct Args {
    /// Only those in this state
    #[arg(long, default_value = "live", ignore_case = true, value_parser = word::<State>(State::WORDS))]
    state: State,
    /// Only those of this kind
    #[arg(long, ignore_case = true, value_parser = word::<Kind>(Kind::WORDS))]
    kind: Option<Kind>,
    /// Only those in this tier
    #[arg(long, ignore_case = true, value_parser = word::<Load>(Load::WORDS))]
    load: Option<Load>,
    /// Only those in this block
    #[arg(long)]
    block: Option<String>,
    /// Only those with this tag; repeat to require several
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// Only those whose metadata has all that this JSON object has
    #[arg(long, value_name = "JSON")]
    metadata: Option<String>,
    #[command(flatten)]
    span: Span,
    #[command(flatten)]
    page: Page,
}

pub fn run(args: Args, app: &App) -> Result<ExitCode> {
    let Args {
        state,
        kind,
        load,
        block,
        tags,
        metadata,
        span: Span { from_session, since, until },
        page: Page { limit, cursor },
    } = args;
    let (since, until) = app.in_own_days(since, until);
    app.repeat_link_offer()?;
    let scope = app.scope()?;
    let outdated = app.outdated(scope.as_deref())?;
    // A person wants a screenful, and a program wants as few pages as it can get.
    let limit = limit.or((!app.output.json).then_some(50));
    let listed = app.api()?.list(build!(List {
        scope,
        all: app.flags.all,
        state,
        kind,
        load,
        block,
        tags,
        metadata: input::metadata(metadata)?.unwrap_or_default(),
        from_session,
        since,
        until,
        limit,
        cursor,
        outdated
    }))?;
    app.output.show(&listed, |text| {
        if listed.memories.is_empty() {
            text.line(QUIET, "No memories here. Save one with `lorebook remember TEXT`.");
        } else {
            memories::list(text, &listed.memories);
            text.more(listed.next.as_deref());
        }
    })
}
