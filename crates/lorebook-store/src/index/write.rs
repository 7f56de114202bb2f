//! Keeping the index in step with the rows. A transaction's changes are gathered, and each row is written once.

use std::collections::{BTreeMap, BTreeSet, HashMap, btree_map};

use lorebook_core::search::{ANALYSER, Analysed, Doc, Slot, passages};
use lorebook_core::{Kind, Record, Result, ScopeId, State, Visibility};

use super::postings::{self, SEGMENT_SLOTS};
use super::{DOCS_PER_CHUNK, DocAddress, SHELF_COLUMNS, SHELF_TABLES, ShelfInfo, new_epoch};
use crate::Writer;
use crate::rows::{self, COLUMNS};
use crate::sql::{Value, damaged, params};

const DERIVED_FROM_TEXT: [&str; 3] = ["postings", "doc_blocks", "shelf_authors"];
/// Memories analysed between flushes when a shelf is rebuilt, which bounds the memory that it takes.
const REBUILD_BATCH: usize = 2_000;
/// Posting lists that are read, revised and written together.
const TERMS_AT_ONCE: usize = 256;

/// Shelf, segment and term, which is the table's own order.
type PostingsKey = (i64, Slot, String);

#[derive(Default)]
pub(crate) struct IndexChanges {
    /// The shelves being written, by scope and audience.
    shelves: HashMap<(ScopeId, String), ShelfInfo>,
    /// By shelf and chunk.
    docs: BTreeMap<(i64, Slot), Vec<u8>>,
    counts: BTreeMap<PostingsKey, BTreeMap<Slot, u8>>,
    /// By shelf, the chunks whose vectors have changed.
    pub(super) vector_chunks: BTreeMap<i64, BTreeSet<Slot>>,
}

impl Writer<'_> {
    /// Moves the index from `before` to `after`, and says where `after` is.
    pub(crate) fn index_memory(&mut self, before: Option<&Record>, after: &Record) -> Result<DocAddress> {
        let shelf = self.shelf_for(after)?.id;
        let earlier =
            before.map(|before| self.address_in_index(before).map(|address| (before, address))).transpose()?;
        let address = match earlier {
            Some((_, address)) if address.shelf == shelf => address,
            _ => {
                let info = self.shelf_for(after)?;
                info.slots += 1;
                DocAddress { shelf, slot: info.slots - 1 }
            }
        };
        let is_indexed = |record: &Record| record.state != State::Trashed;
        let keeps_vector = earlier.is_some_and(|(before, earlier)| {
            earlier == address && is_indexed(before) && is_indexed(after) && passages(before) == passages(after)
        });
        if let Some((before, earlier)) = earlier.filter(|(before, _)| is_indexed(before)) {
            self.remove_text(before, earlier)?;
            if !keeps_vector {
                self.drop_vector(earlier)?;
            }
        }
        if is_indexed(after) {
            self.add_text(after, address)?;
            if !keeps_vector {
                self.await_vector(address)?;
            }
        }
        Ok(address)
    }

    pub(crate) fn unindex_memory(&mut self, record: &Record) -> Result<()> {
        let address = self.address_in_index(record)?;
        self.remove_text(record, address)?;
        let authors = "DELETE FROM shelf_authors WHERE org = ?1 AND shelf = ?3 AND name = ?4 AND NOT EXISTS
                       (SELECT 1 FROM memories WHERE org = ?1 AND shelf = ?3 AND author = ?4 AND slot <> ?5)";
        record
            .author
            .iter()
            .try_for_each(|author| self.execute(authors, params![address.shelf, author, address.slot]).map(drop))?;
        self.drop_vector(address)
    }

    fn address_in_index(&mut self, record: &Record) -> Result<DocAddress> {
        self.shelf_for(record)?;
        self.address_of(&record.id)?.ok_or_else(|| damaged("a memory has gone during its own change"))
    }

    /// The shelf that `record` belongs on, created if need be and marked as being written.
    fn shelf_for(&mut self, record: &Record) -> Result<&mut ShelfInfo> {
        let audience = if record.visibility == Visibility::Shared { "" } else { &record.owner };
        let key = (record.scope.clone(), audience.to_owned());
        if !self.index.shelves.contains_key(&key) {
            let sql = format!(
                "INSERT INTO shelves (org, scope, audience, slots, generation, epoch, analyser, vector_label)
                 VALUES (?1, ?3, ?4, 0, 1, ?6, ?5, '') ON CONFLICT (org, scope, audience)
                 DO UPDATE SET generation = shelves.generation + 1 RETURNING {SHELF_COLUMNS}"
            );
            let info =
                self.unscoped().one(&sql, params![&record.scope, audience, ANALYSER, new_epoch()], ShelfInfo::read)?;
            let info = info.ok_or_else(|| damaged("a shelf could not be made"))?;
            if info.analyser != ANALYSER {
                self.rebuild_shelf(info.id)?;
            }
            self.index.shelves.insert(key.clone(), info);
        }
        self.index.shelves.get_mut(&key).ok_or_else(|| damaged("a shelf could not be made"))
    }

    fn add_text(&mut self, record: &Record, address: DocAddress) -> Result<()> {
        let entry = Analysed::of(record);
        let previous = match self.previous_turn(record, address)? {
            Some(slot) => Some((slot, Doc::from_bytes(self.doc_bytes(DocAddress { slot, ..address })?))),
            None => None,
        };
        *self.doc_bytes(address)? = Doc::new(record, &entry, address.slot, previous).to_bytes();
        self.set_counts(address, entry.terms);
        if let Some(author) = &record.author {
            self.execute(
                "INSERT INTO shelf_authors VALUES (?1, ?3, ?4) ON CONFLICT DO NOTHING",
                params![address.shelf, author],
            )?;
        }
        Ok(())
    }

    fn remove_text(&mut self, record: &Record, address: DocAddress) -> Result<()> {
        *self.doc_bytes(address)? = Doc::default().to_bytes();
        self.set_counts(address, Analysed::of(record).terms.into_iter().map(|(term, _)| (term, 0)));
        Ok(())
    }

    fn set_counts(&mut self, address: DocAddress, counts: impl IntoIterator<Item = (String, u8)>) {
        for (term, count) in counts {
            self.index
                .counts
                .entry((address.shelf, address.slot / SEGMENT_SLOTS, term))
                .or_default()
                .insert(address.slot, count);
        }
    }

    fn previous_turn(&self, record: &Record, address: DocAddress) -> Result<Option<Slot>> {
        let Some(session) = record.session.as_ref().filter(|_| record.kind == Kind::Turn) else { return Ok(None) };
        self.org_wide("memories")
            .and(
                "scope = ? AND session = ? AND kind = 'turn' AND +shelf = ? AND +slot < ? AND state <> 'trashed'",
                params![&record.scope, session, address.shelf, address.slot],
            )
            .order_by("seq DESC")
            .limit(1)
            .one("slot", |row| row.take())
    }

    /// A slot's description, in this transaction's copy of its chunk.
    fn doc_bytes(&mut self, address: DocAddress) -> Result<&mut [u8; Doc::SIZE]> {
        let (chunk, offset) = (address.slot / DOCS_PER_CHUNK, (address.slot % DOCS_PER_CHUNK) as usize);
        let docs = match self.index.docs.entry((address.shelf, chunk)) {
            btree_map::Entry::Occupied(docs) => docs.into_mut(),
            btree_map::Entry::Vacant(docs) => {
                let stored = self
                    .reader
                    .org_wide("doc_blocks")
                    .and("shelf = ? AND block = ?", params![address.shelf, chunk])
                    .one("docs", |row| row.take().map(<[u8]>::to_vec))?;
                docs.insert(stored.unwrap_or_default())
            }
        };
        docs.resize(docs.len().max((offset + 1) * Doc::SIZE), 0);
        Ok(&mut docs.as_chunks_mut().0[offset])
    }

    /// Analyses a shelf's memories again. Its vectors stay.
    pub fn rebuild_shelf(&mut self, shelf: i64) -> Result<()> {
        for table in DERIVED_FROM_TEXT {
            self.execute(&format!("DELETE FROM {table} WHERE org = ?1 AND shelf = ?3"), params![shelf])?;
        }
        let sql = format!(
            "SELECT slot, {COLUMNS} FROM memories WHERE org = ?1 AND shelf = ?3 AND slot >= ?4 AND state <> 'trashed'
             ORDER BY slot LIMIT {REBUILD_BATCH}"
        );
        let mut next: Slot = 0;
        loop {
            let batch =
                self.unscoped().all(&sql, params![shelf, next], |row| Ok((row.take::<Slot>()?, rows::read(row)?)))?;
            let Some((last, _)) = batch.last() else { break };
            next = last + 1;
            batch.iter().try_for_each(|(slot, record)| self.add_text(record, DocAddress { shelf, slot: *slot }))?;
            self.flush_index()?;
        }
        let sql = "UPDATE shelves SET analyser = ?4, generation = generation + 1 WHERE org = ?1 AND id = ?3";
        self.execute(sql, params![shelf, ANALYSER]).map(drop)
    }

    pub(crate) fn drop_shelves(&mut self, scope: &ScopeId) -> Result<()> {
        self.flush_index()?;
        for table in SHELF_TABLES {
            let sql = format!(
                "DELETE FROM {table} WHERE org = ?1 AND shelf IN (SELECT id FROM shelves WHERE org = ?1 AND scope = ?3)"
            );
            self.execute(&sql, params![scope])?;
        }
        self.execute("DELETE FROM shelves WHERE org = ?1 AND scope = ?3", params![scope]).map(drop)
    }

    pub(crate) fn flush_index(&mut self) -> Result<()> {
        let IndexChanges { shelves, docs, counts, vector_chunks } = std::mem::take(&mut self.index);
        for shelf in shelves.into_values() {
            self.execute("UPDATE shelves SET slots = ?4 WHERE org = ?1 AND id = ?3", params![shelf.id, shelf.slots])?;
        }
        vector_chunks.iter().try_for_each(|(shelf, chunks)| self.sketch_chunks(*shelf, chunks))?;
        for ((shelf, chunk), docs) in docs {
            let sql = "INSERT INTO doc_blocks SELECT org, id, ?4, generation, ?5 FROM shelves WHERE org = ?1 AND id = ?3
                       ON CONFLICT (org, shelf, block) DO UPDATE SET generation = excluded.generation, docs = excluded.docs";
            self.execute(sql, params![shelf, chunk, docs.as_slice()])?;
        }
        Vec::from_iter(counts).chunks(TERMS_AT_ONCE).try_for_each(|counts| self.write_postings(counts))
    }

    fn write_postings(&self, counts: &[(PostingsKey, BTreeMap<Slot, u8>)]) -> Result<()> {
        const KEY: &str = "org = ?1 AND shelf = ?3 AND segment = ?4 AND term = ?5";
        let key = |number: usize| {
            let (shelf, segment, term) = &counts[number].0;
            [Value::from(*shelf), Value::from(*segment), Value::from(term)]
        };
        let mut lists = vec![Vec::new(); counts.len()];
        self.unscoped().each_of(
            &format!("SELECT list FROM postings WHERE {KEY}"),
            (0..counts.len()).map(key),
            |number, row| row.take::<&[u8]>().map(|stored| lists[number] = stored.to_vec()),
        )?;
        for (list, ((_, segment, _), counts)) in lists.iter_mut().zip(counts) {
            *list = postings::revise(*segment, list, counts);
        }
        let (emptied, kept): (Vec<_>, Vec<_>) = (0..counts.len()).partition(|&number| lists[number].is_empty());
        self.execute_each(&format!("DELETE FROM postings WHERE {KEY}"), emptied.into_iter().map(key))?;
        let row = |number: usize| {
            let [shelf, segment, term] = key(number);
            [shelf, segment, term, lists[number].as_slice().into()]
        };
        let sql = "INSERT INTO postings VALUES (?1, ?3, ?4, ?5, ?6) ON CONFLICT (org, shelf, segment, term) DO UPDATE SET list = excluded.list";
        self.execute_each(sql, kept.into_iter().map(row))
    }
}
