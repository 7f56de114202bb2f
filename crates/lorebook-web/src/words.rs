//! The page's words for values. Templates pass a field by reference, and a result by value.

use std::borrow::Borrow;
use std::fmt::Display;

use lorebook_api::{
    Action, Citation, Counts, Difference, Insight, InsightType, Job, Load, Memory, Reason, SessionSummary, Standing,
    Timestamp,
};
use lorebook_core::text;
use lorebook_hosts::Host;

pub fn number(number: impl Borrow<usize>) -> String {
    text::grouped(*number.borrow())
}

/// At most four characters up to 999 million, to fit over a bar.
pub fn short_number(number: usize) -> String {
    match number {
        ..1_000 => number.to_string(),
        1_000..9_950 => format!("{:.1}k", number as f64 / 1e3),
        9_950..999_500 => format!("{:.0}k", number as f64 / 1e3),
        _ => format!("{:.0}M", number as f64 / 1e6),
    }
}

pub fn count(count: impl Borrow<usize>, one: &str, many: &str) -> String {
    text::count_of(*count.borrow(), one, many)
}

pub fn times(count: impl Borrow<usize>) -> String {
    match *count.borrow() {
        0 => "never".to_owned(),
        1 => "once".to_owned(),
        many => format!("{} times", number(many)),
    }
}

/// `3 times in 2 sessions`.
pub fn cases(insight: &Insight) -> String {
    match insight.count {
        1 => times(1),
        many => format!("{} in {}", times(many), count(insight.session_count, "session", "sessions")),
    }
}

pub fn percent(share: impl Borrow<f64>) -> String {
    format!("{:.0}%", share.borrow() * 100.0)
}

/// The start of a user's text, with nothing in it that is invisible or would reorder the page.
pub fn excerpt(content: &str, chars: usize) -> String {
    text::visible(&text::clip(content.trim(), chars)).into_owned()
}

/// `budget_exhausted` as `Budget exhausted`.
pub fn title(word: impl Display) -> String {
    let word = word.to_string().replace('_', " ");
    let mut letters = word.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// `3 days ago`, `in 2 hours`, or the date once it is months away.
pub fn relative(time: Timestamp, now: Timestamp) -> String {
    let minutes = now.duration_since(time).as_mins();
    let span = match usize::try_from(minutes.unsigned_abs()).unwrap_or(usize::MAX) {
        0 => return "just now".to_owned(),
        minutes @ ..60 => format!("{minutes} min"),
        minutes @ ..1_440 => text::count_of(minutes / 60, "hour", "hours"),
        minutes @ ..86_400 => text::count_of(minutes / 1_440, "day", "days"),
        _ => return date(&time),
    };
    if minutes < 0 { format!("in {span}") } else { format!("{span} ago") }
}

pub fn date(time: &Timestamp) -> String {
    time.strftime("%-d %b %Y").to_string()
}

/// The script turns this into the reader's own time zone.
pub fn clock(time: &Timestamp) -> String {
    time.strftime("%-d %b, %H:%M UTC").to_string()
}

pub fn hours(hours: &f64) -> String {
    if *hours < 48.0 {
        text::count_of(hours.round() as usize, "hour", "hours")
    } else {
        format!("{:.0} days", hours / 24.0)
    }
}

/// `12 examined, 2 merged`.
pub fn tallies(counts: &Counts) -> String {
    let parts: Vec<String> = counts.iter().map(|(tally, count)| format!("{} {tally}", number(count))).collect();
    if parts.is_empty() { "nothing to do".to_owned() } else { parts.join(", ") }
}

pub fn done(key: &str) -> Option<&'static str> {
    Some(match key {
        "created" => "Project created.",
        "saved" => "Memory saved.",
        "known" => "That memory was already there.",
        "edited" => "Changes saved.",
        "unchanged" => "Nothing had changed.",
        "pinned" => "Pinned. It goes first, and never fades or expires.",
        "unpinned" => "Unpinned.",
        "confirmed" => "Confirmed that it still holds.",
        "forgotten" => "Moved to the trash.",
        "erased" => "Erased, with every version.",
        "session-erased" => "The session is erased, with its receipt.",
        "shared" => "Written to the repository.",
        "shelved" => "Now sent only when relevant.",
        "jobs-failed" => "A job failed.",
        "jobs-unfinished" => "The time ran out before every job had finished. Run them again to carry on.",
        "restored" => "Restored.",
        "undone" => "Undone.",
        "keep" => "Both are kept.",
        "merge" => "Merged into one memory.",
        "supersede" => "The other one is superseded.",
        "found" => "Found something new.",
        "none-found" => "No new patterns.",
        "rated" => "Feedback recorded.",
        "dismissed" => "Dismissed. It will not be suggested again.",
        "applied" => "Marked as applied.",
        "active" => "It is active again.",
        "maintained" => "The jobs have run.",
        _ => return None,
    })
}

/// A session by its task, since most agents' ids mean nothing to a person.
pub fn session(session: &SessionSummary) -> String {
    session.title.as_deref().map_or("No prompt was captured".to_owned(), |title| excerpt(title, 110))
}

/// A host by its makers' name, if it is one that Lorebook knows.
pub fn host(host: &str) -> String {
    host.parse::<Host>().map_or_else(|_| excerpt(host, 40), |known| known.title().to_owned())
}

/// A fix that can be run as it stands. Pinning only pushes another memory out, and the editor does the rest.
pub fn command(fix: &Option<String>) -> Option<&str> {
    fix.as_deref().filter(|fix| !fix.contains(" --pin ") && !fix.contains(" --description "))
}

/// The paths of the files that `memory` cites and that are no longer as they were.
pub fn changed_files(memory: &Memory, outdated: &[Citation]) -> Vec<String> {
    memory.cites.iter().filter(|cited| outdated.contains(cited)).map(|cited| cited.path.clone()).collect()
}

pub fn tag(tag: &str) -> String {
    format!("#{}", tag.trim_start_matches('#'))
}

pub fn load(load: &Load) -> &'static str {
    match load {
        Load::Always => "Its text is in every session's opening block",
        Load::Index => "Its description is in the opening block, and its text is read on request",
        _ => "It is sent when recall finds it",
    }
}

pub fn standing(standing: &Standing) -> &'static str {
    match standing {
        Standing::InBlock => "Every new session gets it",
        Standing::InIndex => "Every new session sees it in the index",
        Standing::OnRecall => "Sent when it is relevant",
        _ => "It does not reach the model",
    }
}

pub fn reason(reason: &Reason) -> String {
    match reason {
        Reason::OtherModel => "For another model".to_owned(),
        Reason::BudgetExhausted => "No room left".to_owned(),
        other => title(other),
    }
}

pub fn action(action: &Action) -> String {
    let past = match action {
        Action::Remember => "Saved",
        Action::Edit => "Edited",
        Action::Confirm => "Confirmed",
        Action::Forget => "Moved to the trash",
        Action::Erase => "Erased",
        Action::Restore => "Restored",
        Action::Consolidate => "Consolidated",
        Action::Import => "Imported",
        Action::Link => "Moved with a folder",
        Action::Merge => "Merged",
        Action::Supersede => "Superseded",
        Action::Fade => "Faded into the trash",
        Action::Distil => "Distilled",
        Action::Undo => "Undid a change",
        other => return title(other),
    };
    past.to_owned()
}

pub fn insight(insight_type: &InsightType) -> String {
    title(insight_type.noun().trim_start_matches("a "))
}

pub fn difference(difference: &Difference) -> &'static str {
    match difference {
        Difference::Negation => "One denies what the other says",
        Difference::Number => "A number differs",
        Difference::Name => "A name differs",
        _ => "The wording differs",
    }
}

pub fn job(job: &Job) -> &'static str {
    match job {
        Job::Embed => "Makes the vectors that search by meaning needs.",
        Job::Fade => "Marks or trashes what has gone unused.",
        Job::Dedup => "Merges repeats, and sends other close pairs to review.",
        Job::Consolidate => "Folds minor memories on one subject into one.",
        Job::Insights => "Looks for patterns across sessions.",
        Job::Distil => "Has a language model read idle sessions. “Run the jobs” leaves it out, as it can take minutes.",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_is_told_in_the_unit_that_suits_it() {
        let now = "2026-03-23T09:00:00Z".parse().unwrap();
        for (time, told) in [
            ("2026-03-23T08:59:30Z", "just now"),
            ("2026-03-23T08:01:00Z", "59 min ago"),
            ("2026-03-23T10:00:00Z", "in 1 hour"),
            ("2026-03-20T08:00:00Z", "3 days ago"),
            ("2025-11-02T08:00:00Z", "2 Nov 2025"),
        ] {
            assert_eq!(relative(time.parse().unwrap(), now), told);
        }
    }
}
