//! Finds the days, months and years that a query names.

use jiff::civil::{Date, Weekday};
use jiff::{Span, ToSpan};

use crate::Timestamp;

const DAY: i64 = 86_400_000_000;
const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
/// A date without a year may mean any of this many past years.
const YEARS_BACK: i16 = 12;

/// A stretch of time in microseconds, without its end.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Period {
    start: i64,
    end: i64,
}

impl Period {
    fn new(first: Date, length: Span) -> Option<Self> {
        let midnight = |date: Date| Some(crate::time::zone().to_timestamp(date.at(0, 0, 0, 0)).ok()?.as_microsecond());
        Some(Self { start: midnight(first)?, end: midnight(first.checked_add(length).ok()?)? })
    }

    pub fn holds(&self, at: i64) -> bool {
        (self.start..self.end).contains(&at)
    }

    /// People speak of a thing a little before it happens, and for some days after. With a word such as "last",
    /// they speak of a month all through the next one.
    pub fn is_near(&self, at: i64, has_time_word: bool) -> bool {
        let after = if has_time_word { (self.end - self.start).clamp(7 * DAY, 31 * DAY) } else { 7 * DAY };
        (self.start - 2 * DAY..self.end + after).contains(&at)
    }
}

/// The periods that `text` names, outright ("3 May 2024", "in June") or from `now` ("yesterday", "2 weeks ago").
pub fn periods(text: &str, now: Timestamp) -> Vec<Period> {
    let today = crate::time::zone().to_datetime(now).date();
    let text = text.to_lowercase();
    let words: Vec<&str> = text.split(|c: char| !c.is_alphanumeric() && c != '-').filter(|w| !w.is_empty()).collect();
    let mut periods = Vec::new();
    for at in 0..words.len() {
        let word = |offset: isize| at.checked_add_signed(offset).and_then(|at| words.get(at)).copied().unwrap_or("");
        periods.extend(in_figures(word(-1), word(0)));
        periods.extend(around_month(&word, today));
        periods.extend(relative(&word, today));
    }
    periods
}

/// `2024-05-03`, `2024-05`, or `in 2024`.
fn in_figures(before: &str, word: &str) -> Option<Period> {
    let mut parts = word.split('-');
    let year = year(parts.next()?)?;
    match (parts.next(), parts.next()) {
        (None, _) if matches!(before, "in" | "during") => Period::new(Date::new(year, 1, 1).ok()?, 1.year()),
        (None, _) => None,
        (Some(month), None) => Period::new(Date::new(year, month.parse().ok()?, 1).ok()?, 1.month()),
        (Some(month), Some(day)) => {
            Period::new(Date::new(year, month.parse().ok()?, day.get(..2)?.parse().ok()?).ok()?, 1.day())
        }
    }
}

/// A month's name at `word(0)`, with whatever day and year stand around it.
fn around_month<'a>(word: &dyn Fn(isize) -> &'a str, today: Date) -> Vec<Period> {
    let name = word(0);
    let is_named = |month: &&str| *month == name || (matches!(name.len(), 3 | 4) && month.starts_with(name));
    let Some((month, full_name)) = (1..).zip(MONTHS).find(|(_, month)| is_named(month)) else { return Vec::new() };
    let day = day(word(1)).or_else(|| day(word(if word(-1) == "of" { -2 } else { -1 })));
    let year = year(word(1)).or_else(|| year(word(2)));
    // Alone, "may", "march" and "dec" are as likely to be something else.
    let introduced = name == full_name && matches!(word(-1), "in" | "during" | "of" | "last" | "early" | "late");
    if day.is_none() && year.is_none() && !introduced {
        return Vec::new();
    }
    let years = year.map_or(today.year() - YEARS_BACK..=today.year(), |year| year..=year);
    let length = if day.is_some() { 1.day() } else { 1.month() };
    years.filter_map(|year| Period::new(Date::new(year, month, day.unwrap_or(1)).ok()?, length)).collect()
}

fn relative<'a>(word: &dyn Fn(isize) -> &'a str, today: Date) -> Option<Period> {
    let weekday = |name| WEEKDAYS.iter().position(|&weekday| weekday == name);
    let (count, unit) = match (word(0), word(1)) {
        ("today", _) | ("this", "morning" | "afternoon") => (0, "day"),
        ("yesterday", _) | ("last", "night") => (1, "day"),
        ("last" | "on", name) if weekday(name).is_some() => {
            let weekday = Weekday::from_monday_zero_offset(weekday(name)? as i8).ok()?;
            return Period::new(today.nth_weekday(-1, weekday).ok()?, 1.day());
        }
        // "The last week of May" is not counted from today.
        ("last", unit) if word(2) != "of" => (1, unit),
        ("this", unit) => (0, unit),
        ("ago", _) => (count(word(-2))?, word(-1).trim_end_matches('s')),
        _ => return None,
    };
    let (start, length) = match unit {
        "day" => (today, 1.day()),
        "week" => (today.checked_sub(today.weekday().to_monday_zero_offset().days()).ok()?, 1.week()),
        "month" => (today.first_of_month(), 1.month()),
        "year" => (today.first_of_year(), 1.year()),
        _ => return None,
    };
    Period::new(start.checked_sub(length.checked_mul(count).ok()?).ok()?, length)
}

fn count(word: &str) -> Option<i64> {
    let spelt = ["a", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"];
    let word = if word == "one" { "a" } else { word };
    (1..).zip(spelt).find(|(_, name)| *name == word).map(|(count, _)| count).or_else(|| word.parse().ok())
}

fn year(word: &str) -> Option<i16> {
    word.parse().ok().filter(|year| (1970..=2100).contains(year))
}

fn day(word: &str) -> Option<i8> {
    let digits = ["st", "nd", "rd", "th"].iter().find_map(|suffix| word.strip_suffix(suffix)).unwrap_or(word);
    digits.parse().ok().filter(|day| (1..=31).contains(day))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The latest period named, as its first day and its length in days. Today is a Wednesday.
    fn named(text: &str) -> Option<(String, i64)> {
        let period = periods(text, "2026-03-11T15:00:00Z".parse().unwrap()).pop()?;
        let start = Timestamp::from_microsecond(period.start).unwrap();
        Some((start.strftime("%F").to_string(), (period.end - period.start) / DAY))
    }

    #[test]
    fn dates_are_read_in_their_usual_forms() {
        for (text, start, days) in [
            ("on 3 May, 2024?", "2024-05-03", 1),
            ("Sept. 3rd, 2024", "2024-09-03", 1),
            ("the 3rd of May 2024", "2024-05-03", 1),
            ("at 2024-05-03T10:00", "2024-05-03", 1),
            ("the last week of June 2025", "2025-06-01", 30),
            ("in February", "2026-02-01", 28),
            ("in 2025", "2025-01-01", 365),
            ("yesterday's failure", "2026-03-10", 1),
            ("last week", "2026-03-02", 7),
            ("last Friday", "2026-03-06", 1),
            ("two months ago", "2026-01-01", 31),
        ] {
            assert_eq!(named(text), Some((start.to_owned(), days)), "{text}");
        }
    }

    #[test]
    fn look_alikes_are_not_dates() {
        for text in ["may I march on", "port 2024", "31 February 2024", "99999999999 years ago", "this file"] {
            assert_eq!(named(text), None, "{text}");
        }
    }
}
