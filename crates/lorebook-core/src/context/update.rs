//! The differences between what a model has seen and what it should see.

use super::{Block, Budget, Delivery, DeliveryKind, Frame, Included, Item, Plan, Section, Unit};

const REMOVED: &str = "Removed (these no longer apply)";
const TOO_LONG: &str = "Removed for lack of room (these have changed, and can be read by name)";
const ADDED: &str = "Added";
const CHANGED: &str = "Changed (these replace the earlier text)";
const ADDED_TO_INDEX: &str = "Added to the index";
const CHANGED_IN_INDEX: &str = "Changed in the index (any text read earlier is out of date)";

/// What the blocks still in a conversation add up to.
#[derive(Debug, Clone, Default)]
pub struct Seen {
    pub has_opening: bool,
    /// What the opening block and its updates hold.
    pub standing: Vec<Included>,
    /// What was sent as a match.
    pub recalled: Vec<Included>,
    /// The handles of the sessions whose records were sent. History is never withdrawn.
    pub told_of: Vec<String>,
}

impl Seen {
    /// Replays deliveries in the order in which the model met them.
    pub fn replay<'a>(deliveries: impl IntoIterator<Item = &'a Delivery>) -> Self {
        let mut seen = Self::default();
        for delivery in deliveries {
            if delivery.kind == DeliveryKind::Opening {
                seen.has_opening = true;
                seen.standing.clear();
            }
            seen.standing.retain(|item| !delivery.removed.contains(&item.id));
            seen.recalled.retain(|item| !delivery.removed.contains(&item.id));
            for item in &delivery.included {
                if item.section == Section::Work {
                    seen.told_of.push(item.id.clone());
                    continue;
                }
                seen.recalled.retain(|earlier| earlier.id != item.id || earlier.digest == item.digest);
                let list = if item.section == Section::Recall { &mut seen.recalled } else { &mut seen.standing };
                list.retain(|earlier| earlier.id != item.id);
                list.push(item.clone());
            }
        }
        seen
    }

    /// Whether the model holds a memory that has since been erased. Its name is gone, so no update can withdraw it.
    pub fn holds_erased(&self) -> bool {
        self.standing.iter().any(|item| item.digest.is_empty())
    }

    /// Whether the model has the text of this memory. An index line is not its text.
    pub fn has_text_of(&self, id: &str) -> bool {
        self.standing.iter().chain(&self.recalled).any(|item| item.id == id && item.section != Section::Index)
    }
}

/// A block of differences, with its account.
#[derive(Debug, Clone)]
pub struct Update {
    pub block: Block,
    pub included: Vec<Included>,
    pub removed: Vec<String>,
}

impl Update {
    /// Brings the model from `seen` to `plan`. `withdrawn` are earlier matches that no longer hold.
    ///
    /// What does not fit the host's `cap` is still a difference at the next turn, and goes then. Removals go first, because
    /// a wrong memory does more harm than a missing one.
    pub fn new(seen: &Seen, plan: &Plan, withdrawn: &[&Included], frame: &Frame<'_>, cap: Option<Budget>) -> Self {
        let budget = cap.unwrap_or(Budget::new(usize::MAX, Unit::Chars));
        let mut update = Self { block: Block::new(DeliveryKind::Update, frame), included: vec![], removed: vec![] };
        let mut changed = Vec::new();
        for earlier in &seen.standing {
            let current = plan
                .included
                .iter()
                .chain(&plan.unplaced)
                .chain(&plan.reserve)
                .find(|item| item.info.id == earlier.id && item.info.section != Section::Recall);
            match current.filter(|item| item.info.label() == earlier.label()) {
                Some(item) if is_same(&item.info, earlier) => {}
                Some(item) if fits_alone(item, frame, plan.budget) => changed.push(item),
                Some(_) => update.remove(TOO_LONG, earlier.label(), &earlier.id, budget),
                None => update.remove(REMOVED, earlier.label(), &earlier.id, budget),
            }
        }
        for earlier in withdrawn {
            update.remove(REMOVED, &earlier.id, &earlier.id, budget);
        }
        for item in changed {
            update.add(item, heading(item, CHANGED, CHANGED_IN_INDEX), budget);
        }
        // A fact that an older one brings along is sent once, as a match is.
        let has_been_sent = |item: &Item| {
            let is_it = |earlier: &Included| (&earlier.id, &earlier.digest) == (&item.info.id, &item.info.digest);
            item.info.section == Section::Recall && seen.recalled.iter().any(is_it)
        };
        for item in plan.included.iter().filter(|item| !has_been_sent(item)) {
            // A label that the model still knows must be withdrawn before another memory can take it.
            let clashes = |earlier: &Included| earlier.id == item.info.id || earlier.label() == item.info.label();
            if !seen.standing.iter().any(|earlier| clashes(earlier) && !update.removed.contains(&earlier.id)) {
                update.add(item, heading(item, ADDED, ADDED_TO_INDEX), budget);
            }
        }
        let is_unknown = |item: &&Item| seen.standing.iter().all(|earlier| earlier.id != item.info.id);
        update.mention_more(plan.unplaced.iter().filter(is_unknown).count(), budget);
        update
    }

    /// The count is never sent alone, since it would then be due again at every turn.
    fn mention_more(&mut self, count: usize, budget: Budget) {
        if !self.block.is_empty() {
            self.block.mention_more(count);
        }
        if budget.size_of(&self.block.text()) > budget.limit {
            self.block.mention_more(0);
        }
    }

    fn remove(&mut self, heading: &'static str, label: &str, id: &str, budget: Budget) {
        if self.block.push_within(heading, &format!("- [{label}]\n"), budget) {
            self.removed.push(id.to_owned());
        }
    }

    fn add(&mut self, item: &Item, heading: &'static str, budget: Budget) {
        if self.block.push_within(heading, &item.line, budget) {
            self.included.push(item.info.clone());
        }
    }
}

fn is_same(current: &Included, earlier: &Included) -> bool {
    let is_index = |item: &Included| item.section == Section::Index;
    // A lesson's date and example change with each new case, which is no news.
    matches!(current.section, Section::Rule | Section::Pitfall)
        || (&current.digest, &current.line_digest, is_index(current))
            == (&earlier.digest, &earlier.line_digest, is_index(earlier))
}

fn heading(item: &Item, for_text: &'static str, for_index: &'static str) -> &'static str {
    match item.info.section {
        Section::Index => for_index,
        Section::Rule | Section::Pitfall => super::heading_of(item.info.section),
        Section::Note | Section::Preload | Section::Always | Section::Recall | Section::Work => for_text,
    }
}

fn fits_alone(item: &Item, frame: &Frame<'_>, budget: Budget) -> bool {
    Block::new(DeliveryKind::Update, frame).push_within(heading(item, CHANGED, CHANGED_IN_INDEX), &item.line, budget)
}
