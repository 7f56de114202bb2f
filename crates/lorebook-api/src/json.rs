//! The operations by name and in JSON, for the server and for bindings to other languages.

use std::mem::discriminant;

use lorebook_core::outline::check_values;
use schemars::{Schema, SchemaGenerator};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{Api, Code, Error, Result, Role};

/// How deeply a request may nest lists and objects.
pub const DEEPEST: usize = 64;

const SEE_REFERENCE: &str = "The API reference gives each field's name and type.";

/// What becomes of a request whose idempotency key has been used before.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Repeat {
    /// It runs again, which is harmless. This is usual for what a reader may call.
    Rerun,
    /// It gets the first run's answer. This is usual for the rest.
    Replayed,
    /// It is told that it has been applied. The first answer held a secret, and so was not kept.
    Refused,
}

/// One row of the table of operations.
pub struct Operation {
    pub name: &'static str,
    pub about: &'static str,
    pub is_internal: bool,
    /// The least role that may call it.
    pub role: Role,
    pub repeat: Repeat,
    pub request: fn(&mut SchemaGenerator) -> Schema,
    pub response: fn(&mut SchemaGenerator) -> Schema,
    call: fn(&dyn Api, &[u8]) -> Result<String>,
}

macro_rules! repeat {
    (Reader) => {
        Repeat::Rerun
    };
    ($role:ident) => {
        Repeat::Replayed
    };
    ($role:ident $repeat:ident) => {
        Repeat::$repeat
    };
}

macro_rules! tabulate {
    ($($(#[doc = $doc:literal])* $(#[doc($hidden:ident)])? $name:ident($request:ident) -> $response:ident, for $role:ident $(, $repeat:ident)?;)+) => {
        pub const OPERATIONS: &[Operation] = &[$(Operation {
            name: stringify!($name),
            about: concat!($($doc),*).trim_ascii(),
            is_internal: !stringify!($($hidden)?).is_empty(),
            role: Role::$role,
            repeat: repeat!($role $($repeat)?),
            request: SchemaGenerator::subschema_for::<crate::$request>,
            response: SchemaGenerator::subschema_for::<crate::$response>,
            call: |api, request| write(&api.$name(read(request)?)?),
        }),+];
    };
}

crate::with_operations!(tabulate);

impl Operation {
    /// Those that OpenAPI, the SDKs and the reference show.
    pub fn public() -> impl Iterator<Item = &'static Self> {
        OPERATIONS.iter().filter(|operation| !operation.is_internal)
    }

    pub fn named(name: &str) -> Result<&'static Self> {
        OPERATIONS.iter().find(|operation| operation.name == name).ok_or_else(|| {
            let (name, version) = (lorebook_core::text::clip(name, 60), env!("CARGO_PKG_VERSION"));
            let hint = match lorebook_core::names::nearest(&name, Self::public().map(|operation| operation.name)) {
                Some(nearest) => format!("Upgrade Lorebook on the server, unless you meant {nearest:?}."),
                None => "Upgrade Lorebook on the server.".to_owned(),
            };
            Error::new(Code::NotSupported, format!("Lorebook {version} has no operation {name:?}."), hint)
        })
    }

    /// Runs it on a JSON object, and gives the JSON of its response.
    pub fn call(&self, api: &dyn Api, request: &[u8]) -> Result<String> {
        (self.call)(api, request)
    }
}

fn read<T: DeserializeOwned + Serialize>(json: &[u8]) -> Result<T> {
    let given = object(json)?;
    check_lists(&given)?;
    let request = serde_path_to_error::deserialize(&given).map_err(|cause| {
        let said = cause.inner().to_string();
        let said = lorebook_core::text::clip(said.trim_end_matches('.'), 400);
        // The cause quotes the value that it could not read.
        let message = format!("{}.", lorebook_core::secrets::mask(&said).0);
        let place = format!("`{}`", lorebook_core::text::clip(&cause.path().to_string(), 100));
        Error::invalid(message, SEE_REFERENCE).within(&place)
    })?;
    match misread_field(&given, &serde_json::to_value(&request).unwrap_or_default()) {
        Some(field) => Err(Error::invalid(format!("`{field}` holds a value of the wrong type."), SEE_REFERENCE)),
        None => Ok(request),
    }
}

/// An item gains all its defaults when it is read, so `{}` may grow to kilobytes before its operation counts the items.
fn check_lists(request: &Value) -> Result<()> {
    const MOST_ITEMS: usize = 20_000;
    let is_too_long = |(field, value): &(&String, &Value)| {
        // These two stay as small as they came.
        !["messages", "outdated"].contains(&field.as_str())
            && value.as_array().is_some_and(|items| items.len() > MOST_ITEMS)
    };
    request.as_object().into_iter().flatten().find(is_too_long).map_or(Ok(()), |(field, _)| {
        let message = format!("`{}` has over 20,000 items.", lorebook_core::text::clip(field, 100));
        Err(Error::invalid(message, "Send them in several smaller requests."))
    })
}

/// Serde takes a list for an object and a number for a tag, and so would guess at what the caller meant.
fn is_misread(given: &Value, understood: &Value) -> bool {
    match (given, understood) {
        (Value::Array(given), Value::Array(read)) => {
            given.iter().zip(read).any(|(given, read)| is_misread(given, read))
        }
        (Value::Object(_), Value::Object(_)) => misread_field(given, understood).is_some(),
        (Value::Null, _) | (_, Value::Null) => false,
        _ => discriminant(given) != discriminant(understood),
    }
}

fn misread_field<'a>(given: &Value, understood: &'a Value) -> Option<&'a String> {
    understood.as_object()?.iter().find(|(field, read)| is_misread(&given[field], read)).map(|(field, _)| field)
}

/// A request as a JSON object. Nothing at all counts as an empty one.
fn object(json: &[u8]) -> Result<Value> {
    let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json).trim_ascii();
    check_values(json, Code::RequestTooLarge, "The request")?;
    let too_deep = || Error::invalid(format!("The request nests more than {DEEPEST} levels deep."), "Flatten it.");
    let not_an_object = |problem: &dyn std::fmt::Display| {
        Error::invalid(
            format!("The request is not a JSON object: {problem}."),
            "Send one such as {\"query\": \"...\"}.",
        )
    };
    match serde_json::from_slice(if json.is_empty() { b"{}" } else { json }) {
        Ok(value) if depth(&value) > DEEPEST => Err(too_deep()),
        Ok(object @ Value::Object(_)) => Ok(object),
        Ok(_) => Err(not_an_object(&"it is another kind of value")),
        Err(cause) if cause.to_string().starts_with("recursion limit") => Err(too_deep()),
        Err(cause) => Err(not_an_object(&cause)),
    }
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

fn write(response: &impl Serialize) -> Result<String> {
    serde_json::to_string(response).map_err(|cause| {
        Error::new(
            Code::InternalError,
            format!("The answer cannot be written as JSON: {cause}."),
            "Please report this.",
        )
    })
}
