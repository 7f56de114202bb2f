//! Editing JSON, with or without comments, in place.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::Value;

/// The outcome of an edit, or why the file must be left alone.
pub(super) type Edit<T> = Result<T, String>;

/// JSON with comments and trailing commas, and nothing looser: a host would refuse that, so it needs mending first.
const SYNTAX: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// `text` after `change`, if that changed anything.
pub(super) fn edit(text: &str, change: impl FnOnce(&CstObject) -> Edit<()>) -> Edit<Option<String>> {
    let document = CstRootNode::parse(text, &SYNTAX).map_err(|error| format!("it is not valid JSON ({error})"))?;
    let root = document.object_value_or_create().ok_or("it does not hold a JSON object")?;
    let before = document.to_string();
    change(&root)?;
    Ok(Some(document.to_string()).filter(|after| *after != before))
}

/// The value of `text`, or null if it has none.
pub(crate) fn value_of(text: &str) -> Value {
    let document = CstRootNode::parse(text.trim_start_matches('\u{feff}'), &SYNTAX);
    document.ok().and_then(|document| document.to_serde_value()).unwrap_or_default()
}

pub(super) fn object_at(parent: &CstObject, key: &str) -> Edit<CstObject> {
    parent.object_value_or_create(key).ok_or_else(|| format!("its `{key}` is not an object"))
}

pub(super) fn array_at(parent: &CstObject, key: &str) -> Edit<CstArray> {
    parent.array_value_or_create(key).ok_or_else(|| format!("its `{key}` is not a list"))
}

/// Sets `key`, touching nothing if it already has that value.
pub(super) fn set(object: &CstObject, key: &str, value: &Value) {
    match object.get(key) {
        Some(property) if property.to_serde_value().as_ref() == Some(value) => {}
        Some(property) => property.set_value(input(value)),
        None => drop(object.append(key, input(value))),
    }
}

/// Removes `key` if its list or object holds nothing, not even a comment.
pub(super) fn remove_if_empty(parent: &CstObject, key: &str) {
    let is_empty = |value: CstNode| {
        value.children().iter().all(|child| child.is_token() || child.is_whitespace() || child.is_newline())
    };
    if let Some(property) = parent.get(key).filter(|property| property.value().is_some_and(is_empty)) {
        property.remove();
    }
}

pub(super) fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(value) => CstInputValue::Bool(*value),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(map) => {
            CstInputValue::Object(map.iter().map(|(key, value)| (key.clone(), input(value))).collect())
        }
    }
}
