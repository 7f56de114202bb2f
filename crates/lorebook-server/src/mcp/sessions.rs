//! The tool that looks back on past sessions.

use lorebook_api::{Api, Error, GetSession, Kind, List, ListSessions, Result, SessionSummary, Show, build};
use lorebook_core::context::{framed, memory_line};
use lorebook_core::text::clip;
use lorebook_core::time;

use super::{arguments, render};

const MOST_LISTED: usize = 10;
const TURNS_SHOWN: usize = 6;
const TURNS_CHARS: usize = 6_000;

pub(super) fn look_back(api: &dyn Api, scope: Option<String>, asked: arguments::Sessions) -> Result<String> {
    let arguments::Sessions { since, until, branch, file, id, around } = asked;
    let show = |turn: &String| api.show(build!(Show { scope: scope.clone(), refs: vec![turn.clone()], peek: true }));
    let hit = around.as_ref().map(show).transpose()?.and_then(|shown| shown.memories.into_iter().next());
    let Some(session) = hit.as_ref().and_then(|turn| turn.session.clone()).or(id) else {
        let listed =
            api.list_sessions(build!(ListSessions { scope, since, until, branch, file, limit: Some(MOST_LISTED) }))?;
        let lines: String = listed.sessions.iter().filter(|session| session.title.is_some()).map(line).collect();
        return Ok(if lines.is_empty() { "No session matches.".to_owned() } else { framed(&lines) });
    };
    let summary = api.get_session(build!(GetSession { session }))?;
    let request =
        build!(List { scope, from_session: Some(summary.id.clone()), kind: Some(Kind::Turn), limit: Some(1_000) });
    let mut turns = api.list(request)?.memories;
    // An application's agent must not hear of another end user's session.
    if turns.is_empty() {
        return Err(Error::invalid(
            "That session has no turns in this project.",
            "Call the tool without `id` to list those that have.",
        ));
    }
    turns.reverse();
    let place = turns.iter().position(|turn| hit.as_ref().is_some_and(|hit| hit.id == turn.id));
    let end = place.map_or(turns.len(), |place| turns.len().min(place + TURNS_SHOWN / 2 + 1));
    Ok(framed(&line(&summary)) + "\n" + &render::read(&turns[end.saturating_sub(TURNS_SHOWN)..end], 0, TURNS_CHARS))
}

pub(super) fn line(session: &SessionSummary) -> String {
    let marks = [
        Some(session.handle.clone()),
        Some(time::date(session.active_at)),
        session.host.clone(),
        session.branch.clone(),
    ];
    let part = |label: &str, text: String, room| {
        Some(text).filter(|text| !text.is_empty()).map(|text| format!("{label}{}", clip(&text, room)))
    };
    let parts = [
        part("", session.title.clone().unwrap_or_default(), 160),
        part("Outcome: ", session.outcome.clone().unwrap_or_default(), 300),
        part("", session.open.join(" "), 160),
        part("Files: ", session.files.join(", "), 160),
        part("Commits: ", session.commits.join("; "), 200),
    ];
    memory_line(
        &marks.into_iter().flatten().collect::<Vec<_>>(),
        &parts.into_iter().flatten().collect::<Vec<_>>().join("\n"),
    )
}
