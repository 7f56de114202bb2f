//! Putting memories in a checkout's files, from the command line or the web page.

use std::path::Path;
use std::sync::Arc;

use lorebook_api::{Api, Error, RememberInsight, Result, ShowInsight, Surface, build};
use lorebook_core::digest;
use lorebook_engine::{Clock, Local};
use lorebook_formats::markdown::repository;
use lorebook_server::http::Checkouts;
use lorebook_workspace::policy::{Location, Policy, Switch};

use super::Checkout;
use super::folder::NAME;
use crate::destination::Destination;

impl Checkout {
    /// Writes memories, and insights as memories, to files and trusts the repository. Gives the files' paths.
    pub fn share(&self, own: &Local, scope: Option<String>, references: Vec<String>) -> Result<Vec<String>> {
        // Every file is made before any is written, so that one refusal shares nothing.
        let mut files = Vec::new();
        for mut reference in references {
            if digest::is_id('i', &reference) {
                let insight = own.show_insight(build!(ShowInsight { scope: scope.clone(), id: reference.clone() }))?;
                own.check_holds_elsewhere(&insight.evidence)?;
                let request = build!(RememberInsight { scope: scope.clone(), id: reference });
                reference = own.remember_insight(request)?.remembered.memory.id;
            }
            let memory = own.record(scope.as_deref(), None, &reference)?;
            own.check_holds_elsewhere(&memory.provenance.quotes)?;
            if !memory.is_live() {
                let hint = format!("Bring it back with `lorebook restore {}`.", memory.id);
                return Err(Error::invalid(format!("The memory {} is {}.", memory.label(), memory.state), hint));
            }
            files.push(match memory.provenance.file {
                Some(path) => (path, None),
                None => (format!("{NAME}/{}", repository::file_name(&memory)), Some(repository::document(&memory)?)),
            });
        }
        for (path, text) in &files {
            text.iter().try_for_each(|text| self.folder.write(path, text))?;
        }
        let mut trust = self.trust();
        trust.is_trusted = true;
        self.set_trust(&trust)?;
        self.refresh(own)?;

        Ok(files.into_iter().map(|(path, _)| path).collect())
    }
}

/// What `lorebook serve` lends its page.
pub struct ForPage {
    pub destination: Destination,
    pub clock: Clock,
}

impl Checkouts for ForPage {
    fn connect(&self, folder: &Path) -> Result<Option<Arc<dyn Api>>> {
        Checkout::in_use(&self.destination, folder)
            .map(|checkout| checkout.connect(Surface::Web, self.clock))
            .transpose()
    }

    fn rule_against(&self, folder: &Path) -> Option<String> {
        let (policy, location) = (Policy::read(self.destination.options.home()).ok()?, Location::of(folder));
        policy.rules_against(Switch::Lorebook, &location).next().map(ToString::to_string)
    }

    fn share(&self, folder: &Path, scope: Option<String>, reference: String) -> Result<Vec<String>> {
        let no_checkout =
            || Error::invalid("This project's folder cannot hold shared memories.", "Use a git repository.");
        let checkout = Checkout::around(&self.destination, folder).ok_or_else(no_checkout)?;
        let paths = checkout.share(&checkout.own_store(Surface::Web, self.clock)?, scope, vec![reference])?;
        let written = paths.iter().map(|path| format!("Commit `{path}` to pass it on."));
        Ok(written.chain(checkout.take_notices()).collect())
    }
}
