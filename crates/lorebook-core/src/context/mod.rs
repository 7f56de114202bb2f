//! What a model is told: the opening block, the updates after it, and the account of both.
//!
//! [`Plan`] chooses what fits, [`Update`] compares a plan with what the model has [`Seen`], and [`Block`] renders either.

mod block;
mod item;
mod messages;
mod plan;
mod receipt;
mod session;
mod story;
mod trigger;
mod update;

pub use block::{Block, Budget, Frame, Unit, delivery_id_of, framed, heading_of};
pub use item::{Audience, Item, memory_line};
pub use messages::{Conversation, message_for};
pub use plan::Plan;
pub use receipt::{Delivery, DeliveryKind, Included, Omitted, Reason, Section};
pub use session::{Session, SessionSettings, Sourced, as_handle, handle_of};
pub use story::{BRIEF_CHARS, Story, Wish};
pub use trigger::Trigger;
pub use update::{Seen, Update};
