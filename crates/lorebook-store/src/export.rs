//! The store as lines of the native format, a page at a time.

use std::fmt;
use std::str::FromStr;

use lorebook_core::history::Revision;
use lorebook_core::native::Line;
use lorebook_core::{Error, Record, Result, ScopeId};

use crate::checkouts::NO_COPIES;
use crate::history::{CHANGE_COLUMNS, read_change};
use crate::insights::{INSIGHT_COLUMNS, read_insight};
use crate::query::Query;
use crate::rows::{self, COLUMNS};
use crate::sessions::{read_session, read_use};
use crate::sql::{Row, params};
use crate::{Reader, Writer};

/// Small enough that a page of the largest memories fits in memory.
const PAGE: usize = 100;

/// One kind of line.
struct Section {
    rows: for<'a> fn(&'a Reader<'a>) -> Query<'a>,
    /// A value that only grows, by which the rows are paged.
    position: &'static str,
    columns: &'static str,
    read: fn(&Reader<'_>, &mut Row<'_>) -> Result<Line>,
    /// The column that holds the scope, if an export of one scope has this section too.
    scope: Option<&'static str>,
}

/// In the order in which an import needs them.
const SECTIONS: &[Section] = &[
    Section {
        rows: |reader| reader.in_reach("projects", "id"),
        position: "id",
        columns: "id",
        read: |reader, row| Ok(Line::Project(reader.project(&row.take()?)?.unwrap_or_default())),
        scope: Some("id"),
    },
    Section {
        rows: |reader| reader.in_reach("erased", "scope").and("audience IN ('', ?2)", &[]),
        position: "scope || ' ' || key || ' ' || audience",
        columns: "scope, key, audience <> ''",
        read: |_, row| Ok(Line::Erased { scope: row.take()?, key: row.take()?, private: row.take()? }),
        scope: Some("scope"),
    },
    Section {
        rows: |reader| reader.visible("memories").and(NO_COPIES, &[]),
        position: "seq",
        columns: COLUMNS,
        read: |_, row| Ok(Line::Memory(Box::new(rows::read(row)?))),
        scope: Some("scope"),
    },
    Section {
        rows: |reader| {
            reader.org_wide("changes").and_exists(reader.visible("revisions").and("change = changes.seq", &[]))
        },
        position: "seq",
        columns: CHANGE_COLUMNS,
        read: |_, row| Ok(Line::Change(read_change(row)?.change)),
        scope: None,
    },
    Section {
        rows: |reader| reader.visible("revisions"),
        position: "seq",
        columns: "scope, (SELECT id FROM changes WHERE changes.seq = change), memory, before, after",
        read: |_, row| {
            let scope = row.take()?;
            let revision =
                Revision { change: row.take()?, memory: row.take()?, before: row.json()?, after: row.json()? };
            Ok(Line::Revision { scope, revision: Box::new(revision) })
        },
        scope: None,
    },
    Section {
        rows: |reader| reader.own("sessions"),
        position: "id",
        columns: "scope, body",
        read: |_, row| Ok(Line::Session(read_session(row)?)),
        scope: None,
    },
    Section {
        rows: |reader| reader.own("deliveries"),
        position: "seq",
        columns: "session, epoch, body",
        read: |_, row| Ok(Line::Delivery { session: row.take()?, epoch: row.take()?, delivery: row.json()? }),
        scope: None,
    },
    Section {
        rows: |reader| reader.own("uses"),
        position: "memory || session",
        columns: "session, memory, at, read",
        read: |_, row| Ok(Line::Use(read_use(row)?)),
        scope: None,
    },
    Section {
        rows: |reader| reader.own("trails"),
        position: "session || scope",
        columns: "scope, session, body",
        read: |_, row| Ok(Line::Trail { scope: row.take()?, session: row.take()?, trail: row.json()? }),
        scope: None,
    },
    Section {
        rows: |reader| reader.visible("insights"),
        position: "id",
        columns: INSIGHT_COLUMNS,
        read: |_, row| Ok(Line::Insight(Box::new(read_insight(row)?))),
        scope: None,
    },
    Section {
        rows: |reader| reader.org_wide("verdicts"),
        position: "key",
        columns: "scope, key",
        read: |_, row| Ok(Line::Verdict { scope: row.take()?, key: row.take()? }),
        scope: None,
    },
    Section {
        rows: |reader| reader.own("capture_off"),
        position: "subject",
        columns: "subject",
        read: |_, row| Ok(Line::CaptureOff { subject: row.take()? }),
        scope: None,
    },
];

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
    pub fn export(&self, scope: Option<&ScopeId>, cursor: &ExportCursor) -> Result<(Vec<Line>, Option<ExportCursor>)> {
        let Some(section) = SECTIONS.get(cursor.section).filter(|section| section.scope.is_some() || scope.is_none())
        else {
            return Ok((Vec::new(), None));
        };
        let Section { position, columns, read, .. } = section;
        let rows = (section.rows)(self).and_some(&format!("{} = ?", section.scope.unwrap_or_default()), scope);
        let rows = match *position {
            // The zero makes a number of the empty position that a section starts with.
            "seq" => rows.by_seq().and("seq > CAST('0' || ? AS INTEGER)", params![&cursor.position]),
            _ => rows.and(&format!("{position} > ?"), params![&cursor.position]),
        };
        let page = rows.order_by("position").limit(PAGE);
        let rows =
            page.all(&format!("{position} AS position, {columns}"), |row| Ok((row.position()?, read(self, row)?)))?;
        let next = match rows.get(PAGE - 1) {
            Some((position, _)) => ExportCursor { section: cursor.section, position: position.clone() },
            None => ExportCursor { section: cursor.section + 1, position: String::new() },
        };
        Ok((rows.into_iter().map(|(_, line)| line).collect(), Some(next)))
    }
}

impl Writer<'_> {
    /// Puts back a revision from an export, unless it is there already. `scope` is for one whose memory is erased.
    pub fn restore_revision(&self, scope: &ScopeId, revision: &Revision) -> Result<()> {
        let sides = revision.before.as_ref().zip(revision.after.as_ref());
        let present: Vec<Option<Record>> = self
            .org_wide("revisions")
            .and(
                "memory = ? AND +change = (SELECT seq FROM changes WHERE org = ?1 AND id = ?)",
                params![&revision.memory, &revision.change],
            )
            .all("before", |row| row.json())?;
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
