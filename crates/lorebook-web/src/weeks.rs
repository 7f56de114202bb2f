//! A project's figures by week, as the bars of two charts.

use lorebook_api::{Stats, Timestamp, Week};
use lorebook_core::time;

use crate::{charts, words};

const MOST_WEEKS: usize = 8;
/// So that a first week's bar is not as wide as the chart.
const FEWEST_WEEKS: usize = 4;

pub struct Chart {
    pub title: &'static str,
    pub tone: &'static str,
    /// Oldest first, ending with this week.
    pub bars: Vec<Bar>,
}

pub struct Bar {
    pub monday: String,
    pub figure: String,
    /// In percent of the highest.
    pub height: f64,
}

pub fn charts(stats: &Stats, now: Timestamp) -> [Chart; 2] {
    let mondays = (0..MOST_WEEKS).rev().map(|age| time::monday_of(time::days_before(now, 7 * age)));
    let mut weeks: Vec<_> = mondays.map(|day| (stats.weeks.iter().find(|week| week.start == day), day)).collect();
    let idle = weeks.iter().take_while(|(week, _)| week.is_none()).count();
    weeks.drain(..idle.min(MOST_WEEKS - FEWEST_WEEKS));

    let chart = |title, tone, known_after: &str, figure: fn(&Week) -> usize| {
        let known = |(week, day): &(Option<&Week>, String)| (**day > *known_after).then(|| week.map_or(0, figure));
        let most = weeks.iter().filter_map(known).max().unwrap_or(0);
        let bar = |week: &(Option<&Week>, String)| Bar {
            monday: time::parse(&week.1).map(|day| day.start.strftime("%-d %b").to_string()).unwrap_or_default(),
            figure: known(week).map_or("–".to_owned(), words::short_number),
            height: (100.0 * charts::share(&known(week).unwrap_or(0), &most)).ceil(),
        };
        Chart { title, tone, bars: weeks.iter().map(bar).collect() }
    };
    // Tokens are counted from receipts, so a week that has lost some of those is unknown, and not low.
    let last_incomplete = time::monday_of(stats.since);
    [
        chart("Repeated mistakes", "pitfall", "", |week| week.repeats),
        chart("Tokens sent", "search", &last_incomplete, |week| week.tokens),
    ]
}

#[cfg(test)]
mod tests {
    use lorebook_api::build;

    use super::*;

    #[test]
    fn an_idle_week_is_zero_and_one_without_its_receipts_is_unknown() {
        let week = |start: &str, tokens, repeats| build!(Week { start: start.to_owned(), tokens, repeats });
        let weeks = vec![week("2026-02-23", 90, 4), week("2026-03-02", 12_400, 1), week("2026-03-23", 620, 0)];
        let stats = build!(Stats { weeks, since: "2026-02-25T12:00:00Z".parse().unwrap() });
        let [mistakes, tokens] = charts(&stats, "2026-03-25T12:00:00Z".parse().unwrap());
        let drawn =
            |chart: Chart| chart.bars.iter().map(|bar| format!("{} {}", bar.figure, bar.height)).collect::<Vec<_>>();
        assert_eq!(drawn(mistakes), ["4 100", "1 25", "0 0", "0 0", "0 0"]);
        assert_eq!(drawn(tokens), ["– 0", "12k 100", "0 0", "0 0", "620 5"]);
    }
}
