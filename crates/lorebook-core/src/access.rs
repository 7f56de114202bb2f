//! Who may do what: roles, tokens and the shape of their secrets.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Code, Error, Result, Timestamp, digest, text, word_enum};

/// The user that a store's own commands run as. Every organisation has one.
pub const OPERATOR: &str = "local";

const SECRET_PREFIX: &str = "lbk_";
const NAME_CHARS: usize = 128;

word_enum! {
    /// What a token may do. Each role includes those before it.
    #[derive(Default)]
    pub enum Role as "role" {
        /// Reads memories and gets context.
        #[default]
        Reader = "reader",
        /// Also changes memories, except shared global ones.
        Writer = "writer",
        /// Also changes shared global memories, and manages users and tokens.
        Admin = "admin",
    }
}

word_enum! {
    /// Where a secret is accepted. One that is meant for one place is worthless in the others.
    pub enum Purpose as "purpose" {
        /// In an `Authorization` header.
        Bearer = "bearer",
        /// Once, in a link that logs a browser in.
        Link = "link",
        /// In that browser's cookie.
        Cookie = "cookie",
    }
}

/// A token's rights. Its secret is shown once, and only a digest of that is kept.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct Token {
    /// Names it in lists and logs. It is no secret.
    pub id: String,
    /// What it is for, such as `laptop`.
    pub name: String,
    /// The user that it acts as.
    pub user: String,
    /// What it may do.
    pub role: Role,
    /// The only projects that it sees, beside `global`. Absent means all.
    pub projects: Option<Vec<String>>,
    /// The most requests in a minute, on each server.
    pub rate_limit: Option<u32>,
    /// When it was made.
    #[schemars(with = "crate::time::Rfc3339")]
    pub created_at: Timestamp,
    /// When it stops working.
    #[schemars(with = "Option<crate::time::Rfc3339>")]
    pub expires_at: Option<Timestamp>,
}

impl Token {
    #[doc(hidden)]
    pub fn has_expired(&self, now: Timestamp) -> bool {
        self.expires_at.is_some_and(|end| end <= now)
    }
}

/// A secret names its organisation, so that it can be looked up in that organisation's shard alone.
pub fn secret(org: i64, random: &[u8; 24]) -> String {
    format!("{SECRET_PREFIX}{org}_{}", digest::hex(random))
}

pub fn organisation_of(secret: &str) -> Option<i64> {
    secret.strip_prefix(SECRET_PREFIX)?.split_once('_')?.0.parse().ok()
}

/// What is stored of a secret. It is 192 random bits, so a slow hash would add nothing.
pub fn digest_of(secret: &str, purpose: Purpose) -> String {
    digest::key(&[purpose.as_str(), secret])
}

/// The name of a user, token or organisation as it is stored. An email address will do.
pub fn name(noun: &str, typed: &str) -> Result<String> {
    let name = typed.trim().to_lowercase();
    let is_allowed = |character: char| character.is_alphanumeric() || " _-.@+".contains(character);
    if (1..=NAME_CHARS).contains(&text::chars(&name)) && name.chars().all(is_allowed) {
        return Ok(name);
    }
    let message = format!("{:?} is not a valid name for {noun}.", text::clip(typed, 80));
    Err(Error::invalid(message, format!("Use 1 to {NAME_CHARS} letters, digits, spaces and _ - . @ +.")))
}

/// The refusal of `what`, such as "Changing a shared global memory", to a role below `needed`.
pub fn require(role: Role, needed: Role, what: &str) -> Result<()> {
    if role >= needed {
        return Ok(());
    }
    let message = format!("{what} needs the role {needed}, and this token has the role {role}.");
    Err(Error::new(Code::Forbidden, message, "Ask an admin to do it, or for a token with that role."))
}
