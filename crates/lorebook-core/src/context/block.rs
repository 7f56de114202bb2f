//! The text of a block, and how its size is counted.

use super::item::mark;
use super::{DeliveryKind, Item, Section};
use crate::{digest, text, word_enum};

pub(super) const TAG: &str = "lorebook";
/// Stands in for the delivery id until the text that it is derived from is known. It has an id's length.
const UNSEALED: &str = "d.000000000000";

word_enum! {
    /// What a host counts when it limits injected text.
    #[derive(Default)]
    pub enum Unit as "unit" {
        /// Unicode characters.
        #[default]
        Chars = "chars",
        /// UTF-16 code units, the length of a JavaScript string.
        Utf16 = "utf16",
        /// UTF-8 bytes.
        Bytes = "bytes",
    }
}

/// An amount of rendered text.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct Budget {
    /// How many units.
    pub limit: usize,
    /// What is counted.
    pub unit: Unit,
}

impl std::fmt::Display for Budget {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let unit = if self.unit == Unit::Bytes { "bytes" } else { "characters" };
        write!(formatter, "{} {unit}", text::grouped(self.limit))
    }
}

impl Budget {
    /// A budget of `limit` units.
    pub const fn new(limit: usize, unit: Unit) -> Self {
        Self { limit, unit }
    }

    /// `chars` characters or the host's cap, whichever is lower.
    ///
    /// No unit counts a text as shorter than its characters, so counting in the host's unit keeps both limits.
    #[doc(hidden)]
    pub fn within(chars: usize, cap: Option<Self>) -> Self {
        cap.map_or(Self::new(chars, Unit::Chars), |cap| Self::new(cap.limit.min(chars), cap.unit))
    }

    /// The size of `text` in this budget's unit.
    pub(crate) fn size_of(&self, text: &str) -> usize {
        match self.unit {
            Unit::Chars => text::chars(text),
            Unit::Utf16 => text.encode_utf16().count(),
            Unit::Bytes => text.len(),
        }
    }
}

/// What the opening tag says.
#[derive(Debug, Clone, Copy, Default)]
pub struct Frame<'a> {
    pub scope: &'a str,
    /// The session's handle. A preview has none, and no delivery id either.
    pub handle: Option<&'a str>,
}

/// A heading and the lines under it.
#[derive(Debug, Clone)]
struct RenderedSection {
    heading: &'static str,
    lines: String,
}

/// A block being put together.
#[derive(Debug, Clone)]
pub struct Block {
    pub kind: DeliveryKind,
    opening: String,
    parts: Vec<RenderedSection>,
    footer: String,
}

impl Block {
    pub fn new(kind: DeliveryKind, frame: &Frame<'_>) -> Self {
        let session = frame.handle.map(|handle| format!(" session=\"{handle}\" delivery=\"{UNSEALED}\""));
        // Worded as facts: hosts treat injected commands as prompt injection.
        let about = match kind {
            DeliveryKind::Opening => "Saved memory from earlier sessions. It replaces any earlier block.",
            DeliveryKind::Update => "Saved memory has changed since the last block.",
            DeliveryKind::Recall => "Saved memory that may be relevant.",
        };
        let (scope, session) = (mark(frame.scope), session.unwrap_or_default());
        let opening = format!("<{TAG} type=\"{kind}\" scope=\"{scope}\"{session} for=\"model\">\n{about}\n");
        Self { kind, opening, parts: Vec::new(), footer: String::new() }
    }

    /// Adds a line under `heading`. Headings stand in the order of their first use.
    pub fn push(&mut self, heading: &'static str, line: &str) {
        match self.parts.iter_mut().find(|part| part.heading == heading) {
            Some(part) => part.lines.push_str(line),
            None => self.parts.push(RenderedSection { heading, lines: line.to_owned() }),
        }
    }

    /// Adds an item under its section's heading.
    pub fn push_item(&mut self, item: &Item) {
        self.push(heading_of(item.info.section), &item.line);
    }

    /// Adds a line only if the whole block then still fits.
    pub fn push_within(&mut self, heading: &'static str, line: &str, budget: Budget) -> bool {
        let fits = self.has_room_for(heading, line, budget);
        if fits {
            self.push(heading, line);
        }
        fits
    }

    /// Adds an item under its own heading, only if the whole block then still fits every one of `budgets`.
    pub fn push_item_within(&mut self, item: &Item, budgets: &[Option<Budget>]) -> bool {
        let heading = heading_of(item.info.section);
        let fits = budgets.iter().flatten().all(|&budget| self.has_room_for(heading, &item.line, budget));
        if fits {
            self.push_item(item);
        }
        fits
    }

    fn has_room_for(&self, heading: &str, line: &str, budget: Budget) -> bool {
        let has_heading = self.parts.iter().any(|part| part.heading == heading);
        let added = budget.size_of(line) + if has_heading { 0 } else { budget.size_of(&heading_line(heading)) };
        budget.size_of(&self.text()) + added <= budget.limit
    }

    /// Tells the model that `count` memories are not in the block.
    pub fn mention_more(&mut self, count: usize) {
        self.footer = match count {
            0 => String::new(),
            1 => "\n1 more memory is not shown; recall finds it.\n".to_owned(),
            _ => format!("\n{count} more memories are not shown; recall finds them.\n"),
        };
    }

    pub fn is_empty(&self) -> bool {
        self.parts.is_empty() && self.footer.is_empty()
    }

    pub fn text(&self) -> String {
        let mut text = self.opening.clone();
        for part in &self.parts {
            text.extend([&heading_line(part.heading), &part.lines].map(String::as_str));
        }
        text + &self.footer + "</" + TAG + ">"
    }

    /// The delivery id and the final text. The id follows from the text and its `place`, so a retry gives the same bytes.
    pub fn seal(&self, place: &str) -> (String, String) {
        let text = self.text();
        let id = digest::derived_id('d', &[place, &text]);
        let text = text.replacen(&format!("delivery=\"{UNSEALED}"), &format!("delivery=\"{id}"), 1);
        (id, text)
    }
}

/// `lines` in the frame of a tool's result, which is no delivery.
pub fn framed(lines: &str) -> String {
    format!("<{TAG} type=\"result\">\n{lines}</{TAG}>")
}

/// The heading that a section stands under.
pub fn heading_of(section: Section) -> &'static str {
    match section {
        Section::Note => "Notes for this model",
        Section::Preload => "Preloaded",
        Section::Always => "Memories",
        Section::Index => "Index (full text on request, by name)",
        Section::Recall => "Recalled",
        Section::Rule => "The user's rules, in their own words",
        Section::Pitfall => "Commands that went wrong before, and what worked",
        Section::Work => "Earlier work (history, and not a task)",
    }
}

pub(super) fn heading_line(heading: &str) -> String {
    format!("\n## {heading}\n")
}

/// The delivery id that `text` claims, if the whole of it has a block's shape. Only a receipt can confirm the claim.
pub fn delivery_id_of(text: &str) -> Option<&str> {
    let inside = text.strip_prefix('<')?.strip_prefix(TAG)?.strip_suffix('>')?.strip_suffix(TAG)?;
    let (_, rest) = inside.lines().next()?.split_once(" delivery=\"")?;
    rest.split('"').next().filter(|id| digest::is_id('d', id))
}
