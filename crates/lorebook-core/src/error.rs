//! The one error that every surface reports: a stable code, what happened, and what to do next.

use std::any::Any;
use std::io::{self, ErrorKind};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::history::Surface;
use crate::{Remedy, word_enum};

/// A result whose failure is a Lorebook [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

word_enum! {
    /// A stable name for a kind of failure.
    #[non_exhaustive]
    pub enum Code as "error code" {
        /// A write, edit or delete named no scope.
        MemoryScopeRequired = "memory_scope_required",
        /// The project does not exist.
        MemoryScopeUnknown = "memory_scope_unknown",
        /// A capped tier has no room left.
        MemoryScopeFull = "memory_scope_full",
        /// No such memory in this scope.
        MemoryNotFound = "memory_not_found",
        /// The content is blank.
        MemoryEmpty = "memory_empty",
        /// The content is over its tier's limit.
        MemoryTooLong = "memory_too_long",
        /// The name breaks the naming rule.
        MemoryNameInvalid = "memory_name_invalid",
        /// Another live memory has the name.
        MemoryNameTaken = "memory_name_taken",
        /// The description is missing, too long or more than one line.
        MemoryDescriptionInvalid = "memory_description_invalid",
        /// The memory changed since the caller read it.
        MemoryVersionConflict = "memory_version_conflict",
        /// The text holds what looks like a credential.
        MemoryContainsSecret = "memory_contains_secret",
        /// The project name breaks the naming rule.
        ProjectNameInvalid = "project_name_invalid",
        /// Another project has the name.
        ProjectNameTaken = "project_name_taken",
        /// The project still holds memories.
        ProjectNotEmpty = "project_not_empty",
        /// No such change, or nothing to undo.
        ChangeNotFound = "change_not_found",
        /// No such insight in this scope.
        InsightNotFound = "insight_not_found",
        /// No such pair is waiting for review.
        ReviewItemNotFound = "review_item_not_found",
        /// No such session.
        SessionNotFound = "session_not_found",
        /// A session's mute, preload or budget is not usable.
        InvalidContextSettings = "invalid_context_settings",
        /// The message list is malformed.
        InvalidMessages = "invalid_messages",
        /// A setting has a bad name or value.
        InvalidSetting = "invalid_setting",
        /// Any other bad argument.
        InvalidInput = "invalid_input",
        /// A file cannot be read or written.
        FileError = "file_error",
        /// The file is in no format that can be imported.
        UnknownFormat = "unknown_format",
        /// The embedding model is missing, damaged or not answering.
        ModelUnavailable = "model_unavailable",
        /// A hook ran out of time or crashed. The agent carried on without it.
        HookFailed = "hook_failed",
        /// Another process held the store's lock for too long.
        StoreBusy = "store_busy",
        /// The store cannot be opened, read or written.
        StoreUnavailable = "store_unavailable",
        /// The store or export was written by a newer Lorebook.
        StoreTooNew = "store_too_new",
        /// The token is missing, unknown, revoked or expired.
        Unauthorized = "unauthorized",
        /// The token's role or its list of projects does not allow this.
        Forbidden = "forbidden",
        /// The request's `Host` or `Origin` is not this server's.
        ForeignOrigin = "foreign_origin",
        /// No such token.
        TokenNotFound = "token_not_found",
        /// No such user.
        UserNotFound = "user_not_found",
        /// The server has no such operation or route. It may be older than its client.
        NotSupported = "not_supported",
        /// The route does not take that HTTP method.
        MethodNotAllowed = "method_not_allowed",
        /// The request's body is over the limit.
        RequestTooLarge = "request_too_large",
        /// The request took longer than the server allows.
        RequestTimeout = "request_timeout",
        /// The idempotency key has been used for a different request.
        IdempotencyKeyReused = "idempotency_key_reused",
        /// A request with this idempotency key has taken effect, but its answer cannot be given again.
        AlreadyApplied = "already_applied",
        /// The token has made too many requests this minute.
        RateLimited = "rate_limited",
        /// The server has too many requests in hand, or is shutting down.
        Overloaded = "overloaded",
        /// The server cannot be reached, or what answered is not Lorebook.
        ServerUnreachable = "server_unreachable",
        /// A fault in Lorebook itself.
        InternalError = "internal_error",
    }
}

impl Code {
    /// The status that the HTTP API gives with it.
    pub const fn http_status(self) -> u16 {
        match self {
            Self::InvalidInput
            | Self::InvalidMessages
            | Self::InvalidContextSettings
            | Self::InvalidSetting
            | Self::UnknownFormat
            | Self::MemoryScopeRequired => 400,
            Self::Unauthorized => 401,
            Self::Forbidden | Self::ForeignOrigin => 403,
            Self::MemoryScopeUnknown
            | Self::MemoryNotFound
            | Self::ChangeNotFound
            | Self::InsightNotFound
            | Self::ReviewItemNotFound
            | Self::SessionNotFound
            | Self::TokenNotFound
            | Self::UserNotFound
            | Self::NotSupported => 404,
            Self::MethodNotAllowed => 405,
            Self::MemoryScopeFull
            | Self::MemoryNameTaken
            | Self::MemoryVersionConflict
            | Self::ProjectNameTaken
            | Self::ProjectNotEmpty
            | Self::AlreadyApplied => 409,
            Self::RequestTooLarge => 413,
            Self::MemoryEmpty
            | Self::MemoryTooLong
            | Self::MemoryNameInvalid
            | Self::MemoryDescriptionInvalid
            | Self::MemoryContainsSecret
            | Self::ProjectNameInvalid
            | Self::IdempotencyKeyReused
            | Self::StoreTooNew => 422,
            Self::RateLimited => 429,
            Self::InternalError | Self::FileError | Self::HookFailed | Self::ServerUnreachable => 500,
            Self::Overloaded | Self::StoreBusy | Self::StoreUnavailable | Self::ModelUnavailable => 503,
            Self::RequestTimeout => 504,
        }
    }
}

/// A failure, in words that a person or a model can act on.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct Error {
    /// What kind of failure it is.
    pub code: Code,
    /// What happened.
    pub message: String,
    /// What to do next.
    pub hint: String,
    /// What `hint` was worded from, until it has been worded for its reader.
    #[serde(skip)]
    remedy: Option<Remedy>,
}

impl Error {
    /// An error with the given code.
    pub fn new(code: Code, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { code, message: message.into(), hint: hint.into(), remedy: None }
    }

    /// An error whose hint depends on who reads it. Until that is known, it is worded for the command line.
    #[doc(hidden)]
    pub fn with_remedy(code: Code, message: impl Into<String>, remedy: Remedy) -> Self {
        Self { code, message: message.into(), hint: remedy.worded_for(Surface::Cli), remedy: Some(remedy) }
    }

    /// The same error, with a hint that a caller on `surface` can follow.
    #[doc(hidden)]
    #[must_use]
    pub fn worded_for(self, surface: Surface) -> Self {
        Self { hint: self.remedy.map_or(self.hint, |remedy| remedy.worded_for(surface)), remedy: None, ..self }
    }

    /// Another error that the same step resolves.
    #[doc(hidden)]
    #[must_use]
    pub fn restated(&self, code: Code, message: String) -> Self {
        Self { code, message, ..self.clone() }
    }

    /// A bad argument that has no code of its own.
    #[doc(hidden)]
    pub fn invalid(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::new(Code::InvalidInput, message, hint)
    }

    /// The same error, saying where in the input it is.
    #[doc(hidden)]
    #[must_use]
    pub fn within(self, place: &str) -> Self {
        Self { message: format!("In {place}: {}", self.message), ..self }
    }

    /// A failure to `verb` the file at `path`.
    #[doc(hidden)]
    pub fn file(verb: &str, path: &std::path::Path, cause: impl std::fmt::Display + 'static) -> Self {
        let message = format!("Cannot {verb} {}: {cause}.", path.display());
        let hint = match (&cause as &dyn Any).downcast_ref::<io::Error>().map(io::Error::kind) {
            Some(ErrorKind::NotFound | ErrorKind::NotADirectory) => "Check the path, and the folder that you are in.",
            Some(ErrorKind::IsADirectory) => "Name a file, not a folder.",
            Some(ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem) => "Check its owner and permissions.",
            Some(ErrorKind::StorageFull | ErrorKind::QuotaExceeded) => "Free some disk space.",
            _ => "Check the path, its permissions and the free disk space.",
        };
        Self::new(Code::FileError, message, hint)
    }
}
