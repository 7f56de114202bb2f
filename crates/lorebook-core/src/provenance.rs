//! What Lorebook itself knows of where a memory came from. A user's metadata never drives behaviour; this does.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::digest;
use crate::learning::pitfall::Pitfall;
use crate::notes::Synced;

/// How Lorebook came by a memory. Most have none of these.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Provenance {
    /// For an error, the command that failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// For an error, the command that cured it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fix: Option<String>,
    /// For an error, the lesson in its cure.
    #[doc(hidden)]
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(skip)]
    pub pitfall: Option<Box<Pitfall>>,
    /// The git branch that it was made on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    /// For a correction, the id of the reply that it corrects.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub corrects: Option<String>,
    /// The ids of the memories that a job folded into it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub consolidated_from: Vec<String>,
    /// The id of the insight that it applies.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub insight: Option<String>,
    /// The language model that worded it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub distilled_by: Option<String>,
    /// The ids of that insight's or that model's evidence, which it may quote.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub quotes: Vec<String>,
    /// For a memory that a repository shares, the path of its file in the checkout.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// Whether it is only the words of another machine's turn that a rule or a session's record quotes, a line each.
    #[doc(hidden)]
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[schemars(skip)]
    pub is_fragment: bool,
    /// Kept in the memory, so that it is undone, exported and erased with it.
    #[doc(hidden)]
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(skip)]
    pub synced: Option<Synced>,
}

impl Provenance {
    /// Whether it is an error whose cure is about one machine's programs.
    #[doc(hidden)]
    pub fn is_of_machine(&self) -> bool {
        self.pitfall.as_ref().is_some_and(|pitfall| pitfall.is_of_machine)
    }

    /// The provenance that `value` is, unless it is another program's data under the same name.
    pub(crate) fn exactly(value: &Value) -> Option<Self> {
        Self::deserialize(value).ok().filter(|read| json!(read) == *value)
    }
}

/// Moves the provenance out of the metadata of a record that format 1 wrote. Later formats always write the key.
///
/// A key stays the user's unless it is on the kind of memory, and has the shape, that Lorebook gave it.
pub fn upgrade_format_1(record: &mut Map<String, Value>) {
    if record.contains_key("provenance") {
        return;
    }
    let kind = record.get("kind").cloned().unwrap_or_default();
    let Some(Value::Object(metadata)) = record.get_mut("metadata") else { return };
    let is_id = |prefix, value: &Value| value.as_str().is_some_and(|id| digest::is_id(prefix, id));
    let are_ids = |value: &Value| value.as_array().is_some_and(|ids| ids.iter().all(|id| is_id('m', id)));
    let is_text = |value: &Value| value.as_str().is_some_and(|text| !text.trim().is_empty());
    let applies_insight = metadata.get("insight").is_some_and(is_text) && metadata.get("quotes").is_some_and(are_ids);
    let is_ours = |(key, value): &(String, Value)| match key.as_str() {
        "command" | "fix" => kind == "error" && is_text(value),
        "corrects" => kind == "correction" && is_text(value),
        "consolidated_from" => are_ids(value) && *value != json!([]),
        "insight" | "quotes" => applies_insight,
        "synced" => Synced::deserialize(value).is_ok(),
        _ => false,
    };
    let ours: Map<_, _>;
    (ours, *metadata) = std::mem::take(metadata).into_iter().partition(is_ours);
    record.insert("provenance".to_owned(), json!(Provenance::deserialize(Value::Object(ours)).unwrap_or_default()));
}

#[test]
fn only_what_format_1_put_in_the_metadata_leaves_it() {
    let upgraded = |mut record: Value| {
        record.as_object_mut().map(upgrade_format_1);
        [record["metadata"].take(), record["provenance"].take()]
    };
    let metadata = json!({"fix": "make", "command": 7, "insight": "deep", "consolidated_from": ["a"]});
    assert_eq!(upgraded(json!({"kind": "fact", "metadata": metadata})), [metadata.clone(), json!({})]);
    assert_eq!(upgraded(json!({"kind": "error", "metadata": metadata, "provenance": {}}))[0], metadata);
    assert_eq!(upgraded(json!({"kind": "error", "metadata": metadata}))[1], json!({"fix": "make"}));
}
