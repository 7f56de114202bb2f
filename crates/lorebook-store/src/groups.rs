//! Memories by tier, kind and block, without their text.

use std::collections::HashSet;

use lorebook_core::record::GENERAL;
use lorebook_core::{Load, Record, Result, State};

use crate::sql::{Conditions, params};
use crate::transaction::VISIBLE;
use crate::{DocAddress, Reader};

impl Reader<'_> {
    /// How many of a scope's memories have each tier, kind, block and name, with a record that holds only those.
    pub fn groups(&self, scope: &str, state: State) -> Result<Vec<(Record, usize)>> {
        let sql = format!(
            "SELECT load, kind, block, name, count(*) FROM memories WHERE {VISIBLE} AND scope = ?3 AND state = ?4
             GROUP BY load, kind, block, name"
        );
        self.all(&sql, params![scope, state.as_str()], |row| {
            let (load, kind, block, name) = (row.word()?, row.word()?, row.take()?, row.take()?);
            Ok((Record { scope: scope.to_owned(), state, load, kind, block, name, ..Record::default() }, row.take()?))
        })
    }

    /// Where the memories of a capped tier or a named block are, in `scopes` or else in all. They can be too few to
    /// survive a search's cuts. `None` for `search` and `general`, which hold nearly everything.
    pub fn addresses_of_few(
        &self,
        scopes: Option<&[&str]>,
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
            let mut conditions = Conditions::default();
            conditions
                .and("scope = ?", scope)
                .and("load <> 'search' AND load = ?", load.map(Load::as_str))
                .and("block <> 'general' AND block = ?", block);
            let sql = format!("SELECT shelf, slot FROM memories WHERE {VISIBLE}{}", conditions.sql);
            addresses.extend(self.all(&sql, &conditions.params, DocAddress::read)?);
        }
        Ok(Some(addresses))
    }
}
