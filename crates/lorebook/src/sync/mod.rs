//! Keeping one user's machines in step through a folder that something else carries between them.

mod files;
mod round;
mod terms;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use lorebook_api::{Error, Result, Surface};
use lorebook_core::digest;
use lorebook_engine::{Clock, Options, config};
use lorebook_fs::Draft;
use lorebook_workspace::policy::Policy;
use serde::{Deserialize, Serialize};

use crate::destination::Destination;
use crate::hook::log::{read_json, write_json};
pub use round::Report;
use round::Round;
use terms::Terms;

const SETUP: &str = "sync.json";
/// Held during a round. Its time says when the last one started.
const LOCK: &str = "sync.lock";
const FAILURE: &str = "sync-failure.json";
const PAUSE: Duration = Duration::from_secs(60);

/// How this home syncs. Like the local policy, it is no part of the store.
#[derive(Default, PartialEq, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Setup {
    pub folder: PathBuf,
    pub is_on: bool,
    pub turns: bool,
    /// The subfolders that it has written in, ending with today's.
    machines: Vec<String>,
    /// What tells this home from a copy of it, which takes a subfolder of its own.
    site: String,
}

impl Setup {
    pub fn read(options: &Options) -> Self {
        read_json(&options.home().join(SETUP)).unwrap_or_default()
    }

    pub fn save(&self, options: &Options) -> Result<()> {
        options.create_home()?;
        let path = options.home().join(SETUP);
        let write = || Draft::private(&path)?.holding(serde_json::to_vec_pretty(self)?)?.synced()?.commit();
        write().map_err(|cause| Error::file("write", &path, cause))
    }

    fn machine(&self) -> &str {
        self.machines.last().map_or("", String::as_str)
    }

    /// A home that was moved looks like a copy, and nobody else would clear its earlier files.
    fn owns(&self, machine: &str) -> bool {
        self.machines.iter().any(|own| own == machine)
    }

    fn settle_in(&mut self, options: &Options) -> Result<()> {
        let home = options.home();
        let created = home.metadata().and_then(|metadata| metadata.created()).ok();
        let site = digest::short(&format!("{:?}", (dunce::canonicalize(home).ok(), created)));
        if site == self.site && !self.machines.is_empty() {
            return Ok(());
        }
        let name = digest::short(&format!("{:?}", (&site, SystemTime::now(), std::process::id())));
        self.machines.push(format!("{}{name}", files::MACHINE_PREFIX));
        self.site = site;
        self.save(options)
    }
}

/// Makes one round, after any that is under way.
pub fn run(destination: &Destination, clock: Clock) -> Result<Report> {
    let options = &destination.options;
    let lock = lock_file(options.home())?;
    lock.lock().map_err(|cause| Error::file("lock", &options.home().join(LOCK), cause))?;
    run_locked(destination, clock, &lock)
}

/// Whether the jobs should make a round. Hooks ask, so it costs two looks at the home and none at the store.
pub fn is_due(destination: &Destination) -> bool {
    let options = &destination.options;
    let last = || options.home().join(LOCK).metadata().and_then(|lock| lock.modified()).ok();
    // A time in the future is that of a clock which has been put right since.
    let is_recent = || last().and_then(|time| time.elapsed().ok()).is_some_and(|age| age < PAUSE);
    !destination.is_named_server()
        && !is_recent()
        && Setup::read(options).is_on
        && config::load(options).is_ok_and(|settings| settings.jobs.background)
}

/// For the jobs. A failure is kept for [`take_failure`], as nobody is watching.
pub fn run_if_due(destination: &Destination, clock: Clock) {
    let home = destination.options.home();
    if let Some(lock) = is_due(destination).then(|| lock_file(home).ok()).flatten()
        && lock.try_lock().is_ok()
        && let Err(error) = run_locked(destination, clock, &lock)
    {
        let _ = write_json(&home.join(FAILURE), &format!("Syncing has failed. {error} {}", error.hint));
    }
}

/// Why the jobs' last round failed, if it did and the user has not been told.
pub fn take_failure(options: &Options) -> Option<String> {
    let path = options.home().join(FAILURE);
    read_json(&path).inspect(|_| drop(std::fs::remove_file(&path)))
}

fn lock_file(home: &Path) -> Result<File> {
    let path = home.join(LOCK);
    File::options().append(true).create(true).open(&path).map_err(|cause| Error::file("open", &path, cause))
}

fn run_locked(destination: &Destination, clock: Clock, lock: &File) -> Result<Report> {
    let options = &destination.options;
    // Without it, the jobs only try again sooner.
    let _ = lock.set_modified(SystemTime::now());
    let mut setup = Setup::read(options);
    setup.settle_in(options)?;
    // As a job's, its changes are not what a bare `undo` means.
    let store = destination.own_store(Surface::Job, clock)?;
    let terms = Terms::of(&setup, Policy::read(options.home())?, &store)?;
    let report = Round { setup: &setup, store: &store, terms, report: Report::default() }.run()?;
    take_failure(options);
    Ok(report)
}
