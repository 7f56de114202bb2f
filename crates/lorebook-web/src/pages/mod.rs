//! Which page answers which address.

use askama::Template;
use lorebook_api::{Api, ListProjects, Project};

use crate::{Request, Response};

#[derive(Template)]
#[template(path = "scopes.html")]
struct Scopes {
    projects: Vec<Project>,
}

#[derive(Template)]
#[template(path = "login.html")]
struct Login<'a> {
    problem: Option<&'a str>,
}

#[derive(Template)]
#[template(path = "problem.html")]
struct Problem<'a> {
    message: &'a str,
}

/// Answers every page, fragment and form. Any other address gets a 404 page.
pub fn respond(api: &dyn Api, request: &Request<'_>) -> Response {
    if request.is_post || request.path != "/" {
        return Response::html(&Problem { message: "There is no such page." }).with_status(404);
    }
    match api.list_projects(ListProjects::default()) {
        Ok(listed) => Response::html(&Scopes { projects: listed.projects }),
        Err(error) => Response::html(&Problem { message: &error.message }).with_status(503),
    }
}

/// What a browser that is not logged in sees, with status 401.
pub fn login_page(problem: Option<&str>) -> Response {
    Response::html(&Login { problem }).with_status(401)
}
