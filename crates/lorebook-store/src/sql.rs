//! The little that the queries need from a database driver.

use std::borrow::Cow;
use std::str::FromStr;

use lorebook_core::{Code, Error, MemoryId, Result, ScopeId, Timestamp};

/// A parameter or a column.
#[derive(Debug, Clone)]
pub enum Value<'a> {
    Null,
    Integer(i64),
    Real(f64),
    Text(Cow<'a, str>),
    Blob(&'a [u8]),
}

/// Parameters for a query, numbered from `?3`. `?1` is always the organisation and `?2` the user.
macro_rules! params {
    ($($value:expr),* $(,)?) => { &[$($crate::sql::Value::from($value)),*] };
}
pub(crate) use params;

/// What a writer holds until it ends. The number is the organisation.
#[derive(Debug, Clone, Copy)]
pub enum Lock<'a> {
    /// Keeps out every other writer.
    Alone(i64),
    /// Keeps out one that wants to be alone.
    Beside(i64),
    /// Keeps out others that want the lock with this name.
    Named(i64, &'a str),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Backend {
    Sqlite,
    Postgres,
}

pub trait Connection {
    fn backend(&self) -> Backend;
    /// Runs a statement, and says how many rows it changed.
    fn execute(&self, sql: &str, params: &[Value<'_>]) -> Result<usize>;
    fn query(&self, sql: &str, params: &[Value<'_>], each: &mut dyn FnMut(&mut Row<'_>) -> Result<()>) -> Result<()>;
    fn commit(&mut self) -> Result<()>;

    /// Runs a statement once for each set of parameters, and visits its rows with the set's number. A server is sent
    /// many at once.
    fn query_each<'p>(
        &self,
        sql: &str,
        sets: &mut dyn Iterator<Item = Vec<Value<'p>>>,
        each: &mut dyn FnMut(usize, &mut Row<'_>) -> Result<()>,
    ) -> Result<()> {
        sets.enumerate().try_for_each(|(number, params)| self.query(sql, &params, &mut |row| each(number, row)))
    }

    /// Waits for a further lock. A database with one writer at a time needs none.
    fn lock(&self, _lock: Lock<'_>) -> Result<()> {
        Ok(())
    }
}

pub trait Columns {
    fn column(&self, position: usize) -> Result<Value<'_>>;
}

/// A row, read from left to right.
pub struct Row<'a> {
    columns: &'a dyn Columns,
    position: usize,
}

impl<'a> Row<'a> {
    pub fn new(columns: &'a dyn Columns) -> Self {
        Self { columns, position: 0 }
    }

    pub fn take<T: FromValue<'a>>(&mut self) -> Result<T> {
        self.position += 1;
        T::from_value(self.columns.column(self.position - 1)?).ok_or_else(|| damaged("a column has the wrong type"))
    }

    /// A number or a text, as a cursor carries it.
    pub fn position(&mut self) -> Result<String> {
        match self.columns.column(self.position)? {
            Value::Integer(_) => self.take::<i64>().map(|number| number.to_string()),
            _ => self.take(),
        }
    }

    /// A column that holds one word of an enum.
    pub fn word<T: FromStr<Err = Error>>(&mut self) -> Result<T> {
        self.take::<Cow<'_, str>>()?.parse().map_err(damaged)
    }

    /// A column that holds JSON, or NULL for the default.
    pub fn json<T: serde::de::DeserializeOwned + Default>(&mut self) -> Result<T> {
        let json = self.take::<Option<Cow<'_, str>>>()?;
        // The cause could quote a memory, so it is left out.
        json.map_or(Ok(T::default()), |json| {
            serde_json::from_str(&json).map_err(|_| damaged("a column is not valid JSON"))
        })
    }
}

/// JSON for a column, or NULL for an empty list or map.
pub fn json(value: &impl serde::Serialize) -> Value<'static> {
    serde_json::to_string(value).ok().filter(|json| !["[]", "{}", "null"].contains(&json.as_str())).into()
}

/// The pattern for `LIKE ? ESCAPE '\'` that finds `literal` anywhere.
pub fn containing(literal: &str) -> String {
    format!("%{}%", literal.replace('\\', "\\\\").replace('%', "\\%").replace('_', "\\_"))
}

pub fn damaged(cause: impl std::fmt::Display) -> Error {
    let message = format!("The store is damaged: {}.", cause.to_string().trim_end_matches('.'));
    let hint =
        "Run `lorebook doctor --repair`. If that cannot mend it, restore a backup with `lorebook backup --restore`.";
    Error::new(Code::StoreUnavailable, message, hint)
}

pub trait FromValue<'a>: Sized {
    fn from_value(value: Value<'a>) -> Option<Self>;
}

macro_rules! convert {
    ($($type:ty: $to:expr, $pattern:pat => $from:expr;)+) => { $(
        impl<'a> From<$type> for Value<'a> {
            fn from(value: $type) -> Self {
                $to(value)
            }
        }

        impl<'a> FromValue<'a> for $type {
            fn from_value(value: Value<'a>) -> Option<Self> {
                if let $pattern = value { $from } else { None }
            }
        }
    )+ };
}

convert! {
    i64: Value::Integer, Value::Integer(number) => Some(number);
    u32: |number| Value::Integer(i64::from(number)), Value::Integer(number) => number.try_into().ok();
    usize: |number| Value::Integer(i64::try_from(number).unwrap_or(i64::MAX)), Value::Integer(number) => number.try_into().ok();
    bool: |flag| Value::Integer(i64::from(flag)), Value::Integer(number) => Some(number != 0);
    f64: Value::Real, Value::Real(number) => Some(number);
    Timestamp: |time: Timestamp| Value::Integer(time.as_microsecond()), Value::Integer(micros) => Timestamp::from_microsecond(micros).ok();
    Cow<'a, str>: Value::Text, Value::Text(text) => Some(text);
    String: |text| Value::Text(Cow::Owned(text)), Value::Text(text) => Some(text.into_owned());
    MemoryId: |id: MemoryId| String::from(id).into(), Value::Text(text) => Some(MemoryId::new(text));
    ScopeId: |id: ScopeId| String::from(id).into(), Value::Text(text) => Some(ScopeId::new(text));
    &'a [u8]: Value::Blob, Value::Blob(bytes) => Some(bytes);
}

macro_rules! borrow_text {
    ($($type:ty),+) => { $(
        impl<'a> From<&'a $type> for Value<'a> {
            fn from(text: &'a $type) -> Self {
                Self::Text(Cow::Borrowed(text))
            }
        }
    )+ };
}

borrow_text!(str, String, MemoryId, ScopeId);

impl<'a> From<&'a Option<String>> for Value<'a> {
    fn from(text: &'a Option<String>) -> Self {
        text.as_deref().into()
    }
}

impl<'a, T: Into<Self>> From<Option<T>> for Value<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

impl<'a, T: FromValue<'a>> FromValue<'a> for Option<T> {
    fn from_value(value: Value<'a>) -> Option<Self> {
        if let Value::Null = value { Some(None) } else { T::from_value(value).map(Some) }
    }
}
