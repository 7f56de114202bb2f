//! A form that a browser sends twice is done once, and gets the first answer both times.

use lorebook_api::json::Operation;
use lorebook_api::{Api, Code, Error, Result};
use lorebook_core::digest;
use lorebook_engine::Local;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// A caller whose every write has an idempotency key made from one form.
pub struct Once<'a> {
    caller: &'a Local,
    form: String,
}

impl<'a> Once<'a> {
    /// Only a form that says when it was drawn can be told from a deliberate repeat.
    pub fn of(caller: &'a Local, path: &str, body: &[u8]) -> Option<Self> {
        let is_dated = form_urlencoded::parse(body).any(|(name, _)| name == lorebook_web::DRAWN_AT);
        is_dated.then(|| Self { caller, form: digest::key(&[path, &String::from_utf8_lossy(body)]) })
    }

    fn call<T: DeserializeOwned>(&self, name: &str, request: &impl Serialize) -> Result<T> {
        let failed = |cause: serde_json::Error| {
            Error::new(Code::InternalError, format!("Cannot pass the form on: {cause}."), "Please report this.")
        };
        let request = serde_json::to_string(request).map_err(failed)?;
        let key = digest::key(&[&self.form, name, &request]);
        let answer = self.caller.once(&key, Operation::named(name)?, request.as_bytes())?;
        serde_json::from_str(&answer.json).map_err(failed)
    }
}

macro_rules! delegate {
    ($($(#[$doc:meta])* $name:ident($request:ident) -> $response:ident, for $role:ident $(, $repeat:ident)?;)+) => {
        impl Api for Once<'_> {
            $(fn $name(&self, request: lorebook_api::$request) -> Result<lorebook_api::$response> {
                match lorebook_api::Role::$role {
                    lorebook_api::Role::Reader => self.caller.$name(request),
                    _ => self.call(stringify!($name), &request),
                }
            })+
        }
    };
}

lorebook_api::with_operations!(delegate);
