//! The form that adds, edits or supersedes a memory.

use askama::Template;
use lorebook_api::{Code, Kind, Load, Memory, Result, Visibility};

use crate::link::Fields;
use crate::visit::{Frame, Visit};
use crate::{Response, draft, words};

#[derive(Template)]
#[template(path = "editor.html")]
struct Page<'a> {
    frame: Frame<'a>,
    heading: &'static str,
    /// Whether the memory itself changes, rather than a new one being saved.
    is_edit: bool,
    /// The one that is edited or superseded.
    memory: Option<Memory>,
    form: Fields,
}

impl Page<'_> {
    fn is_refused_as(&self, code: Code) -> bool {
        self.frame.visit.refusal.as_ref().is_some_and(|refusal| refusal.code == code)
    }

    fn has_details(&self) -> bool {
        self.frame.visit.refusal.is_some() || self.form.has("models")
    }
}

pub fn new(visit: &Visit<'_>) -> Result<Response> {
    Ok(draw(visit, "New memory", false, None))
}

pub fn edit(visit: &Visit<'_>) -> Result<Response> {
    Ok(draw(visit, "Edit memory", true, Some(visit.memory(visit.query().get("id"))?)))
}

pub fn supersede(visit: &Visit<'_>) -> Result<Response> {
    Ok(draw(visit, "Supersede memory", false, Some(visit.memory(visit.query().get("id"))?)))
}

fn draw(visit: &Visit<'_>, heading: &'static str, is_edit: bool, memory: Option<Memory>) -> Response {
    let form =
        if visit.refusal.is_some() { visit.form.clone() } else { memory.as_ref().map(draft::of).unwrap_or_default() };
    Response::html(&Page { frame: visit.frame(), heading, is_edit, memory, form })
}
