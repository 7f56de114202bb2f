//! What a token may do, beyond the role that the table of operations gives each one.
//!
//! What a token may see is not decided here: the store leaves out of every query what is beyond its reach.

use lorebook_api::{Code, Error, Result, Role, Surface, Visibility};
use lorebook_core::{Record, access};

use crate::op_context::OpContext;

pub fn require(cx: &OpContext<'_>, role: Role, what: &str) -> Result<()> {
    access::require(cx.identity.role(), role, what)
}

/// Whether the caller may be told of the store's files.
pub fn runs_the_store(cx: &OpContext<'_>) -> bool {
    cx.identity.runs_the_store() && cx.identity.role() == Role::Admin
}

/// Refuses `what` to a token with a list of projects, whatever it names, so that the refusal reveals nothing.
pub fn require_every_project(cx: &OpContext<'_>, what: &str) -> Result<()> {
    if cx.identity.projects().is_none() {
        return Ok(());
    }
    let message = format!("{what} needs a token that is not limited to some projects.");
    Err(Error::new(Code::Forbidden, message, "Ask an admin to do it, or for such a token."))
}

/// Whether the caller may turn `before` into `after`. A creation has no `before` and an erasure no `after`.
pub fn check_change(cx: &OpContext<'_>, before: Option<&Record>, after: Option<&Record>) -> Result<()> {
    // A job follows rules that are the same for everyone, and runs for whoever comes first.
    if cx.surface == Surface::Job {
        return Ok(());
    }
    require(cx, Role::Writer, "Changing a memory")?;
    if after.is_some_and(|after| !cx.identity.reaches(&after.scope)) {
        require_every_project(cx, "Moving a memory to that project")?;
    }
    let is_shared = |record: &Record| record.visibility == Visibility::Shared;
    if before.into_iter().chain(after).any(|record| record.is_global() && is_shared(record)) {
        require(cx, Role::Admin, "Changing a shared global memory").map_err(|error| {
            Error::new(error.code, error.message, "Save it in a project, or as private, or ask an admin.")
        })?;
    }
    match (before.filter(|record| record.owner != cx.identity.user), after) {
        (Some(_), None) => require(cx, Role::Admin, "Erasing another user's memory"),
        (Some(theirs), Some(after)) if !is_shared(after) => {
            let message = format!("Only its owner, {}, can make the memory {} private.", theirs.owner, theirs.label());
            Err(Error::new(Code::Forbidden, message, "Forget it instead, or save a private one of your own."))
        }
        _ => Ok(()),
    }
}
