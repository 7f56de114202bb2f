//! A throwaway home, a cleared environment and a fixed clock.
//!
//! With `LOREBOOK_TEST_SERVER` set, every command goes through `lorebook serve`. `LOREBOOK_TEST_BINARY` is the absolute
//! path of another build to test, such as a release.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::{Arc, OnceLock};

use lorebook_engine::{Engine, Options};
use lorebook_store::TestDatabase;
use serde_json::Value;
use tempfile::TempDir;

use crate::server::Servers;

pub const START: &str = "2026-03-01T09:00:00Z";

/// Cloning it, as the builder methods do, gives another view of the same home.
#[derive(Clone)]
pub struct Sandbox {
    root: Arc<TempDir>,
    folder: PathBuf,
    variables: BTreeMap<String, String>,
    stdin: Vec<u8>,
    /// The program, with its arguments, that starts every other.
    launcher: Vec<String>,
    /// Present if commands go through a server.
    servers: Option<Arc<Servers>>,
    /// Where its memories are, when the suite runs on PostgreSQL.
    pub database: Option<Arc<TestDatabase>>,
}

impl Sandbox {
    /// Works on keywords alone, in a git repository called `shop`.
    pub fn new() -> Self {
        Self::on(TestDatabase::from_environment())
    }

    /// As [`Self::new`], on this database. With `None` it is on SQLite, for a test of SQLite's own files.
    pub fn on(database: Option<TestDatabase>) -> Self {
        let database = database.map(Arc::new);
        let root = Arc::new(tempfile::tempdir().unwrap());
        let servers = std::env::var_os("LOREBOOK_TEST_SERVER").map(|_| Arc::default());
        let (variables, stdin, launcher) = Default::default();
        let sandbox = Self { folder: root.path().to_owned(), root, variables, stdin, launcher, servers, database };
        sandbox
            .with("LOREBOOK_EMBEDDING_MODEL", "none")
            .with("LOREBOOK_EMBEDDING_DOWNLOAD", "false")
            .at(START)
            .repository("shop")
    }

    /// As [`Self::new`], with the real embedding model.
    pub fn with_model() -> Self {
        Self::new().using_model("all-MiniLM-L6-v2")
    }

    /// Uses this model, which is fetched now if need be.
    pub fn using_model(&self, model: &str) -> Self {
        static FETCHING: std::sync::Mutex<()> = std::sync::Mutex::new(());
        let _one_at_a_time = FETCHING.lock();
        let home = tempfile::tempdir().unwrap();
        let options = Options::from_environment(Some(home.path().to_owned()))
            .unwrap()
            .with_database("")
            .with_variable("LOREBOOK_EMBEDDING_MODEL", model);
        Engine::open(options).unwrap().fetch_model().unwrap();
        self.with("LOREBOOK_EMBEDDING_MODEL", model).with("LOREBOOK_MODELS", models().to_str().unwrap())
    }

    pub fn with(&self, variable: &str, value: &str) -> Self {
        let mut sandbox = self.clone();
        sandbox.variables.insert(variable.to_owned(), value.to_owned());
        if variable == "LOREBOOK_HOME" {
            sandbox.database = sandbox.database.and_then(|_| TestDatabase::from_environment().map(Arc::new));
        }
        sandbox
    }

    /// Uses the store itself, even in the run of these tests that goes through a server.
    pub fn direct(&self) -> Self {
        Self { servers: None, ..self.clone() }
    }

    pub fn at(&self, time: &str) -> Self {
        self.with("LOREBOOK_NOW", time)
    }

    pub fn after_days(&self, days: usize) -> Self {
        self.at(&lorebook_core::time::days_after(START.parse().unwrap(), days).to_string())
    }

    /// Works in this folder of the sandbox, creating it.
    pub fn inside(&self, folder: &str) -> Self {
        std::fs::create_dir_all(self.path(folder)).unwrap();
        Self { folder: self.path(folder), ..self.clone() }
    }

    /// Works in a repository at this folder of the sandbox.
    pub fn repository(&self, folder: &str) -> Self {
        self.inside(&format!("{folder}/.git")).inside(folder)
    }

    /// Gives the repository in the working folder this `origin`.
    pub fn with_remote(&self, url: &str) -> Self {
        self.write(".git/config", format!("[remote \"origin\"]\n\turl = {url}\n"));
        self.clone()
    }

    /// Runs the real git.
    #[track_caller]
    pub fn git(&self, arguments: &str) {
        let mut git = self.program("git");
        git.env("PATH", std::env::var_os("PATH").unwrap()).args([
            "-c",
            "user.name=t",
            "-c",
            "user.email=t@example.com",
        ]);
        let output = git.args(arguments.split(' ')).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }

    /// Runs `setup`, which imports the past sessions, and gives its report of that.
    pub fn set_up(&self) -> Value {
        self.json(&["setup", "claude-code", "--yes", "--no-model"])["imported"].clone()
    }

    pub fn stdin(&self, input: impl AsRef<[u8]>) -> Self {
        Self { stdin: input.as_ref().to_vec(), ..self.clone() }
    }

    /// Starts every program through this one, such as one that sets a limit.
    pub fn under(&self, launcher: &[&str]) -> Self {
        Self { launcher: launcher.iter().map(|&word| word.to_owned()).collect(), ..self.clone() }
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.root.path().join(relative)
    }

    pub fn home(&self) -> PathBuf {
        self.path("lorebook-home")
    }

    /// The home that its commands use, which a second person's or machine's view has moved.
    pub fn home_in_use(&self) -> PathBuf {
        self.variables.get("LOREBOOK_HOME").map_or_else(|| self.home(), PathBuf::from)
    }

    /// Its store, opened in this process, on keywords alone.
    pub fn engine(&self) -> Engine {
        let options = Options::new(self.home()).without_model();
        Engine::open(self.database.iter().fold(options, |options, database| options.with_database(&database.url)))
            .unwrap()
    }

    /// Writes a file, relative to the working folder.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.folder.join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }

    /// Any program, in the sandbox's folder and environment.
    pub fn program(&self, program: &str) -> Command {
        let words: Vec<&str> = self.launcher.iter().map(String::as_str).chain([program]).collect();
        let mut command = Command::new(words[0]);
        command.args(&words[1..]);
        command.env_clear().env("HOME", self.path("user")).env("LOREBOOK_HOME", self.home()).env("TZ", "UTC0");
        command.env("CLAUDE_CODE_MANAGED_SETTINGS_PATH", self.path("managed"));
        command.envs(self.database.iter().map(|database| ("LOREBOOK_DATABASE", &database.url)));
        command.envs(&self.variables).current_dir(&self.folder);
        command
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let binary = std::env::var("LOREBOOK_TEST_BINARY");
        let mut command = self.program(binary.as_deref().unwrap_or(env!("CARGO_BIN_EXE_lorebook")));
        command.args(arguments);
        if let Some(servers) = &self.servers {
            // Only a save creates a project on a server, so the operator has made it beforehand.
            self.direct().command(&["capture"]).stdin(Stdio::null()).output().unwrap();
            let settings = (self.variables.clone(), std::fs::read(self.home().join("config.toml")).ok());
            command.envs(servers.variables_for(&self.direct(), settings));
        }
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Output {
        let mut child = self
            .command(arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut stdin = child.stdin.take().unwrap();
        std::thread::scope(|threads| {
            // A command that refuses its input may stop reading it.
            threads.spawn(move || drop(stdin.write_all(&self.stdin)));
            child.wait_with_output().unwrap()
        })
    }

    /// What a command that succeeds prints for a person.
    #[track_caller]
    pub fn text(&self, arguments: &[&str]) -> String {
        let output = self.run(arguments);
        assert!(output.status.success(), "{arguments:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// The notes and warnings of a command that succeeds.
    #[track_caller]
    pub fn asides(&self, arguments: &[&str]) -> String {
        let output = self.run(arguments);
        let asides = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.success(), "{arguments:?}: {asides}");
        asides
    }

    /// What a command that succeeds prints with `--json`.
    #[track_caller]
    pub fn json(&self, arguments: &[&str]) -> Value {
        self.json_with_status(arguments, 0)
    }

    #[track_caller]
    pub fn json_with_status(&self, arguments: &[&str], status: i32) -> Value {
        let output = self.run(&[&["--json"], arguments].concat());
        let (stdout, stderr) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
        assert_eq!(
            output.status.code(),
            Some(status),
            "{}: {stdout}{stderr}",
            lorebook_core::text::clip(&arguments.join(" "), 200)
        );
        serde_json::from_str(&stdout).unwrap()
    }

    /// Checks that a command fails with `code`, a message and a hint, and gives those two.
    #[track_caller]
    pub fn refuses(&self, arguments: &[&str], code: &str) -> String {
        let error = self.json_with_status(arguments, 1);
        assert_eq!(error["code"], code, "{error}");
        let (message, hint) = (error["message"].as_str().unwrap(), error["hint"].as_str().unwrap());
        assert!(!message.is_empty() && !hint.is_empty(), "{error}");
        format!("{message} {hint}")
    }

    /// Saves a memory and gives its id. `flags` are split at spaces.
    #[track_caller]
    pub fn remember(&self, content: &str, flags: &str) -> String {
        let arguments: Vec<&str> = ["remember", content].into_iter().chain(flags.split_whitespace()).collect();
        self.json(&arguments)["memory"]["id"].as_str().unwrap().to_owned()
    }

    /// Imports these records, and gives the report.
    #[track_caller]
    pub fn import(&self, records: impl IntoIterator<Item = Value>) -> Value {
        self.stdin(records.into_iter().map(|record| format!("{record}\n")).collect::<String>()).json(&["import", "-"])
    }

    /// The contents that `recall` finds, best first.
    #[track_caller]
    pub fn recall(&self, query: &str) -> Vec<String> {
        each(&self.json(&["recall", "--peek", query])["results"], "content")
    }

    /// The contents that `list` gives.
    #[track_caller]
    pub fn list(&self) -> Vec<String> {
        each(&self.json(&["list"])["memories"], "content")
    }

    /// These keys of each memory that `list` gives, oldest first, on one line each. A key may be a path: `provenance/fix`.
    #[track_caller]
    pub fn listed(&self, keys: &str) -> Vec<String> {
        let cell = |memory: &Value, key: &str| match memory.pointer(&format!("/{key}")) {
            Some(Value::String(text)) => text.clone(),
            None | Some(Value::Null) => "-".to_owned(),
            Some(other) => other.to_string(),
        };
        let row = |memory| keys.split(' ').map(|key| cell(memory, key)).collect::<Vec<_>>().join(" | ");
        self.json(&["list"])["memories"].as_array().unwrap().iter().rev().map(row).collect()
    }

    /// The text of `context`. `flags` are split at spaces.
    #[track_caller]
    pub fn context(&self, flags: &str) -> String {
        let arguments: Vec<&str> = ["context"].into_iter().chain(flags.split_whitespace()).collect();
        self.json(&arguments)["text"].as_str().unwrap().to_owned()
    }

    /// The files under the home, and the tables in PostgreSQL, that hold `text`.
    pub fn files_holding(&self, text: &str) -> Vec<PathBuf> {
        let holds =
            |file: &PathBuf| std::fs::read(file).unwrap().windows(text.len()).any(|window| window == text.as_bytes());
        let tables = self.database.iter().flat_map(|database| database.tables_holding(text).unwrap());
        let home = self.home_in_use();
        let files = if self.database.is_none() || home.exists() { files_under(&home) } else { Vec::new() };
        files.into_iter().filter(holds).chain(tables.map(PathBuf::from)).collect()
    }
}

/// One text field of every item in a JSON list.
#[track_caller]
pub fn each(list: &Value, key: &str) -> Vec<String> {
    list.as_array().unwrap().iter().map(|item| item[key].as_str().unwrap_or_default().to_owned()).collect()
}

/// Records as JSON Lines.
pub fn lines<'a>(records: impl IntoIterator<Item = &'a Value>) -> String {
    records.into_iter().map(|record| format!("{record}\n")).collect()
}

/// The real cache, so that a model is fetched once for all runs.
pub fn models() -> &'static Path {
    static MODELS: OnceLock<PathBuf> = OnceLock::new();
    MODELS.get_or_init(|| std::path::absolute(Options::from_environment(None).unwrap().models_dir()).unwrap())
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}
