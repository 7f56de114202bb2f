//! The account of one delivery. It holds names, sizes and digests, and never a memory's text.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Timestamp, word_enum};

word_enum! {
    /// The part of a block that a memory is in.
    #[derive(Default)]
    pub enum Section as "section" {
        /// A note for the session's model.
        Note = "note",
        /// A whole text that the session asked for.
        Preload = "preload",
        /// An `always` memory.
        #[default]
        Always = "always",
        /// A name and a description.
        Index = "index",
        /// A match for the user's prompt.
        Recall = "recall",
        /// A standing rule that has been learnt.
        Rule = "rule",
        /// A pitfall that has been learnt.
        Pitfall = "pitfall",
        /// The record of a session's work.
        Work = "work",
    }
}

word_enum! {
    /// Why a memory was left out of a block.
    #[derive(Default)]
    pub enum Reason as "reason" {
        /// The project has its own of the same name or block.
        Overridden = "overridden",
        /// The session muted it.
        Muted = "muted",
        /// It is a note for another model.
        OtherModel = "other_model",
        /// Nobody has edited, confirmed or read it for too long.
        Expired = "expired",
        /// The block already had as many items as it takes.
        TooMany = "too_many",
        /// It would not fit even in an otherwise empty block.
        TooLong = "too_long",
        /// It did not fit in the room that was left.
        #[default]
        BudgetExhausted = "budget_exhausted",
    }
}

impl Reason {
    /// Whether the memory applies, and only lacked room.
    #[doc(hidden)]
    pub const fn is_lack_of_room(self) -> bool {
        matches!(self, Self::TooMany | Self::TooLong | Self::BudgetExhausted)
    }
}

word_enum! {
    /// What a delivery was.
    #[derive(Default)]
    #[non_exhaustive]
    pub enum DeliveryKind as "kind of delivery" {
        /// The whole view, which replaces any earlier one.
        #[default]
        Opening = "opening",
        /// Differences from what the model had seen.
        Update = "update",
        /// Matches alone.
        Recall = "recall",
    }
}

/// A memory that a block carries.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Included {
    /// The memory's id.
    pub id: String,
    /// Its name, if it has one.
    pub name: Option<String>,
    /// The name of its project, or `global`.
    pub scope: String,
    /// Where in the block it is.
    pub section: Section,
    /// The size of its content, overlay included.
    pub chars: usize,
    /// The first 12 hex digits of the SHA-256 of its content, overlay included.
    pub digest: String,
    /// A digest of the line that the model saw, marks included.
    pub line_digest: String,
    /// Whether it was marked as possibly stale.
    pub stale: bool,
}

impl Included {
    /// What the block calls it.
    pub fn label(&self) -> &str {
        self.name.as_deref().unwrap_or(&self.id)
    }
}

/// A memory that a block leaves out.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Omitted {
    /// The memory's id.
    pub id: String,
    /// Its name, if it has one.
    pub name: Option<String>,
    /// The name of its project, or `global`.
    pub scope: String,
    /// Why it is left out.
    pub reason: Reason,
    /// The name or id of the project's memory that overrides it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub by: Option<String>,
}

impl Omitted {
    /// Its name, or else its id.
    pub fn label(&self) -> &str {
        self.name.as_deref().unwrap_or(&self.id)
    }
}

/// One block that a session was given.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Delivery {
    /// The id that the block carries.
    pub id: String,
    /// What it was.
    pub kind: DeliveryKind,
    /// When it was made.
    #[schemars(with = "crate::time::Rfc3339")]
    pub at: Timestamp,
    /// The model that it was made for.
    pub model: Option<String>,
    /// The size of the whole block.
    pub chars: usize,
    /// A digest of the whole block, by which it is recognised in a message list.
    pub digest: String,
    /// The size of the index in the view that it brought the model to.
    pub index_chars: usize,
    /// What it carried.
    pub included: Vec<Included>,
    /// The ids of the memories that it withdrew.
    pub removed: Vec<String>,
    /// What the view left out.
    pub omitted: Vec<Omitted>,
}

impl Delivery {
    /// The ids of all that it carried, withdrew or left out, and of what overrode the last, unless that has a name.
    #[doc(hidden)]
    pub fn ids(&self) -> impl Iterator<Item = &String> {
        let omitted = self.omitted.iter().flat_map(|omitted| omitted.by.iter().chain([&omitted.id]));
        self.included.iter().map(|item| &item.id).chain(&self.removed).chain(omitted)
    }

    /// Drops what could give away an erased memory's text. Its id stays, so that the next update withdraws it.
    #[doc(hidden)]
    pub fn erase(&mut self, id: &str) {
        for item in self.included.iter_mut().filter(|item| item.id == id) {
            *item =
                Included { id: id.to_owned(), scope: item.scope.clone(), section: item.section, ..Included::default() };
        }
        self.omitted.retain(|omitted| omitted.id != id);
        self.omitted.iter_mut().for_each(|omitted| omitted.by = None);
    }
}
