//! A scope's memories: listed, filtered and searched.

use std::cmp::Reverse;
use std::fmt::Display;

use askama::Template;
use lorebook_api::{Code, CountMemories, List, Match, Memory, MemoryCounts, Recall, Result, State, build};
use lorebook_core::digest;
use lorebook_core::record::GENERAL;

use crate::diff::{Mark, Piece};
use crate::ranking::{self, Ranking};
use crate::visit::{Frame, Visit};
use crate::{Response, words};

const PAGE: usize = 50;
const MATCHES: usize = 20;
const MOST_MATCHES: usize = 640;
const EXCERPT_CHARS: usize = 320;
const BLOCK_CHIPS: usize = 12;

#[derive(Template)]
#[template(path = "memories.html")]
struct Page<'a> {
    frame: Frame<'a>,
    state: State,
    counts: MemoryCounts,
    filters: Vec<Filter>,
    results: Results,
}

/// Only what changes as a person types, which spares counting the scope again on each key.
#[derive(Template)]
#[template(path = "results.html")]
struct Part<'a> {
    frame: Frame<'a>,
    state: State,
    results: Results,
}

#[derive(Default)]
struct Results {
    rows: Vec<Row>,
    next: Option<String>,
    is_search: bool,
    is_filtered: bool,
    warnings: Vec<String>,
    /// How many matches to ask for next, if there may be more than are shown.
    more: Option<usize>,
    /// Whether matches were left out for sharing no word with the query and being only faintly like it.
    has_loose: bool,
}

impl Results {
    /// Whether a row can be changed from here: an inherited one cannot.
    fn can_select(&self, frame: &Frame<'_>) -> bool {
        self.rows.iter().any(|row| !frame.inherits(&row.memory.scope))
    }
}

struct Row {
    memory: Memory,
    text: Vec<Piece>,
    ranking: Option<Ranking>,
}

impl Row {
    fn of(memory: Memory, query: &str) -> Self {
        let text = match query.trim() {
            "" => vec![Piece { mark: Mark::Plain, text: words::excerpt(&memory.content, EXCERPT_CHARS) }],
            query => ranking::passage(query, &memory.content, EXCERPT_CHARS),
        };
        Self { memory, text, ranking: None }
    }
}

/// A row of chips, of which one may be chosen.
struct Filter {
    name: &'static str,
    chips: Vec<Chip>,
}

struct Chip {
    value: String,
    count: usize,
    is_chosen: bool,
}

pub fn list(visit: &Visit<'_>) -> Result<Response> {
    let query = visit.query();
    let state: State = query.word("state")?.unwrap_or_default();
    let mut results = match query.get("q").trim() {
        id if digest::is_id('m', id) => find_by_id(visit, id)?,
        words if !words.is_empty() && state == State::Live => search(visit)?,
        _ => browse(visit, state)?,
    };
    results.is_search = query.has("q");
    results.is_filtered = ["load", "kind", "block", "tag"].iter().any(|name| query.has(name));
    if query.has("part") {
        let visit = visit.at(visit.here.without("part"));
        return Ok(Response::html(&Part { frame: visit.frame(), state, results }));
    }
    let counts = visit.api.count_memories(build!(CountMemories { scope: visit.scope(), state }))?;
    Ok(Response::html(&Page { frame: visit.frame(), state, filters: filters(visit, &counts), counts, results }))
}

fn browse(visit: &Visit<'_>, state: State) -> Result<Results> {
    let query = visit.query();
    let listed = visit.api.list(build!(List {
        scope: visit.scope(),
        state,
        kind: query.word("kind")?,
        load: query.word("load")?,
        block: query.text("block"),
        tags: query.text("tag").into_iter().collect(),
        containing: query.text("q"),
        limit: Some(PAGE),
        cursor: visit.cursor(),
        outdated: visit.outdated()?,
    }))?;
    let row = |memory| Row::of(memory, query.get("q"));
    Ok(Results { rows: listed.memories.into_iter().map(row).collect(), next: listed.next, ..Results::default() })
}

/// An id finds its memory in whatever state it is.
fn find_by_id(visit: &Visit<'_>, id: &str) -> Result<Results> {
    match visit.memory(id) {
        Err(error) if error.code == Code::MemoryNotFound => Ok(Results::default()),
        found => Ok(Results { rows: vec![Row::of(found?, "")], ..Results::default() }),
    }
}

fn search(visit: &Visit<'_>) -> Result<Results> {
    let query = visit.query();
    let wanted = query.number("matches")?.unwrap_or(MATCHES).clamp(1, MOST_MATCHES);
    let recalled = visit.api.recall(build!(Recall {
        scope: visit.scope(),
        query: query.get("q").to_owned(),
        k: Some(wanted + 1),
        kinds: query.word("kind")?.into_iter().collect(),
        load: query.word("load")?,
        block: query.text("block"),
        tags: query.text("tag").into_iter().collect(),
        explain: true,
        peek: true,
        outdated: visit.outdated()?,
    }))?;
    let best_score = recalled.results.first().map_or(0.0, |best| best.score);
    let (mut matches, loose): (Vec<Match>, Vec<Match>) =
        recalled.results.into_iter().partition(|result| query.has("loose") || ranking::is_close(result));
    let is_cut = matches.len() + loose.len() > wanted && matches.len() > loose.len();
    matches.truncate(wanted);
    let rows = matches.into_iter().map(|result| {
        let ranking = Some(Ranking::of(&result, best_score));
        Row { ranking, ..Row::of(result.memory, query.get("q")) }
    });
    let (more, has_loose) = (is_cut.then_some(wanted * 2), !loose.is_empty());
    Ok(Results { rows: rows.collect(), more, has_loose, warnings: recalled.warnings, ..Results::default() })
}

fn filters(visit: &Visit<'_>, counts: &MemoryCounts) -> Vec<Filter> {
    let mut blocks: Vec<_> = counts.blocks.iter().collect();
    blocks.sort_by_key(|(block, count)| (*block != visit.query().get("block"), Reverse(**count)));
    blocks.truncate(BLOCK_CHIPS);
    blocks.sort_by_key(|(block, _)| (*block != GENERAL, *block));
    let mut filters = vec![
        filter(visit, "load", &counts.loads),
        filter(visit, "kind", &counts.kinds),
        filter(visit, "block", blocks),
    ];
    filters.retain(|filter| !filter.chips.is_empty());
    filters
}

fn filter<'c>(
    visit: &Visit<'_>,
    name: &'static str,
    counts: impl IntoIterator<Item = (impl Display, &'c usize)>,
) -> Filter {
    let chosen = visit.query().get(name);
    let chip = |value: String, count| Chip { is_chosen: value == chosen, value, count };
    let mut chips: Vec<Chip> = counts.into_iter().map(|(value, &count)| chip(value.to_string(), count)).collect();
    // A filter that matches nothing any more must still be in sight, or the empty list would be a riddle.
    if !chosen.is_empty() && !chips.iter().any(|chip| chip.is_chosen) {
        chips.push(chip(chosen.to_owned(), 0));
    }
    Filter { name, chips }
}
