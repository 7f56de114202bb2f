//! A term's postings in one segment of a shelf: three bytes each, an offset and a count.

use std::collections::BTreeMap;

use lorebook_core::search::{Posting, Slot};

/// Large enough that a term in a million memories takes few look-ups, small enough to rewrite on every save.
pub const SEGMENT_SLOTS: Slot = 16_384;

pub fn decode(segment: Slot, list: &[u8]) -> impl Iterator<Item = Posting> {
    list.as_chunks().0.iter().map(move |&[low, high, count]| {
        let offset = Slot::from(u16::from_le_bytes([low, high]));
        Posting { slot: segment.saturating_mul(SEGMENT_SLOTS).saturating_add(offset), count }
    })
}

/// `list` with each slot in `counts` set to its count. A count of zero removes it.
pub fn revise(segment: Slot, list: &[u8], counts: &BTreeMap<Slot, u8>) -> Vec<u8> {
    let kept = decode(segment, list).filter(|posting| !counts.contains_key(&posting.slot));
    let set = counts.iter().filter(|(_, count)| **count > 0).map(|(&slot, &count)| Posting { slot, count });
    let encode = |posting: Posting| {
        let [low, high] = ((posting.slot % SEGMENT_SLOTS) as u16).to_le_bytes();
        [low, high, posting.count]
    };
    kept.chain(set).flat_map(encode).collect()
}
