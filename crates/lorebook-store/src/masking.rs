//! Masking the secrets that are stored already, in every version of a memory.

use lorebook_core::{MemoryId, Record, Result, validation};

use crate::erasures::Erased;
use crate::rows::{self, COLUMNS};
use crate::sql::{json, params};
use crate::{Reader, Writer};

const PAGE: usize = 2_000;

impl Reader<'_> {
    /// The ids of the organisation's memories, whoever owns them, that hold or once held a secret that nobody allowed.
    pub fn holding_secrets(&self) -> Result<Vec<MemoryId>> {
        let holds_one = |record: &Record| validation::as_delivered(record).as_ref() != record;
        let (mut found, mut after) = (std::collections::BTreeSet::new(), 0_i64);
        loop {
            let page = self
                .org_wide("memories")
                .by_seq()
                .and("seq > ?", params![after])
                .order_by("seq")
                .limit(PAGE)
                .all(&format!("seq, {COLUMNS}"), |row| Ok((row.take::<i64>()?, rows::read(row)?)))?;
            let Some((last, _)) = page.last() else { return Ok(found.into_iter().collect()) };
            after = *last;
            for (_, record) in page {
                let versions = if record.version > 1 { self.versions_of(&record)? } else { vec![record] };
                found.extend(versions.into_iter().filter(holds_one).map(|version| version.id));
            }
        }
    }
}

impl Writer<'_> {
    /// This is no edit: with one in history, the secret would be there too.
    pub fn mask_secrets_in(&mut self, id: &MemoryId) -> Result<()> {
        let Some(current) = self.org_wide("memories").and("id = ?", params![id]).one(COLUMNS, rows::read)? else {
            return Ok(());
        };
        self.rewrite_versions(&current, |version| validation::as_delivered(version).into_owned())?;
        self.execute("DELETE FROM gists WHERE org = ?1 AND scope = ?3", params![&current.scope])?;
        self.erase_session_state(&current)?;
        self.note_erasure(Erased::Secrets, id)?;
        self.await_scrub(id)
    }

    pub(crate) fn rewrite_versions(&mut self, current: &Record, rewrite: impl Fn(&Record) -> Record) -> Result<()> {
        let revisions: Vec<(i64, Record, Record)> = self
            .org_wide("revisions")
            .and("memory = ? AND before IS NOT NULL", params![&current.id])
            .all("seq, before, after", |row| Ok((row.take()?, row.json()?, row.json()?)))?;
        for (seq, before, after) in &revisions {
            let sql = "UPDATE revisions SET before = ?4, after = ?5 WHERE org = ?1 AND seq = ?3";
            self.execute(sql, params![*seq, json(&rewrite(before)), json(&rewrite(after))])?;
        }
        self.put(Some(current), &rewrite(current))
    }
}
