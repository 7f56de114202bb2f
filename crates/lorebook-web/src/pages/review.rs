//! What a person should decide.

use askama::Template;
use lorebook_api::{Concern, Result, Review, ReviewItem, build};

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
}

struct Case {
    item: ReviewItem,
    /// The text of each of its memories. In a pair, what only one of them says is marked.
    texts: Vec<Vec<Piece>>,
    /// A start for the text of a merge.
    merged: String,
}

pub fn queue(visit: &Visit<'_>) -> Result<Response> {
    let (cursor, outdated) = (visit.cursor(), visit.outdated()?);
    let queue = visit.api.review(build!(Review { scope: visit.scope(), limit: Some(PAGE), cursor, outdated }))?;
    let cases = queue.items.into_iter().map(case).collect();
    Ok(Response::html(&Page { frame: visit.frame(), cases, next: queue.next }))
}

fn case(item: ReviewItem) -> Case {
    let (older, newer) = (item.memories.first(), item.memories.last());
    let (older, newer) = older.zip(newer).map_or(("", ""), |(older, newer)| (&*older.content, &*newer.content));
    let pieces = diff::between(older, newer);
    let side = |other: Mark| {
        let own = pieces.iter().filter(|piece| piece.mark != other).cloned();
        own.map(|piece| if piece.mark == Mark::Plain { piece } else { Piece { mark: Mark::Found, ..piece } }).collect()
    };
    let merged = if item.concern == Concern::Conflict { format!("{older}\n{newer}") } else { newer.to_owned() };
    Case { texts: vec![side(Mark::Added), side(Mark::Removed)], merged, item }
}
