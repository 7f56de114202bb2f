//! An entity or a relation of the MCP reference memory server.

use lorebook_api::Result;
use lorebook_core::text::clip;
use serde_json::{Value, json};

use super::shared::{LONGEST_LABEL, lacks};
use crate::reader::FormatReader;
use crate::written::{CONTENT_KEYS, has_key};

/// A memory for each observation, which names its entity so that it stands alone.
pub const READER: FormatReader = FormatReader::Records { claims, convert: |record| memories(&record) };

fn claims(record: &Value) -> bool {
    matches!(record["type"].as_str(), Some("entity" | "relation")) || has_key(record, &["entitytype", "relationtype"])
}

fn memories(record: &Value) -> Result<Vec<Value>> {
    let text = |key: &str| record[key].as_str().map(str::trim).filter(|text| !text.is_empty());
    if record["type"] == "relation" || record.get("relationType").is_some() {
        let part = |key| text(key).ok_or_else(|| lacks("relation", key));
        let content = format!("{} {} {}", part("from")?, part("relationType")?.replace('_', " "), part("to")?);
        return Ok(vec![json!({"content": content, "load": "search", "visibility": "private", "tags": ["relation"]})]);
    }
    let (name, kind) = (text("name").ok_or_else(|| lacks("entity", "name"))?, text("entityType"));
    let (name, kind) = (clip(name, LONGEST_LABEL), kind.map(|kind| clip(kind, LONGEST_LABEL)));
    let subject = kind.as_ref().map_or(name.to_string(), |kind| format!("{name} ({kind})"));
    let memory = |content: String| json!({"content": content, "load": "search", "visibility": "private", "tags": Vec::from_iter(&kind)});
    let observed = match &record["observations"] {
        Value::Array(several) => several.iter().collect(),
        Value::Null => Vec::new(),
        one => vec![one],
    };
    let memories = observed.into_iter().map(|observation| Ok(memory(format!("{subject}: {}", text_of(observation)?))));
    let memories: Vec<Value> = memories.collect::<Result<_>>()?;
    Ok(if memories.is_empty() { vec![memory(subject)] } else { memories })
}

/// Forks of the server keep an observation as an object, with its time.
fn text_of(observation: &Value) -> Result<String> {
    match CONTENT_KEYS.iter().find_map(|key| observation.get(key)).unwrap_or(observation) {
        Value::String(text) => Ok(text.clone()),
        Value::Number(number) => Ok(number.to_string()),
        _ => Err(lacks("entity", "text in one of its observations")),
    }
}
