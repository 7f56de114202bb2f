use lorebook_api::{Error, Export, Exported, Result, Visibility, build};
use lorebook_core::native::{Header, Line};
use lorebook_core::{MemoryId, Record, ScopeId, lineage};
use lorebook_store::{ExportCursor, Reader};

use crate::op_context::OpContext;
use crate::rights;
use crate::scope::{self, name_of};

/// With the stamp of a private version, a reader could test a guess at its text.
fn earlier_stamps(reader: &Reader<'_>, memory: &Record) -> Result<Vec<String>> {
    let mut versions = reader.versions_of(memory)?;
    versions.retain(|version| version.visibility == Visibility::Shared || memory.visibility == Visibility::Private);
    let mut stamps = lineage::of(&versions);
    stamps.pop();
    Ok(stamps)
}

pub fn export(cx: &OpContext<'_>, request: Export) -> Result<Exported> {
    if request.all {
        rights::require_every_project(cx, "Exporting everything")?;
    }
    let reader = cx.read()?;
    let scope = scope::for_read(cx, &reader, request.scope.as_deref(), None)?.scope;
    let cursor = request.cursor.as_deref().map(str::parse::<ExportCursor>).transpose()?;
    let header = cursor.is_none().then(|| Line::Header(Header::new(request.all)));
    let (lines, next) = reader.export(Some(&scope.id).filter(|_| !request.all), &cursor.unwrap_or_default())?;
    let (mut records, mut left_out) = (Vec::new(), 0);
    for mut line in header.into_iter().chain(lines) {
        let is_private = matches!(&line, Line::Memory(memory) if memory.visibility == Visibility::Private);
        if is_private && !request.all && !request.include_private {
            left_out += 1;
            continue;
        }
        // What another store has erased is only in the trash here, and may have been restored.
        if let Line::Erased { key, .. } = &line
            && reader.memory(&MemoryId::new(key))?.is_some()
        {
            continue;
        }
        let earlier = match &line {
            Line::Memory(memory) if memory.version > 1 => earlier_stamps(&reader, memory)?,
            _ => Vec::new(),
        };
        line.map_scopes(|scope| name_of(&reader, &scope).map(ScopeId::new))?;
        // One scope's export is for passing on, and the paths on this disk are nobody else's business.
        if let (Line::Project(project), false) = (&mut line, request.all) {
            project.folders.clear();
        }
        let unwritable =
            |cause| Error::invalid(format!("A record cannot be written as JSON: {cause}."), "Report this as a bug.");
        let mut record = serde_json::to_value(line).map_err(unwritable)?;
        if !earlier.is_empty() {
            record[lineage::KEY] = earlier.into();
        }
        records.push(record);
    }
    Ok(build!(Exported { records, left_out, next: next.map(|next| next.to_string()) }))
}
