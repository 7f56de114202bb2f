//! A throwaway store on the server in `LOREBOOK_TEST_DATABASE`, for this workspace's tests.

use std::hash::{BuildHasher, RandomState};

use lorebook_core::Result;

use super::address::Address;

/// A schema of its own, which is dropped with this.
pub struct TestDatabase {
    pub url: String,
    pub schema: String,
}

impl TestDatabase {
    /// `None` if the tests are running on SQLite.
    pub fn from_environment() -> Option<Self> {
        std::env::var("LOREBOOK_TEST_DATABASE").ok().filter(|url| !url.is_empty()).map(|url| Self::on(&url))
    }

    pub fn on(server: &str) -> Self {
        let schema = format!("lorebook_test_{:016x}", RandomState::new().hash_one(()));
        Self { url: format!("{server}{}schema={schema}", if server.contains('?') { '&' } else { '?' }), schema }
    }

    /// Runs statements, and gives the first column of every row.
    pub fn run(&self, script: &str) -> Result<Vec<String>> {
        let address = Address::parse(&self.url)?;
        address.connect().and_then(|client| client.script(script)).map_err(|cause| address.failure(&cause))
    }

    /// The tables with a row that holds `text`, as text or as bytes.
    pub fn tables_holding(&self, text: &str) -> Result<Vec<String>> {
        let (quoted, bytes) = (text.replace('\'', "''"), lorebook_core::digest::hex(text.as_bytes()));
        let search = |table: &String| {
            let holds = |needle| format!("strpos({table}::text, '{needle}') > 0");
            format!("SELECT '{table}' FROM {table} WHERE {} OR {} LIMIT 1;", holds(&quoted), holds(&bytes))
        };
        let tables = self.run("SELECT tablename FROM pg_tables WHERE schemaname = current_schema()")?;
        self.run(&tables.iter().map(search).collect::<String>())
    }
}

impl Drop for TestDatabase {
    fn drop(&mut self) {
        let _ = self.run(&format!("DROP SCHEMA IF EXISTS {} CASCADE", self.schema));
    }
}
