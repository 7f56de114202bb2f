//! Makes the hooks of one conversation take turns, so that each sees what the last has delivered.
//!
//! Copilot CLI runs its first prompt's hook beside its session's start, and most hosts run tools side by side.

use std::fs::{self, File, TryLockError};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use lorebook_core::digest;
use lorebook_engine::Options;

const PAUSE: Duration = Duration::from_millis(2);

pub struct ConversationLock {
    path: PathBuf,
    _file: File,
}

impl ConversationLock {
    /// `None` if it cannot be had within `wait`. The hook then goes ahead: better a block twice than never.
    pub fn take(options: &Options, conversation: &str, wait: Duration) -> Option<Self> {
        options.create_home().ok()?;
        let path = options.home().join(format!("hook-{}.lock", digest::short(conversation)));
        let started = Instant::now();
        loop {
            // Opened anew each time, since its holder removes it.
            let file = File::create(&path).ok()?;
            match file.try_lock() {
                Ok(()) if path.exists() => return Some(Self { path, _file: file }),
                Err(TryLockError::Error(_)) => return None,
                _ if started.elapsed() >= wait => return None,
                _ => std::thread::sleep(PAUSE),
            }
        }
    }
}

impl Drop for ConversationLock {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}
