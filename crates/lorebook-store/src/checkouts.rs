//! The copies of the memories in a checkout's files. They are derived, as the index is: they have no history, and no
//! job, export or view of every scope meets them.

use lorebook_core::{Record, Result, ScopeId};

use crate::sql::params;
use crate::{Reader, Writer};

/// The condition that leaves the copies out of a query across scopes.
pub(crate) const NO_COPIES: &str = "scope NOT LIKE '%@%'";

/// The scope of the copies that one checkout of a project has.
pub fn checkout_scope(project: &ScopeId, checkout: &str) -> ScopeId {
    ScopeId::new(format!("{project}@{checkout}"))
}

impl Reader<'_> {
    /// What the files were like when they were last copied into `scope`.
    pub fn checkout_signature(&self, scope: &ScopeId) -> Result<Option<String>> {
        self.flag(scope)
    }
}

impl Writer<'_> {
    pub fn set_checkout_signature(&self, scope: &ScopeId, signature: &str) -> Result<()> {
        self.set_flag(scope, Some(signature))
    }

    pub fn remove_copy(&mut self, copy: &Record) -> Result<()> {
        self.unindex_memory(copy)?;
        self.execute("DELETE FROM uses WHERE org = ?1 AND memory = ?3", params![&copy.id])?;
        self.execute("DELETE FROM memories WHERE org = ?1 AND id = ?3", params![&copy.id]).map(drop)
    }

    /// Drops the copies of one project, or of one checkout, but for those in the scope `kept`.
    pub fn drop_copies(
        &mut self,
        project: Option<&ScopeId>,
        checkout: Option<&str>,
        kept: Option<&ScopeId>,
    ) -> Result<()> {
        let pattern = checkout_scope(project.unwrap_or(&ScopeId::new("%")), checkout.unwrap_or("%"));
        let scopes: Vec<ScopeId> =
            self.org_wide("flags").and("name LIKE ?", params![&pattern]).all("name", |row| row.take())?;
        for scope in scopes.into_iter().filter(|scope| Some(scope) != kept) {
            self.drop_shelves(&scope)?;
            let uses =
                "DELETE FROM uses WHERE org = ?1 AND memory IN (SELECT id FROM memories WHERE org = ?1 AND scope = ?3)";
            self.execute(uses, params![&scope])?;
            self.execute("DELETE FROM memories WHERE org = ?1 AND scope = ?3", params![&scope])?;
            self.set_flag(&scope, None)?;
        }
        Ok(())
    }
}
