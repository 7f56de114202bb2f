//! The geometry of the charts. They are inline SVG, since a style attribute would need a looser security policy.

use lorebook_api::{Fading, JobRun, Tally, Timestamp};

use crate::words;

/// The fewest places in a chart of runs, so that a handful of bars are not as wide as the page.
const FEWEST_PLACES: usize = 24;
/// The height, in percent, of the bar of a run that had nothing to do.
const STUB: f64 = 3.0;

/// A part of a horizontal bar, in percent of its width.
pub struct Segment {
    /// Chooses its colour.
    pub tone: &'static str,
    pub start: f64,
    pub width: f64,
}

/// Lays amounts end to end on a bar that stands for `whole`.
pub fn stacked(parts: impl IntoIterator<Item = (&'static str, f64)>, whole: f64) -> Vec<Segment> {
    let mut end = 0.0;
    let lay = |(tone, amount): (&'static str, f64)| {
        let (start, width) = (end, 100.0 * amount / whole.max(f64::MIN_POSITIVE));
        end += width;
        Segment { tone, start: tenths(start), width: tenths(width) }
    };
    parts.into_iter().map(lay).collect()
}

/// How full a gauge is, from 0 to 1.
pub fn share(part: &usize, whole: &usize) -> f64 {
    (*part as f64 / (*whole).max(1) as f64).min(1.0)
}

/// A fading curve in a box of 100 by 100, with importance 1 at the top.
pub struct Curve {
    pub points: String,
    pub from: Timestamp,
    pub to: Timestamp,
    pub today_x: f64,
    pub today_y: f64,
}

impl Curve {
    pub fn of(fading: &Fading, now: Timestamp, importance: f64) -> Option<Self> {
        let (from, to) = (fading.curve.first()?.at, fading.curve.last()?.at);
        let span = to.duration_since(from).as_secs_f64().max(1.0);
        let x = |at: Timestamp| tenths((100.0 * at.duration_since(from).as_secs_f64() / span).clamp(0.0, 100.0));
        let y = |importance: f64| tenths(100.0 * (1.0 - importance));
        let points: Vec<String> =
            fading.curve.iter().map(|point| format!("{},{}", x(point.at), y(point.importance))).collect();
        Some(Self { points: points.join(" "), from, to, today_x: x(now), today_y: y(importance) })
    }
}

/// A job's runs from the oldest to the newest, in percent of the chart.
pub struct Runs {
    pub bars: Vec<Bar>,
    pub bar_width: f64,
    /// What the full height stands for.
    pub most: usize,
}

pub struct Bar {
    pub x: f64,
    /// For all that the run handled.
    pub height: f64,
    /// For the part of that which it acted on.
    pub acted: f64,
    pub failed: bool,
    pub title: String,
}

impl Runs {
    pub fn of(newest_first: &[JobRun]) -> Self {
        let acted = |run: &JobRun| -> usize {
            run.counts.iter().filter(|(tally, _)| **tally != Tally::Examined).map(|(_, count)| count).sum()
        };
        let handled = |run: &JobRun| run.counts.get(&Tally::Examined).copied().unwrap_or(0).max(acted(run));
        let most = newest_first.iter().map(handled).max().unwrap_or(0);
        let step = 100.0 / newest_first.len().max(FEWEST_PLACES) as f64;
        let height = |count: usize| tenths(STUB + (100.0 - STUB) * count as f64 / most.max(1) as f64);
        let bar = |(age, run): (usize, &JobRun)| {
            let result = run.error.as_ref().map_or_else(|| words::tallies(&run.counts), |error| error.message.clone());
            Bar {
                x: 100.0 - step * (age + 1) as f64,
                height: if run.error.is_some() { 100.0 } else { height(handled(run)) },
                acted: if acted(run) == 0 { 0.0 } else { height(acted(run)) },
                failed: run.error.is_some(),
                title: format!("{}: {result} ({} ms)", words::clock(&run.at), run.milliseconds),
            }
        };
        Self { bars: newest_first.iter().enumerate().rev().map(bar).collect(), bar_width: 0.72 * step, most }
    }
}

fn tenths(value: f64) -> f64 {
    (value * 10.0).round() / 10.0
}
