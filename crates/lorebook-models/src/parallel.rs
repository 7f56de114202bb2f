//! Spreads independent texts over the processor's cores.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

/// Maps `items` in order. A single item runs on the caller's thread alone.
pub fn map<T: Sync, U: Send>(items: &[T], work: impl Fn(&T) -> U + Sync) -> Vec<U> {
    if items.len() < 2 {
        return items.iter().map(work).collect();
    }
    // Texts differ a hundredfold in cost, so each thread takes the next one instead of a fixed share.
    let next = AtomicUsize::new(0);
    let drain = || -> Vec<(usize, U)> {
        let claim = || {
            let index = next.fetch_add(1, Ordering::Relaxed);
            items.get(index).map(|item| (index, work(item)))
        };
        std::iter::from_fn(claim).collect()
    };
    let threads = thread::available_parallelism().map_or(1, usize::from).min(items.len());
    let mut results = thread::scope(|scope| {
        // A thread that cannot start only leaves more for the others.
        let workers: Vec<_> = (1..threads).flat_map(|_| thread::Builder::new().spawn_scoped(scope, drain)).collect();
        let mut results = drain();
        for worker in workers {
            results.extend(worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
        results
    });
    results.sort_unstable_by_key(|&(index, _)| index);
    results.into_iter().map(|(_, result)| result).collect()
}
