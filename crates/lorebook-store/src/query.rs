//! Reading rows. A [`Query`] starts from whose rows they are, so none can forget its caller. The only other way to
//! read is to ask for [`Reader::unscoped`] by name.

use lorebook_core::record::GLOBAL;
use lorebook_core::{Record, Result};

use crate::sql::{Row, Value, params};
use crate::{Reader, rows};

/// A `SELECT` on one table. In its SQL, `?1` is the organisation, `?2` the user, and each bare `?` the next parameter.
#[must_use]
pub(crate) struct Query<'a> {
    reader: &'a Reader<'a>,
    table: &'static str,
    /// Further conditions can only narrow it.
    filter: String,
    params: Vec<Value<'a>>,
    /// Grouping, order and limit.
    tail: String,
}

impl Reader<'_> {
    /// The shared rows and the user's own, in the scopes that the token reaches.
    pub(crate) fn visible(&self, table: &'static str) -> Query<'_> {
        self.in_reach(table, "scope").and("visibility = 'shared' OR owner = ?2", &[])
    }

    /// The user's own rows.
    pub(crate) fn own(&self, table: &'static str) -> Query<'_> {
        self.org_wide(table).and("owner = ?2", &[])
    }

    /// Everyone's rows whose `column` holds a scope that the token reaches.
    pub(crate) fn in_reach(&self, table: &'static str, column: &str) -> Query<'_> {
        self.org_wide(table).within_reach(column)
    }

    /// The organisation's rows, whoever owns them and whatever the token's projects.
    pub(crate) fn org_wide(&self, table: &'static str) -> Query<'_> {
        Query { reader: self, table, filter: "org = ?1".to_owned(), params: Vec::new(), tail: String::new() }
    }
}

impl<'a> Query<'a> {
    pub fn and(mut self, condition: &str, params: &[Value<'a>]) -> Self {
        self.filter.extend([" AND (", condition, ")"]);
        self.params.extend_from_slice(params);
        self
    }

    /// Adds a condition with one parameter, if there is a value for it.
    pub fn and_some(self, condition: &str, value: Option<impl Into<Value<'a>>>) -> Self {
        let Some(value) = value else { return self };
        self.and(condition, &[value.into()])
    }

    pub fn and_exists(self, other: Self) -> Self {
        self.and(&format!("EXISTS ({})", other.sql("1")), &other.params)
    }

    pub fn within_reach(self, column: &str) -> Self {
        let Some(projects) = self.reader.identity.projects() else { return self };
        // As one parameter, the list gives every token the same statement, and cannot sway the choice of index.
        self.and(&format!("? LIKE '% ' || {column} || ' %'"), params![format!(" {GLOBAL} {} ", projects.join(" "))])
    }

    /// Has SQLite go by `seq`, and not by an index that starts with the organisation.
    pub fn by_seq(self) -> Self {
        Self { filter: format!("+{}", self.filter), ..self }
    }

    /// Gives the parameters of the columns that will be selected.
    pub fn with_column_params(self, params: &[Value<'a>]) -> Self {
        Self { params: [params, &self.params].concat(), ..self }
    }

    /// The rows of `table` whose `seq` is the `column` of one of these.
    pub fn follow(self, column: &str, table: &'static str) -> Self {
        Self { table, filter: format!("seq IN ({})", self.sql(column)), tail: String::new(), ..self }
    }

    pub fn group_by(self, columns: &str) -> Self {
        Self { tail: format!("{} GROUP BY {columns}", self.tail), ..self }
    }

    pub fn order_by(self, order: &str) -> Self {
        Self { tail: format!("{} ORDER BY {order}", self.tail), ..self }
    }

    pub fn limit(self, limit: usize) -> Self {
        Self { tail: format!("{} LIMIT {limit}", self.tail), ..self }
    }

    pub fn offset(self, offset: usize) -> Self {
        Self { tail: format!("{} OFFSET {offset}", self.tail), ..self }
    }

    pub fn each(self, columns: &str, visit: impl FnMut(&mut Row<'_>) -> Result<()>) -> Result<()> {
        self.reader.unscoped().each(&numbered(&self.sql(columns)), &self.params, visit)
    }

    pub fn all<T>(self, columns: &str, read: impl Fn(&mut Row<'_>) -> Result<T>) -> Result<Vec<T>> {
        self.reader.unscoped().all(&numbered(&self.sql(columns)), &self.params, read)
    }

    /// For a query that gives at most one row.
    pub fn one<T>(self, columns: &str, read: impl Fn(&mut Row<'_>) -> Result<T>) -> Result<Option<T>> {
        Ok(self.all(columns, read)?.pop())
    }

    pub fn count(self) -> Result<usize> {
        Ok(self.one("count(*)", |row| row.take())?.unwrap_or(0))
    }

    /// The whole rows of a query on `memories`.
    pub fn records(self) -> Result<Vec<Record>> {
        self.all(rows::COLUMNS, rows::read)
    }

    fn sql(&self, columns: &str) -> String {
        format!("SELECT {columns} FROM {} WHERE {}{}", self.table, self.filter, self.tail)
    }
}

fn numbered(sql: &str) -> String {
    let mut numbers = 3..;
    let number = |(index, piece): (usize, &str)| {
        let is_bare = index > 0 && !piece.starts_with(|next: char| next.is_ascii_digit());
        let number = is_bare.then(|| numbers.next()).flatten();
        number.map_or_else(|| piece.to_owned(), |number| format!("{number}{piece}"))
    };
    Vec::from_iter(sql.split('?').enumerate().map(number)).join("?")
}
