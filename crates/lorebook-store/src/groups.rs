//! Memories by tier, kind and block, without their text.

use std::collections::HashSet;

use lorebook_core::record::GENERAL;
use lorebook_core::{Load, Record, Result, ScopeId, State};
use serde_json::{Map, Value};

use crate::sql::params;
use crate::{DocAddress, Reader};

impl Reader<'_> {
    /// How many of a scope's memories have each tier, kind, block and name, with a record that holds only those.
    pub fn groups(&self, scope: &ScopeId, state: State) -> Result<Vec<(Record, usize)>> {
        self.visible("memories")
            .and("scope = ? AND state = ?", params![scope, state.as_str()])
            .group_by("load, kind, block, name")
            .all("load, kind, block, name, count(*)", |row| {
                let (load, kind, block, name) = (row.word()?, row.word()?, row.take()?, row.take()?);
                Ok((
                    Record { scope: scope.to_owned(), state, load, kind, block, name, ..Record::default() },
                    row.take()?,
                ))
            })
    }

    /// Where the memories of a capped tier or a named block are, in `scopes` or else in all. They can be too few to
    /// survive a search's cuts. `None` for `search` and `general`, which hold nearly everything.
    pub fn addresses_of_few(
        &self,
        scopes: Option<&[&ScopeId]>,
        load: Option<Load>,
        block: Option<&str>,
    ) -> Result<Option<HashSet<DocAddress>>> {
        let (load, block) = (load.filter(|&load| load != Load::Search), block.filter(|&block| block != GENERAL));
        if load.is_none() && block.is_none() {
            return Ok(None);
        }
        let mut addresses = HashSet::new();
        for scope in scopes.map_or(vec![None], |scopes| scopes.iter().copied().map(Some).collect()) {
            // Saying what they are not lets the partial indexes serve.
            let few = self
                .visible("memories")
                .and_some("scope = ?", scope)
                .and_some("load <> 'search' AND load = ?", load.map(Load::as_str))
                .and_some("block <> 'general' AND block = ?", block);
            addresses.extend(few.all("shelf, slot", DocAddress::read)?);
        }
        Ok(Some(addresses))
    }

    /// Where the memories are whose metadata has all of `wanted`, in `scopes` or else in all.
    pub fn addresses_with_metadata(
        &self,
        scopes: Option<&[&ScopeId]>,
        wanted: &Map<String, Value>,
    ) -> Result<HashSet<DocAddress>> {
        let mut addresses = HashSet::new();
        for scope in scopes.map_or(vec![None], |scopes| scopes.iter().copied().map(Some).collect()) {
            let described = self.visible("memories").and_some("scope = ?", scope).and("metadata IS NOT NULL", &[]);
            described.each("shelf, slot, metadata", |row| {
                let (address, metadata) = (DocAddress::read(row)?, row.json()?);
                addresses.extend(Record { metadata, ..Record::default() }.has_metadata(wanted).then_some(address));
                Ok(())
            })?;
        }
        Ok(addresses)
    }
}
