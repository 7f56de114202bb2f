//! Running a process, and killing it at a random moment.

use std::io::Write;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

const SIGKILL: i32 = 9;

#[derive(Debug, Clone, Copy)]
pub enum Fate {
    Spared,
    KilledAfter(Duration),
    /// From then on, as soon as it is seen in a write transaction.
    KilledWritingAfter(Duration),
}

#[derive(Debug, Default)]
pub struct Ending {
    pub pid: u32,
    pub stdout: String,
    pub took: Duration,
    /// Whether the kill landed. If not, the process had succeeded first.
    pub was_killed: bool,
    /// As seen just before the kill.
    pub had_store_open: bool,
    pub was_writing: bool,
}

/// `input` and the output must each fit in a pipe.
pub fn run(mut command: Command, input: &str, fate: Fate) -> Ending {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let (started, mut ending) = (Instant::now(), Ending { pid: child.id(), ..Ending::default() });
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    if let Fate::KilledAfter(delay) | Fate::KilledWritingAfter(delay) = fate {
        while child.try_wait().unwrap().is_none() {
            if started.elapsed() >= delay {
                (ending.had_store_open, ending.was_writing) = use_of_store(child.id());
                if ending.was_writing || matches!(fate, Fate::KilledAfter(_)) {
                    child.kill().unwrap();
                    break;
                }
            }
            std::thread::sleep(Duration::from_micros(300));
        }
    }
    let output = child.wait_with_output().unwrap();
    ending.stdout = String::from_utf8_lossy(&output.stdout).into_owned();
    (ending.took, ending.was_killed) = (started.elapsed(), output.status.signal() == Some(SIGKILL));
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(ending.was_killed || output.status.success(), "{command:?} failed: {}{stderr}", ending.stdout);
    ending
}

/// Whether a process has a store open, and whether it is writing to it. A writer locks byte 120 of the log's index.
fn use_of_store(pid: u32) -> (bool, bool) {
    let (mut is_open, mut is_writing) = (false, false);
    for handle in std::fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten() {
        let file = handle.path().read_link().unwrap_or_default();
        is_open |= file.ends_with("lorebook.db");
        if file.ends_with("lorebook.db-shm") {
            let locks = std::fs::read_to_string(format!("/proc/{pid}/fdinfo/{}", handle.file_name().display()));
            let is_write_lock = |lock: &str| lock.contains("WRITE") && lock.split(' ').rev().nth(1) == Some("120");
            is_writing |= locks.unwrap_or_default().lines().any(is_write_lock);
        }
    }
    (is_open, is_writing)
}
