//! One store, the work that is done on it, and what must hold however that work was cut short.
//!
//! Every write has a mark, a word such as `w17x`, which is in the text of each memory that it makes and no other.

use std::collections::{BTreeMap, HashMap};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use lorebook_store::{OpenOptions, Store};
use serde_json::{Value, json};

use super::victim::{self, Ending, Fate};
use super::{NAME, Work};
use crate::agent::Agent;
use crate::repair::assert_sound;
use crate::sandbox::{START, Sandbox, each, lines};
use crate::sqlite::{back_up, local, notes, store_of};

const STORE_TO_UPGRADE: &str = "LOREBOOK_TEST_UPGRADE";
const NEXT_STEP: &str = "ALTER TABLE memories ADD later TEXT; UPDATE memories SET later = upper(content);
                         CREATE TABLE later AS SELECT * FROM postings";
const IMPORT_BATCHES: [usize; 2] = [500, 20];
const SEEDED: usize = 200;

/// No release has a second format yet, so this test's own binary plays one that has, when it is told which store.
pub fn act_as_next_version() -> bool {
    let patience = OpenOptions { lock_timeout: Duration::from_secs(30), migrate: true };
    let upgrade = |store: std::ffi::OsString| Store::open_as_next_version(store.as_ref(), patience, NEXT_STEP).unwrap();
    std::env::var_os(STORE_TO_UPGRADE).map(upgrade).is_some()
}

/// Memories that must be stored all together or not at all.
struct Write {
    mark: String,
    size: usize,
    is_acknowledged: bool,
}

pub struct Round {
    shop: Sandbox,
    /// A backup with [`SEEDED`] memories, for work that needs a store to itself.
    seeded: String,
    marks: AtomicUsize,
    writes: Mutex<Vec<Write>>,
    /// The marks of the memories whose erasure was acknowledged.
    erased: Mutex<Vec<String>>,
    /// How often the jobs have run. One process runs them at a time.
    job_runs: Mutex<usize>,
    spooled: AtomicUsize,
}

impl Round {
    pub fn new() -> Self {
        let (shop, seed) = (Agent::new(&local().using_model("all-MiniLM-L6-v2"), "").sandbox, local());
        seed.stdin(lines(&notes("jar", SEEDED).collect::<Vec<_>>())).json(&["import", "-", "--global"]);
        let seeded = back_up(&seed, &[shop.path("seeded.db").to_str().unwrap()]);
        shop.json(&["status"]);
        let (marks, writes, erased, job_runs, spooled) = Default::default();
        Self { shop, seeded, marks, writes, erased, job_runs, spooled }
    }

    pub fn run(&self, work: Work, fate: Fate) -> Ending {
        match work {
            Work::Remember => self.remember(fate),
            Work::Consolidate => self.consolidate(fate),
            Work::Hook => self.hook(fate),
            Work::Mcp => self.mcp(fate),
            Work::Import => self.import(fate),
            Work::Jobs => self.jobs(fate),
            Work::Erase => self.erase(fate),
            Work::Backup => self.command(&["backup"], "", fate),
            Work::Restore => self.restore(fate),
            Work::Creation => Self::creation(fate),
            Work::Upgrade => self.upgrade(fate),
        }
    }

    fn command(&self, arguments: &[&str], input: &str, fate: Fate) -> Ending {
        victim::run(self.shop.command(&[&["--json"], arguments].concat()), input, fate)
    }

    fn new_mark(&self) -> String {
        format!("w{}x", self.marks.fetch_add(1, Ordering::Relaxed))
    }

    fn expect(&self, mark: String, size: usize, is_acknowledged: bool) {
        self.writes.lock().unwrap().push(Write { mark, size, is_acknowledged });
    }

    fn remember(&self, fate: Fate) -> Ending {
        let mark = self.new_mark();
        let ending = self.command(&["remember", &format!("{mark} The kiln is electric"), "--load", "search"], "", fate);
        self.expect(mark, 1, !ending.stdout.is_empty());
        ending
    }

    fn consolidate(&self, fate: Fate) -> Ending {
        let mark = self.new_mark();
        let plan = json!({"save": Vec::from_iter(notes(&format!("{mark} pot"), 8))});
        let ending = self.command(&["consolidate"], &plan.to_string(), fate);
        self.expect(mark, 8, !ending.stdout.is_empty());
        ending
    }

    /// A hook has no answer that says so: ending is its acknowledgement.
    fn hook(&self, fate: Fate) -> Ending {
        let mark = self.new_mark();
        let event = json!({"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": format!("{mark} Is the glaze dry?")});
        let ending = victim::run(self.shop.command(&["hook", "claude-code"]), &event.to_string(), fate);
        assert!(!ending.stdout.contains("hook failed"), "{}", ending.stdout);
        let spool = std::fs::read_dir(self.shop.home().join("spool")).into_iter().flatten().flatten();
        let own = spool.filter(|file| file.file_name().to_string_lossy().ends_with(&format!("-{}.json", ending.pid)));
        self.spooled.fetch_add(own.count(), Ordering::Relaxed);
        self.expect(mark, 1, !ending.was_killed);
        ending
    }

    fn mcp(&self, fate: Fate) -> Ending {
        let marks = [(); 6].map(|()| self.new_mark());
        let request =
            |id: &str, method, params| json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params});
        let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
        let save = |mark: &String| {
            let arguments = json!({"content": format!("{mark} Clay is in the cellar"), "load": "search"});
            request(mark, "tools/call", json!({"name": "save", "arguments": arguments}))
        };
        let requests =
            Vec::from_iter([request("hello", "initialize", hello)].into_iter().chain(marks.iter().map(save)));
        let ending = victim::run(self.shop.command(&["mcp"]), &lines(&requests), fate);
        let answers: Vec<Value> = ending.stdout.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();
        for mark in marks {
            let answer = answers.iter().find(|answer| answer["id"] == *mark);
            assert!(answer.is_none_or(|answer| answer["result"]["isError"] == false), "{answer:?}");
            self.expect(mark, 1, answer.is_some());
        }
        ending
    }

    fn import(&self, fate: Fate) -> Ending {
        let batches = IMPORT_BATCHES.map(|size| (self.new_mark(), size));
        let records = batches.iter().flat_map(|(mark, size)| Vec::from_iter(notes(&format!("{mark} urn"), *size)));
        let file = format!("{}.jsonl", batches[0].0);
        self.shop.write(&file, lines(&Vec::from_iter(records)));
        let ending = self.command(&["import", &file, "--no-wait"], "", fate);
        batches.into_iter().for_each(|(mark, size)| self.expect(mark, size, !ending.stdout.is_empty()));
        ending
    }

    /// Each run is a day after the last, so that a killed one's lease has lapsed.
    fn jobs(&self, fate: Fate) -> Ending {
        let mut runs = self.job_runs.lock().unwrap();
        *runs += 1;
        victim::run(self.shop.after_days(*runs).command(&["maintain", "--seconds", "1"]), "", fate)
    }

    /// An event, since the jobs merge none, and erasing takes along what was merged.
    fn erase(&self, fate: Fate) -> Ending {
        let mark = self.new_mark();
        let id = self.shop.remember(&format!("{mark} is the code of the door"), "--kind turn");
        let ending = self.command(&["forget", &id, "--erase"], "", fate);
        self.erased.lock().unwrap().extend((!ending.stdout.is_empty()).then_some(format!("{mark} is the code")));
        ending
    }

    fn creation(fate: Fate) -> Ending {
        let fresh = local();
        let ending = victim::run(fresh.command(&["remember", "First", "--json"]), "", fate);
        let stored = fresh.list();
        assert!(stored == ["First"] || (stored.is_empty() && ending.stdout.is_empty()), "{stored:?}");
        assert_sound(&fresh);
        ending
    }

    fn restore(&self, fate: Fate) -> Ending {
        let other = local();
        other.remember("Replaced", "--global");
        let ending = victim::run(other.command(&["backup", "--restore", &self.seeded, "--json"]), "", fate);
        assert_sound(&other);
        if count_in(&other) == SEEDED {
            other.json(&["backup", "--restore", &backups_of(&other)[0]]);
        } else {
            assert_eq!(ending.stdout, "");
        }
        assert_eq!(other.inside("outside").recall("replaced"), ["Replaced"]);
        ending
    }

    fn upgrade(&self, fate: Fate) -> Ending {
        let old = local();
        old.json(&["backup", "--restore", &self.seeded]);
        let next_version = || {
            let mut command = std::process::Command::new(std::env::args_os().next().unwrap());
            command.args([NAME, "--exact"]).env(STORE_TO_UPGRADE, store_of(&old));
            command
        };
        let ending = victim::run(next_version(), "", fate);
        if old.run(&["status"]).status.success() {
            assert!(ending.was_killed);
            assert_sound(&old);
            victim::run(next_version(), "", Fate::Spared);
        }
        old.refuses(&["status"], "store_too_new");
        let upgraded = rusqlite::Connection::open(store_of(&old)).unwrap().query_row(
            "SELECT count(later) FROM memories",
            [],
            |row| row.get(0),
        );
        assert_eq!(upgraded, Ok(SEEDED as i64));
        // The upgrade's backup is the way back to the old version.
        assert_eq!(old.json(&["backup", "--restore", &backups_of(&old)[0]])["memories"], SEEDED);
        assert_sound(&old);
        ending
    }

    /// Checks the store, and says how much of each kind it has checked.
    pub fn verify(self) -> BTreeMap<&'static str, usize> {
        let (shop, writes, erased) =
            (self.shop.at(START), self.writes.into_inner().unwrap(), self.erased.into_inner().unwrap());
        assert_sound(&shop);
        let mut stored = HashMap::<String, usize>::new();
        for line in shop.text(&["export", "--all"]).lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
            // What a job has consolidated is a further memory, and its parts stay.
            if line["provenance"]["consolidated_from"].is_null() {
                let mark = line["content"].as_str().and_then(|content| content.split(' ').next());
                mark.into_iter().for_each(|mark| *stored.entry(mark.to_owned()).or_default() += 1);
            }
        }
        let mut counts = BTreeMap::from([
            ("erasures acknowledged", erased.len()),
            ("hooks seen to spool", self.spooled.into_inner()),
        ]);
        for Write { mark, size, is_acknowledged } in writes {
            let found = stored.get(&mark).copied().unwrap_or(0);
            assert!(
                found == size || (found == 0 && !is_acknowledged),
                "{mark}: {found} of {size}, acknowledged: {is_acknowledged}"
            );
            let outcome = match (is_acknowledged, found) {
                (true, _) => "writes acknowledged, and stored",
                (false, 0) => "writes not acknowledged, and absent",
                (false, _) => "writes not acknowledged, and stored whole",
            };
            *counts.entry(outcome).or_default() += 1;
            *counts.entry("memories acknowledged").or_default() += if is_acknowledged { size } else { 0 };
        }
        erased.iter().for_each(|text| assert_eq!(shop.files_holding(text), [] as [std::path::PathBuf; 0], "{text}"));
        for backup in backups_of(&shop) {
            let copy = local();
            copy.json(&["backup", "--restore", &backup]);
            assert_sound(&copy);
            *counts.entry("backups restored").or_default() += 1;
        }
        counts
    }
}

fn backups_of(sandbox: &Sandbox) -> Vec<String> {
    each(&sandbox.json(&["backup", "--list"])["backups"], "path")
}

fn count_in(sandbox: &Sandbox) -> usize {
    sandbox.json(&["export", "--all", "--output", "all.jsonl"])["exported"].as_u64().unwrap() as usize
}
