//! Every importer, through to the memory that would be stored. The input is a file's name, then its content.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use lorebook_api::{Api, Code, Error, Export, Result};
use lorebook_core::native::Line;
use lorebook_core::settings::Limits;
use lorebook_core::{Load, MemoryId, Record, ScopeId, digest, notes, validation};
use lorebook_formats::{Options, Sources, markdown};
use serde_json::{Value, json};

use super::{check_refusal, choice_and_rest, now};

/// A name decides only some formats. The rest, and every archive, are known by their content.
const NAMES: &[&str] = &[
    "data",
    "table.csv",
    "table.tsv",
    "note.md",
    "CLAUDE.md",
    "projects/-shop/memory/note.md",
    "projects/-shop/memory/MEMORY.md",
];

pub fn check(input: &[u8]) {
    let (name, content) = choice_and_rest(input, NAMES);
    let folder = tempfile::tempdir().expect("a folder");
    let path = folder.path().join(name);
    std::fs::create_dir_all(path.parent().expect("a parent"))
        .and_then(|()| std::fs::write(&path, content))
        .expect("a file");

    let records = import(path);
    let is_packed = [&b"PK"[..], b"\x1f\x8b", b"\x28\xb5"].iter().any(|magic| content.starts_with(magic));
    assert!(is_packed || records.len() <= content.len(), "the output is not bounded");
    let memories: Vec<Record> = records.into_iter().filter_map(stored).collect();
    for memory in &memories {
        assert_eq!(validation::check_secrets(memory, None), Ok(()), "a secret is stored in {memory:?}");
        let exported = json!(Line::Memory(Box::new(memory.clone()))).to_string();
        let restored = Line::read(serde_json::from_str(&exported).expect("JSON"), 0, now(), None);
        let Ok(Line::Memory(restored)) = restored else { panic!("an export is refused: {restored:?}") };
        assert_eq!(*restored, *memory, "a memory changes when it is exported and restored");
    }
    if let Some(memory) = memories.into_iter().rfind(Record::is_live) {
        check_markdown(&memory, &folder.path().join("export"));
    }
}

fn import(path: PathBuf) -> Vec<Value> {
    let store = Recorder::default();
    // With a chosen scope, no folder that a transcript names is looked at.
    let options = Options { chosen: Some("global".to_owned()), ..Options::default() };
    match lorebook_formats::import(&store, &Sources::at(&[path]).expect("a source"), &options, &|_| ()) {
        Ok(report) => report.outcome.refused.iter().for_each(|refusal| check_refusal(&refusal.error)),
        Err(error) => check_refusal(&error),
    }
    store.records.into_inner().expect("no panic")
}

/// The memory that the engine makes of a record, if it takes it.
fn stored(record: Value) -> Option<Record> {
    let Line::Memory(memory) = Line::read(record, 0, now(), Some(&mut 0)).inspect_err(check_refusal).ok()? else {
        return None;
    };
    let (id, scope, owner) = (digest::id('m', 1), "global".to_owned(), "local".to_owned());
    let mut memory = Record { id: MemoryId::new(id), scope: ScopeId::new(scope), owner, ..*memory };
    if validation::check_length(&memory, &Limits::default()).is_err() {
        memory.load = Load::Search;
    }
    validation::check(&memory, &Limits::default()).inspect_err(check_refusal).ok().map(|()| memory)
}

/// A Markdown export that nobody has touched does not read as an edit.
fn check_markdown(memory: &Record, folder: &Path) {
    let store = Recorder { records: Mutex::new(vec![json!(Line::Memory(Box::new(memory.clone())))]) };
    markdown::write(&store, Export::default(), folder, true, &|_| ()).expect("an export");
    let read = import(folder.to_owned()).pop().map(|record| Line::read(record, 0, now(), None));
    let Some(Ok(Line::Memory(read))) = read else { panic!("the Markdown of {memory:?} is refused: {read:?}") };
    assert_eq!(notes::fingerprint(&read), notes::fingerprint(memory), "Markdown turns {memory:?} into {read:?}");
}

/// Keeps what is imported and exports it as it came.
#[derive(Default)]
struct Recorder {
    records: Mutex<Vec<Value>>,
}

impl Recorder {
    fn answer(&self, operation: &str, request: &Value) -> Result<Value> {
        let mut records = self.records.lock().expect("no panic");
        match operation {
            "import" => {
                records.extend(request["records"].as_array().into_iter().flatten().map(|one| one["record"].clone()))
            }
            "export" => return Ok(json!({"records": *records})),
            "switch_capture" => {}
            _ => return Err(Error::new(Code::NotSupported, "A recorder only imports and exports.", "Use a store.")),
        }
        Ok(json!({}))
    }
}

macro_rules! record {
    ($($(#[$doc:meta])* $name:ident($request:ident) -> $response:ident, for $role:ident $(, $repeat:ident)?;)+) => {
        impl Api for Recorder {
            $(fn $name(&self, request: lorebook_api::$request) -> Result<lorebook_api::$response> {
                Ok(serde_json::from_value(self.answer(stringify!($name), &json!(request))?).expect("a response"))
            })+
        }
    };
}

lorebook_api::with_operations!(record);
