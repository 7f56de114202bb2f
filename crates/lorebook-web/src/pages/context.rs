//! The exact text that a new session would get, and what it leaves out.

use std::collections::BTreeSet;

use askama::Template;
use lorebook_api::{
    Citation, Context, Explanation, GetStats, HookAnswer, HookBegin, HookSite, Included, ListSessions, Omitted,
    PendingDelivery, Reason, Result, Section, Why, build,
};
use lorebook_core::capture::Origin;
use lorebook_core::context::{Trigger, heading_of};
use lorebook_core::text;
use lorebook_hosts::Host;
use lorebook_workspace::{branch_at, instructions_at, machine, open_branches};

use crate::charts::{Segment, stacked};
use crate::visit::{Frame, Visit};
use crate::{Response, words};

/// Working out a fix plans the block again, so omissions come a page at a time.
const OMISSIONS_SHOWN: usize = 10;
/// The tone of the lines that belong to no section: the tags, the preamble and the footer.
const FRAME: &str = "frame";
/// The session that a preview is made for. Nothing is ever recorded under it.
const PREVIEW: &str = "a preview in the web page";

#[derive(Template)]
#[template(path = "context.html")]
struct Page<'a> {
    frame: Frame<'a>,
    context: &'a Context,
    host: Host,
    /// Whether the project's branch and files have been taken into account.
    has_checkout: bool,
    lines: Vec<Line<'a>>,
    /// What the first prompt adds, if one is tried.
    recalled: Option<Context>,
    /// The budget, or the host's cap if that is lower.
    room: usize,
    /// The models that the scope's sessions have used.
    models: BTreeSet<String>,
    /// The size of the opening block. A prompt's matches come on top of its budget.
    chars: usize,
    shares: Vec<Share>,
    bar: Vec<Segment>,
    /// How many rules and pitfalls are in force, and not in the block.
    lessons_held_back: usize,
    inherited: Vec<&'a Included>,
    omissions: Vec<Omission<'a>>,
    next: Option<usize>,
}

impl Page<'_> {
    fn lacks_room(&self) -> bool {
        self.context.omitted.iter().any(|omitted| omitted.reason.is_lack_of_room())
    }
}

struct Line<'a> {
    text: &'a str,
    tone: &'static str,
    is_heading: bool,
}

/// How much of the budget one section takes.
struct Share {
    tone: &'static str,
    chars: usize,
}

struct Omission<'a> {
    omitted: &'a Omitted,
    why: Explanation,
}

pub fn preview(visit: &Visit<'_>) -> Result<Response> {
    // The script asks for a part, and takes it from the whole page.
    Visit { here: visit.here.without("part"), ..visit.clone() }.as_agent(draw)
}

fn draw(visit: &Visit<'_>) -> Result<Response> {
    let query = visit.query();
    let (outdated, host) = (visit.outdated()?, query.word("host")?.unwrap_or(Host::ClaudeCode));
    let HookAnswer { context, pending, .. } = ask_as_hook(visit, host, Trigger::Start, None, &outdated)?;
    let recall = |text| ask_as_hook(visit, host, Trigger::Prompt { text }, pending, &outdated);
    let recalled = query.text("prompt").map(recall).transpose()?.map(|answer| answer.context);
    let shares = shares_of(&lines_of(&context.text));
    let room = context.settings.budget.value.min(host.cap().limit);

    let first: usize = query.number("cursor")?.unwrap_or(0);
    let shown = context.omitted.iter().skip(first).take(OMISSIONS_SHOWN);
    let omissions = shown.map(|omitted| explain(visit, host, omitted, &outdated)).collect::<Result<_>>()?;
    let sessions = visit.api.list_sessions(build!(ListSessions { scope: visit.scope() }))?.sessions;
    let learnt = visit.api.stats(build!(GetStats { scope: visit.scope() }))?;
    let told = context.included.iter().filter(|item| matches!(item.section, Section::Rule | Section::Pitfall)).count();
    let frame = visit.frame();
    Ok(Response::html(&Page {
        context: &context,
        lines: lines_of(&context.text),
        models: sessions.into_iter().filter_map(|session| session.model).collect(),
        chars: shares.iter().map(|share| share.chars).sum(),
        bar: stacked(shares.iter().map(|share| (share.tone, share.chars as f64)), room as f64),
        shares,
        host,
        has_checkout: visit.checkout()?.is_some(),
        recalled,
        room,
        lessons_held_back: (learnt.rules + learnt.pitfalls.len()).saturating_sub(told),
        inherited: context.included.iter().filter(|item| frame.inherits(&item.scope)).collect(),
        omissions,
        next: Some(first.saturating_add(OMISSIONS_SHOWN)).filter(|&next| next < context.omitted.len()),
        frame,
    }))
}

/// What `host`'s hook would be answered. Only the hook's second call records anything, and that is not made.
fn ask_as_hook(
    visit: &Visit<'_>,
    host: Host,
    trigger: Trigger,
    earlier: Option<PendingDelivery>,
    outdated: &[Citation],
) -> Result<HookAnswer> {
    let folder = visit.checkout()?;
    let (branch, machine) = (folder.as_deref().and_then(branch_at), visit.workspace.map(|_| machine()));
    let starting_in = folder.as_deref().filter(|_| trigger.starts_conversation());
    visit.api.hook_begin(build!(HookBegin {
        origin: build!(Origin { host: Some(host.to_string()), branch, machine }),
        instructions: starting_in.map(instructions_at),
        open_branches: starting_in.and_then(open_branches),
        lacks_file_hooks: !host.reports_reads(),
        site: build!(HookSite { scope: visit.scope() }),
        session: PREVIEW.to_owned(),
        trigger,
        model: visit.query().text("model"),
        cap: Some(host.cap()),
        uncommitted: earlier.into_iter().collect(),
        outdated: outdated.to_vec(),
    }))
}

fn explain<'a>(visit: &Visit<'_>, host: Host, omitted: &'a Omitted, outdated: &[Citation]) -> Result<Omission<'a>> {
    let (reference, model) = (omitted.id.clone(), visit.query().text("model"));
    let (cap, outdated) = (Some(host.cap()), outdated.to_vec());
    let why = visit.api.why(build!(Why { scope: visit.scope(), reference, model, cap, outdated }))?;
    Ok(Omission { omitted, why })
}

/// The block's lines with their line breaks, each with its section. No memory's text can pass for a heading.
fn lines_of(block: &str) -> Vec<Line<'_>> {
    let mut section = FRAME;
    let line = |text| {
        let heading =
            Section::ALL.iter().find(|&&known| str::trim_end(text).strip_prefix("## ") == Some(heading_of(known)));
        section = heading.map_or(section, |heading| heading.as_str());
        let is_item = ["- ", "  |"].iter().any(|start| str::starts_with(text, start));
        Line { text, tone: if is_item || heading.is_some() { section } else { FRAME }, is_heading: heading.is_some() }
    };
    block.split_inclusive('\n').map(line).collect()
}

fn shares_of(lines: &[Line<'_>]) -> Vec<Share> {
    let chars_in = |tone| lines.iter().filter(|line| line.tone == tone).map(|line| text::chars(line.text)).sum();
    let shares = Section::WORDS.iter().chain(&[FRAME]).map(|&tone| Share { tone, chars: chars_in(tone) });
    shares.filter(|share| share.chars > 0).collect()
}
