//! What the distil job sends and to whom, and whether it can. Checking sends nothing.

use lorebook_api::{GetActivity, Job, build};
use lorebook_core::settings::Settings;
use lorebook_engine::config;

use super::{Check, Verdict};
use crate::app::App;
use crate::destination::Destination;

const NAME: &str = "distil";

pub fn checks(settings: &Settings, destination: &Destination, app: &App) -> Vec<Check> {
    // A server's own settings decide what it sends.
    if destination.is_named_server() {
        return Vec::new();
    }
    let Some(disclosure) = config::disclosure(settings) else {
        return vec![Check::ok(NAME, "It is off, so this machine has no language model read your sessions.")];
    };
    let mut checks =
        vec![Check::with_hint(Verdict::Note, NAME, disclosure, "`lorebook config unset distil.provider` stops it.")];
    let last_failure = || {
        let activity = app.connect(&destination.own()).ok()?.activity(build!(GetActivity { limit: Some(1) })).ok()?;
        activity.jobs.into_iter().find(|of| of.job == Job::Distil)?.last?.error
    };
    match app.options.language_model(&settings.distil) {
        Err(error) => checks.push(Check::failed(NAME, error)),
        Ok(_) => checks.extend(last_failure().map(|error| {
            Check::with_hint(Verdict::Warning, NAME, format!("Its last run failed. {}", error.message), error.hint)
        })),
    }
    checks
}
