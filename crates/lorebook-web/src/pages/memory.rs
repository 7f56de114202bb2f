//! One memory: its text, whether it reaches the model, how it fades, and its history.

use std::path::PathBuf;

use askama::Template;
use lorebook_api::{Explanation, Fading, GetFading, History, Kind, List, Memory, Result, Standing, State, Why, build};

use crate::changes::Entry;
use crate::charts::Curve;
use crate::diff::Mark;
use crate::visit::{Frame, Visit};
use crate::{Response, words};

const CHANGES_SHOWN: usize = 10;
const REPLACED_SHOWN: usize = 10;

#[derive(Template)]
#[template(path = "memory.html")]
struct Page<'a> {
    frame: Frame<'a>,
    memory: &'a Memory,
    why: &'a Explanation,
    fading: Fading,
    curve: Option<Curve>,
    replaced: Vec<Memory>,
    history: Vec<Entry>,
    has_more_history: bool,
    checkout: Option<PathBuf>,
}

impl Page<'_> {
    fn can_be_shared(&self) -> bool {
        let is_captured = matches!(self.memory.kind, Kind::Turn | Kind::Error | Kind::Correction);
        !is_captured && self.frame.can_write() && !self.frame.is_global()
    }
}

pub fn show(visit: &Visit<'_>) -> Result<Response> {
    // `why` would explain another project's memory too, so the scope is checked first.
    let id = visit.memory(visit.query().get("id"))?.id;
    let (api, scope) = (visit.api, visit.scope());
    let (model, outdated) = (visit.query().text("model"), visit.outdated()?);
    let why = api.why(build!(Why { scope: scope.clone(), reference: id.clone(), model, outdated }))?;
    let fading = api.fading(build!(GetFading { scope, reference: id.clone() }))?;
    // A global memory's changes were made in its own scope.
    let scope = Some(why.memory.scope.clone());
    let (state, superseded_by) = (State::Superseded, Some(id.clone()));
    let replaced =
        api.list(build!(List { scope: scope.clone(), state, superseded_by, limit: Some(REPLACED_SHOWN) }))?;
    let history = api.history(build!(History { scope, reference: Some(id), limit: Some(CHANGES_SHOWN) }))?;
    Ok(Response::html(&Page {
        frame: visit.frame(),
        memory: &why.memory,
        why: &why,
        curve: Curve::of(&fading, visit.now, why.memory.importance),
        fading,
        checkout: visit.checkout()?,
        replaced: replaced.memories,
        has_more_history: history.next.is_some(),
        history: history.changes.into_iter().map(Entry::of).collect(),
    }))
}
