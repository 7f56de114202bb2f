//! Reading times as people and other programs write them. A time with no zone is UTC.

use jiff::civil::{Date, DateTime, Time};
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, Span};
use serde::{Deserialize, Deserializer};

use crate::{Error, Result, Timestamp, text};

const DATES: &[&str] = &[
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%d.%m.%Y",
    "%d %B %Y",
    "%d %b %Y",
    "%B %d %Y",
    "%b %d %Y",
    "%d-%b-%Y",
    "%d-%b-%y",
    "%Y年%m月%d日",
];
const DAY_FIRST: &[&str] = &["%d/%m/%Y", "%d-%m-%Y", "%d/%m/%y"];
const MONTH_FIRST: &[&str] = &["%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y"];
const CLOCKS: &[&str] = &["%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p", "%I:%M%p"];
const DAY: SignedDuration = SignedDuration::from_hours(24);

/// Stands for [`Timestamp`] in JSON Schema, as schemars does not know jiff 1.
#[derive(schemars::JsonSchema)]
#[schemars(inline, description = "", extend("format" = "date-time"))]
pub struct Rfc3339(pub String);

/// The instant that a written time names, or the whole day if it names no hour.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Period {
    pub start: Timestamp,
    pub end: Timestamp,
}

impl From<Timestamp> for Period {
    fn from(instant: Timestamp) -> Self {
        Self { start: instant, end: instant }
    }
}

/// Reads a date or time. `03/04/2026`, which could be either of two days, is refused rather than guessed.
pub fn parse(written: &str) -> Result<Period> {
    let written = written.trim();
    let unreadable = || {
        let message = format!("{:?} is not a time.", text::clip(written, 60));
        Error::invalid(message, "Write it as 2026-03-15 or 2026-03-15T09:30:00Z.")
    };
    if written.len() > 80 {
        return Err(unreadable());
    }
    if let Some(instant) = exact(written) {
        return Ok(instant.into());
    }
    let (date, clock) = split_date_from_clock(written);
    let date = match (date_in(DAY_FIRST, &date), date_in(MONTH_FIRST, &date)) {
        (Some(one), Some(other)) if one != other => {
            let message = format!("{written:?} is ambiguous: it could be {one} or {other}.");
            return Err(Error::invalid(message, "Write it with the year first, as 2026-03-15."));
        }
        (one, other) => one.or(other).or_else(|| date_in(DATES, &date)).ok_or_else(unreadable)?,
    };
    let in_zone = |moment: DateTime, offset: Offset| offset.to_timestamp(moment).map_err(|_| unreadable());
    if clock.is_empty() {
        return Ok(Period {
            start: in_zone(date.into(), Offset::UTC)?,
            end: in_zone(date.to_datetime(Time::MAX), Offset::UTC)?,
        });
    }
    let (time, offset) = time_and_offset(&clock).ok_or_else(unreadable)?;
    Ok(in_zone(date.to_datetime(time), offset)?.into())
}

/// As [`parse`], and also `today`, `yesterday` and spans back from `now`, such as `3d` or `2 weeks ago`.
pub fn parse_relative(written: &str, now: Timestamp) -> Result<Period> {
    let in_local_time = |period: Period| {
        let local = |at| zone().to_timestamp(Offset::UTC.to_datetime(at)).unwrap_or(at);
        if period.start == period.end { period } else { Period { start: local(period.start), end: local(period.end) } }
    };
    let day = |instant: Timestamp| parse(&zone().to_datetime(instant).date().to_string()).map(in_local_time);
    match written.trim().to_lowercase().as_str() {
        "now" => Ok(now.into()),
        "today" => day(now),
        "yesterday" => day(days_before(now, 1)),
        other => parse(written).map(in_local_time).or_else(|error| {
            let span = other.parse::<Span>().map_err(|_| error.clone())?;
            let then = now.to_zoned_datetime(TimeZone::UTC).checked_sub(span.abs()).map_err(|_| error)?;
            Ok(then.timestamp().into())
        }),
    }
}

/// The day that `today` or `yesterday` is for someone in `zone`.
pub fn named_day(written: &str, now: Timestamp, zone: &TimeZone) -> Option<Period> {
    let today = zone.to_datetime(now).date();
    let day = match written.trim().to_lowercase().as_str() {
        "today" => today,
        "yesterday" => today.yesterday().ok()?,
        _ => return None,
    };
    Some(Period {
        start: zone.to_timestamp(day.into()).ok()?,
        end: zone.to_timestamp(day.to_datetime(Time::MAX)).ok()?,
    })
}

/// A time as [`parse`] reads it, or a span on from `now`, such as `90d`.
pub fn parse_future(written: &str, now: Timestamp) -> Result<Timestamp> {
    parse(written).map(|period| period.start).or_else(|error| {
        let span = written.trim().to_lowercase().parse::<Span>().map_err(|_| error.clone())?;
        Ok(now.to_zoned_datetime(TimeZone::UTC).checked_add(span).map_err(|_| error)?.timestamp())
    })
}

/// Deserializes a time as [`parse`] reads it. A day gives its first instant.
pub fn read_start<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Timestamp>, D::Error> {
    Ok(read_period(deserializer)?.map(|period| period.start))
}

/// As [`read_start`], but a day gives its last instant.
pub fn read_end<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Timestamp>, D::Error> {
    Ok(read_period(deserializer)?.map(|period| period.end))
}

fn read_period<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Period>, D::Error> {
    let period = Option::<String>::deserialize(deserializer)?.as_deref().map(parse).transpose();
    period.map_err(|error| serde::de::Error::custom(format_args!("{error} {}", error.hint)))
}

/// Seconds since 1970, or milliseconds if the number is too large to be seconds.
pub fn from_epoch(number: f64) -> Option<Timestamp> {
    let millis = if number.abs() < 1e11 { number * 1e3 } else { number };
    Timestamp::from_millisecond(Some(millis).filter(|millis| millis.is_finite())?.round() as i64).ok()
}

/// `2026-03-15`.
pub fn date(instant: Timestamp) -> String {
    day_of(instant).to_string()
}

/// The user's own time zone. Looking it up is the one time that this crate reads a file.
pub fn zone() -> &'static TimeZone {
    static ZONE: std::sync::LazyLock<TimeZone> = std::sync::LazyLock::new(TimeZone::system);
    &ZONE
}

/// The local day. A file's bare date is stored as its start in UTC, and stays that day everywhere.
pub fn day_of(instant: Timestamp) -> jiff::civil::Date {
    let in_utc = Offset::UTC.to_datetime(instant);
    if in_utc.time() == Time::MIN { in_utc.date() } else { zone().to_datetime(instant).date() }
}

pub fn monday_of(instant: Timestamp) -> String {
    let day = day_of(instant);
    day.saturating_sub(Span::new().days(day.weekday().to_monday_zero_offset())).to_string()
}

pub fn days_before(instant: Timestamp, days: usize) -> Timestamp {
    instant.checked_sub(DAY.saturating_mul(days.try_into().unwrap_or(i32::MAX))).unwrap_or(Timestamp::MIN)
}

pub fn days_after(instant: Timestamp, days: usize) -> Timestamp {
    instant.checked_add(DAY.saturating_mul(days.try_into().unwrap_or(i32::MAX))).unwrap_or(Timestamp::MAX)
}

/// Drops what is finer than the microsecond that stores keep, so that a time reads back as it was written.
pub fn stored(instant: Timestamp) -> Timestamp {
    Timestamp::from_microsecond(instant.as_microsecond()).unwrap_or(instant)
}

fn exact(written: &str) -> Option<Timestamp> {
    let whole_digits = written.bytes().take_while(u8::is_ascii_digit).count();
    let epoch = || written.parse().ok().filter(|_| whole_digits >= 9).and_then(from_epoch);
    let mail = || jiff::fmt::rfc2822::parse(written).ok().map(|zoned| zoned.timestamp());
    written.parse().ok().or_else(epoch).or_else(mail)
}

/// The date's words, tidied, and the words from the first one that holds a colon.
fn split_date_from_clock(written: &str) -> (String, String) {
    let mut spaced = written.replace(',', " ");
    if spaced.get(10..11).is_some_and(|mark| mark.eq_ignore_ascii_case("t")) && spaced.starts_with(char::is_numeric) {
        spaced.replace_range(10..11, " ");
    }
    let words: Vec<&str> = spaced.split_whitespace().collect();
    let (date, clock) = words.split_at(words.iter().position(|word| word.contains(':')).unwrap_or(words.len()));
    let is_filler = |word: &&str| {
        let start = word.get(..3).unwrap_or(word).to_lowercase();
        ["mon", "tue", "wed", "thu", "fri", "sat", "sun", "at", "of"].contains(&start.as_str())
    };
    let date = date.iter().copied().filter(|word| !is_filler(word)).map(|word| {
        let day = ["st", "nd", "rd", "th", "."].iter().find_map(|ending| word.strip_suffix(ending));
        day.filter(|day| day.parse::<u8>().is_ok()).unwrap_or(word.trim_end_matches('.'))
    });
    (date.collect::<Vec<_>>().join(" "), clock.join(" "))
}

fn date_in(formats: &[&str], written: &str) -> Option<Date> {
    let compact = || Date::strptime("%Y%m%d", written).ok().filter(|_| written.len() == 8);
    // `%Y` also reads one or two digits, which would put 15/03/26 in the first century.
    let spelled = formats.iter().filter_map(|format| Date::strptime(format, written).ok());
    spelled.chain(compact()).find(|date| date.year() >= 1000)
}

fn time_and_offset(clock: &str) -> Option<(Time, Offset)> {
    let clock = clock.to_uppercase().replace("UTC", "").replace("GMT", "").replace('Z', "");
    let (clock, zone) = clock.split_at(clock.find(['+', '-']).unwrap_or(clock.len()));
    let time = CLOCKS.iter().find_map(|format| Time::strptime(format, clock.trim()).ok())?;
    if zone.is_empty() {
        return Some((time, Offset::UTC));
    }
    let offset = ["%z", "%:z"].iter().find_map(|format| jiff::fmt::strtime::parse(format, zone).ok()?.offset())?;
    Some((time, offset))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn start(written: &str) -> String {
        parse(written).unwrap_or_else(|error| panic!("{written}: {error}")).start.to_string()
    }

    #[test]
    fn usual_spellings_give_the_same_time() {
        let days = "2026-03-15|2026/3/15|15.03.2026|15/03/2026|3/15/2026|3/15/26|15 March 2026|Mar 15, 2026|20260315\
                    |Sunday, March 15th, 2026|15-MAR-2026|15-Mar-26|2026年3月15日";
        for written in days.split('|') {
            assert_eq!(start(written), "2026-03-15T00:00:00Z", "{written}");
        }
        let times = "2026-03-15T14:30:00Z|2026-03-15 14:30|2026-03-15T14:30:00|2026-03-15 16:30:00 +0200|1773585000\
                     |1773585000000|Sun, 15 Mar 2026 14:30:00 GMT|3/15/2026 2:30 pm|2026-03-15 14:30:00.000 UTC";
        for written in times.split('|') {
            assert_eq!(start(written), "2026-03-15T14:30:00Z", "{written}");
        }
    }

    #[test]
    fn an_ambiguous_day_is_named_and_not_guessed() {
        let error = parse("03/04/2026").unwrap_err();
        assert!(error.message.contains("2026-04-03 or 2026-03-04"), "{error}");
        assert_eq!(start("04/04/2026"), "2026-04-04T00:00:00Z");
        for written in ["", "soon", "2026-13-01", "12", "2026-03-15 25:00", "NaN", "1234567890é:"] {
            assert!(parse(written).is_err(), "{written}");
        }
    }

    #[test]
    fn spans_count_back_from_now() {
        let now = "2026-03-15T12:00:00Z".parse().unwrap();
        assert_eq!(parse_relative("2 weeks ago", now).unwrap().start.to_string(), "2026-03-01T12:00:00Z");
        assert_eq!(parse_relative("3d", now).unwrap().start.to_string(), "2026-03-12T12:00:00Z");
        assert_eq!(date(parse_relative("Yesterday", now).unwrap().end), "2026-03-14");
    }
}
