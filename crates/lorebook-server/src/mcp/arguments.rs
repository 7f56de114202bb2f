//! Each tool's arguments. An unknown one is refused, so that a model's slip never passes as a success.

use lorebook_api::{Error, Kind, Load, Metadata, Result};
use lorebook_core::outline::parse_inner;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

pub(super) type Arguments = Map<String, Value>;

pub(super) fn parse<T: DeserializeOwned>(mut arguments: Arguments) -> Result<T> {
    mend(&mut arguments);
    serde_path_to_error::deserialize(Value::Object(arguments)).map_err(|error| {
        Error::invalid(format!("Bad arguments: {error}."), "Call the tool again as its schema describes.")
    })
}

/// Models send `null` or `""` for what they leave out, JSON inside a string, and one item for a list.
fn mend(arguments: &mut Arguments) {
    arguments.retain(|key, value| !value.is_null() && (value != "" || key == "content" || key == "query"));
    for (key, value) in arguments {
        let is_list = ["names", "tags", "cites", "delete", "save"].contains(&key.as_str());
        let is_scalar = ["k", "offset", "if_version", "global", "pinned", "upsert", "metadata"].contains(&key.as_str());
        let inner = value.as_str().filter(|_| is_list || is_scalar).and_then(parse_inner::<Value>);
        if let Some(inner) = inner.filter(|inner| is_scalar || inner.is_array()) {
            *value = inner;
        } else if is_list && !value.is_array() {
            *value = vec![value.take()].into();
        }
        value.as_array_mut().into_iter().flatten().filter_map(Value::as_object_mut).for_each(mend);
    }
}

/// Takes out and parses the arguments that every tool shares.
pub(super) fn take_common(arguments: &mut Arguments) -> Result<Common> {
    parse(["session", "global"].into_iter().filter_map(|key| arguments.remove_entry(key)).collect())
}

#[derive(Deserialize)]
pub(super) struct Common {
    pub session: Option<String>,
    #[serde(default)]
    pub global: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Recall {
    pub query: String,
    pub k: Option<usize>,
    pub since: Option<String>,
    pub until: Option<String>,
    pub file: Option<String>,
    #[serde(default)]
    pub metadata: Metadata,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Sessions {
    pub since: Option<String>,
    pub until: Option<String>,
    pub branch: Option<String>,
    pub file: Option<String>,
    pub id: Option<String>,
    pub around: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Read {
    pub names: Vec<String>,
    /// How many characters of each to skip.
    #[serde(default)]
    pub offset: usize,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Save {
    pub content: String,
    pub name: Option<String>,
    pub description: Option<String>,
    #[serde(default)]
    pub kind: Kind,
    pub load: Option<Load>,
    #[serde(default)]
    pub tags: Vec<String>,
    #[serde(default)]
    pub cites: Vec<String>,
    #[serde(default)]
    pub paths: Vec<String>,
    pub supersedes: Option<String>,
    #[serde(default)]
    pub upsert: bool,
    pub expires: Option<String>,
    #[serde(default)]
    pub metadata: Metadata,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Update {
    pub name: String,
    pub content: Option<String>,
    pub description: Option<String>,
    pub load: Option<Load>,
    pub pinned: Option<bool>,
    pub if_version: Option<u32>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Forget {
    pub name: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Consolidate {
    pub delete: Vec<Deletion>,
    pub save: Vec<Save>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Deletion {
    pub name: String,
    pub if_version: Option<u32>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Context {}
