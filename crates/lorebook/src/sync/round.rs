//! One exchange with the folder: read what is new, write what it lacks, and clear the own files of what is erased.

use std::collections::BTreeSet;

use lorebook_api::{Error, Result};
use lorebook_core::sync::Entry;
use lorebook_engine::Local;
use lorebook_engine::sync::Progress;
use serde::Serialize;

use super::Setup;
use super::files::Batch;
use super::terms::Terms;

const ENTRIES_PER_FILE: usize = 200;

#[derive(Debug, Default, Serialize)]
pub struct Report {
    /// Entries written for the other machines.
    pub sent: usize,
    /// Memories that were added or changed here.
    pub received: usize,
    pub erased: usize,
    /// Memories that two machines had changed.
    pub conflicts: usize,
    /// Files that have not arrived whole.
    pub incomplete: usize,
    pub warnings: Vec<String>,
}

pub struct Round<'a> {
    pub setup: &'a Setup,
    pub store: &'a Local,
    pub terms: Terms,
    pub report: Report,
}

impl Round<'_> {
    pub fn run(mut self) -> Result<Report> {
        let batches = Batch::all_in(&self.setup.folder)?;
        let mut progress = self.starting_point(&batches)?;
        self.read_new(&batches)?;
        let mut saved = progress.clone();
        while let Some(entries) = self.store.changes_to_send(&mut progress)? {
            self.send(entries)?;
            self.store.set_sync_progress(&progress, false)?;
            saved.clone_from(&progress);
        }
        let rest = self.store.rest_to_send(&mut progress)?;
        let is_idle = rest.is_empty();
        self.send(rest)?;
        progress.is_resending = false;

        let erased = self.store.erased_keys()?;
        if erased.len() != progress.cleared {
            self.clear_own_files(&erased)?;
            progress.cleared = erased.len();
        }
        if !is_idle || (Progress { used_at: saved.used_at, ..progress.clone() }) != saved {
            self.store.set_sync_progress(&progress, false)?;
        }
        Ok(self.report)
    }

    /// Where to go on from. That is the start if the terms have changed, or the folder has lost one of the own files.
    fn starting_point(&self, batches: &[Batch]) -> Result<Progress> {
        let mut progress = self.store.sync_progress()?;
        let present: BTreeSet<String> = batches.iter().map(Batch::name).collect();
        let (read, own) = (self.store.files_read()?, format!("{}/", self.setup.machine()));
        let has_lost = read.iter().any(|name| name.starts_with(&own) && !present.contains(name));
        let folder = self.setup.folder.to_string_lossy().into_owned();
        if has_lost || progress.terms != self.terms.digest {
            let is_resending = has_lost || progress.is_resending || progress.folder != folder;
            progress = Progress { terms: self.terms.digest.clone(), folder, is_resending, ..Progress::default() };
            self.store.set_sync_progress(&progress, true)?;
        } else if batches.iter().any(|batch| self.setup.owns(&batch.machine) && !read.contains(&batch.name())) {
            // A sync tool may have brought back a file that was cleared.
            progress.cleared = 0;
        }
        Ok(progress)
    }

    fn read_new(&mut self, batches: &[Batch]) -> Result<()> {
        let (mut read, mut incomplete) = (self.store.files_read()?, BTreeSet::new());
        for batch in batches {
            if read.contains(&batch.name()) {
                continue;
            }
            match batch.read() {
                Ok(Some(entries)) => {
                    self.receive(batch, entries)?;
                    read.insert(batch.name());
                }
                Ok(None) => drop(incomplete.insert(batch.name())),
                Err(error) => self.report.warnings.push(format!("{error} {}", error.hint)),
            }
        }
        self.report.incomplete = incomplete.difference(&read).count();
        Ok(())
    }

    fn receive(&mut self, batch: &Batch, mut entries: Vec<Entry>) -> Result<()> {
        entries.retain(|entry| self.terms.admit(entry));
        let received = self.store.receive(&batch.name(), &entries)?;
        self.report.received += received.changed;
        self.report.erased += received.erased;
        self.report.conflicts += received.conflicts;
        Ok(())
    }

    fn send(&mut self, mut entries: Vec<Entry>) -> Result<()> {
        entries.retain(|entry| self.terms.admit(entry));
        for entries in entries.chunks(ENTRIES_PER_FILE) {
            let batch = Batch::write(&self.setup.folder, self.setup.machine(), entries)?;
            self.report.sent += entries.len();
            self.receive(&batch, entries.to_vec())?;
        }
        Ok(())
    }

    /// Replaces each own file that holds something erased. The new one is written before the old one goes.
    fn clear_own_files(&mut self, erased: &BTreeSet<String>) -> Result<()> {
        let batches = Batch::all_in(&self.setup.folder)?;
        let mut replaced = BTreeSet::new();
        for batch in batches.iter().filter(|batch| self.setup.owns(&batch.machine)) {
            let Ok(Some(mut entries)) = batch.read() else { continue };
            let before = entries.len();
            entries.retain(|entry| !entry.erasable_by().iter().any(|key| erased.contains(key)));
            if entries.len() < before {
                if !entries.is_empty() {
                    self.receive(&Batch::write(&self.setup.folder, self.setup.machine(), &entries)?, entries)?;
                }
                replaced.insert(batch.name());
            }
        }
        // Conflict copies go too, even partial ones.
        for batch in batches.iter().filter(|batch| replaced.contains(&batch.name())) {
            std::fs::remove_file(&batch.path).map_err(|cause| Error::file("remove", &batch.path, cause))?;
            self.store.forget_file(&batch.name())?;
        }
        Ok(())
    }
}
