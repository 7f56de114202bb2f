//! What a person should decide.

use askama::Template;
use lorebook_api::{Citation, Citations, Concern, Result, Review, ReviewItem, build};

use crate::diff::{self, Mark, Piece};
use crate::visit::{Frame, Visit};
use crate::{Response, words};

const PAGE: usize = 20;

#[derive(Template)]
#[template(path = "review.html")]
struct Page<'a> {
    frame: Frame<'a>,
    cases: Vec<Case>,
    next: Option<String>,
    /// How many cited files cannot be checked from here.
    unchecked: usize,
}

struct Case {
    item: ReviewItem,
    /// The text of each of its memories. In a group, what sets it apart from the newest is marked.
    texts: Vec<Vec<Piece>>,
    /// A start for the text of a merge.
    merged: String,
    changed_files: Vec<String>,
}

impl Page<'_> {
    /// Whether the card is still here that a refused form came from.
    fn has_refused_case(&self) -> bool {
        self.cases.iter().any(|case| case.item.id == self.frame.visit.form.get("id"))
    }
}

pub fn queue(visit: &Visit<'_>) -> Result<Response> {
    let (cursor, outdated) = (visit.cursor(), visit.outdated()?);
    let request = build!(Review { scope: visit.scope(), limit: Some(PAGE), cursor, outdated: outdated.clone() });
    let queue = visit.api.review(request)?;
    let cases = queue.items.into_iter().map(|item| case(item, &outdated)).collect();
    let unchecked = match visit.workspace {
        Some(_) => 0,
        None => visit.api.citations(build!(Citations { scope: visit.scope() }))?.citations.len(),
    };
    Ok(Response::html(&Page { frame: visit.frame(), cases, next: queue.next, unchecked }))
}

fn case(item: ReviewItem, outdated: &[Citation]) -> Case {
    let changed_files = item.memories.iter().flat_map(|memory| words::changed_files(memory, outdated)).collect();
    let contents = Vec::from_iter(item.memories.iter().map(|memory| &*memory.content));
    let (newest, older) = contents.split_last().unwrap_or((&"", &[]));
    let side = |older: &str, other: Mark| {
        let own = diff::between(older, newest).into_iter().filter(|piece| piece.mark != other);
        own.map(|piece| if piece.mark == Mark::Plain { piece } else { Piece { mark: Mark::Found, ..piece } }).collect()
    };
    let mut texts = Vec::from_iter(older.iter().map(|older| side(older, Mark::Added)));
    texts.push(side(older.last().unwrap_or(newest), Mark::Removed));
    let merged = if item.concern == Concern::Conflict { contents.join("\n") } else { (*newest).to_owned() };
    Case { texts, merged, changed_files, item }
}
