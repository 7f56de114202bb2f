//! The exact text that a new session would get, and what it leaves out.

use std::collections::BTreeSet;

use askama::Template;
use lorebook_api::{
    Citation, Context, Explanation, GetContext, Included, ListSessions, Omitted, Reason, Result, Section, Why, build,
};
use lorebook_core::context::heading_of;
use lorebook_core::text;

use crate::charts::{Segment, stacked};
use crate::visit::{Frame, Visit};
use crate::{Response, words};

/// Working out a fix plans the block again, so omissions come a page at a time.
const OMISSIONS_SHOWN: usize = 10;
/// The tone of the lines that belong to no section: the tags, the preamble and the footer.
const FRAME: &str = "frame";

#[derive(Template)]
#[template(path = "context.html")]
struct Page<'a> {
    frame: Frame<'a>,
    context: &'a Context,
    lines: Vec<Line<'a>>,
    /// The models that the scope's sessions have used.
    models: BTreeSet<String>,
    /// The size of the opening block. A prompt's matches come on top of its budget.
    chars: usize,
    shares: Vec<Share>,
    bar: Vec<Segment>,
    inherited: Vec<&'a Included>,
    omissions: Vec<Omission<'a>>,
    next: Option<usize>,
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

impl Omission<'_> {
    /// The action and label of the button that does what the fix's command does, if there is one.
    fn button(&self) -> Option<(&'static str, &'static str)> {
        let is_pin = self.why.fix.as_deref().is_some_and(|fix| fix.contains(" --pin "));
        match self.omitted.reason {
            Reason::Expired => Some(("/do/confirm", "Still holds")),
            reason => (is_pin && reason.is_lack_of_room()).then_some(("/do/pin", "Pin it")),
        }
    }
}

pub fn preview(visit: &Visit<'_>) -> Result<Response> {
    // The script asks for a part, and takes it from the whole page.
    let visit = &Visit { here: visit.here.without("part"), ..visit.clone() };
    let query = visit.query();
    let outdated = visit.outdated()?;
    let request = build!(GetContext { scope: visit.scope(), model: query.text("model"), outdated: outdated.clone() });
    let opening = visit.api.context(request.clone())?;
    let shares = shares_of(&lines_of(&opening.text));
    let context = match query.text("prompt") {
        Some(prompt) => {
            let mut request = request;
            request.prompt = Some(prompt);
            visit.api.context(request)?
        }
        None => opening,
    };

    let first: usize = query.number("cursor")?.unwrap_or(0);
    let shown = context.omitted.iter().skip(first).take(OMISSIONS_SHOWN);
    let omissions = shown.map(|omitted| explain(visit, omitted, &outdated)).collect::<Result<_>>()?;
    let sessions = visit.api.list_sessions(build!(ListSessions { scope: visit.scope() }))?.sessions;
    let frame = visit.frame();
    Ok(Response::html(&Page {
        context: &context,
        lines: lines_of(&context.text),
        models: sessions.into_iter().filter_map(|session| session.model).collect(),
        chars: shares.iter().map(|share| share.chars).sum(),
        bar: stacked(shares.iter().map(|share| (share.tone, share.chars as f64)), context.settings.budget.value as f64),
        shares,
        inherited: context.included.iter().filter(|item| frame.inherits(&item.scope)).collect(),
        omissions,
        next: Some(first.saturating_add(OMISSIONS_SHOWN)).filter(|&next| next < context.omitted.len()),
        frame,
    }))
}

fn explain<'a>(visit: &Visit<'_>, omitted: &'a Omitted, outdated: &[Citation]) -> Result<Omission<'a>> {
    let (reference, model) = (omitted.id.clone(), visit.query().text("model"));
    let why = visit.api.why(build!(Why { scope: visit.scope(), reference, model, outdated: outdated.to_vec() }))?;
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
