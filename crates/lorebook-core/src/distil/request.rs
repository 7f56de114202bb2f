//! One request to the model. Users' text goes in it only as JSON strings, so none can pass for a part of the frame.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use serde::Serialize;
use serde_json::{Value, json};

use super::extract::Voice;
use super::{Extract, Subject, is_the_models};
use crate::learning::rules;
use crate::text::{clip, one_line};
use crate::{Load, Record, secrets, time};

const LONGEST_KNOWN: usize = 240;
/// The memories that are shown because the sessions share words with them, beside the model's own in the opening block.
const MOST_RELATED: usize = 15;

/// Some sessions of one scope, and the memories that they may repeat or change.
#[derive(Debug, Clone)]
pub struct Request {
    pub subject: Subject,
    pub(super) known: Vec<Record>,
    pub extracts: Vec<Extract>,
}

#[derive(Serialize)]
struct Message {
    known: Vec<Value>,
    sessions: Vec<Session>,
}

#[derive(Serialize)]
struct Session {
    session: usize,
    date: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    summarise: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    earlier: Option<String>,
    turns: Vec<(Voice, String)>,
}

impl Request {
    /// `memories` are the scope's standing and distilled ones, newest first.
    pub fn new(subject: Subject, extracts: Vec<Extract>, memories: Vec<Record>) -> Self {
        let said = extracts.iter().flat_map(|extract| &extract.lines).filter(|line| line.voice == Voice::User);
        let terms: BTreeSet<String> = said.flat_map(|line| rules::subject(&line.text)).collect();
        let (mut known, others): (Vec<_>, Vec<_>) =
            memories.into_iter().partition(|memory| is_the_models(memory) && memory.load == Load::Always);
        let with_share = |memory: Record| {
            let own = rules::subject(&shown(&memory));
            (100 * own.intersection(&terms).count() / own.len().max(1), memory)
        };
        // A person's new address shares no word with the old one.
        let least = if subject == Subject::Person { 0 } else { 25 };
        let mut related: Vec<_> = others.into_iter().map(with_share).filter(|(share, _)| *share >= least).collect();
        related.sort_by_key(|(share, _)| Reverse(*share));
        known.extend(related.into_iter().take(MOST_RELATED).map(|(_, memory)| memory));
        known.sort_by_key(|memory| memory.at);
        Self { subject, known, extracts }
    }

    pub fn instructions(&self) -> &'static str {
        match self.subject {
            Subject::Project => include_str!("project.txt"),
            Subject::Person => include_str!("person.txt"),
        }
    }

    pub fn message(&self) -> String {
        let known = self.known.iter().zip(1..).map(|(memory, id)| json!([id, time::date(memory.at), shown(memory)]));
        let sessions = self.extracts.iter().zip(1..).map(|(extract, session)| Session {
            session,
            date: extract.lines.last().map(|line| time::date(line.at)),
            summarise: extract.wants_summary,
            earlier: extract.earlier.as_ref().map(|summary| secrets::mask(&summary.content).0.into_owned()),
            turns: extract.lines.iter().map(|line| (line.voice, line.text.clone())).collect(),
        });
        serde_json::to_string(&Message { known: known.collect(), sessions: sessions.collect() }).unwrap_or_default()
    }
}

/// Even a secret that was allowed into the store is masked.
fn shown(memory: &Record) -> String {
    let text = memory.description.as_deref().unwrap_or(&memory.content);
    clip(&one_line(&secrets::mask(text).0), LONGEST_KNOWN).into_owned()
}
