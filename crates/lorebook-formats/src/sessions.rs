//! Sessions that are kept in one JSON document or in a database. Each is read as the transcript that it amounts to.

use std::io::{BufRead, Read};
use std::path::Path;

use lorebook_api::{Code, Error, Result};
use rusqlite::Connection;
use serde_json::{Value, json};

use crate::formats::claude_mem;
use crate::loader::Loader;
use crate::source::Source;
use crate::text::{LARGEST_RECORD, io_failure, too_large};
use crate::{Format, json, transcript};

/// The file in OpenCode's folder that holds its sessions.
pub const OPENCODE_DATABASE: &str = "opencode.db";

/// Reads a document whose `messages` are a session's, or else a transcript with a record on each line.
pub fn read(loader: &mut Loader<'_>, source: &Source, mut text: impl BufRead, format: Format) -> Result<()> {
    let mut bytes = Vec::new();
    let mut limited = text.by_ref().take(LARGEST_RECORD as u64 + 1);
    limited.read_until(b'\n', &mut bytes).map_err(|cause| io_failure("read", &cause))?;
    if json::parse(&bytes).is_ok_and(|first| first.get("messages").is_none()) {
        return transcript::read(loader, source, bytes.chain(text), format);
    }
    limited.read_to_end(&mut bytes).map_err(|cause| io_failure("read", &cause))?;
    if bytes.len() > LARGEST_RECORD {
        return Err(too_large());
    }
    let mut session = json::parse(&bytes)?;
    let Some(Value::Array(messages)) = session.as_object_mut().and_then(|fields| fields.shift_remove("messages"))
    else {
        return Err(Format::unknown("The session has no messages."));
    };
    read_session(loader, source, session, messages, format)
}

/// Reads the sessions in OpenCode's database, and none of its other tables.
pub fn read_database(loader: &mut Loader<'_>, source: &Source, path: &Path) -> Result<()> {
    let database = claude_mem::open(path).map_err(unreadable)?;
    let sql = "SELECT json_object('info', json_object('id', id, 'parentID', parent_id, 'directory', directory))
               FROM session ORDER BY time_created DESC";
    for session in records(&database, sql, [])? {
        let sql = "SELECT json_object('info', json_set(data, '$.id', id), 'parts', json((
                       SELECT json_group_array(json(data) ORDER BY id) FROM part WHERE message_id = message.id)))
                   FROM message WHERE session_id = ?1 ORDER BY time_created, id";
        let messages = records(&database, sql, [session["info"]["id"].as_str()])?;
        read_session(loader, source, session, messages, Format::OpenCode)?;
    }
    Ok(())
}

fn records(database: &Connection, sql: &str, parameters: impl rusqlite::Params) -> Result<Vec<Value>> {
    let mut statement = database.prepare(sql).map_err(unreadable)?;
    let rows = statement.query_map(parameters, |row| row.get::<_, String>(0)).map_err(unreadable)?;
    rows.map(|row| json::parse(row.map_err(unreadable)?.as_bytes())).collect()
}

fn read_session(
    loader: &mut Loader<'_>,
    source: &Source,
    head: Value,
    messages: Vec<Value>,
    format: Format,
) -> Result<()> {
    let mut lines = String::new();
    for mut record in [head].into_iter().chain(messages) {
        if let Some(created) = record["info"]["time"]["created"].as_i64() {
            record["timestamp"] = json!(created.to_string());
        }
        lines.extend([&record.to_string(), "\n"]);
    }
    // These lines are not the file's, so there is no place in it to go on from.
    transcript::read(loader, &Source { stamp: None, ..source.clone() }, lines.as_bytes(), format)
}

fn unreadable(cause: rusqlite::Error) -> Error {
    let hint = "Save a session with `opencode export`, and import that file.";
    Error::new(Code::FileError, format!("Cannot read OpenCode's database: {cause}."), hint)
}
