//! Writes that a hook could not wait for, kept as a file each until a later process does them in order.

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::Instant;

use lorebook_api::{
    Api, Capture, Code, Error, Event, GetContext, Located, Pending, Result, SessionEvent, Surface, SwitchCapture,
    Timestamp, build,
};
use lorebook_engine::Clock;
use lorebook_workspace::Workspace;
use serde::{Deserialize, Serialize};

use crate::destination::Destination;

/// A store that stays out of reach must not fill the disk.
const MOST_FILES: usize = 10_000;

/// One write. Doing it twice changes nothing.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Job {
    /// Record a delivery.
    Acknowledge(Box<Pending>),
    /// Record that this session has lost its blocks, so that its next turn gets an opening one.
    Restart(String),
    /// The event has been cleaned. It names a folder, because finding that folder's project may itself be a write.
    Capture { project: Option<String>, folder: Option<PathBuf>, session: String, event: SessionEvent },
}

impl Job {
    pub fn run(&self, api: &dyn Api) -> Result<()> {
        match self {
            Self::Acknowledge(pending) => api.acknowledge((**pending).clone()).map(drop),
            Self::Restart(session) => {
                let request =
                    build!(GetContext { session: Some(session.clone()), event: Some(Event::Compact), defer: true });
                let mut pending = api.context(request)?.pending.unwrap_or_default();
                pending.delivery = None;
                api.acknowledge(pending).map(drop)
            }
            Self::Capture { session, event, .. } => {
                let (scope, session, events) = (self.scope(api)?, session.clone(), vec![event.clone()]);
                match api.capture(build!(Capture { scope, session, events })) {
                    // There is no default scope, so a session outside every project is not captured.
                    // Nor is that of a token which may only read.
                    Err(error) if matches!(error.code, Code::MemoryScopeRequired | Code::Forbidden) => Ok(()),
                    outcome => outcome.map(drop),
                }
            }
        }
    }

    pub fn is_switched_off(&self, api: &dyn Api) -> bool {
        let Self::Capture { session, .. } = self else { return false };
        let (scope, session) = (self.scope(api).unwrap_or_default(), Some(session.clone()));
        api.switch_capture(build!(SwitchCapture { scope, session })).is_ok_and(|state| !state.enabled)
    }

    fn scope(&self, api: &dyn Api) -> Result<Option<String>> {
        match self {
            Self::Capture { project: Some(project), .. } => Ok(Some(project.clone())),
            Self::Capture { folder, session, .. } => {
                let workspace = folder.as_ref().and_then(|folder| Workspace::at(folder).ok());
                Ok(locate(api, workspace.as_ref(), session)?.project.map(|project| project.id))
            }
            _ => Ok(None),
        }
    }
}

/// The project that the session started in, or else that of its working folder.
pub fn locate(api: &dyn Api, workspace: Option<&Workspace>, session: &str) -> Result<Located> {
    let mut request = workspace.map(Workspace::whereabouts).unwrap_or_default();
    request.session = Some(session.to_owned());
    api.locate(request)
}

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

    pub fn add(&self, jobs: &[Job]) -> Result<()> {
        if jobs.is_empty() {
            return Ok(());
        }
        if self.files().len() >= MOST_FILES {
            let message = "The spool is full, so new events are being dropped.";
            return Err(Error::new(
                Code::HookFailed,
                message,
                "Run `lorebook doctor` to see why the store cannot be written.",
            ));
        }
        self.destination.options.create_home()?;
        let name = format!("{:020}-{}.json", Timestamp::now().as_nanosecond(), std::process::id());
        super::log::write_json(&self.folder.join(name), jobs)
    }

    /// The waiting files, oldest first.
    pub fn files(&self) -> Vec<PathBuf> {
        let paths = fs::read_dir(&self.folder).into_iter().flatten().flatten().map(|entry| entry.path());
        let mut files: Vec<_> = paths.filter(|path| path.extension().is_some_and(|ending| ending == "json")).collect();
        files.sort();
        files
    }

    /// Does the waiting jobs, for a process that is in no hurry.
    pub fn catch_up(&self, clock: Clock) {
        super::log::remove_abandoned_drafts(&self.folder);
        if !self.files().is_empty()
            && let Ok(api) = self.destination.connect(Surface::Hook, clock)
        {
            self.drain(&*api, None);
        }
    }

    /// Does the waiting jobs, and says whether none are left. Without a time limit it waits for its turn.
    pub fn drain(&self, api: &dyn Api, until: Option<Instant>) -> bool {
        if self.files().is_empty() {
            return true;
        }
        // One process at a time, since a fix depends on the order of events.
        let Ok(lock) = File::create(self.folder.join("lock")) else { return false };
        let is_ours = if until.is_some() { lock.try_lock().is_ok() } else { lock.lock().is_ok() };
        is_ours
            && self.files().iter().all(|file| {
                let is_late = until.is_some_and(|until| Instant::now() > until);
                !is_late
                    && fs::read(file).is_ok_and(|json| is_finished_with(&json, api))
                    && fs::remove_file(file).is_ok()
            })
    }
}

/// A damaged file, or a job that is refused, will never do better and must not hold up the rest.
fn is_finished_with(json: &[u8], api: &dyn Api) -> bool {
    let jobs: Vec<Job> = serde_json::from_slice(json).unwrap_or_default();
    !jobs.iter().any(|job| job.run(api).is_err_and(|error| can_be_retried(&error)))
}

/// Whether the trouble is with reaching the store, rather than with the job.
fn can_be_retried(error: &Error) -> bool {
    use Code::*;
    let is_about_the_server = matches!(
        error.code,
        ServerUnreachable | Overloaded | RateLimited | RequestTimeout | Unauthorized | ForeignOrigin | NotSupported
    );
    is_about_the_server || matches!(error.code, StoreBusy | StoreUnavailable | StoreTooNew)
}
