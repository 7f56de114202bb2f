//! `kill -9` at seeded random moments, while several processes write to one store.
//!
//! `LOREBOOK_TEST_KILLS` is how many must land, and `LOREBOOK_TEST_SEED` chooses the victims and the moments.
#![cfg(target_os = "linux")]

mod alone;
mod round;
mod victim;

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::Duration;

use crate::random::number;
use round::Round;
use victim::{Ending, Fate};

const AT_ONCE: usize = 4;
/// Each round has a new store, and ends by checking it.
const KILLS_A_ROUND: usize = 100;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Work {
    Remember,
    Consolidate,
    Hook,
    Mcp,
    Import,
    Jobs,
    Erase,
    Rule,
    Pitfall,
    Edit,
    Share,
    Send,
    Receive,
    Backup,
    Restore,
    Creation,
    Upgrade,
}

impl Work {
    fn needs_sqlite(self) -> bool {
        matches!(self, Self::Backup | Self::Restore | Self::Upgrade)
    }
}

/// How often each is the victim.
const SHARES: [(Work, usize); 17] = [
    (Work::Remember, 2),
    (Work::Consolidate, 2),
    (Work::Hook, 2),
    (Work::Mcp, 2),
    (Work::Import, 2),
    (Work::Jobs, 2),
    (Work::Erase, 1),
    (Work::Rule, 1),
    (Work::Pitfall, 1),
    (Work::Edit, 1),
    (Work::Share, 1),
    (Work::Send, 1),
    (Work::Receive, 1),
    (Work::Backup, 1),
    (Work::Restore, 1),
    (Work::Creation, 1),
    (Work::Upgrade, 1),
];

#[derive(Debug, Default)]
struct Tally {
    killed: usize,
    with_store_open: usize,
    while_writing: usize,
    /// Kills that were meant, but the process had finished.
    too_late: usize,
    spared: usize,
    /// How long the work takes, going by recent runs.
    usual: Option<Duration>,
}

impl Tally {
    /// Only on SQLite can a process be seen to write.
    fn choose_fate(&self, random: &mut fastrand::Rng, is_sqlite: bool) -> Fate {
        let (way, moment) = (random.u8(..6), random.f32());
        match (self.usual, way) {
            (None, _) | (_, 0) => Fate::Spared,
            (Some(usual), 1 | 2) if is_sqlite => Fate::KilledWritingAfter(usual.mul_f32(moment * 0.8)),
            (Some(usual), _) => Fate::KilledAfter(usual.mul_f32(moment * 1.1)),
        }
    }

    fn count(&mut self, fate: Fate, ending: &Ending) {
        if ending.was_killed {
            self.killed += 1;
            self.with_store_open += usize::from(ending.had_store_open);
            self.while_writing += usize::from(ending.was_writing);
        } else {
            *if matches!(fate, Fate::Spared) { &mut self.spared } else { &mut self.too_late } += 1;
            self.usual = Some(self.usual.map_or(ending.took, |usual| (usual * 2 + ending.took) / 3));
        }
    }
}

#[test]
fn no_kill_loses_what_was_acknowledged() {
    let is_sqlite = crate::sandbox::Sandbox::new().database.is_none();
    let shares = SHARES.iter().filter(|(work, _)| is_sqlite || !work.needs_sqlite());
    let works: Vec<Work> = shares.flat_map(|&(work, share)| vec![work; share]).collect();
    let (kills, seed) = (number("LOREBOOK_TEST_KILLS", works.len() as u64), number("LOREBOOK_TEST_SEED", 1));
    println!("{kills} kills, seed {seed}");
    let mut random = fastrand::Rng::with_seed(seed);
    let mut deck: Vec<Work> = works.into_iter().cycle().take(kills as usize).collect();
    random.shuffle(&mut deck);

    let (tallies, mut checked) = (Mutex::new(BTreeMap::<Work, Tally>::new()), BTreeMap::new());
    for victims in deck.chunks(KILLS_A_ROUND) {
        let (round, victims) = (Round::new(), Mutex::new(victims.iter().map(|&work| (work, random.fork()))));
        let next_victim = || victims.lock().unwrap().next();
        let kill_one = |(work, mut random)| loop {
            let fate = tallies.lock().unwrap().entry(work).or_default().choose_fate(&mut random, is_sqlite);
            let ending = round.run(work, fate);
            tallies.lock().unwrap().entry(work).or_default().count(fate, &ending);
            if ending.was_killed {
                break;
            }
        };
        std::thread::scope(|threads| {
            for _ in 0..AT_ONCE {
                threads.spawn(|| std::iter::from_fn(next_victim).for_each(kill_one));
            }
        });
        round.verify().into_iter().for_each(|(what, count)| *checked.entry(what).or_insert(0) += count);
    }
    tallies.into_inner().unwrap().iter().for_each(|(work, tally)| println!("{work:?}: {tally:?}"));
    println!("{checked:#?}");
}
