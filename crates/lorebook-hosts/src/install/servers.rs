//! Lorebook's entry among the MCP servers of a settings file. Keys that the user added to it are kept.

use jsonc_parser::cst::CstObject;
use toml_edit::{Array, DocumentMut, Item, Table};

use super::json::{self, Edit};
use super::{Goal, Launch};
use crate::spec::{Forwarding, McpSpec};

const NAME: &str = "lorebook";
/// What the server must see as the hooks do, or the two would use different stores or models. Only names are written.
const SECRETS: [&str; 2] = ["LOREBOOK_TOKEN", "LOREBOOK_EMBEDDING_API_KEY"];
const OTHERS: [&str; 7] = [
    "LOREBOOK_DATABASE",
    "LOREBOOK_SERVER",
    "LOREBOOK_ALLOW_HTTP",
    "LOREBOOK_ORG",
    "LOREBOOK_AS_USER",
    "LOREBOOK_EMBEDDING_MODEL",
    "LOREBOOK_EMBEDDING_ENDPOINT",
];

/// Whether there is an entry of ours, given the program of the one under our name. Another's is never replaced.
fn is_ours(entry: Option<Option<&str>>, goal: Goal, launch: &Launch) -> Edit<bool> {
    let is_ours = entry.flatten().is_some_and(|program| launch.is_our_program(program));
    if entry.is_some() && !is_ours && goal == Goal::Installed {
        return Err(format!("it already has an MCP server named `{NAME}` that runs something else"));
    }
    Ok(is_ours)
}

pub(super) fn edit_json(root: &CstObject, spec: &McpSpec, goal: Goal, launch: &Launch) -> Edit<()> {
    let (key, wanted) = (spec.key, (spec.entry)(&launch.program, launch.arguments(&["mcp"])));
    let entry = root.object_value(key).and_then(|servers| servers.get(NAME));
    let value = entry.as_ref().and_then(|entry| entry.to_serde_value());
    let program = value.as_ref().map(|value| value["command"].as_str().or(value["command"][0].as_str()));
    let is_ours = is_ours(program, goal, launch)?;
    if goal == Goal::Installed {
        let entry = json::object_at(&json::object_at(root, key)?, NAME)?;
        wanted.as_object().into_iter().flatten().for_each(|(key, value)| json::set(&entry, key, value));
        if spec.forwarding == Forwarding::SecretsByReference {
            let env = json::object_at(&entry, "env")?;
            for name in SECRETS.into_iter().filter(|name| env.get(name).is_none()) {
                json::set(&env, name, &format!("${{{name}:-}}").into());
            }
        }
    } else if let Some(entry) = entry.filter(|_| is_ours) {
        entry.remove();
        json::remove_if_empty(root, key);
    }
    Ok(())
}

pub(super) fn edit_toml(text: &str, spec: &McpSpec, goal: Goal, launch: &Launch) -> Edit<Option<String>> {
    let key = spec.key;
    let mut document: DocumentMut = text.parse().map_err(|error: toml_edit::TomlError| {
        let line =
            text.as_bytes().iter().take(error.span().map_or(0, |span| span.start)).filter(|&&byte| byte == b'\n');
        format!("it is not valid TOML (line {}: {})", line.count() + 1, error.message().trim())
    })?;
    let arguments = launch.arguments(&["mcp"]);
    let entry = document.get(key).and_then(|servers| servers.get(NAME));
    let program = entry.map(|entry| entry.get("command").and_then(Item::as_str));
    let present = entry.and_then(|entry| entry.get("args")?.as_array());
    let mut forwarded = entry.and_then(|entry| entry.get("env_vars")?.as_array()).cloned().unwrap_or_default();
    let wanted = SECRETS.into_iter().chain(OTHERS).filter(|_| spec.forwarding == Forwarding::AllByName);
    let missing: Vec<_> = wanted.filter(|name| !forwarded.iter().any(|own| own.as_str() == Some(name))).collect();
    let is_current = missing.is_empty()
        && program == Some(Some(&launch.program))
        && present.is_some_and(|present| {
            present.iter().map(|word| word.as_str()).eq(arguments.iter().map(|word| Some(&**word)))
        });
    let is_ours = is_ours(program, goal, launch)?;
    if if goal == Goal::Installed { is_current } else { !is_ours } {
        return Ok(None);
    }

    let mut implicit = Table::new();
    implicit.set_implicit(true);
    let servers = document.entry(key).or_insert(implicit.into());
    let new_entry =
        if servers.is_inline_table() { toml_edit::value(toml_edit::InlineTable::new()) } else { toml_edit::table() };
    let servers = servers.as_table_like_mut().ok_or(format!("its `{key}` is not a table"))?;
    if goal == Goal::Installed {
        let entry = servers.entry(NAME).or_insert(new_entry);
        entry["command"] = toml_edit::value(&launch.program);
        entry["args"] = toml_edit::value(Array::from_iter(arguments));
        if !missing.is_empty() {
            forwarded.extend(missing);
            entry["env_vars"] = toml_edit::value(forwarded);
        }
    } else {
        // A comment above our table may be the last word on the one before it.
        let above = |entry: Item| Some(entry.as_table()?.decor().prefix()?.as_str()?.to_owned());
        if let Some(comment) = servers.remove(NAME).and_then(above).filter(|above| above.contains('#')) {
            document.set_trailing(format!("{comment}{}", document.trailing().as_str().unwrap_or_default()));
        }
    }
    let edited = document.to_string();
    Ok(Some(if text.contains("\r\n") { edited.replace("\r\n", "\n").replace('\n', "\r\n") } else { edited }))
}
