//! The kinds of memory, and how each behaves. A new kind is a variant and a row of [`Kind::traits`].

use crate::{Load, Visibility, word_enum};

word_enum! {
    /// What sort of thing a memory is.
    #[derive(Default)]
    #[non_exhaustive]
    pub enum Kind as "kind" {
        /// Something that is true.
        #[default]
        Fact = "fact",
        /// How a person likes things done.
        Preference = "preference",
        /// How to do something.
        Procedure = "procedure",
        /// A choice that was made.
        Decision = "decision",
        /// Something that failed.
        Error = "error",
        /// A person setting the agent right.
        Correction = "correction",
        /// One message of a conversation.
        Turn = "turn",
        /// A working note that soon stops mattering.
        Scratch = "scratch",
    }
}

/// Which of the `decay.*_speed` settings a kind fades at.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MemoryClass {
    Working,
    Episodic,
    Semantic,
    Procedural,
}

/// Everything that the rules need to know of a [`Kind`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct KindTraits {
    /// Its byte in the stored index, so never changed or reused. Zero is a vacant slot.
    pub code: u8,
    pub class: MemoryClass,
    pub default_load: Load,
    pub default_visibility: Visibility,
    /// A repeat is new evidence rather than a duplicate.
    pub is_event: bool,
    /// Someone chose to keep it, as opposed to its being captured or jotted down.
    pub is_deliberate: bool,
    /// It is worth consolidating, and may be promoted if it is much used.
    pub is_lasting: bool,
    /// An agent's tools offer to save one.
    pub is_offered_to_agents: bool,
}

impl Kind {
    #[doc(hidden)]
    #[rustfmt::skip]
    pub const fn traits(self) -> KindTraits {
        use {Load::*, MemoryClass::*, Visibility::*};
        let (code, class, default_load, default_visibility, is_event, is_deliberate, is_lasting, is_offered_to_agents) =
            match self {
                //                                                   event  delib. lasting offered
                Self::Fact       => (1, Semantic,   Always, Shared,  false, true,  true,   true),
                Self::Preference => (2, Semantic,   Always, Private, false, true,  true,   true),
                Self::Procedure  => (3, Procedural, Always, Shared,  false, true,  true,   true),
                Self::Decision   => (4, Semantic,   Search, Shared,  true,  true,  true,   true),
                Self::Error      => (5, Episodic,   Search, Shared,  true,  false, true,   true),
                Self::Correction => (6, Semantic,   Search, Shared,  true,  false, true,   false),
                Self::Turn       => (7, Episodic,   Search, Private, true,  false, false,  false),
                Self::Scratch    => (8, Working,    Search, Shared,  false, false, false,  true),
            };
        KindTraits { code, class, default_load, default_visibility, is_event, is_deliberate, is_lasting, is_offered_to_agents }
    }

    /// Whether a repeat is new evidence rather than a duplicate.
    pub const fn is_event(self) -> bool {
        self.traits().is_event
    }

    pub(crate) fn from_code(code: u8) -> Option<Self> {
        Self::ALL.iter().copied().find(|kind| kind.traits().code == code)
    }
}

#[test]
fn every_kind_has_a_code_of_its_own() {
    assert_eq!(Kind::from_code(0), None);
    assert!(Kind::ALL.iter().all(|&kind| Kind::from_code(kind.traits().code) == Some(kind)));
}
