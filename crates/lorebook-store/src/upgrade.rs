//! The part of a migration that rewrites JSON. The two databases have no JSON functions in common, and PostgreSQL's
//! would reorder a user's keys.

use lorebook_core::context::Delivery;
use lorebook_core::provenance::upgrade_format_1;
use lorebook_core::{Record, Result};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::rows::look_up_keys;

/// Runs one statement in the migration's transaction, and gives the first column of every row.
type Run<'a> = &'a dyn Fn(&str) -> Result<Vec<String>>;

/// Converts the rows, once the step that makes the schema of `format` has run.
pub fn convert_rows(format: usize, run: Run<'_>) -> Result<()> {
    if format != 2 {
        return Ok(());
    }
    let memory = r#"'{"kind":"' || kind || '","metadata":' || metadata || '}'"#;
    for_each_row(run, "memories", memory, |seq, row| {
        let Record { metadata, provenance, .. } = Record::deserialize(upgraded(row)?).ok()?;
        let metadata = literal(Some(&*json!(metadata).to_string()).filter(|_| !metadata.is_empty()));
        // Format 1 distilled nothing.
        let [command, insight, _] = look_up_keys(&provenance).map(literal);
        let provenance = literal(Some(&json!(provenance).to_string()));
        Some(format!(
            "UPDATE memories SET metadata = {metadata}, provenance = {provenance}, fixed_command = {command},
             insight = {insight} WHERE seq = {seq}"
        ))
    })?;
    for side in ["before", "after"] {
        for_each_row(run, "revisions", side, |seq, row| {
            Some(format!(
                "UPDATE revisions SET {side} = {} WHERE seq = {seq}",
                literal(Some(&upgraded(row)?.to_string()))
            ))
        })?;
    }
    for_each_row(run, "deliveries", "body", |seq, row| {
        let Delivery { included, .. } = serde_json::from_str(row).ok()?;
        let ids = Vec::from_iter(included.iter().map(|item| format!("({})", literal(Some(&item.id))))).join(", ");
        (!ids.is_empty()).then(|| {
            format!(
                "INSERT INTO delivery_items SELECT DISTINCT org, seq, column1 FROM deliveries, (VALUES {ids}) AS ids
                 WHERE seq = {seq}"
            )
        })
    })
}

/// Runs the statement that `convert` makes of each row's `text`. A damaged row gets none, and is left for `doctor`.
fn for_each_row(run: Run<'_>, table: &str, text: &str, convert: impl Fn(&str, &str) -> Option<String>) -> Result<()> {
    let mut after = "0".to_owned();
    loop {
        let rows = format!("FROM {table} WHERE seq > {after} AND ({text}) IS NOT NULL ORDER BY seq LIMIT 500");
        let page = run(&format!("SELECT seq || ' ' || {text} {rows}"))?;
        if page.is_empty() {
            return Ok(());
        }
        for (seq, row) in page.iter().filter_map(|row| row.split_once(' ')) {
            convert(seq, row).map(|statement| run(&statement)).transpose()?;
            seq.clone_into(&mut after);
        }
    }
}

/// A record's JSON in format 2, if it has any provenance.
fn upgraded(record: &str) -> Option<Value> {
    let mut record: Map<String, Value> = serde_json::from_str(record).ok()?;
    upgrade_format_1(&mut record);
    (*record.get("provenance")? != json!({})).then_some(record.into())
}

/// JSON escapes the two characters that the databases store differently, and a look-up key can do without them.
fn literal(text: Option<&str>) -> String {
    text.map_or("NULL".to_owned(), |text| format!("'{}'", text.replace('\'', "''").replace(['\0', '\u{1}'], " ")))
}
