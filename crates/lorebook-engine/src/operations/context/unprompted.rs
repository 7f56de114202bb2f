//! Recall that nobody asked for. It sends only what it is sure of, which is usually nothing.

use lorebook_api::{Kind, Result, Section, Surface, Timestamp};
use lorebook_core::context::{Audience, Budget, Item, Seen, Session, Unit, Update};
use lorebook_core::learning::relevance::{self, Moment, Sieve};
use lorebook_core::search::best_passage;
use lorebook_core::{Record, digest, model, text};
use lorebook_store::Reader;

use crate::facts::{links, results};
use crate::op_context::OpContext;
use crate::operations::recall::SHORTEST_PASSAGE;
use crate::query::Prepared;
use crate::search::{self, Found, Search};
use crate::view::Viewer;

/// Most turns that match hold no statement worth sending.
const CANDIDATES: usize = 8;
/// The best matches by keywords that are read to see whether the model need run at all.
const GLANCED_AT: usize = 32;

/// What the user has just said.
pub struct Prompt<'a, 'q> {
    pub text: &'a str,
    pub query: &'a Prepared<'q>,
    /// The rest of the conversation, where the caller has shown it.
    pub said: &'a [&'a str],
    /// Whether the opening block lacks some memory that is always loaded.
    pub has_omissions: bool,
}

/// Adds to `due` the confident matches that the model does not have in `seen`, in `due` or among its messages.
pub fn add_matches(
    cx: &OpContext<'_>,
    reader: &Reader<'_>,
    viewer: &Viewer<'_>,
    session: &Session,
    prompt: &Prompt<'_, '_>,
    seen: &Seen,
    due: &mut Update,
) -> Result<()> {
    let limits = &cx.settings.context;
    let audience = viewer.audience();
    let is_due = |id: &str| due.included.iter().any(|item| item.id == id && item.section != Section::Index);
    let accept = |record: &Record| {
        let digest = digest::short(&audience.content_of(record));
        let was_said = seen.recalled.iter().any(|item| item.digest == digest && !due.removed.contains(&item.id));
        let is_known = was_said
            || is_due(&record.id)
            || (seen.has_text_of(&record.id) && due.removed.iter().all(|id| *id != record.id));
        let is_withheld =
            audience.mutes(record) || !model::admits(&record.models, audience.model) || cx.is_expired(record);
        let is_raw = record.source_key.is_some()
            && record.session.is_some()
            && matches!(record.kind, Kind::Error | Kind::Correction);
        !is_known && !is_withheld && !is_raw && !prompt.said.iter().any(|said| said.trim() == record.content.trim())
    };
    let own =
        reader.addresses_of_session(&viewer.scope.id, &session.id, session.compacted_at.unwrap_or(Timestamp::MIN))?;
    // Where the model cannot tell near from far, words alone decide.
    let can_judge = cx.embedding.can_judge(prompt.text);
    let query_embedding = || prompt.query.query_embedding().filter(|_| can_judge);
    let search = Search {
        confident_only: true,
        skip: own.into_iter().collect(),
        accept: &accept,
        embed: Some(&query_embedding),
        ..Search::new(Some(viewer.scope), prompt.text, CANDIDATES.max(limits.recall_items))
    };
    let moment = Moment {
        prompt: prompt.text,
        is_coding: cx.surface == Surface::Hook,
        branch: session.origin.branch.as_deref(),
        turns: session.turns,
        now: cx.now,
    };
    if prompt.query.is_deferred && !prompt.has_omissions && !has_a_turn_to_send(cx, reader, &search, &moment)? {
        return Ok(());
    }
    let mut candidates = reader.named_by(&viewer.scope.chain(), &relevance::labels_in(prompt.text))?;
    candidates.retain(|record| accept(record) && relevance::names(prompt.text, record));
    let matches = search::run(cx, reader, &search)?.into_iter().map(|Found { record, .. }| record);
    candidates
        .extend(matches.filter(|record| candidates.iter().all(|named| named.id != record.id)).collect::<Vec<_>>());
    let candidates = results::without_outdated_turns(cx, reader, &search, candidates)?;
    let found = results::with_newer(cx, reader, &search, relevance::choose(&moment, candidates, limits.recall_items))?;
    let records: Vec<&Record> = found.iter().map(|(record, _)| record).collect();
    let links = links::for_audience(cx, reader, &viewer.scope.chain(), &audience, &records)?;
    let audience = Audience { links: &links, ..audience };

    // The heading and any frame come out of the same allowance as the matches.
    let before = if due.block.is_empty() { 0 } else { text::chars(&due.block.text()) };
    let allowance = Budget::new(before + limits.recall_chars, Unit::Chars);
    for (position, (record, statements)) in found.iter().enumerate() {
        let content = statements.clone().unwrap_or_else(|| audience.content_of(record));
        let left = allowance.limit.saturating_sub(text::chars(&due.block.text()));
        let mut room = (left / (found.len() - position)).max(SHORTEST_PASSAGE);
        loop {
            let item = Item::recalled(record, best_passage(prompt.text, &content, room), &audience);
            if due.block.push_item_within(&item, &[Some(allowance), viewer.cap]) {
                due.included.push(item.info);
                break;
            }
            room = room * 3 / 4;
            if room < SHORTEST_PASSAGE {
                break;
            }
        }
    }
    Ok(())
}

/// A turn must share words with a coding agent's prompt, so keywords can rule all of them out. That is the usual case.
fn has_a_turn_to_send(
    cx: &OpContext<'_>,
    reader: &Reader<'_>,
    search: &Search<'_>,
    moment: &Moment<'_>,
) -> Result<bool> {
    let sieve = Sieve::new(moment);
    if sieve.is_closed() {
        return Ok(false);
    }
    let by_words = Search {
        kinds: &[Kind::Turn],
        skip: search.skip.clone(),
        ..Search::new(search.scope, search.text, GLANCED_AT)
    };
    let turns = search::run(cx, reader, &by_words)?;
    Ok(turns.iter().any(|Found { record, .. }| sieve.statements(record).is_some() && (search.accept)(record)))
}
