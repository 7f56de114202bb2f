//! Removing an erased memory's text from what the jobs made of it.

use lorebook_core::tidy::consolidation;
use lorebook_core::{MemoryId, Record, Result};

use crate::query::Query;
use crate::rows::{self, COLUMNS};
use crate::sql::params;
use crate::{Reader, Writer};

impl Reader<'_> {
    /// The memories that were merged or consolidated into `record`. Their text is its text, in an earlier form.
    pub fn folded_into(&self, record: &Record) -> Result<Vec<Record>> {
        // Trashing it since, or undoing and redoing the merge, makes it no less a part.
        let was_by_merge = "SELECT action = 'merge' OR surface = 'job' AND action <> 'distil'
             FROM revisions JOIN changes ON changes.seq = change
             WHERE revisions.org = ?1 AND memory = memories.id AND action NOT IN ('forget', 'undo', 'link')
             AND undone_by IS NULL ORDER BY revisions.seq DESC LIMIT 1";
        self.predecessors(record).and(was_by_merge, &[]).records()
    }

    pub fn predecessors_of(&self, record: &Record) -> Result<Vec<Record>> {
        self.predecessors(record).records()
    }

    fn predecessors<'a>(&'a self, record: &'a Record) -> Query<'a> {
        let condition = "scope = ? AND state IN ('superseded', 'trashed') AND superseded_by = ?";
        self.visible("memories").and(condition, params![&record.scope, &record.id])
    }

    /// The memories that were saved by applying an insight.
    pub fn applied_insights(&self) -> Result<Vec<Record>> {
        self.visible("memories").and("insight IS NOT NULL", &[]).records()
    }
}

impl Writer<'_> {
    /// `versions` are all that `erased` has had.
    pub(crate) fn erase_derived(&mut self, erased: &Record, versions: &[Record]) -> Result<()> {
        // Which gist was its own is not recorded, and they are cheap to make again.
        self.execute("DELETE FROM gists WHERE org = ?1 AND scope = ?3", params![&erased.scope])?;
        for side in ["first", "second"] {
            self.execute(&format!("DELETE FROM review_pairs WHERE org = ?1 AND {side} = ?3"), params![&erased.id])?;
        }
        let mut successors = versions.iter().filter_map(|version| version.superseded_by.as_ref());
        successors.try_for_each(|successor| self.erase_from_consolidated(successor, versions))
    }

    /// Cuts a part out of every version of the memory `id`, if a job consolidated it. That is no edit: with one in
    /// history, the text would be there too.
    fn erase_from_consolidated(&mut self, id: &MemoryId, part: &[Record]) -> Result<()> {
        let Some(current) = self.org_wide("memories").and("id = ?", params![id]).one(COLUMNS, rows::read)? else {
            return Ok(());
        };
        if self.versions_of(&current)?[0].provenance.consolidated_from.is_empty() {
            return Ok(());
        }
        self.rewrite_versions(&current, |version| consolidation::without_part(version, part))
    }
}
