//! The memories that one decision is about: those that queued pairs join, directly or through each other.

use lorebook_api::{Concern, Difference, Result};
use lorebook_core::Record;
use lorebook_core::facts::subject::announces_change;
use lorebook_core::tidy::{Claim, duplicates};
use lorebook_store::{Pair, Reader};

use crate::op_context::OpContext;

/// More memories than this are a series, such as a note on each rack. No one verdict fits it, so it comes in pairs.
const LARGEST: usize = 8;

pub struct Group {
    /// Oldest first.
    pub members: Vec<Record>,
    pub concern: Concern,
    pub difference: Option<Difference>,
    /// Whether the pair that it was found from stands for it in the queue.
    pub is_listed: bool,
}

/// Where groups are looked for: among the pairs that wait, or those that a person has kept.
pub struct Groups<'a> {
    pub cx: &'a OpContext<'a>,
    pub reader: &'a Reader<'a>,
    pub are_kept: bool,
}

impl Groups<'_> {
    /// The group that a pair is in, unless the pair is settled.
    pub fn around(&self, pair: &Pair) -> Result<Option<Group>> {
        let Some(sides) = self.sides_of(pair)? else { return Ok(None) };
        let (concern, difference) = concern_of(&sides);
        // The newer goes first, so that a series asks one question about each memory.
        let (mut members, mut is_listed, mut is_its_first) = (vec![sides[1].clone(), sides[0].clone()], true, true);
        let mut visited = 0;
        while let Some(member) = members.get(visited).filter(|_| members.len() <= LARGEST) {
            for (other, records) in self.pairs_with(member)? {
                if concern_of(&records).0 == concern {
                    is_listed &= pair.id <= other.id;
                    is_its_first &= pair.id <= other.id || records[1].id != sides[1].id;
                    let is_new = |record: &Record| members.iter().all(|member| member.id != record.id);
                    members.extend(records.into_iter().find(is_new));
                }
            }
            visited += 1;
        }
        if members.len() > LARGEST {
            return Ok(Some(Group { members: sides.into(), concern, difference, is_listed: is_its_first }));
        }
        // Two versions that a sync has paired were said at the same time, and only the pair knows their order.
        if members.len() == 2 && pair.cosine == 0.0 {
            return Ok(Some(Group { members: sides.into(), concern, difference, is_listed }));
        }
        let dated = |member: Record| Ok(((member.at, self.reader.seq_of(&member.id)?), member));
        let mut members = members.into_iter().map(dated).collect::<Result<Vec<_>>>()?;
        members.sort_by_key(|(order, _)| *order);
        Ok(Some(Group {
            members: members.into_iter().map(|(_, member)| member).collect(),
            concern,
            difference,
            is_listed,
        }))
    }

    /// The unsettled pairs that a memory is in, with their memories.
    pub fn pairs_with(&self, member: &Record) -> Result<Vec<(Pair, [Record; 2])>> {
        let pairs = self.reader.queued_pairs_with(&member.id, 4 * LARGEST)?.into_iter();
        pairs.filter_map(|pair| self.sides_of(&pair).map(|sides| Some((pair, sides?))).transpose()).collect()
    }

    /// A pair's memories, if both are still there for this user to see, with the texts that were compared.
    fn sides_of(&self, pair: &Pair) -> Result<Option<[Record; 2]>> {
        if self.reader.has_verdict(&pair.id)? != self.are_kept {
            return Ok(None);
        }
        let [first, second] = pair.memories.each_ref().map(|id| self.reader.memory(id));
        let (Some(first), Some(second)) = (first?, second?) else { return Ok(None) };
        let is_here = |record: &Record| {
            duplicates::is_candidate(record) && record.scope == pair.scope && !record.has_lapsed(self.cx.now)
        };
        let holds = is_here(&first) && is_here(&second) && duplicates::pair_id(&first, &second) == pair.id;
        Ok(holds.then_some([first, second]))
    }
}

impl Group {
    /// The id of every pair of its members, whether or not that has been queued.
    pub fn pair_ids(&self) -> impl Iterator<Item = String> {
        let members = self.members.iter().enumerate();
        members.flat_map(|(place, one)| self.members[..place].iter().map(|other| duplicates::pair_id(one, other)))
    }
}

fn concern_of([older, newer]: &[Record; 2]) -> (Concern, Option<Difference>) {
    let (one, other) = (Claim::of(&older.content), Claim::of(&newer.content));
    let difference = one.difference(&other);
    let is_conflict = match difference {
        None => false,
        Some(Difference::Wording) => {
            one.varies_one_word_of(&other) || announces_change(&newer.content) && !announces_change(&older.content)
        }
        Some(_) => true,
    };
    (if is_conflict { Concern::Conflict } else { Concern::Duplicate }, difference)
}
