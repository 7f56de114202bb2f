//! What each host's hook has been doing, for `doctor`. It is a plain file, so it works when the store does not.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use lorebook_api::{Error, Result, Timestamp};
use lorebook_core::{secrets, text, time};
use lorebook_engine::Options;
use lorebook_fs::{DRAFT_PREFIX, Draft};
use lorebook_hosts::Host;
use lorebook_hosts::hook::HookInput;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::timers::Timers;

/// How many sessions' models, and how many kinds of event, are remembered.
const MOST_ENTRIES: usize = 32;

/// No hook takes this long over a file.
const ABANDONED_AFTER: Duration = Duration::from_secs(60);

/// It holds no prompt, reply or memory.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct History {
    /// When each event was last heard.
    pub ran: BTreeMap<String, Timestamp>,
    pub failure: Option<Failure>,
    /// How many hooks have run, and how long they took together. Of two that end at once, one may go uncounted.
    pub runs: u64,
    pub microseconds: u64,
    /// The model that each recent session last named, oldest first.
    models: Vec<(String, String)>,
    timers: Timers,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Failure {
    pub at: Timestamp,
    pub error: Error,
    shown_at: Option<Timestamp>,
}

impl History {
    pub fn of(options: &Options, host: Host) -> Self {
        read_json(&path(options, host)).unwrap_or_default()
    }
}

/// The [`History`] of the hook that is running.
pub struct Log {
    options: Options,
    host: Host,
    now: Timestamp,
    history: History,
    opened: std::time::Instant,
}

impl Log {
    pub fn open(options: &Options, host: Host, now: Timestamp) -> Self {
        Self {
            options: options.clone(),
            host,
            now,
            history: History::of(options, host),
            opened: std::time::Instant::now(),
        }
    }

    /// Notes the input, and fills in its model: Claude Code names one only after the first answer.
    ///
    /// If `may_guess`, a new session starts with the model last seen in this host. An update corrects a wrong guess.
    pub fn note_input(&mut self, input: &mut HookInput, may_guess: bool) {
        let History { ran, models, timers, .. } = &mut self.history;
        timers.sift(input);
        if ran.len() < MOST_ENTRIES || ran.contains_key(&input.name) {
            ran.insert(text::clip(&input.name, 40).into_owned(), self.now);
        }
        let own = models.iter().position(|(session, _)| *session == input.session);
        match &input.model {
            Some(_) if input.subagent.is_some() => {}
            Some(model) => {
                own.or((models.len() >= MOST_ENTRIES).then_some(0)).map(|place| models.remove(place));
                models.push((text::clip(&input.session, 1_024).into_owned(), text::clip(model, 200).into_owned()));
            }
            None => {
                let last = models.last().filter(|_| may_guess && input.starts_conversation());
                input.model = own.map(|place| &models[place]).or(last).map(|(_, model)| model.clone());
            }
        }
    }

    /// The same failure is not news again until a day after it was shown.
    pub fn note_failure(&mut self, mut error: Error) {
        error.message = secrets::mask(&error.message).0.into_owned();
        let earlier = self.history.failure.take().filter(|earlier| earlier.error == error);
        let shown_at = earlier.and_then(|earlier| earlier.shown_at).filter(|&at| self.now < time::days_after(at, 1));
        self.history.failure = Some(Failure { at: self.now, error, shown_at });
    }

    /// What to tell the user of a failure that they have not heard of, if `input` can show it.
    pub fn take_notice(&mut self, input: &HookInput) -> Option<String> {
        let failure =
            self.history.failure.as_mut().filter(|failure| failure.shown_at.is_none() && input.shows_notices())?;
        failure.shown_at = Some(self.now);
        let notice = format!(
            "Lorebook's hook failed, so memory may be missing. {} {}",
            failure.error.message, failure.error.hint
        );
        // Where nothing can be written down, once a session is as near to once as it gets.
        (self.try_saving().is_ok() || input.starts_conversation()).then_some(notice)
    }

    pub fn save(mut self) {
        self.history.runs += 1;
        self.history.microseconds += self.opened.elapsed().as_micros() as u64;
        // There is nowhere left to report this.
        let _ = self.try_saving();
    }

    fn try_saving(&self) -> Result<()> {
        self.options.create_home()?;
        write_json(&path(&self.options, self.host), &self.history)
    }
}

fn path(options: &Options, host: Host) -> PathBuf {
    options.home().join("hooks").join(format!("{host}.json"))
}

/// Removes what killed hooks left of [`write_json`]. In the spool it holds text, which no erasure would find.
pub fn remove_abandoned_drafts(folder: &Path) {
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        let age = || entry.metadata().ok()?.modified().ok()?.elapsed().ok();
        if entry.file_name().to_string_lossy().starts_with(DRAFT_PREFIX)
            && age().is_some_and(|age| age > ABANDONED_AFTER)
        {
            let _ = std::fs::remove_file(entry.path());
        }
    }
}

pub fn read_json<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&std::fs::read(path).ok()?).ok()
}

/// Writes a whole file or none, without waiting for the disk.
pub fn write_json(path: &Path, value: &(impl Serialize + ?Sized)) -> Result<()> {
    let write = || -> std::io::Result<()> {
        std::fs::create_dir_all(path.parent().unwrap_or(path))?;
        Draft::private(path)?.holding(serde_json::to_vec(value)?)?.commit()
    };
    write().map_err(|cause| Error::file("write", path, cause))
}
