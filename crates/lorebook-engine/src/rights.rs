//! What a token may do, beyond the role that the table of operations gives each one.
//!
//! What a token may see is not decided here: the store leaves out of every query what is beyond its reach.

use lorebook_api::{Code, Error, Result, Role, Surface, Visibility};
use lorebook_core::{Record, access};

use crate::call::Call;

impl Call<'_> {
    pub fn require(&self, role: Role, what: &str) -> Result<()> {
        access::require(self.identity.role(), role, what)
    }

    /// Whether the caller may be told of the store's files.
    pub fn runs_the_store(&self) -> bool {
        self.identity.runs_the_store() && self.identity.role() == Role::Admin
    }

    /// Refuses `what` to a token with a list of projects, whatever it names, so that the refusal reveals nothing.
    pub fn require_every_project(&self, what: &str) -> Result<()> {
        if self.identity.projects().is_none() {
            return Ok(());
        }
        let message = format!("{what} needs a token that is not limited to some projects.");
        Err(Error::new(Code::Forbidden, message, "Ask an admin to do it, or for such a token."))
    }

    /// Whether the caller may turn `before` into `after`. A creation has no `before` and an erasure no `after`.
    pub fn check_change(&self, before: Option<&Record>, after: Option<&Record>) -> Result<()> {
        // A job follows rules that are the same for everyone, and runs for whoever comes first.
        if self.surface == Surface::Job {
            return Ok(());
        }
        self.require(Role::Writer, "Changing a memory")?;
        if after.is_some_and(|after| !self.identity.reaches(&after.scope)) {
            self.require_every_project("Moving a memory to that project")?;
        }
        let is_shared = |record: &Record| record.visibility == Visibility::Shared;
        if before.into_iter().chain(after).any(|record| record.is_global() && is_shared(record)) {
            self.require(Role::Admin, "Changing a shared global memory").map_err(|error| {
                Error::new(error.code, error.message, "Save it in a project, or as private, or ask an admin.")
            })?;
        }
        match (before.filter(|record| record.owner != self.identity.user), after) {
            (Some(_), None) => self.require(Role::Admin, "Erasing another user's memory"),
            (Some(theirs), Some(after)) if !is_shared(after) => {
                let message =
                    format!("Only its owner, {}, can make the memory {} private.", theirs.owner, theirs.label());
                Err(Error::new(Code::Forbidden, message, "Forget it instead, or save a private one of your own."))
            }
            _ => Ok(()),
        }
    }
}
