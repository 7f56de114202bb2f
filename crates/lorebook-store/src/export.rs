//! The store as lines of the native format, a page at a time.

use std::fmt;
use std::str::FromStr;

use lorebook_core::history::Revision;
use lorebook_core::native::Line;
use lorebook_core::{Error, Record, Result};

use crate::history::{CHANGE_COLUMNS, read_change};
use crate::insights::read_insight;
use crate::rows::{self, COLUMNS};
use crate::sessions::{read_session, read_use};
use crate::sql::{Row, params};
use crate::transaction::VISIBLE;
use crate::{Reader, Writer};

/// Small enough that a page of the largest memories fits in memory.
const PAGE: usize = 100;

/// One kind of line. In its query, `?3` is the scope (NULL for all) and `?4` the position to start after.
struct Section {
    /// Selects a position that only grows, then what `read` takes.
    query: fn() -> String,
    read: fn(&Reader<'_>, &mut Row<'_>) -> Result<Line>,
    /// Whether an export of one scope has it too.
    per_scope: bool,
}

/// In the order in which an import needs them.
const SECTIONS: &[Section] = &[
    Section {
        query: || {
            "SELECT id AS position, id FROM projects WHERE org = ?1 AND (?3 IS NULL OR id = ?3) AND id > ?4".into()
        },
        read: |reader, row| Ok(Line::Project(reader.project(&row.take::<String>()?)?.unwrap_or_default())),
        per_scope: true,
    },
    Section {
        query: || {
            let position = "scope || ' ' || key || ' ' || audience";
            format!(
                "SELECT {position} AS position, scope, key, audience <> '' FROM erased
                 WHERE org = ?1 AND audience IN ('', ?2) AND (?3 IS NULL OR scope = ?3) AND {position} > ?4"
            )
        },
        read: |_, row| Ok(Line::Erased { scope: row.take()?, key: row.take()?, private: row.take()? }),
        per_scope: true,
    },
    Section {
        query: || {
            format!(
                "SELECT seq AS position, {COLUMNS} FROM memories WHERE +{VISIBLE} AND (?3 IS NULL OR scope = ?3) AND {AFTER}"
            )
        },
        read: |_, row| Ok(Line::Memory(Box::new(rows::read(row)?))),
        per_scope: true,
    },
    Section {
        query: || {
            let is_visible = format!("EXISTS (SELECT 1 FROM revisions WHERE {VISIBLE} AND change = changes.seq)");
            format!(
                "SELECT seq AS position, {CHANGE_COLUMNS} FROM changes WHERE +org = ?1 AND {is_visible} AND {AFTER}"
            )
        },
        read: |_, row| Ok(Line::Change(read_change(row)?.change)),
        per_scope: false,
    },
    Section {
        query: || {
            let change = "(SELECT id FROM changes WHERE changes.seq = change)";
            format!(
                "SELECT seq AS position, scope, {change}, memory, before, after FROM revisions WHERE +{VISIBLE} AND {AFTER}"
            )
        },
        read: |_, row| {
            let scope = row.take()?;
            let revision =
                Revision { change: row.take()?, memory: row.take()?, before: row.json()?, after: row.json()? };
            Ok(Line::Revision { scope, revision: Box::new(revision) })
        },
        per_scope: false,
    },
    Section {
        query: || "SELECT id AS position, scope, body FROM sessions WHERE org = ?1 AND owner = ?2 AND id > ?4".into(),
        read: |_, row| Ok(Line::Session(read_session(row)?)),
        per_scope: false,
    },
    Section {
        query: || {
            format!(
                "SELECT seq AS position, session, epoch, body FROM deliveries WHERE +org = ?1 AND owner = ?2 AND {AFTER}"
            )
        },
        read: |_, row| Ok(Line::Delivery { session: row.take()?, epoch: row.take()?, delivery: row.json()? }),
        per_scope: false,
    },
    Section {
        query: || {
            "SELECT memory || session AS position, session, memory, at, read FROM uses WHERE org = ?1 AND owner = ?2 AND memory || session > ?4".into()
        },
        read: |_, row| Ok(Line::Use(read_use(row)?)),
        per_scope: false,
    },
    Section {
        query: || format!("SELECT id AS position, scope, body FROM insights WHERE {VISIBLE} AND id > ?4"),
        read: |_, row| Ok(Line::Insight(Box::new(read_insight(row)?))),
        per_scope: false,
    },
    Section {
        query: || "SELECT key AS position, scope, key FROM verdicts WHERE org = ?1 AND key > ?4".into(),
        read: |_, row| Ok(Line::Verdict { scope: row.take()?, key: row.take()? }),
        per_scope: false,
    },
    Section {
        query: || {
            "SELECT subject AS position, subject FROM capture_off WHERE org = ?1 AND owner = ?2 AND subject > ?4".into()
        },
        read: |_, row| Ok(Line::CaptureOff { subject: row.take()? }),
        per_scope: false,
    },
];
/// The zero makes a number of the empty position that a section starts with.
const AFTER: &str = "seq > CAST('0' || ?4 AS INTEGER)";

/// How far an export has come.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct ExportCursor {
    section: usize,
    position: String,
}

impl fmt::Display for ExportCursor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", self.section, self.position)
    }
}

impl FromStr for ExportCursor {
    type Err = Error;

    fn from_str(cursor: &str) -> Result<Self> {
        let parsed = cursor
            .split_once(':')
            .and_then(|(section, position)| Some(Self { section: section.parse().ok()?, position: position.into() }));
        parsed.ok_or_else(|| Error::invalid("That is not an export's cursor.", "Pass the `next` of the page before."))
    }
}

impl Reader<'_> {
    /// The next lines of an export of `scope`, or of everything, and where to go on from.
    pub fn export(&self, scope: Option<&str>, cursor: &ExportCursor) -> Result<(Vec<Line>, Option<ExportCursor>)> {
        let Some(section) = SECTIONS.get(cursor.section).filter(|section| section.per_scope || scope.is_none()) else {
            return Ok((Vec::new(), None));
        };
        let sql = format!("{} ORDER BY position LIMIT {PAGE}", (section.query)());
        let rows =
            self.all(&sql, params![scope, &cursor.position], |row| Ok((row.position()?, (section.read)(self, row)?)))?;
        let next = match rows.get(PAGE - 1) {
            Some((position, _)) => ExportCursor { section: cursor.section, position: position.clone() },
            None => ExportCursor { section: cursor.section + 1, position: String::new() },
        };
        Ok((rows.into_iter().map(|(_, line)| line).collect(), Some(next)))
    }
}

impl Writer<'_> {
    /// Puts back a revision from an export, unless it is there already. `scope` is for one whose memory is erased.
    pub fn restore_revision(&self, scope: &str, revision: &Revision) -> Result<()> {
        let sides = revision.before.as_ref().zip(revision.after.as_ref());
        let sql = "SELECT before FROM revisions WHERE org = ?1 AND memory = ?3 AND +change = (SELECT seq FROM changes WHERE org = ?1 AND id = ?4)";
        let present: Vec<Option<Record>> =
            self.all(sql, params![&revision.memory, &revision.change], |row| row.json())?;
        let version = |record: Option<&Record>| record.map(|record| record.version);
        match self.memory(&revision.memory)? {
            Some(_) if present.iter().any(|before| version(before.as_ref()) == version(revision.before.as_ref())) => {
                Ok(())
            }
            Some(memory) => self.put_revision(&revision.change, &memory, sides),
            None if present.is_empty() => {
                let (id, owner) = (revision.memory.clone(), self.identity.user.clone());
                self.put_revision(
                    &revision.change,
                    &Record { id, scope: scope.to_owned(), owner, ..Record::default() },
                    None,
                )
            }
            None => Ok(()),
        }
    }
}
