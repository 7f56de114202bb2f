//! The commands that `why` offers.

use lorebook_api::{Result, Section, Source};
use lorebook_core::context::Session;
use lorebook_core::{Record, ScopeId, Timestamp, text};
use lorebook_store::Reader;

use crate::op_context::OpContext;
use crate::scope::name_of;
use crate::view::{self, View, Viewer};

/// Enough for a block's tags, headings and footer.
const FRAME_CHARS: usize = 500;

/// Pinning, if a trial shows that to be enough, or else limits that take everything.
pub(super) fn make_room(
    cx: &OpContext<'_>,
    reader: &Reader<'_>,
    viewer: &Viewer<'_>,
    session: &Session,
    record: &Record,
) -> Result<String> {
    let is_placed = |view: &View| view.plan.included.iter().any(|item| item.info.id == record.id);
    let view = view::load(cx, reader, viewer)?;
    let mut pinned = view.records.clone();
    for trial in pinned.iter_mut().filter(|trial| trial.id == record.id) {
        (trial.pinned, trial.updated_at) = (true, Timestamp::MAX);
    }
    if !record.pinned && is_placed(&view::of_records(cx, reader, viewer, pinned)?) {
        return command(reader, record, "edit", " --pin");
    }
    let wanted = view.plan.included.iter().chain(&view.plan.unplaced);
    let items = wanted.clone().filter(|item| item.info.section == Section::Always).count();
    let chars = wanted.map(|item| text::chars(&item.line)).sum::<usize>() + FRAME_CHARS;
    let budget = &viewer.settings.budget;
    let more_items =
        (items > cx.settings.context.items).then(|| ("items", cx.settings.source_of("context.items"), items));
    let more_chars = (chars > budget.value).then_some(("budget", budget.source, chars));
    let raises = more_items.into_iter().chain(more_chars);
    let commands: Vec<String> =
        raises.map(|(name, source, value)| change_setting(cx, session, name, source, &value.to_string())).collect();
    if is_placed(&view) || viewer.cap.is_some_and(|cap| chars > cap.limit) || commands.is_empty() {
        // No setting raises a host's cap.
        return command(reader, record, "edit", " --load index --description 'WHAT IT IS ABOUT'");
    }
    Ok(commands.join(" && "))
}

/// The command that changes a context setting where it was set.
pub(super) fn change_setting(cx: &OpContext<'_>, session: &Session, name: &str, source: Source, value: &str) -> String {
    let value = quoted(value);
    let sets_it = |key: &String| cx.settings.source_of(key) != Source::Default;
    let model_key =
        session.model_tables(cx.settings).map(|table| format!("models.{}.{name}", table.pattern)).find(sets_it);
    match (source, model_key) {
        // A step sends nothing, so the update is left for the session's next turn.
        (Source::Session, _) => {
            format!("lorebook context --session {} --event step --{name} {value}", quoted(&session.id))
        }
        (Source::Environment, _) => format!("export LOREBOOK_CONTEXT_{}={value}", name.to_uppercase()),
        (Source::Model, Some(key)) => format!("lorebook config set {} {value}", quoted(&key)),
        (Source::Default | Source::Config | Source::Model, _) => format!("lorebook config set context.{name} {value}"),
    }
}

/// A command on `record` that works from any folder.
pub(super) fn command(reader: &Reader<'_>, record: &Record, verb: &str, flags: &str) -> Result<String> {
    command_in(reader, &record.scope, &format!("{verb} {}{flags}", record.id))
}

pub(super) fn command_in(reader: &Reader<'_>, scope: &ScopeId, words: &str) -> Result<String> {
    let scope = if scope.is_global() {
        "--global".to_owned()
    } else {
        format!("--project {}", quoted(&name_of(reader, scope)?))
    };
    Ok(format!("lorebook {words} {scope}"))
}

/// One word for a POSIX shell, which can hold anything but NUL.
pub fn quoted(word: &str) -> String {
    shlex::try_quote(&word.replace('\0', "")).unwrap_or_default().into_owned()
}
