//! Reading memories by name and by page.

use lorebook_api::{Citations, Cited, Error, List, Listed, Result, Show, Shown, State, Surface, build};
use lorebook_core::{MemoryId, Record, digest};
use lorebook_store::Filter;

use super::forget::{session_named, time_span};
use super::usage::{self, Contact};
use crate::op_context::OpContext;
use crate::paging::{bad_cursor, cut, page_size};
use crate::scope::{self, Reach, not_found};
use crate::{present, view};

const MOST_REFS: usize = 1_000;
const MOST_WORDS: usize = 32;
/// Room for both capped tiers of a project and of `global`.
const PAGE: usize = 1_000;

pub fn show(cx: &OpContext<'_>, request: Show) -> Result<Shown> {
    if !(1..=MOST_REFS).contains(&request.refs.len()) {
        return Err(Error::invalid("Name 1 to 1,000 memories to read.", "Give each one's name or id."));
    }
    let reader = cx.read()?;
    let situation = scope::for_read(cx, &reader, request.scope.as_deref(), request.session.as_deref())?;
    let viewer = situation.session.as_ref().map(|session| view::viewer(cx, &situation.scope, session, &[]));
    let audience = viewer.as_ref().map(|viewer| viewer.audience()).unwrap_or_default();
    let reach = if request.all { Reach::Anywhere } else { Reach::Inherited };
    let mut records = Vec::new();
    for reference in &request.refs {
        let record = scope::find_memory(cx, &reader, &situation.scope, reference, reach)?;
        let namesakes = match record.name.as_ref().filter(|_| request.all && !digest::is_id('m', reference.trim())) {
            Some(name) => reader.named_anywhere(name)?,
            None => Vec::new(),
        };
        if audience.mutes(&record) {
            return Err(not_found(
                format!("The memory {reference:?} is muted in this session."),
                "Carry on without it.",
            ));
        }
        let others: Vec<Record> = namesakes.into_iter().filter(|other| other.id != record.id).collect();
        let found = std::iter::once(record).chain(others);
        records.extend(found.map(|record| Record { content: audience.content_of(&record), ..record }));
    }
    let ids: Vec<MemoryId> = records.iter().map(|record| record.id.clone()).collect();
    let memories = present::memories(cx, &reader, records, &request.outdated)?;
    drop(reader);
    if !request.peek {
        let by_agent = situation.session_id.is_some() || cx.surface == Surface::Mcp;
        usage::try_record(
            cx,
            &ids,
            situation.session_id.as_deref(),
            if by_agent { Contact::Read } else { Contact::Look },
        );
    }
    Ok(build!(Shown { memories }))
}

pub fn list(cx: &OpContext<'_>, request: List) -> Result<Listed> {
    let size = page_size(request.limit, PAGE)?;
    let (first_scope, mut before) = list_position(request.cursor.as_deref())?;
    let reader = cx.read()?;
    let scope = scope::for_read(cx, &reader, request.scope.as_deref(), None)?.scope;
    let scopes = match request.state {
        _ if request.all => vec![None],
        State::Live => scope.chain().into_iter().map(Some).collect(),
        State::Superseded | State::Trashed => vec![Some(&scope.id)],
    };
    let tags: Vec<String> = request.tags.iter().map(|tag| tag.trim().to_lowercase()).collect();
    let block = request.block.map(|block| block.to_lowercase());
    let (state, kind, load) = (Some(request.state), request.kind, request.load);
    let session = session_named(cx, &reader, request.from_session)?;
    let (since, until) = time_span(cx, request.since.as_deref(), request.until.as_deref())?;
    let (block, session) = (block.as_deref(), session.as_deref());
    let words: Vec<&str> = request.containing.iter().flat_map(|text| text.split_whitespace()).collect();
    if words.len() > MOST_WORDS {
        return Err(Error::invalid("That is over 32 words to look for.", "Use fewer."));
    }
    let successor = request.superseded_by.map(MemoryId::new);
    let (tags, words, superseded_by) = (&tags, &words, successor.as_ref());
    let filter =
        Filter { state, kind, load, block, tags, session, words, superseded_by, since, until, ..Filter::default() };

    let mut rows = Vec::new();
    for (number, &listed) in scopes.iter().enumerate().skip(first_scope) {
        while rows.len() <= size {
            // Few may have the metadata, and a small page would take a query for each that has not.
            let wanted = if request.metadata.is_empty() { size + 1 - rows.len() } else { PAGE };
            let batch = reader.list(&Filter { scope: listed, before, ..filter }, wanted)?;
            before = batch.last().map(|(seq, _)| *seq);
            if batch.is_empty() {
                break;
            }
            let overrides = scope::overrides(cx, &reader, &scope, batch.iter().map(|(_, record)| record))?;
            let shown = batch.into_iter().filter(|(_, record)| request.all || overrides.hider_of(record).is_none());
            let shown = shown.filter(|(_, record)| record.has_metadata(&request.metadata));
            let shown = shown.filter(|(_, record)| tags.iter().all(|tag| record.tags.contains(tag)));
            rows.extend(shown.map(|(seq, record)| (number, seq, record)));
        }
    }
    let next = cut(&mut rows, size, |(number, seq, _)| format!("{number}.{seq}"));
    let records = rows.into_iter().map(|(_, _, record)| record).collect();
    Ok(build!(Listed { memories: present::memories(cx, &reader, records, &request.outdated)?, next }))
}

pub fn citations(cx: &OpContext<'_>, request: Citations) -> Result<Cited> {
    let reader = cx.read()?;
    let scope = scope::for_read(cx, &reader, request.scope.as_deref(), None)?.scope;
    let mut citations =
        scope.chain().into_iter().map(|scope| reader.citations(scope)).collect::<Result<Vec<_>>>()?.concat();
    citations.sort();
    citations.dedup();
    let folders = reader.project(&scope.id)?.map(|project| project.folders).unwrap_or_default();
    Ok(build!(Cited { citations, folders }))
}

/// Which scope of the chain a page starts in, and before which memory.
fn list_position(cursor: Option<&str>) -> Result<(usize, Option<i64>)> {
    let Some(cursor) = cursor else { return Ok((0, None)) };
    let parsed = cursor.split_once('.').and_then(|(scope, seq)| Some((scope.parse().ok()?, Some(seq.parse().ok()?))));
    parsed.ok_or_else(bad_cursor)
}
