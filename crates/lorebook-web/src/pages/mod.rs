//! The pages, a file each. A page asks the `Api`, and its template in `templates/` draws the answer.

pub mod activity;
pub mod audit;
pub mod context;
pub mod delivery;
pub mod editor;
pub mod insights;
pub mod memories;
pub mod memory;
pub mod overview;
pub mod review;
pub mod scopes;
pub mod sessions;

use askama::Template;
use lorebook_api::Error;

use crate::Response;
use crate::visit::{Frame, Visit};
use crate::words;

#[derive(Template)]
#[template(path = "login.html")]
struct Login<'a> {
    problem: Option<&'a str>,
}

#[derive(Template)]
#[template(path = "problem.html")]
struct Problem<'a> {
    frame: Frame<'a>,
    error: &'a Error,
}

/// What a browser that is not logged in sees, with status 401.
pub fn login_page(problem: Option<&str>) -> Response {
    Response::html(&Login { problem }).with_status(401)
}

/// Stands in for a page that cannot be drawn. If a form was refused on the way, its text is still given back.
pub fn problem(visit: &Visit<'_>, error: &Error) -> Response {
    let visit =
        Visit { refusal: visit.refusal.clone().filter(|refusal| refusal.message != error.message), ..visit.clone() };
    Response::html(&Problem { frame: visit.frame(), error })
}
