//! claude-mem's SQLite database. Its columns vary with its version, so rows are read whole and by name.

use std::collections::HashMap;
use std::path::Path;

use lorebook_api::{Code, Error, Result};
use lorebook_core::{capture, names, outline};
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags};
use serde_json::{Value, json};

use crate::Format;
use crate::loader::Loader;
use crate::reader::FormatReader;
use crate::text::{LARGEST_RECORD, too_large};
use crate::written::add_written;

const SUMMARY_PARTS: [(&str, &str); 6] = [
    ("request", "Request"),
    ("investigated", "Investigated"),
    ("learned", "Learned"),
    ("completed", "Completed"),
    ("next_steps", "Next steps"),
    ("notes", "Notes"),
];

type Convert = fn(&Row) -> Value;

/// The columns of a row that hold anything, as text.
struct Row(HashMap<String, String>);

impl Row {
    fn get(&self, column: &str) -> Option<&str> {
        self.0.get(column).map(String::as_str)
    }

    fn list(&self, column: &str) -> Vec<String> {
        self.get(column).and_then(outline::parse_inner).unwrap_or_default()
    }
}

pub const READER: FormatReader = FormatReader::Binary { magic: b"SQLite format 3\0", read };

fn read(loader: &mut Loader<'_>, path: &Path) -> Result<()> {
    let database = open(path).map_err(unreadable)?;
    if !has_table(&database, "observations")? {
        return Err(Format::unknown("The database is not claude-mem's."));
    }
    let mut sessions = HashMap::new();
    each_row(&database, "sdk_sessions", &mut |_, row| {
        let session = (row.get("content_session_id").map(str::to_owned), row.get("project").map(str::to_owned));
        let ids = ["memory_session_id", "content_session_id"].into_iter().filter_map(|column| row.get(column));
        sessions.extend(ids.map(|id| (id.to_owned(), session.clone())));
        Ok(())
    })?;
    let tables: [(&str, Convert); 3] =
        [("user_prompts", prompt), ("observations", observation), ("session_summaries", summary)];
    for (table, convert) in tables {
        each_row(&database, table, &mut |number, row| {
            let own_session = row.get("memory_session_id").or(row.get("content_session_id"));
            let (session, project) = own_session.and_then(|id| sessions.get(id)).cloned().unwrap_or_default();
            let mut record = convert(&row);
            if row.0.values().any(|text| text.len() > LARGEST_RECORD) {
                loader.refuse(number, too_large().within(table));
                return Ok(());
            }
            if record["content"] == "" {
                return Ok(());
            }
            record["session"] = session.as_deref().or(own_session).into();
            record["ref"] = format!("{table}/{}", row.get("id").unwrap_or(&number.to_string())).into();
            record["at"] = row.get("created_at").or(row.get("created_at_epoch")).into();
            (record["load"], record["visibility"]) = ("search".into(), "private".into());
            let name = row.get("merged_into_project").or(row.get("project")).or(project.as_deref());
            // A worktree's project is `repository/worktree`.
            let scope = match name.and_then(|name| names::project(name.split('/').next()?).ok()) {
                Some(name) => Some(loader.routes.scope_named(&name)?),
                None => loader.default_scope().map(str::to_owned),
            };
            match scope {
                Some(scope) => return add_written(loader, Some(&scope), number, record, None),
                None => loader.routes.leave_out("claude-mem's sessions without a project"),
            }
            Ok(())
        })?;
    }
    Ok(())
}

fn prompt(row: &Row) -> Value {
    let content = capture::without_exclusions(row.get("prompt_text").unwrap_or_default());
    json!({"content": content.trim(), "kind": "turn", "role": "user"})
}

fn observation(row: &Row) -> Value {
    let told = ["title", "subtitle", "narrative", "text"].into_iter().filter_map(|column| row.get(column));
    let facts = row.list("facts").into_iter().map(|fact| format!("- {fact}"));
    let content = told.map(str::to_owned).chain(facts).collect::<Vec<_>>().join("\n");
    let tags: Vec<String> = row.get("type").map(str::to_owned).into_iter().chain(row.list("concepts")).collect();
    let kind = if row.get("type") == Some("decision") { "decision" } else { "fact" };
    let files = Some(row.list("files_modified")).filter(|files| !files.is_empty());
    json!({"content": content, "kind": kind, "tags": tags, "files_modified": files})
}

fn summary(row: &Row) -> Value {
    let parts = SUMMARY_PARTS.iter().filter_map(|(column, label)| Some(format!("{label}: {}", row.get(column)?)));
    json!({"content": parts.collect::<Vec<_>>().join("\n"), "tags": ["summary"]})
}

/// Even a reader leaves files beside a database in WAL mode. With no log there, nobody is writing and none is needed.
pub fn open(path: &Path) -> rusqlite::Result<Connection> {
    let name = path.to_string_lossy();
    let is_at_rest = !["-wal", "-journal"].iter().any(|ending| Path::new(&format!("{name}{ending}")).exists());
    let escaped = name.replace('%', "%25").replace('?', "%3f").replace('#', "%23");
    let address = format!("file:{escaped}?immutable={}", u8::from(is_at_rest));
    Connection::open_with_flags(address, OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI)
}

fn has_table(database: &Connection, table: &str) -> Result<bool> {
    let sql = "SELECT count(*) > 0 FROM sqlite_master WHERE type = 'table' AND name = ?1";
    database.query_row(sql, [table], |row| row.get(0)).map_err(unreadable)
}

fn each_row(database: &Connection, table: &str, visit: &mut dyn FnMut(u64, Row) -> Result<()>) -> Result<()> {
    if !has_table(database, table)? {
        return Ok(());
    }
    let mut statement = database.prepare(&format!("SELECT * FROM {table}")).map_err(unreadable)?;
    let columns = columns_of(database, table).map_err(unreadable)?;
    let (mut rows, mut number) = (statement.query([]).map_err(unreadable)?, 0);
    while let Some(row) = rows.next().map_err(unreadable)? {
        let cells = columns.iter().enumerate().filter_map(|(place, column)| {
            let text = match row.get_ref(place).ok()? {
                ValueRef::Text(bytes) => String::from_utf8_lossy(bytes).trim().to_owned(),
                ValueRef::Integer(number) => number.to_string(),
                _ => return None,
            };
            (!text.is_empty()).then(|| (column.clone(), text))
        });
        number += 1;
        visit(number, Row(cells.collect()))?;
    }
    Ok(())
}

/// `Statement::column_names` panics at a name that is not UTF-8, as in a damaged file.
fn columns_of(database: &Connection, table: &str) -> rusqlite::Result<Vec<String>> {
    let mut statement = database.prepare("SELECT name FROM pragma_table_xinfo(?1) WHERE hidden <> 1 ORDER BY cid")?;
    statement.query_map([table], |row| Ok(String::from_utf8_lossy(row.get_ref(0)?.as_bytes()?).into_owned()))?.collect()
}

fn unreadable(cause: rusqlite::Error) -> Error {
    Error::new(Code::FileError, format!("Cannot read the database: {cause}."), "Stop claude-mem, and try again.")
}
