//! Written times, and the dates that a query names. The input is any text.

use lorebook_core::search::periods;
use lorebook_core::{Timestamp, time};

use super::{check_refusal, now};

pub fn check(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    text.lines().for_each(check_written);
    check_query(&text);
    if let Some(instant) = input.first_chunk().map(|bytes| f64::from_le_bytes(*bytes)).and_then(time::from_epoch) {
        assert_eq!(time::stored(instant), instant, "a count since 1970 is finer than a store keeps");
    }
}

fn check_written(written: &str) {
    let (back, on) = (time::parse_relative(written, now()), time::parse_future(written, now()));
    [back.as_ref().err(), on.as_ref().err()].into_iter().flatten().for_each(check_refusal);
    let period = match time::parse(written) {
        Ok(period) => period,
        Err(error) => {
            assert!(back.is_err() || back.is_ok_and(|back| back.start <= now()), "a span back leads forward");
            return check_refusal(&error);
        }
    };
    assert_eq!((back, on), (Ok(period), Ok(period.start)), "the three readers disagree");
    assert!(period.start <= period.end, "the period ends before it starts");
    assert_eq!(time::date(period.start), time::date(period.end), "the period is over a day");
    assert_eq!(time::parse(&format!(" {written}\t")), Ok(period), "spacing changes the time");

    let stored = time::stored(period.start);
    assert_eq!(time::parse(&stored.to_string()), Ok(stored.into()), "an exported time does not read back");
    let years = ["1970-01-01T00:00:00Z", "2101-01-01T00:00:00Z"].map(|end| end.parse::<Timestamp>().expect("a time"));
    if (years[0]..years[1]).contains(&stored) {
        let named = periods(&format!("what broke on {}?", time::date(stored)), now());
        assert!(matches!(named[..], [day] if day.holds(stored.as_microsecond())), "a query misses the day");
    }
}

fn check_query(query: &str) {
    let named = periods(query, now());
    // A month without a year is one period in each of 13 years.
    assert!(named.len() <= 13 * query.len().div_ceil(4), "the output is not bounded");
    assert_eq!(periods(&format!(" {}?", query.to_ascii_uppercase()), now()), named, "case or spacing matters");
    assert!(periods(&format!("{query} x x"), now()) == named, "later words change the dates");
    let instant = now().as_microsecond();
    for period in named {
        let (near, loosely_near) = (period.is_near(instant, false), period.is_near(instant, true));
        assert!(period.holds(instant) <= near && near <= loosely_near, "a time in a period is not near it");
    }
}
