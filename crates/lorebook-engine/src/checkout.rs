//! The memories that a repository keeps in files. The caller reads the files, and the store holds copies to search.

use std::collections::HashMap;
use std::path::Path;

use lorebook_api::{Edit, Error, Load, Result, Visibility};
use lorebook_core::notes::fingerprint;
use lorebook_core::{MemoryId, Record, ScopeId, Usage, digest, validation};
use lorebook_store::{Durability, checkout_scope};

use crate::Local;
use crate::op_context::OpContext;
use crate::operations::edit::apply_edit;
use crate::scope::{self, Reach};

#[doc(hidden)]
impl Local {
    /// Whether the copies for this checkout of `project` were made from files with this signature.
    pub fn has_copies(&self, project: &str, signature: &str) -> Result<bool> {
        let cx = self.op_context();
        Ok(cx.read()?.checkout_signature(&copies_scope(&cx, project))?.as_deref() == Some(signature))
    }

    /// Makes the copies those of `files`, which are by path. Gives the files that break a limit, and were left out.
    pub fn set_copies(
        &self,
        project: &str,
        signature: &str,
        files: &[(String, Record)],
    ) -> Result<Vec<(String, Error)>> {
        let cx = self.op_context();
        cx.store.retrying((), |()| set_copies(&cx, &copies_scope(&cx, project), signature, files))
    }

    /// Drops the copies that were made for the checkout at `path`.
    pub fn drop_copies(&self, path: &Path) -> Result<()> {
        let cx = self.op_context();
        cx.store.retrying((), |()| {
            let mut writer = cx.write(Durability::Relaxed)?;
            writer.drop_copies(None, Some(&key_of(path)), None)?;
            writer.commit()
        })
    }

    /// Refuses what was learnt from `evidence`, if that is about one machine's programs.
    pub fn check_holds_elsewhere(&self, evidence: &[String]) -> Result<()> {
        let cx = self.op_context();
        let reader = cx.read()?;
        for id in evidence {
            if reader.memory(&MemoryId::new(id))?.is_some_and(|case| case.provenance.is_of_machine()) {
                let message = "That was learnt about this machine's own programs, and may be wrong on another.";
                return Err(Error::invalid(
                    message,
                    "If it holds for everyone, `lorebook remember` it and share that.",
                ));
            }
        }
        Ok(())
    }

    /// What `edit` would make of one of the copies. Nothing is stored, as the file is the truth.
    pub fn edited_copy(&self, edit: Edit) -> Result<Record> {
        let cx = self.op_context();
        let reader = cx.read()?;
        let scope = scope::for_read(&cx, &reader, edit.scope.as_deref(), edit.session.as_deref())?.scope;
        let before = scope::find_memory(&cx, &reader, &scope, &edit.reference, Reach::Inherited)?;
        scope::check_version(&before, edit.if_version)?;
        let after = apply_edit(&cx, &before, edit)?;
        validation::check(&after, &cx.settings.limits).map(|()| after)
    }

    /// The stored form of the memory that a name or an id means in `project`.
    pub fn record(&self, project: Option<&str>, session: Option<&str>, reference: &str) -> Result<Record> {
        let cx = self.op_context();
        let reader = cx.read()?;
        let scope = scope::for_read(&cx, &reader, project, session)?.scope;
        scope::find_memory(&cx, &reader, &scope, reference, Reach::Inherited)
    }
}

pub fn key_of(checkout: &Path) -> String {
    digest::short(&checkout.to_string_lossy())
}

fn copies_scope(cx: &OpContext<'_>, project: &str) -> ScopeId {
    checkout_scope(&ScopeId::new(project), cx.checkout.unwrap_or_default())
}

fn set_copies(
    cx: &OpContext<'_>,
    scope: &ScopeId,
    signature: &str,
    files: &[(String, Record)],
) -> Result<Vec<(String, Error)>> {
    let (copies, refused) = copies_of(cx, scope, files);
    let mut writer = cx.write(Durability::Relaxed)?;
    let mut earlier: HashMap<MemoryId, Record> =
        writer.oldest(scope, i32::MAX as usize)?.into_iter().map(|copy| (copy.id.clone(), copy)).collect();
    for copy in copies {
        match earlier.remove(&copy.id) {
            Some(before) if fingerprint(&before) == fingerprint(&copy) && before.provenance == copy.provenance => {}
            Some(before) => {
                let (version, created_at) = (before.version.saturating_add(1), before.created_at);
                writer.put(Some(&before), &Record { version, created_at, usage: before.usage, ..copy })?;
            }
            None => writer.put(None, &copy)?,
        }
    }
    earlier.values().try_for_each(|gone| writer.remove_copy(gone))?;
    // The checkout may have been another project's, or a server's.
    writer.drop_copies(None, Some(cx.checkout.unwrap_or_default()), Some(scope))?;
    writer.set_checkout_signature(scope, signature)?;
    writer.commit().map(|()| refused)
}

fn copies_of(cx: &OpContext<'_>, scope: &ScopeId, files: &[(String, Record)]) -> (Vec<Record>, Vec<(String, Error)>) {
    let limits = &cx.settings.limits;
    let (mut copies, mut refused, mut counts) = (Vec::<Record>::new(), Vec::new(), HashMap::<Load, usize>::new());
    for (path, file) in files {
        // By the id in the file, a renamed file is still the same memory. A duplicated one is another.
        let original = Some(file.id.as_str())
            .filter(|&id| !id.is_empty() && copies.iter().all(|other| other.source_key.as_deref() != Some(id)));
        let mut copy = Record {
            id: MemoryId::new(digest::derived_id('m', &[scope, original.unwrap_or(path)])),
            source_key: original.map(str::to_owned),
            scope: scope.to_owned(),
            owner: cx.identity.user.clone(),
            visibility: Visibility::Shared,
            at: cx.now,
            created_at: cx.now,
            updated_at: cx.now,
            usage: Usage::new(None, cx.now),
            ..file.clone()
        };
        copy.provenance.file = Some(path.clone());
        if let Err(error) = validation::check(&copy, limits) {
            refused.push((path.clone(), error));
            continue;
        }
        let count = counts.entry(copy.load).or_default();
        *count += 1;
        if limits.count(copy.load).is_some_and(|limit| *count > limit) {
            copy.load = Load::Search;
        }
        copies.push(copy);
    }
    (copies, refused)
}
