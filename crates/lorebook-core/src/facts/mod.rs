//! Keeping facts true as they change: which are on one subject, and which turns state them.
//!
//! No small model tells "moved to Ghent" from "also speaks French", so nothing here hides or replaces a saved fact. It
//! only decides what is sent together, and in which order.

pub mod statement;
pub mod subject;

use crate::settings::Limits;
use crate::{MemoryId, Record, text, validation};

/// A longer text says many things, and a newer one does not replace it whole.
pub const LONGEST: usize = 600;

/// Whether someone saved it on purpose, and it is short enough to say one thing.
pub fn is_fact(record: &Record) -> bool {
    record.kind.traits().is_deliberate && text::chars(&record.content) <= LONGEST
}

/// Two live facts that seem to be on one subject.
#[derive(Debug, Clone)]
pub struct FactLink {
    /// The id of the one that was said first.
    pub older: MemoryId,
    pub newer: Record,
    /// See [`subject::Neighbour::closeness`].
    pub closeness: f32,
}

impl FactLink {
    /// Whether the older must not be sent without the newer, whatever was asked.
    pub fn is_firm(&self) -> bool {
        self.closeness >= subject::FIRM || self.announces_change()
    }

    /// Whether the newer says that something has changed, and is close enough for that to be the older.
    pub fn announces_change(&self) -> bool {
        self.closeness >= subject::ANNOUNCED && subject::announces_change(&self.newer.content)
    }
}

/// Moves each item just ahead of the first one that it is the newer of. The rest keep their order.
pub fn newer_first<T>(items: &mut [T], links: &[&FactLink], id: impl Fn(&T) -> &MemoryId) {
    for place in 0..items.len() {
        // Each move brings a later fact here, so this ends.
        loop {
            let newer = links.iter().filter(|link| link.older == *id(&items[place]));
            let behind = |link: &&FactLink| items[place..].iter().position(|item| *id(item) == link.newer.id);
            let Some(distance) = newer.filter_map(behind).max() else { break };
            items[place..=place + distance].rotate_right(1);
        }
    }
}

/// `kept`, reaching the model at least as surely as the memory that it replaces did.
pub fn with_standing_of(kept: &Record, replaced: &Record, limits: &Limits) -> Record {
    let mut kept = kept.clone();
    kept.pinned |= replaced.pinned;
    kept.by_agent &= replaced.by_agent;
    kept.name = kept.name.or_else(|| replaced.name.clone());
    if kept.block == crate::record::GENERAL {
        kept.block.clone_from(&replaced.block);
    }
    kept.paths.extend(replaced.paths.iter().filter(|glob| !kept.paths.contains(glob)).cloned().collect::<Vec<_>>());
    kept.usage.importance = kept.usage.importance.max(replaced.usage.importance);
    let raised = Record { load: kept.load.min(replaced.load), ..kept.clone() };
    if validation::check(&raised, limits).is_ok() { raised } else { kept }
}

#[test]
fn a_chain_of_changes_ends_on_top_and_the_rest_stay() {
    let link = |older: &str, newer: &str| FactLink {
        older: MemoryId::new(older),
        newer: Record { id: MemoryId::new(newer), ..Record::default() },
        closeness: 1.0,
    };
    let mut items = ["x", "30", "y", "60", "45"].map(MemoryId::new);
    newer_first(&mut items, &[&link("30", "45"), &link("45", "60"), &link("y", "absent")], |item| item);
    assert_eq!(items, ["x", "60", "45", "30", "y"].map(MemoryId::new));
}
