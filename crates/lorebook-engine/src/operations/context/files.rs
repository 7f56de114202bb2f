//! Delivering a memory when the agent first reads or edits a file that it is about.

use lorebook_api::{Load, Result};
use lorebook_core::context::{Item, Seen, Update};
use lorebook_core::{Record, model, text};
use lorebook_store::Reader;

use crate::facts::results;
use crate::op_context::OpContext;
use crate::scope::Scope;
use crate::search::Search;
use crate::view::Viewer;

const MOST_AT_ONCE: usize = 5;
const LONGEST: usize = 2_000;

pub fn memories_about(reader: &Reader<'_>, scope: &Scope, paths: &[String]) -> Result<Vec<Record>> {
    let mut tied = reader.tied_to_files(&scope.chain())?;
    tied.retain(|record| paths.iter().any(|path| record.is_about_file(path)));
    tied.sort_by_key(|record| (record.by_agent, std::cmp::Reverse(record.updated_at)));
    Ok(tied)
}

pub fn add(
    cx: &OpContext<'_>,
    reader: &Reader<'_>,
    viewer: &Viewer<'_>,
    paths: &[String],
    seen: &Seen,
    due: &mut Update,
) -> Result<()> {
    let audience = viewer.audience();
    let accept = |record: &Record| {
        let is_due = record.load != Load::Index && due.included.iter().any(|item| item.id == record.id);
        let is_withheld =
            audience.mutes(record) || !model::admits(&record.models, audience.model) || cx.is_expired(record);
        !seen.has_text_of(&record.id) && !is_due && !is_withheld
    };
    let tied = memories_about(reader, viewer.scope, paths)?.into_iter().filter(accept).take(MOST_AT_ONCE);
    let search = Search { accept: &accept, ..Search::new(Some(viewer.scope), "", MOST_AT_ONCE) };
    for (record, ()) in &results::with_newer(cx, reader, &search, tied.map(|record| (record, ())).collect())? {
        let item = Item::recalled(record, &text::clip(&audience.content_of(record), LONGEST), &audience);
        if due.block.push_item_within(&item, &[viewer.cap]) {
            due.included.push(item.info);
        }
    }
    Ok(())
}
