//! Page sizes and cursors.

use std::str::FromStr;

use lorebook_api::{Error, Result};

const LARGEST_PAGE: usize = 10_000;

pub fn page_size(limit: Option<usize>, default: usize) -> Result<usize> {
    bounded("limit", limit.unwrap_or(default), LARGEST_PAGE)
}

/// A count that must be from 1 to `most`.
pub fn bounded(name: &str, value: usize, most: usize) -> Result<usize> {
    if (1..=most).contains(&value) {
        return Ok(value);
    }
    Err(Error::invalid(format!("The {name} cannot be {value}."), format!("Use a whole number from 1 to {most}.")))
}

pub fn position<T: FromStr>(cursor: Option<&str>) -> Result<Option<T>> {
    cursor.map(|cursor| cursor.parse().map_err(|_| bad_cursor())).transpose()
}

pub fn bad_cursor() -> Error {
    Error::invalid("That is not a cursor of this list.", "Pass the `next` of the page before.")
}

/// Cuts rows that were fetched with one to spare down to a page, and gives the cursor if there were more.
pub fn cut<T>(rows: &mut Vec<T>, size: usize, cursor_after: impl FnOnce(&T) -> String) -> Option<String> {
    let has_more = rows.len() > size;
    rows.truncate(size);
    rows.last().filter(|_| has_more).map(cursor_after)
}
