//! An item of mem0's `get_all` or `search`.

use serde_json::{Value, json};

use super::shared::items;
use crate::reader::FormatReader;
use crate::written::has_key;

pub const READER: FormatReader = FormatReader::Records { claims: is_item, convert: |item| Ok(vec![memory(item)]) };

/// Keys that a native record has, and that an item of mem0's has not.
const NATIVE_KEYS: [&str; 9] =
    ["visibility", "kind", "load", "name", "description", "tags", "pinned", "importance", "at"];
const OWN_KEYS: [&str; 5] = ["hash", "user_id", "agent_id", "run_id", "categories"];

/// `memory` is also what people call the text in files of their own.
fn is_item(record: &Value) -> bool {
    record["memory"].is_string() && (has_key(record, &OWN_KEYS) || !has_key(record, &NATIVE_KEYS))
}

fn memory(mut item: Value) -> Value {
    let mut take = |key: &str| item.as_object_mut().and_then(|fields| fields.shift_remove(key)).unwrap_or_default();
    let (user, categories) = (take("user_id"), take("categories"));
    // One export may hold several users' memories, and a tag lets a search keep to one.
    let of_user = user.as_str().map(|user| Value::from(format!("user:{user}")));
    let tags: Vec<Value> = items(&categories).cloned().chain(of_user).collect();
    let (created, updated) = (take("created_at"), take("updated_at"));
    let mut record = json!({
        "content": take("memory"), "load": "search", "visibility": "private", "tags": tags, "id": take("id"), "session": take("run_id"),
        "role": take("role"), "author": take("actor_id"), "at": if updated.is_null() { created } else { updated },
        "metadata": take("metadata"), "user_id": user,
    });
    for key in ["agent_id", "app_id", "attributed_to", "expiration_date"] {
        record[key] = take(key);
    }
    record
}
