//! One store, the work that is done on it, and what must hold however that work was cut short.
//!
//! Every write has a mark, a word such as `w17x`, which is in the text of each memory that it makes and no other.

use std::collections::{BTreeMap, HashMap};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use super::Work;
use super::alone::{self, backups_of};
use super::victim::{self, Ending, Fate};
use crate::agent::Agent;
use crate::repair::assert_sound;
use crate::sandbox::{START, Sandbox, lines};
use crate::sqlite::{local, notes};

const IMPORT_BATCHES: [usize; 2] = [500, 20];

/// Memories that must be stored all together or not at all.
struct Write {
    mark: String,
    size: usize,
    is_acknowledged: bool,
}

pub struct Round {
    shop: Sandbox,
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
        let shop = Agent::new(&Sandbox::with_model().direct(), "").sandbox;
        shop.json(&["status"]);
        let (marks, writes, erased, job_runs, spooled) = Default::default();
        Self { shop, marks, writes, erased, job_runs, spooled }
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
            Work::Rule => self.rule(fate),
            Work::Pitfall => self.pitfall(fate),
            Work::Edit => self.edit(fate),
            Work::Share => alone::share(fate),
            Work::Send => alone::sync(true, fate),
            Work::Receive => alone::sync(false, fate),
            Work::Backup => self.command(&["backup"], "", fate),
            Work::Restore => alone::restore(fate),
            Work::Creation => alone::creation(fate),
            Work::Upgrade => alone::upgrade(fate),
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

    /// An agent in a project of its own, so that its opening block has room for whatever it learns.
    fn new_agent(&self) -> Agent {
        let mark = self.new_mark();
        let agent = Agent::new(&self.shop.repository(&mark), mark.leak());
        agent.sandbox.remember("The project is a shop", "--load search");
        agent
    }

    fn rule(&self, fate: Fate) -> Ending {
        let (agent, rule) = (self.new_agent(), "From now on, use pnpm for installs.");
        let ending = send(&agent, json!({"hook_event_name": "UserPromptSubmit", "prompt": rule}), fate);
        let is_stored = agent.stored("turn") == [rule];
        assert!(is_stored || ending.was_killed);
        assert_eq!(agent.sandbox.context("").contains(rule), is_stored, "a rule and its turn go together");
        ending
    }

    fn pitfall(&self, fate: Fate) -> Ending {
        let agent = self.new_agent();
        agent.fail("npm test", "npm error Missing script: \"test\"");
        let ending = send(&agent, tool_use("Bash", json!({"command": "npm run check"})), fate);
        let is_cured = agent.stored("error")[0].contains("npm run check");
        assert!(is_cured || ending.was_killed);
        assert_eq!(agent.sandbox.context("").contains("npm run check"), is_cured, "a pitfall and its case go together");
        ending
    }

    fn edit(&self, fate: Fate) -> Ending {
        let agent = self.new_agent();
        agent.prompt("Add coupon codes to the checkout");
        agent.open("Edit", "a.ts");
        let ending = send(&agent, tool_use("Edit", json!({"file_path": "b.ts"})), fate);
        let record = agent.sandbox.json(&["session", "list"])["sessions"][0].take();
        let files = record["files"].as_array().unwrap();
        assert!(files.contains(&json!("a.ts")) && (files.len() == 2 || ending.was_killed), "{record}");
        assert!(record["title"].as_str().unwrap().contains("coupon codes"), "{record}");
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
        for backup in if shop.database.is_none() { backups_of(&shop) } else { Vec::new() } {
            let copy = local();
            copy.json(&["backup", "--restore", &backup]);
            assert_sound(&copy);
            *counts.entry("backups restored").or_default() += 1;
        }
        counts
    }
}

fn send(agent: &Agent, mut event: Value, fate: Fate) -> Ending {
    event["session_id"] = agent.session.into();
    victim::run(agent.sandbox.command(&["hook", agent.host]), &event.to_string(), fate)
}

fn tool_use(name: &str, input: Value) -> Value {
    json!({"hook_event_name": "PostToolUse", "tool_name": name, "tool_input": input})
}
