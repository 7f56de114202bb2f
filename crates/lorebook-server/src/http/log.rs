//! The log: a JSON object a line, on standard error.

use std::hash::{BuildHasher, RandomState};
use std::io::Write;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, SyncSender};
use std::time::Duration;

use lorebook_api::Timestamp;
use serde_json::{Value, json};

/// Lines beyond this many are dropped, so that a reader that has stalled cannot stall the server.
const WAITING_LINES: usize = 10_000;

pub struct Log {
    lines: SyncSender<Message>,
    /// Sets this process's request ids apart from other replicas'.
    process: u32,
    requests: AtomicU64,
}

enum Message {
    Line(String),
    Flush(SyncSender<()>),
}

impl Log {
    pub fn start() -> Self {
        let (lines, messages) = mpsc::sync_channel(WAITING_LINES);
        std::thread::spawn(move || {
            for message in messages {
                match message {
                    Message::Line(line) => drop(std::io::stderr().write_all(line.as_bytes())),
                    Message::Flush(done) => drop(done.send(())),
                }
            }
        });
        Self { lines, process: RandomState::new().hash_one(std::process::id()) as u32, requests: AtomicU64::new(0) }
    }

    /// `fields` is an object. Those that are null are left out.
    pub fn event(&self, event: &str, fields: Value) {
        let mut line = json!({ "time": format!("{:.3}", Timestamp::now()), "event": event });
        if let (Value::Object(line), Value::Object(fields)) = (&mut line, fields) {
            line.extend(fields.into_iter().filter(|(_, value)| !value.is_null()));
        }
        let _ = self.lines.try_send(Message::Line(format!("{line}\n")));
    }

    pub fn next_id(&self) -> String {
        format!("{:08x}-{}", self.process, self.requests.fetch_add(1, Ordering::Relaxed) + 1)
    }

    /// Waits briefly for the lines so far to be written.
    pub fn flush(&self) {
        let (done, written) = mpsc::sync_channel(1);
        let _ = self.lines.try_send(Message::Flush(done));
        let _ = written.recv_timeout(Duration::from_secs(1));
    }
}
