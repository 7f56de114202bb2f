//! The real store under test.

#[allow(dead_code)]
#[path = "../../../../lorebook-models/tests/models/server.rs"]
mod server;

use std::path::Path;

use lorebook_api::{
    Api, Change, CreateProject, Export, History, Import, ImportRecord, Load, Maintain, Memory, Result, Timestamp, build,
};
use lorebook_engine::{Clock, Engine, Local, Options};
use lorebook_store::TestDatabase;
use serde_json::{Value, json};
use server::{Reply, Server};
use tempfile::TempDir;

use super::reference::Answer;
use super::rules::{self, CAP, ITEMS, SUBJECTS};
use super::steps::{File, Step, without_blanks};

/// Starts a mock model that hears only subjects, so that nothing but the wording keeps "is 4" from merging with "is 5".
pub fn embeddings_endpoint() -> String {
    let known: Vec<String> = (0..SUBJECTS).map(rules::subject).collect();
    let server = Server::start(move |request, _| {
        let item = |(index, text): (usize, &Value)| {
            let heard = rules::subjects(text.as_str().unwrap());
            let dimensions = known.iter().map(|subject| heard.contains(subject)).chain([heard.is_empty()]);
            json!({"index": index, "embedding": dimensions.map(u8::from).collect::<Vec<_>>()})
        };
        let request: Value = serde_json::from_slice(&request.body).unwrap();
        let data: Vec<Value> = request["input"].as_array().unwrap().iter().enumerate().map(item).collect();
        Reply::new(200, json!({"data": data}).to_string())
    });
    server.url
}

pub struct Subject {
    /// Takes the steps.
    pub actor: Local,
    /// Stands for another process, whose caches must keep up. It has no model, so vectors cannot hide a lost keyword.
    pub onlooker: Local,
    now: Timestamp,
    endpoint: String,
    trashes_all_faded: bool,
    home: TempDir,
    database: Option<TestDatabase>,
}

impl Subject {
    pub fn new(endpoint: &str, trashes_all_faded: bool) -> Self {
        let subject = Self::empty(endpoint, trashes_all_faded);
        for name in ["shop", "blog"] {
            subject.actor.create_project(build!(CreateProject { name: Some(name.into()) })).unwrap();
        }
        subject
    }

    fn empty(endpoint: &str, trashes_all_faded: bool) -> Self {
        let (home, database) = (tempfile::tempdir().unwrap(), TestDatabase::from_environment());
        let [always, index, search] = [Load::Always, Load::Index, Load::Search].map(rules::longest);
        let on_fade = if trashes_all_faded { "trash" } else { "mark" };
        let config = format!(
            "limits.always_count = {CAP}\nlimits.index_count = {CAP}\ncontext.items = {ITEMS}\n\
             limits.always_chars = {always}\nlimits.index_chars = {index}\nlimits.search_chars = {search}\n\
             context.link_facts = false\njobs.duplicate_cosine = 0.93\ndecay.on_fade = \"{on_fade}\"\n"
        );
        std::fs::write(home.path().join("config.toml"), config).unwrap();
        let [actor, onlooker] = [Some(endpoint), None].map(|endpoint| open(home.path(), database.as_ref(), endpoint));
        Self {
            actor,
            onlooker,
            now: Timestamp::default(),
            endpoint: endpoint.into(),
            trashes_all_faded,
            home,
            database,
        }
    }

    fn set_clock(&mut self, now: Timestamp) {
        self.now = now;
        self.actor = self.actor.clone().with_clock(Clock::Fixed(now));
        self.onlooker = self.onlooker.clone().with_clock(Clock::Fixed(now));
    }

    pub fn take(&mut self, step: &Step, now: Timestamp) -> Result<Answer> {
        self.set_clock(now);
        let (api, id) = (&self.actor, |memory: Memory| memory.id);
        Ok(match step {
            Step::Save(request) => {
                let saved = api.remember(request.clone())?;
                Answer::Saved { ids: vec![saved.memory.id], created: saved.created.into() }
            }
            Step::Batch(request) => {
                let saved = api.remember_batch(request.clone())?;
                Answer::Saved { ids: saved.memories.into_iter().map(id).collect(), created: saved.created_count }
            }
            Step::Consolidate(request) => api.consolidate(request.clone()).map(|_| Answer::Done)?,
            Step::Edit(request) => Answer::Memory(api.edit(request.clone())?.memory.id),
            Step::Confirm(request) => Answer::Memory(api.confirm(request.clone())?.memory.id),
            Step::Read(request) => Answer::Memory(api.show(request.clone())?.memories.remove(0).id),
            Step::Forget(request) => Answer::Memory(api.forget(request.clone())?.id),
            Step::Restore(request) => Answer::Memory(api.restore(request.clone())?.memory.id),
            Step::Undo(request) => api.undo(request.clone()).map(|_| Answer::Done)?,
            Step::Import { file, .. } => self.import(file)?,
            Step::Maintain => {
                let runs = api.maintain(Maintain::default())?.jobs;
                assert!(runs.iter().all(|run| run.error.is_none()), "{runs:?}");
                Answer::Done
            }
            Step::Jump { .. } => Answer::Done,
            Step::Reopen => self.reopen(),
            Step::Move => self.move_house()?,
        })
    }

    fn import(&self, file: &File) -> Result<Answer> {
        let record = |(place, line)| {
            let record = without_blanks(json!(line));
            build!(ImportRecord { line: place as u64, occurrence: file.occurrence(place), record })
        };
        let records = file.lines.iter().enumerate().map(record).collect();
        let report = self.actor.import(build!(Import { scope: Some(file.scope.clone()), records }))?;
        let mut refused_lines: Vec<u64> = report.refused.iter().map(|refusal| refusal.line).collect();
        refused_lines.sort_unstable();
        Ok(Answer::Imported {
            imported: report.imported,
            unchanged: report.unchanged,
            demoted: report.demoted,
            refused_lines,
        })
    }

    fn reopen(&mut self) -> Answer {
        // An engine on another store holds their place, so that this one is really closed in between.
        let elsewhere = tempfile::tempdir().unwrap();
        self.actor = open(elsewhere.path(), None, None);
        self.onlooker = self.actor.clone();
        self.actor = open(self.home.path(), self.database.as_ref(), Some(&self.endpoint));
        self.onlooker = open(self.home.path(), self.database.as_ref(), None);
        self.set_clock(self.now);
        Answer::Done
    }

    fn move_house(&mut self) -> Result<Answer> {
        let mut fresh = Self::empty(&self.endpoint, self.trashes_all_faded);
        fresh.set_clock(self.now);
        let records = self.export().into_iter().map(|record| build!(ImportRecord { record })).collect();
        assert_eq!(fresh.actor.import(build!(Import { records, restore: true }))?.refused, []);
        *self = fresh;
        Ok(Answer::Done)
    }

    pub fn export(&self) -> Vec<Value> {
        let page = |cursor| self.actor.export(build!(Export { all: true, cursor })).unwrap();
        let pages = std::iter::successors(Some(page(None)), |last| last.next.clone().map(Some).map(page));
        pages.flat_map(|page| page.records).collect()
    }

    /// The history of every scope, newest first, read in pages of `limit`.
    pub fn history(&self, limit: usize) -> impl Iterator<Item = Change> {
        let mut cursor = Some(None);
        let pages = std::iter::from_fn(move || {
            let request = build!(History { all: true, limit: Some(limit), cursor: cursor.take()? });
            let page = self.onlooker.history(request).unwrap();
            cursor = page.next.map(Some);
            Some(page.changes)
        });
        pages.flatten()
    }

    /// The changes since the one with this id, oldest first.
    pub fn changes_after(&self, last: Option<&str>) -> Vec<Change> {
        let mut changes: Vec<Change> = self.history(2).take_while(|change| Some(change.id.as_str()) != last).collect();
        changes.reverse();
        changes
    }

    /// Whether any file of the home, or any table in PostgreSQL, holds `word`.
    pub fn holds(&self, word: &str) -> bool {
        if let Some(database) = &self.database {
            return !database.tables_holding(word).unwrap().is_empty();
        }
        let files =
            std::fs::read_dir(self.home.path()).unwrap().filter_map(|file| std::fs::read(file.unwrap().path()).ok());
        files.into_iter().any(|bytes| String::from_utf8_lossy(&bytes).contains(word))
    }
}

fn open(home: &Path, database: Option<&TestDatabase>, endpoint: Option<&str>) -> Local {
    let options = Options::new(home)
        .with_database(database.map_or("", |database| &database.url))
        .with_variable("LOREBOOK_EMBEDDING_MODEL", endpoint.map_or("none", |_| "mock"))
        .with_variable("LOREBOOK_EMBEDDING_ENDPOINT", endpoint.unwrap_or_default());
    Engine::open(options).unwrap().local()
}
