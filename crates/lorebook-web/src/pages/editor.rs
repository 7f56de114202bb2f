//! The form that adds, edits or supersedes a memory.

use askama::Template;
use lorebook_api::{Code, Kind, List, Load, Memory, Result, Visibility, build};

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
    /// The files that it cites which have changed or gone.
    outdated: Vec<String>,
}

impl Page<'_> {
    fn is_refused_as(&self, code: Code) -> bool {
        self.frame.visit.refusal.as_ref().is_some_and(|refusal| refusal.code == code)
    }

    fn doubts_description(&self) -> bool {
        !self.is_edit && self.memory.as_ref().is_some_and(|memory| draft::keeps_old_description(&self.form, memory))
    }

    fn has_details(&self) -> bool {
        self.frame.visit.refusal.is_some() || self.form.has("models") || self.form.has("expires")
    }
}

pub fn new(visit: &Visit<'_>) -> Result<Response> {
    // Nobody should write a memory only to hear that its project does not exist.
    visit.api.list(build!(List { scope: visit.scope(), limit: Some(1) }))?;
    draw(visit, "New memory", false, None)
}

pub fn edit(visit: &Visit<'_>) -> Result<Response> {
    draw(visit, "Edit memory", true, Some(visit.memory(visit.query().get("id"))?))
}

pub fn supersede(visit: &Visit<'_>) -> Result<Response> {
    draw(visit, "Supersede memory", false, Some(visit.memory(visit.query().get("id"))?))
}

fn draw(visit: &Visit<'_>, heading: &'static str, is_edit: bool, memory: Option<Memory>) -> Result<Response> {
    let form =
        if visit.refusal.is_some() { visit.form.clone() } else { memory.as_ref().map(draft::of).unwrap_or_default() };
    let outdated = match &memory {
        Some(memory) if !memory.cites.is_empty() => words::changed_files(memory, &visit.outdated()?),
        _ => Vec::new(),
    };
    Ok(Response::html(&Page { frame: visit.frame(), heading, is_edit, memory, form, outdated }))
}
