//! The manual's numbers and rules about one memory, restated without any of the product's code.

use lorebook_api::{Code, Kind, Load, Memory, Remember, State, Timestamp, Visibility};

pub const SCOPES: [&str; 3] = ["shop", "blog", "global"];
/// Live memories of a capped tier in one scope.
pub const CAP: usize = 4;
/// `always` memories in the opening block.
pub const ITEMS: usize = 5;
pub const SUBJECTS: usize = 200;

pub fn longest(load: Load) -> usize {
    match load {
        Load::Always => 60,
        Load::Index => 120,
        _ => 600,
    }
}

/// A made-up word that no stemmer changes, and that is in no file by chance.
pub fn subject(number: usize) -> String {
    let letter = |place: usize| char::from(b"bcdfghjklmnpqrtv"[number / place % 16]);
    format!("zuq{}o{}ax", letter(1), letter(16))
}

pub fn subjects(text: &str) -> Vec<String> {
    text.to_lowercase().split_whitespace().filter(|word| word.starts_with("zuq")).map(str::to_owned).collect()
}

/// Letter case and spacing aside.
pub fn folded(text: &str) -> String {
    text.to_lowercase().split_whitespace().collect::<Vec<_>>().join(" ")
}

pub fn hours(from: Timestamp, to: Timestamp) -> f64 {
    (to.as_second() - from.as_second()).max(0) as f64 / 3600.0
}

/// What a change can change.
#[derive(Debug, Clone, PartialEq)]
pub struct Note {
    pub scope: String,
    pub name: Option<String>,
    pub description: Option<String>,
    pub content: String,
    pub load: Load,
    pub kind: Kind,
    pub block: String,
    pub tags: Vec<String>,
    pub pinned: bool,
    pub private: bool,
    pub state: State,
    pub superseded_by: Option<String>,
    /// When it was last said.
    pub at: Timestamp,
}

impl Note {
    pub fn asked(scope: &str, save: &Remember, at: Timestamp) -> Self {
        let standing = matches!(save.kind, Kind::Fact | Kind::Preference | Kind::Procedure);
        let usual = if standing { Load::Always } else { Load::Search };
        Self {
            scope: scope.to_owned(),
            name: save.name.as_ref().or(save.description.as_ref()).map(|name| name.to_lowercase()),
            description: save.description.clone(),
            content: save.content.clone(),
            load: save.load.unwrap_or(if save.description.is_some() { Load::Index } else { usual }),
            kind: save.kind,
            block: save.block.clone().unwrap_or("general".into()),
            tags: save.tags.clone(),
            pinned: save.pinned,
            private: matches!(save.kind, Kind::Preference | Kind::Turn),
            state: State::Live,
            superseded_by: None,
            at,
        }
    }

    pub fn seen(memory: &Memory) -> Self {
        let Memory {
            scope, name, description, content, load, kind, block, tags, pinned, state, superseded_by, at, ..
        } = memory.clone();
        let private = memory.visibility == Visibility::Private;
        Self { scope, name, description, content, load, kind, block, tags, pinned, private, state, superseded_by, at }
    }

    pub fn is_live(&self) -> bool {
        self.state == State::Live
    }

    pub fn is_event(&self) -> bool {
        matches!(self.kind, Kind::Decision | Kind::Error | Kind::Correction | Kind::Turn)
    }

    pub fn fades(&self) -> bool {
        self.load == Load::Search && !self.pinned
    }

    /// What decides how fast it fades.
    pub fn pace(&self) -> (Load, Kind, bool) {
        (self.load, self.kind, self.pinned)
    }

    pub fn has_settings_of(&self, other: &Self) -> bool {
        Self { content: other.content.clone(), tags: other.tags.clone(), at: other.at, ..self.clone() } == *other
    }

    /// Everything that is wrong with it, whatever else the store holds.
    pub fn faults(&self) -> Vec<Code> {
        let bad_description = self.description.as_ref().map_or(self.load == Load::Index, |text| text.contains('\n'));
        let faults = [
            (self.content.trim().is_empty(), Code::MemoryEmpty),
            (self.content.chars().count() > longest(self.load), Code::MemoryTooLong),
            (self.name.as_ref().is_some_and(|name| name.contains(' ')), Code::MemoryNameInvalid),
            (bad_description, Code::MemoryDescriptionInvalid),
        ];
        faults.into_iter().filter_map(|(applies, code)| applies.then_some(code)).collect()
    }
}

/// What time and use change.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Wear {
    /// The importance at `since`.
    pub importance: f64,
    pub since: Timestamp,
    pub uses: u32,
    /// When it was last edited, confirmed or read.
    pub touched: Timestamp,
}

impl Wear {
    /// The same, restated from today's importance. A clock that has gone back does not move `since`.
    pub fn restated(&self, note: &Note, now: Timestamp) -> Self {
        Self { importance: self.importance_at(note, now), since: self.since.max(now), ..*self }
    }

    pub fn importance_at(&self, note: &Note, now: Timestamp) -> f64 {
        let speed = match note.kind {
            _ if !note.fades() => return self.importance,
            Kind::Scratch => 3.0,
            Kind::Turn | Kind::Error => 1.0,
            Kind::Procedure => 0.3,
            _ => 0.5,
        };
        let shield = if self.uses == 0 { 1.5 } else { 1.0 / (1.0 + 0.1 * f64::from(self.uses)) };
        self.importance * 0.5_f64.powf(hours(self.since, now) / (168.0 / (speed * shield)))
    }
}
