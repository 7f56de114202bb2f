//! The list of what has been erased or revoked, and doing the same to a copy of the store that has missed some of it.

use lorebook_core::{MemoryId, Result, ScopeId};

use crate::rows::{self, COLUMNS};
use crate::sql::{Backend, params};
use crate::{Identity, Reader, Writer};

lorebook_core::word_enum! {
    pub enum Erased as "kind of erasure" {
        Memory = "memory",
        Project = "project",
        /// What is kept about a user beside their memories.
        User = "user",
        /// A session's receipt, by its handle and its user.
        Receipt = "receipt",
        Token = "token",
        /// The secrets in a memory.
        Secrets = "secrets",
    }
}

#[derive(Debug, Clone)]
pub struct Erasure {
    org: i64,
    kind: Erased,
    subject: String,
    times: i64,
}

impl Erasure {
    /// Who must [repeat](Writer::repeat_erasure) it.
    pub fn identity(&self) -> Identity {
        let local = Identity { org: self.org, ..Identity::local() };
        match (self.kind, self.subject.split_once(' ')) {
            (Erased::User, _) => Identity { user: self.subject.clone(), ..local },
            (Erased::Receipt, Some((_, user))) => Identity { user: user.to_owned(), ..local },
            _ => local,
        }
    }
}

impl Reader<'_> {
    /// Those of every organisation. A project comes before memories, as it takes its own along at far less cost.
    pub(crate) fn erasures(&self) -> Result<Vec<Erasure>> {
        self.unscoped().all("SELECT org, kind, subject, times FROM erasures ORDER BY org, kind DESC", &[], |row| {
            Ok(Erasure { org: row.take()?, kind: row.word()?, subject: row.take()?, times: row.take()? })
        })
    }
}

impl Writer<'_> {
    /// `subjects` is a query that gives ids in a column `id`, with `value` as `?3`.
    pub(crate) fn note_erasures(&self, kind: Erased, subjects: &str, value: &str) -> Result<()> {
        // The list is for the backups that Lorebook makes, which are SQLite's alone.
        if self.backend() != Backend::Sqlite {
            return Ok(());
        }
        let sql = format!(
            "INSERT INTO erasures SELECT DISTINCT ?1, ?4, id, 1 FROM ({subjects}) WHERE true
             ON CONFLICT DO UPDATE SET times = times + 1"
        );
        self.execute(&sql, params![value, kind.as_str()]).map(drop)
    }

    pub(crate) fn note_erasure(&self, kind: Erased, id: &str) -> Result<()> {
        self.note_erasures(kind, "SELECT ?3 AS id", id)
    }

    /// Does what another copy of the store has done, unless this one has too. Returns how many memories went.
    pub(crate) fn repeat_erasure(&mut self, erasure: &Erasure) -> Result<usize> {
        let Erasure { kind, subject, times, .. } = erasure;
        let key = params![kind.as_str(), subject, *times];
        if self
            .unscoped()
            .count("SELECT count(*) FROM erasures WHERE org = ?1 AND kind = ?3 AND subject = ?4 AND times >= ?5", key)?
            > 0
        {
            return Ok(0);
        }
        let erased = match kind {
            Erased::Memory => {
                match self.org_wide("memories").and("id = ?", params![subject]).one(COLUMNS, rows::read)? {
                    Some(record) => self.erase(&[record]).map(|()| 1)?,
                    None => 0,
                }
            }
            Erased::Project => self.delete_project(&ScopeId::new(subject))?,
            Erased::User => self.erase_own_traces().map(|()| 0)?,
            Erased::Receipt => self.erase_receipt(subject.split(' ').next().unwrap_or_default()).map(|()| 0)?,
            Erased::Secrets => self.mask_secrets_in(&MemoryId::new(subject)).map(|()| 0)?,
            Erased::Token => self.revoke_token(subject).map(|()| 0)?,
        };
        self.execute("INSERT INTO erasures VALUES (?1, ?3, ?4, ?5) ON CONFLICT DO UPDATE SET times = ?5", key)?;
        Ok(erased)
    }
}
