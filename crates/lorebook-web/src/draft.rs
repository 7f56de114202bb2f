//! A memory as the editor's form holds it, and the requests that the form turns into.

use lorebook_api::{Citation, Edit, Error, Load, Memory, Remember, Result, build};
use lorebook_core::record::GENERAL;
use lorebook_core::time;

use crate::link::Fields;
use crate::visit::Visit;

const FIELDS: [&str; 12] = [
    "content",
    "name",
    "description",
    "load",
    "kind",
    "block",
    "tags",
    "models",
    "visibility",
    "pinned",
    "importance",
    "expires",
];

/// The form, filled in from a memory. Importance is left empty, since sending today's value back would stop its fading.
pub fn of(memory: &Memory) -> Fields {
    let mut form = Fields::default();
    form.set("content", memory.content.replace("\r\n", "\n").replace('\r', "\n"));
    form.set("name", memory.name.as_deref().unwrap_or_default());
    form.set("description", memory.description.as_deref().unwrap_or_default());
    form.set("load", memory.load);
    form.set("kind", memory.kind);
    form.set("block", if memory.block == GENERAL { "" } else { &memory.block });
    form.set("tags", memory.tags.join(", "));
    form.set("models", memory.models.join(", "));
    form.set("visibility", memory.visibility);
    form.set("expires", memory.expires_at.map(|expiry| expiry.to_string()).unwrap_or_default());
    form.set("pinned", if memory.pinned { "on" } else { "" });
    form
}

pub fn to_remember(visit: &Visit<'_>) -> Result<Remember> {
    let form = &visit.form;
    let replaced = form.text("id").map(|id| visit.memory(&id)).transpose()?;
    if replaced.as_ref().is_some_and(|replaced| keeps_old_description(form, replaced)) && !form.has("description_fits")
    {
        let message = "The text has changed, but not the description, which is all that the model sees at first.";
        return Err(Error::invalid(message, "Change the Description, or tick “The description still fits”."));
    }
    let cites = replaced.map(|replaced| checked_cites(visit, &replaced)).transpose()?.flatten().unwrap_or_default();
    Ok(build!(Remember {
        scope: visit.scope(),
        content: form.get("content").to_owned(),
        name: form.text("name"),
        description: form.text("description"),
        load: form.word("load")?,
        kind: form.word("kind")?.unwrap_or_default(),
        block: form.text("block"),
        tags: form.list("tags"),
        importance: form.number("importance")?,
        pinned: form.has("pinned"),
        models: form.list("models"),
        visibility: form.word("visibility")?,
        expires_at: form.text("expires").map(|written| time::parse_future(&written, visit.now)).transpose()?,
        supersedes: form.text("id"),
        if_version: form.number("version")?,
        exact: true,
        cites,
        allow_secret: form.has("allow_secret"),
    }))
}

pub fn keeps_old_description(form: &Fields, replaced: &Memory) -> bool {
    let shown = of(replaced);
    let is_kept = |name: &str| form.get(name).trim() == shown.get(name).trim();
    form.get("load") == Load::Index.as_str() && is_kept("description") && !is_kept("content")
}

/// The cited files as they are now, if the author has said that the text holds for them.
fn checked_cites(visit: &Visit<'_>, memory: &Memory) -> Result<Option<Vec<Citation>>> {
    if visit.form.has("cite_again") { visit.cite_again(memory) } else { Ok(None) }
}

/// A field that was not touched is not sent, because a form cannot hold everything: a CRLF, or a comma in a tag.
pub fn to_edit(visit: &Visit<'_>, current: &Memory) -> Result<Edit> {
    let (form, shown) = (&visit.form, of(current));
    let is_changed = |name: &str| form.get(name) != shown.get(name);
    let text = |name: &str| is_changed(name).then(|| form.get(name).to_owned());
    let list = |name: &str| is_changed(name).then(|| form.list(name));
    // A form that says just what is stored overwrites nothing, as when it has been sent twice.
    let if_version =
        if FIELDS.iter().any(|name| is_changed(name)) { form.number("version")? } else { Some(current.version) };
    Ok(build!(Edit {
        scope: visit.scope(),
        reference: current.id.clone(),
        if_version,
        cites: checked_cites(visit, current)?,
        content: text("content"),
        name: text("name"),
        description: text("description"),
        load: form.word("load")?,
        kind: form.word("kind")?,
        block: text("block"),
        tags: list("tags"),
        importance: form.number("importance")?,
        expires_at: text("expires"),
        pinned: Some(form.has("pinned")),
        models: list("models"),
        visibility: form.word("visibility")?,
        allow_secret: form.has("allow_secret"),
    }))
}
