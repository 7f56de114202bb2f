//! Which page or action answers which address.

use lorebook_api::{Api, Error, Result};

use crate::actions::{self, Done};
use crate::link::{Fields, Link};
use crate::notice::Notice;
use crate::visit::Visit;
use crate::{Request, Response, pages, refusals};

type Page = fn(&Visit<'_>) -> Result<Response>;
type Action = fn(&Visit<'_>) -> Result<Done>;

const PAGES: &[(&str, Page)] = &[
    ("/", pages::scopes::all),
    ("/overview", pages::overview::show),
    ("/memories", pages::memories::list),
    ("/memories/new", pages::editor::new),
    ("/memories/edit", pages::editor::edit),
    ("/memories/supersede", pages::editor::supersede),
    ("/memories/show", pages::memory::show),
    ("/context", pages::context::preview),
    ("/sessions", pages::sessions::list),
    ("/sessions/show", pages::sessions::show),
    ("/sessions/delivery", pages::delivery::show),
    ("/insights", pages::insights::list),
    ("/review", pages::review::queue),
    ("/activity", pages::activity::jobs),
    ("/audit", pages::audit::log),
];

const ACTIONS: &[(&str, Action)] = &[
    ("/do/create-project", actions::create_project),
    ("/do/remember", actions::remember),
    ("/do/edit", actions::edit),
    ("/do/pin", actions::pin),
    ("/do/unpin", actions::unpin),
    ("/do/shelve", actions::shelve),
    ("/do/confirm", actions::confirm),
    ("/do/share", actions::share),
    ("/do/forget", actions::forget),
    ("/do/erase", actions::erase),
    ("/do/erase-session", actions::erase_session),
    ("/do/restore", actions::restore),
    ("/do/undo", actions::undo),
    ("/do/resolve", actions::resolve),
    ("/do/reopen-pair", actions::reopen_pair),
    ("/do/find-insights", actions::find_insights),
    ("/do/rate-insight", actions::rate_insight),
    ("/do/mark-insight", actions::mark_insight),
    ("/do/reopen-insight", actions::reopen_insight),
    ("/do/remember-insight", actions::remember_insight),
    ("/do/maintain", actions::maintain),
];

/// The path of every page.
pub fn page_paths() -> impl Iterator<Item = &'static str> {
    PAGES.iter().map(|(path, _)| *path)
}

/// The path of every form.
pub fn form_paths() -> impl Iterator<Item = &'static str> {
    ACTIONS.iter().map(|(path, _)| *path)
}

/// Answers every page and form. Any other address gets a 404 page.
pub fn respond(api: &dyn Api, request: &Request<'_>) -> Response {
    let visit = Visit::new(api, request);
    let answer = if request.is_post {
        find(ACTIONS, request.path).map(|(_, action)| act(action, visit.clone(), Fields::parse(request.body)))
    } else {
        find(PAGES, request.path).map(|(path, _)| draw(&visit.at(Link { path, ..visit.here.clone() })))
    };
    answer.unwrap_or_else(|| {
        let error = Error::invalid("There is no such page.", "Check the address, or start again from your scopes.");
        pages::problem(&visit, &error).with_status(404)
    })
}

fn find<T: Copy>(table: &[(&'static str, T)], path: &str) -> Option<(&'static str, T)> {
    table.iter().copied().find(|(known, _)| *known == path)
}

fn draw(visit: &Visit<'_>) -> Response {
    // There is no default scope, so a page that names none asks for one.
    let page = find(PAGES, visit.here.path).filter(|(path, _)| *path == "/" || visit.scope().is_some());
    let Some((_, page)) = page else { return Response::see_other(&Link::to("/")) };
    page(visit).unwrap_or_else(|error| {
        pages::problem(visit, &refusals::worded(&error, "")).with_status(error.code.http_status())
    })
}

/// Does what a form asks. A refusal is shown on the page that the form was on, with what was typed.
fn act(action: Action, visit: Visit<'_>, form: Fields) -> Response {
    let back = page_link(form.get("back")).unwrap_or_else(|| Link::to("/"));
    let visit = Visit { form, ..visit };
    match action(&visit) {
        Ok(Done { notice, then }) if notice.fits_an_address() => {
            Response::see_other(&notice.added_to(&then.unwrap_or(back)))
        }
        // Advice can quote memories, and addresses end up in logs and browser history.
        Ok(Done { notice, then }) => draw(&Visit { notice: Some(notice), ..visit.at(then.unwrap_or(back)) }),
        Err(error) => {
            let error = refusals::worded(&error, back.path);
            let back = visit.at(back);
            let refused = Visit { refusal: Some(error.clone()), form: visit.form, ..back };
            let page = draw(&refused);
            if page.location.is_some() { pages::problem(&refused, &error) } else { page }
                .with_status(error.code.http_status())
        }
    }
}

fn page_link(address: &str) -> Option<Link> {
    let (path, query) = address.split_once('?').unwrap_or((address, ""));
    find(PAGES, path).map(|(path, _)| Notice::removed_from(&Link { path, query: Fields::parse(query.as_bytes()) }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_form_can_lead_back_only_to_a_page_of_ours() {
        for foreign in ["//example.com", "https://example.com/memories", "/\\example.com", "/do/forget", ""] {
            assert!(page_link(foreign).is_none(), "{foreign}");
        }
        assert_eq!(page_link("/audit?scope=a\r\nb&done=saved").unwrap().to_string(), "/audit?scope=a%0Ab");
    }
}
