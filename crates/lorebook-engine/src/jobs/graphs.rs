//! Keeping PostgreSQL's HNSW graphs up with their shelves, as the last part of the embed job.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use super::{Run, Step};

/// How many chunks a new graph starts with. Building it cannot be interrupted, so a run with a deadline takes few.
const FIRST_CHUNKS: usize = 128;
const FIRST_CHUNKS_WITH_DEADLINE: usize = 8;

impl Run<'_> {
    pub(super) fn extend_graphs(&self) -> Step {
        let (store, identity) = (self.cx.store, self.cx.identity);
        let chunks = if self.deadline.is_some() { FIRST_CHUNKS_WITH_DEADLINE } else { FIRST_CHUNKS };
        while self.cx.read()?.is_graph_behind()? {
            self.checkpoint()?;
            // A step can outlast the lease, so it gets a thread of its own while this one renews that.
            let added = std::thread::scope(|threads| {
                let (finish, finished) = mpsc::channel();
                threads.spawn(move || finish.send(store.extend_graph(identity, chunks)));
                loop {
                    match finished.recv_timeout(Duration::from_secs(1)) {
                        Err(RecvTimeoutError::Timeout) => self.lease.renew()?,
                        outcome => return outcome.unwrap_or(Ok(0)),
                    }
                }
            })?;
            // The chunk changed while it was being added. The next run will find it quieter.
            if added == 0 {
                break;
            }
        }
        Ok(())
    }
}
