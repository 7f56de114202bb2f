//! Turning an edit or a forget of a repository's memory into a change of its file.

use std::any::Any;
use std::sync::Arc;

use lorebook_api::*;
use lorebook_core::record::GLOBAL;
use lorebook_core::{MemoryId, Record};
use lorebook_engine::Local;
use lorebook_formats::markdown::repository;

use super::Checkout;

pub struct Editing {
    pub api: Arc<dyn Api>,
    pub own: Local,
    pub checkout: Checkout,
}

impl Editing {
    /// The copy that `reference` means, if it means one, with the path of its file. `scope` and `session` become those
    /// in which the own store has it.
    fn copy(
        &self,
        scope: &mut Option<String>,
        session: &mut Option<String>,
        reference: &str,
    ) -> Result<Option<(Record, String)>> {
        let asked = build!(Show { scope: scope.clone(), refs: vec![reference.to_owned()], peek: true });
        if self.checkout.is_linked() {
            (*scope, *session) = (Some(GLOBAL.to_owned()), None);
        }
        let Ok(copy) = self.own.record(scope.as_deref(), session.as_deref(), reference) else { return Ok(None) };
        let Some(path) = copy.provenance.file.clone() else { return Ok(None) };
        // A memory on the team's server comes before a file of its name.
        if self.checkout.is_linked() && self.api.show(asked)?.memories.iter().all(|meant| meant.id != copy.id) {
            return Ok(None);
        }
        // Writing it would make somebody else's change the user's own, or lose it.
        if self.checkout.survey()?.waiting.iter().any(|(waiting, _)| *waiting == path) {
            let message = format!("This branch has a change to {path} that has not been accepted.");
            return Err(Error::new(Code::MemoryVersionConflict, message, "See `lorebook trust --show`."));
        }
        Ok(Some((copy, path)))
    }

    fn edit_file(&self, mut request: Edit) -> Result<Option<Changed>> {
        let Some((copy, path)) = self.copy(&mut request.scope, &mut request.session, &request.reference)? else {
            return Ok(None);
        };
        let (scope, session) = (request.scope.clone(), request.session.clone());
        let original = copy.source_key.unwrap_or_default();
        let mut edited = Record { id: MemoryId::new(&original), ..self.own.edited_copy(request.clone())? };
        // A full tier may have given the copy another than its file asks for.
        let written = std::fs::read(self.checkout.folder.checkout.join(&path)).ok();
        let asked = written.and_then(|bytes| repository::read(&bytes).ok()).map(|file| file.load);
        edited.load = request.load.or(asked).unwrap_or(edited.load);
        self.checkout.folder.write(&path, &repository::document(&edited)?)?;
        self.checkout.refresh(&self.own)?;
        // The sharer's own copy follows, so that discarding the file loses nothing. Nobody else has one.
        let mut of_own = request.clone();
        (of_own.reference, of_own.if_version) = (original, None);
        let _ = self.own.edit(of_own);

        let shown = self.own.show(build!(Show { scope, session, refs: vec![copy.id.into()], peek: true }))?;
        let warnings = vec![format!("It is the repository's, so {path} has changed.")];
        Ok(shown.memories.into_iter().next().map(|memory| build!(Changed { memory, warnings })))
    }

    fn forget_file(&self, mut request: Forget) -> Result<Option<Forgotten>> {
        let Some((copy, path)) = self.copy(&mut request.scope, &mut request.session, &request.reference)? else {
            return Ok(None);
        };
        let (scope, session) = (request.scope.clone(), request.session.clone());
        let shown = self.own.show(build!(Show { scope, session, refs: vec![copy.id.to_string()], peek: true }))?;
        if request.if_version.is_some_and(|version| version != copy.version) {
            let message = format!("{path} has changed since it was read.");
            return Err(Error::new(Code::MemoryVersionConflict, message, "Read it again."));
        }
        self.checkout.folder.remove(&path)?;
        self.checkout.refresh(&self.own)?;
        let mut of_own = request.clone();
        (of_own.reference, of_own.if_version) = (copy.source_key.unwrap_or_default(), None);
        let mut forgotten = match self.own.forget(of_own) {
            Err(error) if error.code == Code::MemoryNotFound => {
                let mut memory = shown.memories.into_iter().next().filter(|_| !request.erase);
                memory.iter_mut().for_each(|memory| memory.state = State::Trashed);
                build!(Forgotten { id: copy.id.into(), erased: request.erase, memory })
            }
            outcome => outcome?,
        };
        forgotten.warnings.push(format!("{path} has been deleted. If it was committed, git's history still holds it."));
        Ok(Some(forgotten))
    }

    /// The answer to a request that is about a file. Any other request has none.
    fn intercept<T: 'static>(&self, request: &dyn Any) -> Result<Option<T>> {
        let answer: Option<Box<dyn Any>> = match (request.downcast_ref(), request.downcast_ref()) {
            (Some(edit), _) => self.edit_file(Edit::clone(edit))?.map(|changed| Box::new(changed) as _),
            (_, Some(forget)) => self.forget_file(Forget::clone(forget))?.map(|forgotten| Box::new(forgotten) as _),
            _ => None,
        };
        Ok(answer.and_then(|answer| answer.downcast().ok()).map(|answer| *answer))
    }
}

macro_rules! pass_on {
    ($($(#[$doc:meta])* $name:ident($request:ident) -> $response:ident, for $role:ident $(, $repeat:ident)?;)+) => {
        impl Api for Editing {
            $(fn $name(&self, request: $request) -> Result<$response> {
                self.intercept(&request)?.map_or_else(|| self.api.$name(request), Ok)
            })+
        }
    };
}

with_operations!(pass_on);
