use std::process::ExitCode;

use indicatif::HumanBytes;
use lorebook_api::{DistilStats, GetStats, GetStatus, Result, Stats, build};
use lorebook_core::text::{count_of, grouped};
use lorebook_hosts::Host;

use crate::app::App;
use crate::hook::log::History;
use crate::output::{NAME, PLAIN, Table};

/// Count what memory has cost in this project, and what it has learnt
#[derive(clap::Args)]
#[command(after_help = "\
These are counts, and no estimate of savings. The time and the disk are for every project on this machine.

Examples:
  lorebook stats
  lorebook stats --json")]
pub struct Args {}

#[derive(serde::Serialize)]
struct Report {
    #[serde(flatten)]
    stats: Stats,
    hook_runs: u64,
    hook_ms: u64,
    store_bytes: u64,
}

pub fn run(_: Args, app: &App) -> Result<ExitCode> {
    let (api, scope) = (app.api()?, app.one_scope()?);
    let histories: Vec<_> = Host::ALL.iter().map(|&host| History::of(&app.options, host)).collect();
    let report = Report {
        stats: api.stats(build!(GetStats { scope: scope.clone() }))?,
        hook_runs: histories.iter().map(|history| history.runs).sum(),
        hook_ms: histories.iter().map(|history| history.microseconds).sum::<u64>() / 1_000,
        store_bytes: api.status(build!(GetStatus { scope }))?.store_bytes,
    };
    app.output.show(&report, |text| {
        let Stats { sessions, tokens, rules, pitfalls, .. } = &report.stats;
        Table::default()
            .field(
                "sent",
                format!("about {} tokens to {}", grouped(*tokens), count_of(*sessions, "session", "sessions")),
            )
            .field(
                "hooks",
                format!(
                    "{} ms in {}",
                    grouped(report.hook_ms as usize),
                    count_of(report.hook_runs as usize, "run", "runs")
                ),
            )
            .field("disk", HumanBytes(report.store_bytes).to_string())
            .field(
                "learnt",
                format!(
                    "{} and {}",
                    count_of(*rules, "rule", "rules"),
                    count_of(pitfalls.len(), "pitfall", "pitfalls")
                ),
            )
            .field("distil", distilled(&report.stats.distil))
            .write_to(text);
        if !pitfalls.is_empty() {
            let mut table = Table::with_headings(&["made before it was told", "after", "pitfall"]);
            for pitfall in pitfalls {
                table.row([
                    (NAME, &pitfall.before.to_string()),
                    (NAME, &pitfall.after.to_string()),
                    (PLAIN, &pitfall.title),
                ]);
            }
            table.write_to(text.blank_line());
        }
    })
}

/// Empty for a user who has never turned it on.
fn distilled(stats: &DistilStats) -> String {
    if !stats.is_on && stats.tokens == 0 {
        return String::new();
    }
    let [today, cap, in_all] = [stats.tokens_today, stats.daily_tokens, stats.tokens].map(grouped);
    let memories = count_of(stats.memories, "memory", "memories");
    format!("{memories} here; {today} of {cap} tokens spent today and {in_all} in all, over every project")
}
