//! What the page says after an action, and how that travels in an address.

use lorebook_api::{Memory, Omitted};

use crate::link::{Fields, Link};
use crate::words;

/// What the last action did.
#[derive(Debug, Clone, Default)]
pub struct Notice {
    /// A key of [`words::done`]. An address carries this and not the words, so no link can put words on the page.
    pub done: String,
    /// What an undo would reverse: a change, or the pair or insight that was put aside.
    pub change: Option<String>,
    /// How many memories it was done to, if several.
    pub count: Option<usize>,
    pub warnings: Vec<String>,
    pub displaced: Vec<Omitted>,
    pub similar: Vec<Memory>,
}

impl Notice {
    pub fn text(&self) -> &'static str {
        words::done(&self.done).unwrap_or_default()
    }

    pub fn is_failure(&self) -> bool {
        ["jobs-failed", "jobs-unfinished"].contains(&self.done.as_str())
    }

    /// The action that takes it back.
    pub fn undo(&self) -> &'static str {
        match self.done.as_str() {
            "keep" => "/do/reopen-pair",
            "dismissed" => "/do/reopen-insight",
            _ => "/do/undo",
        }
    }

    pub fn fits_an_address(&self) -> bool {
        self.warnings.is_empty() && self.displaced.is_empty() && self.similar.is_empty()
    }

    pub fn added_to(&self, link: &Link) -> Link {
        let count = self.count.map(|count| count.to_string()).unwrap_or_default();
        link.with("done", &self.done).with("count", count).with("change", self.change.as_deref().unwrap_or_default())
    }

    pub fn removed_from(link: &Link) -> Link {
        link.without("done").without("change").without("count")
    }

    pub fn in_address(query: &Fields) -> Option<Self> {
        let done = query.text("done").filter(|done| words::done(done).is_some())?;
        Some(Self { done, change: query.text("change"), count: query.number("count").ok()?, ..Self::default() })
    }
}
