//! A [`Record`] as a row of `memories`. The three lists here are in one order.

use lorebook_core::{Outcome, Provenance, Record, Result, Usage};

use crate::sql::{Row, Value, damaged, json, params};

pub const COLUMNS: &str = "id, scope, owner, visibility, state, load, kind, name, block, pinned, version, \
    superseded_by, outcome, session, role, author, source_ref, source_key, at, created_at, updated_at, \
    importance, importance_at, uses, touched_at, tags, models, cites, overlays, metadata, description, content, \
    by_agent, allows_secret, paths, provenance, expires_at";

pub fn read(row: &mut Row<'_>) -> Result<Record> {
    Ok(Record {
        id: row.take()?,
        scope: row.take()?,
        owner: row.take()?,
        visibility: row.word()?,
        state: row.word()?,
        load: row.word()?,
        kind: row.word()?,
        name: row.take()?,
        block: row.take()?,
        pinned: row.take()?,
        version: row.take()?,
        superseded_by: row.take()?,
        outcome: row.take::<Option<String>>()?.map(|word| word.parse().map_err(damaged)).transpose()?,
        session: row.take()?,
        role: row.take()?,
        author: row.take()?,
        source_ref: row.take()?,
        source_key: row.take()?,
        at: row.take()?,
        created_at: row.take()?,
        updated_at: row.take()?,
        usage: Usage {
            importance: row.take()?,
            importance_at: row.take()?,
            uses: row.take()?,
            touched_at: row.take()?,
        },
        tags: row.json()?,
        models: row.json()?,
        cites: row.json()?,
        overlays: row.json()?,
        metadata: row.json()?,
        description: row.take()?,
        content: row.take()?,
        by_agent: row.take()?,
        allows_secret: row.take()?,
        paths: row.json()?,
        provenance: row.json()?,
        expires_at: row.take()?,
    })
}

pub fn values(record: &Record) -> Vec<Value<'_>> {
    let values = params![
        &record.id,
        &record.scope,
        &record.owner,
        record.visibility.as_str(),
        record.state.as_str(),
        record.load.as_str(),
        record.kind.as_str(),
        &record.name,
        &record.block,
        record.pinned,
        record.version,
        record.superseded_by.as_ref(),
        record.outcome.map(Outcome::as_str),
        &record.session,
        &record.role,
        &record.author,
        &record.source_ref,
        &record.source_key,
        record.at,
        record.created_at,
        record.updated_at,
        record.usage.importance,
        record.usage.importance_at,
        record.usage.uses,
        record.usage.touched_at,
        json(&record.tags),
        json(&record.models),
        json(&record.cites),
        json(&record.overlays),
        json(&record.metadata),
        &record.description,
        &record.content,
        record.by_agent,
        record.allows_secret,
        json(&record.paths),
        json(&record.provenance),
        record.expires_at,
    ];
    values.to_vec()
}

/// The columns `fixed_command`, `insight` and `distilled_by`: copies of what is looked up, for an index to hold.
pub fn look_up_keys(provenance: &Provenance) -> [Option<&str>; 3] {
    let command = provenance.command.as_deref().unwrap_or_default();
    [provenance.fix.as_ref().map(|_| command), provenance.insight.as_deref(), provenance.distilled_by.as_deref()]
}
