//! Tool results, as text for a model.
//!
//! A result that holds memory text is framed like a block, so it stays data and is never captured if it comes back.

use lorebook_api::{Changed, Code, Consolidated, Error, Forgotten, Memory, Omitted, Recalled, Remembered, State};
use lorebook_core::context::{framed, memory_line};
use lorebook_core::record::GLOBAL;
use lorebook_core::{text, time};

/// How much of a similar memory is shown.
const GLIMPSE: usize = 300;

/// A long memory is cut to the passage that matches, so that it cannot crowd out the others.
pub(super) fn recalled(recalled: &Recalled, query: &str) -> String {
    const LINE_CHARS: usize = 400;
    let lines = recalled.results.iter().map(|found| {
        let passage = lorebook_core::search::best_passage(query, &found.memory.content, LINE_CHARS);
        let marks =
            [(!found.confident, "weak match"), (passage.trim().len() < found.memory.content.trim().len(), "excerpt")];
        let marks = marks.into_iter().filter(|(applies, _)| *applies).map(|(_, mark)| mark.to_owned());
        let standing = match (found.outdated, &found.newer) {
            (true, Some(successor)) => Some(format!("outdated, replaced by {successor}")),
            (true, None) => Some("outdated, since forgotten".to_owned()),
            (false, newer) => newer.as_ref().map(|newer| format!("older than {newer}")),
        };
        line(&found.memory, marks.chain(standing), passage)
    });
    let lines: String = lines.chain(recalled.sessions.iter().map(super::sessions::line)).collect();
    let found = if lines.is_empty() { "Nothing matches.".to_owned() } else { framed(&lines) };
    with_remarks(found, &[], &recalled.warnings)
}

/// The memories from character `offset` on. When they pass `budget` together, the longest are cut.
pub(super) fn read(memories: &[Memory], offset: usize, budget: usize) -> String {
    let lengths = || memories.iter().map(|memory| text::chars(&memory.content).saturating_sub(offset));
    let share = if lengths().sum::<usize>() > budget { budget / memories.len() } else { budget };
    let lines = memories.iter().zip(lengths()).map(|(memory, length)| {
        let cut = (length > share).then(|| format!("cut, read on with offset {}", offset + share));
        line(memory, cut, &memory.content.chars().skip(offset).take(share).collect::<String>())
    });
    framed(&lines.collect::<String>())
}

pub(super) fn saved(saved: &Remembered) -> String {
    let mut told = format!("{} {}.", if saved.created { "Saved" } else { "Already saved as" }, summary(&saved.memory));
    if !saved.similar.is_empty() {
        let lines = saved.similar.iter().map(|memory| line(memory, None, &text::clip(&memory.content, GLIMPSE)));
        told += "\nThese may be on its subject. If it replaces one, save it again with supersedes.\n";
        told += &framed(&lines.collect::<String>());
    }
    with_remarks(told, &saved.displaced, &saved.warnings)
}

pub(super) fn changed(verb: &str, changed: &Changed) -> String {
    with_remarks(format!("{verb} {}.", summary(&changed.memory)), &changed.displaced, &changed.warnings)
}

pub(super) fn forgotten(forgotten: &Forgotten) -> String {
    format!("Moved {} to the trash.", forgotten.memory.as_ref().map_or(&*forgotten.id, Memory::label))
}

pub(super) fn consolidated(result: &Consolidated) -> String {
    let mut told = format!("Moved {} to the trash.", text::count_of(result.deleted.len(), "memory", "memories"));
    told.extend(result.saved.iter().map(|memory| format!("\nSaved {}.", summary(memory))));
    with_remarks(told, &result.displaced, &result.warnings)
}

/// The error as JSON. A hint that names a flag or a command gives way to one that a tool's caller can follow.
pub(super) fn refusal(mut error: Error) -> String {
    let hint = match error.code {
        Code::MemoryContainsSecret => "Leave the secret out, and say where it is kept instead.",
        Code::MemoryNameTaken => "Update that memory, set upsert, or choose another name.",
        Code::MemoryVersionConflict => "Read it again, then retry with its new version.",
        Code::MemoryScopeFull => "Merge memories with consolidate, or save this one with load search.",
        Code::MemoryTooLong => "Shorten it, or use load index (with a description) or search.",
        Code::StoreUnavailable => "Go on without memory, and tell the user that `lorebook doctor` names the fix.",
        _ => &error.hint,
    };
    error.hint = hint.to_owned();
    serde_json::json!(error).to_string()
}

fn summary(memory: &Memory) -> String {
    format!("{} in {} (load {}, version {})", memory.label(), memory.scope, memory.load, memory.version)
}

fn line(memory: &Memory, more_marks: impl IntoIterator<Item = String>, shown: &str) -> String {
    let speaker = memory.author.as_ref().or(memory.role.as_ref());
    let what = speaker.map_or(memory.kind.to_string(), |speaker| format!("{} by {speaker}", memory.kind));
    let mut marks = vec![memory.label().to_owned(), time::date(memory.at), what, format!("version {}", memory.version)];
    let flags = [
        (memory.scope == GLOBAL, GLOBAL),
        (memory.state != State::Live, memory.state.as_str()),
        (memory.expired, "expired"),
        (memory.stale, "possibly stale"),
    ];
    marks.extend(flags.into_iter().filter(|(applies, _)| *applies).map(|(_, flag)| flag.to_owned()));
    marks.extend(memory.expires_at.map(|expiry| format!("until {}", time::date(expiry))));
    marks.extend(more_marks);
    memory_line(&marks, shown)
}

fn with_remarks(mut told: String, displaced: &[Omitted], warnings: &[String]) -> String {
    if !displaced.is_empty() {
        let labels: Vec<_> = displaced.iter().map(|omitted| omitted.name.as_deref().unwrap_or(&omitted.id)).collect();
        told += &format!("\nNo longer sent at the start of a session, for lack of room: {}.", labels.join(", "));
    }
    told.extend(warnings.iter().map(|warning| format!("\n{warning}")));
    told
}
