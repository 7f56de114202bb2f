//! What this process has done, in Prometheus's text format.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use hyper::StatusCode;
use lorebook_api::{Job, JobRun, Tally};

pub const CONTENT_TYPE: &str = "text/plain; version=0.0.4; charset=utf-8";

const BUCKET_SECONDS: [f64; 12] = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0, 5.0, 30.0, f64::INFINITY];

#[derive(Default)]
pub struct Metrics(Mutex<Counts>);

#[derive(Default)]
struct Counts {
    requests: BTreeMap<(&'static str, u16), u64>,
    times: BTreeMap<&'static str, Histogram>,
    jobs: BTreeMap<Job, JobCounts>,
    job_work: BTreeMap<(Job, Tally), usize>,
}

#[derive(Default)]
struct Histogram {
    at_most: [u64; BUCKET_SECONDS.len()],
    seconds: f64,
}

#[derive(Default, Clone, Copy)]
struct JobCounts {
    runs: f64,
    failures: f64,
    seconds: f64,
    succeeded_at: f64,
}

impl Metrics {
    pub fn count_request(&self, route: &'static str, status: StatusCode, took: Duration) {
        let (mut counts, seconds) = (self.counts(), took.as_secs_f64());
        *counts.requests.entry((route, status.as_u16())).or_default() += 1;
        let times = counts.times.entry(route).or_default();
        times.seconds += seconds;
        times.at_most.iter_mut().zip(BUCKET_SECONDS).for_each(|(count, bound)| *count += u64::from(seconds <= bound));
    }

    pub fn count_job(&self, run: &JobRun) {
        let mut counts = self.counts();
        for (&tally, count) in &run.counts {
            *counts.job_work.entry((run.job, tally)).or_default() += count;
        }
        let job = counts.jobs.entry(run.job).or_default();
        job.runs += 1.0;
        job.seconds += run.milliseconds as f64 / 1e3;
        match run.error {
            Some(_) => job.failures += 1.0,
            None => job.succeeded_at = run.at.as_second() as f64,
        }
    }

    pub fn render(&self, permits_taken: usize) -> String {
        let counts = self.counts();
        let version = format!("{{version=\"{}\"}} 1", env!("CARGO_PKG_VERSION"));
        let requests = counts.requests.iter();
        let requests =
            requests.map(|((route, status), count)| format!("{{route=\"{route}\",status=\"{status}\"}} {count}"));
        let times = counts.times.iter().flat_map(|(route, times)| times.samples(route));
        let work =
            counts.job_work.iter().map(|((job, what), count)| format!("{{name=\"{job}\",what=\"{what}\"}} {count}"));
        // Prometheus keeps the label `job` for itself.
        let each_job = |of: fn(JobCounts) -> f64| {
            let jobs = Job::ALL.iter().map(|job| (job, counts.jobs.get(job).copied().unwrap_or_default()));
            jobs.map(move |(job, counts)| format!("{{name=\"{job}\"}} {}", of(counts)))
        };
        [
            family("build_info", "gauge", "The version that is running.", [version]),
            family("requests_total", "counter", "Requests answered.", requests),
            family("request_seconds", "histogram", "Time to answer a request.", times),
            family("requests_in_hand", "gauge", "Permits taken, of `server.requests`.", [format!(" {permits_taken}")]),
            family("job_runs_total", "counter", "Runs of each job.", each_job(|job| job.runs)),
            family("job_failures_total", "counter", "Runs that failed.", each_job(|job| job.failures)),
            family("job_seconds_total", "counter", "Time spent in each job.", each_job(|job| job.seconds)),
            family(
                "job_last_success_timestamp_seconds",
                "gauge",
                "When it last ran well.",
                each_job(|job| job.succeeded_at),
            ),
            family("job_work_total", "counter", "What each job has done, such as memories merged.", work),
        ]
        .concat()
    }

    fn counts(&self) -> MutexGuard<'_, Counts> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Histogram {
    fn samples(&self, route: &str) -> Vec<String> {
        let bucket = |(bound, count): (f64, u64)| {
            let bound = if bound.is_finite() { bound.to_string() } else { "+Inf".to_owned() };
            format!("_bucket{{route=\"{route}\",le=\"{bound}\"}} {count}")
        };
        let [.., count] = self.at_most;
        let totals =
            [format!("_sum{{route=\"{route}\"}} {}", self.seconds), format!("_count{{route=\"{route}\"}} {count}")];
        BUCKET_SECONDS.into_iter().zip(self.at_most).map(bucket).chain(totals).collect()
    }
}

/// Each sample is what follows the name on its line.
fn family(name: &str, kind: &str, help: &str, samples: impl IntoIterator<Item = String>) -> String {
    let head = format!("# HELP lorebook_{name} {help}\n# TYPE lorebook_{name} {kind}\n");
    samples.into_iter().fold(head, |text, sample| text + &format!("lorebook_{name}{sample}\n"))
}
