//! Writes that a hook could not wait for, kept as a file each until a later process does them in order.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use lorebook_api::{Api, Code, Error, PendingDelivery, Result, Surface, Timestamp};
use lorebook_core::context::handle_of;
use lorebook_engine::Clock;

use super::writes::{self, HookWrite};
use crate::destination::Destination;
use crate::output::progress;

/// A store that stays out of reach must not fill the disk.
const MOST_FILES: usize = 10_000;

/// A file of writes that met a fault of Lorebook's own. It waits aside, so that it holds up no others.
const SET_ASIDE: &str = "aside";
/// There while a hook works on the spool. If it stays, a write is too slow for hooks, and they leave it alone.
const ATTEMPT: &str = "attempt";
/// Holds the server and the user that the writes are for, which a new token shares with the old.
const OWNER: &str = "owner";
/// How often hooks may start a process to do what they have no time for.
const HELP_PAUSE: Duration = Duration::from_secs(60);

pub struct Spool<'a> {
    destination: &'a Destination,
    folder: PathBuf,
}

impl<'a> Spool<'a> {
    pub fn of(destination: &'a Destination) -> Self {
        // What was captured for one store or user must never be sent to another.
        let suffix = destination.digest().map(|digest| format!("-{digest}"));
        Self { destination, folder: destination.options.home().join(format!("spool{}", suffix.unwrap_or_default())) }
    }

    /// Does what waits for each of the destination's stores, for a process that is in no hurry.
    pub fn catch_up_all(destination: &Destination, clock: Clock) {
        if !destination.is_named_server() && destination.server_url().is_some() {
            Spool::of(&destination.own()).catch_up(clock);
        }
        let own = Spool::of(destination);
        let owner = fs::read(own.folder.join(OWNER)).ok();
        for folder in
            own.others().into_iter().filter(|other| owner.is_some() && fs::read(other.join(OWNER)).ok() == owner)
        {
            Spool { destination, folder }.catch_up(clock);
        }
        own.catch_up(clock);
    }

    /// The folders of other destinations' spools in which something waits.
    pub fn others(&self) -> Vec<PathBuf> {
        let is_spool =
            |path: &PathBuf| path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("spool"));
        let folders = entries(self.destination.options.home()).filter(is_spool).filter(|folder| *folder != self.folder);
        folders.filter(|folder| Spool { destination: self.destination, folder: folder.clone() }.count() > 0).collect()
    }

    pub fn note_owner(&self, owner: &[&str]) -> Result<()> {
        super::log::write_json(&self.folder.join(OWNER), owner)
    }

    pub fn check_room(&self) -> Result<()> {
        if self.files().len() < MOST_FILES {
            return Ok(());
        }
        let hint = "Run `lorebook doctor` to see why the store cannot be written.";
        Err(Error::new(Code::HookFailed, "The spool is full, so new events are being dropped.", hint))
    }

    pub fn add(&self, writes: &[HookWrite]) -> Result<()> {
        if writes.is_empty() {
            return Ok(());
        }
        self.check_room()?;
        self.destination.options.create_home()?;
        let delivered = writes.iter().filter_map(HookWrite::pending).find(|pending| pending.delivery.is_some());
        let mark = delivered.map(|pending| format!("-{}", handle_of(&pending.session.id))).unwrap_or_default();
        let name = format!("{:020}-{}{mark}.json", Timestamp::now().as_nanosecond(), std::process::id());
        super::log::write_json(&self.folder.join(name), writes)
    }

    /// The deliveries that `session` has had and the store does not know of yet.
    pub fn uncommitted(&self, session: &str) -> Vec<PendingDelivery> {
        let ending = format!("-{}.json", handle_of(session));
        let files = self.files().into_iter().filter(|file| file.to_string_lossy().ends_with(&ending));
        files
            .flat_map(|file| writes_in(&file).unwrap_or_default())
            .filter_map(|write| write.pending().cloned())
            .collect()
    }

    /// How many hook events wait.
    pub fn count(&self) -> usize {
        self.files().len() + self.ending_in(SET_ASIDE).len()
    }

    /// The waiting files, oldest first.
    fn files(&self) -> Vec<PathBuf> {
        self.ending_in("json")
    }

    fn ending_in(&self, ending: &str) -> Vec<PathBuf> {
        let mut files: Vec<_> =
            entries(&self.folder).filter(|path| path.extension().is_some_and(|own| own == ending)).collect();
        files.sort();
        files
    }

    /// Gives the captures that wait here to `other`, drops the rest, and counts the events.
    pub fn hand_over(&self, other: &Spool<'_>) -> Result<usize> {
        let files = [self.ending_in(SET_ASIDE), self.files()].concat();
        for file in &files {
            let mut writes = writes_in(file).unwrap_or_default();
            writes.retain(|write| matches!(write, HookWrite::Capture { .. }));
            for write in &mut writes {
                if let HookWrite::Capture { project, .. } = write {
                    *project = None;
                }
            }
            other.add(&writes)?;
            fs::remove_file(file).map_err(|cause| Error::file("remove", file, cause))?;
        }
        Ok(files.len())
    }

    /// Whether a hook has run out of time on a write, and no process has lately been started to do it.
    pub fn asks_for_help(&self) -> bool {
        let asked = self.folder.join("asked");
        let since = || asked.metadata().ok()?.modified().ok()?.elapsed().ok();
        self.folder.join(ATTEMPT).exists()
            && since().is_none_or(|since| since > HELP_PAUSE)
            && File::create(&asked).is_ok()
    }

    fn catch_up(&self, clock: Clock) {
        super::log::remove_abandoned_drafts(&self.folder);
        if self.count() > 0
            && let Ok(api) = self.destination.connect(Surface::Hook, clock)
        {
            for file in self.ending_in(SET_ASIDE) {
                let _ = fs::rename(&file, file.with_extension("json"));
            }
            self.drain(&*api, None);
        }
    }

    /// Does the waiting writes, and says whether none are left. Without a time limit it waits for its turn.
    pub fn drain(&self, api: &dyn Api, until: Option<Instant>) -> bool {
        if self.files().is_empty() {
            return true;
        }
        // One process at a time, since a fix depends on the order of events.
        let Ok(lock) = File::create(self.folder.join("lock")) else { return false };
        let attempt = self.folder.join(ATTEMPT);
        let is_ours = match until {
            Some(_) => lock.try_lock().is_ok() && File::create_new(&attempt).is_ok(),
            None => lock.lock().is_ok(),
        };
        if !is_ours {
            return false;
        }
        let is_in_time = || until.is_none_or(|until| Instant::now() <= until);
        let files = self.files();
        let bar = until
            .is_none()
            .then(|| progress::bar("Storing what hooks left".into(), progress::ITEMS, files.len() as u64));
        let is_empty = files.iter().all(|file| {
            bar.iter().for_each(|bar| bar.inc(1));
            is_in_time() && finish(file, api).is_some()
        });
        let _ = fs::remove_file(attempt);
        is_empty
    }
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// A damaged file holds none.
fn writes_in(file: &Path) -> Option<Vec<HookWrite>> {
    Some(serde_json::from_slice(&fs::read(file).ok()?).unwrap_or_default())
}

/// Gets a file out of the way, unless the store is out of reach. A write that is refused will never do better.
fn finish(file: &Path, api: &dyn Api) -> Option<()> {
    match writes::commit(api, writes_in(file)?) {
        Err(error) if is_out_of_reach(&error) => return None,
        Err(error) if error.code == Code::InternalError => {
            return fs::rename(file, file.with_extension(SET_ASIDE)).ok();
        }
        _ => {}
    }
    fs::remove_file(file).ok()
}

/// Whether the trouble is with reaching the store, rather than with the write.
fn is_out_of_reach(error: &Error) -> bool {
    use Code::*;
    let is_about_the_server = matches!(
        error.code,
        ServerUnreachable | Overloaded | RateLimited | RequestTimeout | Unauthorized | ForeignOrigin | NotSupported
    );
    is_about_the_server || matches!(error.code, StoreBusy | StoreUnavailable | StoreTooNew | InvalidSetting)
}
