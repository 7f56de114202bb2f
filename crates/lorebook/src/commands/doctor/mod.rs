mod data;
mod distil;

use std::process::ExitCode;

use indicatif::HumanBytes;
use lorebook_api::{Code, Error, GetStatus, Result, Status, Timestamp};
use lorebook_core::text::count_of;
use lorebook_core::time;
use lorebook_engine::{Engine, config, recovery};
use lorebook_hosts::Host;
use lorebook_hosts::install::{Integration, Launch, Registration, UserDirs, Wiring, notes};
use serde::Serialize;

use crate::app::App;
use crate::destination::Destination;
use crate::hook::log::History;
use crate::hook::spool::Spool;
use crate::output::{BAD, CAUTION, GOOD, NAME, PLAIN, QUIET};
use crate::wiring::{launch, user_dirs};

/// After this many days, a hook's last failure is history rather than a warning.
const RECENT_DAYS: usize = 7;

/// Check the store, the model and each agent's wiring, and say how to fix what is wrong
#[derive(clap::Args)]
#[command(after_help = "\
The report holds no memory text, so it can go in a bug report. The exit status is 1 if a check fails.

Examples:
  lorebook doctor
  lorebook doctor --repair
  lorebook doctor --json")]
pub struct Args {
    /// First rebuild whatever is derived from the memories and disagrees with them, and fetch a damaged model again
    #[arg(long)]
    repair: bool,
    /// Mask the secrets that are stored already, in every version and backup. This cannot be undone
    #[arg(long)]
    mask_secrets: bool,
}

lorebook_core::word_enum! {
    pub enum Verdict as "verdict" {
        Ok = "ok",
        Note = "note",
        Warning = "warning",
        Failed = "failed",
    }
}

#[derive(Serialize)]
struct Report {
    version: &'static str,
    ok: bool,
    checks: Vec<Check>,
}

#[derive(Serialize)]
struct Check {
    name: String,
    status: Verdict,
    message: String,
    hint: Option<String>,
}

impl Check {
    fn ok(name: &str, message: impl Into<String>) -> Self {
        Self { name: name.to_owned(), status: Verdict::Ok, message: message.into(), hint: None }
    }

    fn with_hint(status: Verdict, name: &str, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { status, hint: Some(hint.into()), ..Self::ok(name, message) }
    }

    fn failed(name: &str, error: Error) -> Self {
        Self::with_hint(Verdict::Failed, name, error.message, error.hint)
    }
}

pub fn run(args: Args, app: &App) -> Result<ExitCode> {
    if (args.repair || args.mask_secrets) && app.destination()?.is_named_server() {
        let hint = "Run this where the server runs, with its --database or --home.";
        return Err(Error::new(Code::NotSupported, "A server's store cannot be repaired from here.", hint));
    }
    let mut checks = store_checks(args, app);
    let (dirs, launch) = (user_dirs()?, launch(&app.options)?);
    let of_hosts: Vec<_> = Host::ALL.iter().flat_map(|&host| host_checks(host, &dirs, &launch, app)).collect();
    if of_hosts.is_empty() {
        checks.push(Check::with_hint(
            Verdict::Note,
            "agents",
            "No coding agent was found.",
            "Install one, then run `lorebook setup`.",
        ));
    }
    checks.extend(of_hosts);

    let ok = checks.iter().all(|check| check.status != Verdict::Failed);
    let report = Report { version: env!("CARGO_PKG_VERSION"), ok, checks };
    app.output.show(&report, |text| {
        text.line(QUIET, format!("lorebook {} on {} {}", report.version, std::env::consts::OS, std::env::consts::ARCH));
        let width = report.checks.iter().map(|check| check.name.len()).max().unwrap_or(0);
        for Check { name, status, message, hint } in &report.checks {
            let style = match status {
                Verdict::Ok => GOOD,
                Verdict::Note => NAME,
                Verdict::Warning => CAUTION,
                Verdict::Failed => BAD,
            };
            text.add(style, format!("{status:8}")).line(PLAIN, format!("{name:width$}  {message}"));
            if let Some(hint) = hint {
                text.line(NAME, format!("{:8}{:width$}  {hint}", "", ""));
            }
        }
    })?;
    Ok(if ok { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn store_checks(Args { repair, mask_secrets }: Args, app: &App) -> Vec<Check> {
    let settings = match config::load(&app.options) {
        Ok(settings) => settings,
        Err(error) => return vec![Check::failed("settings", error)],
    };
    let mut checks = Vec::from_iter(repair.then(|| data::repair(app)));
    let destination = match app.policy().and_then(|_| app.destination()) {
        Ok(destination) => destination,
        Err(error) => return vec![Check::failed("policy", error)],
    };
    let stores = destination.stores().unwrap_or_else(|error| {
        checks.push(Check::failed("server", error));
        vec![destination.own()]
    });
    for store in &stores {
        let status = app.connect(store).and_then(|api| api.status(GetStatus::default()));
        checks.extend(match (status, store.server_url()) {
            (Ok(status), Some(server)) => vec![Check::ok("server", server), index_check(&status)],
            (Err(error), Some(_)) => vec![Check::failed("server", error)],
            (Ok(status), None) => {
                let store = Check::ok("store", format!("{} ({})", status.store, HumanBytes(status.store_bytes)));
                let data = data::check(app).unwrap_or_else(|error| Check::failed(data::NAME, error));
                let secrets = (data.status != Verdict::Failed)
                    .then(|| data::secrets(mask_secrets, app).unwrap_or_else(|error| Check::failed("secrets", error)));
                let model = model_check(&status, repair && settings.embedding.download, app);
                [store, data, model, index_check(&status)].into_iter().chain(secrets).chain(data::disk(app)).collect()
            }
            (Err(error), None) => vec![Check::failed("store", error)],
        });
    }
    checks.extend(spool_checks(&destination, app));
    checks.extend(distil::checks(&settings, &destination, app));
    if !settings.capture.enabled {
        checks.push(Check::with_hint(
            Verdict::Note,
            "capture",
            "It is off everywhere.",
            "`lorebook capture on --global` turns it on.",
        ));
    }
    checks
}

fn spool_checks(destination: &Destination, app: &App) -> Vec<Check> {
    Spool::catch_up_all(destination, app.clock);
    let spool = Spool::of(destination);
    let waiting = (spool.count() > 0).then(|| {
        let message = format!("{} waiting to be stored.", count_of(spool.count(), "hook event is", "hook events are"));
        Check::with_hint(Verdict::Warning, "spool", message, "The next command that can write to the store does it.")
    });
    let orphans = spool.others().into_iter().map(|folder| {
        let message = format!("{} holds hook events for another store, server or user.", folder.display());
        let hint = "Run any command as that user to store them, or remove the folder to discard them.";
        Check::with_hint(Verdict::Warning, "spool", message, hint)
    });
    waiting.into_iter().chain(orphans).collect()
}

fn model_check(status: &Status, may_fetch: bool, app: &App) -> Check {
    let Some(model) = &status.embedding_model else {
        return Check::ok("model", "None is configured, so recall works on keywords.");
    };
    let offline = app.options.clone().without_downloads();
    let engine = match Engine::open(offline) {
        Ok(engine) => engine,
        Err(error) => return Check::failed("model", error),
    };
    match recovery::check_models(&engine, may_fetch).and_then(|()| engine.load_model()) {
        Ok(()) => Check::ok("model", model),
        Err(error) => {
            let fetch = "Run `lorebook doctor --repair` to fetch it, with the setting embedding.download on.";
            let hint = if may_fetch || recovery::has_model(&engine) { error.hint } else { fetch.to_owned() };
            Check::with_hint(Verdict::Warning, "model", format!("Recall works without it. {}", error.message), hint)
        }
    }
}

fn index_check(status: &Status) -> Check {
    if status.unembedded == 0 || status.embedding_model.is_none() {
        return Check::ok("index", "Nothing is waiting.");
    }
    let message =
        format!("{} found by keywords only, for now.", count_of(status.unembedded, "memory is", "memories are"));
    Check::with_hint(Verdict::Note, "index", message, "Run `lorebook maintain` to embed them now.")
}

fn host_checks(host: Host, dirs: &UserDirs, launch: &Launch, app: &App) -> Vec<Check> {
    let history = History::of(&app.options, host);
    let entries = Registration::all_of(host, dirs);
    let wirings: Vec<_> = entries.iter().map(|entry| entry.wiring(launch)).collect();
    let is_wired = wirings.iter().any(|wiring| *wiring != Ok(Wiring::Absent));
    let setup = format!("Run `lorebook setup {host}`.");
    let mut checks = Vec::new();
    if !is_wired && dirs.has(host) {
        checks.push(Check::with_hint(Verdict::Warning, host.as_str(), "It is installed, but not connected.", &setup));
    }
    for (entry, wiring) in entries.iter().zip(wirings).filter(|_| is_wired) {
        let (name, path) = (format!("{host} {}", entry.part), entry.path.display());
        let never_ran = wiring == Ok(Wiring::Current) && entry.part == Integration::Hooks && history.ran.is_empty();
        checks.push(match wiring {
            Ok(_) if never_ran => {
                let hint = format!("Start a new session in {}.", host.title());
                Check::with_hint(Verdict::Note, &name, format!("{path}; they have not run yet."), hint)
            }
            Ok(Wiring::Current) => Check::ok(&name, path.to_string()),
            Ok(Wiring::Absent) => {
                Check::with_hint(Verdict::Warning, &name, format!("Not registered in {path}."), &setup)
            }
            Ok(Wiring::Outdated) => {
                let message = format!("{path} names another program, home or set of events.");
                Check::with_hint(Verdict::Warning, &name, message, &setup)
            }
            Err(error) => Check::failed(&name, error),
        });
    }
    for note in notes(host, dirs, false).into_iter().filter(|_| is_wired) {
        let verdict = if note.blocks_hooks { Verdict::Warning } else { Verdict::Note };
        checks.push(Check::with_hint(verdict, host.as_str(), note.message, note.hint));
    }
    checks.extend(history_checks(host, history, app.clock.now()));
    checks
}

fn history_checks(host: Host, history: History, now: Timestamp) -> impl Iterator<Item = Check> {
    let ran = history
        .ran
        .into_iter()
        .map(move |(event, at)| Check::ok(&format!("{host} {event}"), format!("Last ran at {at:.0}.")));
    ran.chain(history.failure.map(|failure| {
        let verdict = if now < time::days_after(failure.at, RECENT_DAYS) { Verdict::Warning } else { Verdict::Note };
        let message = format!("At {:.0}, {}: {}", failure.at, failure.error.code, failure.error.message);
        Check::with_hint(verdict, &format!("{host} last failure"), message, failure.error.hint)
    }))
}
