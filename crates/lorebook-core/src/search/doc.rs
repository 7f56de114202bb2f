//! The few bytes that ranking knows of every memory without reading it.

use super::{Analysed, Slot, analyser};
use crate::{Kind, Record, State, Timestamp};

bitflags::bitflags! {
    /// Facts about a memory. The bits are stored.
    #[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
    pub struct DocFlags: u16 {
        const ASSISTANT = 1;
        const SUPERSEDED = 1 << 1;
        const HAS_QUESTION = 1 << 2;
        const ENDS_IN_QUESTION = 1 << 3;
        const TIME_WORD = 1 << 4;
        const NUMBER = 1 << 5;
        /// It has a capitalised word inside a sentence.
        const NAME = 1 << 6;
        const CHANGE_WORD = 1 << 7;
        /// It has a word such as "always" or "prefer".
        const INSTRUCTION = 1 << 8;
    }
}

/// One slot of a shelf. The default, all zero bytes, is a vacant slot.
///
/// Packed, because a new process spends much of a large shelf's opening on fresh memory for these.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[repr(Rust, packed(4))]
pub struct Doc {
    /// When it happened, in microseconds.
    pub(super) at: i64,
    /// The slot of its session's first turn, or its own.
    pub(super) session: Slot,
    /// How many slots back the turn before it lies; 0 for none.
    back: u32,
    /// A hash of its author's name; 0 for none.
    pub(super) author: u32,
    /// Its length in terms.
    pub(super) length: u16,
    /// How many turns of its session came before it.
    pub(super) position: u16,
    traits: DocFlags,
    /// Its kind's stored code.
    kind: u8,
}

impl Doc {
    /// The length of its stored form.
    pub const SIZE: usize = 27;

    /// Describes a memory that arrives in `slot`. For a turn, `previous` is the one before it in its session.
    pub fn new(record: &Record, entry: &Analysed, slot: Slot, previous: Option<(Slot, Self)>) -> Self {
        let links = match previous.filter(|(before, doc)| *before < slot && doc.is_turn()) {
            Some((before, doc)) => Self { back: slot - before, position: doc.position.saturating_add(1), ..doc },
            None => Self { session: slot, ..Self::default() },
        };
        links.revised(record, entry)
    }

    /// Describes a new version of the memory, in the same place in its session.
    #[must_use]
    pub fn revised(&self, record: &Record, entry: &Analysed) -> Self {
        let mut traits = entry.traits;
        traits.set(DocFlags::ASSISTANT, record.role.as_deref() == Some("assistant"));
        traits.set(DocFlags::SUPERSEDED, record.state == State::Superseded);
        Self {
            at: record.at.as_microsecond(),
            author: record.author.as_deref().map_or(0, author_hash),
            length: u16::try_from(entry.length).unwrap_or(u16::MAX),
            traits,
            kind: record.kind.traits().code,
            ..*self
        }
    }

    /// Its stored form.
    pub fn to_bytes(&self) -> [u8; Self::SIZE] {
        let mut bytes = [0; Self::SIZE];
        bytes[..8].copy_from_slice(&self.at.to_le_bytes());
        bytes[8..12].copy_from_slice(&self.session.to_le_bytes());
        bytes[12..16].copy_from_slice(&self.back.to_le_bytes());
        bytes[16..20].copy_from_slice(&self.author.to_le_bytes());
        bytes[20..22].copy_from_slice(&self.length.to_le_bytes());
        bytes[22..24].copy_from_slice(&self.position.to_le_bytes());
        bytes[24..26].copy_from_slice(&{ self.traits }.bits().to_le_bytes());
        bytes[26] = self.kind;
        bytes
    }

    /// Reads what [`Doc::to_bytes`] wrote.
    #[inline]
    pub fn from_bytes(bytes: &[u8; Self::SIZE]) -> Self {
        fn field<const N: usize>(bytes: &[u8; Doc::SIZE], start: usize) -> [u8; N] {
            std::array::from_fn(|offset| bytes[start + offset])
        }
        Self {
            at: i64::from_le_bytes(field(bytes, 0)),
            session: u32::from_le_bytes(field(bytes, 8)),
            back: u32::from_le_bytes(field(bytes, 12)),
            author: u32::from_le_bytes(field(bytes, 16)),
            length: u16::from_le_bytes(field(bytes, 20)),
            position: u16::from_le_bytes(field(bytes, 22)),
            traits: DocFlags::from_bits_retain(u16::from_le_bytes(field(bytes, 24))),
            kind: bytes[26],
        }
    }

    /// Whether the slot holds no memory.
    pub fn is_vacant(&self) -> bool {
        self.kind == 0
    }

    pub(super) fn is_a(&self, kind: Kind) -> bool {
        self.kind == kind.traits().code
    }

    /// Whether it is a message of a conversation.
    pub fn is_turn(&self) -> bool {
        self.is_a(Kind::Turn)
    }

    /// Whether someone chose to keep it, as opposed to its being captured or jotted down.
    pub(super) fn is_deliberate(&self) -> bool {
        Kind::from_code(self.kind).is_some_and(|kind| kind.traits().is_deliberate)
    }

    /// Whether it is current and no turn.
    pub fn is_live_note(&self) -> bool {
        !self.is_vacant() && !self.is_turn() && !self.has(DocFlags::SUPERSEDED)
    }

    /// Whether it is current and no event, and so could be a repeat.
    pub fn is_live_statement(&self) -> bool {
        Kind::from_code(self.kind).is_some_and(|kind| !kind.is_event()) && !self.has(DocFlags::SUPERSEDED)
    }

    /// Whether it has any of these [`DocFlags`].
    pub(super) fn has(&self, flags: DocFlags) -> bool {
        { self.traits }.intersects(flags)
    }

    /// Equal for two turns by one speaker.
    pub(super) fn speaker(&self) -> (u32, bool) {
        (self.author, self.has(DocFlags::ASSISTANT))
    }

    pub(super) fn is_within(&self, since: Option<Timestamp>, until: Option<Timestamp>) -> bool {
        since.is_none_or(|since| self.at >= since.as_microsecond())
            && until.is_none_or(|until| self.at <= until.as_microsecond())
    }

    /// The slot of the turn before it, given its own.
    pub(super) fn previous(&self, slot: Slot) -> Option<Slot> {
        slot.checked_sub(self.back).filter(|_| self.back > 0)
    }
}

/// The quarter of a [`Doc`] that every posting needs. On a large shelf, fetching it is most of a posting's cost.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct DocSummary {
    pub session: Slot,
    pub length: u16,
    kind: u8,
    is_assistant: bool,
}

impl DocSummary {
    pub fn of(doc: &Doc) -> Self {
        Self { session: doc.session, length: doc.length, kind: doc.kind, is_assistant: doc.has(DocFlags::ASSISTANT) }
    }

    pub fn is_vacant(self) -> bool {
        self.kind == 0
    }

    pub fn is_turn(self) -> bool {
        self.kind == Kind::Turn.traits().code
    }

    pub fn is_assistant(self) -> bool {
        self.is_assistant
    }
}

/// FNV-1a of the folded name, which must not change between releases or platforms.
pub fn author_hash(name: &str) -> u32 {
    let folded = analyser::fold(name.trim());
    folded.bytes().fold(0x811c_9dc5, |hash: u32, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)).max(1)
}
