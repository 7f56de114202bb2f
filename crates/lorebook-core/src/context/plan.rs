//! Choosing what goes in the opening block.

use std::cmp::Reverse;

use super::block::{heading_line, heading_of};
use super::{Audience, Block, Budget, DeliveryKind, Frame, Item, Omitted, Reason, Section};
use crate::facts::{self, FactLink};
use crate::overrides::Overrides;
use crate::settings::Settings;
use crate::{Load, MemoryId, Record, Timestamp, model, text};

/// The view that a model should have now.
#[derive(Debug, Clone)]
pub struct Plan {
    /// What is sent, in the order that it is sent.
    pub included: Vec<Item>,
    /// What applies, but lacks room.
    pub unplaced: Vec<Item>,
    /// Everything left out, `unplaced` too.
    pub omitted: Vec<Omitted>,
    /// The lessons that are sent only when their subject comes up.
    pub reserve: Vec<Item>,
    pub budget: Budget,
}

struct Candidate<'a> {
    record: &'a Record,
    item: Item,
    inherited: bool,
    size: usize,
    placed: bool,
}

impl Plan {
    /// Plans a block from the live `always` and `index` memories and the preloads, given newest first.
    pub fn new(
        records: &[Record],
        overrides: &Overrides,
        audience: &Audience<'_>,
        frame: &Frame<'_>,
        budget: Budget,
        settings: &Settings,
        now: Timestamp,
    ) -> Self {
        let mut omitted = Vec::new();
        let mut candidates = Vec::new();
        for record in records.iter().filter(|record| record.load != Load::Search || audience.preloads(record)) {
            if let Some(hider) = overrides.hider_of(record) {
                omitted.push(Omitted { by: Some(hider.to_owned()), ..audience.omit(record, Reason::Overridden) });
            } else if let Some(reason) = withheld(record, audience, settings, now) {
                omitted.push(audience.omit(record, reason));
            } else {
                let item = Item::standing(record, section_of(record, audience), audience);
                let (inherited, size) = (audience.inherits(record), budget.size_of(&item.line));
                candidates.push(Candidate { record, item, inherited, size, placed: false });
            }
        }
        candidates.sort_by(|a, b| a.priority().cmp(&b.priority()));
        // An agent's note never takes the room of the user's own.
        let is_users = |id: &MemoryId| records.iter().any(|record| record.id == *id && !record.by_agent);
        let goes_ahead = |link: &&FactLink| link.is_firm() && !(link.newer.by_agent && is_users(&link.older));
        newer_first(&mut candidates, audience.links.iter().filter(goes_ahead).collect());

        let expired = omitted.iter().filter(|omitted| omitted.reason == Reason::Expired).count();
        let mut room = Room::new(frame, budget, expired, settings);
        room.fill(&mut candidates);
        if candidates.iter().any(|candidate| !candidate.placed) {
            // The footer that counts the rest needs room too.
            room = Room::new(frame, budget, expired + candidates.len(), settings);
            room.fill(&mut candidates);
        }

        let (mut placed, unplaced): (Vec<_>, Vec<_>) = candidates.into_iter().partition(|candidate| candidate.placed);
        omitted
            .extend(unplaced.iter().map(|candidate| audience.omit(candidate.record, room.reason_against(candidate))));
        let index_start = placed.partition_point(|candidate| candidate.section() != Section::Index);
        placed[index_start..].sort_by(|a, b| a.record.label().cmp(b.record.label()));
        newer_first(&mut placed, audience.links.iter().collect());
        let items = |candidates: Vec<Candidate<'_>>| candidates.into_iter().map(|candidate| candidate.item).collect();
        Self { included: items(placed), unplaced: items(unplaced), omitted, reserve: Vec::new(), budget }
    }

    /// Those of `items` that fit in `room` of an opening block, the others, and the room taken. The first have priority.
    pub fn share_out(items: Vec<Item>, room: usize, budget: Budget) -> (Vec<Item>, Vec<Item>, usize) {
        let (mut used, mut sections) = (0, Vec::new());
        let (mut placed, reserve): (Vec<_>, Vec<_>) = items.into_iter().partition(|item| {
            let heading =
                if sections.contains(&item.info.section) { "" } else { &heading_line(heading_of(item.info.section)) };
            let size = budget.size_of(heading) + budget.size_of(&item.line);
            let fits = used + size <= room;
            if fits {
                used += size;
                sections.push(item.info.section);
            }
            fits
        });
        placed.sort_by_key(|item| item.info.section);
        (placed, reserve, used)
    }

    /// The opening block. It is empty when there is nothing to say, or no room to say it.
    pub fn opening(&self, frame: &Frame<'_>) -> Block {
        let mut block = Block::new(DeliveryKind::Opening, frame);
        self.included.iter().for_each(|item| block.push_item(item));
        if !self.included.is_empty() || !self.unplaced.is_empty() {
            let findable = |omitted: &&Omitted| omitted.reason.is_lack_of_room() || omitted.reason == Reason::Expired;
            block.mention_more(self.omitted.iter().filter(findable).count());
        }
        if self.budget.size_of(&block.text()) > self.budget.limit {
            block.mention_more(0);
        }
        block
    }

    /// The characters that the lines of `section` take.
    pub fn chars_in(&self, section: Section) -> usize {
        chars_of(&self.included, section)
    }

    /// The characters that the lines of `section` would take if all had room.
    pub fn chars_wanted(&self, section: Section) -> usize {
        self.chars_in(section) + chars_of(&self.unplaced, section)
    }
}

/// Reorders within each section.
fn newer_first(candidates: &mut [Candidate<'_>], links: Vec<&FactLink>) {
    for section in candidates.chunk_by_mut(|one, other| one.section() == other.section()) {
        facts::newer_first(section, &links, |candidate| &candidate.record.id);
    }
}

fn chars_of(items: &[Item], section: Section) -> usize {
    items.iter().filter(|item| item.info.section == section).map(|item| text::chars(&item.line)).sum()
}

fn withheld(record: &Record, audience: &Audience<'_>, settings: &Settings, now: Timestamp) -> Option<Reason> {
    if audience.mutes(record) {
        Some(Reason::Muted)
    } else if !model::admits(&record.models, audience.model) {
        Some(Reason::OtherModel)
    } else if settings.retention.is_expired(record, now) && !audience.preloads(record) {
        Some(Reason::Expired)
    } else {
        None
    }
}

fn section_of(record: &Record, audience: &Audience<'_>) -> Section {
    match record.load {
        Load::Always if !record.models.is_empty() => Section::Note,
        _ if audience.preloads(record) => Section::Preload,
        Load::Always => Section::Always,
        Load::Index | Load::Search => Section::Index,
    }
}

impl Candidate<'_> {
    fn section(&self) -> Section {
        self.item.info.section
    }

    /// Lower goes first. The sort is stable, so memories edited at the same instant stay newest first.
    fn priority(&self) -> impl Ord {
        let (by_agent, recency) = (self.record.by_agent, Some(Reverse((self.record.pinned, self.record.updated_at))));
        match self.section() {
            Section::Note => (Section::Note, false, !self.inherited, self.record.label(), None),
            Section::Preload => (Section::Preload, false, false, self.record.label(), None),
            Section::Always => (Section::Always, by_agent, self.inherited, "", recency),
            section => (section, by_agent, false, "", recency),
        }
    }
}

/// The space in a block, as it is given out.
struct Room<'a> {
    settings: &'a Settings,
    budget: Budget,
    /// What the frame and the footer leave.
    capacity: usize,
    used: usize,
    always_items: usize,
    headings: Vec<Section>,
}

impl<'a> Room<'a> {
    fn new(frame: &Frame<'_>, budget: Budget, more: usize, settings: &'a Settings) -> Self {
        let mut empty = Block::new(DeliveryKind::Opening, frame);
        empty.mention_more(more);
        let capacity = budget.limit.saturating_sub(budget.size_of(&empty.text()));
        Self { settings, budget, capacity, used: 0, always_items: 0, headings: Vec::new() }
    }

    /// The two guaranteed shares are served first, and take only what they need. The rest goes by priority.
    fn fill(&mut self, candidates: &mut [Candidate<'_>]) {
        candidates.iter_mut().for_each(|candidate| candidate.placed = false);
        let context = &self.settings.context;
        let part = |whole: usize, share: f64| (whole as f64 * share) as usize;

        let index = candidates.iter_mut().filter(|candidate| candidate.section() == Section::Index);
        self.place(index, part(self.budget.limit, context.index_share), context.items);

        let inherited = candidates.iter_mut().filter(|c| c.section() == Section::Always && c.inherited);
        self.place(
            inherited,
            part(self.budget.limit, context.inherited_share),
            part(context.items, context.inherited_share),
        );

        self.place(candidates.iter_mut().filter(|candidate| !candidate.placed), self.capacity, context.items);
    }

    fn place<'c, 'r: 'c>(&mut self, queue: impl Iterator<Item = &'c mut Candidate<'r>>, share: usize, items: usize) {
        let end = self.capacity.min(self.used + share);
        for candidate in queue {
            let section = candidate.section();
            let is_counted = section == Section::Always;
            let heading = if self.headings.contains(&section) { 0 } else { self.heading_size(section) };
            if self.used + heading + candidate.size <= end && !(is_counted && self.always_items >= items) {
                candidate.placed = true;
                self.used += heading + candidate.size;
                self.always_items += usize::from(is_counted);
                self.headings.extend((heading > 0).then_some(section));
            }
        }
    }

    fn heading_size(&self, section: Section) -> usize {
        self.budget.size_of(&heading_line(heading_of(section)))
    }

    fn reason_against(&self, candidate: &Candidate<'_>) -> Reason {
        if candidate.size + self.heading_size(candidate.section()) > self.capacity {
            Reason::TooLong
        } else if candidate.section() == Section::Always && self.always_items >= self.settings.context.items {
            Reason::TooMany
        } else {
            Reason::BudgetExhausted
        }
    }
}
