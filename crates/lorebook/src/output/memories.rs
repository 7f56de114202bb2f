//! How memories look.

use lorebook_api::{Changed, Memory, Omitted, State, Timestamp};
use lorebook_core::record::GENERAL;
use lorebook_core::text::clip;

use super::{CAUTION, GOOD, NAME, Output, PLAIN, QUIET, STRONG, Table, Text};

/// The most of a text that one row of a list shows.
const ROW_CHARS: usize = 300;

/// `2026-03-15 09:30`, in local time.
pub fn minute(time: Timestamp) -> String {
    lorebook_core::time::zone().to_datetime(time).strftime("%Y-%m-%d %H:%M").to_string()
}

/// What is unusual about a memory.
pub fn marks(memory: &Memory) -> String {
    let marks = [
        (memory.state != State::Live, memory.state.as_str()),
        (memory.pinned, "pinned"),
        (memory.expired, "expired"),
        (memory.stale, "stale"),
        (memory.faded, "faded"),
    ];
    marks.into_iter().filter_map(|(applies, mark)| applies.then_some(mark)).collect::<Vec<_>>().join(", ")
}

/// A memory in one line: its marks, then its description or the start of its text.
pub fn gist(memory: &Memory) -> String {
    let text = clip(memory.description.as_deref().unwrap_or(&memory.content), ROW_CHARS);
    match marks(memory) {
        marks if marks.is_empty() => text.into_owned(),
        marks => format!("({marks}) {text}"),
    }
}

pub fn list(text: &mut Text, memories: &[Memory]) {
    let mut table = Table::with_headings(&["ref", "scope", "load", "kind", "text"]);
    for memory in memories {
        let (load, kind) = (memory.load.as_str(), memory.kind.as_str());
        table.row([
            (NAME, memory.label()),
            (QUIET, &memory.scope),
            (PLAIN, load),
            (PLAIN, kind),
            (PLAIN, &gist(memory)),
        ]);
    }
    table.write_to(text);
}

/// Everything about a memory, and then its whole text.
pub fn in_full(text: &mut Text, memory: &Memory) {
    let or_empty = |value: &Option<String>| value.clone().unwrap_or_default();
    let cited: Vec<&str> = memory.cites.iter().map(|citation| citation.path.as_str()).collect();
    let metadata = Some(&memory.metadata).filter(|metadata| !metadata.is_empty());
    text.add(NAME.bold(), memory.label()).line(CAUTION, format!(" {}", marks(memory)).trim_end());
    Table::default()
        .field("id", &memory.id)
        .field("description", or_empty(&memory.description))
        .field("scope", format!("{}, {}", memory.scope, memory.visibility))
        .field("load", format!("{}, {}", memory.load, memory.kind))
        .field("block", if memory.block == GENERAL { "" } else { &memory.block })
        .field("tags", memory.tags.join(", "))
        .field("models", memory.models.join(", "))
        .field("cites", cited.join(", "))
        .field("outcome", memory.outcome.map_or("", |outcome| outcome.as_str()))
        .field("session", or_empty(&memory.session))
        .field("by", or_empty(&memory.author.clone().or(memory.role.clone())))
        .field("at", format!("{}, version {}", minute(memory.at), memory.version))
        .field(
            "importance",
            format!("{:.2}, {}", memory.importance, lorebook_core::text::count_of(memory.uses as usize, "use", "uses")),
        )
        .field("expires", memory.expires_at.map(minute).unwrap_or_default())
        .field("superseded by", or_empty(&memory.superseded_by))
        .field("command", or_empty(&memory.provenance.command))
        .field("fix", or_empty(&memory.provenance.fix))
        .field("corrects", or_empty(&memory.provenance.corrects))
        .field("consolidated from", memory.provenance.consolidated_from.join(", "))
        .field("insight", or_empty(&memory.provenance.insight))
        .field("distilled by", or_empty(&memory.provenance.distilled_by))
        .field("evidence", memory.provenance.quotes.join(", "))
        .field("metadata", metadata.and_then(|metadata| serde_json::to_string(metadata).ok()).unwrap_or_default())
        .write_to(text);
    text.blank_line().line(PLAIN, &memory.content);
    for (model, overlay) in &memory.overlays {
        text.blank_line().line(STRONG, format!("For {model}:")).line(PLAIN, overlay);
    }
}

/// `Saved deploy in shop (index, version 1)`.
pub fn headline(text: &mut Text, verb: &str, memory: &Memory) {
    text.add(GOOD.bold(), verb).add(PLAIN, " ").add(NAME, memory.label()).add(PLAIN, format!(" in {}", memory.scope));
    text.line(QUIET, format!(" ({}, version {})", memory.load, memory.version));
}

pub fn displaced(text: &mut Text, displaced: &[Omitted]) {
    if let Some(first) = displaced.first() {
        let labels = displaced.iter().map(Omitted::label).collect::<Vec<_>>().join(", ");
        text.add(CAUTION, "No room in the opening block for: ").line(NAME, labels);
        text.line(QUIET, format!("Recall still finds them. See `lorebook why {}`.", first.label()));
    }
}

/// The result of `edit` or `restore`.
pub fn show_changed(output: Output, verb: &str, changed: &Changed) -> lorebook_api::Result<std::process::ExitCode> {
    output.warn(&changed.warnings);
    output.show(changed, |text| describe_changed(text, verb, changed))
}

pub fn describe_changed(text: &mut Text, verb: &str, changed: &Changed) {
    // A repository's memory has its history in git.
    let is_changed = changed.change.is_some() || changed.memory.provenance.file.is_some();
    headline(text, if is_changed { verb } else { "Nothing to change for" }, &changed.memory);
    displaced(text, &changed.displaced);
}
