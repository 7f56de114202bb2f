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
    /// The text of each of its memories. In a pair, what only one of them says is marked.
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
    let (older, newer) = (item.memories.first(), item.memories.last());
    let (older, newer) = older.zip(newer).map_or(("", ""), |(older, newer)| (&*older.content, &*newer.content));
    let pieces = diff::between(older, newer);
    let side = |other: Mark| {
        let own = pieces.iter().filter(|piece| piece.mark != other).cloned();
        own.map(|piece| if piece.mark == Mark::Plain { piece } else { Piece { mark: Mark::Found, ..piece } }).collect()
    };
    let merged = if item.concern == Concern::Conflict { format!("{older}\n{newer}") } else { newer.to_owned() };
    Case { texts: vec![side(Mark::Added), side(Mark::Removed)], merged, changed_files, item }
}
