//! A conversation of a ChatGPT export.

use std::collections::HashSet;

use lorebook_api::Result;
use lorebook_core::outline::parse_inner;
use serde_json::Value;

use super::shared::{Chat, items, lacks};
use crate::reader::FormatReader;
use crate::written::has_key;

pub const READER: FormatReader =
    FormatReader::Records { claims: |record| has_key(record, &["mapping"]), convert: |record| turns(&record) };

/// The messages of the branch that was on show. Edited prompts and regenerated replies leave others in the tree.
fn turns(conversation: &Value) -> Result<Vec<Value>> {
    let nodes = conversation["mapping"].as_object().ok_or_else(|| lacks("conversation", "messages"))?;
    let time_of = |node: &Value| node["message"]["create_time"].as_f64().unwrap_or_default();
    let newest_leaf = || {
        let leaves = nodes.iter().filter(|(_, node)| items(&node["children"]).next().is_none());
        leaves.max_by(|one, other| time_of(one.1).total_cmp(&time_of(other.1)))
    };
    let find = |id: &Value| nodes.get_key_value(id.as_str()?);
    let last = find(&conversation["current_node"]).or_else(newest_leaf);
    // Parents may form a loop.
    let mut met = HashSet::new();
    let ancestors = std::iter::successors(last, |(_, node)| find(&node["parent"]));
    let branch: Vec<_> = ancestors.take_while(|(id, _)| met.insert(*id)).collect();

    let root = branch.last().map_or(Value::Null, |(id, _)| id.as_str().into());
    let id = [&conversation["conversation_id"], &conversation["id"]].into_iter().find(|id| id.is_string());
    let chat = Chat { id: id.unwrap_or(&root), title: &conversation["title"], started: &conversation["create_time"] };
    Ok(branch.into_iter().rev().filter_map(|(id, node)| turn(&chat, id, &node["message"])).collect())
}

fn turn(chat: &Chat<'_>, id: &str, message: &Value) -> Option<Value> {
    let role = message["author"]["role"].as_str().filter(|role| ["user", "assistant"].contains(role))?;
    let is_for_a_tool = message["recipient"].as_str().is_some_and(|recipient| recipient != "all");
    if is_for_a_tool || message["metadata"]["is_visually_hidden_from_conversation"] == true {
        return None;
    }
    let content = &message["content"];
    let parts: Vec<&str> = match content["content_type"].as_str()? {
        // Among the objects, only a voice message's transcription has text.
        "text" | "multimodal_text" => {
            items(&content["parts"]).filter_map(|part| part.as_str().or(part["text"].as_str())).collect()
        }
        "code" => vec![content["text"].as_str()?],
        _ => return None,
    };
    chat.turn(id, role, &message["create_time"], &without_markers(&parts.join("\n")))
}

/// A reply that searched the web has markers between U+E200 and U+E201. An entity's stands for its name.
fn without_markers(text: &str) -> String {
    let mut pieces = text.split('\u{e200}');
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (marker, rest) = piece.split_once('\u{e201}').unwrap_or(("", piece));
        let entity = marker.strip_prefix("entity\u{e202}").and_then(parse_inner::<Value>).unwrap_or_default();
        plain.extend([entity[1].as_str().unwrap_or_default(), rest]);
    }
    plain
}
