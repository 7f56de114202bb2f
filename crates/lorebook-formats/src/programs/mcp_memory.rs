//! An entity or a relation of the MCP reference memory server.

use lorebook_api::Result;
use lorebook_core::text::clip;
use serde_json::{Value, json};

use super::{LONGEST_LABEL, items, lacks};

/// A memory for each observation, which names its entity so that it stands alone.
pub fn memories(record: &Value) -> Result<Vec<Value>> {
    let text = |key: &str| record[key].as_str().map(str::trim).filter(|text| !text.is_empty());
    if record["type"] == "relation" || record.get("relationType").is_some() {
        let part = |key| text(key).ok_or_else(|| lacks("relation", key));
        let content = format!("{} {} {}", part("from")?, part("relationType")?.replace('_', " "), part("to")?);
        return Ok(vec![json!({"content": content, "load": "search", "tags": ["relation"]})]);
    }
    let (name, kind) = (text("name").ok_or_else(|| lacks("entity", "name"))?, text("entityType"));
    let (name, kind) = (clip(name, LONGEST_LABEL), kind.map(|kind| clip(kind, LONGEST_LABEL)));
    let subject = kind.as_ref().map_or(name.to_string(), |kind| format!("{name} ({kind})"));
    let memory = |content: String| json!({"content": content, "load": "search", "tags": Vec::from_iter(&kind)});
    let observed = items(&record["observations"]).filter_map(Value::as_str);
    let memories: Vec<Value> = observed.map(|observation| memory(format!("{subject}: {observation}"))).collect();
    Ok(if memories.is_empty() { vec![memory(subject)] } else { memories })
}
