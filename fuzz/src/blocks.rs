//! Rendering and replay. The input is a JSON object a line: a memory to put in a `slot`, a slot to `forget`, or a turn.
//!
//! The model here knows only the text that it is sent. What it then believes must be what the receipts say, whatever the
//! memories hold.

use std::collections::BTreeMap;

use lorebook_core::capture::without_exclusions;
use lorebook_core::context::{
    Audience, Block, Budget, Delivery, DeliveryKind, Frame, Included, Item, Plan, Seen, Unit, Update, delivery_id_of,
    framed, memory_line,
};
use lorebook_core::native::Line;
use lorebook_core::overrides::Overrides;
use lorebook_core::settings::Settings;
use lorebook_core::{MemoryId, Record, build, digest, names, text, validation};
use serde_json::Value;

use super::now;

pub fn check(input: &[u8]) {
    let mut session = Session { scope: "shop".to_owned(), ..Session::default() };
    for step in input.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice::<Value>(line).ok()) {
        let number = |key: &str| step[key].as_u64().map(|number| (number % 20_000) as usize);
        if let Some(slot) = number("slot") {
            session.save(slot, step);
        } else if let Some(slot) = number("forget") {
            session.memories.remove(&slot);
        } else if let Some(name) = step["project"].as_str() {
            session.scope = names::project(name).unwrap_or(session.scope);
        } else {
            let unit = step["unit"].as_str().and_then(|unit| unit.parse().ok()).unwrap_or_default();
            session.turn(number("budget").unwrap_or(8_000), number("cap").map(|cap| Budget::new(cap, unit)));
        }
    }
    let plan = session.turn(8_000, None);
    for item in &plan.included {
        assert_eq!(session.believed.get(item.info.label()), Some(&item.line), "the model lacks what is due");
    }
    let lines: Vec<&String> = plan.included.iter().chain(&plan.unplaced).map(|item| &item.line).collect();
    assert!(session.believed.values().all(|line| lines.contains(&line)), "the model believes what no longer holds");
    let sent = session.receipts.len();
    session.turn(8_000, None);
    assert_eq!(session.receipts.len(), sent, "a block is sent when nothing has changed");
}

#[derive(Default)]
struct Session {
    scope: String,
    memories: BTreeMap<usize, Record>,
    receipts: Vec<Delivery>,
    /// Each line that the model holds to be true, by its label.
    believed: BTreeMap<String, String>,
}

impl Session {
    fn save(&mut self, slot: usize, line: Value) {
        let Ok(Line::Memory(memory)) = Line::read(line, 0, now(), None) else { return };
        let record = Record { id: MemoryId::new(digest::id('m', slot as u64)), ..*memory };
        let is_rival = |other: &Record| {
            other.id != record.id && other.is_global() == record.is_global() && other.label() == record.label()
        };
        let is_valid = validation::check(&record, &Settings::default().limits).is_ok();
        if !is_valid || !record.is_live() || self.memories.values().any(is_rival) {
            return;
        }
        let audience = Audience { scope: &self.scope, outdated: &record.cites, ..Audience::default() };
        let recalled = Item::recalled(&record, &record.content, &audience).line;
        let result = framed(&(recalled + &memory_line(&record.tags, &record.content)));
        assert_eq!(entries(&result).len(), 2, "two memories are not two entries in {result}");
        self.memories.insert(slot, record);
    }

    fn turn(&mut self, chars: usize, cap: Option<Budget>) -> Plan {
        let (settings, records) = (Settings::default(), self.memories.values().cloned().collect::<Vec<_>>());
        let outdated: Vec<_> = records.iter().flat_map(|record| record.cites.clone()).collect();
        let audience = Audience { scope: &self.scope, model: Some("m1"), outdated: &outdated, ..Audience::default() };
        let frame = Frame { scope: &self.scope, handle: Some("s.000000000000") };
        let (overrides, budget) = (Overrides::of(&records, &settings.retention, now()), Budget::within(chars, cap));
        let plan = Plan::new(&records, &overrides, &audience, &frame, budget, &settings, now());

        let seen = Seen::replay(&self.receipts);
        if seen.has_opening {
            let Update { block, included, removed } = Update::new(&seen, &plan, &[], &frame, cap);
            self.send(&block, included, removed, cap.unwrap_or(Budget::new(usize::MAX, Unit::Chars)));
        } else {
            let included = plan.included.iter().map(|item| item.info.clone()).collect();
            self.send(&plan.opening(&frame), included, Vec::new(), budget);
        }
        let standing = Seen::replay(&self.receipts).standing;
        let mut receipted: Vec<_> = standing.iter().map(|item| (item.label(), item.line_digest.clone())).collect();
        receipted.sort();
        let believed: Vec<_> = self.believed.iter().map(|(label, line)| (&**label, digest::short(line))).collect();
        assert_eq!(believed, receipted, "the model and the receipts disagree");
        plan
    }

    fn send(&mut self, block: &Block, included: Vec<Included>, removed: Vec<String>, budget: Budget) {
        if block.is_empty() {
            return assert!(included.is_empty() && removed.is_empty(), "an empty block has a receipt");
        }
        let (id, text) = block.seal("place");
        let size = match budget.unit {
            Unit::Bytes => text.len(),
            Unit::Utf16 => text.encode_utf16().count(),
            _ => text.chars().count(),
        };
        assert!(size <= budget.limit, "a block is over its budget");
        assert_eq!(delivery_id_of(&text), Some(&*id), "a block is not recognised");
        assert_eq!(without_exclusions(&format!("before{text}")), "before", "a block would be captured");
        let entries = entries(&text);
        assert_eq!(entries.len(), included.len() + removed.len(), "the receipt miscounts {text}");
        if block.kind == DeliveryKind::Opening {
            self.believed.clear();
        }
        for (heading, line) in entries {
            let label = line[3..].split([']', ';']).next().unwrap_or_default().to_owned();
            if heading.starts_with("Removed") {
                assert!(self.believed.remove(&label).is_some(), "the model never had what is removed");
            } else {
                let earlier = self.believed.insert(label, line);
                assert_eq!(earlier.is_some(), heading.starts_with("Changed"), "a line is under the wrong heading");
            }
        }
        self.receipts.push(build!(Delivery { id, kind: block.kind, included, removed }));
    }
}

/// Each entry of a block with its heading, read as loosely as a model might.
fn entries(block: &str) -> Vec<(&str, String)> {
    let letters: String =
        block.to_lowercase().chars().filter(|&c| !text::is_blank(c.encode_utf8(&mut [0; 4]))).collect();
    let tags = (letters.matches("<lorebook").count(), letters.matches("</lorebook").count());
    assert!(tags == (1, 1) && letters.ends_with("</lorebook>"), "the frame is forged or closed in {block}");
    assert!(!block.contains(|c: char| c.is_control() && !"\n\t".contains(c)), "a block holds a control character");

    let (mut heading, mut entries) = ("", Vec::<(&str, String)>::new());
    for line in block.split(text::is_line_break) {
        if let Some(title) = line.strip_prefix("## ") {
            heading = title;
        } else if line.starts_with("- [") {
            entries.push((heading, format!("{line}\n")));
        } else if line.starts_with("  |") {
            entries.last_mut().expect("a continuation follows an entry").1.extend([line, "\n"]);
        } else {
            let is_ours = ["<lorebook ", "</lorebook>", "Saved memory "].iter().any(|start| line.starts_with(start));
            assert!(is_ours || line.is_empty() || line.contains(" not shown; recall finds "), "{line:?} stands alone");
        }
    }
    entries
}
