//! Dates that only their file, or their author, can settle.

use lorebook_api::{Error, Result};

lorebook_core::word_enum! {
    /// How to read `03/04/2026`.
    pub enum DayOrder as "order of day and month" {
        DayFirst = "day-first",
        MonthFirst = "month-first",
    }
}

/// The day on which spreadsheets' count of days reaches 1 January 1970.
const SERIAL_OF_EPOCH: f64 = 25_569.0;

/// The order that all of `dates` agree on, if any of them shows one.
pub fn order_among<'a>(dates: impl Iterator<Item = &'a str>) -> Option<DayOrder> {
    let mut orders = dates.filter_map(|date| match parts(date)? {
        (13.., ..=12, _) => Some(DayOrder::DayFirst),
        (..=12, 13.., _) => Some(DayOrder::MonthFirst),
        _ => None,
    });
    let first = orders.next()?;
    orders.all(|order| order == first).then_some(first)
}

/// Rewrites a date that could be either of two days with its year first. Without an `order` it is refused.
pub fn settle(written: &mut String, order: Option<DayOrder>) -> Result<()> {
    let Some((one @ 1..=12, other @ 1..=12, rest)) = parts(written).filter(|(one, other, _)| one != other) else {
        return Ok(());
    };
    let (year, clock) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(rest.len()));
    let year = match year.parse::<u16>() {
        Ok(short @ ..69) if year.len() == 2 => 2000 + short,
        Ok(short) if year.len() == 2 => 1900 + short,
        Ok(year @ 1000..) => year,
        _ => return Ok(()),
    };
    let [day_first, month_first] =
        [(other, one), (one, other)].map(|(month, day)| format!("{year}-{month:02}-{day:02}"));
    *written = match order {
        Some(DayOrder::DayFirst) => day_first + clock,
        Some(DayOrder::MonthFirst) => month_first + clock,
        None => {
            let message =
                format!("The date {one}/{other}/{year} is ambiguous: it could be {day_first} or {month_first}.");
            return Err(Error::invalid(message, "Pass `--dates day-first` or `--dates month-first`."));
        }
    };
    Ok(())
}

/// A spreadsheet's count of days as seconds since 1970, if it is a day between 1982 and 2099.
pub fn from_serial(cell: &str) -> Option<i64> {
    let days = cell.replace(',', ".").parse::<f64>().ok().filter(|days| (30_000.0..73_000.0).contains(days))?;
    Some(((days - SERIAL_OF_EPOCH) * 86_400.0).round() as i64)
}

fn parts(date: &str) -> Option<(u8, u8, &str)> {
    let mut pieces = date.trim().splitn(3, ['/', '-']);
    Some((pieces.next()?.parse().ok()?, pieces.next()?.parse().ok()?, pieces.next()?))
}
