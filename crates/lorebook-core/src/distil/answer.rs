//! Reading the model's answer. It is outside input, and only what the sessions bear out is believed.

use serde::Deserialize;
use serde_json::Value;

use super::extract::{Line, Voice};
use super::{Extract, Request, Subject};
use crate::learning::safety;
use crate::text::{chars, one_line};
use crate::{Kind, Load, MemoryId, Timestamp, secrets};

const MOST_OPERATIONS: usize = 30;
const LONGEST_MEMORY: usize = 300;
const LONGEST_SUMMARY: usize = 600;
/// In bytes. Fewer than this are found in any session, and so prove nothing.
const SHORTEST_QUOTE: usize = 8;

/// What an operation does.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Deed {
    /// Saves a memory, perhaps in place of the one with this id.
    Save {
        kind: Kind,
        load: Load,
        text: String,
        replaces: Option<MemoryId>,
    },
    /// Notes that the memory with this id was said again.
    Confirm(MemoryId),
    Summarise(String),
}

/// An operation whose evidence has been found.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Operation {
    pub deed: Deed,
    /// Its session's place among the request's extracts.
    pub extract: usize,
    /// The id and the time of the turn that it quotes.
    pub turn: MemoryId,
    pub at: Timestamp,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Answer {
    /// In the order in which their evidence was said.
    pub operations: Vec<Operation>,
    /// How many more were malformed, unsafe or without evidence.
    pub dropped: usize,
}

#[derive(Deserialize)]
struct Written {
    operations: Vec<Value>,
}

impl Answer {
    /// `None` if `text` holds no list of operations.
    pub fn read(request: &Request, text: &str) -> Option<Self> {
        // Models put reasoning, remarks and fences around what they are asked for.
        let text = text.split_once("</think>").map_or(text, |(_, answer)| answer);
        let at = |start: usize| serde_json::Deserializer::from_str(&text[start..]).into_iter::<Written>().next()?.ok();
        let written = text.match_indices('{').take(20).find_map(|(start, _)| at(start))?.operations;
        let mut operations: Vec<_> =
            written.iter().filter_map(|one| operation(request, one)).take(MOST_OPERATIONS).collect();
        operations.sort_by_key(|operation| operation.at);
        Some(Self { dropped: written.len() - operations.len(), operations })
    }
}

fn operation(request: &Request, written: &Value) -> Option<Operation> {
    let place = place_in(&written["session"])?;
    let (extract, op) = (request.extracts.get(place)?, written["op"].as_str()?);
    let known = || Some(request.known.get(place_in(&written["id"])?)?.id.clone());
    let text = |longest| {
        let text = one_line(written["text"].as_str()?);
        let holds_secret = secrets::find(&text).is_some() || text.contains(secrets::MASK);
        Some(text).filter(|text| !text.is_empty() && chars(text) <= longest && !holds_secret)
    };
    let deed = match op {
        "add" | "supersede" => {
            let (kind, load) = match (written["kind"].as_str()?, request.subject) {
                ("rule", _) => (Kind::Preference, Load::Always),
                ("fact", _) => (Kind::Fact, Load::Always),
                ("habit", Subject::Project) => (Kind::Preference, Load::Search),
                _ => return None,
            };
            // That a person skips breakfast instructs nobody.
            let is_harmless = (kind, request.subject) == (Kind::Fact, Subject::Person);
            let text = text(LONGEST_MEMORY).filter(|text| is_harmless || safety::is_safe_to_teach(text))?;
            Deed::Save { kind, load, text, replaces: if op == "add" { None } else { Some(known()?) } }
        }
        "confirm" => Deed::Confirm(known()?),
        "summary" if extract.wants_summary => {
            Deed::Summarise(text(LONGEST_SUMMARY).filter(|text| safety::is_safe_to_teach(text))?)
        }
        _ => return None,
    };
    let line = quoted(extract, written["quote"].as_str()?, matches!(deed, Deed::Summarise(_)))?;
    Some(Operation { deed, extract: place, turn: line.turn.clone(), at: line.at })
}

/// The place that a number from 1 means, even if it is written as a string.
fn place_in(number: &Value) -> Option<usize> {
    let number = number.as_u64().or_else(|| number.as_str()?.parse().ok())?;
    usize::try_from(number).ok()?.checked_sub(1)
}

fn quoted<'e>(extract: &'e Extract, quote: &str, may_be_anyones: bool) -> Option<&'e Line> {
    let quote = folded(quote);
    let holds_it = |line: &&Line| {
        let said = folded(&line.text);
        !quote.is_empty() && said.contains(&quote) && quote.len() >= SHORTEST_QUOTE.min(said.len())
    };
    extract.lines.iter().rev().filter(|line| may_be_anyones || line.voice == Voice::User).find(holds_it)
}

/// Without what a model changes when it copies: letter case, spacing, the shape of quotation marks and the last stop.
fn folded(text: &str) -> String {
    let text = one_line(text).to_lowercase().replace(['’', '‘'], "'").replace(['“', '”'], "\"");
    text.trim_matches(['.', '…', ' ']).to_owned()
}
