use lorebook_api::{ListSessions, Match, Recall, Recalled, Result, SessionSummary, Surface, Timestamp, build};
use lorebook_core::context::Audience;
use lorebook_core::search::best_passage;
use lorebook_core::{MemoryId, Record, text};

use super::usage::{self, Contact};
use crate::op_context::OpContext;
use crate::paging::bounded;
use crate::scope::{self, Situation};
use crate::search::{self, Found, Search};
use crate::{facts, present, query};

const DEFAULT_RESULTS: usize = 10;
const MOST_RESULTS: usize = 1_000;
/// A passage shorter than this says too little to be worth sending.
pub const SHORTEST_PASSAGE: usize = 80;

pub fn recall(cx: &OpContext<'_>, request: Recall) -> Result<Recalled> {
    let count = bounded("k", request.k.unwrap_or(DEFAULT_RESULTS), MOST_RESULTS)?;
    request.budget.map(|budget| bounded("budget", budget, i32::MAX as usize)).transpose()?;
    let situation = scope::for_read(cx, &cx.read()?, request.scope.as_deref(), request.session.as_deref())?;
    let scope = Some(&situation.scope).filter(|_| !request.all);
    let of_file = |file| {
        super::list_sessions(
            cx,
            build!(ListSessions { scope: Some(situation.scope.id.to_string()), file, limit: Some(MOST_RESULTS) }),
        )
    };
    let sessions =
        request.file.is_some().then(|| of_file(request.file.clone())).transpose()?.unwrap_or_default().sessions;
    if let Some(file) = request.file.as_ref().filter(|_| text::is_blank(&request.query)) {
        let reader = cx.read()?;
        let tied = super::context::files::memories_about(&reader, &situation.scope, std::slice::from_ref(file))?
            .into_iter()
            .filter(|record| !record.has_lapsed(cx.now) && record.has_metadata(&request.metadata))
            .take(count);
        let found = |record| {
            Ok(build!(Match {
                memory: present::memory(cx, &reader, record, &request.outdated)?,
                score: 1.0,
                confident: true
            }))
        };
        return Ok(build!(Recalled {
            results: tied.map(found).collect::<Result<_>>()?,
            sessions: sessions.into_iter().take(count).collect()
        }));
    }
    let recalled = query::with_query(cx, scope, &request.query, false, |prepared| {
        let mut reranker_warning = None;
        let reranker = request.deep.then(|| cx.embedding.reranker.get()).transpose().unwrap_or_else(|error| {
            reranker_warning = Some(format!("Searched without --deep. {error} {}", error.hint));
            None
        });
        let query_embedding = || prepared.query_embedding();
        let search = Search {
            embed: Some(&query_embedding),
            reranker: reranker.as_deref(),
            ..Search::new(scope, &request.query, count)
        };
        let results = find_matches(cx, &request, &situation, &sessions, search)?;
        let warnings = prepared.warning().into_iter().chain(reranker_warning).collect();
        Ok(build!(Recalled {
            results,
            sessions: sessions.iter().take(count).cloned().collect(),
            keywords_only: query_embedding().is_none(),
            warnings
        }))
    })?;

    if !request.peek && request.as_of.is_none() {
        let confident = recalled.results.iter().filter(|result| result.confident);
        let used: Vec<MemoryId> = confident.map(|result| MemoryId::new(&result.memory.id)).collect();
        usage::try_record(cx, &used, situation.session_id.as_deref(), Contact::Match);
    }
    Ok(recalled)
}

/// What `search` finds through the request's filters, within its budget.
fn find_matches(
    cx: &OpContext<'_>,
    request: &Recall,
    situation: &Situation,
    editors: &[SessionSummary],
    search: Search<'_>,
) -> Result<Vec<Match>> {
    let (scope, query_embedding) = (search.scope, || search.query_embedding());
    let mut room = request.budget.unwrap_or(usize::MAX);
    let reader = cx.read()?;
    let mute = scope::muted(cx, situation);
    let model = situation.session.as_ref().and_then(|session| session.model_in(cx.settings));
    let audience = Audience { mute: &mute, model, ..Audience::default() };
    let tags: Vec<String> = request.tags.iter().map(|tag| tag.trim().to_lowercase()).collect();
    let block = request.block.as_ref().map(|block| block.trim().to_lowercase());
    let asking = (cx.surface == Surface::Mcp)
        .then(|| reader.trails(Some(&situation.scope.id), Timestamp::MIN, None, 1))
        .transpose()?;
    let answering = asking
        .into_iter()
        .flatten()
        .find(|latest| latest.trail.work.is_unanswered)
        .and_then(|latest| latest.trail.last_prompt);
    let is_wanted = |record: &Record| {
        let is_of_file = |file: &String| {
            record.is_about_file(file) || editors.iter().any(|session| record.session.as_ref() == Some(&session.id))
        };
        // An agent has the prompt that it is answering before it.
        let is_being_answered = answering.is_some() && record.source_key == answering;
        request.file.as_ref().is_none_or(is_of_file)
            && !is_being_answered
            && record.has_metadata(&request.metadata)
            && request.load.is_none_or(|load| load == record.load)
            && block.as_ref().is_none_or(|block| *block == record.block)
    };
    let scopes = scope.map(|scope| scope.chain());
    let only = match request.metadata.is_empty() {
        true => reader.addresses_of_few(scopes.as_deref(), request.load, block.as_deref())?,
        false => Some(reader.addresses_with_metadata(scopes.as_deref(), &request.metadata)?),
    };
    let search = Search {
        only,
        kinds: &request.kinds,
        tags: &tags,
        since: request.since,
        until: request.until,
        as_of: request.as_of,
        confident_only: request.confident,
        reranker: search.reranker,
        embed: Some(&query_embedding),
        accept: &|record: &Record| is_wanted(record) && !audience.mutes(record),
        ..Search::new(scope, &request.query, search.count)
    };
    let mut results: Vec<Match> = Vec::new();
    let found = facts::results::for_recall(cx, &reader, &search, search::run(cx, &reader, &search)?)?;
    for Found { mut record, hit, is_outdated: outdated, newer } in found {
        record.content = audience.content_of(&record);
        let excerpt = request.budget.is_some() && text::chars(&record.content) > room;
        if excerpt && room < SHORTEST_PASSAGE && !results.is_empty() {
            continue;
        }
        if excerpt {
            record.content = best_passage(&request.query, &record.content, room).to_owned();
        }
        room = room.saturating_sub(text::chars(&record.content));
        let signals = request
            .explain
            .then(|| hit.signals.iter().map(|&(name, value)| (name.to_owned(), rounded(value))).collect());
        let memory = present::memory(cx, &reader, record, &request.outdated)?;
        results.push(build!(Match {
            memory,
            score: rounded(hit.score),
            confident: hit.confident,
            outdated,
            newer: newer.map(String::from),
            excerpt,
            signals
        }));
    }
    Ok(results)
}

fn rounded(score: f32) -> f64 {
    (f64::from(score) * 1e4).round() / 1e4
}
