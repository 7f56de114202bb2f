//! Telling a session where the work stands: that of earlier sessions, or its own after a compaction.

use lorebook_api::{Result, Section, Timestamp};
use lorebook_core::context::{BRIEF_CHARS, Item, Seen, Story, Update, Wish, handle_of};
use lorebook_core::search::dates;
use lorebook_core::text::{chars, clip};
use lorebook_core::time;
use lorebook_store::{Reader, StoredTrail};

use crate::op_context::OpContext;
use crate::story;
use crate::view::Viewer;

const BRIEF_DAYS: usize = 14;
/// Another session counts as active for this long after its last turn.
const ACTIVE_MINUTES: i64 = 10;
const SESSIONS_SEARCHED: usize = 60;
const SESSIONS_LOOKED_BACK: usize = 2_000;
const FULL_CHARS: usize = 2_400;
const MOST_SESSIONS_TOLD: usize = 8;
/// What the section's heading takes of the brief.
const HEADING_CHARS: usize = 50;

/// Adds the last work on this branch, or else the latest in the project.
pub fn add_brief(
    cx: &OpContext<'_>,
    reader: &Reader<'_>,
    viewer: &Viewer<'_>,
    seen: &Seen,
    due: &mut Update,
) -> Result<()> {
    let session = &viewer.session;
    // A resumed session has its own past.
    if !seen.told_of.is_empty() || session.turns > 0 {
        return Ok(());
    }
    let others = others(reader, viewer, time::days_before(cx.now, BRIEF_DAYS), SESSIONS_SEARCHED)?;
    let is_active = |other: &&StoredTrail| {
        let work = &other.trail.work;
        work.is_unanswered && work.active_at.is_some_and(|at| cx.now.duration_since(at).as_mins() < ACTIVE_MINUTES)
    };
    let active = others.iter().find(is_active).map(|other| {
        let branch =
            other.trail.work.branch.as_ref().map(|branch| format!(" on {}", clip(branch, 40))).unwrap_or_default();
        format!(" The session {} is active now{branch}.", handle_of(&other.session))
    });
    let is_over = |other: &StoredTrail| {
        let work = &other.trail.work;
        // A branch without commits of its own only looks merged.
        let is_under_way = work.branch == session.origin.branch && work.commits.is_empty();
        work.branch.as_ref().is_some_and(|branch| session.has_merged(branch)) && !is_under_way
    };
    if let Some(story) = latest(cx, reader, viewer, others.into_iter().filter(|other| !is_over(other)).collect())? {
        let active = active.unwrap_or_default();
        let room = BRIEF_CHARS - HEADING_CHARS - chars(&item(viewer, &story, &active).line);
        push(viewer, &story, &(story.told_in(room) + &active), due);
    }
    Ok(())
}

/// Adds the fuller record, if the prompt asks to continue or about a time.
pub fn add_for_prompt(
    cx: &OpContext<'_>,
    reader: &Reader<'_>,
    viewer: &Viewer<'_>,
    prompt: &str,
    due: &mut Update,
) -> Result<()> {
    let Some(wish) = Wish::in_prompt(prompt, viewer.session.turns <= 1) else { return Ok(()) };
    let (mut others, periods) =
        (others(reader, viewer, Timestamp::MIN, SESSIONS_LOOKED_BACK)?, dates::periods(prompt, cx.now));
    let is_then =
        |at: Option<Timestamp>| at.is_some_and(|at| periods.iter().any(|period| period.holds(at.as_microsecond())));
    others.retain(|other| {
        periods.is_empty() || is_then(other.trail.work.started_at) || is_then(other.trail.work.active_at)
    });
    if wish == Wish::LookBack && !periods.is_empty() {
        let count = others.len().min(MOST_SESSIONS_TOLD);
        for other in others.into_iter().take(count).rev() {
            let story = story::current(cx, reader, other)?;
            push(viewer, &story, &story.told_in((FULL_CHARS / count).max(400)), due);
        }
    } else if let Some(story) = latest(cx, reader, viewer, others)? {
        let summary = story
            .work
            .summary
            .as_ref()
            .map(|summary| format!("\nA model's summary of it, not the user's word: {}", clip(summary, 900)));
        let text =
            format!("{}\n{}{}", story.told_in(FULL_CHARS * 2 / 3), story.working_state(), summary.unwrap_or_default());
        push(viewer, &story, &text, due);
    }
    Ok(())
}

pub fn add_working_state(reader: &Reader<'_>, viewer: &Viewer<'_>, due: &mut Update) -> Result<()> {
    let Some(own) = reader.trail_of(&viewer.session.id)? else { return Ok(()) };
    let story = story::of(reader, own)?;
    let state = story.working_state();
    if !state.is_empty() {
        push(viewer, &story, &format!("This session, before it was compacted. {state}"), due);
    }
    Ok(())
}

/// The other sessions in which the user said something, the latest first.
fn others(reader: &Reader<'_>, viewer: &Viewer<'_>, since: Timestamp, limit: usize) -> Result<Vec<StoredTrail>> {
    let mut trails = reader.trails(Some(&viewer.scope.id), since, None, limit)?;
    trails.retain(|other| other.session != viewer.session.id && other.trail.last_prompt.is_some());
    Ok(trails)
}

/// One on the viewer's branch comes before any other, and one with a task before one that only gave a routine order.
fn latest(
    cx: &OpContext<'_>,
    reader: &Reader<'_>,
    viewer: &Viewer<'_>,
    mut others: Vec<StoredTrail>,
) -> Result<Option<Story>> {
    let branch = viewer.session.origin.branch.as_deref();
    let is_here = |other: &StoredTrail| branch.is_some() && other.trail.work.branch.as_deref() == branch;
    let is_routine = |other: &StoredTrail| other.trail.work.last_task.is_none() && other.trail.work.files.is_empty();
    others.sort_by_key(|other| (!is_here(other), is_routine(other)));
    for other in others {
        let story = story::current(cx, reader, other)?;
        if story.title.is_some() {
            return Ok(Some(story));
        }
    }
    Ok(None)
}

fn item(viewer: &Viewer<'_>, story: &Story, text: &str) -> Item {
    let branch = story.work.branch.as_ref().map(|branch| format!("branch {}", clip(branch, 50)));
    let marks: Vec<String> =
        [time::date(story.active_at())].into_iter().chain(story.work.host.clone()).chain(branch).collect();
    Item::other(&handle_of(&story.session), Section::Work, &marks, text, &viewer.audience())
}

fn push(viewer: &Viewer<'_>, story: &Story, text: &str, due: &mut Update) {
    let item = item(viewer, story, text);
    if story.title.is_some() && due.block.push_item_within(&item, &[viewer.cap]) {
        due.included.push(item.info);
    }
}
