//! A memory as the editor's form holds it, and the requests that the form turns into.

use lorebook_api::{Edit, Memory, Remember, Result, build};
use lorebook_core::record::GENERAL;

use crate::link::Fields;
use crate::visit::Visit;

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
    form.set("pinned", if memory.pinned { "on" } else { "" });
    form
}

pub fn to_remember(visit: &Visit<'_>) -> Result<Remember> {
    let form = &visit.form;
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
        supersedes: form.text("id"),
        allow_secret: form.has("allow_secret"),
    }))
}

/// A field that was not touched is not sent, because a form cannot hold everything: a CRLF, or a comma in a tag.
pub fn to_edit(visit: &Visit<'_>, current: &Memory) -> Result<Edit> {
    let (form, shown) = (&visit.form, of(current));
    let is_changed = |name: &str| form.get(name) != shown.get(name);
    let text = |name: &str| is_changed(name).then(|| form.get(name).to_owned());
    let list = |name: &str| is_changed(name).then(|| form.list(name));
    Ok(build!(Edit {
        scope: visit.scope(),
        reference: current.id.clone(),
        if_version: form.number("version")?,
        content: text("content"),
        name: text("name"),
        description: text("description"),
        load: form.word("load")?,
        kind: form.word("kind")?,
        block: text("block"),
        tags: list("tags"),
        importance: form.number("importance")?,
        pinned: Some(form.has("pinned")),
        models: list("models"),
        visibility: form.word("visibility")?,
        allow_secret: form.has("allow_secret"),
    }))
}
